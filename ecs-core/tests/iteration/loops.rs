//! The loops that write, over pages with every density of holes, and over a world of several regions.

use ecs_core::prelude::*;

#[derive(Component)]
#[component(track)]
struct Count(u32);
#[derive(Component)]
struct Bonus(u32);
#[derive(Component, Clone)]
struct Player;

world! { Game { components: [Count, Bonus, Player] } }

type Counting<'w> = Query<'w, (&'static mut Count, Option<&'static Bonus>, Has<Player>)>;

fn count((mut count, bonus, is_player): (ecs_core::Mut<'_, Count>, Option<&Bonus>, bool)) {
    if count.0 % 3 != 0 {
        count.0 += 1000 + bonus.map_or(0, |bonus| bonus.0) + u32::from(is_player);
    }
}

#[test]
fn each_loop_writes_each_match_once_and_marks_only_what_it_writes() {
    let loops: &[fn(Counting<'_>)] = &[
        |mut query| query.for_each(count),
        |mut query| query.for_each_unordered(count),
        |mut query| query.iter_mut().for_each(count),
        |mut query| {
            let mut items = query.iter_mut();
            // The first item is still in use while the rest are folded.
            let first = items.next();
            items.for_each(count);
            first.into_iter().for_each(count);
        },
        #[cfg(feature = "parallel")]
        |mut query| query.par_for_each(count),
    ];
    for (run, dead_in_100) in loops.iter().flat_map(|run| [0, 1, 5, 30, 90].map(|dead| (run, dead)))
    {
        let (mut world, mut rng) =
            (World::<Game>::builder().build().unwrap(), fastrand::Rng::with_seed(3));
        let ids: Vec<_> = world.spawn_batch((0..1000).map(Count)).collect();
        world.insert_batch((100..300).map(|at| (ids[at], Bonus(at as u32))));
        world.insert_each(ids[250..].iter().copied().step_by(41), Player);
        ids.iter().filter(|_| rng.u32(..100) < dead_in_100).for_each(|&id| _ = world.despawn(id));
        let before = world.checkpoint();
        run(world.query_filtered_mut());

        let changed = world.query::<()>().matching::<Changed<Count>>().since(before);
        for (at, id) in (0..).zip(ids).filter(|&(_, id)| world.is_alive(id)) {
            let bonus = if (100..300).contains(&at) { at } else { 0 };
            let added =
                if at % 3 == 0 { 0 } else { 1000 + bonus + u32::from(world.has::<Player>(id)) };
            assert_eq!(
                (world.get::<Count>(id).unwrap().0, changed.get(id).is_some()),
                (at + added, added != 0)
            );
        }
    }
}

#[test]
fn a_rare_type_is_found_in_any_region_as_it_comes_and_goes() {
    let mut world = World::<Game>::builder().build().unwrap();
    let ids: Vec<_> = world.spawn_batch((0..600_000).map(Bonus)).collect();
    let players = |world: &World<Game>| {
        let query = || world.query::<&Bonus>().matching::<With<Player>>();
        let (mut looped, mut stepped) = (Vec::new(), Vec::new());
        query().for_each(|bonus| looped.push(bonus.0));
        for bonus in query() {
            stepped.push(bonus.0);
        }
        assert_eq!((&looped, query().count()), (&stepped, stepped.len()));
        looped
    };
    let places = [0, 4095, 4096, 262_143, 262_144, 599_999];
    world.insert_each(places.map(|at| ids[at as usize]), Player);
    for gone in 0..places.len() {
        assert_eq!(players(&world), places[gone..]);
        world.remove::<Player>(ids[places[gone] as usize]);
    }
    world.shrink_to_fit();
    assert_eq!(players(&world), []);
    world.insert(ids[524_288], Player).unwrap();
    assert_eq!(players(&world), [524_288]);
}
