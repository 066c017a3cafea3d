//! Relations between entities that keep their own back-references.
//!
//! A relation is a component that holds one link or a list of them. Register a pair, and both ends
//! stay in step whichever is changed, by whatever route.
//!
//! ```
//! use ecs_relations::prelude::*;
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
//! The features `std`, `parallel` (both default), `serde` and `tracing` turn on those of `ecs-core`.

#![no_std]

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
pub use ecs_derive::{EntityLink, EntityLinks, relation};
pub use edits::EditLinks;
pub use error::{BrokenRelation, LinkError};
pub use hooks::UPKEEP;
pub use kinds::{ManyToMany, OneToMany, OneToOne, Relation, ToMany, ToOne};
pub use link::{EntityLink, EntityLinks, Link, LinkData, LinkMut, Links};
pub use params::{FindLinks, FromTarget, Holders, LinkRows, LinkWriter, LookupError, Paths};
pub use propagate::{Propagate, PropagateChanged};
pub use query::{
    Inherited, Linked, Only, Path, PathsMeet, WithAncestor, WithDescendant, WithLink, WithLinksAll,
    WithLinksAny,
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

    /// The names that most programs need, those of `ecs_core::prelude::v2` included.
    pub mod v2 {
        pub use ecs_core::prelude::v2::*;

        pub use super::first::*;
        pub use crate::{
            EditLinkCommands, EditLinks, FindLinks, FromTarget, Holders, Inherited, LinkRows,
            LinkWriter, Only, Paths, PathsMeet, SpawnTree, Tree,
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
