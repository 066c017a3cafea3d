//! A query as a tree built at run time, and matching by it.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::Revealed;
use crate::component::{DISABLED, PREFAB};
use crate::raw::shape::Shape;
use crate::raw::tables::AnyTables;

/// A [`Shape`] that owns its parts, and names components by `T`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Plan<T> {
    Read(T),
    Write(T),
    With(T),
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    Optional(Box<Self>),
    Elsewhere(Box<Self>),
    Test,
    Include(usize),
    /// With the components that it excludes, once those are worked out.
    WriteGroups(Vec<usize>),
}

impl<T> Plan<T> {
    pub(crate) fn of(shape: &Shape, name: &impl Fn(usize) -> T) -> Self {
        let each = |parts: &[Shape]| parts.iter().map(|part| Self::of(part, name)).collect();
        let boxed = |part: &Shape| Box::new(Self::of(part, name));
        match *shape {
            Shape::Read(index) => Self::Read(name(index)),
            Shape::Write(index) => Self::Write(name(index)),
            Shape::With(index) => Self::With(name(index)),
            Shape::All(parts) => Self::All(each(parts)),
            Shape::Any(parts) => Self::Any(each(parts)),
            Shape::Not(part) => Self::Not(boxed(part)),
            Shape::Optional(part) => Self::Optional(boxed(part)),
            Shape::Peek(part) => Self::of(part, name),
            Shape::Elsewhere(part) => Self::Elsewhere(boxed(part)),
            Shape::Test => Self::Test,
            Shape::Include(tag) => Self::Include(tag),
            Shape::WriteGroups => Self::WriteGroups(Vec::new()),
        }
    }

    pub(crate) fn rename<U, E>(&self, name: &impl Fn(&T) -> Result<U, E>) -> Result<Plan<U>, E> {
        let each =
            |parts: &[Self]| parts.iter().map(|part| part.rename(name)).collect::<Result<_, E>>();
        let boxed = |part: &Self| part.rename(name).map(Box::new);
        Ok(match self {
            Self::Read(component) => Plan::Read(name(component)?),
            Self::Write(component) => Plan::Write(name(component)?),
            Self::With(component) => Plan::With(name(component)?),
            Self::All(parts) => Plan::All(each(parts)?),
            Self::Any(parts) => Plan::Any(each(parts)?),
            Self::Not(part) => Plan::Not(boxed(part)?),
            Self::Optional(part) => Plan::Optional(boxed(part)?),
            Self::Elsewhere(part) => Plan::Elsewhere(boxed(part)?),
            Self::Test => Plan::Test,
            Self::Include(tag) => Plan::Include(*tag),
            Self::WriteGroups(excluded) => Plan::WriteGroups(excluded.clone()),
        })
    }

    pub(crate) fn parts(&self) -> &[Self] {
        match self {
            Self::All(parts) | Self::Any(parts) => parts,
            Self::Not(part) | Self::Optional(part) | Self::Elsewhere(part) => {
                core::slice::from_ref(part)
            }
            _ => &[],
        }
    }

    pub(crate) fn contains(&self, leaf: &Self) -> bool
    where
        T: PartialEq,
    {
        self == leaf || self.parts().iter().any(|part| part.contains(leaf))
    }
}

impl Plan<usize> {
    /// The slots of `page` that are alive, match and are not hidden.
    pub(crate) fn slots_in(&self, tables: &AnyTables, page: usize) -> u64 {
        let (slots, revealed) = self.evaluate(tables, page, u64::MAX);
        let tagged = |tag: usize| tables.columns()[tag].presence().word(page);
        slots
            & tables.entities.alive.word(page)
            & revealed.visible(tagged(DISABLED), tagged(PREFAB))
    }

    /// `tests` is what a per-entity test counts as: whichever lets the whole query match.
    pub(super) fn evaluate(&self, tables: &AnyTables, page: usize, tests: u64) -> (u64, Revealed) {
        let word = |index: usize| tables.columns()[index].presence().word(page);
        let asking =
            |index: usize, slots| (slots, Revealed::by(tables.columns()[index].type_id, slots));
        let plain = |slots| (slots, Revealed::default());
        let parts = self.parts().iter().map(|part| part.evaluate(tables, page, tests));
        match self {
            Self::Read(index) | Self::Write(index) | Self::With(index) => {
                asking(*index, word(*index))
            }
            Self::Include(tag) => asking(*tag, u64::MAX),
            Self::All(_) => {
                let (slots, revealed) =
                    parts.fold(plain(u64::MAX), |a, b| (a.0 & b.0, a.1.and(b.1)));
                (slots, revealed.within(slots))
            }
            Self::Any(_) => parts.fold(plain(0), |a, b| (a.0 | b.0, a.1 | b.1)),
            Self::Not(part) => plain(!part.evaluate(tables, page, !tests).0),
            Self::Optional(_) | Self::Elsewhere(_) => plain(u64::MAX),
            Self::Test => plain(tests),
            Self::WriteGroups(excluded) => {
                plain(excluded.iter().fold(u64::MAX, |slots, &index| slots & !word(index)))
            }
        }
    }
}
