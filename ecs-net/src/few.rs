//! A set that mostly has one member.

use std::collections::BTreeSet;

/// Holds its first member in place, so that reaching it costs no further cache miss, and any number of others.
pub(crate) struct Few<T> {
    first: Option<T>,
    #[expect(
        clippy::box_collection,
        reason = "most have none, and a box takes a third of the room"
    )]
    others: Option<Box<BTreeSet<T>>>,
}

impl<T> Default for Few<T> {
    fn default() -> Self {
        Self { first: None, others: None }
    }
}

impl<T: Copy + Ord> Few<T> {
    pub(crate) fn insert(&mut self, member: T) {
        if *self.first.get_or_insert(member) != member {
            self.others.get_or_insert_default().insert(member);
        }
    }

    pub(crate) fn remove(&mut self, member: T) {
        if self.first == Some(member) {
            self.first = self.others.as_mut().and_then(|others| others.pop_first());
        } else if let Some(others) = &mut self.others {
            others.remove(&member);
        }
        self.others.take_if(|others| others.is_empty());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = T> {
        self.first.iter().chain(self.others.iter().flat_map(|others| others.iter())).copied()
    }
}
