//! The calls that change which entities there are and what they have, and all that follows from them: hooks,
//! cascades and observers. `docs/architecture.md` follows one despawn through this folder.

mod bulk;
mod chain;
mod context;
mod depart;
mod despawn;
mod dynamic;
mod group;
mod hooks;
#[cfg(feature = "inspect")]
pub(crate) mod journal;
mod noting;
mod observers;
mod required;
mod settle;
mod spawn;
mod speculate;
mod states;
mod unspawn;

pub(crate) use chain::DEFAULT_CHAIN_LIMIT;
pub use context::{Cause, Hook};
pub use despawn::Victims;
pub use dynamic::DynamicBundle;
pub use group::SpawnGroup;
pub(super) use hooks::Happening;
pub(crate) use hooks::Hooks;
pub(crate) use observers::Observers;
pub(super) use required::Required;
pub use required::{meet_requirements, requirements};
pub use spawn::SpawnBatch;
pub(super) use speculate::Sparing;
pub use speculate::{Replay, sparing};
pub(crate) use states::States;
pub(crate) use unspawn::Mark;
