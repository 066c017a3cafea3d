//! Relations between entities that keep their own back-references.
//!
//! A relation is a component that holds one link or a list of them. Register a pair, and both ends
//! stay in step whichever is changed, by whatever route.
//!
//! ```
//! use ecs_relations::prelude::v2::*;
//!
//! #[derive(EntityLink)]
//! struct Parent(Entity);
//! #[derive(EntityLinks)]
//! struct Children(Links);
//!
//! world! { Game { components: [Parent, Children] } }
//!
//! let mut world = World::<Game>::builder()
//!     .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
//!     .build()?;
//! let father = world.spawn(());
//! let son = world.spawn(Parent(father));
//! assert!(world.links::<Children>(father).eq([son]));
//! world.despawn(father);
//! assert!(!world.is_alive(son));
//! # Ok::<(), ecs_core::BuildError>(())
//! ```
//!
//! # Where to look
//!
//! The entity that has a link component is the link's *holder*, and the one that it names is its *target*. The
//! link that the library keeps in the other direction is the *back-reference*.
//!
//! | to | use |
//! |---|---|
//! | declare a link | [`macro@EntityLink`], [`macro@EntityLinks`] |
//! | register it | [`ToOne`], [`ToMany`], [`OneToOne`], [`OneToMany`], [`ManyToMany`] |
//! | say what a despawn or a clone does | [`OnDelete`], [`OnClone`] |
//! | make and delete links | [`WorldLinks`], [`EditLinks`], [`Tree`]; in a system, [`LinkCommands`] |
//! | filter by a target | [`WithLink`], [`WithLinksAny`], [`WithAncestor`], [`PathsMeet`] |
//! | read a target's data | [`Linked`], [`Inherited`], [`LinkRows`], [`FromTarget`] |
//! | follow links | [`WorldWalks`], [`Walk`], [`Holders`], [`NameLookup`] |
//! | compute values down a hierarchy | [`Propagate`], [`PropagateChanged`] |
//!
//! # Features
//!
//! Each also turns on the feature of the same name in `ecs-core`.
//!
//! - `std` (default): uses the standard library. Without it the crate is `no_std + alloc`.
//! - `parallel` (default): `par_run` on [`Propagate`] and [`PropagateChanged`]. Turns on `std`.
//! - `serde`: links in saves and checksums, and the serde traits for [`Links`].
//! - `zones`: links to entities that are unloaded for a while. Turns on `serde`.
//! - `reflect`: the module `reflect`, which reads and changes links by name. Turns on `serde` and `std`.
//! - `inspect`: changes to links are recorded in the world's journal. Turns on `reflect`.
//! - `tracing`: a span around each run of a system.

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;

mod builder;
mod calls;
mod commands;
mod dot;
mod edits;
mod error;
pub mod ext;
mod hooks;
mod kinds;
mod link;
mod order;
mod params;
mod propagate;
mod query;
mod read;
#[cfg(feature = "reflect")]
pub mod reflect;
mod registry;
mod rules;
mod sealed;
mod tree;
mod upkeep;
mod walk;

pub use builder::BuilderRelations;
pub use calls::WorldLinks;
pub use commands::{EditLinkCommands, LinkCommands};
pub use dot::Dot;
/// Derives a component that links to one entity.
///
/// List the type in `world!`, and [register its relation](BuilderRelations::relation) on the builder.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLink)]
/// #[component(track)]
/// struct Target(Entity);
///
/// world! { Game { components: [Target] } }
///
/// let mut world = World::<Game>::builder().relation(ToOne::<Target>::new()).build()?;
/// let deer = world.spawn(());
/// let wolf = world.spawn(Target(deer));
/// assert_eq!(world.link::<Target>(wolf), Some(deer));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Fields and attributes
pub use ecs_derive::EntityLink;
/// Derives a component that links to a list of entities.
///
/// List the type in `world!`, and [register its relation](BuilderRelations::relation) on the builder.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLinks)]
/// struct Likes(Links<f32>); // an `f32` on each link; plain `Links` has no data
///
/// world! { Game { components: [Likes] } }
///
/// let mut world = World::<Game>::builder().relation(ToMany::<Likes>::new()).build()?;
/// let [ada, bob] = [(); 2].map(|()| world.spawn(()));
/// world.add_link_with::<Likes>(ada, bob, 0.8)?;
/// assert_eq!(world.link_data::<Likes>(ada, bob), Some(&0.8));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Fields and attributes
pub use ecs_derive::EntityLinks;
/// Allows `#[link]` in a link component that has other fields beside its link.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[relation]
/// #[derive(EntityLink)]
/// struct Follows {
///     #[link]
///     leader: Entity,
///     distance: f32,
/// }
///
/// world! { Game { components: [Follows] } }
///
/// let mut world = World::<Game>::builder().relation(ToOne::<Follows>::new()).build()?;
/// let [ada, bob] = [(); 2].map(|()| world.spawn(()));
/// let dog = world.spawn(Follows { leader: ada, distance: 2.0 });
/// world.set_link::<Follows>(dog, bob)?; // the other fields are kept
/// let follows = world.get::<Follows>(dog).unwrap();
/// assert_eq!((follows.leader, follows.distance), (bob, 2.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Details
pub use ecs_derive::relation;
pub use edits::EditLinks;
pub use error::{BrokenRelation, LinkError};
pub use hooks::UPKEEP;
pub use kinds::{ManyToMany, OneToMany, OneToOne, Relation, ToMany, ToOne};
pub use link::{EntityLink, EntityLinks, Link, LinkData, LinkMut, Links};
pub use params::{FindLinks, FromTarget, Holders, LinkRows, LinkWriter, LookupError, NameLookup};
pub use propagate::{Propagate, PropagateChanged};
pub use query::{
    Inherited, LinkPath, Linked, Only, PathsMeet, WithAncestor, WithDescendant, WithLink,
    WithLinksAll, WithLinksAny,
};
pub use rules::{OnClone, OnDelete};
pub use tree::{SpawnTree, Tree};
pub use walk::{Walk, WorldWalks};

/// The names of the first release, those of `ecs_core::prelude` included. New programs use [`prelude::v2`].
pub mod prelude {
    pub use ecs_core::prelude::*;

    pub use self::first::*;

    mod first {
        pub use crate::{
            BuilderRelations, EntityLink, EntityLinks, LinkCommands, Linked, Links, ManyToMany,
            OnClone, OnDelete, OneToMany, OneToOne, Propagate, PropagateChanged, ToMany, ToOne,
            Walk, WithAncestor, WithDescendant, WithLink, WithLinksAll, WithLinksAny, WorldLinks,
            WorldWalks, relation,
        };
    }

    /// The names that most programs need, those of `ecs_core::prelude::v2` included. It never grows.
    pub mod v2 {
        pub use ecs_core::prelude::v2::*;

        pub use super::first::*;
        pub use crate::{
            EditLinkCommands, EditLinks, FindLinks, FromTarget, Holders, Inherited, LinkRows,
            LinkWriter, NameLookup, Only, PathsMeet, SpawnTree, Tree,
        };
    }
}

/// What macro expansions refer to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use ecs_core as core;

    pub use crate::link::{
        LinkField, ManyLinks, OneLink, Relations, map_link_data, note_skipped_link_data,
        show_field, visit_link_data,
    };
}
