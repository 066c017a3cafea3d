//! Reads and changes links by the name of their type, for editors and consoles. It adds to
//! [`ecs_core::reflect`].
//!
//! Needs the feature `reflect`.
//!
//! ```
//! use ecs_relations::prelude::v2::*;
//! use ecs_relations::reflect::ReflectLinks;
//!
//! #[derive(EntityLink)]
//! struct Parent(Entity);
//! #[derive(EntityLinks)]
//! struct Children(Links);
//!
//! world! { Game { components: [Parent, Children] } }
//!
//! let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
//! let [ship, sailor] = [(); 2].map(|()| world.spawn(()));
//! world.link_by_name(sailor, "Parent", ship)?;
//! assert_eq!(world.links_by_name(ship, "Children")?, [sailor]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use alloc::vec::Vec;
use core::any::{Any, TypeId};

use ecs_core::ext::WorldExt;
use ecs_core::reflect::{
    ReflectError, ReflectErrorKind, Reflectable, Role, TypeKey, TypeRef, Value, WorldReflect,
};
use ecs_core::{Cause, Entity, Schema, Stores, World, WorldError};

use crate::error::LinkError;
use crate::link::{KEY, Link, LinkField, LinkSet, field_of};
use crate::read::{links_of, live_links, side};
use crate::rules::{OnClone, OnDelete, Rules};
use crate::sealed::IsWorld;

/// One side of a relation, as it was registered.
#[derive(Debug)]
#[non_exhaustive]
pub struct LinkType<S: Schema> {
    /// The type of its back-references: itself if the relation is symmetric, and `None` if that is one-way.
    pub opposite: Option<TypeRef<S>>,
    /// Whether it holds a list, and not one link.
    pub is_list: bool,
    /// Whether it is the relation's first type, such as `Parent` in `OneToMany<Parent, Children>`.
    pub is_first: bool,
    /// Its delete strategy.
    pub on_delete: OnDelete,
    /// Its clone policy.
    pub on_clone: OnClone,
    /// Whether the relation refuses cycles.
    pub is_acyclic: bool,
    /// The most links in one of the relation's lists.
    pub limit: Option<usize>,
}

/// A piece of a list of links, from [`ReflectLinks::link_chunk`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkChunk {
    /// In order. Parked targets are among them, and so are dead ones that a one-way link still names.
    pub targets: Vec<Entity>,
    /// How many the whole list has.
    pub total: usize,
    /// Where the next piece starts, if there is one.
    pub next: Option<usize>,
}

fn chunk_of<D>(links: LinkSet<'_, D>, start: usize, most: usize) -> LinkChunk {
    let target = |(at, entry): (_, &Option<(Entity, D)>)| Some((start + at, entry.as_ref()?.0));
    let (only, entries) = match links {
        LinkSet::Many(links) => (None, links.entries().get(start..).unwrap_or_default()),
        single => (single.only().filter(|_| start == 0), &[][..]),
    };
    let mut rest =
        only.map(|only| (0, only)).into_iter().chain(entries.iter().enumerate().filter_map(target));
    let targets = rest.by_ref().take(most).map(|(_, target)| target).collect();
    LinkChunk { targets, total: links.len(), next: rest.next().map(|(at, _)| at) }
}

/// The calls on one side, for which its type need not be known.
pub(crate) struct NamedSide<S: Schema> {
    /// Its type, and the opposite.
    types: [TypeId; 2],
    is_list: bool,
    rules: Rules,
    links: fn(&World<S>, Entity) -> Vec<Entity>,
    page: fn(&World<S>, Entity, usize, usize) -> LinkChunk,
    targets_in: fn(&dyn Any) -> Vec<Entity>,
    is_linked: fn(&World<S>, Entity, Entity) -> bool,
    link: fn(&mut World<S>, Entity, Entity) -> Result<(), LinkError>,
    unlink: fn(&mut World<S>, Entity, Entity) -> bool,
}

impl<S: Schema> NamedSide<S> {
    pub(crate) fn new<Near: Link, Far: Link>(rules: Rules) -> Self
    where
        S: Stores<Near>,
    {
        Self {
            types: [TypeId::of::<Near>(), TypeId::of::<Far>()],
            is_list: Near::Field::MANY,
            rules,
            links: |world, holder| live_links::<S, Near>(world, holder).collect(),
            page: |world, holder, start, most| {
                chunk_of(links_of::<S, Near>(world, holder), start, most)
            },
            targets_in: |value| LinkSet::of(value.downcast_ref::<Near>()).iter().collect(),
            is_linked: |world, holder, target| {
                links_of::<S, Near>(world, holder).contains(target) && world.is_alive(target)
            },
            link: |world, holder, target| {
                let (upkeep, field) =
                    (side::<S, Near>(world).upkeep, field_of([(target, Default::default())]));
                world.edit(&KEY, Cause::Insert, |edit| upkeep.try_link(edit, holder, field))
            },
            unlink: |world, holder, target| {
                let upkeep = side::<S, Near>(world).upkeep;
                world.edit(&KEY, Cause::Remove, |edit| upkeep.unlink(edit, holder, target))
            },
        }
    }
}

