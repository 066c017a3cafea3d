//! Which hidden entities a query asks to see.

use core::any::TypeId;
use core::ops::BitOr;

use crate::component::{Disabled, Prefab};

/// The slots that a query shows although they are `Disabled`, although they are a `Prefab`, and although they
/// are both.
#[derive(Clone, Copy, Default)]
pub struct Revealed {
    disabled: u64,
    prefab: u64,
    both: u64,
}

impl Revealed {
    /// What asking for `tag` reveals of `slots`.
    #[inline(always)]
    pub(crate) fn by(tag: TypeId, slots: u64) -> Self {
        Self {
            disabled: if tag == TypeId::of::<Disabled>() { slots } else { 0 },
            prefab: if tag == TypeId::of::<Prefab>() { slots } else { 0 },
            both: 0,
        }
    }

    /// For two parts of a tuple: one that asks for `Disabled` and one that asks for `Prefab` together show an
    /// entity that is both. Two branches of an `Or` do not, and are joined with `|`.
    #[inline(always)]
    pub(crate) fn and(self, other: Self) -> Self {
        let both = (self.disabled & other.prefab) | (self.prefab & other.disabled);
        self | other | Self { both, ..Self::default() }
    }

    pub(crate) fn within(self, slots: u64) -> Self {
        Self {
            disabled: self.disabled & slots,
            prefab: self.prefab & slots,
            both: self.both & slots,
        }
    }

    /// The slots that are shown, given which have each tag.
    #[inline(always)]
    pub(crate) fn visible(self, disabled: u64, prefab: u64) -> u64 {
        self.both | ((self.disabled | !disabled) & !prefab) | (self.prefab & !disabled)
    }
}

impl BitOr for Revealed {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self {
            disabled: self.disabled | other.disabled,
            prefab: self.prefab | other.prefab,
            both: self.both | other.both,
        }
    }
}
