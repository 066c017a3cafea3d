//! Checking a schedule, and turning its `before` and `after` into steps.

use alloc::collections::{BTreeSet, BinaryHeap};
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::fmt;

use super::Group;
use super::group::{Child, Step, Timing};
use super::label::{Reference, ReferenceKind};
use super::stage::Stage;
use crate::error::ScheduleError;
use crate::registry::Schema;

/// A child anywhere in the tree, with its position in each group on the way down.
struct Located<'a, S: Schema> {
    path: Vec<usize>,
    child: &'a Child<S>,
}

/// Two children of one group, the first of which must run earlier.
struct Edge {
    group: Vec<usize>,
    first: usize,
    second: usize,
    /// Whether the edge comes from `first.before(..)`, not `second.after(..)`. The child that asked moves.
    first_asked: bool,
    /// Whether a flush must come between them.
    flushes: bool,
}

pub(super) fn plan<S: Schema>(root: &mut Group<S>) -> Result<(), ScheduleError> {
    let edges = check_and_resolve(root)?;
    plan_group(root, &[], &edges)
}

/// Writes the children as nested lists, in running order as far as there is one.
pub(super) fn show<S: Schema>(root: &Group<S>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    show_group(root, &[], &check_and_resolve(root).unwrap_or_default(), f)
}

fn show_group<S: Schema>(
    group: &Group<S>,
    path: &[usize],
    edges: &[Edge],
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let order = sort(&incoming(group, path, edges));
    let mut list = f.debug_list();
    for at in order.unwrap_or_else(|_| (0..group.children.len()).collect()) {
        match &group.children[at] {
            Child::Group(inner) => {
                let children =
                    fmt::from_fn(|f| show_group(inner, &[path, &[at]].concat(), edges, f));
                list.entry(&fmt::from_fn(|f| f.debug_map().entry(&inner.name, &children).finish()))
            }
            child => list.entry(&child.name()),
        };
    }
    list.finish()
}

fn check_and_resolve<S: Schema>(root: &Group<S>) -> Result<Vec<Edge>, ScheduleError> {
    let mut all = Vec::new();
    locate(root, &[], &mut all);
    let (mut edges, mut labels) = (Vec::new(), BTreeSet::new());
    for asker in &all {
        if let Child::Group(group) = asker.child
            && group.label.is_some_and(|label| !labels.insert((label, group.name)))
        {
            return Err(ScheduleError::RepeatedGroup { group: group.name });
        }
        let Some(timing) = asker.child.check()? else { continue };
        for (references, is_before) in [(&timing.before, true), (&timing.after, false)] {
            for &reference in references {
                resolve(&all, asker, reference, is_before, &mut edges)?;
            }
        }
    }
    Ok(edges)
}

/// For each child of the group at `path`, the edges that lead to it.
fn incoming<'e, S: Schema>(
    group: &Group<S>,
    path: &[usize],
    all: &'e [Edge],
) -> Vec<Vec<&'e Edge>> {
    let mut incoming = vec![Vec::new(); group.children.len()];
    for edge in all.iter().filter(|edge| edge.group == path) {
        incoming[edge.second].push(edge);
    }
    incoming
}

fn locate<'a, S: Schema>(group: &'a Group<S>, path: &[usize], all: &mut Vec<Located<'a, S>>) {
    for (at, child) in group.children.iter().enumerate() {
        let path = [path, &[at]].concat();
        if let Child::Group(group) = child {
            locate(group, &path, all);
        }
        all.push(Located { path, child });
    }
}

impl<S: Schema> Child<S> {
    /// Checks the child's own systems, and returns its timing.
    fn check(&self) -> Result<Option<&Timing<S>>, ScheduleError> {
        let timing = match self {
            Self::System(scheduled) => {
                scheduled.system.check(false)?;
                &scheduled.timing
            }
            Self::Group(group) => {
                if let Some(fixed) = &group.fixed {
                    fixed.elapsed.check(false)?;
                    if fixed.step.is_zero() {
                        return Err(ScheduleError::ZeroStep { group: group.name });
                    }
                }
                &group.timing
            }
            Self::Flush => return Ok(None),
        };
        timing.conditions.iter().try_for_each(|condition| condition.check(false))?;
        Ok(Some(timing))
    }

    fn is(&self, reference: Reference) -> bool {
        match (self, reference.kind) {
            (Self::System(scheduled), ReferenceKind::Function(function)) => {
                scheduled.system.type_id == function
            }
            (Self::Group(group), ReferenceKind::Group(label)) => {
                group.has_label(reference.name, label)
            }
            (Self::System(_) | Self::Group(_), ReferenceKind::Name) => {
                self.name() == reference.name
            }
            _ => false,
        }
    }

    /// Whether the child can leave work for a flush. A group has one of its own.
    fn defers(&self) -> bool {
        matches!(self, Self::System(scheduled) if scheduled.accesses().any(|access| access.defers))
    }
}

