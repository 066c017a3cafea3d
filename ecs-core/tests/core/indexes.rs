//! Indexes, against a scan of the world after every way of changing it.

use std::cell::Cell;
use std::ops::Bound::Excluded;

use ecs_core::index::IndexError;
use ecs_core::prelude::v2::*;
use ecs_core::save::Format;
use ecs_core::schedule::Threading;
use ecs_core::{ScheduleError, Snapshot, Writable};
use ecs_test_support::{check, panic_message};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

macro_rules! numbers {
    ($($name:ident $($option:ident)*),*) => {$(
        #[derive(Component, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[component(track $(, $option)*)]
        struct $name(u32);

        impl From<u32> for $name {
            fn from(number: u32) -> Self {
                Self(number)
            }
        }
    )*};
}

numbers!(Team, Rank packed, Mood no_clone transient);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(require(Team))]
struct Player;

world! { Game { components: [Team, Rank, Mood, Name, Player] } }

thread_local! {
    static KEYS_TAKEN: Cell<usize> = const { Cell::new(0) };
}

/// A second index on `Team`, which counts its work and cannot take 13.
struct Parity;

impl IndexKey for Parity {
    type Component = Team;
    type Key = bool;

    fn key(team: &Team) -> bool {
        assert_ne!(team.0, 13, "unlucky");
        KEYS_TAKEN.set(KEYS_TAKEN.get() + 1);
        team.0 % 2 == 1
    }
}

fn new_world() -> World<Game> {
    World::builder().pack::<Rank, ()>().build().unwrap()
}

#[track_caller]
fn compare<K: IndexKey<Key: std::fmt::Debug>>(world: &World<Game>)
where
    Game: Stores<K::Component>,
{
    let mut all =
        Vec::from_iter(world.entities().filter_map(|id| Some((K::key(world.get(id)?), id))));
    all.sort();
    let owned = |(key, id): (&K::Key, Entity)| (key.clone(), id);
    assert_eq!(Vec::from_iter(world.index::<K>().include_hidden().iter().map(owned)), all);
    all.retain(|&(_, id)| !world.has::<Disabled>(id));
    let index = world.index::<K>();
    for same in all.chunk_by(|a, b| a.0 == b.0) {
        let key = &same[0].0;
        assert!(index.get(key).eq(same.iter().map(|pair| pair.1)));
        assert_eq!(index.single(key).ok(), (same.len() == 1).then_some(same[0].1));
    }
    if let Some((middle, _)) = all.get(all.len() / 2) {
        assert!(
            index
                .range(..middle.clone())
                .map(owned)
                .eq(all.iter().filter(|pair| pair.0 < *middle).cloned())
        );
    }
}

fn change<T: Writable + Clone>(
    world: &mut World<Game>,
    route: u8,
    (id, other): (Entity, Entity),
    value: T,
) where
    Game: Stores<T>,
{
    let is_chosen = |at: Entity| at.index() % 5 == id.index() % 5;
    let write = |(at, mut old): (Entity, ecs_core::ComponentMut<'_, T>)| {
        if is_chosen(at) {
            *old = value.clone();
        }
    };
    let mut query = world.query_mut::<(Entity, &mut T)>();
    match route {
        0 => query.for_each(write),
        1 => query.for_each_unordered(write),
        2 => query.iter_mut().take(9).for_each(write),
        3 => query.iter_among_mut([id, other]).for_each(write),
        4 => query.for_each_slice(|(_, run)| run[0] = value.clone()),
        5 => query.get_disjoint([id, other]).into_iter().flatten().for_each(write),
        6 => world.run(|mut query: Query<(Entity, Option<&mut T>)>| {
            query.for_each(|(at, old)| old.into_iter().for_each(|old| write((at, old))));
        }),
        7 => world.get_mut::<T>(id).into_iter().for_each(|mut old| *old = value.clone()),
        8 => _ = world.insert(id, value),
        9 => _ = world.spawn_batch(vec![value; 40]),
        10 => _ = world.spawn_dynamic(DynamicBundle::new().with(value)),
        11 => _ = world.remove::<T>(id),
        12 => _ = world.remove_each::<T>([id, other]),
        13 => _ = world.insert_matching::<Without<T>>(value),
        #[cfg(feature = "parallel")]
        14 => query.par_for_each(write),
        _ => {}
    }
}

#[test]
fn an_index_equals_a_scan_after_any_changes() {
    let step = (0..26u8, 0..4u8, any::<[prop::sample::Index; 2]>(), 0..8u32, 0..3u8);
    check(15, 60, &prop::collection::vec(step, 1..70), |steps| {
        let (mut world, mut snapshots) = (new_world(), Vec::<Snapshot<Game>>::new());
        for (route, kind, picks, number, looks) in steps {
            let all = Vec::from_iter(world.entities().chain([Entity::DANGLING]));
            let [id, other] = picks.map(|pick| *pick.get(&all));
            match (route, kind) {
                (..15, 0) => change(&mut world, route, (id, other), Team::from(number)),
                (..15, 1) => change(&mut world, route, (id, other), Rank::from(number)),
                (..15, 2) => change(&mut world, route, (id, other), Mood::from(number)),
                (..15, _) => change(&mut world, route, (id, other), Name::new(number.to_string())),
                (15, _) => _ = world.despawn(id),
                (16, _) => {
                    _ = world.despawn_each(
                        all.into_iter().filter(|at| at.index() / 64 == id.index() / 64),
                    )
                }
                (17, _) => {
                    _ = world.insert_batch([(id, Disabled)]) + world.insert_each([other], Player)
                }
                (18, _) => _ = world.clone_entity(id),
                (19 | 20, _) => snapshots.push(world.snapshot()),
                (21..24, _) if !snapshots.is_empty() => {
                    world.restore(picks[0].get(&snapshots)).unwrap()
                }
                (24, 0) => {
                    world.load_from_slice(&world.save_to_vec(Format::Binary).unwrap()).unwrap()
                }
                (24, 1) if all.len() < 200 => {
                    _ = world.merge_from_slice(&world.save_to_vec(Format::Binary).unwrap()).unwrap()
                }
                (24, 2) => world.shrink_to_fit(),
                _ => (0..3).for_each(|_| _ = world.checkpoint()),
            }
            // Not after every step, so that changes pile up, and differently for each index.
            if looks > 0 {
                compare::<Team>(&world);
                compare::<Mood>(&world);
            }
            if looks > 1 {
                compare::<Parity>(&world);
                compare::<Rank>(&world);
                compare::<Name>(&world);
            }
        }
    });
}

