//! Saving a world to bytes or text, loading and merging it, and its checksum. Needs the feature `serde`.
//!
//! ```
//! use ecs_core::prelude::*;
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

mod binary;
mod bounded;
mod codec;
mod document;
mod encoder;
mod error;
mod format_1;
mod id_fields;
mod ids;
mod impls;
mod inspect;
#[cfg(feature = "std")]
mod io;
mod load;
mod raw;
mod rules;
mod state;
mod strict;
mod text;
pub(crate) mod wire;
mod write;

pub use codec::Saveable;
pub use error::{SaveError, SaveErrorKind};
pub(crate) use inspect::Inspector;
pub use rules::Limits;
pub(crate) use wire::{WireCodec, WireType};

/// The form of a save. Loading tells them apart by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Compact, with a checksum.
    Binary,
    /// RON text, for people to read and edit.
    Ron,
}

/// The version that both forms are written in. Every earlier one is read too.
const FORMAT_VERSION: u32 = 2;
