//! Write groups: leaving out the entities whose component another system has taken over.

use alloc::vec::Vec;
use core::ptr;

use super::Plan;
use crate::raw::tables::AnyTables;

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
    /// Adds what `plan` names. Of an `Or` that holds `option`, the `FilterWriteGroup` in question, only that
    /// branch counts.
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
    pub(crate) fn exclusions(&self, tables: &AnyTables) -> Vec<Vec<usize>> {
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
    pub(crate) fn apply_write_groups(&mut self, tables: &AnyTables) {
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
