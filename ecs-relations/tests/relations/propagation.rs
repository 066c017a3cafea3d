//! `Propagate` and `PropagateChanged`, on one thread and on several, against `World::propagate`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ecs_relations::prelude::*;

#[derive(EntityLink)]
#[component(track)]
struct Parent(Entity);
#[derive(EntityLinks)]
struct Children(Links);
#[derive(Component, Clone)]
#[component(track)]
struct Offset(u64);
/// One per way of computing it.
#[derive(Component, Default)]
struct Sum<const N: usize>(u64);

world! { Game { components: [Parent, Children, Offset, Sum<0>, Sum<1>, Sum<2>, Sum<3>, Sum<4>] } }

type Sums = (Sum<0>, Sum<1>, Sum<2>, Sum<3>, Sum<4>);
type All<'w, const N: usize> = Propagate<'w, Parent, Children, Sum<N>, &'static Offset>;
type Dirty<'w, const N: usize> =
    PropagateChanged<'w, Parent, Children, Sum<N>, &'static Offset, Changed<Offset>>;

fn add<const N: usize>(parent: Option<&Sum<N>>, sum: &mut Sum<N>, offset: &Offset) {
    sum.0 = parent.map_or(0, |parent| parent.0.wrapping_mul(31)).wrapping_add(offset.0);
}

#[test]
fn every_form_gives_the_same_sums_under_random_edits() {
    for (seed, acyclic) in [(1, true), (2, true), (3, false)] {
        let mut rng = fastrand::Rng::with_seed(seed);
        let relation = OneToMany::<Parent, Children>::new().acyclic(acyclic);
        let mut world =
            World::<Game>::builder().relation(relation).removed_limit::<Parent>(6).build().unwrap();
        let mut all: Vec<Entity> =
            world.spawn_batch((0..600).map(|n| (Offset(n), Sums::default()))).collect();
        let mut schedule = Schedule::new();
        schedule.add(|mut tree: All<1>| tree.run(add));
        schedule.add(|mut tree: All<2>| tree.par_run(add));
        schedule.add(|mut tree: Dirty<3>| tree.run(add));
        schedule.add(|mut tree: Dirty<4>| tree.par_run(add));
        for round in 0..60 {
            for _ in 0..if round == 0 { 2000 } else { rng.usize(..40) } {
                let (at, other) = (rng.usize(..all.len()), all[rng.usize(..all.len())]);
                match rng.u8(..10) {
                    0 => _ = world.remove_link::<Parent>(all[at]),
                    1 => world.get_mut::<Offset>(all[at]).unwrap().0 = rng.u64(..),
                    2 => world.insert(all[at], Disabled).unwrap(),
                    3 => {
                        world.despawn(all[at]);
                        all[at] = world.spawn((Offset(1), Sums::default()));
                    }
                    _ => _ = world.set_link::<Parent>(all[at], other),
                }
            }
            world.propagate::<Parent, Children, Sum<0>, &Offset>(add);
            schedule.run(&mut world).into_result().unwrap();
            let sums = world.query::<(&Sum<0>, &Sum<1>, &Sum<2>, &Sum<3>, &Sum<4>)>();
            for (a, b, c, d, e) in sums.matching::<IncludeDisabled>() {
                assert_eq!([b.0, c.0, d.0, e.0], [a.0; 4], "seed {seed}, round {round}");
            }
        }
    }
}

#[test]
fn only_changed_subtrees_are_computed_and_each_once() {
    let mut world =
        World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build().unwrap();
    let mut chain = vec![world.spawn((Offset(0), Sums::default()))];
    (1..10).for_each(|at| {
        chain.push(world.spawn((Offset(0), Sums::default(), Parent(chain[at - 1]))))
    });
    let computed = |world: &mut World<Game>| {
        let count = AtomicUsize::new(0);
        world.run(|mut tree: Dirty<0>| tree.par_run(|_, _, _| _ = count.fetch_add(1, Relaxed)));
        count.into_inner()
    };
    assert_eq!([computed(&mut world), computed(&mut world)], [10, 0]);
    world.insert_each([chain[6], chain[8]], Offset(1));
    assert_eq!(computed(&mut world), 4);
    world.remove_link::<Parent>(chain[7]);
    assert_eq!(computed(&mut world), 3);
}

#[test]
fn an_entity_that_gains_or_loses_a_tracked_target_is_noticed() {
    use ecs_core::save::Format;
    use serde::{Deserialize, Serialize};

    #[derive(EntityLink, Serialize, Deserialize)]
    #[component(track)]
    struct Up(Entity);
    #[derive(EntityLinks, Serialize, Deserialize)]
    struct Down(Links);
    #[derive(Component, Serialize, Deserialize)]
    #[component(track)]
    struct Step(u32);
    #[derive(Component)]
    #[component(track, transient)]
    struct Place(u32);

    world! { Scene { components: [Up, Down, Step, Place] } }

    fn add_place(hook: &mut Hook<Scene>, _: &Step) {
        let entity = hook.entity();
        hook.commands().insert(entity, Place(0));
    }

    fn place(mut tree: PropagateChanged<Up, Down, Place, &Step, Changed<Step>>) {
        tree.run(|parent, mut place, step| place.0 = parent.map_or(0, |at| at.0) + step.0);
    }

    let builder = World::builder().relation(OneToMany::<Up, Down>::new());
    let mut world = builder.on_insert(add_place).build().unwrap();
    let ship = world.spawn(Step(10));
    let mast = world.spawn((Step(2), Up(ship)));
    let mast_after_placing = |world: &mut World<Scene>| {
        world.run(place);
        world.get::<Place>(mast).unwrap().0
    };
    assert_eq!(mast_after_placing(&mut world), 12);
    world.load_from_slice(&world.save_to_vec(Format::Binary).unwrap()).unwrap();
    assert_eq!(mast_after_placing(&mut world), 12);
    world.remove::<Place>(ship);
    assert_eq!(mast_after_placing(&mut world), 2);
    world.insert(ship, Place(0)).unwrap();
    assert_eq!(mast_after_placing(&mut world), 12);
}
