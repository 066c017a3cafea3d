//! A reload despawns the parts that the files drop, and never anything else.

use ecs_core::save::Format;
use ecs_core::zone::WorldZones;

use crate::game::*;

fn instance_of(prefab: &str) -> (World<Game>, Entity) {
    let mut world = world_with(&format!(r#"{{"a": {prefab}}}"#));
    let unit = world.spawn_prefab("a", ()).unwrap();
    (world, unit)
}

/// Returns what was skipped.
fn change_to(world: &mut World<Game>, prefab: &str) -> Vec<String> {
    let loaded = load(world, &format!(r#"{{"a": {prefab}}}"#)).unwrap();
    loaded.skipped.iter().map(|(_, error)| error.to_string()).collect()
}

#[test]
fn a_new_part_does_not_take_the_place_of_what_the_game_has_put_there() {
    let (mut world, unit) = instance_of("()");
    let axe = world.spawn(HeldBy(unit));
    let skipped = change_to(&mut world, r#"(parts: {"sword": (via: "HeldBy")})"#);
    assert_eq!(skipped, [format!("in `a`: the `Holds` of entity {unit} is taken by entity {axe}")]);
    assert_eq!((world.link::<Holds>(unit), part(&world, unit, "sword")), (Some(axe), None));
}

#[test]
fn a_part_that_holds_something_of_the_game_s_stays_even_if_that_is_unloaded() {
    for is_unloaded in [false, true] {
        let pocket = r#"{"pocket": (via: "CarriedBy"), "strap": (via: "CarriedBy")}"#;
        let (mut world, unit) =
            instance_of(&format!(r#"(parts: {{"bag": (via: "CarriedBy", parts: {pocket})}})"#));
        let parts =
            ["bag", "bag/pocket", "bag/strap"].map(|path| part(&world, unit, path).unwrap());
        let coin = world.spawn(CarriedBy(parts[1]));
        let zone = is_unloaded.then(|| world.unload_to_vec([coin], Format::Binary).unwrap().1);
        assert_eq!(change_to(&mut world, "()").len(), 2);
        zone.into_iter().for_each(|zone| _ = world.reload_from_slice(&zone).unwrap());
        assert_eq!(parts.map(|it| world.is_alive(it)), [true, true, false]);
        assert!(world.is_alive(coin));
    }
}

#[test]
fn a_part_that_its_holder_would_die_with_stays() {
    let (mut world, unit) = instance_of(r#"(parts: {"core": (via: "Core")})"#);
    let skipped = change_to(&mut world, "()");
    assert!(world.is_alive(unit) && skipped[0].ends_with(&format!("{unit} would die with it")));
}

#[test]
fn a_link_does_not_follow_if_that_would_despawn_its_target() {
    let parts = r#"parts: {"x": (via: "CarriedBy"), "y": (via: "CarriedBy")}"#;
    let holding = |name| format!(r#"(components: {{"Holds": "{name}"}}, {parts})"#);
    let (mut world, unit) = instance_of(&holding("x"));
    let held = part(&world, unit, "x").unwrap();
    let skipped = change_to(&mut world, &holding("y"));
    assert_eq!(skipped, [format!("in `a`: changing `Holds` would despawn entity {held}")]);
    assert_eq!(world.link::<Holds>(unit), Some(held));
}

#[test]
fn a_link_that_may_not_close_a_cycle_can_be_turned_round() {
    let pair = |of_x, of_y| {
        let part = |link| format!(r#"(via: "CarriedBy", components: {{{link}}})"#);
        format!(r#"(parts: {{"x": {}, "y": {}}})"#, part(of_x), part(of_y))
    };
    let (mut world, unit) = instance_of(&pair("", r#""Faction": "../x""#));
    assert_eq!(change_to(&mut world, &pair(r#""Faction": "../y""#, "")), [""; 0]);
    let [x, y] = ["x", "y"].map(|path| part(&world, unit, path).unwrap());
    assert_eq!([x, y].map(|it| world.link::<Faction>(it)), [Some(y), None]);
}
