//! Spawns and effects that come out the same however often a tick is run.

use std::any::{Any, TypeId};
use std::ops::{Deref, DerefMut};

use ecs_core::__private::DetachInstance;
use ecs_core::ext::{CustomParam, ParamItem, WorldExt};
use ecs_core::prelude::*;
use ecs_core::{Cloneable, WorldError};
use hashbrown::{HashMap, HashSet};

use super::{HasNetcode, PredictedBy, Simulated};
use crate::wire::SpawnKey;
use crate::{Ghost, GhostOwner};

/// An entity that the client has despawned in its prediction, and so only hidden.
#[derive(Clone, Copy)]
pub(crate) struct Hidden {
    pub(crate) tick: u64,
    was_disabled: bool,
}

/// What the simulation has done that a history of components would not show.
#[derive(Resource, Default)]
#[resource(no_clone, transient)]
#[doc(hidden)]
pub struct Ledger {
    /// A copy of the timeline's, so that a system can take that beside these commands.
    tick: u64,
    is_replay: bool,
    is_client: bool,
    /// How many spawns, and effects of each type, each ghost has made in this tick.
    #[entities(skip)]
    ordinals: HashMap<(Entity, Option<TypeId>), u32>,
    /// The keyed spawns that the plugin has yet to take.
    #[entities(skip)]
    pub(crate) spawned: Vec<(SpawnKey, Entity)>,

    // The rest is only for a client.
    /// The keyed spawns of the ticks that may be replayed.
    #[entities(skip)]
    pub(crate) keyed: HashMap<SpawnKey, Entity>,
    /// The effects of those ticks.
    pub(crate) fired: HashSet<(SpawnKey, TypeId)>,
    /// Each sends, to the world that it is given, an effect that only the replay has had.
    pub(crate) late_effects: Vec<Box<dyn FnOnce(&mut dyn Any) + Send + Sync>>,
    #[entities(skip)]
    pub(crate) hidden: HashMap<Entity, Hidden>,
    /// The entities that may have come into view or gone out of it in this frame.
    #[entities(skip)]
    pub(crate) flickering: Vec<Entity>,
    /// The ghosts whose links prediction may have changed, each with the last tick of that.
    #[entities(skip)]
    pub(crate) touched: HashMap<Entity, u64>,
}

impl Ledger {
    pub(crate) fn new(is_client: bool) -> Self {
        Self { is_client, ..Self::default() }
    }

    pub(crate) fn begin_tick(&mut self, tick: u64, is_replay: bool) {
        (self.tick, self.is_replay) = (tick, is_replay);
        self.ordinals.clear();
    }

    pub(crate) fn end_replay(&mut self) {
        self.is_replay = false;
    }

    fn next_key(&mut self, by: Entity, effect: Option<TypeId>) -> SpawnKey {
        let count = self.ordinals.entry((by, effect)).or_default();
        *count += 1;
        SpawnKey { by, tick: self.tick, ordinal: *count - 1 }
    }

    pub(crate) fn touch(&mut self, entity: Entity) {
        let last = self.touched.entry(entity).or_default();
        *last = self.tick.max(*last);
    }

    /// Takes an entity out of queries. Returns `false` if it is hidden already.
    pub(crate) fn hide<S: HasNetcode>(world: &mut World<S>, entity: Entity) -> bool {
        let was_disabled = world.has::<Disabled>(entity);
        let ledger = world.resource_mut::<Self>();
        let hidden = Hidden { tick: ledger.tick, was_disabled };
        if ledger.hidden.contains_key(&entity) {
            return false;
        }
        ledger.hidden.insert(entity, hidden);
        ledger.flickering.push(entity);
        _ = world.insert(entity, Disabled);
        world.remove::<Simulated>(entity);
        true
    }

    /// Keeps a hidden entity hidden, and notes whether the server has it disabled, for when it is revealed.
    pub(crate) fn follow_disabled<S: HasNetcode>(
        world: &mut World<S>,
        entity: Entity,
        is_disabled: bool,
    ) {
        if let Some(hidden) = world.resource_mut::<Self>().hidden.get_mut(&entity) {
            hidden.was_disabled = is_disabled;
            if !is_disabled {
                _ = world.insert(entity, Disabled);
            }
        }
    }

