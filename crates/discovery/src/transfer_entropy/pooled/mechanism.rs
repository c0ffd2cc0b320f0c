//! One target over a robot's life: its present scene, and a few earlier ones.

use causalkin_core::Result;
use serde::{Deserialize, Serialize};

use super::arrival::Arrival;
use super::driven::Judged;
use super::finding::{Finding, examine, recognise};
use super::look::Look;
use super::scene::Scene;
use super::{LEAST_ROWS, Question};
use crate::continual::Tally;
use crate::transfer_entropy::term::Term;

/// The earlier scenes that each target remembers.
const REMEMBERED: usize = 8;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Mechanism {
    scene: Option<Scene>,
    /// The one that was left longest ago comes first.
    earlier: Vec<Scene>,
    scenes_seen: usize,
    /// Whether the last window raised an alarm. It then held rows from both sides of the change.
    unsettled: bool,
}

/// What a window does to a [`Mechanism`]. It is applied only once all targets have theirs.
pub(crate) struct Step {
    scene: Scene,
    /// The scene that was left, to remember.
    left: Option<Scene>,
    pub alarm: Option<Alarm>,
    /// Whether the scene is an earlier one that has come back.
    pub returned: bool,
    sudden: bool,
}

pub(crate) struct Alarm {
    pub variables: Vec<usize>,
    /// The first row that may follow the change.
    pub since: u64,
}

impl Step {
    pub fn scene(&self) -> usize {
        self.scene.number
    }

    pub fn links(&self, question: &Question) -> Vec<Judged> {
        self.scene.links(question)
    }

    pub fn tallies(&mut self) -> &mut Vec<Tally> {
        &mut self.scene.tallies
    }
}

impl Mechanism {
    pub(super) fn chosen(&self) -> Vec<Term> {
        self.scene.as_ref().map(Scene::chosen).unwrap_or_default()
    }

    pub fn links(&self, question: &Question) -> Vec<Judged> {
        self.scene.as_ref().map(|scene| scene.links(question)).unwrap_or_default()
    }

    pub fn is_blank(&self) -> bool {
        self.scene.is_none()
    }

    pub fn tallies(&self) -> &[Tally] {
        self.scene.as_ref().map_or(&[], |scene| &scene.tallies)
    }

    /// What to make of a window, unless it teaches nothing.
    pub(super) fn step(&self, question: &Question, look: &Look) -> Result<Option<Step>> {
        let mut scene = self.scene.clone().unwrap_or_else(|| Scene::new(0, question.target));
        let mut arrival = scene.meet(question, look)?;
        let (blind, sound) = (scene.is_blind(look), scene.can_take(&arrival));
        if sound
            && !blind
            && let Some(usual) = scene.take_trials(question, look)?
        {
            arrival.sums = usual;
        }
        let mut step = Step { scene, left: None, alarm: None, returned: false, sudden: false };
        if arrival.sums.rows < LEAST_ROWS as f64 {
            return Ok((self.scene.is_some() && sound && !blind).then_some(step));
        }
        let mut due = step.scene.is_due(look);
        if self.scene.is_some() {
            let finding = if sound {
                examine(question, look, &mut step.scene, &mut arrival)?
            } else {
                Finding::Garbage
            };
            if blind && let (Finding::Same, Some(scene)) = (&finding, &self.scene) {
                // Others would stand in for the lost sensor, and gather evidence that is not theirs.
                return Ok(Some(Step { scene: scene.clone(), ..step }));
            }
            due |= self.unsettled || !matches!(finding, Finding::Same);
            self.follow(question, look, finding, &mut step, &mut arrival)?;
        }
        if !step.scene.can_take(&arrival) {
            return Ok(None);
        }
        step.scene.absorb(look, arrival.sums);
        if !due {
            return Ok(Some(step));
        }
        // Without a lost sensor, only a changed source may join the model. Others stand in for it.
        let changed = step.alarm.iter().flat_map(|alarm| alarm.variables.iter().copied());
        let chosen = step.scene.chosen();
        let known: Vec<_> =
            chosen.iter().flat_map(|term| question.variables(term.shape)).chain(changed).collect();
        let allowed =
            |(variable, &sound): (usize, &bool)| sound && (!blind || known.contains(&variable));
        let sound = &Vec::from_iter(question.sound.iter().enumerate().map(allowed));
        step.scene.decide(&Question { sound, ..*question })?;
        Ok(Some(step))
    }

