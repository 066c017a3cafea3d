//! The workloads that need many types of their own: lived-in worlds, idioms, and the two public suites.
//!
//! No trait can name a query for every library, so these are written once, in `shared.rs`, against macros.
//! Each library's file defines those, and then includes that module:
//!
//! | macro | does |
//! |---|---|
//! | `new_world!([types] [together] [without])` | an empty world, which may lay out the query on `together` |
//! | `spawn!`, `spawn_copies!`, `insert!`, `remove!`, `despawn!` | what they say |
//! | `prepare!(world, [written] [read] [without])` | whatever the library caches of a query |
//! | `each!(order, world, state, [written] [read] [without] body)` | runs it, `in_order` or in `any_order` |
//!
//! The constant `WAY` tells a library's variants apart.

#![allow(clippy::duplicate_mod, reason = "`shared.rs` is compiled once for each library")]

/// Runs `$body` on each row of some slices of one length, with each name bound to its element.
#[cfg(feature = "peers")]
macro_rules! rows {
    ([$($written:ident)*] [$($read:ident)*] $body:expr) => {{
        let len = [$($written.len(),)* $($read.len(),)*][0];
        $(let $written = &mut $written[..len];)*
        $(let $read = &$read[..len];)*
        for at in 0..len {
            $(let $written = &mut $written[at];)*
            $(let $read = &$read[at];)*
            $body;
        }
    }};
}

#[cfg(feature = "peers")]
mod bevy;
#[cfg(feature = "peers")]
mod flecs;
#[cfg(feature = "peers")]
mod freecs;
#[cfg(feature = "peers")]
mod hecs;
#[cfg(test)]
pub(crate) mod model;
mod ours;
mod parts;
#[cfg(feature = "peers")]
mod shipyard;
#[cfg(feature = "peers")]
mod sky;
#[cfg(feature = "peers")]
mod sparsey;

use crate::libraries::Contender;

pub(crate) fn contenders() -> Vec<Contender> {
    [
        ours::CONTENDERS,
        #[cfg(feature = "peers")]
        bevy::CONTENDERS,
        #[cfg(feature = "peers")]
        hecs::CONTENDERS,
        #[cfg(feature = "peers")]
        shipyard::CONTENDERS,
        #[cfg(feature = "peers")]
        sparsey::CONTENDERS,
        #[cfg(feature = "peers")]
        flecs::CONTENDERS,
        #[cfg(feature = "peers")]
        sky::CONTENDERS,
        #[cfg(feature = "peers")]
        freecs::CONTENDERS,
    ]
    .concat()
}
