//! Entity ids: what they are, which are alive, and which to hand out next.

mod allocator;
mod id;
mod kinds;
#[cfg(feature = "serde")]
mod lists;
mod set;
mod sharing;
mod table;
mod timeline;
#[cfg_attr(not(feature = "zones"), allow(dead_code, unreachable_pub))]
mod zones;

pub(crate) use allocator::Allocator;
pub use id::Entity;
#[cfg(feature = "serde")]
pub(crate) use lists::PageLists;
pub use set::EntitySet;
pub(crate) use sharing::{Sharing, Undo};
pub(crate) use table::Entities;
#[cfg(feature = "zones")]
pub use zones::ParseZoneIdError;
#[cfg(feature = "serde")]
#[cfg_attr(
    not(feature = "zones"),
    expect(unreachable_pub, reason = "only saves need it then")
)]
pub use zones::ZoneId;
pub(crate) use zones::{LinkNote, NotedLink, Slots};

/// The first this many pages keep their own generations and serve one kind of entity each. The measures that
/// bound a large world's memory (the generation floor, page sharing) apply only beyond them.
const SMALL_WORLD: usize = 64;
