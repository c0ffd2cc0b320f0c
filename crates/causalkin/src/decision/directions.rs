//! The ways to direct the treatment's open links.
//!
//! The effect depends only on which of its neighbours cause the treatment, so the rest of the graph
//! is never directed. Maathuis, Kalisch and Bühlmann (2009) call this local IDA.

use causalkin_core::{Error, Notice, NoticeKind, Result, Run};
use causalkin_graph::{Edge, End, MixedGraph};

use super::estimate::Slopes;
use super::question::Question;

/// Up to this many choices are all estimated.
const ALL_ESTIMATED: usize = 32;
/// Up to this many are all ranked by a linear fit. Beyond that, a local search goes on from them.
const ALL_RANKED: usize = 4_096;
/// The choices estimated at each end of the ranking.
const AT_EACH_END: usize = 3;
const MOST_NEIGHBOURS: usize = 200;

/// Each choice is a set of open neighbours that may together be causes of the treatment.
pub fn choices(
    question: &Question,
    notices: &mut Vec<Notice>,
    run: &Run,
) -> Result<Vec<Vec<usize>>> {
    let open = Open::of(question)?;
    let listed: Vec<_> = open.choices().take(ALL_RANKED).collect();
    if listed.len() <= ALL_ESTIMATED {
        return Ok(listed);
    }
    let name = question.name(question.treatment);
    let message = format!(
        "the open links of `{name}` can be directed in too many ways to estimate each, so a linear \
         fit chose those with the extreme effects; the range may be a little wider"
    );
    notices.push(Notice::new(NoticeKind::StoppedEarly, [name], message));
    open.extremes(listed, &Slopes::new(question, &open.neighbours, run)?, run)
}

pub fn left_out(question: &Question) -> Notice {
    let name = question.name(question.treatment);
    let message = format!(
        "if some of its open neighbours cause `{name}` they fix it exactly, and the data cannot show \
         its effect; those cases were left out"
    );
    Notice::new(NoticeKind::Collinear, [name], message)
}

struct Open<'a> {
    graph: &'a MixedGraph,
    /// Those on which the effect may depend, rising.
    neighbours: Vec<usize>,
    /// Whether two causes of the treatment need not be linked.
    may_collide: bool,
}

impl<'a> Open<'a> {
    fn of(question: &'a Question) -> Result<Self> {
        let Question { wiring, treatment, outcome, .. } = question;
        let (graph, name) = (wiring.instant.mixed(), question.name(*treatment));
        let mut neighbours: Vec<_> = graph.undirected_neighbours(*treatment).collect();
        if wiring.max_lag == 0 {
            // A neighbour matters only if a back door through it can reach the outcome.
            let is_free =
                |edge: Edge| edge.to != *treatment && !graph.is_directed(edge.to, *treatment);
            let above = graph.reach([*outcome], |edge| edge.far != End::Arrow && is_free(edge));
            let tied = graph.reach(above.ones(), |edge| edge.near != End::Arrow && is_free(edge));
            neighbours.retain(|&neighbour| tied.contains(neighbour));
        }
        if neighbours.len() > MOST_NEIGHBOURS {
            let problem = format!(
                "leaves {} links of `{name}` open, and the limit is {MOST_NEIGHBOURS}; give \
                 discovery some directions",
                neighbours.len()
            );
            return Err(Error::InvalidGraph { problem });
        }
        Ok(Self { graph, neighbours, may_collide: wiring.contested.iter().any(|it| it == name) })
    }

    /// Whether `a` and `b` can both be causes without a collider that discovery would have seen.
    fn agree(&self, a: usize, b: usize) -> bool {
        self.may_collide || self.graph.adjacent(a, b)
    }

    /// Whether no effect of the treatment drives one of the `chosen` causes.
    fn is_acyclic(&self, chosen: &[usize]) -> bool {
        let mut above = chosen.iter().flat_map(|&cause| self.graph.parents(cause));
        above.all(|node| chosen.contains(node) || self.neighbours.binary_search(node).is_err())
    }

    /// Every choice, the small ones first.
    fn choices(&self) -> impl Iterator<Item = Vec<usize>> {
        let mut queue = std::collections::VecDeque::from([Vec::new()]);
        let mut room = 16 * ALL_RANKED;
        let sets = std::iter::from_fn(move || {
            let chosen: Vec<usize> = queue.pop_front()?;
            let later = self.neighbours.iter().filter(|&next| Some(next) > chosen.last());
            let fitting = later.filter(|&&next| chosen.iter().all(|&it| self.agree(it, next)));
            for &next in fitting.take(room) {
                queue.push_back([&chosen[..], &[next]].concat());
                room -= 1;
            }
            Some(chosen)
        });
        sets.filter(|chosen| self.is_acyclic(chosen))
    }

    /// The choices with the lowest and the highest slopes.
    fn extremes(
        &self,
        mut listed: Vec<Vec<usize>>,
        slopes: &Slopes,
        run: &Run,
    ) -> Result<Vec<Vec<usize>>> {
        let mut ranked = Vec::new();
        for chosen in listed.drain(..) {
            run.check()?;
            ranked.push((slopes.given(&chosen), chosen));
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Ties are choices that differ in nothing that matters.
        ranked.dedup_by(|a, b| a.0 == b.0);
        let lowest = ranked.iter().take(AT_EACH_END).map(|(_, chosen)| (chosen, -1.0));
        let highest = ranked.iter().rev().take(AT_EACH_END).map(|(_, chosen)| (chosen, 1.0));
        for (start, sign) in lowest.chain(highest) {
            listed.push(self.climb(start.clone(), |chosen| sign * slopes.given(chosen), run)?);
        }
        listed.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        listed.dedup();
        Ok(listed)
    }

    /// Turns one link at a time, for as long as that raises `height`.
    fn climb(
        &self,
        mut chosen: Vec<usize>,
        height: impl Fn(&[usize]) -> f64,
        run: &Run,
    ) -> Result<Vec<usize>> {
        let (mut best, mut failures) = (height(&chosen), 0);
        for &turned in self.neighbours.iter().cycle() {
            run.check()?;
            let mut next = chosen.clone();
            match next.binary_search(&turned) {
                Ok(place) => _ = next.remove(place),
                Err(place) => {
                    next.insert(place, turned);
                    next.retain(|&other| other == turned || self.agree(other, turned));
                }
            }
            match self.is_acyclic(&next).then(|| height(&next)) {
                Some(found) if found > best => (chosen, best, failures) = (next, found, 0),
                _ if failures == self.neighbours.len() => break,
                _ => failures += 1,
            }
        }
        Ok(chosen)
    }
}
