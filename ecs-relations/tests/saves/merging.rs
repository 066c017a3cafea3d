//! Chosen entities, merges, and references that lead outside them.

use std::sync::{Arc, Mutex};

use ecs_core::save::SaveErrorKind;
use ecs_relations::prelude::*;

use crate::game::*;

fn chased(world: &World<Game>, entity: Entity) -> Entity {
    let Some(&Mind::Chase(target)) = world.get(entity) else { panic!("{}", world.debug(entity)) };
    target
}

#[test]
fn each_merge_refers_to_its_own_members_and_never_to_a_bystander() {
    for format in FORMATS {
        let mut source = random_world(1, 60).0;
        let [unsaved, dead] = [source.spawn(()), source.spawn(())];
        let root =
            source.spawn((Parent(unsaved), Mind::Chase(dead), Knows([dead, unsaved].into())));
        let second = source.spawn((Parent(root), Mind::Chase(unsaved)));
        let first = source.spawn((Mind::Chase(second), Prefab));
        source.insert_links::<Children>(root, 0, [first]).unwrap();
        source.despawn(dead);
        let mut file = Vec::new();
        source.save_entities([first, root, second, root], &mut file, format).unwrap();

        let mut busy = random_world(1, 70).0;
        let (len, tally) = (busy.len(), busy.resource::<Tally>().clone());
        for _ in 0..2 {
            let map = busy.merge(&file[..]).unwrap();
            let [root, first, second] = [root, first, second].map(|old| map.get(old).unwrap());
            assert!(busy.links::<Children>(root).eq([first, second]));
            assert_eq!(
                [root, first, second].map(|entity| chased(&busy, entity)),
                [Entity::DANGLING, second, Entity::DANGLING]
            );
            assert!(
                !busy.has::<Parent>(root) && !busy.has::<Knows>(root) && busy.has::<Prefab>(first)
            );
        }
        assert_eq!(
            (busy.len(), busy.resource(), busy.check_relations()),
            (len + 6, &tally, Ok(()))
        );

        // Loaded under their own ids, they do not come to name what is spawned later.
        busy.load_from_slice(&file).unwrap();
        busy.spawn_batch((0..2000).map(|_| ()));
        assert_eq!(
            [root, first, second].map(|entity| busy.is_alive(chased(&busy, entity))),
            [false, true, false]
        );
        assert_eq!(
            source.save_entities_to_vec([dead], format).unwrap_err().kind(),
            SaveErrorKind::Dead
        );
    }
}

#[test]
fn a_file_to_merge_may_give_either_side_of_a_relation() {
    let file = br#"(format: 1, entities: {
        "1v1": {"Children": (["3v1"]), "Owners": ([("3v1", 7)])},
        "2v1": {"Parent": ("1v1")},
        "3v1": {"Holdings": ([("2v1", 9)])},
    })"#;
    let mut world = new_world();
    let map = world.merge_from_slice(file).unwrap();
    let [a, b, c] =
        [1, 2, 3].map(|index| map.get(Entity::from_bits(index << 32 | 1).unwrap()).unwrap());
    assert!(world.links::<Children>(a).eq([c, b]) && world.links::<Holdings>(c).eq([b, a]));
    assert_eq!(
        [(a, c), (b, c)].map(|(holder, target)| world.link_data::<Owners>(holder, target)),
        [Some(&7), Some(&0)]
    );
    assert_eq!(world.check_relations(), Ok(()));

    let quarrel = br#"(format: 1, entities: {"1v1": {"Children": (["3v1"])}, "2v1": {}, "3v1": {"Parent": ("2v1")}})"#;
    assert_eq!(world.merge_from_slice(quarrel).unwrap_err().kind(), SaveErrorKind::Refused);
    let mut small = builder().entity_limit(2).build().unwrap();
    assert_eq!(
        (small.merge_from_slice(file).unwrap_err().kind(), small.len()),
        (SaveErrorKind::OverLimit, 0)
    );
}

