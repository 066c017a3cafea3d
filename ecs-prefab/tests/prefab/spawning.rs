//! What files say, and spawning it.

use crate::game::*;

#[test]
fn a_variant_overrides_fields_and_each_instance_has_its_own_parts() {
    let mut world = world_with(UNITS);
    for _ in 0..2 {
        let archer = world.spawn_prefab("archer", Speed(5.0)).unwrap();
        let [bow, string] = ["bow", "bow/string"].map(|path| part(&world, archer, path).unwrap());
        assert_eq!(world.get(archer), Some(&Health { max: 7, regen: 0.5 }));
        assert_eq!(world.get(bow), Some(&Weapon { damage: 4, range: 9.0 }));
        assert_eq!((world.get(archer), world.has::<Sleepy>(archer)), (Some(&Speed(5.0)), false));
        // The root of a path is that of the prefab in which it is written.
        assert_eq!([world.get(archer), world.get(string)], [Some(&Aims { with: bow }); 2]);
        assert!(world.descendants::<Carries>(archer).eq([bow, string]));
        assert_eq!(world.resource::<Prefabs>().name_of(world.get(archer).unwrap()), Some("archer"));
    }
    assert_eq!(world.query::<Entity>().count(), 6);
    assert_eq!(world.resource::<Prefabs>().names(), ["archer", "bow", "goblin"]);
}

#[test]
fn a_base_may_be_in_another_file_and_parts_change_at_any_depth() {
    let heroes = r#"{
        "elf": (base: "archer", components: {"Faction": "@greens"}, parts: {
            "bow": (remove_parts: ["string"], parts: {"sight": (via: "Carries", components: {"Aims": (with: "..")})}),
            "cloak": (via: "CarriedBy", components: {"Aims": (with: "../bow/sight")}),
        }),
        "monk": (base: "archer", remove_parts: ["bow"], components: {"Aims": (with: ".")}),
    }"#;
    let mut world = new_game().0;
    let greens = world.spawn(());
    world.resource_mut::<Prefabs>().bind("greens", greens);
    world.load_prefabs([("heroes.ron", heroes), ("units.ron", UNITS)]).unwrap();
    let [elf, monk] = ["elf", "monk"].map(|name| world.spawn_prefab(name, ()).unwrap());
    let [bow, sight, cloak] =
        ["bow", "bow/sight", "cloak"].map(|path| part(&world, elf, path).unwrap());
    assert!(world.descendants::<Carries>(elf).eq([bow, sight, cloak]));
    let aims = [sight, cloak, monk].map(|it| world.get::<Aims>(it).unwrap().with);
    assert_eq!((aims, world.link::<Faction>(elf)), ([bow, sight, monk], Some(greens)));
}

#[test]
fn an_override_reaches_into_options_and_the_same_variant() {
    let mut world = world_with(
        r#"{
        "a": (components: {"Mind": (temper: Wary(range: 1, patience: 2), spare: (damage: 3, range: 4), loot: {"x": 1})}),
        "b": (base: "a", components: {"Mind": Mind(temper: Wary(range: 5), spare: Some(Weapon(range: 6)))}),
        "c": (base: "b", components: {"Mind": (temper: Calm, spare: None, loot: {"y": 2})}),
    }"#,
    );
    let minds = ["b", "c"].map(|name| {
        let unit = world.spawn_prefab(name, ()).unwrap();
        world.get::<Mind>(unit).unwrap().clone()
    });
    let (temper, spare) =
        (Temper::Wary { range: 5, patience: 2 }, Some(Weapon { damage: 3, range: 6.0 }));
    assert_eq!(minds[0], Mind { temper, spare, loot: [("x".into(), 1)].into() });
    assert_eq!(
        minds[1],
        Mind { temper: Temper::Calm, spare: None, loot: [("y".into(), 2)].into() }
    );
}

#[test]
fn a_file_reads_alike_however_it_is_typed() {
    let archer = |text: &str| {
        let mut world = world_with(text);
        let root = world.spawn_prefab("archer", ()).unwrap();
        let bow = part(&world, root, "bow").unwrap();
        let values =
            (world.get::<Health>(root), world.get::<Speed>(root), world.get::<Weapon>(bow));
        format!("{values:?} {}", world.has::<Sleepy>(root))
    };
    for text in [
        format!("\u{feff}{}", UNITS.replace('\n', " // note\r\n")),
        format!("#![enable(implicit_some)]\n/* units */\n{UNITS}\n\n"),
        edited(&[["(2.0)", "2"], ["9.0", "9"], ["0.5", "5e-1"]]),
        edited(&[
            ["(2.0)", "Speed(2.0,)"],
            ["(max: 7)", "Health(max: 7,)"],
            [r#""Sleepy": ()"#, r#""Sleepy": Sleepy"#],
        ]),
        edited(&[["max: 10, regen: 0.5", "regen: 0.5, max: 0xA"], [r#"["Sleepy"]"#, "Sleepy"]]),
        edited(&[
            [r#"{"Weapon": (damage: 4)}"#, "(Weapon: (damage: 4))"],
            [r#""goblin": ("#, "goblin: Prefab("],
        ]),
        edited(&[[r#"base: "goblin""#, r#"base: Some("goblin")"#]]),
    ] {
        assert_eq!(archer(&text), archer(UNITS), "{text}");
    }
}

#[test]
fn a_command_spawns_by_name_and_an_unknown_name_is_reported() {
    let mut world = world_with(UNITS);
    world.run(|mut commands: Deferred<Game>| {
        commands.spawn_prefab("goblin", Speed(9.0));
        commands.spawn_prefab(String::from("gobiln"), ());
    });
    assert!(world.query::<&Speed>().iter().eq([&Speed(9.0)]));
    let report = world.take_report().into_result().unwrap_err().to_string();
    assert!(report.contains("there is no prefab `gobiln`; the nearest is `goblin`"), "{report}");
}

#[test]
fn a_newtype_s_own_name_makes_no_difference_to_an_override() {
    let mut world = world_with(
        r#"{
            "a": (components: {"Mood": Mood(Wary(range: 1, patience: 7))}),
            "b": (base: "a", components: {"Mood": Mood(Wary(range: 2))}),
        }"#,
    );
    let unit = world.spawn_prefab("b", ()).unwrap();
    assert_eq!(world.get(unit), Some(&Mood(Temper::Wary { range: 2, patience: 7 })));
}

#[test]
fn line_endings_do_not_reach_a_text_that_spans_lines() {
    for ending in ["\r\n", "\r"] {
        let file = "// Note\n{\"a\": (components: {\"Unordered\": (tags: [\"two\nlines\"])})}";
        let mut world = world_with(&file.replace('\n', ending));
        let unit = world.spawn_prefab("a", ()).unwrap();
        assert!(world.get::<Unordered>(unit).unwrap().tags.contains("two\nlines"));
    }
}

#[test]
fn a_spawn_after_a_clear_says_to_load_again() {
    let mut world = world_with(UNITS);
    world.clear();
    assert!(
        world.spawn_prefab("bow", ()).unwrap_err().to_string().ends_with("load the files again")
    );
}
