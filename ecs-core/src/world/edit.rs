//! Raw access to owned components, for their owner.

use core::any::Any;
use core::marker::PhantomData;

use super::slots::State;
use crate::component::Owner;
use crate::unwind::run_to_end;
use crate::{Component, Entity, Schema, Stores, World};

/// Unguarded access to the components that `O` owns. Only a holder of `O`'s key, or `O`'s own
/// [`Owner`](crate::ext::Owner) methods, can get one.
pub struct Edit<'w, S: Schema, O> {
    world: &'w mut World<S>,
    /// Invariant, so that one owner's access can never pass for another's.
    owner: PhantomData<fn(O) -> O>,
}

impl<S: Schema> World<S> {
    /// For [owners](crate::ext::Owner): runs `edit`, then the despawns that it asked for.
    #[inline]
    pub fn edit<O, R>(&mut self, _key: &O, edit: impl FnOnce(&mut Edit<'_, S, O>) -> R) -> R {
        self.change(true, |world| edit(&mut Edit::new(world)))
    }

    /// For [owners](crate::ext::Owner): the state that was installed for `T`.
    #[inline]
    pub fn owner_state<T: Component>(&self, _key: &T::Owner) -> &State<S, T>
    where
        S: Stores<T>,
    {
        self.owner_states.get::<T>()
    }

    /// For [owners](crate::ext::Owner): the `T` of `entity` with no guard. It now counts as changed.
    #[inline]
    pub fn get_unguarded<T: Component>(&mut self, _key: &T::Owner, entity: Entity) -> Option<&mut T>
    where
        S: Stores<T>,
    {
        self.tables.get_mut(entity)
    }

    /// For other crates: the set-up that they stored with
    /// [`WorldBuilder::extension`](crate::WorldBuilder::extension). It is found by a search.
    pub fn extension<X: Any>(&self) -> Option<&X> {
        self.extensions.iter().find_map(|extension| extension.downcast_ref())
    }
}

impl<'w, S: Schema, O> Edit<'w, S, O> {
    #[inline(always)]
    pub(crate) fn new(world: &'w mut World<S>) -> Self {
        Self { world, owner: PhantomData }
    }

    /// The world, to read.
    #[inline(always)]
    pub fn world(&self) -> &World<S> {
        self.world
    }

    /// The state that was installed for `T`.
    #[inline(always)]
    pub fn state_mut<T: Component<Owner = O>>(&mut self) -> &mut State<S, T>
    where
        S: Stores<T>,
        O: Owner<T>,
    {
        self.world.owner_states.get_mut::<T>()
    }

    /// The `T` of `entity`, which now counts as changed, and the state that was installed for `T`.
    #[inline(always)]
    pub fn get_mut<T: Component<Owner = O>>(
        &mut self,
        entity: Entity,
    ) -> Option<(&mut T, &mut State<S, T>)>
    where
        S: Stores<T>,
        O: Owner<T>,
    {
        Some((self.world.tables.get_mut(entity)?, self.world.owner_states.get_mut::<T>()))
    }

    /// Stores `value` and returns the one it replaces. Panics if `entity` is dead.
    #[inline(always)]
    pub fn insert<T: Component<Owner = O>>(&mut self, entity: Entity, value: T) -> Option<T>
    where
        S: Stores<T>,
    {
        assert!(self.world.is_alive(entity), "an owner inserted on a dead entity");
        self.world.tables.put(entity, value)
    }

    /// Takes the `T` off `entity`.
    #[inline(always)]
    pub fn remove<T: Component<Owner = O>>(&mut self, entity: Entity) -> Option<T>
    where
        S: Stores<T>,
    {
        self.world.tables.take(entity)
    }

    /// Despawns `entity` once the rest of the running call's changes are made.
    #[inline]
    pub fn despawn_later(&mut self, entity: Entity) {
        self.world.victims.push(entity);
    }

    /// Whether `entity` is a victim of the running despawn, and so not worth tidying.
    #[inline(always)]
    pub fn is_dying(&self, entity: Entity) -> bool {
        self.world.tables.entities.is_dying(entity)
    }

    /// Runs `work`, and once more if a component's `Drop` panics in it, so that invariants hold when
    /// the panic goes on. `work` must skip what it has already done.
    #[inline(always)]
    pub fn run_to_end(&mut self, work: impl Fn(&mut Self)) {
        run_to_end(self, work);
    }
}
