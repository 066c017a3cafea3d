//! Prefabs in RON files that designers edit: with variants, parts, spawning by name, and reloading while the game runs.
//!
//! Include [`struct@PrefabFiles`] in the world, and install it as a plugin.
//!
//! ```
//! use ecs_core::prelude::v2::*;
//! use ecs_prefab::{PrefabFiles, WorldPrefabs};
//!
//! #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
//! struct Health {
//!     max: u32,
//!     regen: f32,
//! }
//!
//! world! { Game { components: [Health], include: [PrefabFiles] } }
//!
//! let mut world = World::<Game>::builder().plugin(PrefabFiles, &mut Schedule::new()).build()?;
//! let file = r#"{
//!     "goblin": (components: {"Health": (max: 10, regen: 0.5)}),
//!     "runt": (base: "goblin", components: {"Health": (max: 4)}),
//! }"#;
//! world.load_prefabs([("units.ron", file)])?;
//! let runt = world.spawn_prefab("runt", ())?;
//! assert_eq!(world.get::<Health>(runt).unwrap().regen, 0.5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod blueprint;
mod calls;
mod catalog;
mod catch_up;
mod error;
mod file;
mod flatten;
mod grammar;
mod hints;
mod links;
mod load;
mod merge;
mod ownership;
mod plugin;
mod required;
mod syntax;
#[cfg(feature = "watch")]
mod watch;

pub use calls::{PrefabCommands, WorldPrefabs};
pub use catalog::{HasPrefabFiles, Instance, PrefabFiles, Prefabs};
pub use error::{PrefabError, PrefabErrorKind};
pub use file::parse_value;
pub use load::Loaded;
#[cfg(feature = "watch")]
pub use watch::PrefabWatcher;
