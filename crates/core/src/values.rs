//! The values of one column.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::Slab;

/// One column's values, from a `Vec`, a slice, an array or a [`Slab`]. Cloning shares them.
#[derive(Clone)]
pub struct Values {
    slab: Arc<Slab>,
    place: Range<usize>,
}

impl Values {
    pub(crate) fn part_of(slab: &Arc<Slab>, place: Range<usize>) -> Self {
        Self { slab: Arc::clone(slab), place }
    }

    /// The values to change, which are copied first if anything shares them.
    pub(crate) fn to_mut(&mut self) -> &mut [f64] {
        if Arc::get_mut(&mut self.slab).is_none() {
            *self = self.to_vec().into();
        }
        &mut Arc::get_mut(&mut self.slab).expect("nothing shares a fresh copy")[self.place.clone()]
    }
}

impl<V: Into<Vec<f64>>> From<V> for Values {
    fn from(values: V) -> Self {
        let slab = Slab::from(values.into());
        Self { place: 0..slab.len(), slab: Arc::new(slab) }
    }
}

impl FromIterator<f64> for Values {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl Deref for Values {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &self.slab[self.place.clone()]
    }
}

impl AsRef<[f64]> for Values {
    #[inline]
    fn as_ref(&self) -> &[f64] {
        self
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
