//! The entity id.

use core::fmt;
use core::num::{NonZeroU32, NonZeroU64};

/// The id of an entity: an index, and a generation that tells apart the entities that have used it.
///
/// It is safe to store: once its entity is despawned, an id never names another in that world.
/// Ids sort by index, and print as `index` `v` `generation`. `Option<Entity>` is 8 bytes too.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// # world! { Game {} }
/// # let mut world = World::<Game>::builder().build()?;
/// let old = world.spawn(());
/// assert_eq!(old.to_string(), "0v1");
/// assert_eq!(Entity::from_bits(old.to_bits()), Some(old));
///
/// world.despawn(old);
/// let new = world.spawn(());
/// assert!(new != old && !world.is_alive(old));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("EntityGID", "ecs_entity_t"))]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// An id that is never alive.
    #[doc(alias("PLACEHOLDER", "Null"))]
    pub const DANGLING: Self = Self(NonZeroU64::MAX);

    #[inline]
    pub(crate) fn new(index: u32, generation: NonZeroU32) -> Self {
        Self(NonZeroU64::from(generation) | (u64::from(index) << 32))
    }

    /// The index, which no two live entities of a world share.
    #[inline]
    pub const fn index(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The generation, which counts from 1.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.0.get() as u32
    }

    #[cfg(feature = "serde")]
    pub(crate) fn nonzero_generation(self) -> NonZeroU32 {
        NonZeroU32::new(self.generation()).expect("generations count from 1")
    }

    /// The id as one number: the index in the high half, the generation in the low half.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The reverse of [`to_bits`](Self::to_bits); `None` if the generation is zero.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU64::new(bits) {
            Some(bits) if bits.get() as u32 != 0 => Some(Self(bits)),
            _ => None,
        }
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::DANGLING {
            f.write_str("DANGLING")
        } else {
            write!(f, "{}v{}", self.index(), self.generation())
        }
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
