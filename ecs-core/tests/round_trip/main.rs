//! What is saved or sent comes back the same, or is refused at once.

#[macro_use]
mod random;
mod shapes;

use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::fmt::Debug;

use ecs_core::ext::{WireCodec, WireType};
use ecs_core::prelude::*;
use ecs_core::save::{Format, Limits, SaveError, SaveErrorKind, Saveable};
use fastrand::Rng;
use glam::{IVec2, Mat4, Quat, Vec3};
use random::{Random, any};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use shapes::*;
use uuid::Uuid;

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(name = "Held")]
struct Held<T>(T);

trait Shape: Random + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Random + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static> Shape for T {}

/// What a format does with the values of a shape.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Kept,
    /// Some are kept, and some refused.
    Mixed,
    Refused,
}

/// The `Debug` text, which the library does not use. Hash tables print in any order, so for a value
/// with one the lines are sorted.
fn look<T: Debug>(value: &T) -> Vec<String> {
    let mut lines: Vec<String> = format!("{value:#?}").lines().map(String::from).collect();
    if ["Hash", "Heap", "AsPairs"].iter().any(|name| std::any::type_name::<T>().contains(name)) {
        lines.sort();
    }
    lines
}

fn assert_names_the_type(error: &SaveError) {
    assert_eq!(error.kind(), SaveErrorKind::Unsaveable, "{error}");
    assert!(error.to_string().starts_with("`Held"), "{error}");
}

fn is_sent<S: Stores<Held<T>>, T: Shape>(codec: &mut WireCodec, value: &Held<T>) -> bool {
    let (of, mut bytes) = (WireType::component::<S>(), vec![7]);
    let sent = codec.encode(&of, value, &mut bytes);
    match &sent {
        Ok(()) => assert_eq!(look(&codec.decode(&of, &bytes[1..]).unwrap()), look(value)),
        Err(error) => {
            assert_names_the_type(error);
            assert_eq!(bytes, [7]);
        }
    }
    sent.is_ok()
}

/// Adds values to a world one by one, so that each is tried after others of its type. Those that are
/// refused are taken out again.
fn fate_in<S: Stores<Held<T>> + Saveable, T: Shape>(format: Format) -> Fate {
    let [mut world, mut loaded] = [(); 2].map(|()| World::<S>::builder().build().unwrap());
    let (mut rng, mut codec) = (Rng::with_seed(12), WireCodec::new(Limits::default()));
    let mut outcomes = BTreeSet::new();
    for _ in 0..60 {
        let value = Held(any::<T>(&mut rng));
        let entity = world.spawn(value.clone());
        let saved = world.save_to_vec(format);
        outcomes.insert(saved.is_ok());
        if format == Format::Binary {
            assert_eq!(is_sent::<S, T>(&mut codec, &value), saved.is_ok(), "{value:?}");
        }
        match saved {
            Ok(file) => {
                loaded.load_from_slice(&file).unwrap_or_else(|error| panic!("{value:?}: {error}"));
                assert_eq!(look(loaded.get::<Held<T>>(entity).unwrap()), look(&value));
            }
            Err(error) => {
                assert_names_the_type(&error);
                assert_eq!(error.entity(), Some(entity));
                world.despawn(entity);
            }
        }
        if world.len() > 3 {
            world.clear();
        }
    }
    match Vec::from_iter(outcomes)[..] {
        [true] => Fate::Kept,
        [false] => Fate::Refused,
        _ => Fate::Mixed,
    }
}

/// Each row is a test: a shape, and its fate in the binary form and on the wire, and then in RON.
macro_rules! fates {
    ($($test:ident: $shape:ty => $binary:ident $ron:ident;)*) => {$(
        #[test]
        fn $test() {
            world! { One { components: [Held<$shape>] } }
            let fates = [Format::Binary, Format::Ron].map(fate_in::<One, $shape>);
            assert_eq!(fates, [Fate::$binary, Fate::$ron]);
        }
    )*};
}

