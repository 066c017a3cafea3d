//! What a world remembers of its unloaded entities: a few bits for each id, and what has happened to their links.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use super::Entity;
use crate::bits::{Presence, locate};

/// The identity of one unloading: a hash of what was written. It prints as 32 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ZoneId(pub(crate) u128);

impl fmt::Display for ZoneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl fmt::Debug for ZoneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A text that is no [`ZoneId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a zone's id is 32 hexadecimal digits")]
#[non_exhaustive]
pub struct ParseZoneIdError;

impl FromStr for ZoneId {
    type Err = ParseZoneIdError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_whole = text.len() == 32 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        u128::from_str_radix(text, 16).ok().filter(|_| is_whole).map(Self).ok_or(ParseZoneIdError)
    }
}

/// Some indices, as the slots of each page that has any, by ascending page.
#[derive(Clone)]
pub(crate) struct Slots(Arc<[(u32, u64)]>);

impl Slots {
    /// `entities` ascend.
    pub(crate) fn of(entities: impl IntoIterator<Item = Entity>) -> Self {
        let mut pages = Vec::<(u32, u64)>::new();
        for (page, slot) in entities.into_iter().map(|entity| locate(entity.index())) {
            match pages.last_mut() {
                Some((last, slots)) if *last as usize == page => *slots |= 1 << slot,
                _ => pages.push((page as u32, 1 << slot)),
            }
        }
        Self(pages.into())
    }

    pub(crate) fn pages(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.iter().map(|&(page, slots)| (page as usize, slots))
    }

    #[inline]
    pub(crate) fn contains(&self, index: u32) -> bool {
        let (page, slot) = locate(index);
        let found = self.0.binary_search_by_key(&page, |&(page, _)| page as usize);
        found.is_ok_and(|at| self.0[at].1 >> slot & 1 != 0)
    }
}

/// What is known of a link of an unloaded holder, without its file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LinkNote {
    /// The target is outside the zone, and would die with the holder.
    Owns,
    /// The target has deleted its end.
    Severed,
}

/// An unloaded holder, the index of its link component, and the target.
pub(crate) type NotedLink = (Entity, usize, Entity);

#[derive(Default)]
pub(crate) struct Zones {
    /// The indices of all zones.
    pub(crate) unloaded: Presence,
    /// In the order of their unloading.
    pub(crate) all: Vec<(ZoneId, Slots)>,
    /// The unloaded entities that a despawn has reached, and that die as they return.
    pub(crate) doomed: BTreeSet<Entity>,
    pub(crate) notes: BTreeMap<NotedLink, LinkNote>,
}

impl Zones {
    pub(super) fn copy_from(&mut self, other: &Self) {
        self.unloaded.copy_from(&other.unloaded);
        self.all.clone_from(&other.all);
        self.doomed.clone_from(&other.doomed);
        self.notes.clone_from(&other.notes);
    }

    pub(crate) fn add(&mut self, id: ZoneId, slots: Slots) {
        slots.pages().for_each(|(page, slots)| self.unloaded.insert(page, slots));
        self.all.push((id, slots));
    }

    /// The zone of an index that is unloaded. The search starts with the latest.
    pub(crate) fn zone_of(&self, index: u32) -> Option<ZoneId> {
        self.all.iter().rev().find(|(_, slots)| slots.contains(index)).map(|&(id, _)| id)
    }
}

#[cfg(feature = "zones")]
impl Zones {
    pub(crate) fn slots(&self, id: ZoneId) -> Option<&Slots> {
        self.all.iter().find(|(listed, _)| *listed == id).map(|(_, slots)| slots)
    }

    /// Forgets a zone, and returns its doomed entities and the notes on its links.
    pub(crate) fn remove(&mut self, id: ZoneId) -> (Vec<Entity>, Vec<(NotedLink, LinkNote)>) {
        use core::num::NonZeroU32;

        use crate::bits::{PAGE, index_at};

        let (mut doomed, mut notes) = (Vec::new(), Vec::new());
        for (page, slots) in
            self.all.extract_if(.., |zone| zone.0 == id).flat_map(|it| it.1.0.to_vec())
        {
            let page = page as usize;
            self.unloaded.remove(page, slots);
            let first = Entity::new(index_at(page, 0), NonZeroU32::MIN);
            let last = Entity::new(index_at(page, PAGE - 1), NonZeroU32::MAX);
            let is_in = |entity: Entity| slots >> locate(entity.index()).1 & 1 != 0;
            doomed.extend(self.doomed.extract_if(first..=last, |&entity| is_in(entity)));
            let links =
                (first, 0, Entity::new(0, NonZeroU32::MIN))..=(last, usize::MAX, Entity::DANGLING);
            notes.extend(self.notes.extract_if(links, |link, _| is_in(link.0)));
        }
        (doomed, notes)
    }
}
