//! Files that are cut, altered or hostile.

use ecs_core::save::{Format, SaveError, SaveErrorKind::*};
use ecs_relations::prelude::*;
use ecs_test_support::check;
use proptest::prelude::*;
use serde::{Deserialize, Serialize};

use crate::game::*;

/// Loads and merges `file` into a busy world, which is left either sound and usable, or unchanged.
fn try_file(file: &[u8]) -> Result<(), SaveError> {
    let (mut world, mut schedule) = small_world();
    let mut result = Ok(());
    for is_merge in [true, false] {
        let before = (world.checksum(), describe(&world));
        result = if is_merge {
            world.merge_from_slice(file).map(drop)
        } else {
            world.load_from_slice(file)
        };
        if result.is_err() {
            assert_eq!((world.checksum(), describe(&world)), before);
        }
    }
    let mut rng = fastrand::Rng::with_seed(0);
    (0..10).for_each(|_| step(&mut world, &mut schedule, &mut rng));
    schedule.run(&mut world).into_result().unwrap();
    describe(&world);
    result
}

/// Gives an altered binary file the length and checksum that fit it.
fn reseal(mut file: Vec<u8>) -> Vec<u8> {
    let end = file.len() - 4;
    file[12..20].copy_from_slice(&(end as u64 - 20).to_le_bytes());
    let checksum = crc32fast::hash(&file[..end]);
    file[end..].copy_from_slice(&checksum.to_le_bytes());
    file
}

#[test]
fn a_cut_at_any_byte_and_any_flipped_bit_of_a_binary_file_is_refused() {
    let mut world = small_world().0;
    let before = (world.checksum(), describe(&world));
    for file in crate::fixtures::FILES {
        for len in 0..file.trim_ascii_end().len() {
            assert_eq!(world.load_from_slice(&file[..len]).unwrap_err().kind(), Damaged, "{len}");
        }
    }
    let binary = [0, 2].map(|at| crate::fixtures::FILES[at]);
    for (file, at) in binary.into_iter().flat_map(|file| (0..file.len()).map(move |at| (file, at)))
    {
        let mut file = file.to_vec();
        file[at] ^= 1 << (at % 8);
        assert!(
            matches!(world.load_from_slice(&file).unwrap_err().kind(), Damaged | NewerFormat),
            "{at}"
        );
    }
    assert_eq!((world.checksum(), describe(&world)), before);
}

#[test]
fn a_mutated_file_loads_soundly_or_is_refused() {
    let edits = prop::collection::vec((any::<prop::sample::Index>(), any::<u8>(), 0..4), 1..4);
    check(7, 600, &(0..4usize, edits), |(fixture, edits)| {
        let (mut file, is_binary) = (crate::fixtures::FILES[fixture].to_vec(), fixture % 2 == 0);
        for (at, byte, kind) in edits {
            let at = 20 + at.index(file.len() - 25);
            // Text mostly gets a digit for a digit, so that it still parses.
            let digit =
                (at..file.len()).find(|&at| file[at].is_ascii_digit()).filter(|_| !is_binary);
            match (kind, digit) {
                (0, _) => _ = file.remove(at),
                (_, Some(at)) => file[at] = b'0' + byte % 10,
                (1, None) => file.insert(at, byte),
                (_, None) => file[at] = byte % [4, 255][kind as usize % 2],
            }
        }
        _ = try_file(&if is_binary { reseal(file) } else { file });
    });
}

