//! The contents of an index, and keeping them in step with a column.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::IndexKey;
use crate::bits::{Ones, PAGE, index_at};
use crate::raw::storage::Unwritten;

pub(super) struct Keys<K: IndexKey> {
    /// The entity indices under each key. No set is empty.
    pub(super) holders: BTreeMap<K::Key, BTreeSet<u32>>,
    /// The key that each entity is listed under, since its value has changed by the time that it must be moved.
    listed: Vec<Option<Box<[Option<K::Key>; PAGE]>>>,
}

impl<K: IndexKey> Default for Keys<K> {
    fn default() -> Self {
        Self { holders: BTreeMap::new(), listed: Vec::new() }
    }
}

impl<K: IndexKey> Keys<K> {
    /// Lists each of `slots` under the key that it has now, if it has a value.
    pub(super) fn update(&mut self, column: Unwritten<'_>, page: usize, slots: u64) {
        self.listed.resize_with(self.listed.len().max(page + 1), || None);
        let listed = self.listed[page].get_or_insert_with(|| Box::new([const { None }; PAGE]));
        let present = column.present(page);
        for slot in Ones(slots) {
            let index = index_at(page, slot);
            let new = (present >> slot & 1 != 0).then(|| K::key(column.get(index)));
            if new == listed[slot] {
                continue;
            }
            // Cloned first, so that a panic there leaves the entity where it was.
            let copy = new.clone();
            if let Some(old) = &listed[slot]
                && self.holders.get_mut(old).is_some_and(|all| all.remove(&index) && all.is_empty())
            {
                self.holders.remove(old);
            }
            if let Some(key) = copy {
                self.holders.entry(key).or_default().insert(index);
            }
            listed[slot] = new;
        }
        if present == 0 {
            self.listed[page] = None;
        }
    }
}
