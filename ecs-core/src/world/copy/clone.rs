//! Copying an entity, with those that its components' owners say must be copied with it.

use alloc::vec::Vec;

use crate::bits::{Ones, PAGE};
use crate::command::{CommandBuffer, Commands};
use crate::component::{
    AsComponent, AsEvent, AsResource, Component, OptedIn, OptedOut, Owner, PREFAB,
};
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::bundle::{Bundle, BundleView};
use crate::raw::tables::Tables;
use crate::registry::{Facet, Resolved, Schema, Stores, TypeFacets, WorldFacets};
use crate::remap::EntityMap;
use crate::support::on_unwind;
use crate::world::change::Mark;
use crate::world::{Cause, Edit, World, WorldExt};

/// A world whose components are all `Clone`, or marked `no_clone`. Sealed.
pub trait Cloneable: WorldFacets<Cloner<Self>> {}

impl<S: WorldFacets<Cloner<S>>> Cloneable for S {}

/// `Clone`, with an error that says how to opt out.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Clone`, so it cannot be copied with its entity or world",
    note = "derive `Clone` for it, or opt out with `no_clone`, on the type or on its `world!` entry"
)]
pub trait MustClone: Clone {}

#[diagnostic::do_not_recommend]
impl<T: Clone> MustClone for T {}

/// Copies one component of each original that has it. The flag says if the value is then overridden.
pub(super) type CloneFn<S> = fn(&mut World<S>, &[Original], bool, &EntityMap);

/// The facet that copies a component. It is `None` for `no_clone`, and for resources and events.
pub struct Cloner<S: Schema>(pub(super) Option<CloneFn<S>>);

impl<S: Stores<T>, T: Component + MustClone, Saved> TypeFacets<S, Cloner<S>>
    for Resolved<AsComponent, T, OptedIn, Saved>
{
    fn push_to(cloners: &mut Vec<Cloner<S>>) {
        cloners.push(Cloner(Some(|world, originals, is_overridden, copies| {
            for &Original { id, copy, .. } in originals {
                if let Some(mut value) = world.get::<T>(id).map(T::Owner::copy) {
                    value.map_ids(&mut |entity| copies.get(entity).unwrap_or(entity));
                    world.store_copy((!is_overridden).then_some(id), copy, value, copies);
                }
            }
        })));
    }
}

macro_rules! never_cloned {
    ($([$($any:ident)?] $role:ident $cloned:ident),*) => {$(
        impl<S: Schema, T, Saved, $($any)?> TypeFacets<S, Cloner<S>> for Resolved<$role, T, $cloned, Saved> {
            fn push_to(cloners: &mut Vec<Cloner<S>>) {
                cloners.push(Cloner(None));
            }
        }
    )*};
}

never_cloned!([] AsComponent OptedOut, [Cloned] AsResource Cloned, [Cloned] AsEvent Cloned);

/// The working memory of a clone, which a world keeps for the next.
#[derive(Default)]
pub(in crate::world) struct Cloning {
    group: Vec<Original>,
    /// One bit per component type that any original has.
    types: Vec<u64>,
    /// The components that have an owner or a hook, each with the position of its original. Those can tell in
    /// which order values are stored, and get them an entity at a time. The rest go a type at a time.
    watched: Vec<(usize, usize)>,
    pub(super) copies: EntityMap,
    /// The components of the root's copy that the overrides replace.
    overridden: Vec<usize>,
}

/// An entity that is being copied.
pub(super) struct Original {
    id: Entity,
    /// That of its copy.
    signature: u64,
    /// `DANGLING` until it is spawned.
    copy: Entity,
}

impl Original {
    /// One whose copy exists already.
    pub(super) fn with_copy(id: Entity, copy: Entity) -> Self {
        Self { id, signature: 0, copy }
    }
}

/// A larger group frees its memory, which later small ones would have to clear each time.
const KEPT_GROUP: usize = 4096;

/// One call to copy an entity.
#[derive(Clone, Copy)]
struct Order {
    original: Entity,
    /// The id for its copy, if a command has reserved one.
    reserved: Option<Entity>,
    drops_prefab: bool,
}

impl Order {
    /// Which of the types `64 * word` and up a copy keeps.
    #[inline]
    fn kept(self, word: usize) -> u64 {
        !(u64::from(self.drops_prefab && word == PREFAB / PAGE) << (PREFAB % PAGE))
    }
}

impl<S: Schema> World<S> {
    /// Copies `entity`, and whatever its relations say is copied with it, and returns its copy.
    ///
    /// An `Entity` field that names a copied entity names the copy; any other is kept. `no_clone`
    /// components are left out. Fails if `entity` is dead, ids run out, or a shared target's list is
    /// full. If a `Clone` panics, the copies are removed.
    #[doc(alias("clone_and_spawn", "ecs_clone"))]
    pub fn clone_entity(&mut self, entity: Entity) -> Result<Entity, WorldError>
    where
        S: Cloneable,
    {
        self.copy(Order { original: entity, reserved: None, drops_prefab: false }, ())
    }

