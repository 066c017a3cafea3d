//! Propagation on one thread.

use alloc::vec::Vec;

use ecs_core::query::{QueryData, QueryFilter};
use ecs_core::{ComponentMut, Query, Writable};

use super::Node;
use super::starts::{Start, roots};
use crate::link::{Link, LinkSet};

pub(crate) fn propagate_all<L: Link, Ls: Link, T: Writable, D: QueryData, F: QueryFilter, S>(
    nodes: &mut Query<'_, Node<L, Ls, T, D>, F, S>,
    unlinked: Vec<Start>,
    mut compute: impl FnMut(Option<&T>, ComponentMut<'_, T>, D::Item<'_>),
) {
    let total = nodes.count();
    // Roots that have a link are rare and costly to find, so look only when some node was missed.
    if descend(nodes, &unlinked, &mut compute) != total {
        let mut orphans = roots(nodes);
        orphans.retain(|root| unlinked.binary_search(root).is_err());
        descend(nodes, &orphans, &mut compute);
    }
}

/// Computes the trees of `starts`, and returns how many nodes they have.
pub(super) fn descend<L: Link, Ls: Link, T: Writable, D: QueryData, F: QueryFilter, S>(
    nodes: &mut Query<'_, Node<L, Ls, T, D>, F, S>,
    starts: &[Start],
    compute: &mut impl FnMut(Option<&T>, ComponentMut<'_, T>, D::Item<'_>),
) -> usize {
    let mut visited = starts.len();
    let mut parents = Vec::new();
    for &(start, parent) in starts {
        if let Some(parent) = parent {
            if let Some(((_, inherited, ..), mut rest)) = nodes.split(parent)
                && let Some((_, value, Some(data), ..)) = rest.get_mut(start)
            {
                compute(Some(inherited), value, data);
            }
        } else if let Some((_, value, Some(data), ..)) = nodes.get_mut(start) {
            compute(None, value, data);
        }
        parents.push(start);
        while let Some(parent) = parents.pop() {
            let Some(((_, inherited, _, _, children), mut rest)) = nodes.split(parent) else {
                continue;
            };
            let first_pushed = parents.len();
            let LinkSet::Many(children) = LinkSet::of(children) else { continue };
            rest.for_each_of(children.iter(), |(child, value, data, up, down)| {
                if LinkSet::of(up).contains(parent) {
                    visited += 1;
                    if let Some(data) = data {
                        compute(Some(inherited), value, data);
                    }
                    if down.is_some() {
                        parents.push(child);
                    }
                }
            });
            // List order is usually memory order.
            parents[first_pushed..].reverse();
        }
    }
    visited
}
