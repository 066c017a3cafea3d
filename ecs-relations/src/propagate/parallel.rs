//! Propagation with subtrees on different threads.

use alloc::vec::Vec;

use ecs_core::query::{QueryData, QueryFilter};
use ecs_core::{ComponentMut, Entity, Query, Writable};
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::Node;
use super::starts::Start;
use crate::link::{Link, LinkSet};

/// Enough subtrees that uneven ones even out.
const SUBTREES_PER_THREAD: usize = 32;

pub(super) fn descend<L: Link, Ls: Link, T: Writable, D: QueryData, F: QueryFilter>(
    nodes: &mut Query<'_, Node<L, Ls, T, D>, F>,
    links: &Query<'_, &'static L>,
    starts: Vec<Start>,
    compute: impl Fn(Option<&T>, ComponentMut<'_, T>, D::Item<'_>) + Sync,
) {
    let nodes = &nodes.write_once();
    // Computes one entity, and lists its children with what they inherit.
    let visit = |(entity, inherited): (Entity, Option<&T>), below: &mut Vec<_>| {
        let written = nodes.write(entity, |(_, value, data, ..)| {
            if let Some(data) = data {
                compute(inherited, value, data);
            }
        });
        if let Some((_, value, _, _, children)) = written {
            let is_own = |&child: &Entity| LinkSet::of(links.get(child)).contains(entity);
            below.extend(
                LinkSet::of(children).iter().rev().filter(is_own).map(|child| (child, Some(value))),
            );
        }
    };
    let inherited = |parent| nodes.read(parent).map(|node| node.1);
    let mut level: Vec<_> =
        starts.into_iter().map(|(start, parent)| (start, parent.and_then(inherited))).collect();
    let mut next = Vec::new();
    while (1..rayon::current_num_threads() * SUBTREES_PER_THREAD).contains(&level.len()) {
        level.drain(..).for_each(|node| visit(node, &mut next));
        core::mem::swap(&mut level, &mut next);
    }
    level.into_par_iter().for_each_init(Vec::new, |pending, subtree| {
        pending.push(subtree);
        while let Some(node) = pending.pop() {
            visit(node, pending);
        }
    });
}