    /// Undoes [`hide`](Self::hide), if that was done.
    pub(crate) fn reveal<S: HasNetcode>(world: &mut World<S>, entity: Entity, is_predicted: bool) {
        let ledger = world.resource_mut::<Self>();
        let Some(hidden) = ledger.hidden.remove(&entity) else { return };
        ledger.flickering.push(entity);
        if !hidden.was_disabled {
            world.remove::<Disabled>(entity);
        }
        if is_predicted {
            _ = world.insert(entity, Simulated);
        }
    }
}

/// System parameter, for the simulation: [`Commands`], to which it derefs, with spawns and effects that a
/// replay does not repeat.
///
/// Each spawn and effect has a *key*: the ghost that made it, the tick, and how many that ghost had made before
/// it in the tick. By that key a replay knows it again, and a client matches its spawn to the server's.
///
/// ```
/// use ecs_net::prediction::*;
/// use ecs_net::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Turret;
/// #[derive(Component)]
/// struct Shell;
/// #[derive(Event)]
/// struct Bang;
///
/// world! { Game { components: [Turret, Shell], events: [Bang], include: [Netcode] } }
///
/// fn fire(turrets: Query<Entity, (With<Turret>, With<Simulated>)>, mut commands: PredictedCommands<Game>) {
///     for turret in turrets.iter() {
///         commands.spawn_for(turret, Shell);
///         commands.effect(turret, Bang);
///     }
/// }
/// ```
pub struct PredictedCommands<'w, S: Schema> {
    commands: Commands<'w, S>,
    ledger: ResMut<'w, Ledger>,
}

