//! Why an entity does not match a query.

use alloc::vec::Vec;
use core::fmt;

use super::Plan;
use crate::bits::locate;
use crate::component::{DISABLED, PREFAB};
use crate::entity::Entity;
use crate::raw::tables::AnyTables;

/// Why an entity does not match a query: the first term that it fails. Names are those of Rust, and are shown without
/// their modules.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mismatch {
    /// It is dead.
    Dead,
    /// It is in a zone that is not loaded.
    Unloaded,
    /// It lacks this component, which the query requires.
    Lacks(&'static str),
    /// It has this component, which the query rules out.
    Has(&'static str),
    /// It has this component, which is in the write group of one that the query writes.
    WriteGroup(&'static str),
    /// It has the components, but fails this filter, such as `Changed<Health>` or one on links.
    Fails(&'static str),
    /// It fails each of several alternatives.
    NoneOf(Vec<Self>),
    /// It would match, but is [`Disabled`](crate::Disabled).
    Disabled,
    /// It would match, but is a [`Prefab`](crate::Prefab).
    Prefab,
}

/// The name of a Rust type or function without the modules in it: `Changed<Health>` for
/// `ecs_core::Changed<game::Health>`. A closure keeps the name of the function that it is in.
pub fn short_name(name: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let is_in_path = |letter: char| letter.is_alphanumeric() || "_:{}".contains(letter);
        name.split_inclusive(|letter| !is_in_path(letter)).try_for_each(|path| {
            let named = path.find("::{{").unwrap_or(path.len());
            // A path that starts with `::` goes on from a generic type, as in `Grid<T>::new`.
            let last = path[..named].rfind("::").filter(|&at| at > 0).map_or(0, |at| at + 2);
            f.write_str(&path[last..])
        })
    })
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dead => f.write_str("it is not alive"),
            Self::Unloaded => f.write_str("it is unloaded"),
            Self::Lacks(name) => write!(f, "it lacks `{}`", short_name(name)),
            Self::Has(name) => write!(f, "it has `{}`", short_name(name)),
            Self::WriteGroup(name) => {
                write!(f, "its `{}` takes over by a write group", short_name(name))
            }
            Self::Fails(name) => write!(f, "it fails `{}`", short_name(name)),
            Self::NoneOf(all) if all.is_empty() => f.write_str("the query matches nothing"),
            Self::NoneOf(all) => all.iter().enumerate().try_for_each(|(at, mismatch)| {
                write!(f, "{}{mismatch}", if at == 0 { "" } else { ", and " })
            }),
            Self::Disabled => f.write_str("it is `Disabled`"),
            Self::Prefab => f.write_str("it is a `Prefab`"),
        }
    }
}

fn has(tables: &AnyTables, component: usize, entity: Entity) -> bool {
    tables.columns()[component].presence().contains(entity.index())
}

impl Plan<usize> {
    /// Why `entity` does not match, as far as its components tell. Hiding tags are left to [`Self::hiding_tag`].
    pub(crate) fn mismatch(&self, tables: &AnyTables, entity: Entity) -> Option<Mismatch> {
        match tables.entities.is_alive(entity) {
            true => self.objection(tables, entity, true),
            false if tables.entities.is_unloaded(entity) => Some(Mismatch::Unloaded),
            false => Some(Mismatch::Dead),
        }
    }

    /// The tag that hides an entity which would otherwise match.
    pub(crate) fn hiding_tag(&self, tables: &AnyTables, entity: Entity) -> Mismatch {
        let (page, slot) = locate(entity.index());
        let shows_prefabs =
            self.evaluate(tables, page, u64::MAX).1.visible(0, u64::MAX) >> slot & 1;
        match has(tables, PREFAB, entity) && (shows_prefabs == 0 || !has(tables, DISABLED, entity))
        {
            true => Mismatch::Prefab,
            false => Mismatch::Disabled,
        }
    }

    /// Why this part fails if `is_wanted`, and otherwise why it matches.
    fn objection(&self, tables: &AnyTables, entity: Entity, is_wanted: bool) -> Option<Mismatch> {
        let (page, slot) = locate(entity.index());
        let tests = if is_wanted { u64::MAX } else { 0 };
        if (self.evaluate(tables, page, tests).0 >> slot & 1 != 0) == is_wanted {
            return None;
        }
        let name = |component: usize| tables.columns()[component].type_name;
        let mut objections =
            self.parts().iter().filter_map(|part| part.objection(tables, entity, is_wanted));
        Some(match (self, is_wanted) {
            (&(Self::Read(at) | Self::Write(at) | Self::With(at)), true) => {
                Mismatch::Lacks(name(at))
            }
            (&(Self::Read(at) | Self::Write(at) | Self::With(at)), false) => {
                Mismatch::Has(name(at))
            }
            (Self::Not(part), _) => part.objection(tables, entity, !is_wanted)?,
            (Self::All(_), true) | (Self::Any(_), false) => objections.next()?,
            (Self::All(_) | Self::Any(_), _) => {
                match <[_; 1]>::try_from(Vec::from_iter(objections)) {
                    Ok([only]) => only,
                    Err(all) => Mismatch::NoneOf(all),
                }
            }
            (Self::WriteGroups(excluded), true) => {
                Mismatch::WriteGroup(name(*excluded.iter().find(|&&at| has(tables, at, entity))?))
            }
            // The rest match everything, so only a `Not` around them fails.
            _ => Mismatch::NoneOf(Vec::new()),
        })
    }
}
