//! Moving entities from one world to another.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::bits::locate;
use crate::component::{AsComponent, AsEvent, AsResource, Component, Owner};
use crate::entity::Entity;
use crate::error::WorldError;
use crate::registry::{Facet, Resolved, Schema, Stores, TypeFacets, WorldFacets};
use crate::remap::EntityMap;
use crate::support::run_to_end;
use crate::world::{Cause, Edit, World, WorldExt};

/// A world whose entities can be [moved](World::move_entities). Every world is one. Sealed.
pub trait Movable: WorldFacets<Mover<Self>> {}

impl<S: WorldFacets<Mover<S>>> Movable for S {}

/// Stores the values of one type, given which new entity stands for each old one.
type Unpack<S> = Box<dyn FnOnce(&mut World<S>, &EntityMap)>;

/// The facet that moves a component. It is `None` for resources and events.
pub struct Mover<S: Schema>(Option<MoveCalls<S>>);

struct MoveCalls<S: Schema> {
    check: fn(&World<S>, Entity) -> Result<(), WorldError>,
    prepare: fn(&mut World<S>, &[Entity]),
    pack: fn(&mut World<S>, &[Entity]) -> Unpack<S>,
}

impl<S: Stores<T>, T: Component, Cloned, Saved> TypeFacets<S, Mover<S>>
    for Resolved<AsComponent, T, Cloned, Saved>
{
    fn push_to(movers: &mut Vec<Mover<S>>) {
        movers.push(Mover(Some(MoveCalls {
            check: T::Owner::__check_move,
            prepare: |world, entities| {
                for &entity in entities.iter().filter(|_| !T::Owner::IS_NONE.0) {
                    if world.has::<T>(entity) {
                        T::Owner::__before_move(&mut Edit::new(world), entity);
                    }
                }
            },
            pack: |world, entities| {
                let take = |&entity| Some((entity, world.tables.take::<T>(entity)?));
                let values = Vec::from_iter(entities.iter().filter_map(take));
                Box::new(move |world, moved| {
                    for (old, mut value) in values {
                        value.map_ids(&mut |entity| moved.get(entity).unwrap_or(Entity::DANGLING));
                        if let Some(new) = moved.get(old) {
                            world.store_copy(None, new, value, moved);
                        }
                    }
                })
            },
        })));
    }
}

macro_rules! never_moved {
    ($($role:ident),*) => {$(
        impl<S: Schema, T, Cloned, Saved> TypeFacets<S, Mover<S>> for Resolved<$role, T, Cloned, Saved> {
            fn push_to(movers: &mut Vec<Mover<S>>) {
                movers.push(Mover(None));
            }
        }
    )*};
}

never_moved!(AsResource, AsEvent);

impl<S: Movable> World<S> {
    /// Moves `entities`, and all that they [own](Self::owned_by), to another world. Returns which id there stands for
    /// each of them here. No type need be `Clone` or serialisable.
    ///
    /// Links and ids among them are remapped. Links to entities that stay are deleted, and ids of those become
    /// [`Entity::DANGLING`]. Hooks in both worlds are told [`Cause::Move`].
    ///
    /// Fails, and changes nothing, if one of them is not alive or owns an unloaded entity, if the other world is out of
    /// ids or has its relations registered differently, or if the owner of a component refuses.
    ///
    /// ```
    /// use ecs_core::prelude::v2::*;
    ///
    /// #[derive(Component)]
    /// struct Mesh(Vec<f32>);
    ///
    /// world! { Game { components: [Mesh] } }
    ///
    /// let (mut level, mut main) = (World::<Game>::builder().build()?, World::<Game>::builder().build()?);
    /// let tower = level.spawn(Mesh(vec![0.0; 9]));
    /// let moved = level.move_entities([tower], &mut main)?;
    /// assert!(level.is_empty() && main.has::<Mesh>(moved.get(tower).unwrap()));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "MoveEntitiesFrom")]
    pub fn move_entities(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        to: &mut Self,
    ) -> Result<EntityMap, WorldError> {
        let movers = S::registry().facets::<Mover<S>>(Facet::Move);
        let check = |index: usize, entity| {
            movers[index].0.iter().try_for_each(|it| (it.check)(self, entity))
        };
        let party = self.gather_party(entities, check)?;
        if let Some(&(.., unloaded)) = party.left_behind.iter().find(|link| !self.is_alive(link.2))
        {
            return Err(WorldError::Unloaded(unloaded));
        } else if self.owner_set_up() != to.owner_set_up() {
            return Err(WorldError::UnfitWorld);
        } else if to.allocator.available() < party.entities.len() {
            return Err(WorldError::OutOfIds);
        }
        let (entities, movers) = (&party.entities, || movers.iter().flat_map(|mover| &mover.0));
        let mut moved = EntityMap::new();
        self.batch(Cause::Move, |world| {
            world.announce_departure(entities, |world| {
                movers().for_each(|it| (it.prepare)(world, entities))
            });
            let signature = |&entity| world.tables.signature::<S>(entity, |_| u64::MAX);
            let signatures = Vec::from_iter(entities.iter().map(signature));
            let values = Vec::from_iter(movers().map(|mover| (mover.pack)(world, entities)));
            run_to_end(world, |world| {
                for (page, slot) in entities.iter().map(|entity| locate(entity.index())) {
                    world.free_slots(page, 1 << slot);
                }
            });
            to.batch(Cause::Move, |to| {
                let mut mark = to.mark(None);
                for (&entity, signature) in entities.iter().zip(signatures) {
                    moved.insert(entity, to.spawn_after(&mut mark, signature));
                }
                let unpack =
                    |to: &mut Self| values.into_iter().for_each(|unpack| unpack(to, &moved));
                to.suspend_required(|to| to.midway(true, unpack));
            });
        });
        Ok(moved)
    }
}
