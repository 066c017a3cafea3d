//! The breadth-first walk.

use alloc::collections::VecDeque;

use ecs_core::Entity;

use super::Graph;
use super::graph::Visited;
use crate::link::Link;

/// Walks all that `start` leads to, but not `start`.
pub(crate) fn breadth_first<G: Graph<T>, T: Link>(
    graph: &G,
    start: Entity,
) -> impl Iterator<Item = Entity> {
    let mut visited = Visited::new(graph.forest_size());
    visited.insert(start);
    let mut lists = VecDeque::from([graph.targets(start)]);
    core::iter::from_fn(move || {
        loop {
            let Some(entity) = lists.front_mut()?.next() else {
                lists.pop_front();
                continue;
            };
            if graph.is_alive(entity) && visited.insert(entity) {
                lists.extend(Some(graph.targets(entity)).filter(|list| !list.is_exhausted()));
                return Some(entity);
            }
        }
    })
}
