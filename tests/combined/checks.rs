//! Reading the pack and the indexes. Each read is first compared with a plain scan.

use std::fmt::Debug;
use std::sync::Mutex;

use crate::game::*;

/// The members of the pack, in index order.
#[track_caller]
pub(crate) fn packed(world: &World<Game>) -> Vec<Entity> {
    let mut query = world.query_filtered::<(Entity, &Position, &Velocity), Without<Frozen>>();
    assert!(query.uses_pack());
    let visited = Mutex::new(Vec::new());
    query.for_each_unordered(|(entity, &at, &velocity)| {
        visited.lock().unwrap().push((entity, at, velocity))
    });
    let mut visited = visited.into_inner().unwrap();
    visited.sort_by_key(|(entity, ..)| entity.index());
    let ordered = query.iter().map(|(entity, &at, &velocity)| (entity, at, velocity));
    assert_eq!(visited, Vec::from_iter(ordered), "the pack differs from the ordered query");
    visited.into_iter().map(|(entity, ..)| entity).collect()
}

#[track_caller]
fn assert_index_equals_a_scan<K: IndexKey<Key: Debug>>(world: &World<Game>)
where
    Game: Stores<K::Component>,
{
    let all = world.query::<(Entity, &K::Component)>();
    let all = all.matching::<(IncludeDisabled, IncludePrefab)>();
    let mut scan = Vec::from_iter(all.iter().map(|(entity, value)| (K::key(value), entity)));
    scan.sort_by(|a, b| a.0.cmp(&b.0));
    let list = |index: Index<K>| Vec::from_iter(index.iter().map(|(key, it)| (key.clone(), it)));
    assert_eq!(list(world.index::<K>().include_hidden()), scan, "the index differs from a scan");
    scan.retain(|&(_, it)| !world.has::<Disabled>(it) && !world.has::<Prefab>(it));
    assert_eq!(list(world.index::<K>()), scan, "the index hides other entities than a query");
}

#[track_caller]
pub(crate) fn in_cell(world: &World<Game>, cell: i32) -> Vec<Entity> {
    assert_index_equals_a_scan::<Cell>(world);
    world.index::<Cell>().get(&cell).collect()
}

#[track_caller]
pub(crate) fn named(world: &World<Game>, name: &str) -> Vec<Entity> {
    assert_index_equals_a_scan::<Name>(world);
    world.index::<Name>().get(name).collect()
}

#[track_caller]
pub(crate) fn assert_consistent(world: &World<Game>) {
    packed(world);
    assert_index_equals_a_scan::<Cell>(world);
    assert_index_equals_a_scan::<Name>(world);
    assert_eq!(world.check_relations(), Ok(()));
}