#[test]
fn upkeep_takes_the_keys_of_what_has_changed_and_no_others() {
    let mut world = new_world();
    let all: Vec<_> = world.spawn_batch((0..5000).map(|_| Team(0))).collect();
    let keys_taken =
        |world: &World<Game>| (world.index::<Parity>().get(&true).count(), KEYS_TAKEN.take());
    assert_eq!([keys_taken(&world), keys_taken(&world)], [(0, 5000), (0, 0)]);
    world.get_mut::<Team>(all[70]).unwrap().0 = 1;
    world.despawn(all[71]);
    assert_eq!(keys_taken(&world), (1, 1));

    (0..2).for_each(|_| _ = world.checkpoint());
    let snapshot = world.snapshot();
    world.run(|mut teams: Query<(Entity, &mut Team)>| {
        teams
            .iter_mut()
            .filter(|(id, _)| id.index() % 1000 == 0)
            .for_each(|(_, mut team)| team.0 = 3);
    });
    assert_eq!(keys_taken(&world), (6, 5));
    world.restore(&snapshot).unwrap();
    assert_eq!(keys_taken(&world), (1, 5));
}

#[test]
fn the_only_one_is_found_or_the_error_says_why_not() {
    let mut world = new_world();
    let [first, second] = [(); 2].map(|()| world.spawn(Name::new("twin")));
    let index = world.index::<Name>();
    assert!(matches!(index.single("other"), Err(IndexError::Missing { .. })));
    assert!(
        index
            .single("twin")
            .unwrap_err()
            .to_string()
            .starts_with("entities 0v1 and 1v1 have the same key")
    );
    world.insert(first, Prefab).unwrap();
    assert_eq!(world.index::<Name>().single("twin"), Ok(second));
}

#[test]
fn a_range_that_ends_before_it_starts_is_empty() {
    let mut world = new_world();
    world.spawn_batch((0..9).map(Team));
    let index = world.index::<Team>();
    assert_eq!(
        index.range(Team(5)..Team(3)).count()
            + index.range((Excluded(Team(4)), Excluded(Team(4)))).count(),
        0
    );
    assert!(index.range(Team(3)..=Team(5)).rev().map(|(team, _)| team.0).eq([5, 4, 3]));
}

#[test]
fn a_key_that_panics_is_asked_for_again() {
    let mut world = new_world();
    let [_, unlucky, _] = [1, 13, 3].map(|team| world.spawn(Team(team)));
    assert!(panic_message(|| world.index::<Parity>().iter().count()).contains("unlucky"));
    world.insert(unlucky, Team(4)).unwrap();
    compare::<Parity>(&world);
}

#[test]
fn systems_see_each_write_before_them_and_cannot_write_meanwhile() {
    let (mut world, mut schedule) = (new_world(), Schedule::new());
    world.spawn_batch((0..300).map(|_| Team(0)));
    for round in 1..4 {
        schedule.add(move |mut teams: Query<&mut Team>| teams.for_each(|mut team| team.0 = round));
        for _ in 0..3 {
            schedule
                .add(move |teams: Index<Team>| assert_eq!(teams.get(&Team(round)).count(), 300));
        }
    }
    schedule.add(|mut set: ParamSet<(Index<Team>, Query<&mut Team>)>| {
        for round in 4..6 {
            set.p1().for_each(|mut team| team.0 = round);
            assert_eq!(set.p0().get(&Team(round)).count(), 300);
        }
    });
    (0..5)
        .for_each(|_| schedule.threading(Threading::Always).run(&mut world).into_result().unwrap());
    let refused = world.try_run(|_: Index<Parity>, _: Query<&mut Team, With<Player>>| {});
    assert!(matches!(refused, Err(ScheduleError::Conflict { name: "Team", .. })));
}

#[test]
fn a_game_keeps_its_own_name_type_and_its_saves_beside_the_ready_made_one() {
    #[derive(Component, Serialize, Deserialize)]
    struct Name(u8);

    world! { Old { components: [Name] } }
    world! { New { components: [Name, ecs_core::index::Name] } }

    let (mut old, mut new) =
        (World::<Old>::builder().build().unwrap(), World::<New>::builder().build().unwrap());
    let hero = old.spawn(Name(7));
    new.load_from_slice(&old.save_to_vec(Format::Binary).unwrap()).unwrap();
    new.insert(hero, ecs_core::index::Name::new("hero")).unwrap();
    let file = String::from_utf8(new.save_to_vec(Format::Ron).unwrap()).unwrap();
    assert!(
        file.contains(r#""Name": (7)"#) && file.contains(r#""ecs_core::Name": "hero""#),
        "{file}"
    );
}