fates! {
    numbers_are_kept: ((u128, i128), ((f32, f64), (u64, i8))) => Kept Kept;
    text_is_kept: (String, Vec<char>) => Kept Kept;
    options_and_units_are_kept: (Option<Option<()>>, Result<Vec<()>, Option<u8>>) => Kept Kept;
    library_types_are_kept: ((Vec3, Quat), (Mat4, Uuid)) => Kept Kept;
    standard_types_are_kept: (std::time::Duration, (std::net::Ipv4Addr, std::ops::Range<i32>)) => Kept Kept;
    sets_are_kept: ((HashSet<u32>, BinaryHeap<i8>), (BTreeSet<Slot>, VecDeque<u8>)) => Kept Kept;
    compound_keys_are_kept: (HashMap<(i32, i32), u8>, (HashMap<IVec2, u8>, HashMap<[u8; 3], u8>)) => Kept Kept;
    struct_and_enum_keys_are_kept: (BTreeMap<Cell, u8>, (BTreeMap<Id, u8>, BTreeMap<Slot, Slot>)) => Kept Kept;
    plain_keys_are_kept: ((BTreeMap<bool, u8>, BTreeMap<char, ()>), (BTreeMap<i128, u8>, BTreeMap<String, u8>)) => Kept Kept;
    odd_keys_are_kept: ((BTreeMap<Option<u8>, u8>, BTreeMap<(), u8>), (BTreeMap<Vec<u8>, u8>, BTreeMap<Uuid, u8>)) => Kept Kept;
    nested_containers_are_kept: Vec<HashMap<BTreeMap<Cell, Id>, Option<HashSet<(u8, String)>>>> => Kept Kept;
    recursive_types_are_kept: Tree => Kept Kept;
    harmless_attributes_are_kept: ((Renamed, Defaults), (Transparent, SkipsLast)) => Kept Kept;
    variants_that_are_named_like_words_of_ron_are_kept: Amount => Kept Kept;
    faithful_helpers_are_kept: (AsText, AsPairs) => Kept Kept;

    a_field_that_is_skipped_for_its_value_needs_ron: SkipsIf => Mixed Kept;
    an_inner_tag_needs_ron: Tagged => Refused Kept;
    an_adjacent_tag_needs_ron: Adjacent => Refused Kept;
    an_untagged_enum_needs_ron: Untagged => Refused Kept;
    flatten_needs_ron: Flat => Refused Kept;
    nested_self_describing_shapes_need_ron: (Tagged, BTreeMap<Cell, Vec<(Untagged, Flat)>>) => Refused Kept;
    a_variant_after_a_skipped_one_needs_ron: Gait => Mixed Kept;
    such_a_variant_is_found_at_any_depth: BTreeMap<u8, Option<Gait>> => Mixed Kept;

    a_field_that_is_only_written_is_refused: WriteOnly => Refused Refused;
    a_field_that_is_only_read_is_refused: ReadOnly => Refused Refused;
    a_tuple_that_drops_its_end_is_refused: ShortTuple => Mixed Mixed;
    a_wide_number_inside_a_tag_is_refused: TaggedWide => Refused Mixed;
    a_variant_that_reads_as_another_is_refused: Ambiguous => Refused Mixed;
    fields_that_swap_names_are_refused: Crossed => Kept Mixed;
    a_helper_that_changes_the_value_is_refused: Lossy => Mixed Mixed;
    a_value_that_fails_its_own_check_is_refused: Percent => Mixed Refused;
    a_name_that_ron_cannot_write_is_refused: Spaced => Kept Refused;
}

#[derive(Resource, Serialize, Deserialize)]
struct Pace(Gait);
#[derive(Event, Serialize, Deserialize)]
struct Step(Gait);
#[derive(Event, Serialize, Deserialize)]
struct Beat;

world! {
    Game {
        components: [Held<HashMap<(i32, i32), u8>>, Held<Vec<()>>, Held<BTreeMap<Cell, Cell>>],
        resources: [Pace],
        events: [Step, Beat],
    }
}

fn builder() -> WorldBuilder<Game> {
    World::builder().resource(Pace(Gait::Idle))
}

#[test]
fn a_file_with_tuple_keys_from_format_1_opens() {
    let mut world = builder().build().unwrap();
    let file = r#"(format: 1, entities: {"0v1": {"Held<HashMap<(i32,i32),u8>>": ({(1, -2): 3})}})"#;
    world.load(file.as_bytes()).unwrap();
    let tiles = world.query::<&Held<HashMap<(i32, i32), u8>>>();
    assert_eq!(tiles.single().unwrap().0, [((1, -2), 3)].into());
}

#[test]
fn an_unknown_field_is_noticed_in_a_key_and_under_one() {
    for map in ["{(x: 1, y: 2, z: 3): (x: 0, y: 0)}", "{(x: 1, y: 2): (z: [4], x: 0, y: 0)}"] {
        let file = format!(
            r#"(format: 2, entities: {{"0v1": {{"Held<BTreeMap<Cell,Cell>>": ({map})}}}})"#
        );
        let error = builder().build().unwrap().load(file.as_bytes()).unwrap_err();
        assert!(error.to_string().ends_with("the type has no field `z`"), "{error}");
    }
}

#[test]
fn resources_and_events_are_checked_too_and_the_old_file_stays() {
    let path = format!("{}/round-trip-{}", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let mut world = builder().build().unwrap();
    world.save_to_path(&path, Format::Binary).unwrap();
    let old = std::fs::read(&path).unwrap();
    let refusal =
        |world: &World<Game>| world.save_to_path(&path, Format::Binary).unwrap_err().to_string();

    world.send(Step(Gait::Idle));
    world.send(Step(Gait::Run));
    assert!(refusal(&world).starts_with("`Step`: it could not be read back"));
    world.resource_mut::<Pace>().0 = Gait::Walk;
    assert!(refusal(&world).starts_with("`Pace`: it would be read back as another value"));
    assert_eq!(std::fs::read(&path).unwrap(), old);
    std::fs::remove_file(path).unwrap();
}

#[test]
fn the_limit_on_empty_values_holds_for_a_whole_type_when_saving_too() {
    let steps: [fn(&mut World<Game>); 2] =
        [|world| _ = world.spawn(Held(vec![(); 3])), |world| (0..3).for_each(|_| world.send(Beat))];
    for add_three in steps {
        let mut world =
            builder().save_limits(|limits| limits.max_empty_values = 6).build().unwrap();
        (0..2).for_each(|_| add_three(&mut world));
        world.load_from_slice(&world.save_to_vec(Format::Binary).unwrap()).unwrap();
        add_three(&mut world);
        assert_eq!(world.save_to_vec(Format::Binary).unwrap_err().kind(), SaveErrorKind::OverLimit);
    }
}

#[test]
fn a_type_that_a_load_would_retire_is_not_saved() {
    let world = builder().retire("Pace", 1, |_, _, _: u8| {}).build().unwrap();
    let error = world.save_to_vec(Format::Ron).unwrap_err();
    assert!(
        error.to_string().starts_with("`Pace`: a load would hand it to the `retire`"),
        "{error}"
    );
}