fn find<S: Reflectable>(
    world: &World<S>,
    name: impl TypeKey<S>,
) -> Result<&NamedSide<S>, ReflectError> {
    let component = world.find_type(Role::Component, name)?;
    let mut sides = world.extension::<Vec<NamedSide<S>>>().into_iter().flatten();
    sides.find(|side| side.types[0] == component.rust_type()).ok_or_else(|| {
        ReflectError::__new(
            ReflectErrorKind::Unsupported,
            format_args!("`{component}` is not a link"),
        )
    })
}

/// Adds links by name to [`World`]. The types need no serde. Sealed.
///
/// Each call fails if the name is not that of a link component.
pub trait ReflectLinks<S: Reflectable>: IsWorld<S> {
    /// The relation of a link component.
    fn link_type(&self, name: impl TypeKey<S>) -> Result<LinkType<S>, ReflectError>;

    /// The live targets of `holder`, in order.
    fn links_by_name(
        &self,
        holder: Entity,
        name: impl TypeKey<S>,
    ) -> Result<Vec<Entity>, ReflectError>;

    /// One page of `holder`'s links, with no more than `most` of them. The rest of the list is not read.
    ///
    /// `start` is 0, or the [`next`](LinkChunk::next) of the page before. If the list changes between two calls,
    /// links can be missed or come twice.
    fn link_chunk(
        &self,
        holder: Entity,
        name: impl TypeKey<S>,
        start: usize,
        most: usize,
    ) -> Result<LinkChunk, ReflectError>;

    /// Whether `holder` links to `target`, and that is alive.
    fn is_linked_by_name(
        &self,
        holder: Entity,
        name: impl TypeKey<S>,
        target: Entity,
    ) -> Result<bool, ReflectError>;

    /// Which of the ids in a value of a link component are its targets, and not its data.
    #[doc(hidden)]
    fn __targets_in(
        &self,
        name: impl TypeKey<S>,
        value: &Value,
    ) -> Result<Vec<Entity>, ReflectError>;

    /// Sets a single link, or adds to a list. It is refused as any other link would be.
    fn link_by_name(
        &mut self,
        holder: Entity,
        name: impl TypeKey<S>,
        target: Entity,
    ) -> Result<(), ReflectError>;

    /// Deletes one link, and returns whether it was there with a live target.
    fn unlink_by_name(
        &mut self,
        holder: Entity,
        name: impl TypeKey<S>,
        target: Entity,
    ) -> Result<bool, ReflectError>;
}

impl<S: Reflectable> ReflectLinks<S> for World<S> {
    fn link_type(&self, name: impl TypeKey<S>) -> Result<LinkType<S>, ReflectError> {
        let &NamedSide { types: [_, far], is_list, rules, .. } = find(self, name)?;
        let is_far = |it: &TypeRef<S>| it.rust_type() == far && it.role() == Role::Component;
        Ok(LinkType {
            opposite: self.types().find(is_far).filter(|_| rules.two_way),
            is_list,
            is_first: rules.first,
            on_delete: rules.near,
            on_clone: rules.clone_near,
            is_acyclic: rules.acyclic,
            limit: Some(rules.limit).filter(|&limit| limit != usize::MAX),
        })
    }

    fn links_by_name(
        &self,
        holder: Entity,
        name: impl TypeKey<S>,
    ) -> Result<Vec<Entity>, ReflectError> {
        Ok((find(self, name)?.links)(self, holder))
    }

    fn link_chunk(
        &self,
        holder: Entity,
        name: impl TypeKey<S>,
        start: usize,
        most: usize,
    ) -> Result<LinkChunk, ReflectError> {
        Ok((find(self, name)?.page)(self, holder, start, most))
    }

    fn is_linked_by_name(
        &self,
        holder: Entity,
        name: impl TypeKey<S>,
        target: Entity,
    ) -> Result<bool, ReflectError> {
        Ok((find(self, name)?.is_linked)(self, holder, target))
    }

    fn __targets_in(
        &self,
        name: impl TypeKey<S>,
        value: &Value,
    ) -> Result<Vec<Entity>, ReflectError> {
        let component = self.find_type(Role::Component, name)?;
        Ok((find(self, component)?.targets_in)(&*component.to_any(value)?))
    }

    fn link_by_name(
        &mut self,
        holder: Entity,
        name: impl TypeKey<S>,
        target: Entity,
    ) -> Result<(), ReflectError> {
        (find(self, name)?.link)(self, holder, target)
            .map_err(|error| WorldError::from(error).into())
    }

    fn unlink_by_name(
        &mut self,
        holder: Entity,
        name: impl TypeKey<S>,
        target: Entity,
    ) -> Result<bool, ReflectError> {
        Ok((find(self, name)?.unlink)(self, holder, target))
    }
}
