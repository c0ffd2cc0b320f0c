use causalkin_core::{Control, Notice, NoticeKind, Random, Result, Run, Stage, control_setters};
use rand::seq::SliceRandom;

use super::matches::{likeness_setters, with_unmatched};
use super::score::logits;
use super::sites::{Lists, Sites};
use super::space::{Likeness, STEPS, Space};
use super::tally::Side;
use super::{Distance, Matches, line, transport};
use crate::estimator::answer;
use crate::slices::{deviation, group_count};
use crate::{EffectEstimator, Estimand, Estimate, Study, Units};

/// In standard deviations of a score.
const USUAL_CALIPER: f64 = 0.2;
/// Pairs whose log-odds differ by more standard deviations than this on average get a notice.
const BALANCED: f64 = 0.1;

/// How pairs are formed. In all but `Optimal`, each target in turn takes the nearest unused unit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairing {
    /// The least sum of distances, where a target without a partner counts as the caliper.
    ///
    /// On a score it takes O(n log n) time. Otherwise the time is up to cubic, and the product of
    /// the arms' numbers of different rows may be 100 million within each exact block.
    #[default]
    Optimal,
    /// From the highest propensity score down.
    Largest,
    /// From the lowest propensity score up.
    Smallest,
    /// In the order of the table, which then affects the answer.
    RowOrder,
}

/// Gives each target one partner of its own in the other arm, for the ATT or the ATC.
///
/// By default the pairs are optimal on the log-odds of treatment. A score has a caliper of 0.2
/// unless another is set, since scarce partners would otherwise be taken however unlike they are.
/// Among identical rows the seed chooses, in a way that their order does not affect. The standard
/// error is that of the mean difference within pairs.
///
/// ```
/// # use causalkin_inference::{EffectEstimator, Estimand, PairMatching, Study};
/// # let laps = causalkin_inference::example_table()?;
/// let study = Study::new(&laps, "boost", "energy").estimand(Estimand::Att);
/// assert!((PairMatching::new().fit(&study)?.estimate - 2.0).abs() < 0.25);
/// # Ok::<(), causalkin_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct PairMatching {
    likeness: Likeness,
    pairing: Pairing,
    control: Control,
}

impl PairMatching {
    /// Optimal pairs on the log-odds of treatment, within 0.2 of their standard deviation.
    pub fn new() -> Self {
        Self::default()
    }

    likeness_setters!();

    /// How pairs are formed. Default: [`Pairing::Optimal`].
    #[must_use]
    pub fn pairing(self, pairing: Pairing) -> Self {
        Self { pairing, ..self }
    }

    control_setters!(control);

    /// Fits, and keeps the pairs.
    ///
    /// # Errors
    /// As [`EffectEstimator::fit`].
    pub fn matches(&self, study: &Study) -> Result<Matches> {
        let run = self.control.start()?;
        answer(self, study, &run, |units| self.matches_among(units, &run))
    }

    fn matches_among(&self, units: &Units, run: &Run) -> Result<Matches> {
        let (pairs, arm) = (self.pairs(units, run)?, target_arm(units));
        let mut links = Lists::with_capacity(pairs.len());
        let mut sites = [links.clone(), links.clone()];
        for (place, &[target, partner]) in pairs.iter().enumerate() {
            sites[arm].push([target]);
            sites[1 - arm].push([partner]);
            links.push([place]);
        }
        let sides = [Side { arm, links, correction: None }];
        Matches::new(units, estimate(units, &pairs, run)?, (&sites, &sides), run)
    }

    /// Each target that found a partner, with that partner.
    fn pairs(&self, units: &Units, run: &Run) -> Result<Vec<[usize; 2]>> {
        let usual = self.likeness.distance.is_score().then_some(USUAL_CALIPER);
        let likeness =
            Likeness { caliper: self.likeness.caliper.or(usual), ..self.likeness.clone() };
        let (space, turns) = (likeness.space(units, run)?, self.turns(units, run)?);
        let blocks = members(units, likeness.blocks(units, run)?);
        let pairs = run.map(Some(Stage::Matching), blocks.len(), 500 * units.count(), |block| {
            let mut random = run.random(block as u64);
            let [targets, pool] = blocks[block]
                .each_ref()
                .map(|members| shuffled(space.sites(members), units, &mut random));
            match &turns {
                Some(turns) => greedy(&space, &targets, &pool, turns, run),
                None => optimal(&space, &targets, &pool, run),
            }
        })?;
        Ok(pairs.concat())
    }

    /// For a greedy pairing, a number for each unit: the lower, the sooner it chooses.
    fn turns(&self, units: &Units, run: &Run) -> Result<Option<Vec<i64>>> {
        let by_score = |sign: f64| -> Result<_> {
            Ok(logits(units, run)?.iter().map(|at| (sign * at * STEPS).round() as i64).collect())
        };
        match self.pairing {
            Pairing::Optimal => Ok(None),
            Pairing::Largest => by_score(-1.0).map(Some),
            Pairing::Smallest => by_score(1.0).map(Some),
            Pairing::RowOrder => Ok(Some((0..units.count() as i64).collect())),
        }
    }
}

