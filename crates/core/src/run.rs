//! The control of a long fit: threads, progress, cancelling and the deadline.

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::{Error, Random, Result, random_stream};

/// Work below about this many multiplications is done before a second thread would have woken.
const WORTH_A_THREAD: usize = 1_000_000;

/// Receives a fit's progress. Any `Fn(Progress)` closure is an observer.
///
/// Calls come from the threads that do the work, one at a time, so keep them short.
pub trait Observer: Send + Sync {
    /// Called when a stage starts and after each of its steps.
    fn progress(&self, progress: Progress);
}

impl<F: Fn(Progress) + Send + Sync> Observer for F {
    fn progress(&self, progress: Progress) {
        self(progress);
    }
}

/// How far one stage of a fit has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The stage under way.
    pub stage: Stage,
    /// Its finished steps, rising from 0 to `total`.
    pub done: usize,
    /// The number of its steps.
    pub total: usize,
}

/// A stage of a fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Summing products over the rows.
    Moments,
    /// Choosing each target's candidate causes.
    Filter,
    /// Choosing what to condition on (PC1).
    Conditions,
    /// Testing each link (MCI).
    Links,
    /// Searching again on parts of the log.
    Stability,
    /// Removing edges by tests.
    Skeleton,
    /// Finding the direction of edges.
    Orientation,
    /// Improving a graph's score, or ordering its variables.
    Search,
    /// Fitting again on resampled rows.
    Bootstrap,
    /// Fitting models of outcomes, treatments or mechanisms.
    Learning,
    /// Finding similar units.
    Matching,
    /// Training a network. A step is an epoch.
    Training,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Moments => "summing moments",
            Self::Filter => "filtering links",
            Self::Conditions => "choosing conditions",
            Self::Links => "testing links",
            Self::Stability => "checking stability",
            Self::Skeleton => "removing edges",
            Self::Orientation => "orienting edges",
            Self::Search => "searching",
            Self::Bootstrap => "resampling",
            Self::Learning => "fitting models",
            Self::Matching => "matching",
            Self::Training => "training",
        })
    }
}

/// Stops a fit from another thread. Clones share one flag.
#[derive(Debug, Clone, Default)]
pub struct CancelFlag(Arc<AtomicBool>);

impl CancelFlag {
    /// A flag that is not raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes every fit that holds this flag return [`Error::Cancelled`], now and later.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether the flag has been raised.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The settings that every long fit has. The default uses all cores and never stops early.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Control {
    /// The most threads to use, the caller's included.
    pub threads: Option<usize>,
    /// The longest that a fit may take.
    pub deadline: Option<Duration>,
    /// Stops the fit when raised.
    pub cancel: Option<CancelFlag>,
    /// Receives progress.
    pub observer: Option<Arc<dyn Observer>>,
    /// The seed for anything random.
    pub seed: u64,
}

impl Control {
    /// Starts the clock for one fit.
    ///
    /// # Errors
    /// If the thread cap is 0, or the fit is already cancelled or out of time.
    pub fn start(&self) -> Result<Run> {
        Error::check_setting(self.threads != Some(0), "threads", 0, "at least 1")?;
        let run = Run { control: self.clone(), started: Instant::now() };
        run.check()?;
        Ok(run)
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control")
            .field("threads", &self.threads)
            .field("deadline", &self.deadline)
            .field("cancel", &self.cancel)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

/// One fit under way: it shares out work and knows when to stop.
#[derive(Debug)]
pub struct Run {
    control: Control,
    started: Instant,
}

impl Run {
    /// The seed that the user chose.
    pub fn seed(&self) -> u64 {
        self.control.seed
    }

    /// The seed's random stream for one piece of work, such as a tree's or a replicate's index.
    pub fn random(&self, work: u64) -> Random {
        random_stream(self.control.seed, work)
    }

    /// Call this between pieces of long work.
    ///
    /// # Errors
    /// [`Error::Cancelled`] or [`Error::DeadlineExceeded`] if the fit must stop.
    pub fn check(&self) -> Result<()> {
        if self.control.cancel.as_ref().is_some_and(CancelFlag::is_cancelled) {
            return Err(Error::Cancelled);
        }
        match self.control.deadline {
            Some(limit) if self.started.elapsed() >= limit => {
                Err(Error::DeadlineExceeded { limit })
            }
            _ => Ok(()),
        }
    }

    /// Tells the observer how far a stage has come, for steps that must run one after another.
    pub fn report(&self, stage: Stage, done: usize, total: usize) {
        if let Some(observer) = &self.control.observer {
            observer.progress(Progress { stage, done, total });
        }
    }

    /// Computes `step(0)`, …, `step(total - 1)` and returns the results in that order.
    ///
    /// Threads are used if `cost`, a rough count of the multiplications in all steps, repays them.
    /// The observer hears of each step if there is a `stage`.
    ///
    /// # Errors
    /// The error of the first step that fails, or of [`Self::check`].
    pub fn map<T: Send>(
        &self,
        stage: Option<Stage>,
        total: usize,
        cost: usize,
        step: impl Fn(usize) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let report = |done| {
            if let Some(stage) = stage {
                self.report(stage, done, total);
            }
        };
        report(0);
        let next = AtomicUsize::new(0);
        let finished = Mutex::new(Vec::with_capacity(total));
        let work = || {
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && index < total
            {
                let result = self.check().and_then(|()| step(index));
                if result.is_err() {
                    // Earlier steps have all begun, so the first error is the same on any thread count.
                    next.store(total, Ordering::Relaxed);
                }
                let mut finished = finished.lock().unwrap_or_else(PoisonError::into_inner);
                finished.push((index, result));
                report(finished.len());
            }
        };
        let cap = if cost < WORTH_A_THREAD { 1 } else { self.control.threads.unwrap_or(total) };
        on_threads(cap.min(total), work);
        let mut finished = finished.into_inner().unwrap_or_else(PoisonError::into_inner);
        finished.sort_unstable_by_key(|&(index, _)| index);
        finished.into_iter().map(|(_, result)| result).collect()
    }

    /// As [`Self::map`], with a step for each of `items`, which it may change.
    ///
    /// # Errors
    /// As [`Self::map`].
    pub fn map_mut<I: Send, T: Send>(
        &self,
        stage: Option<Stage>,
        items: &mut [I],
        cost: usize,
        step: impl Fn(usize, &mut I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let items: Vec<_> = items.iter_mut().map(Mutex::new).collect();
        self.map(stage, items.len(), cost, |index| {
            step(index, &mut items[index].lock().unwrap_or_else(PoisonError::into_inner))
        })
    }
}

/// Runs `work` here and on up to `cap - 1` threads of the caller's rayon pool.
#[cfg(feature = "parallel")]
fn on_threads(cap: usize, work: impl Fn() + Sync) {
    if cap <= 1 {
        return work();
    }
    rayon_core::in_place_scope(|scope| {
        for _ in 1..cap.min(rayon_core::current_num_threads()) {
            scope.spawn(|_| work());
        }
        work();
    });
}

#[cfg(not(feature = "parallel"))]
fn on_threads(_cap: usize, work: impl Fn()) {
    work();
}