    /// Leaves `step` at the scene that the window belongs to, and `arrival` on that scene's list.
    fn follow(
        &self,
        question: &Question,
        look: &Look,
        finding: Finding,
        step: &mut Step,
        arrival: &mut Arrival,
    ) -> Result<()> {
        let (variables, sudden) = match &finding {
            Finding::Same => (None, false),
            Finding::Drift(variables) => (Some(variables.clone()), false),
            Finding::Jump(variables) => (Some(variables.clone()), true),
            Finding::Garbage => (Some(vec![question.target]), true),
        };
        if let Some(variables) = variables.filter(|_| !self.unsettled) {
            let just_now = sudden && !step.scene.in_doubt;
            let since = if just_now { look.view.first_row } else { step.scene.recent_since };
            (step.alarm, step.left) = (Some(Alarm { variables, since }), self.scene.clone());
            step.left.iter_mut().filter(|_| !just_now).for_each(Scene::forget_recent);
            (step.sudden, step.scene.number) = (sudden, self.scenes_seen);
        }
        // Only a sudden change speaks for the scene that was just left.
        let rivals = match (sudden, self.unsettled) {
            // Without a lost sensor, any scene that never needed it would seem to be back.
            _ if step.scene.is_blind(look) => &[],
            (true, _) => &self.earlier[..],
            (false, true) => &self.earlier[..self.earlier.len().saturating_sub(1)],
            (false, false) => &[],
        };
        if let Some(known) = recognise(rivals, question, look)? {
            ((step.scene, *arrival), step.returned, step.sudden) = (known, true, false);
            return Ok(());
        }
        match finding {
            Finding::Same => {}
            Finding::Garbage => {
                step.scene = Scene::new(step.scene.number, question.target);
                *arrival = step.scene.meet(question, look)?;
            }
            Finding::Drift(variables) | Finding::Jump(variables) => {
                // The old model's errors say nothing of which rows are outliers now.
                arrival.sums = look.sum(&step.scene.list, look.errors(), None)?;
                step.scene.release(question, &variables, &arrival.sums);
                step.scene.reweigh(look, &mut arrival.sums)?;
            }
        }
        Ok(())
    }

    pub fn apply(&mut self, step: Step) {
        self.earlier.retain(|scene| scene.number != step.scene.number);
        self.scenes_seen = self.scenes_seen.max(step.scene.number + 1);
        (self.scene, self.unsettled) = (Some(step.scene), step.sudden);
        self.remember(step.left);
    }

    fn remember(&mut self, scene: Option<Scene>) {
        self.earlier.extend(scene);
        self.earlier.drain(..self.earlier.len().saturating_sub(REMEMBERED));
    }

    /// Adds each of another robot's scenes to the one of ours that is like it, or else remembers it.
    pub fn merge(&mut self, question: &Question, other: &Self) -> Result<()> {
        if self.is_blank() {
            self.clone_from(other);
            return Ok(());
        }
        for theirs in other.earlier.iter().chain(&other.scene) {
            let mut joined = false;
            for ours in self.scene.iter_mut().chain(self.earlier.iter_mut().rev()) {
                if let Some(both) = ours.joined_with(question, theirs)? {
                    (*ours, joined) = (both, true);
                    break;
                }
            }
            if !joined {
                let mut unknown = theirs.clone();
                unknown.number = self.scenes_seen;
                self.scenes_seen += 1;
                self.remember(Some(unknown));
            }
        }
        Ok(())
    }

    /// Whether a stored mechanism can be read against `question`.
    pub fn is_sound(&self, question: &Question) -> bool {
        let sound = |scene: &Scene| {
            let signals = question.harmonics.signals();
            scene.list.target == question.target
                && scene.list.is_sound(signals, question.max_lag)
                && scene.is_sound()
                && scene.names_only(question)
        };
        self.scene.iter().chain(&self.earlier).all(sound)
    }
}
