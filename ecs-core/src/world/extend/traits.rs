//! The calls on a world and its builder that only other crates need.

use alloc::boxed::Box;
use alloc::string::String;
use core::any::Any;

use crate::component::Component;
use crate::entity::Entity;
use crate::error::BuildError;
use crate::raw::tables::OwnerState;
use crate::registry::{Schema, Stores};
use crate::world::{Cause, Edit, World, WorldBuilder};

pub trait IsWorld<S> {}
pub trait IsBuilder<S> {}

impl<S: Schema> IsWorld<S> for World<S> {}
impl<S: Schema> IsBuilder<S> for WorldBuilder<S> {}

/// The calls on a [`World`] for [owners](crate::ext::Owner) and other extensions. Sealed.
///
/// ```
/// use ecs_core::{Cause, ext::WorldExt};
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Tree;
/// # world! { Game { components: [Tree] } }
///
/// const PAINTED: Cause = Cause::Other("editor::painted");
///
/// let mut world = World::<Game>::builder()
///     .on_insert(|hook: &mut Hook<Game>, _: &Tree| assert_eq!(hook.cause(), PAINTED))
///     .build()?;
/// // The hooks can tell the editor's trees from the game's, and run once all three stand.
/// world.batch(PAINTED, |world| (0..3).for_each(|_| _ = world.spawn(Tree)));
/// # Ok::<(), ecs_core::BuildError>(())
/// ```
pub trait WorldExt<S: Schema>: IsWorld<S> {
    /// Runs `edit`, then the hooks and despawns that follow from it.
    fn edit<O, R>(
        &mut self,
        key: &O,
        cause: Cause,
        edit: impl FnOnce(&mut Edit<'_, S, O>) -> R,
    ) -> R;

    /// The state that was [installed](BuilderExt::install) for `T`.
    fn owner_state<T: Component>(&self, key: &T::Owner) -> &OwnerState<S, T>
    where
        S: Stores<T>;

    /// The `T` of `entity` with no guard. It now counts as changed.
    fn get_unguarded<T: Component>(&mut self, key: &T::Owner, entity: Entity) -> Option<&mut T>
    where
        S: Stores<T>;

    /// Whether `entity` is in a zone that is not loaded.
    fn is_unloaded(&self, entity: Entity) -> bool;

    /// Whether any entity is.
    #[doc(hidden)]
    fn __has_unloaded(&self) -> bool;

    /// Whether `entity` is alive or unloaded, or is an id that no later spawn can be given.
    fn has_lived(&self, entity: Entity) -> bool;

    /// The set-up that was stored with [`BuilderExt::extension`]. It is found by a search.
    fn extension<X: Any>(&self) -> Option<&X>;

    /// Makes the calls in `work` count as one, for which hooks are given `cause`.
    ///
    /// Insertion hooks wait until the end, or until something with hooks is removed or replaced. The
    /// commands of hooks wait until the end.
    fn batch<R>(&mut self, cause: Cause, work: impl FnOnce(&mut Self) -> R) -> R;

    /// Runs `work`, whose spawns and inserts add no required components: for copying what another world has.
    /// The commands of hooks that it sets off do add them.
    #[doc(hidden)]
    fn __without_required<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R;

    /// How many times the world has been restored or loaded. Each time, ticks and ids from before lose
    /// their meaning.
    fn rewinds(&self) -> u64;
}

impl<S: Schema> WorldExt<S> for World<S> {
    #[inline]
    fn edit<O, R>(
        &mut self,
        _: &O,
        cause: Cause,
        edit: impl FnOnce(&mut Edit<'_, S, O>) -> R,
    ) -> R {
        self.change(true, cause, |world| edit(&mut Edit::new(world)))
    }

    #[inline]
    fn owner_state<T: Component>(&self, _: &T::Owner) -> &OwnerState<S, T>
    where
        S: Stores<T>,
    {
        self.owner_states.get::<T>()
    }

    #[inline]
    fn get_unguarded<T: Component>(&mut self, _: &T::Owner, entity: Entity) -> Option<&mut T>
    where
        S: Stores<T>,
    {
        self.tables.get_mut(entity)
    }

    #[inline]
    fn is_unloaded(&self, entity: Entity) -> bool {
        self.tables.entities.is_unloaded(entity)
    }

    #[inline(always)]
    fn __has_unloaded(&self) -> bool {
        !self.tables.entities.zones.all.is_empty()
    }

    fn has_lived(&self, entity: Entity) -> bool {
        self.tables.entities.has_lived(entity)
    }

    fn extension<X: Any>(&self) -> Option<&X> {
        self.tables.extension()
    }

    fn batch<R>(&mut self, cause: Cause, work: impl FnOnce(&mut Self) -> R) -> R {
        self.change(true, cause, |world| world.nested(Some(cause), work))
    }

    fn __without_required<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        self.suspend_required(work)
    }

