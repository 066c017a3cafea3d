//! A list of links as the server has it, for the targets that the client has been sent.

use hashbrown::HashMap;

use crate::GhostId;
use crate::wire::Number;

#[derive(Default)]
pub(super) struct Listed {
    before: Option<Number>,
    after: Option<Number>,
    pub(super) data: Box<[u8]>,
    /// The ghosts that the data names.
    pub(super) names: Box<[GhostId]>,
}

/// Doubly linked, so that an edit costs the same anywhere in a list of any length.
#[derive(Default)]
pub(super) struct List {
    links: HashMap<Number, Listed>,
    first: Option<Number>,
    last: Option<Number>,
}

impl List {
    pub(super) fn len(&self) -> usize {
        self.links.len()
    }

    pub(super) fn get(&self, target: Number) -> Option<&Listed> {
        self.links.get(&target)
    }

    /// The targets, from the last to the first.
    pub(super) fn backwards(&self) -> impl Iterator<Item = Number> {
        std::iter::successors(self.last, |target| self.links[target].before)
    }

    pub(super) fn remove(&mut self, target: Number) -> Option<Listed> {
        let link = self.links.remove(&target)?;
        self.join(link.before, link.after);
        Some(link)
    }

    /// Adds a target that is not listed, after one that is, or else first.
    pub(super) fn insert(
        &mut self,
        target: Number,
        before: Option<Number>,
        (data, names): (Box<[u8]>, Box<[GhostId]>),
    ) {
        let after = before.map_or(self.first, |before| self.links[&before].after);
        self.links.insert(target, Listed { data, names, ..Listed::default() });
        self.join(before, Some(target));
        self.join(Some(target), after);
    }

    fn join(&mut self, before: Option<Number>, after: Option<Number>) {
        match before.and_then(|before| self.links.get_mut(&before)) {
            Some(link) => link.after = after,
            None => self.first = after,
        }
        match after.and_then(|after| self.links.get_mut(&after)) {
            Some(link) => link.before = before,
            None => self.last = before,
        }
    }
}
