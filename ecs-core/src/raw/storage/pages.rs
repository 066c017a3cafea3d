//! Raw memory for pages, and the sparse table that finds the page of an index.

use alloc::alloc::{Layout, alloc, dealloc, handle_alloc_error};
use alloc::vec::Vec;
use core::ops::Range;
use core::ptr::{self, NonNull};

const CACHE_LINE: usize = 64;
/// Memory doubles up to this size, and then grows by it or by an eighth: long runs to stream
/// through, and little waste.
const CHUNK_BYTES: usize = 64 * 1024;
const TABLE_STEP: usize = 64;

/// Uninitialised pages of one layout. A page's memory stays allocated when it is closed, and moves
/// only in `shrink_to_fit`.
pub(super) struct Pages {
    /// Null where the page is not open.
    table: Vec<*mut u8>,
    spare: Vec<NonNull<u8>>,
    chunks: Vec<(NonNull<u8>, Layout)>,
    /// Zero-sized if no memory is needed; then `open` and `close` do nothing.
    layout: Layout,
}

impl Pages {
    pub(super) fn new(layout: Layout) -> Self {
        let layout = layout.align_to(CACHE_LINE).expect("component is too large");
        Self {
            table: Vec::new(),
            spare: Vec::new(),
            chunks: Vec::new(),
            layout: layout.pad_to_align(),
        }
    }

    /// # Safety
    ///
    /// The page is open, and the layout is not zero-sized.
    #[inline(always)]
    pub(super) unsafe fn get(&self, page: usize) -> NonNull<u8> {
        debug_assert!(!self.is_zero_sized() && self.is_open(page));
        // SAFETY: `open` put a non-null pointer at this position.
        unsafe { NonNull::new_unchecked(*self.table.get_unchecked(page)) }
    }

    /// By page, where it starts if it is open.
    #[inline(always)]
    pub(super) fn table(&self) -> &[*mut u8] {
        &self.table
    }

    /// Pages that take no memory are always open.
    pub(super) fn is_open(&self, page: usize) -> bool {
        self.is_zero_sized() || self.table.get(page).is_some_and(|start| !start.is_null())
    }

    /// An aligned address for values that take no memory.
    pub(super) fn dangling(&self) -> NonNull<u8> {
        self.layout.dangling_ptr()
    }

    pub(super) fn is_zero_sized(&self) -> bool {
        self.layout.size() == 0
    }

    #[cfg(feature = "inspect")]
    pub(super) fn bytes(&self) -> usize {
        self.held() + size_of_val(&self.table[..])
    }

    fn held(&self) -> usize {
        self.chunks.iter().map(|(_, chunk)| chunk.size()).sum()
    }

    #[inline]
    pub(super) fn open(&mut self, page: usize) {
        if self.layout.size() == 0 {
            return;
        }
        if page >= self.table.len() || self.spare.is_empty() {
            self.make_room(page);
        }
        self.table[page] = self.spare.pop().expect("a chunk was added").as_ptr();
    }

    #[cold]
    fn make_room(&mut self, page: usize) {
        if page >= self.table.len() {
            self.table.resize((page + 1).next_multiple_of(TABLE_STEP), ptr::null_mut());
        }
        if self.spare.is_empty() {
            let held = self.held();
            let bytes = held.min(CHUNK_BYTES).max(held / 8);
            self.add_chunk((bytes / self.layout.size()).max(1));
        }
    }

    pub(super) fn close(&mut self, page: usize) {
        if let Some(entry) = self.table.get_mut(page) {
            self.spare.extend(NonNull::new(core::mem::replace(entry, ptr::null_mut())));
        }
    }

    fn add_chunk(&mut self, pages: usize) {
        let size = self.layout.size();
        let layout = (size.checked_mul(pages))
            .and_then(|bytes| Layout::from_size_align(bytes, self.layout.align()).ok())
            .expect("too much memory for this target");
        assert!(layout.size() != 0);
        // SAFETY: the size is not zero.
        let Some(chunk) = NonNull::new(unsafe { alloc(layout) }) else {
            handle_alloc_error(layout)
        };
        self.chunks.push((chunk, layout));
        // Reversed, so that pages opened in turn are adjacent and ascending.
        // SAFETY: each offset is inside the chunk.
        self.spare.extend((0..pages).rev().map(|page| unsafe { chunk.add(page * size) }));
    }

    /// Moves the open pages into one chunk, in index order, and frees the rest. Of each page, only the
    /// byte ranges that `in_use` gives are copied: memory that was never written is not yet resident.
    pub(super) fn shrink_to_fit<I: Iterator<Item = Range<usize>>>(
        &mut self,
        in_use: impl Fn(usize) -> I,
    ) {
        let mut packed = Self::new(self.layout);
        let open = self.table.iter().enumerate().filter(|(_, page)| !page.is_null());
        if let Some((last, _)) = open.clone().next_back() {
            packed.table = alloc::vec![ptr::null_mut(); last + 1];
            packed.add_chunk(open.clone().count());
        }
        for (page, &from) in open {
            packed.open(page);
            for Range { start, end } in in_use(page) {
                assert!(start <= end && end <= self.layout.size());
                // SAFETY: both pages are open and lie in different chunks, and the range is inside them.
                unsafe {
                    from.add(start)
                        .copy_to_nonoverlapping(packed.table[page].add(start), end - start)
                };
            }
        }
        packed.spare.shrink_to_fit();
        *self = packed;
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        for &(chunk, layout) in &self.chunks {
            // SAFETY: `add_chunk` allocated it with this layout.
            unsafe { dealloc(chunk.as_ptr(), layout) };
        }
    }
}
