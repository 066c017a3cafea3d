//! Finding out what a world is doing: who changed an entity, why it does not match a query, which system is slow, and
//! where the memory is.
//!
//! Needs the feature `inspect`.
//!
//! ```
//! use ecs_core::inspect::WorldInspect;
//! use ecs_core::prelude::v2::*;
//!
//! #[derive(Component)]
//! struct Health(u32);
//!
//! fn bury(wounded: Query<(Entity, &Health)>, mut commands: Commands<Game>) {
//!     wounded.iter().filter(|(_, health)| health.0 == 0).for_each(|(dead, _)| commands.despawn(dead));
//! }
//!
//! world! { Game { components: [Health] } }
//!
//! let mut world = World::<Game>::builder().build()?;
//! world.start_journal(1000);
//! let hero = world.spawn(Health(0));
//! world.run(bury);
//!
//! let last = world.journal().unwrap().history(hero).last().unwrap();
//! assert!(last.system.unwrap().ends_with("bury"));
//! # Ok::<(), ecs_core::BuildError>(())
//! ```

mod contents;
mod systems;
mod world;

pub use contents::Contents;
pub use systems::{ScheduleInspect, SystemInfo, SystemQuery};
pub use world::{LogInfo, StorageInfo, WorldInspect};

pub use crate::matching::{Mismatch, short_name};
pub use crate::schedule::watch::{RunTimes, SystemId, SystemTime};
pub use crate::world::journal::{Change, Journal, Record};
