//! What a restore keeps and reports, where a replay has handed out the same ids again.

use std::collections::BTreeMap;

use ecs_core::prelude::*;

#[derive(Component, Clone)]
#[component(track)]
struct Health(u32);
/// Different for every entity that is ever spawned, in any replay.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Serial(u32);
#[derive(Component, Debug, PartialEq)]
#[component(no_clone)]
struct Sprite(u32);

world! { Game { components: [Health, Serial, Sprite] } }

fn new_world() -> World<Game> {
    World::builder().build().unwrap()
}

#[test]
fn a_kept_value_never_moves_to_another_entity() {
    let mut world = new_world();
    let tree = world.spawn(Sprite(0));
    let before = world.snapshot();
    let knight = world.spawn(Sprite(1));
    let with_knight = world.snapshot();
    world.restore(&before).unwrap();
    let rat = world.spawn(Sprite(2));
    let with_rat = world.snapshot();
    world.restore(&with_rat).unwrap();
    assert_eq!((rat, world.get(rat)), (knight, Some(&Sprite(2))));

    let restored = world.restore_and_report(&with_knight).unwrap();
    assert_eq!((world.get::<Sprite>(knight), world.get(tree)), (None, Some(&Sprite(0))));
    assert_eq!(
        [restored.despawned(), restored.spawned(), restored.removed::<Sprite>()],
        [[rat]; 3]
    );

    let mut other = new_world();
    let stranger = other.spawn(Sprite(3));
    other.restore(&before).unwrap();
    assert_eq!((stranger, other.get::<Sprite>(tree)), (tree, None));
}

#[test]
fn a_report_lists_only_what_differs() {
    let mut world = new_world();
    let [hit, killed, disarmed, _] = [(); 4].map(|()| world.spawn(Health(9)));
    world.checkpoint();
    let snapshot = world.snapshot();
    for _ in 0..3 {
        world.get_mut::<Health>(hit).unwrap().0 = 1;
        world.despawn(killed);
        world.remove::<Health>(disarmed);
        world.insert(hit, Disabled).unwrap();
        let bullet = world.spawn((Health(1), Serial(0)));
        let restored = world.restore_and_report(&snapshot).unwrap();
        assert_eq!((restored.despawned(), restored.spawned()), (&[bullet][..], &[killed][..]));
        assert_eq!(restored.changed::<Health>(), [hit, killed, disarmed]);
        assert_eq!(restored.added::<Health>(), [killed, disarmed]);
        assert_eq!(
            [restored.removed::<Health>(), restored.removed::<Disabled>()],
            [[bullet], [hit]]
        );
    }
}

#[test]
fn a_view_that_follows_the_reports_stays_equal_to_the_world() {
    type View = BTreeMap<Entity, (Serial, Option<u32>)>;
    let look = |world: &World<Game>| -> View {
        let all = world.query::<(Entity, &Serial, Option<&Health>)>();
        all.iter()
            .map(|(id, serial, health)| (id, (*serial, health.map(|health| health.0))))
            .collect()
    };
    let (mut world, mut rng) = (new_world(), fastrand::Rng::with_seed(4));
    let mut ring = [(); 4].map(|()| world.snapshot());
    for serial in 0..4000 {
        let entity = rng.choice(Vec::from_iter(world.entities())).unwrap_or(Entity::DANGLING);
        let snapshot = &mut ring[rng.usize(..4)];
        match rng.u8(..9) {
            0 | 1 => _ = world.spawn((Serial(serial), Sprite(serial))),
            2 => _ = world.despawn(entity),
            3 | 4 => _ = world.insert(entity, Health(serial)),
            5 => _ = world.remove::<Health>(entity),
            6 => _ = world.checkpoint(),
            7 => world.snapshot_into(snapshot),
            _ => {
                let (mut view, had) = (look(&world), world.query::<&Sprite>().count());
                let restored = world.restore_and_report(snapshot).unwrap();
                for id in restored.removed::<Health>() {
                    view.get_mut(id).unwrap().1 = None;
                }
                restored.despawned().iter().for_each(|id| _ = view.remove(id).unwrap());
                for &id in restored.spawned() {
                    assert!(view.insert(id, (*world.get(id).unwrap(), None)).is_none());
                }
                for &id in restored.changed::<Health>() {
                    view.get_mut(&id).unwrap().1 = Some(world.get::<Health>(id).unwrap().0);
                }
                assert_eq!(view, look(&world));
                let sprites = world.query::<(&Serial, &Sprite)>();
                assert!(sprites.iter().all(|(serial, sprite)| serial.0 == sprite.0));
                assert_eq!(sprites.count(), had - restored.removed::<Sprite>().len());
            }
        }
    }
}
