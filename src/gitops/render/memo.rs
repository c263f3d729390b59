//! Does each piece of work once, also when several threads want it at the same time.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use crate::gitops::stop::Result;

pub(super) struct Memo<K, V>(Mutex<HashMap<K, Slot<V>>>);

type Slot<V> = Arc<OnceLock<Result<V>>>;

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Waits if another thread is doing the work.
    pub fn get(&self, key: &K, work: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = self.0.lock().entry(key.clone()).or_default().clone();
        slot.get_or_init(work).clone()
    }

    /// Does the work for a later [`Self::get`], unless it is done or under way.
    pub fn fill_if_new(&self, key: &K, work: impl FnOnce() -> Result<V>) {
        let slot = match self.0.lock().entry(key.clone()) {
            Entry::Occupied(_) => return,
            Entry::Vacant(vacant) => vacant.insert(Slot::default()).clone(),
        };
        slot.get_or_init(work);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_is_under_way_is_neither_repeated_nor_waited_for() {
        let memo = Memo::new();
        memo.fill_if_new(&"job", || {
            // If this waited for the work that it is a part of, it would never return.
            memo.fill_if_new(&"job", || Ok("second"));
            Ok("first")
        });
        assert_eq!(memo.get(&"job", || Ok("third")).ok(), Some("first"));
    }
}
