//! What a system reads and writes, and when two such uses conflict.
//!
//! Soundness rests on this check: two uses that it lets pass are live at the same time, on different threads.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::any::TypeId;

use super::ParamIn;
use crate::error::ScheduleError;
use crate::log::{Claim, LogId};
use crate::raw::shape::Shape;
use crate::registry::{Role, Schema};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Component(usize),
    Resource(usize),
    Event(usize),
    /// The entity allocator.
    Ids,
    /// All of the others.
    World,
}

impl Target {
    fn as_type(self) -> Option<(Role, usize)> {
        match self {
            Self::Component(index) => Some((Role::Component, index)),
            Self::Resource(index) => Some((Role::Resource, index)),
            Self::Event(index) => Some((Role::Event, index)),
            Self::Ids | Self::World => None,
        }
    }
}

struct Use {
    target: Target,
    writes: bool,
    /// Components that every entity used has, and that none has.
    with: Vec<usize>,
    without: Vec<usize>,
}

impl Use {
    fn conflicts_with(&self, other: &Self) -> bool {
        let excludes = |a: &Self, b: &Self| a.with.iter().any(|index| b.without.contains(index));
        (self.target == other.target || [self.target, other.target].contains(&Target::World))
            && (self.writes || other.writes)
            && !(excludes(self, other) || excludes(other, self))
    }
}

fn first_conflict(ours: &[Use], theirs: &[Use]) -> Option<Target> {
    ours.iter().find_map(|ours| {
        let theirs = theirs.iter().find(|theirs| ours.conflicts_with(theirs))?;
        Some(if ours.target == Target::World { theirs.target } else { ours.target })
    })
}

/// What the parameters of a system declare.
#[derive(Default)]
pub struct Access {
    uses: Vec<Use>,
    /// What two parameters both use, if any do.
    conflict: Option<Target>,
    /// The world's declaration and the parameter list, as a pair.
    made_for: Option<TypeId>,
    /// The owned components that are written.
    pub(super) busy: Vec<usize>,
    /// Takes `&mut World`.
    pub(super) exclusive: bool,
    /// Takes `&World`.
    pub(super) reads_world: bool,
    /// May leave work for a flush.
    pub(crate) defers: bool,
    /// May ask what has changed since its last run.
    pub(super) compares_ticks: bool,
    /// The log of each cursor, in parameter order. A counter has none.
    pub(crate) cursors: Vec<Option<LogId>>,
    /// The event of each `On`.
    pub(crate) observed: Vec<usize>,
    /// A `DeclaredQuery` for each query.
    #[cfg(feature = "inspect")]
    pub(super) queries: Vec<alloc::boxed::Box<dyn core::any::Any + Send + Sync>>,
}

#[cfg(feature = "inspect")]
impl Access {
    /// The role and index of each type that is used, and whether it is written. One can come up several times.
    pub(crate) fn types(&self) -> impl Iterator<Item = (Role, usize, bool)> {
        self.uses.iter().filter_map(|found| {
            found.target.as_type().map(|(role, index)| (role, index, found.writes))
        })
    }

    pub(crate) fn queries<S: Schema>(
        &self,
    ) -> impl Iterator<Item = crate::raw::fetch::DeclaredQuery<S>> {
        self.queries.iter().filter_map(|query| query.downcast_ref().copied())
    }
}

impl Access {
    /// What the parameters `P` declare. It is shared so that it cannot change afterwards.
    pub(crate) fn of<S: Schema, P: ParamIn<S>>() -> Arc<Self> {
        Self::collect::<S>(typeid::of::<(S, P)>(), P::declare)
    }

    fn collect<S: Schema>(made_for: TypeId, declare: fn(&mut Self)) -> Arc<Self> {
        let mut access = Self { made_for: Some(made_for), ..Self::default() };
        declare(&mut access);
        let components = S::registry().types(Role::Component);
        let busy = access.uses.iter().filter_map(|found| match found.target {
            Target::Component(index) if found.writes && components[index].owner.is_some() => {
                Some(index)
            }
            _ => None,
        });
        Arc::new(Self { busy: busy.collect(), ..access })
    }

    /// Whether no other system may run meanwhile. One that has `&World` would see even their readers move.
    #[inline]
    pub(crate) fn runs_alone(&self) -> bool {
        self.exclusive || self.reads_world
    }

    /// Whether this is what the parameters in the pair `made_for` declare, and they can exist together.
    #[inline]
    pub(super) fn allows(&self, made_for: TypeId) -> bool {
        self.made_for == Some(made_for) && self.conflict.is_none()
    }

