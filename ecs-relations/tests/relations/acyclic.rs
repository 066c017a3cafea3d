//! The cycle check of graphs that are not trees, at sizes where it keeps levels.

use ecs_relations::LinkError;
use ecs_relations::prelude::*;
use fastrand::Rng;

#[derive(EntityLinks, Clone)]
struct Needs(Links);
#[derive(EntityLinks, Clone)]
struct NeededBy(Links);
#[derive(EntityLink, Clone)]
struct After(Entity);

world! { Game { components: [Needs, NeededBy, After] } }

fn builder() -> WorldBuilder<Game> {
    World::builder().relation(ToOne::<After>::new().acyclic(true))
}

fn two_way(left: OnDelete, right: OnDelete) -> World<Game> {
    let relation = ManyToMany::<Needs, NeededBy>::new().acyclic(true).left(left).right(right);
    builder().relation(relation).build().unwrap()
}

fn one_way() -> World<Game> {
    let builder = builder().relation(ToMany::<Needs>::new().acyclic(true));
    builder.relation(ToMany::<NeededBy>::new()).build().unwrap()
}

fn spawn_many(world: &mut World<Game>, count: usize) -> Vec<Entity> {
    world.spawn_batch((0..count).map(|_| ())).collect()
}

#[test]
fn a_link_is_refused_exactly_when_a_walk_finds_a_cycle() {
    use OnDelete::{Nothing, Unlink};
    let worlds =
        [two_way(Unlink, Unlink), two_way(Nothing, Unlink), two_way(Unlink, Nothing), one_way()];
    for (seed, mut world) in (0..).zip(worlds) {
        let (mut rng, mut all) = (Rng::with_seed(seed), spawn_many(&mut world, 120));
        let (mut snapshot, mut refusals) = ((world.snapshot(), all.clone()), 0);
        for _ in 0..12_000 {
            let at = rng.usize(..all.len());
            let [a, b, c] = [all[at], all[rng.usize(..all.len())], all[rng.usize(..all.len())]];
            let leads =
                |from: Entity| from == a || world.descendants::<Needs>(from).any(|id| id == a);
            let closes = [leads(b), leads(b) || leads(c)];
            let (result, closes) = match rng.u16(..1000) {
                0..500 => (world.add_links::<Needs>(a, [b]), closes[0]),
                500..600 => (world.add_links::<Needs>(a, [b, c]), closes[1]),
                600..700 if seed < 3 => (world.add_links::<NeededBy>(b, [a]), closes[0]),
                choice => {
                    match choice {
                        0..900 => {
                            let first = world.links::<Needs>(a).next();
                            world.remove_links::<Needs>(a, first);
                        }
                        900..960 => {
                            all[at] =
                                world.clone_entity(a).inspect(|_| _ = world.despawn(a)).unwrap()
                        }
                        960..997 => {
                            all[at] = (
                                world.despawn(a),
                                world.spawn(Needs(Links::from_iter(Some(b).filter(|&b| b != a)))),
                            )
                                .1
                        }
                        997 | 998 => snapshot = (world.snapshot(), all.clone()),
                        _ => all = world.restore(&snapshot.0).map(|()| snapshot.1.clone()).unwrap(),
                    }
                    continue;
                }
            };
            assert_eq!(matches!(result, Err(LinkError::Cycle { .. })), closes, "{result:?}");
            refusals += usize::from(closes);
        }
        assert!(refusals > 500);
        world.check_relations().unwrap();
    }
}

/// With a search for each link, this would take minutes.
#[test]
fn a_large_graph_is_linked_in_random_order() {
    const NODES: usize = 10_000;
    for mut world in [two_way(OnDelete::Unlink, OnDelete::Unlink), one_way()] {
        let (mut rng, all) = (Rng::with_seed(1), spawn_many(&mut world, NODES));
        let mut links = Vec::from_iter(
            (4..4 * NODES).map(|n| (n / 4, rng.usize((n / 4).saturating_sub(50)..n / 4))),
        );
        rng.shuffle(&mut links);
        links
            .iter()
            .for_each(|&(from, to)| world.add_links::<Needs>(all[from], [all[to]]).unwrap());
        assert!(world.add_links::<Needs>(all[0], [all[NODES - 1]]).is_err());
        world.check_relations().unwrap();
    }
}

#[test]
fn a_long_chain_without_back_references_is_linked_from_either_end() {
    for is_reversed in [false, true] {
        let mut world = one_way();
        let all = spawn_many(&mut world, 30_000);
        let mut links = Vec::from_iter(all.array_windows());
        if is_reversed {
            links.reverse();
        }
        links
            .into_iter()
            .for_each(|&[earlier, later]| world.set_link::<After>(later, earlier).unwrap());
        assert!(world.set_link::<After>(all[0], all[29_999]).is_err());
    }
}
