use super::deletion::Deletion;
use super::residuals::Elimination;
use super::{Moments, Residuals, dot, vectorised};
use crate::Lagged;

const NOT_CACHED: usize = usize::MAX;

/// Tests against one `y` that share most of their conditions, and so one Cholesky factor. It comes
/// from [`Moments::conditioned`].
#[derive(Debug)]
pub struct Conditioned<'a> {
    moments: &'a Moments<'a>,
    y: Lagged,
    shared: &'a [Lagged],
    /// `None` if gaps or poor conditioning leave nothing to share.
    base: Option<Elimination>,
    /// Where each index's coordinates start in `coordinates`.
    offsets: Vec<usize>,
    coordinates: Vec<f64>,
    indices: Vec<usize>,
    scratch: Elimination,
    /// Answers where the factor cannot. It is made when first needed.
    deletion: Option<Deletion<'a>>,
}

impl<'a> Conditioned<'a> {
    pub(super) fn new(moments: &'a Moments<'a>, y: Lagged, shared: &'a [Lagged]) -> Self {
        let factor = || {
            let mut base = Elimination::default();
            let indices = shared.iter().map(|&node| moments.index(node));
            for index in std::iter::once(moments.intercept()).chain(indices) {
                base.add(index, &|i, j| moments.at(i, j), moments.magnitude(index))?;
            }
            Some(base)
        };
        let complete = !shared.iter().chain([&y]).any(|&node| moments.has_gaps(node));
        Self {
            moments,
            y,
            shared,
            base: complete.then(factor).flatten(),
            offsets: vec![NOT_CACHED; moments.size()],
            coordinates: Vec::new(),
            indices: Vec::new(),
            scratch: Elimination::default(),
            deletion: None,
        }
    }

    /// What is left of `x` and `y` given the shared conditions other than `x`, and `extra`.
    ///
    /// `extra` holds neither `x` nor a shared condition.
    pub fn residuals(&mut self, x: Lagged, extra: &[Lagged]) -> Residuals {
        let fast = vectorised(
            #[inline(always)]
            || self.extend_factor(x, extra),
        );
        fast.unwrap_or_else(|| {
            let start = || Deletion::new(self.moments, self.y, self.shared);
            self.deletion.get_or_insert_with(start).residuals(x, extra)
        })
    }

    #[inline(always)]
    fn extend_factor(&mut self, x: Lagged, extra: &[Lagged]) -> Option<Residuals> {
        let Self { moments, offsets, coordinates, indices, scratch, .. } = self;
        let Elimination { factor, members, .. } = self.base.as_ref()?;
        indices.clear();
        for &node in extra.iter().chain(&[x, self.y]) {
            if moments.has_gaps(node) {
                return None;
            }
            let index = moments.index(node);
            indices.push(index);
            if offsets[index] == NOT_CACHED {
                offsets[index] = coordinates.len();
                coordinates.extend(members.iter().map(|&member| moments.at(member, index)));
                factor.to_coordinates(&mut coordinates[offsets[index]..]);
            }
        }
        let of = |i: usize| &coordinates[offsets[indices[i]]..][..members.len()];
        // If `x` is a shared condition, what it alone explained is handed back to every column.
        let own = members.iter().position(|&member| member == moments.index(x));
        let returned = own.map(|position| {
            let direction = factor.own_direction(position);
            (0..indices.len()).map(|i| dot(&direction, of(i))).collect::<Vec<_>>()
        });
        let residuals = Residuals::from_moments(
            indices.len(),
            moments.rows(),
            #[inline(always)]
            |i, j| {
                let back = returned.as_ref().map_or(0.0, |returned| returned[i] * returned[j]);
                moments.at(indices[i], indices[j]) - dot(of(i), of(j)) + back
            },
            |i| moments.magnitude(indices[i]),
            scratch,
        )?;
        Some(residuals.after_conditions(members.len() - usize::from(own.is_some())))
    }
}
