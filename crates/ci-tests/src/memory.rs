use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use causalkin_core::Result;

/// The most bytes that one memory holds, unless a single value is larger.
const CAPACITY: usize = 64 << 20;

/// Values that are costly to make. When full it starts afresh, as a search seldom looks back.
pub struct Memory<K, V>(Mutex<(HashMap<K, Arc<V>>, usize)>);

impl<K, V> Default for Memory<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Memory<K, V> {
    /// The value of `key`, if it is held.
    pub fn known(&self, key: &K) -> Option<Arc<V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).0.get(key).cloned()
    }

    /// The value of `key`. Other threads do not wait while `make` runs.
    pub fn get(
        &self,
        key: K,
        bytes: impl Fn(&V) -> usize,
        make: impl FnOnce() -> Result<V>,
    ) -> Result<Arc<V>> {
        if let Some(value) = self.known(&key) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        let (values, held) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if *held + bytes(&value) > CAPACITY {
            values.clear();
            *held = 0;
        }
        *held += bytes(&value);
        values.insert(key, value.clone());
        Ok(value)
    }
}