    fn rewinds(&self) -> u64 {
        self.rewinds
    }
}

/// The calls on a [`WorldBuilder`] for [owners](crate::ext::Owner) and other extensions. Sealed.
///
/// ```
/// use ecs_core::ext::{BuilderExt, WorldExt};
/// # use ecs_core::prelude::v2::*;
/// # #[derive(Component)] struct Tree;
/// # world! { Game { components: [Tree] } }
///
/// /// Set-up that several plugins add to.
/// #[derive(Default)]
/// struct ConsoleCommands(Vec<&'static str>);
///
/// let world = World::<Game>::builder()
///     .extension(|all: &mut ConsoleCommands| all.0.push("noclip"))
///     .extension(|all: &mut ConsoleCommands| all.0.push("give"))
///     .build()?;
/// assert_eq!(world.extension::<ConsoleCommands>().unwrap().0, ["noclip", "give"]);
/// # Ok::<(), ecs_core::BuildError>(())
/// ```
pub trait BuilderExt<S: Schema>: IsBuilder<S> + Sized {
    /// Registers `T`, once, with the state to keep for it.
    #[must_use]
    fn install<T: Component>(self, key: &T::Owner, state: OwnerState<S, T>) -> Self
    where
        S: Stores<T>;

    /// Makes `build` fail, because `T` was registered wrongly.
    #[must_use]
    fn reject<T: Component>(self, reason: impl Into<String>) -> Self
    where
        S: Stores<T>;

    /// As [`reject`](Self::reject), if `check` gives a reason once the rest of the set-up is complete.
    #[must_use]
    fn check<T: Component>(
        self,
        check: impl FnOnce(&World<S>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self
    where
        S: Stores<T>;

    /// Whether `T` takes part in clones and snapshots.
    fn is_cloned<T: Component>(&self) -> bool
    where
        S: Stores<T>;

    /// Whether `T` takes part in saves.
    fn is_saved<T: Component>(&self) -> bool
    where
        S: Stores<T>;

    /// Lets an entity that has a `T` be despawned only by a direct call, never by a delete strategy or by
    /// [`DespawnOnExit`](crate::state::DespawnOnExit). Its links to those that die are removed.
    #[must_use]
    fn shield<T: Component>(self) -> Self
    where
        S: Stores<T>;

    /// For owners that have hooks of their own: turns on the work that a world without hooks skips.
    #[must_use]
    fn expect_hooks(self) -> Self;

    /// As [`expect_hooks`](Self::expect_hooks), and notes that they are about `T`, so that an owner can
    /// [skip them](Edit::has_hooks_for) for its other types.
    #[must_use]
    #[doc(hidden)]
    fn __expect_hooks_for<T: Component>(self) -> Self
    where
        S: Stores<T>;

    /// Edits set-up that is kept in the world under its type, starting from the default. It is no part of
    /// the world's state, and cannot change after `build`.
    #[must_use]
    fn extension<X: Default + Send + Sync + 'static>(self, edit: impl FnOnce(&mut X)) -> Self;
}

impl<S: Schema> BuilderExt<S> for WorldBuilder<S> {
    fn install<T: Component>(mut self, _: &T::Owner, state: OwnerState<S, T>) -> Self
    where
        S: Stores<T>,
    {
        if self.world.owner_states.has(S::INDEX) {
            let component = self.world.component_name::<T>();
            return self.fail(BuildError::RegisteredTwice { component });
        }
        self.world.owner_states.set::<T>(state);
        self
    }

    fn reject<T: Component>(self, reason: impl Into<String>) -> Self
    where
        S: Stores<T>,
    {
        let component = self.world.component_name::<T>();
        self.fail(BuildError::InvalidOption { component, reason: reason.into() })
    }

    fn check<T: Component>(
        mut self,
        check: impl FnOnce(&World<S>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self
    where
        S: Stores<T>,
    {
        let component = self.world.component_name::<T>();
        self.checks.push(Box::new(move |world| {
            check(world).map_err(|reason| BuildError::InvalidOption { component, reason })
        }));
        self
    }

    fn is_cloned<T: Component>(&self) -> bool
    where
        S: Stores<T>,
    {
        self.world.components[S::INDEX].about.cloned
    }

    fn is_saved<T: Component>(&self) -> bool
    where
        S: Stores<T>,
    {
        self.world.components[S::INDEX].about.saved
    }

    fn shield<T: Component>(mut self) -> Self
    where
        S: Stores<T>,
    {
        self.world.shields.push(S::INDEX);
        self
    }

    fn expect_hooks(mut self) -> Self {
        self.world.hooks.enable();
        self
    }

    fn __expect_hooks_for<T: Component>(mut self) -> Self
    where
        S: Stores<T>,
    {
        self.world.hooks.enable_for(S::INDEX);
        self
    }

    fn extension<X: Default + Send + Sync + 'static>(mut self, edit: impl FnOnce(&mut X)) -> Self {
        edit(self.world.tables.extension_or_default());
        self
    }
}
