//! Predicted spawns of what a prefab file describes.

use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::checks::*;
use crate::game::*;
use crate::session::*;

/// The name is overridden.
const ROCKET: &str = r#""Unit": (), "Velocity": 7, "Health": 500, "Offset": 0, "Name": "template""#;

/// Loads the rocket on both sides, and returns the server's player.
fn arm(session: &mut Session) -> Entity {
    load_components(&mut session.server, ROCKET);
    load_components(&mut session.client, ROCKET);
    session.add_player().0
}

/// Launches a rocket, and returns the client's.
fn launch(session: &mut Session) -> Entity {
    session.input().launch.press();
    session.run(1);
    named(&session.client, "rocket")[0]
}

#[test]
fn an_instance_is_there_at_once_and_becomes_the_servers_ghost_without_a_rollback() {
    let mut session = Session::new();
    arm(&mut session);
    let rocket = launch(&mut session);
    assert_eq!(session.client.get(rocket), Some(&Velocity(7)));
    assert!(
        packed(&session.client).contains(&rocket) && named(&session.server, "rocket").is_empty()
    );
    session.run(40);
    assert_eq!(session.replica(named(&session.server, "rocket")[0]), rocket);
    assert_eq!((named(&session.client, "rocket"), session.rollbacks()), (vec![rocket], 0));
}

#[test]
fn each_replay_of_its_tick_starts_an_instance_from_the_prefabs_values() {
    // Offsets that exist, by what the hooks have heard.
    let heard = Arc::new(AtomicI32::new(0));
    let mut session = Session::with(steady(), 0, &|builder| {
        let (up, down) = (heard.clone(), heard.clone());
        builder
            .on_insert(move |_: &mut Hook<Game>, _: &Offset| _ = up.fetch_add(1, Relaxed))
            .on_remove(move |_: &mut Hook<Game>, _: &Offset| _ = down.fetch_sub(1, Relaxed))
    });
    let player = arm(&mut session);
    let before = heard.load(Relaxed);
    mispredict(&mut session, player, 1..10);
    let rocket = launch(&mut session);
    let (start, rollbacks) = (session.client.resource::<Timeline>().tick(), session.rollbacks());
    // Fewer ticks than a round trip, so that the tick of the launch is not confirmed yet.
    for at in 10..15 {
        mispredict(&mut session, player, at..at + 1);
        let client = &session.client;
        let age = (client.resource::<Timeline>().tick() - start) as u32;
        assert_eq!(named(client, "rocket"), [rocket]);
        assert_eq!(
            (client.get(rocket), client.get(rocket)),
            (Some(&Health(500 - age)), Some(&Offset(age as i32)))
        );
        assert!(client.has::<Sprite>(rocket) && packed(client).contains(&rocket));
        assert_eq!(heard.load(Relaxed), before + 1);
    }
    assert!(session.rollbacks() >= rollbacks + 3);
    session.run(40);
    assert_eq!(session.replica(named(&session.server, "rocket")[0]), rocket);
}

#[test]
fn an_instance_that_the_server_does_not_make_goes() {
    let mut session = Session::new();
    let player = arm(&mut session);
    session.server.insert(player, Jammed).unwrap();
    let rocket = launch(&mut session);
    session.settle();
    assert!(!session.client.is_alive(rocket));
}

#[test]
fn the_servers_file_wins_over_a_clients_older_one() {
    let mut session = Session::new();
    arm(&mut session);
    load_components(&mut session.server, &ROCKET.replace('7', "9"));
    let rocket = launch(&mut session);
    assert_eq!(session.client.get(rocket), Some(&Velocity(7)));
    session.run(40);
    assert_eq!((session.client.get(rocket), session.rollbacks()), (Some(&Velocity(9)), 1));
}

