//! Holders, rows, joins, inherited data and paths of names, against plain loops over the links.

use ecs_relations::LookupError;
use ecs_relations::prelude::v2::*;

use super::filters::{Naive, Set, assert_matches};
use super::sides::*;

pub(super) fn compare<T: Sample>(world: &mut World<Game>, links: &Naive)
where
    Game: Stores<T>,
{
    for &target in links.0.keys().take(20) {
        let holders = links.0.iter().filter(|(_, targets)| targets.contains(&target));
        assert!(world.holders::<T>(target).iter().eq(holders.map(|(holder, _)| holder)));
    }

    let visible = links.0.iter().filter(|&(&holder, _)| !world.has::<Disabled>(holder));
    let rows =
        visible.flat_map(|(&holder, targets)| targets.iter().map(move |&target| (holder, target)));
    let rows = Vec::from_iter(rows.filter(|&(_, target)| world.has::<Mark>(target)));
    assert!(
        world
            .link_rows::<T, Entity, (Entity, &Mark)>()
            .iter()
            .map(|(from, _, to)| (from, to.0))
            .eq(rows)
    );

    compare_paths::<T>(world, links);
    match T::SIDE {
        0 => compare_single::<NotedOne<0>>(world, links),
        2 => compare_single::<One<2>>(world, links),
        4 => compare_single::<One<4>>(world, links),
        5 => compare_single::<NotedOne<5>>(world, links),
        _ => {}
    }
}

fn name_of(entity: Entity) -> &'static str {
    ["a", "b", "c"][entity.index() as usize % 3]
}

/// Leaves each entity with a name.
fn compare_paths<T: Sample>(world: &mut World<Game>, links: &Naive)
where
    Game: Stores<T>,
{
    world.insert_batch(links.0.keys().map(|&entity| (entity, Name::new(name_of(entity)))));
    // An error is the number of entities that fit, up to two.
    let step = |parent, name| {
        let mut found = links.0[&parent].iter().filter(|&&target| name_of(target) == name);
        match (found.next(), found.next()) {
            (Some(&only), None) => Ok(only),
            (first, _) => Err(2 * usize::from(first.is_some())),
        }
    };
    for &start in links.0.keys().take(20) {
        for path in ["a", "b", "c/a", "a/b/c"] {
            let found = world.lookup_from::<T>(start, path);
            let found =
                found.map_err(|error| 2 * usize::from(matches!(error, LookupError::Clash { .. })));
            assert_eq!(found, path.split('/').try_fold(start, step));
        }
    }
}

fn compare_single<L: EntityLink>(world: &mut World<Game>, links: &Naive)
where
    Game: Stores<L>,
{
    let target = |entity: &Entity| links.0[entity].first().copied();
    let nearest = |&start: &Entity| {
        let way_up = std::iter::successors(Some(start), target).take(links.0.len());
        (start, way_up.into_iter().find(|&entity| world.has::<Mark>(entity)))
    };
    let query = world
        .query::<(Entity, Option<Inherited<L, (Entity, &Mark)>>)>()
        .matching::<IncludeDisabled>();
    let found =
        query.iter().map(|(entity, inherited)| (entity, inherited.map(|(source, _)| source)));
    assert!(found.eq(links.0.keys().map(nearest)));

    world.run(|mut all: FromTarget<L, Name, (), IncludeDisabled>| {
        all.for_each(|mut own, theirs, ()| *own = theirs.clone())
    });
    for entity in links.0.keys() {
        assert_eq!(
            world.get::<Name>(*entity).unwrap().as_str(),
            name_of(target(entity).unwrap_or(*entity))
        );
    }
}

fn follow<T: Sample>(world: &World<Game>, from: Set) -> Set
where
    Game: Stores<T>,
{
    let edges = from
        .into_iter()
        .filter_map(|holder| world.get::<T>(holder))
        .flat_map(|link| link.read().edges);
    edges.map(|edge| edge.0).filter(|&target| world.is_alive(target)).collect()
}

pub(super) fn compare_joins<T: Sample, U: Sample>(world: &World<Game>)
where
    Game: Stores<T> + Stores<U>,
{
    let (t, u) = (|from| follow::<T>(world, from), |from| follow::<U>(world, from));
    let marked =
        |from: Set| Set::from_iter(from.into_iter().filter(|&entity| world.has::<Mark>(entity)));
    let meeting = |a: &dyn Fn(Set) -> Set, b: &dyn Fn(Set) -> Set| {
        Set::from_iter(
            world.entities().filter(|&start| !a([start].into()).is_disjoint(&b([start].into()))),
        )
    };
    assert_matches::<PathsMeet<(T, U), ()>>(world, &meeting(&|from| u(t(from)), &|from| from));
    assert_matches::<PathsMeet<T, (T, U, T)>>(world, &meeting(&t, &|from| t(u(t(from)))));
    assert_matches::<PathsMeet<(T, Only<With<Mark>>, U), (U, T)>>(
        world,
        &meeting(&|from| u(marked(t(from))), &|from| t(u(from))),
    );
}
