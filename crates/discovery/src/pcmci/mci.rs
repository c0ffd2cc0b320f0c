//! The momentary conditional independence test of every candidate.

use causalkin_ci_tests::Evidence;
use causalkin_core::{Lagged, Result, Stage};

use super::pc1::{Parent, sources};
use super::{Pcmci, Tester};
use crate::candidates::{Candidate, Candidates, Status};
use crate::{false_discoveries, integrals};

/// For each target, the evidence on each of its candidates, or `None` where rows were too few.
pub(super) type Answers = Vec<Vec<Option<Evidence>>>;

impl Pcmci {
    pub(super) fn momentary_tests(
        &self,
        tester: &Tester,
        candidates: &Candidates,
        parents: &[Vec<Parent>],
    ) -> Result<Answers> {
        let strongest = |variable: usize, limit: usize| {
            &parents[variable][..limit.min(parents[variable].len())]
        };
        let mut answers = tester.for_each_target(Stage::Links, candidates, |target| {
            let shared = sources(strongest(target, self.max_target_parents));
            let with_source_parents = |&link: &Candidate| {
                let parents = strongest(link.source.variable, self.max_source_parents).iter();
                let shifted = parents.map(|parent| parent.link.source.earlier(link.source.lag));
                let held = || shared.iter().chain([&link.source]);
                let adds = |&node: &Lagged| {
                    !shared.contains(&node) && !integrals::repeats(tester.integrals, node, held())
                };
                (link, shifted.filter(adds).collect())
            };
            tester.test(target, &shared, candidates[target].iter().map(with_source_parents))
        })?;
        if self.control_false_discoveries {
            adjust_delayed(candidates, &mut answers);
        }
        reconcile_instant(candidates, &mut answers);
        Ok(answers)
    }
}

fn adjust_delayed(candidates: &Candidates, answers: &mut Answers) {
    let links = candidates.iter().flatten().zip(answers.iter_mut().flatten());
    let unadjusted =
        links.filter(|(link, _)| link.source.lag > 0 && !matches!(link.status, Status::Settled(_)));
    let p_values: Vec<_> =
        unadjusted.filter_map(|(_, answer)| Some(&mut answer.as_mut()?.p_value)).collect();
    let tried = p_values.len();
    false_discoveries::adjust(p_values, tried);
}

/// A pair within one step was tested from both ends. The weaker evidence stands for both.
fn reconcile_instant(candidates: &Candidates, answers: &mut Answers) {
    let p_value =
        |answer: Option<Evidence>| answer.map_or(f64::INFINITY, |evidence| evidence.p_value);
    for (target, links) in candidates.iter().enumerate() {
        for (here, link) in links.iter().enumerate() {
            let other = link.source.variable;
            if link.source.lag == 0
                && other < target
                && let Ok(there) = candidates[other]
                    .binary_search_by_key(&Lagged::new(target, 0), |link| link.source)
            {
                let (a, b) = (answers[target][here], answers[other][there]);
                let weaker = if p_value(a) >= p_value(b) { a } else { b };
                (answers[target][here], answers[other][there]) = (weaker, weaker);
            }
        }
    }
}
