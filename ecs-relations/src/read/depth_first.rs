//! The depth-first walk, which is also the search of the cycle check.

use alloc::vec::Vec;

use ecs_core::Entity;

use super::Graph;
use super::graph::Visited;
use crate::link::{Link, LinkData, LinkSet, Targets};

pub(crate) struct DepthFirst<'g, G, T: Link> {
    graph: &'g G,
    current: Targets<'g, LinkData<T>>,
    /// Lists to come back to. Finished ones are left out, so a chain needs no memory.
    unfinished: Vec<Targets<'g, LinkData<T>>>,
    visited: Visited,
}

impl<'g, G: Graph<T>, T: Link> DepthFirst<'g, G, T> {
    /// Walks `starts` and all that they lead to.
    #[inline]
    pub(crate) fn including(graph: &'g G, starts: LinkSet<'g, LinkData<T>>) -> Self {
        // One start may lie below another.
        let visited = Visited::new(graph.forest_size().filter(|_| starts.len() <= 1));
        Self { graph, current: starts.iter(), unfinished: Vec::new(), visited }
    }

    /// Walks all that `start` leads to, but not `start`.
    #[inline]
    pub(crate) fn below(graph: &'g G, start: Entity) -> Self {
        let mut walk = Self::including(graph, LinkSet::One(start));
        walk.next();
        walk
    }
}

impl<G: Graph<T>, T: Link> Iterator for DepthFirst<'_, G, T> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        loop {
            let Some(entity) = self.current.next() else {
                self.current = self.unfinished.pop()?;
                continue;
            };
            if !self.graph.is_alive(entity) || !self.visited.insert(entity) {
                continue;
            }
            let below = self.graph.targets(entity);
            if !below.is_exhausted() {
                let siblings = core::mem::replace(&mut self.current, below);
                if !siblings.is_exhausted() {
                    self.unfinished.push(siblings);
                }
            }
            return Some(entity);
        }
    }
}