/// Adds an edge for each match of `reference`, in the innermost group that holds both.
fn resolve<S: Schema>(
    all: &[Located<'_, S>],
    asker: &Located<'_, S>,
    reference: Reference,
    is_before: bool,
    edges: &mut Vec<Edge>,
) -> Result<(), ScheduleError> {
    let known = edges.len();
    for other in all.iter().filter(|other| other.child.is(reference) && other.path != asker.path) {
        let (first, second) = if is_before { (asker, other) } else { (other, asker) };
        let Some(depth) = first.path.iter().zip(&second.path).position(|(a, b)| a != b) else {
            let systems = vec![first.child.name(), second.child.name()];
            return Err(ScheduleError::Cycle { systems });
        };
        edges.push(Edge {
            group: first.path[..depth].to_vec(),
            first: first.path[depth],
            second: second.path[depth],
            first_asked: is_before,
            flushes: first.path.len() == depth + 1 && first.child.defers(),
        });
    }
    match edges.len() > known {
        true => Ok(()),
        false => {
            Err(ScheduleError::UnknownLabel { system: asker.child.name(), label: reference.name })
        }
    }
}

fn plan_group<S: Schema>(
    group: &mut Group<S>,
    path: &[usize],
    all_edges: &[Edge],
) -> Result<(), ScheduleError> {
    let incoming = incoming(group, path, all_edges);
    let order = sort(&incoming).map_err(|cycle| ScheduleError::Cycle {
        systems: cycle.into_iter().map(|at| group.children[at].name()).collect(),
    })?;

    group.timing.name_conditions(group.name);
    let mut steps = Vec::new();
    // For each system, how many flushes came before it.
    let (mut flushes, mut flushes_before) = (0, vec![0; group.children.len()]);
    let mut is_leader = vec![false; group.children.len()];
    for at in order {
        let is_due = |edge: &&Edge| edge.flushes && flushes_before[edge.first] == flushes;
        if matches!(group.children[at], Child::Flush) || incoming[at].iter().any(is_due) {
            steps.push(Step::Flush);
            flushes += 1;
        }
        match &mut group.children[at] {
            Child::Flush => {}
            Child::Group(inner) => {
                plan_group(inner, &[path, &[at]].concat(), all_edges)?;
                steps.push(Step::Group(at));
            }
            Child::System(scheduled) => {
                scheduled.timing.name_conditions(scheduled.system.name);
                incoming[at].iter().for_each(|edge| is_leader[edge.first] = true);
                let follows = |other: usize| is_leader[other];
                let joined = match steps.last_mut() {
                    Some(Step::Stage(stage)) => stage.try_add(&group.children, at, follows),
                    _ => false,
                };
                if !joined {
                    let mut stage = Stage::default();
                    stage.try_add(&group.children, at, follows);
                    steps.push(Step::Stage(stage));
                }
                incoming[at].iter().for_each(|edge| is_leader[edge.first] = false);
                flushes_before[at] = flushes;
            }
        }
    }
    group.steps = steps;
    Ok(())
}

/// Sorts topologically, moving only children with a `before` or `after`, and minimally. `Err` is a cycle.
fn sort(incoming: &[Vec<&Edge>]) -> Result<Vec<usize>, Vec<usize>> {
    // A child with a `before` inherits the earliest position of the children that it must precede.
    let mut turn = vec![usize::MAX; incoming.len()];
    for start in 0..incoming.len() {
        let mut askers = vec![start];
        while let Some(at) = askers.pop() {
            if turn[at] == usize::MAX {
                turn[at] = start;
                askers.extend(
                    incoming[at].iter().filter(|edge| edge.first_asked).map(|edge| edge.first),
                );
            }
        }
    }

    let mut outgoing = vec![Vec::new(); incoming.len()];
    incoming.iter().flatten().for_each(|&edge| outgoing[edge.first].push(edge));
    let mut waiting: Vec<usize> = incoming.iter().map(Vec::len).collect();
    let is_free = |&at: &usize| waiting[at] == 0;
    let mut ready: BinaryHeap<_> =
        (0..incoming.len()).filter(is_free).map(|at| Reverse((turn[at], at))).collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, at))) = ready.pop() {
        order.push(at);
        for edge in &outgoing[at] {
            waiting[edge.second] -= 1;
            if waiting[edge.second] == 0 {
                ready.push(Reverse((turn[edge.second], edge.second)));
            }
        }
    }

    // Each child that is left waits for another that is left, so going back meets a cycle.
    let Some(mut at) = waiting.iter().position(|&count| count != 0) else { return Ok(order) };
    let mut trail = Vec::new();
    while !trail.contains(&at) {
        trail.push(at);
        at = incoming[at].iter().map(|edge| edge.first).find(|&at| waiting[at] != 0).unwrap_or(at);
    }
    Err([at].into_iter().chain(trail.into_iter().rev().take_while(|&seen| seen != at)).collect())
}
