//! Raw access to owned components, for their owner.

use alloc::boxed::Box;
use core::marker::PhantomData;

use crate::component::{Component, Owner};
use crate::entity::{Entity, LinkNote};
use crate::raw::tables::OwnerState;
use crate::registry::{Schema, Stores};
use crate::support::run_to_end;
use crate::world::change::Happening;
use crate::world::{Cause, Hook, World};

/// Unguarded access to the components that `O` owns. Only a holder of `O`'s key, or `O`'s own
/// [`Owner`](crate::ext::Owner) methods, can get one.
///
/// ```
/// use ecs_core::Cause;
/// use ecs_core::ext::{BuilderExt, Owner, WorldExt};
/// # use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// #[component(owner = Bank)]
/// struct Gold(u32);
///
/// struct Bank(());
///
/// impl Owner<Gold> for Bank {
///     type Guard<R> = u32; // everyone else gets a copy
///     type State<S: Schema> = u32; // all the interest that was paid
///
///     fn guard<R: core::ops::DerefMut<Target = Gold>>(gold: R) -> u32 {
///         gold.0
///     }
/// }
/// # world! { Game { components: [Gold] } }
///
/// let mut world = World::<Game>::builder().install::<Gold>(&Bank(()), 0).build()?;
/// let saver = world.spawn(Gold(100));
/// world.edit(&Bank(()), Cause::Other("interest"), |edit| {
///     let (gold, paid) = edit.get_mut::<Gold>(saver).unwrap();
///     gold.0 += 5;
///     *paid += 5;
/// });
/// assert_eq!(world.get::<Gold>(saver).unwrap().0, 105);
/// # Ok::<(), ecs_core::BuildError>(())
/// ```
pub struct Edit<'w, S: Schema, O> {
    world: &'w mut World<S>,
    /// Invariant, so that one owner's access can never pass for another's.
    owner: PhantomData<fn(O) -> O>,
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
    pub fn state_mut<T: Component<Owner = O>>(&mut self) -> &mut OwnerState<S, T>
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
    ) -> Option<(&mut T, &mut OwnerState<S, T>)>
    where
        S: Stores<T>,
        O: Owner<T>,
    {
        Some((self.world.tables.get_mut(entity)?, self.world.owner_states.get_mut::<T>()))
    }

    /// Whether the world has any hook.
    #[inline(always)]
    pub fn has_hooks(&self) -> bool {
        self.world.hooks.exist()
    }

    /// Whether `T` has any hook, or its owner [expects some for it](crate::ext::BuilderExt::__expect_hooks_for).
    #[inline(always)]
    #[doc(hidden)]
    pub fn has_hooks_for<T: Component>(&self) -> bool
    where
        S: Stores<T>,
    {
        self.world.hooks.exist_for(S::INDEX)
    }

    /// The cause to give hooks for a value that is replaced: `Replace`, but in a [batch](crate::ext::WorldExt::batch).
    #[inline(always)]
    pub fn replace_cause(&self) -> Cause {
        self.world.hooks.cause_or(Cause::Replace)
    }

    /// Why the running call was made. It is kept only in a world that has hooks.
    #[inline(always)]
    pub fn cause(&self) -> Cause {
        self.world.hooks.cause
    }

    /// Stores `value`, and drops any that it replaces. Insertion hooks run once the world is whole
    /// again; those for a replacement are left to [`World::insert`].
    /// Panics if `entity` is dead.
    #[inline(always)]
    pub fn insert<T: Component<Owner = O>>(&mut self, entity: Entity, value: T, cause: Cause)
    where
        S: Stores<T>,
    {
        assert!(self.world.is_alive(entity), "an owner inserted on a dead entity");
        let is_new = self.world.tables.put(entity, value).is_none();
        if is_new {
            self.world.announce_insertion(S::INDEX, entity, cause);
        }
        if T::__REQUIRES && is_new && !self.world.required.is_suspended {
            self.world.hooks.unmet.push((entity, cause, S::INDEX));
        }
    }

    /// Takes the `T` off `entity` and runs no hook: for [`Owner::remove`], where they have run.
    #[inline(always)]
    pub fn take<T: Component<Owner = O>>(&mut self, entity: Entity) -> Option<T>
    where
        S: Stores<T>,
    {
        self.take_for(entity, self.cause())
    }

    #[inline(always)]
    fn take_for<T: Component<Owner = O>>(&mut self, entity: Entity, cause: Cause) -> Option<T>
    where
        S: Stores<T>,
    {
        if self.world.has_journal() && self.world.has::<T>(entity) {
            self.world.note_removal(entity, S::INDEX, cause);
        }
        self.world.tables.take(entity)
    }

    /// Takes the `T` off `entity`. If it has removal hooks, it is kept until they have run;
    /// otherwise it is returned, so that the caller can choose when it drops.
    #[inline(always)]
    pub fn discard<T: Component<Owner = O>>(&mut self, entity: Entity, cause: Cause) -> Option<T>
    where
        S: Stores<T>,
    {
        let value = self.take_for(entity, cause);
        let hooks = &mut self.world.hooks;
        // An insertion hook that is still waiting needs the value too.
        if !hooks.watch_remove(S::INDEX) && !hooks.watch_insert(S::INDEX) {
            return value;
        }
        hooks.waiting.push_back((entity, cause, Happening::Removed(S::INDEX, Box::new(value?))));
        None
    }

    /// Calls `notice` with a hook for `entity`, and with `other`, once the world is whole again. The
    /// world must [expect hooks](crate::ext::BuilderExt::expect_hooks).
    pub fn notify(
        &mut self,
        entity: Entity,
        other: Entity,
        cause: Cause,
        notice: fn(&mut Hook<'_, S>, Entity),
    ) {
        assert!(self.world.hooks.exist(), "an owner with hooks must call `expect_hooks`");
        self.world.hooks.waiting.push_back((entity, cause, Happening::Custom(notice, other)));
    }

    /// Despawns `entity` once the rest of the running call's changes are made or, if it is unloaded, as it returns.
    #[inline]
    pub fn despawn_later(&mut self, entity: Entity) {
        if !self.world.is_shielded(entity) || self.world.is_spared(entity) {
            self.world.victims.push(entity);
        }
    }

    /// As [`despawn_later`](Self::despawn_later), because `holder` has lost its link to `entity`.
    #[doc(hidden)]
    #[inline]
    pub fn __despawn_unlinked(&mut self, holder: Entity, entity: Entity) {
        let victims = self.world.victims.len();
        self.despawn_later(entity);
        if self.world.victims.len() != victims {
            self.world.note_origin(entity, holder);
        }
    }

    /// Tells the journal, if there is one, that the `T` of `holder` has gained or lost `target`.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __note_link<T: Component<Owner = O>>(
        &mut self,
        (holder, target): (Entity, Entity),
        is_made: bool,
        cause: Cause,
    ) where
        S: Stores<T>,
    {
        self.world.note_link((holder, S::INDEX, target), is_made, cause);
    }

    /// Notes that the `T` of `holder` is to lose its reference to `target`, if `holder` is unloaded. That is kept in
    /// snapshots and saves, and passed on in its [`Arrival`](crate::__private::Arrival).
    #[cold]
    #[inline(never)]
    #[doc(hidden)]
    pub fn sever<T: Component<Owner = O>>(&mut self, holder: Entity, target: Entity)
    where
        S: Stores<T>,
    {
        if self.world.tables.entities.is_unloaded(holder) {
            let notes = &mut self.world.tables.entities_mut().zones.notes;
            notes.insert((holder, S::INDEX, target), LinkNote::Severed);
        }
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
