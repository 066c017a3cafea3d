//! The bounds on what a save may claim.

use alloc::format;

use super::error::{SaveError, SaveErrorKind, SaveResult};
use crate::entity::Entity;

/// Bounds on what a save may claim, so that a small file cannot take much memory or stack. Saving
/// checks them too, and so never writes what the same world would refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Entity indices must be below this; 33,554,432 by default. A load takes about 5 bytes for each
    /// index up to the highest in the file, and at worst room for 64 values for each that it holds.
    pub max_entity_index: u32,
    /// How deep a value may nest; 128 by default.
    pub max_depth: usize,
    /// How many list elements that take no bytes, such as `()`, one type may have; 4,194,304 by default.
    pub max_empty_values: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_entity_index: 1 << 25, max_depth: 128, max_empty_values: 1 << 22 }
    }
}

impl Limits {
    /// Returns the index of `entity`.
    #[inline]
    pub(super) fn check_index(self, entity: Entity) -> SaveResult<u32> {
        if entity.index() < self.max_entity_index {
            return Ok(entity.index());
        }
        let message = format!(
            "its index is not below {}: raise `max_entity_index` in `save_limits`, and any `entity_limit`",
            self.max_entity_index
        );
        Err(SaveError::new(SaveErrorKind::OverLimit, message).at_entity(Some(entity)))
    }
}
