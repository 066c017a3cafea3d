//! The link filters and the walks of a system, against sets worked out from a plain list of links.

use std::collections::{BTreeMap, BTreeSet};

use ecs_core::query::{InWorld, QueryFilter};
use ecs_relations::prelude::v2::*;

use super::sides::*;

pub(super) type Set = BTreeSet<Entity>;

/// The live targets of every entity.
pub(super) struct Naive(pub(super) BTreeMap<Entity, Vec<Entity>>);

impl Naive {
    fn holders(&self, test: impl Fn(&[Entity]) -> bool) -> Set {
        self.0.iter().filter(|(_, targets)| test(targets)).map(|(&holder, _)| holder).collect()
    }

    fn any(&self, set: &Set) -> Set {
        self.holders(|targets| targets.iter().any(|target| set.contains(target)))
    }

    fn all(&self, set: &Set) -> Set {
        self.holders(|targets| {
            !targets.is_empty() && targets.iter().all(|target| set.contains(target))
        })
    }

    fn reaching(&self, set: &Set) -> Set {
        let mut found = Set::new();
        loop {
            let more = self.any(&(set | &found));
            if more == std::mem::replace(&mut found, more.clone()) {
                return found;
            }
        }
    }
}

#[track_caller]
pub(super) fn assert_matches<F: QueryFilter + InWorld<Game> + 'static>(
    world: &World<Game>,
    expected: &Set,
) {
    let query = || world.query::<Entity>().matching::<F>();
    let visible = expected.iter().copied().filter(|&entity| !world.has::<Disabled>(entity));
    assert_eq!(Vec::from_iter(query()), Vec::from_iter(visible));
    let query = query();
    assert_eq!(Set::from_iter(world.entities().filter_map(|entity| query.get(entity))), *expected);
}

pub(super) fn compare<T: Sample>(world: &World<Game>, links: &Naive)
where
    Game: Stores<T>,
{
    type Marked = With<Mark>;
    let everyone: Set = world.entities().collect();
    let marked: Set = world.entities().filter(|&entity| world.has::<Mark>(entity)).collect();
    let (any, reaching) = (links.any(&marked), links.reaching(&marked));
    assert_matches::<WithLink<T>>(world, &links.any(&everyone));
    assert_matches::<WithLinksAny<T, Marked>>(world, &any);
    assert_matches::<WithLinksAll<T, Marked>>(world, &links.all(&marked));
    assert_matches::<WithAncestor<T, Marked>>(world, &reaching);
    assert_matches::<WithLinksAll<T, Not<WithLink<T, Marked>>>>(
        world,
        &links.all(&(&everyone - &any)),
    );
    assert_matches::<WithDescendant<T, (Marked, WithDescendant<T, Marked>)>>(
        world,
        &links.reaching(&(&marked & &reaching)),
    );
    assert_matches::<Or<(Not<WithAncestor<T, Marked>>, WithLink<T, WithLink<T, Marked>>)>>(
        world,
        &(&(&everyone - &reaching) | &links.any(&any)),
    );
}

pub(super) fn compare_walks<T: Sample>(world: &mut World<Game>, start: Entity)
where
    Game: Stores<T>,
{
    let walked = world.run(|walk: Walk<T>| {
        [
            Vec::from_iter(walk.descendants(start)),
            Vec::from_iter(walk.descendants_breadth_first(start)),
        ]
    });
    assert!(world.descendants::<T>(start).eq(walked[0].iter().copied()));
    assert!(world.descendants_breadth_first::<T>(start).eq(walked[1].iter().copied()));
}

/// Graphs large enough that a query stops testing entities one by one.
fn compare_on_a_large_graph<T: Sample, Other: Sample>(options: Options, seed: u64)
where
    Game: Stores<T> + Stores<Other>,
{
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut world = register([options; 7]).0.build().unwrap();
    let all: Vec<Entity> = world.spawn_batch((0..400).map(|_| ())).collect();
    let mut pick = || all[rng.usize(..all.len())];
    for _ in 0..500 {
        T::link(&mut world, pick(), &[(pick(), 0)]);
    }
    for _ in 0..10 {
        T::unlink(&mut world, pick(), None);
        world.despawn(pick());
        world.insert_each([pick(), pick()], Disabled);
    }
    world.insert_each((0..[1, 8, 200][seed as usize % 3]).map(|_| pick()), Mark);
    let targets = |holder| world.get::<T>(holder).into_iter().flat_map(|link| link.read().edges);
    let live = |holder| {
        targets(holder).map(|edge| edge.0).filter(|&target| world.is_alive(target)).collect()
    };
    let links = Naive(world.entities().map(|holder| (holder, live(holder))).collect());
    compare::<T>(&world, &links);
    super::searches::compare::<T>(&mut world, &links);

    // With the back-references being written, and on several threads, the answer is the same.
    let found = world.run(
        |mut reaching: Query<Entity, (WithAncestor<T, With<Mark>>, IncludeDisabled)>,
         _: Query<&mut Other>| {
            let mut found = Vec::new();
            reaching.par_for_each_with(&mut found, |entity, found| found.push(entity));
            found
        },
    );
    let marked = world.entities().filter(|&entity| world.has::<Mark>(entity)).collect();
    assert_eq!(found, Vec::from_iter(links.reaching(&marked)));
}

#[test]
fn filters_agree_with_the_model_on_large_graphs() {
    use OnDelete::{Nothing, Unlink};
    for (seed, (left, right)) in
        [(Unlink, Unlink), (Nothing, Unlink)].repeat(3).into_iter().enumerate()
    {
        let options =
            Options { left, right, acyclic: Some(seed >= 4), limit: None, clones: [None; 2] };
        (0..10).for_each(|side| with_side!(side, <T, Other> compare_on_a_large_graph::<T, Other>(options, seed as u64)));
    }
}
