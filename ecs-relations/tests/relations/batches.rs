//! `link_batch`, against the same links made one call at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use ecs_relations::LinkError;
use ecs_relations::prelude::v2::*;

#[derive(EntityLink)]
struct Parent(Entity);
#[derive(EntityLinks)]
struct Children(Links);
#[derive(EntityLinks)]
struct Friends(Links);
#[derive(Component)]
struct Unrelated;
#[derive(EntityLink)]
struct Wields(Entity);
#[derive(EntityLink)]
struct WieldedBy(Entity);

world! { Game { components: [Parent, Children, Friends, Unrelated] } }
world! { Armoury { components: [Wields, WieldedBy, Unrelated] } }

type Heard = Arc<Mutex<Vec<(bool, Entity, Entity)>>>;

/// With `hooks` 1 only another type has a hook, and with 2 the far side of the links has.
fn world(limit: usize, hooks: u32) -> (World<Game>, Heard) {
    let mut builder = World::builder()
        .relation(OneToMany::<Parent, Children>::new().limit(limit))
        .relation(ManyToMany::<Friends, Friends>::new().limit(limit));
    let heard = Heard::default();
    let note = |is_link| {
        let heard = heard.clone();
        move |_: &mut Hook<'_, Game>, holder, target| {
            heard.lock().unwrap().push((is_link, holder, target))
        }
    };
    if hooks >= 1 {
        builder = builder.on_insert::<Unrelated>(|_, _| {});
    }
    if hooks == 2 {
        builder = builder.on_link::<Children>(note(true)).on_unlink::<Children>(note(false));
    }
    let mut world = builder.build().unwrap();
    let ids: Vec<_> = (0..40).map(|_| world.spawn(())).collect();
    world.despawn(ids[7]);
    (world, heard)
}

#[test]
fn a_batch_makes_and_refuses_the_same_links_as_single_calls_and_hooks_hear_the_same() {
    for (limit, hooks, len) in [
        (usize::MAX, 0, 200),
        (usize::MAX, 1, 64),
        (usize::MAX, 2, 200),
        (3, 0, 33),
        (3, 2, 200),
        (3, 0, 0),
    ] {
        let [(mut batched, heard), (mut single, expected)] = [(); 2].map(|()| world(limit, hooks));
        let mut rng = fastrand::Rng::with_seed(len);
        let mut id = || batched.entity_at(rng.u32(..40)).unwrap_or(Entity::DANGLING);
        let pairs: Vec<_> = (0..len).map(|_| (id(), id())).collect();
        let mut each = |link: fn(&mut World<Game>, Entity, Entity) -> Result<(), LinkError>| {
            let refusal =
                |(at, &(holder, target))| Some((at, link(&mut single, holder, target).err()?));
            pairs.iter().enumerate().filter_map(refusal).collect::<Vec<_>>()
        };
        let refused = each(World::set_link::<Parent>);
        assert_eq!(refused.is_empty(), len == 0);
        assert_eq!(batched.link_batch::<Parent>(pairs.clone()), refused);
        let refused = each(|world, holder, target| world.add_links::<Friends>(holder, [target]));
        assert_eq!(batched.link_batch::<Friends>(pairs.clone()), refused);

        assert_eq!(batched.check_relations(), Ok(()));
        for id in single.entities() {
            assert_eq!(batched.debug(id).to_string(), single.debug(id).to_string());
        }
        assert_eq!(*heard.lock().unwrap(), *expected.lock().unwrap());
        assert_eq!(heard.lock().unwrap().is_empty(), hooks < 2);
    }
}

fn armoury() -> (World<Armoury>, Heard) {
    let heard = Heard::default();
    let note = |is_insert| {
        let heard = heard.clone();
        move |hook: &mut Hook<'_, Armoury>, by: &WieldedBy| {
            heard.lock().unwrap().push((is_insert, hook.entity(), by.0))
        }
    };
    let builder = World::builder().relation(OneToOne::<Wields, WieldedBy>::new());
    let builder = builder.on_insert(note(true)).on_remove(note(false));
    (builder.on_insert::<Unrelated>(|_, _| {}).build().unwrap(), heard)
}

#[test]
fn hooks_see_each_value_of_a_component_that_comes_goes_and_comes_again_in_one_batch() {
    let (mut world, heard) = armoury();
    let [knight, squire, sword, axe] = [(); 4].map(|()| world.spawn(()));
    assert_eq!(world.link_batch::<Wields>([(knight, sword), (knight, axe), (squire, sword)]), []);
    heard.lock().unwrap().retain(|&(_, weapon, _)| weapon == sword);
    assert_eq!(
        *heard.lock().unwrap(),
        [(true, sword, knight), (false, sword, knight), (true, sword, squire)]
    );
}

#[test]
fn a_batch_with_hooks_changes_nothing_if_its_iterator_panics() {
    let (mut world, _) = armoury();
    let ids: Vec<_> = (0..100).map(|_| world.spawn(())).collect();
    let pairs = || (0..).map(|at| (ids[at], ids[at + 1]));
    assert!(catch_unwind(AssertUnwindSafe(|| world.link_batch::<Wields>(pairs()))).is_err());
    let tags = pairs().map(|(id, _)| (id, Unrelated));
    assert!(catch_unwind(AssertUnwindSafe(|| world.insert_batch(tags))).is_err());
    assert!(!ids.iter().any(|&id| world.has::<Wields>(id) || world.has::<Unrelated>(id)));
}