    /// As [`clone_entity`](Self::clone_entity), but no copy has the [`Prefab`](crate::Prefab) tag, and
    /// `overrides` are inserted on the root's. Also fails if those are refused.
    ///
    /// The instance is a copy: later changes to the prefab do not reach it.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component, Clone)] struct Health(u32);
    /// # #[derive(Component, Clone)] struct Position(f32);
    /// # world! { Game { components: [Health, Position] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// let template = world.spawn((Prefab, Health(8), Position(0.0)));
    /// let wolf = world.instantiate(template, Position(5.0))?;
    ///
    /// // Queries see the instance, and not the template.
    /// let wolves = world.query::<(Entity, &Health, &Position)>();
    /// let (found, health, position) = wolves.single()?;
    /// assert_eq!((found, health.0, position.0), (wolf, 8, 5.0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("IsA", "is_a"))]
    pub fn instantiate<B: Bundle<S>>(
        &mut self,
        prefab: Entity,
        overrides: B,
    ) -> Result<Entity, WorldError>
    where
        S: Cloneable,
    {
        self.copy(Order { original: prefab, reserved: None, drops_prefab: true }, overrides)
    }

    fn copy<B: Bundle<S>>(&mut self, order: Order, overrides: B) -> Result<Entity, WorldError>
    where
        S: Cloneable,
    {
        let is_gone = |&id: &Entity| !self.is_reserved(id);
        let dead = (!self.is_alive(order.original)).then_some(order.original);
        if let Some(dead) = dead.or(order.reserved.filter(is_gone)) {
            return Err(self.absence(dead));
        }
        BundleView::check(self, None, &overrides)?;
        let mut cloning = core::mem::take(&mut self.cloning);
        let cloners = S::registry().facets::<Cloner<S>>(Facet::Clone);
        cloning.overridden.clear();
        B::for_each_index(&mut |index| {
            let merges = self.components[index].owner.as_ref().is_some_and(|owner| owner.merges);
            cloning.overridden.extend((!merges).then_some(index));
        });
        let result = self.gather_originals(order, cloners, &mut cloning).and_then(|()| {
            self.batch(Cause::Clone, |world| {
                let mut mark = world.mark(order.reserved);
                let root = world.spawn_copies(order, &mut cloning, &mut mark);
                let copies = cloning.group.iter().map(|original| original.copy);
                let mut undo =
                    |world: &mut Self| world.unspawn(copies.clone().collect(), &mut mark);
                on_unwind(
                    world,
                    |world| world.midway(true, |world| world.fill_copies(cloners, &cloning)),
                    &mut undo,
                );
                // Only now can a link in the overrides be checked beside the copy's own.
                world
                    .assemble(|world| world.insert(root, overrides))
                    .inspect_err(|_| undo(world))?;
                // A copy lacks the `no_clone` components of its original.
                world.complete_copies(copies);
                Ok(root)
            })
        });
        if cloning.group.len() > KEPT_GROUP {
            cloning = Cloning::default();
        }
        self.cloning = cloning;
        result
    }

    /// Finds all that is to be copied, and checks that it can be.
    fn gather_originals(
        &self,
        order: Order,
        cloners: &[Cloner<S>],
        cloning: &mut Cloning,
    ) -> Result<(), WorldError> {
        let Cloning { group, types, watched, copies, overridden } = cloning;
        group.clear();
        types.clear();
        types.resize(Tables::<S>::TYPE_WORDS, 0);
        watched.clear();
        copies.clear();
        let mut add = |group: &mut Vec<_>, id| {
            if self.is_alive(id) && copies.insert(id, Entity::DANGLING).is_none() {
                group.push(Original { id, signature: 0, copy: Entity::DANGLING });
            }
        };
        add(group, order.original);
        let mut next = 0;
        while let Some(&Original { id, .. }) = group.get(next) {
            for (word, types) in types[..Tables::<S>::TYPE_WORDS].iter_mut().enumerate() {
                let (own, signature) = self.tables.types_of::<S>(id, word, order.kept(word));
                group[next].signature = group[next].signature.wrapping_add(signature);
                *types |= own;
                for index in Ones(own & self.watched[word]).map(|bit| word * PAGE + bit) {
                    let owner = self.components[index].owner.as_ref();
                    let is_overridden = next == 0 && overridden.contains(&index);
                    // An overridden link is still copied where its far end is, so that the two agree.
                    if cloners[index].0.is_some() && (!is_overridden || owner.is_some()) {
                        watched.push((index, next));
                        if let Some(owner) = owner.filter(|_| !is_overridden) {
                            (owner.add_originals)(self, id, &mut |id| add(group, id));
                        }
                    }
                }
            }
            next += 1;
        }
        if self.allocator.available() < group.len() - usize::from(order.reserved.is_some()) {
            return Err(WorldError::OutOfIds);
        }
        for (word, &types) in types.iter().enumerate() {
            for index in Ones(types & self.watched[word]).map(|bit| word * PAGE + bit) {
                if let (Some(owner), Some(_)) = (&self.components[index].owner, cloners[index].0) {
                    let overridden = overridden.contains(&index).then_some(order.original);
                    (owner.check_copies)(self, copies, overridden)?;
                }
            }
        }
        Ok(())
    }

