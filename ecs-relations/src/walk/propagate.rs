//! Computing a component down a hierarchy.

use alloc::vec::Vec;

use ecs_core::prelude::*;
use ecs_core::query::{QueryData, QueryFilter};
use ecs_core::{ComponentMut, Writable};

use crate::Link;
use crate::link::LinkSet;

pub(super) type Node<'a, L, Ls, T, D> =
    (Entity, &'a mut T, Option<D>, Option<&'a L>, Option<&'a Ls>);
pub(super) type Unhidden = (IncludeDisabled, IncludePrefab);

pub(super) fn propagate<L: Link, Ls: Link, T: Writable, D: QueryData, F: QueryFilter, S>(
    nodes: &mut Query<'_, Node<'_, L, Ls, T, D>, F, S>,
    mut compute: impl FnMut(Option<&T>, ComponentMut<'_, T>, D::Item<'_>),
) {
    let mut roots = Vec::new();
    let mut total = 0;
    for (entity, _, _, up, _) in nodes.iter() {
        total += 1;
        if up.is_none() {
            roots.push(entity);
        }
    }
    if descend(nodes, &roots, &mut compute) == total {
        return;
    }
    // Roots that have a link are rare and dear to find, so look only when some node was missed.
    let is_node = |entity| nodes.get(entity).is_some();
    let orphans =
        nodes.iter().filter(|node| LinkSet::of(node.3).iter().any(|parent| !is_node(parent)));
    let orphans: Vec<Entity> = orphans.map(|node| node.0).collect();
    descend(nodes, &orphans, &mut compute);
}

/// Computes the trees of `roots`, and returns how many nodes they have.
fn descend<L: Link, Ls: Link, T: Writable, D: QueryData, F: QueryFilter, S>(
    nodes: &mut Query<'_, Node<'_, L, Ls, T, D>, F, S>,
    roots: &[Entity],
    compute: &mut impl FnMut(Option<&T>, ComponentMut<'_, T>, D::Item<'_>),
) -> usize {
    let mut visited = roots.len();
    let mut parents = Vec::new();
    for &root in roots {
        if let Some((_, value, Some(data), ..)) = nodes.get_mut(root) {
            compute(None, value, data);
        }
        parents.push(root);
        while let Some(parent) = parents.pop() {
            let Some(((_, inherited, _, _, children), mut rest)) = nodes.split(parent) else {
                continue;
            };
            let first_pushed = parents.len();
            for child in LinkSet::of(children).iter() {
                if let Some((_, value, data, up, down)) = rest.get_mut(child)
                    && LinkSet::of(up).contains(parent)
                {
                    visited += 1;
                    if let Some(data) = data {
                        compute(Some(inherited), value, data);
                    }
                    parents.extend(down.map(|_| child));
                }
            }
            // List order is usually memory order.
            parents[first_pushed..].reverse();
        }
    }
    visited
}