fn target_arm(units: &Units) -> usize {
    usize::from(units.estimand() == Estimand::Att)
}

/// The targets and the candidates of each block that has both.
fn members(units: &Units, blocks: Option<Vec<usize>>) -> Vec<[Vec<usize>; 2]> {
    let blocks = blocks.unwrap_or_else(|| vec![0; units.count()]);
    let mut members = vec![[Vec::new(), Vec::new()]; group_count(&blocks)];
    for (unit, (block, &t)) in blocks.into_iter().zip(units.treatment()).enumerate() {
        members[block][usize::from(t != target_arm(units) as f64)].push(unit);
    }
    members.retain(|roles| roles.iter().all(|units| !units.is_empty()));
    members
}

/// Shuffles each site. Sorting it first makes the draw independent of the order of the rows.
fn shuffled(mut sites: Sites, units: &Units, random: &mut Random) -> Sites {
    let (y, cluster) = (units.outcome(), |unit: usize| units.clusters().map(|all| all[unit]));
    sites.for_each_mut(|site| {
        site.sort_unstable_by(|&a, &b| y[a].total_cmp(&y[b]).then(cluster(a).cmp(&cluster(b))));
        site.shuffle(random);
    });
    sites
}

fn greedy(
    space: &Space,
    targets: &Sites,
    pool: &Sites,
    turns: &[i64],
    run: &Run,
) -> Result<Vec<[usize; 2]>> {
    let (mut queue, mut tree) = (targets.items.clone(), space.tree(pool, targets.count())?);
    queue.sort_by_key(|&unit| turns[unit]);
    let (mut taken, mut point, mut pairs) = (vec![0; pool.count()], Vec::new(), Vec::new());
    for target in queue {
        run.check()?;
        space.read_point(target, &mut point);
        let mut nearest = None;
        tree.search(&point, space.reach.powi(2), |place, square| {
            nearest = Some(place);
            square
        });
        let Some(place) = nearest else { continue };
        let site = tree.rows()[place];
        pairs.push([target, pool.get(site)[taken[site]]]);
        taken[site] += 1;
        if taken[site] == pool.get(site).len() {
            tree.remove(place);
        }
    }
    Ok(pairs)
}

fn optimal(space: &Space, targets: &Sites, pool: &Sites, run: &Run) -> Result<Vec<[usize; 2]>> {
    if let Some(axis) = space.line() {
        let place = |sites: &Sites| Vec::from_iter(sites.items.iter().map(|&at| axis[at] as i64));
        let pairs = line::optimal_pairs(&place(targets), &place(pool), space.reach).into_iter();
        Ok(pairs.map(|[target, partner]| [targets.items[target], pool.items[partner]]).collect())
    } else if targets.items.len() <= pool.items.len() {
        transport::optimal_pairs(space, targets, pool, run)
    } else {
        let mirrored = transport::optimal_pairs(space, pool, targets, run)?;
        Ok(mirrored.into_iter().map(|[partner, target]| [target, partner]).collect())
    }
}

fn estimate(units: &Units, pairs: &[[usize; 2]], run: &Run) -> Result<Estimate> {
    let mut weights = vec![0.0; units.count()];
    pairs.iter().flatten().for_each(|&unit| weights[unit] = 1.0);
    let Estimate { left_out, mut notices, .. } = with_unmatched(units, &weights)?;
    notices.extend(imbalance_notice(units, pairs, run));
    let y = units.outcome();
    let differences: Vec<_> = pairs.iter().map(|&[a, b]| y[a] - y[b]).collect();
    let standard_error = Some(deviation(&differences) / (pairs.len() as f64).sqrt());
    Ok(Estimate { standard_error, left_out, notices, ..Estimate::from_weights(units, weights)? })
}

fn imbalance_notice(units: &Units, pairs: &[[usize; 2]], run: &Run) -> Option<Notice> {
    let logits = units.propensity(run).ok()?.logits();
    let sum: f64 = pairs.iter().map(|&[a, b]| logits[a] - logits[b]).sum();
    let gap = sum.abs() / pairs.len() as f64 / deviation(logits).max(1e-6);
    let text = format!(
        "the pairs still differ by {gap:.2} standard deviations in their log-odds of treatment, \
         which biases the estimate; narrow the caliper, or match with replacement"
    );
    (gap > BALANCED).then(|| units.notice(NoticeKind::PoorOverlap, &text))
}

impl EffectEstimator for PairMatching {
    fn estimate(&self, units: &Units, run: &Run) -> Result<Estimate> {
        estimate(units, &self.pairs(units, run)?, run)
    }

    fn estimand(&self, asked: Estimand) -> Option<Estimand> {
        matches!(asked, Estimand::Att | Estimand::Atc).then_some(asked)
    }

    fn control(&self) -> Control {
        self.control.clone()
    }
}
