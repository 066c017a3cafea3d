//! The calls by name on a world.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;

use super::access::{Reflectable, Write};
use super::error::{Outcome, ReflectError, ReflectErrorKind};
use super::from_value::Resolve;
use super::probed::Probed;
use super::to_value::debug_text;
use super::types::{TypeKey, TypeRef};
use super::value::Value;
use crate::entity::Entity;
use crate::query::QueryDesc;
use crate::raw::tables::{Resources, Tables};
use crate::registry::Role;
use crate::world::{IsWorld, World};

/// Adds the [calls by name](super) to [`World`]. Sealed.
///
/// A write takes the route of any other, so hooks run, changes are tracked and back-references hold. It takes the short
/// forms of a value too: an integer for a float, a value without its `Some` or its newtype, a struct's name before its
/// fields, and text for an id or a variant without fields. One that fails changes nothing.
///
/// A call that is given a name searches for the type each time; a [`TypeRef`] saves that search.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// use ecs_core::reflect::{Role, Value, WorldReflect};
/// # #[derive(Component, serde::Serialize, serde::Deserialize)] struct Gold(u32);
/// # world! { Game { components: [Gold] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// let (chest, gold) = (world.spawn(()), world.find_type(Role::Component, "Gold")?);
/// world.insert_value(chest, gold, Value::Int(7))?;
/// assert_eq!(world.get::<Gold>(chest).unwrap().0, 7);
///
/// let rich = world.query_desc(["Gold"], [])?;
/// assert!(world.entities_matching(&rich)?.eq([chest]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("ReflectComponent", "AppTypeRegistry"))]
pub trait WorldReflect<S: Reflectable>: IsWorld<S> {
    /// Every component, resource and event type, by name.
    fn types(&self) -> impl ExactSizeIterator<Item = TypeRef<S>> + use<Self, S>;

    /// The type that has this role and name. The error suggests the nearest name.
    fn find_type(&self, role: Role, name: impl TypeKey<S>) -> Result<TypeRef<S>, ReflectError>;

    /// The components of `entity`, by name; none unless it is alive.
    fn types_of(&self, entity: Entity) -> Vec<TypeRef<S>>;

    /// A component of `entity`. That of a type which is not `Serialize` is [opaque](Value::Opaque).
    fn value(&self, entity: Entity, name: impl TypeKey<S>) -> Result<Value, ReflectError>;

    /// As [`insert`](World::insert), which adds to a list of links.
    fn insert_value(
        &mut self,
        entity: Entity,
        name: impl TypeKey<S>,
        value: Value,
    ) -> Result<(), ReflectError>;

    /// Replaces the part [at](Value::at) `path` of a component that `entity` has. A list of links becomes just what
    /// is written.
    ///
    /// The component is written anew from its [`Value`]. So a type with a field that serde skips is refused, and such
    /// a field deeper inside is reset to its default.
    fn patch_value(
        &mut self,
        entity: Entity,
        name: impl TypeKey<S>,
        path: &str,
        part: Value,
    ) -> Result<(), ReflectError>;

    /// As [`remove`](World::remove), and returns whether the component was there.
    fn remove_value(&mut self, entity: Entity, name: impl TypeKey<S>)
    -> Result<bool, ReflectError>;

    /// As [`value`](Self::value), for a resource.
    fn resource_value(&self, name: impl TypeKey<S>) -> Result<Value, ReflectError>;

    /// As [`patch_value`](Self::patch_value), for a resource. The empty path replaces the whole.
    fn patch_resource(
        &mut self,
        name: impl TypeKey<S>,
        path: &str,
        part: Value,
    ) -> Result<(), ReflectError>;

    /// Describes the entities that have all the components of `with`, and none of `without`.
    fn query_desc<K: TypeKey<S>>(
        &self,
        with: impl IntoIterator<Item = K>,
        without: impl IntoIterator<Item = K>,
    ) -> Result<QueryDesc, ReflectError>;
}

fn unsupported(message: &str) -> ReflectError {
    ReflectError::__new(ReflectErrorKind::Unsupported, message)
}

impl<S: Reflectable> TypeRef<S> {
    /// Has any error of `call` name this type.
    fn naming<R>(self, call: impl FnOnce(Self) -> Outcome<R>) -> Outcome<R> {
        call(self).map_err(|error| error.in_type(self.name()))
    }

