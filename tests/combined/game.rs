//! The game: its types, its rules, and how a server and a client are built.

use std::time::Duration;

use ecs_core::save::Format;
pub(crate) use ecs_core::zone::{WorldZones, ZoneId};
pub(crate) use ecs_net::prediction::*;
pub(crate) use ecs_net::prelude::v2::*;
pub(crate) use ecs_prefab::{Loaded, PrefabFiles, Prefabs, WorldPrefabs};
use serde::{Deserialize, Serialize};

pub(crate) const TICK: Duration = Duration::from_micros(16_667);

/// In the pack, and the source of the index [`Cell`].
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(packed, track)]
pub(crate) struct Position(pub(crate) i32);
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(packed)]
pub(crate) struct Velocity(pub(crate) i32);
/// Keeps an entity out of the pack.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Frozen;

pub(crate) struct Cell;

impl IndexKey for Cell {
    type Component = Position;
    type Key = i32;

    fn key(position: &Position) -> i32 {
        position.0.div_euclid(10)
    }
}

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(require(Position, Velocity = Velocity(1), Health = Health(10), Sprite))]
pub(crate) struct Unit;
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(require(Unit))]
pub(crate) struct Captain;
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(require(Health = Health(50)))]
pub(crate) struct Veteran;
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Health(pub(crate) u32);
/// Required, but in no snapshot, file or packet.
#[derive(Component, Default)]
#[component(no_clone, transient)]
pub(crate) struct Sprite;

