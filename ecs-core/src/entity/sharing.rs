//! Letting a page serve several kinds of entity, so that memory stays proportional to the live entities.
//!
//! Rare kinds share pages, and a sparse page can be handed over to another kind. Both start only past
//! `SMALL_WORLD` pages. They decide which ids are allocated, so they may depend only on saved state.

use alloc::vec::Vec;

use super::{Allocator, Entities, SMALL_WORLD};
use crate::bits::PAGE;
use crate::support::mix;

/// The signature of the pages that rare kinds share.
pub(super) const SHARED: u64 = u64::MAX;
/// While fewer kinds than this have pages, a new kind gets its own at once.
const MANY_KINDS: usize = 64;
/// With more kinds, a spawn of a kind with no page gets one with a chance of one in this many. So a common
/// kind soon has its own page, without a counter for every kind that was ever spawned.
const SPAWNS_PER_WIN: u64 = 128;

/// A page is added only if this many eighths of the indices are taken.
const DENSE_EIGHTHS: usize = 5;
/// Below that density, at least one page in six has this many free slots, so a search is short.
const WORTH_HANDING_OVER: u32 = 16;
/// The search takes the emptiest of this many pages.
const WINDOW: usize = 16;

/// The only state, besides the pages, that sharing decisions depend on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sharing {
    /// How many pseudo-random draws `must_share` has made. It seeds the next draw.
    pub(crate) draws: u64,
    /// The page at which the next search starts.
    pub(crate) search_from: u32,
}

/// The allocator's state before some allocations, so that they can be undone.
pub(crate) struct Undo {
    page_count: usize,
    sharing: Sharing,
    /// Each index whose allocation took a page from another kind, with that kind's signature and
    /// the page's position in its list.
    hand_overs: Vec<(u32, u64, u32)>,
}

impl Allocator {
    /// Whether a spawn whose kind has no room goes to the shared pages.
    pub(super) fn must_share(&mut self, signature: u64) -> bool {
        let is_crowded = self.pages.len() > SMALL_WORLD && self.kinds.in_use() >= MANY_KINDS;
        if !is_crowded || signature == SHARED || self.kinds.has_pages(signature) {
            return false;
        }
        self.sharing.draws = self.sharing.draws.wrapping_add(1);
        !mix(0, self.sharing.draws).is_multiple_of(SPAWNS_PER_WIN)
    }

    /// Moves a sparse page from another kind to this one, if the world is too sparse to add a page.
    pub(super) fn hand_over_sparse_page(&mut self, signature: u64) -> Option<usize> {
        let count = self.pages.len();
        if count < SMALL_WORLD || self.taken >= count * (PAGE / 8) * DENSE_EIGHTHS {
            return None;
        }
        let room = |&number: &usize| self.pages[number].free.count_ones();
        let mut starts = (self.sharing.search_from as usize % count..).step_by(WINDOW);
        let (start, number) = starts.by_ref().take(count.div_ceil(WINDOW)).find_map(|start| {
            let emptiest = (start..start + WINDOW).map(|at| at % count).max_by_key(room)?;
            (room(&emptiest) >= WORTH_HANDING_OVER).then_some((start, emptiest))
        })?;
        self.sharing.search_from = ((start + WINDOW) % count) as u32;
        let page = self.pages[number];
        self.handed_over = Some((self.kinds.signature(page.kind), page.position));
        self.move_page(number, signature);
        Some(number)
    }

    fn move_page(&mut self, number: usize, signature: u64) {
        self.disown(number, true);
        self.pages[number].kind = self.kinds.gain_page(signature);
        self.list(number);
    }

    pub(crate) fn begin_undo(&self) -> Undo {
        Undo { page_count: self.pages.len(), sharing: self.sharing, hand_overs: Vec::new() }
    }

    /// As `allocate`, but noted in `undo`.
    pub(crate) fn allocate_noted(
        &mut self,
        signature: u64,
        entities: &Entities,
        undo: &mut Undo,
    ) -> Option<u32> {
        self.handed_over = None;
        let index = self.allocate(signature, entities)?;
        undo.hand_overs.extend(self.handed_over.map(|(from, position)| (index, from, position)));
        Some(index)
    }

    /// Undoes the latest allocation in `undo` that has not been undone yet.
    pub(crate) fn take_back(&mut self, index: u32, undo: &mut Undo) {
        self.release(index, true);
        if let Some((_, from, position)) = undo.hand_overs.pop_if(|noted| noted.0 == index) {
            let number = index as usize / PAGE;
            self.move_page(number, from);
            let open = self.kinds.open_mut(self.pages[number].kind);
            let last = open.len() - 1;
            open.swap(position as usize, last);
            self.pages[open[last] as usize].position = last as u32;
            self.pages[number].position = position;
        }
    }

    /// Call once every allocation is taken back.
    pub(crate) fn finish_undo(&mut self, undo: &Undo) {
        self.pages.truncate(undo.page_count);
        self.empty.retain(|&page| (page as usize) < undo.page_count);
        self.sharing = undo.sharing;
    }
}
