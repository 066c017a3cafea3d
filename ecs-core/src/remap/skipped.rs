//! The ids in fields that are marked `#[entities(skip)]`.
//!
//! A save refuses a value with an id that would not be remapped, so it must know which are left alone on
//! purpose. Such a field need not implement `MapEntities`, so its ids are found by serialising it.

/// What has been found in the skipped fields of one value.
#[derive(Default)]
pub struct SkippedIds {
    #[cfg(feature = "serde")]
    pub(crate) ids: alloc::vec::Vec<crate::entity::Entity>,
    /// The save code's scratch state for finding ids, reused from one field to the next.
    #[cfg(feature = "serde")]
    pub(crate) finder: Option<alloc::boxed::Box<dyn core::any::Any>>,
    pub(crate) has_unknown: bool,
}

impl SkippedIds {
    /// Notes a field that cannot be looked into, and so may hold any id.
    #[inline]
    pub fn add_unknown(&mut self) {
        self.has_unknown = true;
    }
}