#[test]
fn a_prefab_with_a_part_is_refused_by_the_name_of_its_link_and_spawns_nothing() {
    let mut session = Session::new();
    session.add_player();
    load_prefab(&mut session.client, r#"parts: {"fin": (via: "Parent")}"#);
    let count = |world: &World<Game>| world.query::<Entity>().iter().count();
    let before = count(&session.client);
    session.input().launch.press();
    session.client.resource_mut::<Timeline>().advance(TICK);
    let report = session.client_frame.run(&mut session.client);
    let [skipped] = report.skipped() else { panic!("{report:?}") };
    let message = format!("{}: {}", skipped.command, skipped.error);
    assert!(
        message.contains("instantiate_for") && message.contains("its `Children` is a link"),
        "{message}"
    );
    assert_eq!(count(&session.client), before);
}

/// Moves the server's player in each tick, so that the client replays in each frame.
fn mispredict(session: &mut Session, player: Entity, places: std::ops::Range<i32>) {
    for at in places {
        session.server.insert(player, Position(at)).unwrap();
        session.run(1);
    }
}

#[test]
fn an_id_that_names_the_prefab_names_the_instance_after_each_replay() {
    let mut session = Session::new();
    let player = session.add_player().0;
    for world in [&mut session.server, &mut session.client] {
        load_components(world, &format!(r#"{ROCKET}, "Aim": ".""#));
    }
    mispredict(&mut session, player, 1..10);
    let rocket = launch(&mut session);
    let rollbacks = session.rollbacks();
    for at in 10..15 {
        mispredict(&mut session, player, at..at + 1);
        assert_eq!(session.client.get(rocket), Some(&Aim(rocket)));
    }
    assert!(session.rollbacks() >= rollbacks + 3);
}

/// Spawns a rocket for a ghost, at a place, as its child.
type Launcher = fn(&mut PredictedCommands<Game>, &Prefabs, Entity, Position) -> Entity;

/// The client's rockets and rollbacks in each frame, when each shot is a rocket that launches another.
fn two_stage_flights(launcher: Launcher, seed: u64) -> Vec<(Vec<String>, u64)> {
    let mut session = Session::with(steady().loss(0.2).jitter(TICK * 2), seed, &|builder| builder);
    let fire = move |players: Query<(Entity, &Name), With<Simulated>>,
                     (timeline, prefabs): (Res<Timeline>, Res<Prefabs>),
                     mut commands: PredictedCommands<Game>| {
        for (player, name) in players.iter() {
            if name.as_str() == "player" && [110, 113, 130].contains(&timeline.tick()) {
                let first = launcher(&mut commands, &prefabs, player, Position(20));
                launcher(&mut commands, &prefabs, first, Position(40));
            }
        }
    };
    session.server_tick.in_group(NetGroup::Simulate).add(fire);
    session.client_frame.in_group(NetGroup::Simulate).add(fire);
    session.run(50);
    let player = arm(&mut session);
    let mut frames = Vec::new();
    for at in 1..80 {
        mispredict(&mut session, player, at..at + 1);
        let client = &session.client;
        let describe = |it| {
            let body =
                (client.get::<Position>(it), client.get::<Health>(it), client.get::<Offset>(it));
            let parent = client.link::<Parent>(it).and_then(|it| client.get::<Name>(it));
            format!("{body:?} {parent:?} {:?}", client.get::<GhostOwner>(it))
        };
        let mut rockets = Vec::from_iter(named(client, "rocket").into_iter().map(describe));
        rockets.sort();
        frames.push((rockets, session.rollbacks()));
    }
    frames
}

#[test]
fn linked_instances_fly_as_spawns_of_the_same_components_do_on_a_lossy_link() {
    let from_bundle: Launcher = |commands, _, by, at| {
        let body = (Unit, Velocity(7), Health(500), Offset(0));
        commands.spawn_for(by, (body, Name::new("rocket"), at, Parent(by)))
    };
    let from_prefab: Launcher = |commands, prefabs, by, at| {
        let overrides = (Name::new("rocket"), at, Parent(by));
        commands.instantiate_for(by, prefabs.get("it").unwrap(), overrides)
    };
    for seed in 0..3 {
        let frames = two_stage_flights(from_prefab, seed);
        assert_eq!(frames, two_stage_flights(from_bundle, seed), "seed {seed}");
        assert_eq!(frames.last().unwrap().0.len(), 6, "seed {seed}");
    }
}

/// What the client's hooks hear of one rocket, which only the client launches, sorted.
fn heard_by_hooks(launcher: Launcher) -> Vec<String> {
    type Log = Arc<Mutex<Vec<String>>>;
    fn listen<T: Component>(builder: WorldBuilder<Game>, log: &Log) -> WorldBuilder<Game>
    where
        Game: Stores<T>,
    {
        let hook = |verb: &'static str, log: Log| {
            move |hook: &mut Hook<Game>, _: &T| {
                let (world, it) = (hook.world(), hook.entity());
                if hook.cause() == REPLAYED && world.has::<Offset>(it) {
                    let seen = (
                        world.get::<Position>(it),
                        world.get::<Offset>(it),
                        world.has::<Sprite>(it),
                    );
                    log.lock()
                        .unwrap()
                        .push(format!("{verb} {} {seen:?}", world.component_name::<T>()));
                }
            }
        };
        builder.on_insert(hook("gains", log.clone())).on_remove(hook("loses", log.clone()))
    }

    let log = Log::default();
    let mut session = Session::with(steady(), 0, &|builder| {
        let builder = listen::<Offset>(listen::<Unit>(builder, &log), &log);
        listen::<Name>(listen::<Position>(builder, &log), &log)
    });
    session.client_frame.in_group(NetGroup::Simulate).add(
        move |players: Query<Entity, (With<Simulated>, Without<Offset>)>,
              (timeline, prefabs): (Res<Timeline>, Res<Prefabs>),
              mut commands: PredictedCommands<Game>| {
            for player in players.iter().filter(|_| timeline.tick() == 60) {
                launcher(&mut commands, &prefabs, player, Position(40));
            }
        },
    );
    let player = arm(&mut session);
    mispredict(&mut session, player, 1..30);
    let mut heard = log.lock().unwrap().clone();
    heard.sort();
    heard
}

#[test]
fn hooks_hear_of_a_replayed_instance_what_they_hear_of_a_replayed_spawn() {
    let heard = heard_by_hooks(|commands, prefabs, by, at| {
        commands.instantiate_for(by, prefabs.get("it").unwrap(), (Name::new("rocket"), at))
    });
    let whole = "gains Unit (Some(Position(40)), Some(Offset(0)), true)";
    assert!(heard.iter().any(|line| line == whole), "{heard:#?}");
    let of_a_spawn = heard_by_hooks(|commands, _, by, at| {
        commands.spawn_for(by, (Unit, Velocity(7), Health(500), Offset(0), Name::new("rocket"), at))
    });
    assert_eq!(heard, of_a_spawn);
}

#[test]
fn a_clients_reload_leaves_its_instance_alone_before_and_after_the_server_takes_over() {
    for age in [0, 3, 40] {
        let mut session = Session::new();
        let player = arm(&mut session);
        mispredict(&mut session, player, 1..10);
        let rocket = launch(&mut session);
        mispredict(&mut session, player, 10..10 + age);
        load_components(&mut session.client, &format!(r#"{ROCKET}, "Veteran": ()"#));
        assert!(!session.client.has::<Veteran>(rocket), "after {age} ticks");
    }
}

#[test]
fn a_part_that_a_reload_adds_on_both_sides_is_there_once() {
    let mut session = Session::new();
    arm(&mut session);
    let rocket = launch(&mut session);
    session.run(40);
    let fin = r#"parts: {"fin": (via: "Parent", components: {"Ghost": (), "Name": "fin"})}"#;
    for world in [&mut session.server, &mut session.client] {
        load_prefab(world, &format!("components: {{{ROCKET}}}, {fin}"));
    }
    session.run(20);
    let client = &session.client;
    assert_eq!(
        Vec::from_iter(named(client, "fin").into_iter().map(|fin| client.link::<Parent>(fin))),
        [Some(rocket)]
    );
}