#[derive(EntityLink, Clone, Serialize, Deserialize)]
#[component(require(Offset))]
pub(crate) struct Parent(pub(crate) Entity);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Children(Links);
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Offset(pub(crate) i32);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Phase {
    Lobby,
    Fight,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Transition {
    Entered(Phase),
    Left(Phase),
}

/// The systems of states that have run. A restore leaves it alone, and so cannot hide one.
#[derive(Resource, Default)]
#[resource(no_clone, transient)]
pub(crate) struct Transitions(Vec<Transition>);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Controls {
    pub(crate) walk: i8,
    pub(crate) freeze: Press,
    pub(crate) fire: Press,
    /// Spawns the prefab `"it"`.
    pub(crate) launch: Press,
    pub(crate) take_coin: Press,
}

/// The rules ignore this player's input. It is not replicated, so the client guesses wrong.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Jammed;

/// An id that is not a link.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Aim(pub(crate) Entity);

world! {
    pub(crate) Game {
        components: [
            Position, Velocity, Frozen, Name, Unit, Captain, Veteran, Health, Sprite,
            Parent, Children, Offset, DespawnOnExit<Phase>, Jammed, Aim,
        ],
        resources: [State<Phase>, Transitions, Inputs<Controls>],
        include: [Netcode, PrefabFiles],
    }
}

fn protocol() -> Protocol<Game> {
    let prediction = Prediction::new(TICK).input::<Controls>();
    let prediction = prediction.predict::<Position>().predict::<Velocity>().predict::<Frozen>();
    Protocol::new()
        .component::<Position>(Audience::Everyone)
        .component::<Velocity>(Audience::Everyone)
        .component::<Frozen>(Audience::Everyone)
        .component::<Name>(Audience::Everyone)
        .component::<Unit>(Audience::Everyone)
        .component::<Health>(Audience::Everyone)
        .component::<DespawnOnExit<Phase>>(Audience::Everyone)
        .relation::<Parent, Children>(Audience::Everyone)
        .resource::<State<Phase>>()
        .prediction(prediction.predict::<Unit>().predict::<Health>())
}

fn obey(
    players: Query<(Entity, &GhostOwner, &Name), (With<Simulated>, Without<Jammed>)>,
    mut positions: Query<&mut Position>,
    (names, inputs, prefabs): (Index<Name>, Res<Inputs<Controls>>, Res<Prefabs>),
    mut commands: PredictedCommands<Game>,
) {
    for (player, owner, _) in players.iter().filter(|(.., name)| name.as_str() == "player") {
        let Some(input) = inputs.get(owner.0) else { continue };
        if let Some(mut position) = positions.get_mut(player).filter(|_| input.walk != 0) {
            position.0 += i32::from(input.walk);
        }
        if input.pressed(|keys| keys.freeze) {
            commands.insert(player, Frozen);
        }
        if input.pressed(|keys| keys.fire) {
            commands.spawn_for(player, (Unit, Name::new("drone"), DespawnOnExit(Phase::Lobby)));
        }
        if input.pressed(|keys| keys.launch) {
            commands.instantiate_for(player, prefabs.get("it").unwrap(), Name::new("rocket"));
        }
        if input.pressed(|keys| keys.take_coin) {
            names.get("coin").for_each(|coin| commands.despawn(coin));
        }
    }
}

/// Rockets wear out as they fly, in a component that is predicted and in one that is not.
fn wear(mut rockets: Query<(&Name, &mut Health, &mut Offset), With<Simulated>>) {
    for (_, health, offset) in rockets.iter_mut().filter(|(name, ..)| name.as_str() == "rocket") {
        health.0 -= 1;
        offset.0 += 1;
    }
}

fn enter(state: Res<State<Phase>>, mut log: ResMut<Transitions>, mut commands: Commands<Game>) {
    log.0.push(Transition::Entered(*state.get()));
    commands.spawn((Name::new("banner"), DespawnOnExit(*state.get())));
}

fn leave(state: Res<State<Phase>>, mut log: ResMut<Transitions>) {
    log.0.push(Transition::Left(*state.get()));
}

/// Adds a test's own hooks.
pub(crate) type SetUp<'a> = &'a dyn Fn(WorldBuilder<Game>) -> WorldBuilder<Game>;

/// A world that has entered the lobby, and whose log of transitions is empty.
fn build(plugin: impl Plugin<Game>, set_up: SetUp<'_>) -> (World<Game>, Schedule<Game>) {
    let mut schedule = Schedule::new();
    let mut builder = World::builder()
        .pack::<(Position, Velocity), Without<Frozen>>()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
        .resource(Transitions::default())
        .state(Phase::Lobby)
        .plugin(PrefabFiles, &mut schedule)
        .plugin(plugin, &mut schedule);
    for phase in [Phase::Lobby, Phase::Fight] {
        builder = builder.on_enter(phase, enter).on_exit(phase, leave);
    }
    schedule.in_group(NetGroup::Simulate).add(obey);
    schedule.in_group(NetGroup::Simulate).add(wear);
    let mut world = set_up(builder).build().unwrap();
    world.apply_state_changes();
    take_transitions(&mut world);
    (world, schedule)
}

pub(crate) fn new_server(set_up: SetUp<'_>) -> (World<Game>, Schedule<Game>) {
    build(ServerPlugin::new(protocol()), set_up)
}

pub(crate) fn new_client(set_up: SetUp<'_>) -> (World<Game>, Schedule<Game>) {
    build(ClientPlugin::new(protocol()), set_up)
}

/// A server's world, for a test that needs no client.
pub(crate) fn new_world() -> World<Game> {
    new_server(&|builder| builder).0
}

pub(crate) fn phase(world: &World<Game>) -> Phase {
    *world.resource::<State<Phase>>().get()
}

pub(crate) fn change_phase(world: &mut World<Game>, phase: Phase) {
    world.resource_mut::<State<Phase>>().set(phase);
    world.apply_state_changes();
}

pub(crate) fn take_transitions(world: &mut World<Game>) -> Vec<Transition> {
    std::mem::take(&mut world.resource_mut::<Transitions>().0)
}

pub(crate) fn unload(world: &mut World<Game>, entities: &[Entity]) -> (ZoneId, Vec<u8>) {
    world.unload_to_vec(entities.iter().copied(), Format::Binary).unwrap()
}

/// Loads a file with one prefab, `"it"`. `body` is what stands between its brackets.
pub(crate) fn load_prefab(world: &mut World<Game>, body: &str) -> Loaded {
    world.load_prefabs([("game.ron", format!(r#"{{"it": ({body})}}"#))]).unwrap()
}

/// As [`load_prefab`], for one with no parts.
pub(crate) fn load_components(world: &mut World<Game>, components: &str) -> Loaded {
    load_prefab(world, &format!("components: {{{components}}}"))
}

pub(crate) fn spawn_instance(world: &mut World<Game>) -> Entity {
    world.spawn_prefab("it", ()).unwrap()
}
