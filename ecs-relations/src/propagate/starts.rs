//! Where a propagation begins.

use alloc::vec::Vec;

use ecs_core::ext::EntitySet;
use ecs_core::query::{QueryData, QueryFilter};
use ecs_core::{Entity, Query, Writable};

use super::Node;
use crate::link::{Link, LinkSet};

/// An entity to compute with all below it, and its parent unless it is a root.
pub(crate) type Start = (Entity, Option<Entity>);

/// The entities that have no live parent with a `T`.
pub(super) fn roots<L: Link, Ls: Link, T: Writable, D: QueryData, F: QueryFilter, S>(
    nodes: &Query<'_, Node<L, Ls, T, D>, F, S>,
) -> Vec<Start> {
    let is_root = |up| LinkSet::<_>::of::<L>(up).iter().all(|parent| nodes.get(parent).is_none());
    nodes.iter().filter(|node| is_root(node.3)).map(|node| (node.0, None)).collect()
}

/// The `dirty` entities that are reachable from a root and have no dirty ancestor. Takes linear time.
pub(super) fn topmost<L: Link, Ls: Link, T: Writable, D: QueryData, F: QueryFilter, S>(
    nodes: &Query<'_, Node<L, Ls, T, D>, F, S>,
    mut dirty: Vec<Entity>,
) -> Vec<Start> {
    let mut is_dirty = EntitySet::new();
    dirty.retain(|&entity| nodes.get(entity).is_some() && is_dirty.insert(entity));
    // `passed`: ancestors already visited. `clear`: those of them with no dirty entity up to their root.
    let (mut passed, mut clear) = (EntitySet::new(), EntitySet::new());
    let (mut starts, mut path) = (Vec::new(), Vec::new());
    for start in dirty {
        let mut child = start;
        let is_topmost = loop {
            let up = nodes.get(child).and_then(|node| LinkSet::of(node.3).iter().next());
            let Some((parent, .., down)) = up.and_then(|parent| nodes.get(parent)) else {
                break true;
            };
            if is_dirty.contains(parent) || !LinkSet::of(down).contains(child) {
                break false;
            }
            path.push(parent);
            if !passed.insert(parent) {
                break clear.contains(parent);
            }
            child = parent;
        };
        if is_topmost {
            starts.push((start, path.first().copied()));
            path.iter().for_each(|&entity| _ = clear.insert(entity));
        }
        path.clear();
    }
    starts
}
