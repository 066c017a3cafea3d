//! Packs, indexes, states and required components, under each thing that rewrites a world from outside its systems.
//!
//! All tests share one `world!`, since each further one compiles the libraries' generic code again.

mod checks;
mod game;
mod mixed;
mod predicted_prefabs;
mod prediction;
mod prefabs;
mod replication;
mod session;
mod snapshots;
mod zones;