    pub(crate) fn stored_in<'w>(
        self,
        tables: &'w Tables<S>,
        resources: &'w Resources<S>,
        entity: Entity,
    ) -> Option<&'w dyn Any> {
        (self.accessor().get)(tables, resources, entity)
    }

    fn stored(self, world: &World<S>, entity: Entity) -> Outcome<&dyn Any> {
        self.stored_in(&world.tables, &world.resources, entity).ok_or_else(|| {
            match world.is_alive(entity) {
                true => ReflectError::__new(
                    ReflectErrorKind::Missing,
                    format_args!("entity {entity} has none"),
                ),
                false => world.absence(entity).into(),
            }
        })
    }

    fn read(self, world: &World<S>, entity: Entity) -> Outcome<Value> {
        self.to_value(self.stored(world, entity)?, usize::MAX)
    }

    /// A value of at most about `parts` fields and items.
    pub(crate) fn to_value(self, stored: &dyn Any, parts: usize) -> Outcome<Value> {
        match self.probed() {
            Probed(Some(to_value), ..) => to_value(stored, parts),
            Probed(.., Some(as_debug)) => Ok(debug_text(as_debug(stored), parts)),
            _ => Ok(Value::Opaque(self.name().into())),
        }
    }

    fn write(
        self,
        world: &mut World<S>,
        entity: Entity,
        value: &Value,
        write: Write<S>,
    ) -> Outcome {
        Ok(write(world, entity, self.make(value, None)?)?)
    }

    fn make(self, value: &Value, resolve: Resolve<'_>) -> Outcome<Box<dyn Any>> {
        self.probed().1.ok_or_else(|| unsupported("it is not `Deserialize`"))?(value, resolve)
    }

    /// The Rust value for which `value` stands, to downcast.
    #[doc(hidden)]
    pub fn to_any(self, value: &Value) -> Result<Box<dyn Any>, ReflectError> {
        self.naming(|it| it.make(value, None))
    }

    /// `value` as it would be read once it is written: with its defaults, and without short forms. No world is needed.
    ///
    /// Where the type has an `Entity` and the value has text, `resolve` gives the id. It cannot see those inside
    /// serde's `untagged`, `tag` and `flatten`.
    #[doc(hidden)]
    pub fn check(
        self,
        value: &Value,
        resolve: &dyn Fn(&str) -> Entity,
    ) -> Result<Value, ReflectError> {
        self.naming(|it| {
            let made = it.make(value, Some(resolve))?;
            it.probed().0.ok_or_else(|| unsupported("it is not `Serialize`"))?(&*made, usize::MAX)
        })
    }

    fn patch(self, world: &mut World<S>, entity: Entity, path: &str, part: Value) -> Outcome {
        self.stored(world, entity)?;
        let overwrite = self.accessor().overwrite;
        if path.is_empty() || !self.is_deserializable() {
            return self.write(world, entity, &part, overwrite);
        } else if self.probed().0.is_none() {
            return Err(unsupported("it is not `Serialize`: write a whole value"));
        } else if self.accessor().skips_fields {
            return Err(unsupported(
                "a patch would reset the fields that serde skips: write a whole value",
            ));
        }
        let mut value = self.read(world, entity)?;
        *value.at_mut(path)? = part;
        self.write(world, entity, &value, overwrite)
    }
}

impl<S: Reflectable> WorldReflect<S> for World<S> {
    fn types(&self) -> impl ExactSizeIterator<Item = TypeRef<S>> + use<S> {
        TypeRef::all()
    }

    fn find_type(&self, role: Role, name: impl TypeKey<S>) -> Outcome<TypeRef<S>> {
        name.__find(role)
    }

    fn types_of(&self, entity: Entity) -> Vec<TypeRef<S>> {
        let components = TypeRef::all().filter(|it| it.role() == Role::Component);
        components
            .filter(|it| it.stored_in(&self.tables, &self.resources, entity).is_some())
            .collect()
    }

    fn value(&self, entity: Entity, name: impl TypeKey<S>) -> Outcome<Value> {
        name.__find(Role::Component)?.naming(|it| it.read(self, entity))
    }

    fn insert_value(&mut self, entity: Entity, name: impl TypeKey<S>, value: Value) -> Outcome {
        let component = name.__find(Role::Component)?;
        component.naming(|it| it.write(self, entity, &value, it.accessor().insert))
    }

    fn patch_value(
        &mut self,
        entity: Entity,
        name: impl TypeKey<S>,
        path: &str,
        part: Value,
    ) -> Outcome {
        name.__find(Role::Component)?.naming(|it| it.patch(self, entity, path, part))
    }

    fn remove_value(&mut self, entity: Entity, name: impl TypeKey<S>) -> Outcome<bool> {
        Ok((name.__find(Role::Component)?.accessor().remove)(self, entity))
    }

    fn resource_value(&self, name: impl TypeKey<S>) -> Outcome<Value> {
        name.__find(Role::Resource)?.naming(|it| it.read(self, Entity::DANGLING))
    }

    fn patch_resource(&mut self, name: impl TypeKey<S>, path: &str, part: Value) -> Outcome {
        name.__find(Role::Resource)?.naming(|it| it.patch(self, Entity::DANGLING, path, part))
    }

    fn query_desc<K: TypeKey<S>>(
        &self,
        with: impl IntoIterator<Item = K>,
        without: impl IntoIterator<Item = K>,
    ) -> Outcome<QueryDesc> {
        let with = with.into_iter().map(|name| (name, true));
        let mut terms = with.chain(without.into_iter().map(|name| (name, false)));
        terms.try_fold(QueryDesc::new(), |desc, (name, is_wanted)| {
            let component = name.__find(Role::Component)?;
            Ok(desc.and_presence(component.rust_type(), component.name(), is_wanted))
        })
    }
}
