//! Instances follow the files, but the game's own changes stay.

use ecs_core::save::Format;
use ecs_core::zone::WorldZones;

use crate::game::*;

const STRONGER: [[&str; 2]; 3] =
    [["max: 7", "max: 8"], ["regen: 0.5", "regen: 1.5"], ["damage: 4", "damage: 5"]];
const QUIVER: [&str; 2] = [
    r#""bow": (base"#,
    r#""quiver": (via: "CarriedBy", components: {"Aims": (with: "../bow")}), "bow": (base"#,
];
const NO_STRING: [&str; 2] =
    [r#""string": (via: "CarriedBy", components: {"Aims": (with: "/")})"#, ""];

fn archers<const N: usize>() -> (World<Game>, [Entity; N]) {
    let mut world = world_with(UNITS);
    let archers = [(); N].map(|()| world.spawn_prefab("archer", ()).unwrap());
    (world, archers)
}

fn damage(world: &World<Game>, archer: Entity) -> u8 {
    world.get::<Weapon>(part(world, archer, "bow").unwrap()).unwrap().damage
}

fn templates(world: &World<Game>) -> usize {
    world.query::<&Prefab>().count()
}

#[test]
fn a_field_follows_only_where_it_has_the_old_value() {
    let (mut world, [plain, blessed]) = archers();
    world.insert(blessed, (Health { max: 99, regen: 0.5 }, Disabled)).unwrap();
    let before = templates(&world);
    let loaded = load(&mut world, &edited(&STRONGER)).unwrap();
    assert_eq!((loaded.changed, loaded.instances), (vec!["goblin".into(), "archer".into()], 2));
    assert_eq!(world.get(plain), Some(&Health { max: 8, regen: 1.5 }));
    assert_eq!(world.get(blessed), Some(&Health { max: 99, regen: 1.5 }));
    assert_eq!((damage(&world, plain), templates(&world)), (5, before));
    let new = world.spawn_prefab("archer", ()).unwrap();
    assert_eq!(damage(&world, new), 5);
}

#[test]
fn a_change_of_layout_changes_nothing() {
    let (mut world, [_]) = archers();
    let before = world.checksum();
    let loaded = load(&mut world, &UNITS.replace(", ", ", // so\n")).unwrap();
    assert_eq!((loaded.changed.len(), loaded.instances, world.checksum()), (0, 0, before));
}

#[test]
fn components_come_and_go_unless_the_game_has_touched_them() {
    let (mut world, [plain, own]) = archers();
    world.insert(own, (Speed(7.0), Weapon { damage: 1, range: 1.0 })).unwrap();
    world.remove::<Health>(own);
    let edits = [[r#""Speed": (2.0)"#, r#""Weapon": (damage: 2, range: 2)"#], STRONGER[0]];
    load(&mut world, &edited(&edits)).unwrap();
    let seen = |it| {
        (world.has::<Speed>(it), world.get::<Weapon>(it).unwrap().damage, world.has::<Health>(it))
    };
    assert_eq!([plain, own].map(seen), [(false, 2, true), (true, 1, false)]);
}

#[test]
fn a_value_that_the_file_drops_goes_back_to_the_required_one() {
    let mut world = world_with(r#"{"a": (components: {"Walker": (), "Speed": 3})}"#);
    let walker = world.spawn_prefab("a", ()).unwrap();
    assert_eq!(world.get(walker), Some(&Speed(3.0)));
    load(&mut world, r#"{"a": (components: {"Walker": ()})}"#).unwrap();
    assert_eq!(world.get(walker), Some(&Speed(1.0)));
}

#[test]
fn the_entries_of_a_map_and_the_fields_of_a_variant_follow_one_by_one() {
    let file = |temper, loot| {
        format!(r#"{{"a": (components: {{"Mind": (temper: Wary({temper}), loot: {{{loot}}})}})}}"#)
    };
    let mut world = world_with(&file("range: 1, patience: 1", r#""a": 1, "b": 1, "c": 1"#));
    let unit = world.spawn_prefab("a", ()).unwrap();
    let mind = world.get_mut::<Mind>(unit).unwrap();
    (mind.temper, _) = (Temper::Wary { range: 9, patience: 1 }, mind.loot.insert("a".into(), 9));
    load(&mut world, &file("range: 2, patience: 2", r#""a": 2, "b": 2, "d": 2"#)).unwrap();
    let loot = [("a", 9), ("b", 2), ("d", 2)].map(|(name, count)| (name.into(), count)).into();
    assert_eq!(
        world.get(unit),
        Some(&Mind { temper: Temper::Wary { range: 9, patience: 2 }, spare: None, loot })
    );
}

#[test]
fn parts_come_and_go_but_one_that_the_game_has_moved_or_despawned_is_left_alone() {
    let (mut world, [plain, robbed, broken]) = archers();
    let [stolen, lost] = [robbed, broken].map(|it| part(&world, it, "bow").unwrap());
    let (string, thief) = (part(&world, plain, "bow/string").unwrap(), world.spawn(()));
    world.set_link::<CarriedBy>(stolen, thief).unwrap();
    world.despawn(lost);
    let loaded = load(&mut world, &edited(&[QUIVER, NO_STRING, STRONGER[2]])).unwrap();
    assert!(loaded.skipped.is_empty() && !world.is_alive(string));

    let [bow, quiver] = ["bow", "quiver"].map(|path| part(&world, plain, path).unwrap());
    assert!(world.descendants::<Carries>(plain).eq([bow, quiver]));
    assert_eq!((world.get(quiver), damage(&world, plain)), (Some(&Aims { with: bow }), 5));
    assert_eq!((damage(&world, robbed), world.descendants::<Carries>(thief).count()), (4, 2));
    assert_eq!([robbed, broken].map(|it| world.links::<Carries>(it).count()), [1, 1]);
}

#[test]
fn a_link_follows_the_file_and_a_name_that_is_bound_anew() {
    let mut world = new_game().0;
    let [reds, blues] = [(); 2].map(|()| world.spawn(()));
    let file = r#"{"a": (components: {"Faction": "@side"})}"#;
    world.resource_mut::<Prefabs>().bind("side", reds);
    load(&mut world, file).unwrap();
    let unit = world.spawn_prefab("a", ()).unwrap();
    world.resource_mut::<Prefabs>().bind("side", blues);
    load(&mut world, file).unwrap();
    assert_eq!(
        (world.link::<Faction>(unit), world.links::<Members>(reds).count()),
        (Some(blues), 0)
    );
    world.despawn(blues);
    assert!(refusal(&mut world, file).to_string().contains("not alive"));
}

#[test]
fn a_change_that_would_reset_a_skipped_field_is_reported() {
    let file =
        |goal| format!(r#"{{"a": (components: {{"Route": (goal: {goal}), "Speed": {goal}}})}}"#);
    let mut world = world_with(&file(1));
    let unit = world.spawn_prefab("a", Route { goal: 1, found: 7 }).unwrap();
    let loaded = load(&mut world, &file(2)).unwrap();
    assert!(
        matches!(&loaded.skipped[..], [(root, why)] if *root == unit && why.to_string().contains("serde skips"))
    );
    assert_eq!((world.get::<Route>(unit).unwrap().found, world.get(unit)), (7, Some(&Speed(2.0))));
}

#[test]
fn the_instances_of_a_deleted_prefab_stay_and_follow_it_if_it_returns() {
    let (mut world, [archer]) = archers();
    assert_eq!(load(&mut world, "{}").unwrap().deleted, ["archer", "bow", "goblin"]);
    assert_eq!((damage(&world, archer), templates(&world)), (4, 3));
    assert_eq!(world.spawn_prefab("archer", ()).unwrap_err().kind(), PrefabErrorKind::Unknown);
    load(&mut world, &edited(&STRONGER)).unwrap();
    assert_eq!(damage(&world, archer), 5);
}

#[test]
fn instances_follow_after_a_save_and_a_load_and_a_restore_undoes_a_reload() {
    let (mut world, [archer]) = archers();
    for format in [Format::Binary, Format::Ron] {
        let mut later = world_with(&edited(&[QUIVER]));
        later.load_from_slice(&world.save_to_vec(format).unwrap()).unwrap();
        load(&mut later, &edited(&STRONGER)).unwrap();
        assert_eq!(damage(&later, archer), 5);
    }
    let (snapshot, checksum) = (world.snapshot(), world.checksum());
    load(&mut world, &edited(&STRONGER)).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(world.checksum(), checksum);
    let new = world.spawn_prefab("archer", ()).unwrap();
    assert_eq!([archer, new].map(|it| damage(&world, it)), [4, 4]);
}

#[test]
fn a_save_without_prefabs_leaves_no_name_leading_to_another_entity() {
    let mut world = world_with(UNITS);
    let all = String::from_iter(world.entities().map(|it| format!(r#""{it}": {{}},"#)));
    world.load_from_slice(format!("(format: 2, entities: {{{all}}})").as_bytes()).unwrap();
    assert!(world.spawn_prefab("archer", ()).is_err());
    load(&mut world, UNITS).unwrap();
    let archer = world.spawn_prefab("archer", ()).unwrap();
    assert_eq!(damage(&world, archer), 4);
}

#[test]
fn an_unloaded_instance_or_part_catches_up_on_its_return() {
    let (mut world, mut schedule) = new_game();
    load(&mut world, UNITS).unwrap();
    let [away, unarmed] = [(); 2].map(|()| world.spawn_prefab("archer", ()).unwrap());
    let bow = part(&world, unarmed, "bow").unwrap();
    let files = [away, bow].map(|it| world.unload_to_vec([it], Format::Binary).unwrap().1);
    load(&mut world, &edited(&[QUIVER])).unwrap();
    load(&mut world, &edited(&STRONGER)).unwrap();
    schedule.run(&mut world).into_result().unwrap();

    world.reload_from_slice(&files[0]).unwrap();
    assert_eq!((damage(&world, away), part(&world, away, "quiver")), (5, None));
    world.reload_from_slice(&files[1]).unwrap();
    schedule.run(&mut world).into_result().unwrap();
    assert_eq!((damage(&world, unarmed), world.get::<Health>(unarmed).unwrap().max), (5, 8));
    load(&mut world, &edited(&STRONGER)).unwrap();
    assert_eq!(templates(&world), templates(&world_with(UNITS)));
}

#[test]
fn sets_and_maps_follow_whatever_order_they_are_in() {
    let file = |more: &str, guns: &str, speed| {
        let words = Vec::from_iter(('a'..'p').map(|word| format!(r#""{word}""#)));
        let (tags, odds) = (words.join(","), words.join(": 1,"));
        let value = format!("(tags: [{tags}{more}], odds: {{{odds}: 1}}, guns: [{guns}])");
        let parts =
            r#"{"x": (via: "CarriedBy", components: {"Speed": 1}), "y": (via: "CarriedBy")}"#;
        format!(
            r#"{{"a": (components: {{"Speed": {speed}, "Unordered": {value}}}, parts: {parts})}}"#
        )
    };
    let mut world = new_game().0;
    // So that the ids of an instance's parts sort the other way round.
    let holder = world.spawn(());
    world.spawn(CarriedBy(holder));
    load(&mut world, &file("", r#""x", "y""#, 1)).unwrap();
    let unit = world.spawn_prefab("a", ()).unwrap();
    load(&mut world, &file("", r#""x", "y""#, 2)).unwrap();
    load(&mut world, &file(r#","z""#, r#""x""#, 2)).unwrap();
    let Unordered { tags, guns, .. } = world.get(unit).unwrap();
    assert_eq!((tags.len(), guns.len()), (16, 1));
    load(&mut world, r#"{"a": ()}"#).unwrap();
    assert!(!world.has::<Unordered>(unit));
}

#[test]
fn a_component_goes_with_the_one_that_required_it() {
    let mut world = world_with(r#"{"a": (components: {"Walker": ()})}"#);
    let [plain, quick] = [(); 2].map(|()| world.spawn_prefab("a", ()).unwrap());
    world.insert(quick, Speed(9.0)).unwrap();
    load(&mut world, r#"{"a": ()}"#).unwrap();
    assert_eq!([plain, quick].map(|it| world.has::<Speed>(it)), [false, true]);
}

#[test]
fn hooks_see_a_prefab_and_a_new_part_whole() {
    let (sender, seen) = std::sync::mpsc::channel();
    let hook = move |hook: &mut Hook<Game>, _: &Sleepy| {
        sender.send((hook.cause(), hook.world().has::<Speed>(hook.entity()))).unwrap();
    };
    let mut world = builder(&mut Schedule::new()).on_insert(hook).build().unwrap();
    load(&mut world, r#"{"a": ()}"#).unwrap();
    world.spawn_prefab("a", ()).unwrap();
    let part = r#"(via: "CarriedBy", components: {"Sleepy": (), "Speed": 1})"#;
    load(&mut world, &format!(r#"{{"a": (parts: {{"x": {part}}})}}"#)).unwrap();
    assert_eq!(Vec::from_iter(seen.try_iter()), [(Cause::Spawn, true); 2]);
}

#[test]
fn an_instance_of_files_that_the_world_has_never_had_is_reported() {
    let ((mut other, [archer]), mut world) = (archers(), world_with(&edited(&STRONGER)));
    let moved = other.move_entities([archer], &mut world).unwrap().get(archer).unwrap();
    let loaded = load(&mut world, &edited(&STRONGER)).unwrap();
    assert!(matches!(&loaded.skipped[..], [(root, _)] if *root == moved));
}

#[test]
fn an_unloaded_bound_entity_holds_up_only_what_would_link_to_it() {
    let file = |speed| {
        format!(r#"{{"a": (components: {{"Faction": "@reds", "Speed": {speed}}}), "b": ()}}"#)
    };
    let mut world = new_game().0;
    let reds = world.spawn(());
    world.resource_mut::<Prefabs>().bind("reds", reds);
    load(&mut world, &file(1)).unwrap();
    let zone = world.unload_to_vec([reds], Format::Binary).unwrap().1;
    load(&mut world, &file(1)).unwrap();
    world.spawn_prefab("b", ()).unwrap();
    for error in [world.spawn_prefab("a", ()).unwrap_err(), refusal(&mut world, &file(2))] {
        assert!(error.to_string().ends_with("reload its zone first"), "{error}");
    }
    world.reload_from_slice(&zone).unwrap();
    let unit = world.spawn_prefab("a", ()).unwrap();
    assert_eq!(world.link::<Faction>(unit), Some(reds));
}

#[test]
fn a_part_that_was_given_away_and_unloaded_holds_nothing_up() {
    let (mut world, [archer]) = archers();
    let (bow, chest) = (part(&world, archer, "bow").unwrap(), world.spawn(()));
    world.set_link::<CarriedBy>(bow, chest).unwrap();
    world.unload_to_vec([chest], Format::Binary).unwrap();
    load(&mut world, &edited(&STRONGER)).unwrap();
    assert_eq!(world.get::<Health>(archer).unwrap().max, 8);
}
