//! Which component types each entity page holds, so that a despawn visits only those.

use alloc::vec::Vec;

use crate::bits::PAGE;

/// A row of bits per page, one bit per component type. A bit is set while the page has a value of
/// that type, and may stay set until the next despawn there.
pub(in crate::raw) struct PageTypes {
    rows: Vec<u64>,
    row_len: usize,
}

impl PageTypes {
    pub(super) fn new(types: usize) -> Self {
        Self { rows: Vec::new(), row_len: types.div_ceil(PAGE) }
    }

    /// The types in `page`, if it has ever had one. The caller has `row_len` as a constant.
    #[inline(always)]
    pub(super) fn row(&self, page: usize, row_len: usize) -> Option<&[u64]> {
        debug_assert_eq!(row_len, self.row_len);
        self.rows.get(page * row_len..(page + 1) * row_len)
    }

    #[inline]
    pub(super) fn insert(&mut self, page: usize, component: usize) {
        let at = page * self.row_len + component / PAGE;
        if at >= self.rows.len() {
            self.cover(page);
        }
        self.rows[at] |= 1 << (component % PAGE);
    }

    #[cold]
    fn cover(&mut self, page: usize) {
        self.rows.resize((page + 1).next_multiple_of(PAGE) * self.row_len, 0);
    }

    #[cold]
    pub(super) fn remove(&mut self, page: usize, component: usize) {
        self.rows[page * self.row_len + component / PAGE] &= !(1 << (component % PAGE));
    }

    /// Adds the marks of the first `pages` of `other`.
    pub(super) fn add_all(&mut self, other: &Self, pages: usize) {
        let marks = &other.rows[..other.rows.len().min(pages * self.row_len)];
        self.rows.resize(self.rows.len().max(marks.len()), 0);
        self.rows.iter_mut().zip(marks).for_each(|(row, other)| *row |= other);
    }

    /// Forgets all but the first `pages`.
    pub(super) fn shrink_to(&mut self, pages: usize) {
        self.rows.truncate(pages * self.row_len);
        self.rows.shrink_to_fit();
    }
}
