//! Saving a world to bytes or text, loading and merging it, and its checksum. Needs the feature `serde`.
//!
//! ```
//! use ecs_core::prelude::v2::*;
//! use ecs_core::save::Format;
//!
//! #[derive(Component, serde::Serialize, serde::Deserialize)]
//! struct Health(u32);
//!
//! world! { Game { components: [Health] } }
//!
//! let mut world = World::<Game>::builder().build()?;
//! let hero = world.spawn(Health(7));
//! let mut file = Vec::new();
//! world.save(&mut file, Format::Binary)?;
//!
//! let mut later = World::<Game>::builder().build()?;
//! later.load(&file[..])?;
//! assert_eq!(later.get::<Health>(hero).unwrap().0, 7);
//! assert_eq!(later.checksum(), world.checksum());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The calls are methods of [`World`](crate::World) and its builder:
//!
//! | to | call |
//! |---|---|
//! | save | [`save_to_vec`](crate::World::save_to_vec), or with `std`, `save` and `save_to_path` |
//! | replace a world | [`load_from_slice`](crate::World::load_from_slice), or with `std`, `load` and `load_from_path` |
//! | add to a world | [`merge_from_slice`](crate::World::merge_from_slice), or with `std`, `merge` |
//! | compare worlds | [`checksum`](crate::World::checksum) |
//! | open old saves | [`migrate`](crate::WorldBuilder::migrate), [`retire`](crate::WorldBuilder::retire) |

mod codec;
mod error;
mod format;
#[cfg(feature = "std")]
mod io;
mod limits;
mod load;
mod replay;
mod reserved;
mod rules;
mod staging;
mod value;
pub(crate) mod wire;
mod write;
#[cfg(feature = "zones")]
pub(crate) mod zone;

pub use codec::Saveable;
pub use error::{SaveError, SaveErrorKind};
pub use format::Format;
pub use limits::Limits;
pub(crate) use wire::{WireCodec, WireType};