impl<S: HasNetcode> PredictedCommands<'_, S> {
    /// Spawns a ghost on behalf of the ghost `by`. It has the same owner and is predicted by the same clients, unless
    /// `bundle` says otherwise.
    ///
    /// On a client the entity is there at once, and keeps its id through replays and when the server's ghost takes it
    /// over. If the server makes none with that key, it is despawned.
    #[doc(alias = "PredictedGhostSpawnRequest")]
    pub fn spawn_for<B: Bundle<S>>(&mut self, by: Entity, bundle: B) -> Entity {
        let key = self.ledger.next_key(by, None);
        if let Some(&entity) = self.ledger.keyed.get(&key) {
            return self
                .make_again("spawn_for", entity, by, move |world| world.insert(entity, bundle));
        }
        let entity = self.commands.spawn(bundle);
        self.adopt(entity, key)
    }

    /// As [`spawn_for`](Self::spawn_for), with a copy of `prefab` on which `overrides` are inserted. Each side
    /// needs the prefab, and passes its own id for it.
    ///
    /// The key stands for one entity, so both sides refuse and report a prefab that has a link, to a part or to anything
    /// else. Put links in `overrides`, and make each part a prefab of its own. Outside a replay, hooks are told
    /// `Cause::Clone`.
    ///
    /// ```
    /// use ecs_net::prediction::*;
    /// use ecs_net::prelude::v2::*;
    /// # #[derive(Component, Clone)] struct Position(f32);
    /// # #[derive(Component, Clone)] struct Launcher;
    /// # world! { Game { components: [Position, Launcher], resources: [RocketPrefab], include: [Netcode] } }
    ///
    /// #[derive(Resource)]
    /// struct RocketPrefab(Entity);
    ///
    /// fn launch(
    ///     launchers: Query<(Entity, &Position), (With<Launcher>, With<Simulated>)>,
    ///     rocket: Res<RocketPrefab>,
    ///     mut commands: PredictedCommands<Game>,
    /// ) {
    ///     for (launcher, position) in launchers.iter() {
    ///         commands.instantiate_for(launcher, rocket.0, position.clone());
    ///     }
    /// }
    /// ```
    pub fn instantiate_for<B: Bundle<S>>(
        &mut self,
        by: Entity,
        prefab: Entity,
        overrides: B,
    ) -> Entity
    where
        S: Cloneable,
    {
        const NAME: &str = "instantiate_for";
        let key = self.ledger.next_key(by, None);
        let entity = if let Some(&entity) = self.ledger.keyed.get(&key) {
            self.make_again(NAME, entity, by, move |world| {
                world.__instantiate_again(prefab, entity, overrides)
            })
        } else {
            let entity = self.commands.__instantiate_unlinked(NAME, prefab, overrides);
            self.adopt(entity, key)
        };
        if self.ledger.is_client {
            // It is to become a replica, and only the server's files may change that.
            self.commands.queue(move |world| {
                if let Some(&DetachInstance(detach)) = world.extension::<DetachInstance<S>>() {
                    detach(world, entity);
                }
            });
        }
        entity
    }

    /// In a replay: brings back the entity that this spawn had before, once `fill` has given it its first values.
    fn make_again(
        &mut self,
        name: &'static str,
        entity: Entity,
        by: Entity,
        fill: impl FnOnce(&mut World<S>) -> Result<(), WorldError> + Send + 'static,
    ) -> Entity {
        self.commands.try_queue(name, move |world| {
            fill(world)?;
            Ledger::reveal(world, entity, true);
            complete(world, entity, by)
        });
        entity
    }

    /// Makes a keyed spawn of an entity whose spawn has just been queued.
    fn adopt(&mut self, entity: Entity, key: SpawnKey) -> Entity {
        self.commands.queue(move |world| {
            // It is dead if the spawn was refused, which has been reported.
            if complete(world, entity, key.by).is_ok() {
                world.resource_mut::<Ledger>().spawned.push((key, entity));
            }
        });
        entity
    }

    /// Sends an event that is to be seen or heard once, such as a sound: on a client, the first time that a tick has
    /// it, even if that is in a replay. Nothing takes it back, so the simulation must not depend on it.
    pub fn effect<E: Event>(&mut self, by: Entity, event: E)
    where
        S: StoresEvent<E>,
    {
        let effect = (self.ledger.next_key(by, Some(TypeId::of::<E>())), TypeId::of::<E>());
        if self.ledger.fired.contains(&effect) {
            return;
        } else if self.ledger.is_client {
            self.ledger.fired.insert(effect);
        }
        match self.ledger.is_replay {
            false => self.commands.send(event),
            true => self.ledger.late_effects.push(Box::new(move |world| {
                if let Some(world) = world.downcast_mut::<World<S>>() {
                    world.send(event);
                }
            })),
        }
    }
}

/// Gives a keyed spawn what every one has.
fn complete<S: HasNetcode>(
    world: &mut World<S>,
    entity: Entity,
    by: Entity,
) -> Result<(), WorldError> {
    fn inherit<S: Stores<T>, T: Component + Copy>(world: &mut World<S>, heir: Entity, by: Entity) {
        if let Some(&value) = world.get::<T>(by).filter(|_| !world.has::<T>(heir)) {
            _ = world.insert(heir, value);
        }
    }

    inherit::<S, GhostOwner>(world, entity, by);
    inherit::<S, PredictedBy>(world, entity, by);
    match world.has::<Ghost>(entity) && world.has::<Simulated>(entity) {
        true => Ok(()),
        false => world.insert(entity, (Ghost, Simulated)),
    }
}

impl<S: Schema> CustomParam for PredictedCommands<'_, S> {
    type Source = (Commands<'static, S>, ResMut<'static, Ledger>);
    type Item<'w> = PredictedCommands<'w, S>;

    fn wrap((commands, ledger): ParamItem<'_, Self::Source>) -> Self::Item<'_> {
        PredictedCommands { commands, ledger }
    }
}

impl<'w, S: Schema> Deref for PredictedCommands<'w, S> {
    type Target = Commands<'w, S>;

    fn deref(&self) -> &Self::Target {
        &self.commands
    }
}

impl<S: Schema> DerefMut for PredictedCommands<'_, S> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.commands
    }
}
