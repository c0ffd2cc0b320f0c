//! What nearest-neighbour matches add up to: the estimate, and Abadie and Imbens's variances.

use causalkin_core::numerics::one_if;
use causalkin_core::{Result, Run};

use super::correction::Correction;
use super::links::Search;
use super::sites::{Lists, Sites};
use super::space::{FAR, Space};
use super::summary::{Summaries, Summary};
use crate::Units;
use crate::linear::sums_by_rows;

/// The matches of the targets in one arm.
pub(super) struct Side {
    pub arm: usize,
    /// For each site of that arm, the sites of the other that it is matched with.
    pub links: Lists,
    pub correction: Option<Correction>,
}

/// All matches of a fit. Its lists of numbers have an entry for each unit.
pub(super) struct Tally {
    pub sites: [Sites; 2],
    pub sides: Vec<Side>,
    /// 1 for a target that has a match, and otherwise 0.
    pub kept: Vec<f64>,
    /// The sum of its shares in the targets' matches.
    pub uses: Vec<f64>,
    squared_uses: Vec<f64>,
}

/// The matched targets' own effects.
pub(super) struct Gains {
    pub values: Vec<f64>,
    /// The variance among each one's partners, summed.
    pub among_partners: f64,
}

impl Tally {
    pub fn new(sites: [Sites; 2], sides: Vec<Side>, units: &Units) -> Self {
        let estimand = units.estimand();
        let mut kept: Vec<_> = units.treatment().iter().map(|&t| estimand.target(t)).collect();
        let [mut uses, mut squared_uses] = std::array::from_fn(|_| vec![0.0; kept.len()]);
        for side in &sides {
            // The sums of a site are kept by its first unit, and then copied to any others.
            let pool = &sites[1 - side.arm];
            for (targets, links) in sites[side.arm].iter().zip(side.links.iter()) {
                if links.is_empty() {
                    targets.iter().for_each(|&unit| kept[unit] = 0.0);
                }
                let share = 1.0 / links.iter().map(|&s| pool.get(s).len()).sum::<usize>() as f64;
                for first in links.iter().map(|&site| pool.get(site)[0]) {
                    uses[first] += share * targets.len() as f64;
                    squared_uses[first] += share * share * targets.len() as f64;
                }
            }
            for site in pool.iter().filter(|site| site.len() > 1) {
                let sums = [uses[site[0]], squared_uses[site[0]]];
                site.iter().for_each(|&unit| [uses[unit], squared_uses[unit]] = sums);
            }
        }
        Self { sites, sides, kept, uses, squared_uses }
    }

    pub fn gains(&self, y: &[f64]) -> Gains {
        let values = Vec::with_capacity(self.sides.iter().map(|side| side.links.count()).sum());
        let mut gains = Gains { values, among_partners: 0.0 };
        for side in &self.sides {
            let y = side.correction.as_ref().map_or(y, |correction| &correction.residuals);
            let summaries = Summaries::new(&self.sites[1 - side.arm], y);
            for (targets, links) in side.matched(&self.sites) {
                let partners = summaries.over(links);
                let gain = |&unit: &usize| side.sign() * (y[unit] - partners.mean);
                gains.values.extend(targets.iter().map(gain));
                gains.among_partners += targets.len() as f64 * partners.squares / partners.size;
            }
        }
        gains
    }

    /// What multiplies a unit's variance in that of the sum of the gains. For the population's
    /// effect it leaves out the part that the spread of the gains already holds.
    pub fn exposure(&self, unit: usize, for_sample: bool) -> f64 {
        let whole = (self.kept[unit] + self.uses[unit]).powi(2);
        if for_sample { whole } else { whole - self.kept[unit] - self.squared_uses[unit] }
    }

    /// The units' exposures times the outcome's variance among them and their `neighbours` nearest
    /// of the same arm, or times `pooled` if there are none.
    pub fn noise_among_neighbours(
        &self,
        (space, y): (&Space, &[f64]),
        (neighbours, pooled): (usize, f64),
        for_sample: bool,
        run: &Run,
    ) -> Result<f64> {
        let mut noise = 0.0;
        for pool in &self.sites {
            let (mut exposed, exposure) =
                (Sites::with_capacity(0), |site: &[usize]| self.exposure(site[0], for_sample));
            let wanted = pool.iter().filter(|site| exposure(site) > 0.0);
            wanted.for_each(|site| exposed.push(site.iter().copied()));
            if exposed.count() == 0 {
                continue;
            }
            let search = Search { space, pool, wanted: neighbours + 1, reach: FAR };
            let (links, summaries) = (search.links(&exposed, run)?, Summaries::new(pool, y));
            for (site, links) in exposed.iter().zip(links.iter()) {
                let Summary { size, squares, .. } = summaries.over(links);
                let variance = if size > 1.0 { squares / (size - 1.0) } else { pooled };
                noise += site.len() as f64 * exposure(site) * variance;
            }
        }
        Ok(noise)
    }

    /// The units' exposures times their squared residuals, and what fitting the corrections adds.
    pub fn noise_of_residuals(&self, t: &[f64]) -> f64 {
        let (mut noise, mut fitting) = (0.0, 0.0);
        for side in &self.sides {
            let Some(Correction { residuals, exposed_uses }) = &side.correction else { continue };
            let targets = side.arm as f64;
            let [own_noise, own_fitting] = sums_by_rows(
                [t, residuals, exposed_uses, &self.kept, &self.uses, &self.squared_uses],
                #[inline(always)]
                move |[t, residual, exposed, kept, uses, squared_uses]| {
                    let (square, whole) =
                        (one_if(t != targets) * residual.powi(2), (kept + uses).powi(2));
                    [
                        (whole - kept - squared_uses) * square,
                        ((kept + exposed).powi(2) - whole) * square,
                    ]
                },
            );
            (noise, fitting) = (noise + own_noise, fitting + own_fitting);
        }
        noise + f64::max(fitting, 0.0)
    }

    /// Each unit's share of the error of the corrected estimate `value`, from `matched` targets.
    /// It takes the place of the corrections, and is `None` without them.
    pub fn take_influence(&mut self, t: &[f64], value: f64, matched: f64) -> Option<Vec<f64>> {
        let parts = self.sides.iter_mut().filter_map(|side| {
            let Correction { residuals, exposed_uses: mut part } = side.correction.take()?;
            let (targets, sign, share) = (side.arm as f64, side.sign(), 1.0 / matched);
            for (exposed, ((&t, kept), residual)) in
                part.iter_mut().zip(t.iter().zip(&self.kept).zip(residuals))
            {
                let as_target = one_if(t == targets) * kept * (sign * residual - value);
                *exposed = share * (as_target - *exposed * sign * residual);
            }
            Some(part)
        });
        parts.reduce(|first, second| first.into_iter().zip(second).map(|(a, b)| a + b).collect())
    }

    /// The number of units that the targets in `arm` use.
    pub fn partners(&self, t: &[f64], arm: usize) -> usize {
        t.iter().zip(&self.uses).filter(|&(&t, &uses)| (t != arm as f64) & (uses > 0.0)).count()
    }
}

impl Side {
    /// 1 if the targets are treated, and −1 if they are controls.
    pub fn sign(&self) -> f64 {
        2.0 * self.arm as f64 - 1.0
    }

    /// The units and the links of each site that has a match.
    pub fn matched<'a>(
        &'a self,
        sites: &'a [Sites; 2],
    ) -> impl Iterator<Item = (&'a [usize], &'a [usize])> {
        sites[self.arm].iter().zip(self.links.iter()).filter(|(_, links)| !links.is_empty())
    }
}
