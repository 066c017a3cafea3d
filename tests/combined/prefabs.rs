//! Under reloads of prefab files that have live instances.

use std::sync::mpsc::channel;

use crate::checks::*;
use crate::game::*;

/// The body of a prefab whose one part, `"pet"`, has these components.
fn with_pet(components: &str) -> String {
    format!(r#"parts: {{"pet": (via: "Parent", components: {{{components}}})}}"#)
}

fn pet_of(world: &World<Game>, root: Entity) -> Entity {
    world.resource::<Prefabs>().part_of(world.get(root).unwrap(), "pet").unwrap()
}

#[test]
fn instances_join_and_leave_the_pack_with_the_file_and_prefabs_never_join() {
    let mut world = new_world();
    load_components(&mut world, r#""Position": 1"#);
    let instance = spawn_instance(&mut world);
    for (components, is_member) in [
        (r#""Position": 1, "Velocity": 2"#, true),
        (r#""Position": 1, "Velocity": 2, "Frozen": ()"#, false),
        (r#""Position": 3, "Velocity": 4"#, true),
        (r#""Velocity": 4"#, false),
    ] {
        load_components(&mut world, components);
        assert_eq!(packed(&world), Vec::from_iter(is_member.then_some(instance)), "{components}");
    }
}

#[test]
fn an_index_moves_the_instances_that_follow_the_file_and_no_others() {
    let mut world = new_world();
    load_components(&mut world, r#""Position": 5, "Name": "grub""#);
    let [plain, own] = [(); 2].map(|()| spawn_instance(&mut world));
    world.insert(own, (Position(6), Name::new("rex"))).unwrap();
    assert_eq!((in_cell(&world, 0), named(&world, "grub")), (vec![plain, own], vec![plain]));
    load_components(&mut world, r#""Position": 25, "Name": "moth""#);
    assert_eq!((in_cell(&world, 0), in_cell(&world, 2)), (vec![own], vec![plain]));
    assert_eq!((named(&world, "rex"), named(&world, "moth")), (vec![own], vec![plain]));
}

#[test]
fn a_part_that_comes_and_goes_while_unloaded_does_so_in_the_pack_and_the_index_on_return() {
    let mut world = new_world();
    load_prefab(&mut world, "");
    let instance = spawn_instance(&mut world);
    for (body, count) in [(with_pet(r#""Unit": (), "Name": "pet""#), 1), (String::new(), 0)] {
        let (_, file) = unload(&mut world, &[instance]);
        load_prefab(&mut world, &body);
        world.reload_from_slice(&file).unwrap();
        let parts = Vec::from_iter(world.links::<Children>(instance));
        assert_eq!((parts.len(), &packed(&world), &named(&world, "pet")), (count, &parts, &parts));
    }
}

#[test]
fn an_instance_ends_with_the_state_that_the_file_now_names() {
    let mut world = new_world();
    load_components(&mut world, r#""DespawnOnExit<Phase>": (Lobby)"#);
    let instance = spawn_instance(&mut world);
    load_components(&mut world, r#""DespawnOnExit<Phase>": (Fight)"#);
    change_phase(&mut world, Phase::Fight);
    assert!(world.is_alive(instance));
    change_phase(&mut world, Phase::Lobby);
    assert!(!world.is_alive(instance));
}

#[test]
fn a_part_that_ended_with_a_state_stays_gone_but_new_instances_have_it() {
    let mut world = new_world();
    let body = |at| with_pet(&format!(r#""DespawnOnExit<Phase>": (Lobby), "Position": {at}"#));
    load_prefab(&mut world, &body(1));
    let old = spawn_instance(&mut world);
    change_phase(&mut world, Phase::Fight);
    let new = spawn_instance(&mut world);
    assert!(load_prefab(&mut world, &body(2)).skipped.is_empty());
    assert_eq!(world.links::<Children>(old).count(), 0);
    assert_eq!(world.get(pet_of(&world, new)), Some(&Position(2)));
}

#[test]
fn a_new_part_gets_what_its_components_and_its_link_require() {
    let mut world = new_world();
    load_prefab(&mut world, "");
    let instance = spawn_instance(&mut world);
    load_prefab(&mut world, &with_pet(r#""Captain": (), "Velocity": 7"#));
    let pet = pet_of(&world, instance);
    assert_eq!((world.get(pet), world.get(pet)), (Some(&Health(10)), Some(&Velocity(7))));
    assert!(world.has::<Sprite>(pet) && world.has::<Offset>(pet));
}

#[test]
fn the_most_direct_requirement_wins_in_a_file_as_in_a_bundle() {
    let mut world = new_world();
    load_components(&mut world, "");
    let reloaded = spawn_instance(&mut world);
    load_components(&mut world, r#""Captain": (), "Veteran": ()"#);
    let all = [world.spawn((Captain, Veteran)), spawn_instance(&mut world), reloaded];
    assert_eq!(all.map(|it| world.get::<Health>(it).unwrap().0), [50; 3]);
}

#[test]
fn hooks_hear_the_value_in_the_file_and_not_first_the_required_one() {
    let (sender, heard) = channel();
    let hook = move |_: &mut Hook<Game>, velocity: &Velocity| sender.send(velocity.0).unwrap();
    let (mut world, _) = new_server(&|builder| builder.on_insert(hook.clone()));
    load_prefab(&mut world, "");
    spawn_instance(&mut world);
    let components = r#""Captain": (), "Velocity": 7"#;
    load_prefab(&mut world, &format!("components: {{{components}}}, {}", with_pet(components)));
    // The root and the part, of the prefab and of the instance.
    assert_eq!(Vec::from_iter(heard.try_iter()), [7; 4]);
}

#[test]
fn a_reload_leaves_what_a_component_of_the_game_s_still_requires() {
    let mut world = new_world();
    load_components(&mut world, r#""Unit": ()"#);
    let [plain, veteran, captain] = [(); 3].map(|()| spawn_instance(&mut world));
    world.insert(veteran, Veteran).unwrap();
    world.insert(captain, Captain).unwrap();
    let loaded = load_components(&mut world, "");

    let all = [plain, veteran, captain];
    assert_eq!(all.map(|it| world.has::<Health>(it)), [false, true, true]);
    assert_eq!(all.map(|it| world.has::<Unit>(it)), [false, false, true]);
    assert_eq!(packed(&world), [captain]);
    let (root, error) = &loaded.skipped[0];
    assert_eq!(*root, veteran);
    assert!(error.to_string().ends_with("`Health` stays, since `Veteran` requires it"), "{error}");
}
