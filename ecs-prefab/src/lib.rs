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
//!
//! [`WorldPrefabs`] loads files and spawns from them, [`PrefabCommands`] spawns from a system, and the resource
//! [`Prefabs`] finds prefabs and their parts by name.
//!
//! # A file
//!
//! A file is a map from names to prefabs. All files share one set of names, and every key of a prefab is
//! optional.
//!
//! | key | holds |
//! |---|---|
//! | `base` | the name of the prefab to start from |
//! | `components` | values by the name of their type; each overrides the base's field by field |
//! | `parts` | a map from names to prefabs, which are spawned with this one |
//! | `via` | in a part: the link component by which it hangs from its holder |
//! | `remove`, `remove_parts` | lists of what the base has and this prefab does not |
//!
//! Where a type has an `Entity`, write the path of a part, such as `"bow/string"`, or a [bound](Prefabs::bind)
//! name, such as `"@reds"`.
//!
//! # Features
//!
//! - `watch`: `PrefabWatcher`, which loads a folder again when its files change.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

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

/// The names that most programs need of this crate. It never grows.
pub mod prelude {
    pub use crate::{Instance, PrefabCommands, PrefabFiles, Prefabs, WorldPrefabs};
}
