//! Write groups: leaving out the entities whose component another system has taken over.

#![allow(unsafe_code)]

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::ptr;

use super::InWorld;
use super::filter::IsFilter;
use super::plan::Plan;
use super::term::{Binding, Term, Unbound};
use crate::schema::Schema;
use crate::shape::Shape;
use crate::storage::{AnyTables, Column};

/// Filter: leave out entities on which another component has taken over one that the query writes.
///
/// `#[component(write_group(C1))]` on `C2` puts `C2` in the group of `C1`. Then:
///
/// 1. Every type that the query names is allowed.
/// 2. For each type it only reads or filters `With`, that type's group is allowed too, recursively.
/// 3. For each type it writes, entities with a member of that group that is not allowed are left out.
///
/// Inside a branch of an [`Or`](super::Or), the other branches do not count as naming anything.
pub struct FilterWriteGroup(());

impl IsFilter for FilterWriteGroup {}

impl Term for FilterWriteGroup {
    /// The excluded components.
    type State = Arc<[Unbound<Column>]>;

    #[inline]
    fn presence(excluded: &Self::State, page: usize) -> u64 {
        excluded.iter().fold(u64::MAX, |slots, column| slots & !column.presence().word(page))
    }
}

impl<S: Schema> InWorld<S> for FilterWriteGroup {
    const SHAPE: Shape = Shape::WriteGroups;

    unsafe fn bind(to: &mut Binding<'_>) -> Self::State {
        let excluded = Plan::of(to.shape, &|index| index).exclusions(to.tables);
        let columns =
            excluded[to.write_groups_seen].iter().map(|&index| &to.tables.columns()[index]);
        to.write_groups_seen += 1;
        // SAFETY: passed on to the caller.
        columns.map(|column| unsafe { Unbound::new(column) }).collect()
    }
}

/// How a description names its components.
#[derive(Default)]
struct Named {
    all: Vec<usize>,
    /// Read, or required by `With`.
    read: Vec<usize>,
    written: Vec<usize>,
}

/// Where in a plan a component is named.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Required,
    Optional,
    Negated,
}

impl Named {
    /// Adds what `plan` names, but for the union branches beside the one that holds `option`.
    fn add(&mut self, plan: &Plan<usize>, option: &Plan<usize>, place: Place) {
        let place = match *plan {
            Plan::Read(index) | Plan::Write(index) | Plan::With(index) => {
                self.all.push(index);
                match (plan, place) {
                    (Plan::Write(_), _) => self.written.push(index),
                    (_, Place::Required) | (Plan::Read(_), Place::Optional) => {
                        self.read.push(index)
                    }
                    _ => {}
                }
                return;
            }
            Plan::Elsewhere(_) => return,
            Plan::Not(_) => Place::Negated,
            Plan::Optional(_) if place == Place::Required => Place::Optional,
            _ => place,
        };
        let parts = plan.parts().iter();
        match parts.clone().find(|part| holds(part, option)) {
            Some(branch) if matches!(plan, Plan::Any(_)) => self.add(branch, option, place),
            _ => parts.for_each(|part| self.add(part, option, place)),
        }
    }

    fn excluded(self, tables: &AnyTables) -> Vec<usize> {
        let Self { all: mut allowed, mut read, written } = self;
        let members = |of: usize| {
            let pairs = tables.write_groups.iter();
            pairs.filter_map(move |&(group, member)| (group == of).then_some(member))
        };
        read.retain(|index| !written.contains(index));
        let mut visited = [read.as_slice(), written.as_slice()].concat();
        while let Some(index) = read.pop() {
            for member in members(index) {
                if !visited.contains(&member) {
                    visited.push(member);
                    allowed.push(member);
                    read.push(member);
                }
            }
        }
        written.into_iter().flat_map(members).filter(|member| !allowed.contains(member)).collect()
    }
}

fn holds(plan: &Plan<usize>, option: &Plan<usize>) -> bool {
    ptr::eq(plan, option) || plan.parts().iter().any(|part| holds(part, option))
}

impl Plan<usize> {
    /// What each `WriteGroups` in the plan excludes, in the order they are written.
    fn exclusions(&self, tables: &AnyTables) -> Vec<Vec<usize>> {
        let mut found = Vec::new();
        let mut pending = Vec::from([self]);
        while let Some(plan) = pending.pop() {
            match plan {
                Self::WriteGroups(_) => {
                    let mut named = Named::default();
                    named.add(self, plan, Place::Required);
                    found.push(named.excluded(tables));
                }
                Self::Elsewhere(_) => {}
                _ => pending.extend(plan.parts().iter().rev()),
            }
        }
        found
    }

    /// Fills in what each `WriteGroups` excludes.
    pub(super) fn apply_write_groups(&mut self, tables: &AnyTables) {
        fn fill(plan: &mut Plan<usize>, found: &mut impl Iterator<Item = Vec<usize>>) {
            match plan {
                Plan::WriteGroups(excluded) => excluded.extend(found.next().into_iter().flatten()),
                Plan::All(parts) | Plan::Any(parts) => {
                    parts.iter_mut().for_each(|part| fill(part, found))
                }
                Plan::Not(part) | Plan::Optional(part) => fill(part, found),
                _ => {}
            }
        }
        let found = self.exclusions(tables);
        fill(self, &mut found.into_iter());
    }
}