#[test]
fn each_fault_is_named_with_its_type_entity_and_line() {
    let cases = [
        (r#""1v1": {}, "1v2": {}"#, Repeated, "entity 1v2: its index is repeated"),
        (
            r#""1v1": {"Frozen": (), "Frozen": ()}"#,
            Repeated,
            "`Frozen` of entity 1v1: it is there twice",
        ),
        (
            r#""4294967294v1": {}"#,
            OverLimit,
            "entity 4294967294v1: its index is not below 33554432",
        ),
        (r#""1v0": {}"#, BadValue, "generation is not zero"),
        (
            r#""1v1": {"Helth": ()}"#,
            UnknownType,
            "`Helth` of entity 1v1: the world saves no such type",
        ),
        (r#""1v1": {"Health": (now: 1)}"#, BadValue, "rate"),
        (
            r#""1v1": {"Health": (now: 1, rate: 1, max: 2)}"#,
            BadValue,
            "`Health` of entity 1v1: the type has no field `max`",
        ),
        (
            r#""1v1": {"Mind": Idle}"#,
            UnknownVersion,
            "the save has version 1, and this build has 3",
        ),
        (r#""1v1": {"Knows": (["1v1", "1v1"])}"#, BadValue, "lists 1v1 twice"),
        (
            r#""1v1": {"Parent": ("0v1")}"#,
            Refused,
            "the `Parent` of entity 1v1 links to 0v1, which does not link back",
        ),
        (r#""1v1": {"Parent": ("7v1")}"#, Refused, "links to 7v1, which is dead or missing"),
        (
            r#""1v1": {"Parent": ("1v1"), "Children": (["1v1"])}"#,
            Refused,
            "the `Parent` of entity 1v1 is part of a cycle",
        ),
        (r#""1v1": {"Frozen" ()}"#, Damaged, "olon"),
    ];
    for (entities, kind, cause) in cases {
        let error = try_file(
            format!("(format: 1, entities: {{\n\"0v1\": {{}},\n{entities}\n}})").as_bytes(),
        )
        .unwrap_err();
        assert_eq!((error.kind(), error.line()), (kind, Some(3)), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_newer_format_is_refused_as_such() {
    let mut binary = crate::fixtures::FILES[0].to_vec();
    binary[8] = 3;
    for file in [&binary[..], b"(format: 3)", b"(planets: [1], format: 3)"] {
        assert_eq!(try_file(file).unwrap_err().kind(), NewerFormat);
    }
}

#[test]
fn huge_numbers_in_the_replay_state_are_refused() {
    for state in [
        "ids: (free: [\"4000000000v2\"])",
        "ids: (retired: [4000000000])",
        "ids: (empty_pages: [4000000000])",
        "ids: (kinds: [(0, [], [60000000])])",
        "tick: 18446744073709551615",
        "events: [(\"Hurt\", 18446744073709551615, 0)]",
    ] {
        assert!(try_file(format!("(format: 1, state: ({state}))").as_bytes()).is_err(), "{state}");
    }
    for runs in
        ["(0, 4000000000, 2)", "(4294967295, 1, 2)", "(0, 1, 0)", "(4294967290, 3, 2), (9, 9, 2)"]
    {
        let file = format!("(format: 2, state: (ids: (free: [{runs}])))");
        assert!(try_file(file.as_bytes()).is_err(), "{runs}");
    }
}

#[test]
fn runs_of_removals_are_cut_to_the_limit_of_their_log() {
    let runs = r#"("0v1", 4294967295), "#.repeat(100);
    let file = format!(
        r#"(format: 2, state: (tracked: [(name: "Health", ages: [], removals: 0, removed: [{runs}("7v3", 2)])]))"#
    );
    let mut world = builder().removed_limit::<Health>(3).build().unwrap();
    world.load(file.as_bytes()).unwrap();
    let removed = world.run(|mut gone: Removed<Health>| Vec::from_iter(gone.read()));
    assert_eq!(format!("{removed:?}"), "[4294967294v1, 7v3, 8v3]");
}

#[derive(Component, Serialize, Deserialize)]
struct Nest(Vec<Nest>);
#[derive(Component, Serialize, Deserialize)]
struct Voids(Vec<()>);

world! { Hollow { components: [Nest, Voids] } }

#[test]
fn nesting_and_lengths_are_bounded_by_adjustable_limits() {
    let world = |depth, empty| {
        let builder = World::<Hollow>::builder()
            .save_limits(|limits| (limits.max_depth, limits.max_empty_values) = (depth, empty));
        builder.build().unwrap()
    };
    let mut roomy = world(200, 1000);
    roomy.spawn((
        (0..90).fold(Nest(Vec::new()), |inner, _| Nest(vec![inner])),
        Voids(vec![(); 100]),
    ));
    for format in FORMATS {
        let file = roomy.save_to_vec(format).unwrap();
        roomy.load_from_slice(&file).unwrap();
        assert_eq!(world(128, 1000).load_from_slice(&file).unwrap_err().kind(), OverLimit);
    }
    assert_eq!(
        world(200, 99)
            .load_from_slice(&roomy.save_to_vec(Format::Binary).unwrap())
            .unwrap_err()
            .kind(),
        OverLimit
    );

    let mut plain = World::<Hollow>::builder().build().unwrap();
    let abyss = format!("(format: 1, entities: {{\"0v1\": {{\"Nest\": {}", "([".repeat(100_000));
    assert!(plain.load_from_slice(abyss.as_bytes()).is_err());

    // A number, saved where the length of a list is expected.
    #[derive(Component, Serialize, Deserialize)]
    struct Claim(u64);
    world! { Liar { components: [#[name = "Voids"] Claim] } }
    let mut liar = World::<Liar>::builder().build().unwrap();
    liar.spawn(Claim(u64::from(u32::MAX)));
    assert_eq!(
        plain.load_from_slice(&liar.save_to_vec(Format::Binary).unwrap()).unwrap_err().kind(),
        OverLimit
    );

    let mut deep = World::<Hollow>::builder().build().unwrap();
    deep.spawn((0..90).fold(Nest(Vec::new()), |inner, _| Nest(vec![inner])));
    assert_eq!(deep.save_to_vec(Format::Binary).unwrap_err().kind(), OverLimit);
}

#[test]
fn a_saved_remainder_of_a_fixed_step_is_under_one_step() {
    let file = r#"(format: 1, state: (systems: [
        (system: "step of slow", reads: None, value: 18446744073709551615, is_awaited: true),
    ]))"#;
    let (mut world, mut schedule) = (new_world(), new_schedule());
    world.load(file.as_bytes()).unwrap();
    schedule.run(&mut world).into_result().unwrap();
    // Each step spawns one.
    assert_eq!(world.len(), 1);
}

#[test]
fn hints_on_free_ids_that_contradict_the_entities_hand_out_no_live_id() {
    for ids in [
        "retired: [0, 1, 70]",
        r#"free: ["0v9", "64v3"]"#,
        "kinds: [(1, [0, 0], [0, 1, 1]), (2, [1], [0]), (1, [], [0])]",
        "kinds: [(0, [], [0, 5])], empty_pages: [0, 1, 5, 5]",
    ] {
        let file = format!(
            r#"(format: 1, entities: {{"0v1": {{}}, "64v1": {{}}}}, state: (ids: ({ids})))"#
        );
        let mut world = new_world();
        world.load(file.as_bytes()).unwrap();
        let mut all: Vec<Entity> = world.entities().collect();
        all.extend((0..400).map(|_| world.spawn(())));
        all.sort_unstable();
        assert!(world.entities().eq(all), "{ids}");
    }
}