    /// The places that the system `type_id` needs among a world's cursors, if it needs any.
    pub(crate) fn claim(&self, type_id: TypeId) -> Option<Claim> {
        let remembers = self.compares_ticks || !self.cursors.is_empty();
        remembers.then(|| Claim::new(type_id, &self.cursors))
    }

    pub(super) fn add(&mut self, target: Target, writes: bool) -> &mut Self {
        self.uses.push(Use { target, writes, with: Vec::new(), without: Vec::new() });
        self
    }

    pub(super) fn has(&self, target: Target, writes: bool) -> bool {
        self.uses.iter().any(|found| found.target == target && found.writes >= writes)
    }

    /// Whether it uses the component of every entity, and not only of those that some filter leaves.
    pub(super) fn has_everywhere(&self, component: usize) -> bool {
        let is_whole = |found: &&Use| {
            found.with.iter().all(|&with| with == component) && found.without.is_empty()
        };
        self.uses.iter().filter(is_whole).any(|found| found.target == Target::Component(component))
    }

    pub(super) fn writes_components(&self) -> bool {
        self.uses.iter().any(|found| found.writes && matches!(found.target, Target::Component(_)))
    }

    pub(super) fn add_query(&mut self, shape: &Shape) {
        let (mut with, mut without) = (Vec::new(), Vec::new());
        requirements(shape, &mut with, &mut without);
        self.add_terms(shape, &with, &without);
    }

    fn add_terms(&mut self, shape: &Shape, with: &[usize], without: &[usize]) {
        match *shape {
            Shape::Read(index) | Shape::Write(index) => self.uses.push(Use {
                target: Target::Component(index),
                writes: matches!(shape, Shape::Write(_)),
                with: with.to_vec(),
                without: without.to_vec(),
            }),
            Shape::All(parts) | Shape::Any(parts) => {
                parts.iter().for_each(|part| self.add_terms(part, with, without));
            }
            Shape::Not(part) | Shape::Optional(part) | Shape::Peek(part) => {
                self.add_terms(part, with, without);
            }
            // The query's filters say nothing about the other entity.
            Shape::Elsewhere(part) => self.add_terms(part, &[], &[]),
            Shape::Test => self.compares_ticks = true,
            Shape::With(_) | Shape::Include(_) | Shape::WriteGroups => {}
        }
    }

    /// Declares parameters that exist at the same time, and notes a conflict between them.
    pub(super) fn add_together(&mut self, parameters: &[fn(&mut Self)]) {
        let start = self.uses.len();
        for declare in parameters {
            let earlier = self.uses.len() - start;
            declare(self);
            // Generic code can name the parameter of an exclusive system, and put it in a tuple.
            if self.exclusive {
                self.conflict = Some(Target::World);
            }
            let (earlier, new) = self.uses[start..].split_at(earlier);
            self.conflict = self.conflict.or_else(|| first_conflict(earlier, new));
        }
    }

    /// Whether two systems must not run at the same time.
    #[cfg(feature = "parallel")]
    pub(super) fn conflicts_with(&self, other: &Self) -> bool {
        self.runs_alone() || other.runs_alone() || first_conflict(&self.uses, &other.uses).is_some()
    }

    /// Refuses a system whose parameters conflict, or that has an `On` but is no observer.
    pub(crate) fn check<S: Schema>(
        &self,
        system: &'static str,
        is_observer: bool,
    ) -> Result<(), ScheduleError> {
        let Some(target) = self.conflict else {
            return match self.observed.is_empty() || is_observer {
                true => Ok(()),
                false => Err(ScheduleError::MisplacedObserver { system }),
            };
        };
        let name = match target.as_type() {
            Some((role, index)) => S::registry().types(role)[index].about.written,
            None if target == Target::Ids => "Commands",
            None => "World",
        };
        Err(match self.reads_world {
            true => ScheduleError::WriteBesideWorld { system, name },
            false => ScheduleError::Conflict { system, name },
        })
    }
}

/// The components that presence alone requires or rules out, before any value is read.
fn requirements(shape: &Shape, with: &mut Vec<usize>, without: &mut Vec<usize>) {
    match *shape {
        Shape::Read(index) | Shape::Write(index) | Shape::With(index) => with.push(index),
        Shape::Not(&Shape::With(index)) => without.push(index),
        Shape::All(parts) => parts.iter().for_each(|part| requirements(part, with, without)),
        Shape::Peek(part) => requirements(part, with, without),
        _ => {}
    }
}
