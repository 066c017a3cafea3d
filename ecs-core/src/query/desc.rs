//! A query's matching rules as a run-time value.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::{TypeId, type_name};
use core::fmt;

use crate::component::{Component, DISABLED, PREFAB};
use crate::entity::Entity;
use crate::error::WorldError;
use crate::matching::Plan;
use crate::raw::fetch::{Query, QueryData, QueryFilter};
use crate::raw::tables::AnyTables;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Type(TypeId, &'static str);

impl Type {
    fn of<T: Component>() -> Self {
        Self(TypeId::of::<T>(), type_name::<T>())
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.1)
    }
}

/// The matching of a [`Query`] as a value that can be built and stored at run time.
/// It is tied to no world; [`World::entities_matching`](crate::World::entities_matching) lists its matches.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Ship;
/// #[derive(Component)]
/// struct Cloaked;
///
/// world! { Game { components: [Ship, Cloaked] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let seen = world.spawn(Ship);
/// world.spawn((Ship, Cloaked));
/// let desc = QueryDesc::new().with::<Ship>().without::<Cloaked>();
/// assert!(world.entities_matching(&desc)?.eq([seen]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("EntityQueryDesc", "EntityQueryBuilder", "QueryBuilder", "query_builder"))]
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct QueryDesc {
    all: Vec<Plan<Type>>,
    any: Vec<Plan<Type>>,
}

impl QueryDesc {
    /// A description that matches every entity that is not hidden.
    pub fn new() -> Self {
        Self::default()
    }

    /// Matches what any of `descs` does, each with its own options; nothing if there are none.
    pub fn union(descs: impl IntoIterator<Item = Self>) -> Self {
        Self::new().and(Plan::Any(descs.into_iter().map(Self::into_plan).collect()))
    }

    /// The entities that match, in index order.
    pub(crate) fn matches_in<'w>(
        &self,
        tables: &'w AnyTables,
    ) -> Result<impl Iterator<Item = Entity> + use<'w>, WorldError> {
        let plan = self.plan_for(tables)?;
        let pages = tables.entities.alive.pages();
        Ok(pages.flat_map(move |page| tables.entities.ids_in(page, plan.slots_in(tables, page))))
    }

    pub(crate) fn plan_for(&self, tables: &AnyTables) -> Result<Plan<usize>, WorldError> {
        let index =
            |&Type(id, name): &Type| tables.index_of(id).ok_or(WorldError::UnknownComponent(name));
        let mut plan = self.clone().into_plan().rename(&index)?;
        plan.apply_write_groups(tables);
        Ok(plan)
    }

    fn and(mut self, part: Plan<Type>) -> Self {
        self.all.push(part);
        self
    }

    fn into_plan(mut self) -> Plan<Type> {
        if !self.any.is_empty() {
            self.all.push(Plan::Any(self.any));
        }
        Plan::All(self.all)
    }

    /// Requires `T`, as `&T` does.
    pub fn read<T: Component>(self) -> Self {
        self.and(Plan::Read(Type::of::<T>()))
    }

    /// Requires `T`, as `&mut T` does.
    pub fn write<T: Component>(self) -> Self {
        self.and(Plan::Write(Type::of::<T>()))
    }

    /// Requires `T`, as `With<T>` does.
    pub fn with<T: Component>(self) -> Self {
        self.and(Plan::With(Type::of::<T>()))
    }

    /// Leaves out entities that have `T`.
    pub fn without<T: Component>(self) -> Self {
        self.and(Plan::Not(Box::new(Plan::With(Type::of::<T>()))))
    }

    /// As `with` or `without`, for a type that is found at run time.
    #[cfg(feature = "reflect")]
    pub(crate) fn and_presence(self, id: TypeId, name: &'static str, is_wanted: bool) -> Self {
        let with = Plan::With(Type(id, name));
        self.and(if is_wanted { with } else { Plan::Not(Box::new(with)) })
    }

    /// Requires at least one of the types passed to this method.
    pub fn any<T: Component>(mut self) -> Self {
        self.any.push(Plan::With(Type::of::<T>()));
        self
    }

    /// Also matches [`Disabled`](crate::Disabled) entities.
    pub fn include_disabled(self) -> Self {
        self.and(Plan::Include(DISABLED))
    }

    /// Also matches [`Prefab`](crate::Prefab) entities.
    pub fn include_prefab(self) -> Self {
        self.and(Plan::Include(PREFAB))
    }

    /// Applies write groups, as [`FilterWriteGroup`](super::FilterWriteGroup) does.
    pub fn filter_write_group(self) -> Self {
        self.and(Plan::WriteGroups(Vec::new()))
    }

    /// Whether the description has read-only access to `T`.
    pub fn reads<T: Component>(&self) -> bool {
        self.all.iter().any(|part| part.contains(&Plan::Read(Type::of::<T>())))
    }

    /// Whether the description has write access to `T`.
    pub fn writes<T: Component>(&self) -> bool {
        self.all.iter().any(|part| part.contains(&Plan::Write(Type::of::<T>())))
    }
}

impl<'w, D: QueryData, F: QueryFilter, S> Query<'w, D, F, S> {
    /// The query as a run-time value. That has no per-entity tests, such as `Changed`, so it matches
    /// every entity that could pass them.
    pub fn desc(&self) -> QueryDesc {
        let (shape, columns) = self.description();
        let name = |at: usize| Type(columns[at].type_id, columns[at].type_name);
        QueryDesc::new().and(Plan::of(shape, &name))
    }
}
