//! Bad files change nothing, and the error says where and why.

use crate::game::PrefabErrorKind::*;
use crate::game::*;

#[test]
fn each_mistake_is_named_with_its_line_its_prefab_and_the_likely_fix() {
    let mut world = world_with(UNITS);
    let reds = world.spawn(());
    world.resource_mut::<Prefabs>().bind("reds", reds);
    world.spawn_prefab("archer", ()).unwrap();
    let speed = r#""Speed": (2.0)"#;
    for (old, new, kind, line, message) in [
        ("(max: 7), ", "(max: 7) ", Syntax, 9, "a comma, or `}` for the `{` of line 9"),
        (
            "max: 7",
            "\nmx: 7",
            BadValue,
            10,
            "in `archer`: `Health.mx`: there is no field `mx`; the nearest is `max`",
        ),
        (
            "max: 7",
            "max: 7.5",
            BadValue,
            9,
            "`Health.max`: invalid type: floating point `7.5`, expected u32",
        ),
        ("max: 7", "max: 7, max: 8", BadValue, 9, "duplicate field `max`"),
        ("(max: 7)", "Weapon(max: 7)", BadValue, 9, "expected a `Health`, and not `Weapon`"),
        ("(max: 7)", r#"{"max": 7}"#, BadValue, 9, "expected fields"),
        (", regen: 0.5", "", BadValue, 6, "in `goblin`: `Health`: missing field `regen`"),
        ("damage: 4", "damage: 400", BadValue, 12, "in `archer`, part `bow`: `Weapon.damage`"),
        (speed, r#""Sped": 2"#, Unknown, 6, "there is no component `Sped`; the nearest is `Speed`"),
        (
            speed,
            r#""Speed": 2, "Speed": 3"#,
            Repeated,
            6,
            "the component `Speed` is already at units.ron:6",
        ),
        (speed, r#""Sprite": ()"#, Refused, 6, "`Sprite` is `transient`"),
        (speed, r#""Prefab": ()"#, Refused, 6, "added by the load"),
        (speed, r#""Faction": "@red""#, Unknown, 6, "no such name; the nearest is `reds`"),
        (speed, r#""Members": ["@reds"]"#, Refused, 6, "not `OnClone::Share`"),
        (speed, r#""Carries": ["@reds"]"#, Refused, 6, "owns its target"),
        (speed, r#""CarriedBy": ".""#, Refused, 6, "would close a cycle"),
        (
            r#""Weapon": (damage: 4)"#,
            r#""CarriedBy": "string""#,
            Refused,
            12,
            "more than 1 `CarriedBy`",
        ),
        (speed, r#""CarriedBy": "@reds""#, Refused, 6, "a part of the bound entity"),
        (speed, r#""Squad": "@reds""#, Refused, 6, "has a limit at its far end"),
        (speed, r#""Faction": "reds""#, Unknown, 6, "a bound name is written `@reds`"),
        (speed, r#""Faction": None"#, BadValue, 6, "expected an entity, as text in quotes"),
        (speed, r#""Faction": @reds"#, Syntax, 6, "a path goes in quotes"),
        (speed, r#""Walker": true"#, BadValue, 6, "it has no fields: write `()`"),
        (speed, r#""Mind": (temper: Calm, spare: null)"#, BadValue, 6, "write `None`"),
        (speed, r#""Mood": Temper::Calm"#, Syntax, 6, "without the name of its enum"),
        (speed, r#""Mood": Wary { range: 1 }"#, Syntax, 6, "go in round brackets"),
        (speed, r#""Unordered": (odds: {"a": 1, "a": 2})"#, Repeated, 6, "\"a\" is there twice"),
        (speed, r#""Unordered": (tags: ["C:\sprites"])"#, Syntax, 6, "for a backslash"),
        (speed, "parts: {}", Unknown, 6, "`parts` goes beside `components`"),
        (speed, "# fast", Syntax, 6, "▸# fast, \"Sleepy\": ()`; a comment starts with `//`"),
        (speed, "“Speed”: 2", Syntax, 6, "straight double quotes"),
        ("0.5", "0,5", Syntax, 6, "write a number as in `0.5`"),
        ("0.5", ".5", Syntax, 6, "write a number as in `0.5`"),
        ("0.5", "50%", Syntax, 6, "write a number as in `0.5`"),
        ("max: 10", "max = 10", Syntax, 6, "write `:` after a name"),
        (UNITS, "(components: {})", Syntax, 1, "a prefab needs a name"),
        (r#""archer""#, r#""bow""#, Repeated, 7, "the prefab `bow` is already at units.ron:2"),
        (
            r#"base: "goblin""#,
            r#"base: "gobiln""#,
            Unknown,
            8,
            "no prefab `gobiln`; the nearest is `goblin`",
        ),
        (
            r#"base: "goblin""#,
            r#"bsae: "goblin""#,
            Syntax,
            8,
            "no key `bsae`; the nearest is `base`",
        ),
        (r#"base: "goblin""#, "Speed: 2", Syntax, 8, "a component goes inside `components"),
        (r#"base: "goblin""#, r#"via: "CarriedBy""#, Syntax, 8, "only a part"),
        (
            r#""goblin": ("#,
            r#""goblin": (base: "archer", "#,
            Cycle,
            8,
            "`goblin` → `archer` → `goblin`",
        ),
        (r#"base: "bow""#, r#"base: "archer""#, Cycle, 12, "`archer` → `archer`"),
        (r#"["Sleepy"]"#, r#"["Weapon"]"#, Unknown, 10, "there is no `Weapon` to remove"),
        (
            r#"remove: ["Sleepy"]"#,
            r#"remove_parts: ["hat"]"#,
            Unknown,
            10,
            "no part `hat` to remove",
        ),
        (
            r#""bow", via: "CarriedBy""#,
            r#""bow""#,
            Unknown,
            12,
            "no part `bow` to override, and a new one needs a `via`",
        ),
        (
            r#""bow", via: "CarriedBy""#,
            r#""bow", via: "Faction""#,
            Refused,
            12,
            "would not be copied",
        ),
        (
            r#""bow", via: "CarriedBy""#,
            r#""bow", via: "Speed""#,
            Refused,
            12,
            "`Speed` is not a link",
        ),
        (r#"with: "bow""#, r#"with: "bwo""#, Unknown, 9, "`Aims`: the path `bwo` leads nowhere"),
        (r#"with: "bow""#, r#"with: "..""#, Unknown, 9, "root has no holder"),
        (r#""string""#, r#""a/b""#, Syntax, 4, "a part's name"),
        (UNITS, "// nothing", Syntax, 1, "the file is empty"),
        (UNITS, "[]", Syntax, 1, "expected prefabs by name"),
    ] {
        let error = refusal(&mut world, &edited(&[[old, new]]));
        assert!(error.to_string().contains(message), "{new}: {error}");
        assert_eq!(
            (error.kind(), error.file(), error.line()),
            (kind, Some("units.ron"), Some(line)),
            "{error}"
        );
    }
}

#[test]
fn a_path_to_a_part_that_a_variant_removes_names_both_prefabs() {
    let text = UNITS.replacen('{', r#"{"monk": (base: "archer", remove_parts: ["bow"]),"#, 1);
    let error = refusal(&mut new_game().0, &text).to_string();
    assert!(
        error.contains("units.ron:9: in `archer`") && error.contains("as `monk` uses it"),
        "{error}"
    );
}

#[test]
fn random_damage_is_loaded_or_refused_whole() {
    let (mut rng, mut world, mut taken) = (fastrand::Rng::with_seed(5), world_with(UNITS), 0);
    world.spawn_prefab("archer", ()).unwrap();
    let words = Vec::from_iter(UNITS.split_inclusive(['"', ',', '(', ')', '{', '}', ':']));
    for _ in 0..3000 {
        let mut words = words.clone();
        let [to, from] = [(); 2].map(|()| rng.usize(..words.len()));
        words[to] = if rng.u8(..4) == 0 { "" } else { words[from] };
        let before = world.checksum();
        match load(&mut world, &words.concat()) {
            Ok(_) => taken += 1,
            Err(error) => assert!(world.checksum() == before && error.line() > Some(0), "{error}"),
        }
    }
    assert!(taken > 100, "{taken}");
}