    /// Spawns an empty copy of each original, and returns the root's.
    fn spawn_copies(&mut self, order: Order, cloning: &mut Cloning, mark: &mut Mark) -> Entity {
        let mut reserved = order.reserved.map(Entity::index);
        for original in &mut cloning.group {
            original.copy = match reserved.take() {
                Some(index) => self.activate(index),
                None => self.spawn_after(mark, original.signature),
            };
            cloning.copies.insert(original.id, original.copy);
        }
        cloning.group[0].copy
    }

    fn fill_copies(&mut self, cloners: &[Cloner<S>], cloning: &Cloning) {
        let Cloning { group, types, watched, copies, overridden } = cloning;
        for (word, &types) in types.iter().enumerate() {
            for index in Ones(types & !self.watched[word]).map(|bit| word * PAGE + bit) {
                if let Some(clone) = cloners[index].0 {
                    // Overrides are for the root alone, which comes first.
                    clone(self, &group[usize::from(overridden.contains(&index))..], false, copies);
                }
            }
        }
        for &(index, at) in watched {
            if let Some(clone) = cloners[index].0 {
                clone(self, &group[at..=at], at == 0 && overridden.contains(&index), copies);
            }
        }
    }

    /// Stores a value whose data has been remapped, on an entity that lacks the type.
    #[inline]
    pub(crate) fn store_copy<T: Component>(
        &mut self,
        original: Option<Entity>,
        copy: Entity,
        value: T,
        copies: &EntityMap,
    ) where
        S: Stores<T>,
    {
        if !T::Owner::IS_NONE.0 {
            return T::Owner::insert_copy(&mut Edit::new(self), original, copy, value, copies);
        }
        self.tables.put(copy, value);
        self.announce_insertion(S::INDEX, copy, self.hooks.cause);
    }
}

impl<S: Cloneable> CommandBuffer<S> {
    /// Queues [`World::clone_entity`].
    pub fn clone_entity(&mut self, entity: Entity) {
        self.try_queue("clone_entity", move |world| world.clone_entity(entity).map(drop));
    }

    /// Queues [`World::instantiate`].
    pub fn instantiate<B: Bundle<S>>(&mut self, prefab: Entity, overrides: B) {
        self.try_queue("instantiate", move |world| world.instantiate(prefab, overrides).map(drop));
    }
}

impl<S: Cloneable> Commands<'_, S> {
    /// Queues [`World::clone_entity`], and reserves the id of the copy as [`spawn`](Self::spawn) does.
    pub fn clone_entity(&mut self, entity: Entity) -> Entity {
        self.queue_copy(
            "clone_entity",
            Order { original: entity, reserved: None, drops_prefab: false },
            (),
            |_| Ok(()),
        )
    }

    /// Queues [`World::instantiate`], and reserves the id of the root as [`spawn`](Self::spawn) does.
    pub fn instantiate<B: Bundle<S>>(&mut self, prefab: Entity, overrides: B) -> Entity {
        self.instantiate_if("instantiate", prefab, overrides, |_| Ok(()))
    }

    /// As `instantiate`, under another name, and only if `check` passes when its turn comes.
    pub(super) fn instantiate_if<B: Bundle<S>>(
        &mut self,
        name: &'static str,
        prefab: Entity,
        overrides: B,
        check: impl FnOnce(&World<S>) -> Result<(), WorldError> + Send + 'static,
    ) -> Entity {
        let order = Order { original: prefab, reserved: None, drops_prefab: true };
        self.queue_copy(name, order, overrides, check)
    }

    fn queue_copy<B: Bundle<S>>(
        &mut self,
        name: &'static str,
        order: Order,
        overrides: B,
        check: impl FnOnce(&World<S>) -> Result<(), WorldError> + Send + 'static,
    ) -> Entity {
        let signature = self.tables.signature::<S>(order.original, |word| order.kept(word));
        self.reserve(name, signature, move |world, root| {
            check(world)?;
            world.copy(Order { reserved: Some(root), ..order }, overrides).map(drop)
        })
    }
}