#[test]
fn hooks_hear_of_a_load_and_a_merge_but_not_of_one_that_fails() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let record = |what: &'static str| {
        let log = log.clone();
        move |hook: &mut Hook<Game>| {
            hook.world().check_relations().unwrap();
            log.lock().unwrap().push((what, hook.cause()));
        }
    };
    let [came, went, linked] = ["came", "went", "linked"].map(record);
    let builder = builder()
        .on_insert(move |hook, _: &Frozen| came(hook))
        .on_remove(move |hook, _: &Frozen| went(hook));
    let mut world = builder.on_link::<Parent>(move |hook, _, _| linked(hook)).build().unwrap();
    let file = br#"(format: 1, entities: {"0v1": {"Frozen": (), "Children": (["1v1"])}, "1v1": {"Parent": ("0v1")}})"#;
    world.merge_from_slice(file).unwrap();
    world
        .load_from_slice(br#"(format: 1, entities: {"0v1": {"Frozen": (), "Parent": ("0v1")}})"#)
        .unwrap_err();
    world.load_from_slice(file).unwrap();
    assert_eq!(
        *log.lock().unwrap(),
        ["came", "linked", "went", "came", "linked"].map(|what| (what, Cause::Load))
    );
}

#[test]
fn an_id_that_would_not_be_remapped_stops_the_save() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Inner(Entity);
    #[derive(Component, serde::Serialize, serde::Deserialize)]
    struct Forgetful(Entity, Inner);

    world! { Small { components: [Forgetful] } }
    let mut world = World::<Small>::builder().build().unwrap();
    let entity = world.spawn(());
    world.insert(entity, Forgetful(entity, Inner(entity))).unwrap();
    for format in FORMATS {
        let error = world.save_to_vec(format).unwrap_err().to_string();
        assert!(
            error.starts_with("`Forgetful` of entity 0v1") && error.contains("#[entities]"),
            "{error}"
        );
    }
}

#[test]
fn a_resource_that_the_file_lacks_names_no_bystander() {
    let mut world = new_world();
    let leader = Some(world.spawn(Frozen));
    *world.resource_mut() = Tally { sum: 7, leader };
    world.load(&br#"(format: 1, entities: {"0v1": {}})"#[..]).unwrap();
    assert_eq!(*world.resource::<Tally>(), Tally { sum: 7, leader: Some(Entity::DANGLING) });
}

#[test]
fn ids_in_variants_maps_and_options_name_the_merged_copies() {
    for format in FORMATS {
        let mut world = new_world();
        let [friend, stranger] = [(); 2].map(|()| world.spawn(Frozen));
        let options = [(friend, (1, 0.0)), (stranger, (2, 0.0))].into();
        let thinker = world.spawn(Mind::Weigh { options, fallback: Some(friend) });
        let file = world.save_entities_to_vec([thinker, friend], format).unwrap();
        let copies = world.merge_from_slice(&file).unwrap();
        let Some(Mind::Weigh { options, fallback }) = world.get(copies.get(thinker).unwrap())
        else {
            panic!("the copy has lost its mind");
        };
        assert!(options.keys().copied().eq([copies.get(friend).unwrap(), Entity::DANGLING]));
        assert_eq!(*fallback, copies.get(friend));
    }
}

#[test]
fn an_instantiate_that_is_refused_late_changes_no_checksum_and_no_later_id() {
    let mut refused = 0;
    for seed in 0..40 {
        let [mut world, mut twin] = [(); 2].map(|()| {
            let mut world = builder_with_limit().build().unwrap();
            let mut rng = fastrand::Rng::with_seed(seed);
            let all: Vec<Entity> =
                world.spawn_batch((0..rng.usize(..200)).map(|_| Frozen)).collect();
            all.into_iter().filter(|_| rng.bool()).for_each(|entity| _ = world.despawn(entity));
            world
        });
        let stamp = |world: &mut World<Game>| {
            let [a, b, c] = [(); 3].map(|()| world.spawn(()));
            let prefab = world.spawn(Knows([a, b].into()));
            world.spawn_batch((0..seed * 3).map(|_| (Parent(prefab), Mind::Idle)));
            (prefab, c)
        };
        let (prefab, third) = stamp(&mut world);
        stamp(&mut twin);
        refused += usize::from(world.instantiate(prefab, Knows([third].into())).is_err());
        assert_eq!(world.checksum(), twin.checksum());
        for _ in 0..3 {
            assert_eq!(world.clone_entity(prefab).unwrap(), twin.clone_entity(prefab).unwrap());
            assert!(world.spawn_batch([(); 70]).eq(twin.spawn_batch([(); 70])));
        }
        assert_eq!(describe(&world), describe(&twin));
    }
    assert_eq!(refused, 40);
}

fn builder_with_limit() -> WorldBuilder<Game> {
    World::builder()
        .resource(Tally::default())
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
        .relation(ManyToMany::<Owners, Holdings>::new())
        .relation(ToMany::<Knows>::new().limit(2))
}
