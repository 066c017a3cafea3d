//! Types by name, for tools: list a world's types, and read and write values without naming a Rust type.
//!
//! Needs the feature `reflect`. serde is the only reflection, so a type needs no derive but those of serde.
//!
//! ```
//! use ecs_core::prelude::v2::*;
//! use ecs_core::reflect::{Value, WorldReflect};
//!
//! #[derive(Component, serde::Serialize, serde::Deserialize)]
//! struct Health {
//!     now: u32,
//!     max: u32,
//! }
//!
//! world! { Game { components: [Health] } }
//!
//! let mut world = World::<Game>::builder().build()?;
//! let hero = world.spawn(Health { now: 3, max: 10 });
//! world.patch_value(hero, "Health", "now", Value::Int(9))?;
//! assert_eq!(world.value(hero, "Health")?.to_string(), "(now: 9, max: 10)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod calls;
mod error;
mod from_value;
pub(crate) mod probed;
mod to_value;
mod types;
mod value;

pub use access::Reflectable;
pub use calls::WorldReflect;
pub use error::{ReflectError, ReflectErrorKind};
pub use types::{TypeKey, TypeRef};
pub use value::Value;

pub use crate::registry::Role;
