//! The links down which relevancy is passed.

use crate::bits::{Bits, Slot};

#[derive(Default)]
pub(crate) struct Lineage {
    /// Each (parent, child) pair, in the order found.
    found: Vec<(Slot, Slot)>,
    /// The same, sorted.
    sorted: Vec<(Slot, Slot)>,
    parents: Bits,
    /// For a parent's slot, where its children start in `sorted`.
    starts: hashbrown::HashMap<Slot, usize>,
}

impl Lineage {
    pub(super) fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Takes in this tick's links, and returns whether they differ from the last.
    pub(crate) fn update(&mut self, links: &mut Vec<(Slot, Slot)>) -> bool {
        if *links == self.found {
            return false;
        }
        std::mem::swap(&mut self.found, links);
        self.sorted.clone_from(&self.found);
        self.sorted.sort();
        self.parents.clear();
        self.starts.clear();
        for (at, &(parent, _)) in self.sorted.iter().enumerate() {
            if self.parents.set(parent, true) {
                self.starts.insert(parent, at);
            }
        }
        true
    }

    /// Adds to `heirs` every descendant of a member of `set`.
    pub(super) fn add_heirs(&self, set: &Bits, heirs: &mut Bits) {
        let mut pending = Vec::new();
        set.for_each_shared(&self.parents, |parent| pending.push(parent));
        while let Some(parent) = pending.pop() {
            for &(_, child) in
                self.sorted[self.starts[&parent]..].iter().take_while(|link| link.0 == parent)
            {
                if heirs.set(child, true) && self.parents.contains(child) {
                    pending.push(child);
                }
            }
        }
    }
}
