//! Reading a world or a snapshot in pieces of bounded cost.

use core::any::{Any, TypeId};
use core::fmt;

use crate::component::Resource;
use crate::entity::Entity;
use crate::raw::tables::{Resources, Tables};
use crate::reflect::{ReflectError, Reflectable, TypeRef, Value};
use crate::registry::{Role, Schema};
use crate::world::{Snapshot, World};

/// The entities and values of a [`World`] or a [`Snapshot`], made from a reference to either with `from`.
///
/// It is for a tool that shares a frame with a game: no call's cost grows with the world, or with a value. Entities are
/// listed by the *page*, which is 64 indices, as a word with a bit for each.
///
/// ```
/// use ecs_core::inspect::Contents;
/// use ecs_core::prelude::v2::*;
/// use ecs_core::reflect::{Role, WorldReflect};
///
/// #[derive(Component, Clone, serde::Serialize)]
/// struct Map {
///     width: u32,
///     tiles: Vec<u8>,
/// }
///
/// world! { Game { components: [Map] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let level = world.spawn(Map { width: 100, tiles: vec![0; 10_000] });
/// let (before, map) = (world.snapshot(), world.find_type(Role::Component, "Map")?);
/// world.despawn(level);
/// let value = Contents::from(&before).preview(level, map, 50).unwrap()?;
/// assert_eq!(value.to_string(), "(width: 100, tiles: … 10000 items)");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Contents<'a, S: Schema> {
    tables: &'a Tables<S>,
    resources: &'a Resources<S>,
}

always_copy!([S: Schema] Contents<'_, S>);

impl<'a, S: Schema> From<&'a World<S>> for Contents<'a, S> {
    fn from(world: &'a World<S>) -> Self {
        Self { tables: &world.tables, resources: &world.resources }
    }
}

/// A snapshot lacks the values of `no_clone` types.
impl<'a, S: Schema> From<&'a Snapshot<S>> for Contents<'a, S> {
    fn from(snapshot: &'a Snapshot<S>) -> Self {
        Self { tables: &snapshot.tables, resources: &snapshot.resources }
    }
}

impl<'a, S: Reflectable> Contents<'a, S> {
    /// How many pages there are. Every later one is empty.
    pub fn pages(self) -> usize {
        self.tables.entities.page_count()
    }

    /// The indices of a page that are alive. Bit `n` stands for the index `64 * page + n`.
    pub fn alive(self, page: usize) -> u64 {
        self.tables.entities.alive.word(page)
    }

    /// Those that have this component. There are none for a resource or an event.
    pub fn present(self, page: usize, component: TypeRef<S>) -> u64 {
        match component.role() {
            Role::Component => self.tables.columns()[component.index()].presence().word(page),
            _ => 0,
        }
    }

    /// As [`World::entity_at`].
    pub fn entity_at(self, index: u32) -> Option<Entity> {
        self.tables.entities.alive.contains(index).then(|| self.tables.entities.id(index))
    }

    fn stored(self, entity: Entity, of: TypeRef<S>) -> Option<&'a dyn Any> {
        of.stored_in(self.tables, self.resources, entity)
    }

    /// The value of a component of `entity`, or of a resource, for which any id will do. `None` if there is none.
    ///
    /// It has at most about `parts` fields and items. A list, map or text that would pass that is an
    /// [opaque](Value::Opaque) note in its place, which has a `…` in it. Fails if the type's `Serialize` does.
    pub fn preview(
        self,
        entity: Entity,
        of: TypeRef<S>,
        parts: usize,
    ) -> Option<Result<Value, ReflectError>> {
        self.stored(entity, of).map(|stored| of.to_value(stored, parts))
    }

    /// The value itself, if `of` is the type `T`. It needs no bound that says the world has one.
    pub fn get<T: Any>(self, entity: Entity, of: TypeRef<S>) -> Option<&'a T> {
        self.stored(entity, of)?.downcast_ref()
    }

    /// The resource `T`, if the world has that type.
    pub fn resource<T: Resource>(self) -> Option<&'a T> {
        let is_it =
            |it: &TypeRef<S>| it.role() == Role::Resource && it.rust_type() == TypeId::of::<T>();
        self.get(Entity::DANGLING, TypeRef::all().find(is_it)?)
    }
}

impl<S: Schema> fmt::Debug for Contents<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contents").field("len", &self.tables.entities.len()).finish_non_exhaustive()
    }
}
