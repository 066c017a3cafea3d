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

    world.reload(&files[0]).unwrap();
    assert_eq!((damage(&world, away), part(&world, away, "quiver")), (5, None));
    world.reload(&files[1]).unwrap();
    schedule.run(&mut world).into_result().unwrap();
    assert_eq!((damage(&world, unarmed), world.get::<Health>(unarmed).unwrap().max), (5, 8));
    load(&mut world, &edited(&STRONGER)).unwrap();
    assert_eq!(templates(&world), templates(&world_with(UNITS)));
}
