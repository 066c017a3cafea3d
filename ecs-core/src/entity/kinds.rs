//! Which pages each *kind* of entity has. A kind is a set of components, named by its signature.

use alloc::vec::Vec;

use super::allocator::Page;

/// How many kinds with no page are tolerated, so that one that comes and goes is not recreated each time.
const LINGERING: usize = 64;

#[derive(Default)]
struct Kind {
    signature: u64,
    page_count: usize,
    /// Its pages that have both used and free slots. The last is filled first.
    open: Vec<u32>,
}

impl Clone for Kind {
    fn clone(&self) -> Self {
        Self { open: self.open.clone(), ..*self }
    }

    fn clone_from(&mut self, other: &Self) {
        (self.signature, self.page_count) = (other.signature, other.page_count);
        self.open.clone_from(&other.open);
    }
}

/// The kinds by number. Numbers change and are never saved, so no choice may depend on them.
pub(super) struct Kinds {
    all: Vec<Kind>,
    /// Each signature with its number, sorted. Not a hash table: a hostile save could pick colliding keys.
    numbers: Vec<(u64, u32)>,
    /// The last signature looked up, and its number.
    recent: (u64, u32),
    in_use: usize,
}

impl Kinds {
    /// The number of an entry that never has a page, and stands for every kind that is not listed.
    pub(super) const NONE: u32 = 0;

    pub(super) fn new() -> Self {
        let all = alloc::vec![Kind::default()];
        Self { all, numbers: Vec::new(), recent: (0, Self::NONE), in_use: 0 }
    }

    pub(super) fn copy_from(&mut self, other: &Self) {
        self.all.clone_from(&other.all);
        self.numbers.clone_from(&other.numbers);
        (self.recent, self.in_use) = (other.recent, other.in_use);
    }

    fn search(&self, signature: u64) -> Result<usize, usize> {
        self.numbers.binary_search_by_key(&signature, |&(listed, _)| listed)
    }

    #[inline(always)]
    fn find(&mut self, signature: u64) -> &Kind {
        if self.recent.0 != signature {
            self.select(signature);
        }
        &self.all[self.recent.1 as usize]
    }

    fn select(&mut self, signature: u64) {
        self.recent =
            (signature, self.search(signature).map_or(Self::NONE, |at| self.numbers[at].1));
    }

    #[inline(always)]
    pub(super) fn page_being_filled(&mut self, signature: u64) -> Option<usize> {
        self.find(signature).open.last().map(|&page| page as usize)
    }

    pub(super) fn lowest_page_being_filled(&self) -> Option<usize> {
        self.all.iter().filter_map(|kind| kind.open.last()).min().map(|&page| page as usize)
    }

    pub(super) fn has_pages(&mut self, signature: u64) -> bool {
        self.find(signature).page_count != 0
    }

    /// How many kinds have a page.
    pub(super) fn in_use(&self) -> usize {
        self.in_use
    }

    pub(super) fn signature(&self, kind: u32) -> u64 {
        self.all[kind as usize].signature
    }

    #[inline(always)]
    pub(super) fn open_mut(&mut self, kind: u32) -> &mut Vec<u32> {
        &mut self.all[kind as usize].open
    }

    /// Counts one more page for a kind, and returns its number.
    pub(super) fn gain_page(&mut self, signature: u64) -> u32 {
        let at = self.search(signature).unwrap_or_else(|at| {
            self.numbers.insert(at, (signature, self.all.len() as u32));
            self.all.push(Kind { signature, ..Kind::default() });
            at
        });
        self.recent = self.numbers[at];
        let kind = &mut self.all[self.recent.1 as usize];
        self.in_use += usize::from(kind.page_count == 0);
        kind.page_count += 1;
        self.recent.1
    }

    /// Counts one page less for a kind. That may renumber the kinds, also in `pages`.
    pub(super) fn lose_page(&mut self, kind: u32, pages: &mut [Page]) {
        let kind = &mut self.all[kind as usize];
        kind.page_count -= 1;
        self.in_use -= usize::from(kind.page_count == 0);
        // Dropping unused kinds visits every page, so wait until there are enough to amortise that.
        if self.all.len() > 2 * self.in_use + LINGERING + pages.len() / 16 {
            self.forget_unused(pages);
        }
    }

    fn forget_unused(&mut self, pages: &mut [Page]) {
        let mut kept = alloc::vec![Kind::default()];
        let mut renumbered = alloc::vec![Self::NONE; self.all.len()];
        self.numbers.retain_mut(|(_, number)| {
            let kind = core::mem::take(&mut self.all[*number as usize]);
            let is_used = kind.page_count != 0;
            if is_used {
                renumbered[*number as usize] = kept.len() as u32;
                *number = kept.len() as u32;
                kept.push(kind);
            }
            is_used
        });
        pages.iter_mut().for_each(|page| page.kind = renumbered[page.kind as usize]);
        self.all = kept;
        self.select(0);
    }

    pub(super) fn shrink_to_fit(&mut self, pages: &mut [Page]) {
        self.forget_unused(pages);
        self.numbers.shrink_to_fit();
        self.all.iter_mut().for_each(|kind| kind.open.shrink_to_fit());
    }

    /// By ascending signature, each kind that has pages: its full ones, and its open ones in order.
    #[cfg(feature = "serde")]
    pub(super) fn lists(&self, pages: &[Page]) -> Vec<(u64, Vec<u32>, Vec<u32>)> {
        let mut lists: Vec<_> =
            self.all.iter().map(|kind| (kind.signature, Vec::new(), kind.open.clone())).collect();
        for (number, page) in (0..).zip(pages) {
            if page.free == 0 && page.used != 0 {
                lists[page.kind as usize].1.push(number);
            }
        }
        lists.retain(|(_, full, open)| !full.is_empty() || !open.is_empty());
        lists.sort_unstable_by_key(|&(signature, ..)| signature);
        lists
    }
}
