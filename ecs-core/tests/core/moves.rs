//! Moving entities between worlds. Links are left to the relation model.

use std::sync::{Arc, Mutex};

use ecs_core::prelude::*;
use ecs_core::{Cause, WorldError};
use ecs_test_support::{Counted, Ledger};

/// Neither `Clone` nor serialisable.
#[derive(Component)]
struct Mesh(Counted);
#[derive(Component)]
struct Aim(Entity);
#[derive(Component)]
#[component(packed)]
struct Height(u32);

world! { Game { components: [Mesh, Aim, Height] } }

fn builder() -> WorldBuilder<Game> {
    World::builder().pack::<Height, ()>()
}

#[test]
fn values_move_without_being_copied_and_their_ids_follow() {
    let (mut from, mut to) = (builder().build().unwrap(), builder().build().unwrap());
    let ledger = Ledger::default();
    to.spawn(Height(1));
    let stays = from.spawn(Height(2));
    let tower = from.spawn((Mesh(ledger.value(7)), Height(3), Aim(stays)));
    let gun = from.spawn((Aim(tower), Disabled));

    let moved = from.move_entities([gun, tower, gun], &mut to).unwrap();
    let [tower, gun] = [tower, gun].map(|old| moved.get(old).unwrap());
    assert!(from.entities().eq([stays]));
    assert_eq!((to.len(), ledger.live(), to.get::<Mesh>(tower).unwrap().0.value), (3, 1, 7));
    assert_eq!([tower, gun].map(|it| to.get::<Aim>(it).unwrap().0), [Entity::DANGLING, tower]);
    assert!(to.has::<Disabled>(gun));
    to.query_mut::<&mut Height>().for_each_unordered(|height| height.0 *= 2);
    assert_eq!(to.get::<Height>(tower).unwrap().0, 6);
}

#[test]
fn a_move_that_cannot_be_whole_changes_neither_world() {
    let (mut from, mut to) =
        (builder().build().unwrap(), builder().entity_limit(1).build().unwrap());
    let [first, second, dead] = [1, 2, 3].map(|height| from.spawn(Height(height)));
    from.despawn(dead);
    let error = from.move_entities([first, dead], &mut to).unwrap_err();
    assert!(matches!(error, WorldError::Dead(entity) if entity == dead));
    assert!(matches!(from.move_entities([first, second], &mut to), Err(WorldError::OutOfIds)));
    assert_eq!((from.query::<&Height>().count(), to.len()), (2, 0));
}

#[test]
fn the_hooks_of_both_worlds_hear_of_a_move() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let listener = |what: &'static str| {
        let heard = heard.clone();
        move |hook: &mut Hook<Game>, height: &Height| {
            heard.lock().unwrap().push((what, hook.cause(), height.0));
        }
    };
    let mut from = builder().on_remove(listener("left")).build().unwrap();
    let mut to = builder().on_insert(listener("came")).build().unwrap();
    let tower = from.spawn(Height(3));
    from.move_entities([tower], &mut to).unwrap();
    assert_eq!(*heard.lock().unwrap(), [("left", Cause::Move, 3), ("came", Cause::Move, 3)]);
}
