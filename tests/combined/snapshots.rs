//! Under `snapshot` and `restore`, also across an unloading or a reload of prefabs.

use crate::checks::*;
use crate::game::Transition::*;
use crate::game::*;

#[test]
fn a_restore_undoes_what_a_cascade_and_a_tag_did_to_the_pack() {
    let mut world = new_world();
    let [leader, sleeper] = [world.spawn(Unit), world.spawn(Unit)];
    let follower = world.spawn((Unit, Parent(leader)));
    world.insert(sleeper, Frozen).unwrap();
    let snapshot = world.snapshot();
    world.despawn(leader);
    world.remove::<Frozen>(sleeper);
    assert_eq!(packed(&world), [sleeper]);
    world.restore(&snapshot).unwrap();
    assert_eq!(packed(&world), [leader, follower]);
}

#[test]
fn an_index_follows_writes_through_the_pack_and_restores_in_both_directions() {
    let mut world = new_world();
    let runner = world.spawn((Position(5), Velocity(10)));
    let snapshots = [0, 1, 2].map(|cell| {
        assert_eq!(in_cell(&world, cell), [runner]);
        let snapshot = world.snapshot();
        world.run(|mut moving: Query<(&mut Position, &Velocity), Without<Frozen>>| {
            assert!(moving.uses_pack());
            moving.for_each_unordered(|(mut position, velocity)| position.0 += velocity.0);
        });
        snapshot
    });
    for cell in [0, 2, 1] {
        world.restore(&snapshots[cell]).unwrap();
        assert_eq!(in_cell(&world, cell as i32), [runner]);
    }
}

#[test]
fn an_id_that_two_histories_both_use_is_indexed_under_the_restored_name() {
    let mut world = new_world();
    let start = world.snapshot();
    let grub = world.spawn(Name::new("grub"));
    let with_grub = world.snapshot();
    world.restore(&start).unwrap();
    assert_eq!(world.spawn(Name::new("moth")), grub);
    assert_eq!(named(&world, "moth"), [grub]);
    world.restore(&with_grub).unwrap();
    assert_eq!(named(&world, "grub"), [grub]);
}

#[test]
fn a_restore_brings_back_what_ended_with_a_state_and_the_replay_ends_it_alike() {
    let mut world = new_world();
    let host = world.spawn((Unit, DespawnOnExit(Phase::Lobby)));
    let guest = world.spawn((Unit, Parent(host)));
    let (snapshot, banner) = (world.snapshot(), named(&world, "banner"));
    change_phase(&mut world, Phase::Fight);
    let checksum = world.checksum();
    take_transitions(&mut world);

    world.restore(&snapshot).unwrap();
    world.apply_state_changes();
    assert_eq!((packed(&world), named(&world, "banner")), (vec![host, guest], banner));
    assert_eq!(take_transitions(&mut world), []);

    change_phase(&mut world, Phase::Fight);
    assert_eq!(take_transitions(&mut world), [Left(Phase::Lobby), Entered(Phase::Fight)]);
    assert_eq!((packed(&world), world.checksum()), (vec![], checksum));
}

#[test]
fn a_required_component_that_is_not_cloned_stays_on_survivors_and_is_not_made_anew() {
    let mut world = new_world();
    let [survivor, victim] = [world.spawn(Unit), world.spawn(Unit)];
    let snapshot = world.snapshot();
    world.despawn(victim);
    world.restore(&snapshot).unwrap();
    assert_eq!(packed(&world), [survivor, victim]);
    assert_eq!([survivor, victim].map(|it| world.has::<Sprite>(it)), [true, false]);
}

#[test]
fn the_pack_and_the_indexes_follow_a_restore_to_either_side_of_an_unloading() {
    let mut world = new_world();
    let scout = world.spawn((Unit, Name::new("scout")));
    let loaded = world.snapshot();
    world.get_mut::<Position>(scout).unwrap().0 = 70;
    let (_, file) = unload(&mut world, &[scout]);
    let unloaded = world.snapshot();
    for _ in 0..2 {
        world.reload_from_slice(&file).unwrap();
        assert_eq!(in_cell(&world, 7), [scout]);
        world.restore(&loaded).unwrap();
        assert_eq!((packed(&world), in_cell(&world, 0)), (vec![scout], vec![scout]));
        world.restore(&unloaded).unwrap();
        assert_eq!((packed(&world), named(&world, "scout")), (vec![], vec![]));
    }
}

#[test]
fn the_pack_and_the_indexes_follow_a_restore_that_undoes_a_reload_of_prefabs() {
    let mut world = new_world();
    load_components(&mut world, r#""Unit": (), "Name": "grub""#);
    let instance = spawn_instance(&mut world);
    let snapshot = world.snapshot();
    load_components(&mut world, r#""Unit": (), "Name": "pupa", "Frozen": ()"#);
    assert_eq!((packed(&world), named(&world, "pupa")), (vec![], vec![instance]));
    world.restore(&snapshot).unwrap();
    assert_eq!((packed(&world), named(&world, "grub")), (vec![instance], vec![instance]));
}
