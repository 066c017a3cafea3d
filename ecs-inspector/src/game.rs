//! What a request can reach during one call of `serve`.

use std::any::TypeId;

use ecs_core::ext::WorldExt;
use ecs_core::inspect::{Contents, ScheduleInspect, SystemInfo};
use ecs_core::reflect::{Reflectable, Role, TypeRef, Value, WorldReflect};
use ecs_core::{Entity, Schedule, World};
use ecs_prefab::{Instance, Prefabs};
use ecs_relations::reflect::{LinkType, ReflectLinks};
use serde::Serialize;

use crate::clock::Clock;
use crate::request::Outcome;

/// The longest name that is shown whole is 16 times this.
const NAME_PARTS: usize = 16;

/// What is worked out once about a world's types.
pub(crate) struct Catalog<S: Reflectable> {
    pub(crate) components: Vec<TypeRef<S>>,
    /// By component index.
    links: Vec<Option<LinkType<S>>>,
    /// The components that name an entity, the best first: any that is called `Name`, and then a prefab's `Instance`.
    pub(crate) names: Vec<TypeRef<S>>,
    prefabs: Option<TypeRef<S>>,
}

impl<S: Reflectable> Catalog<S> {
    pub(crate) fn new(world: &World<S>) -> Self {
        let components = Vec::from_iter(world.types().filter(|it| it.role() == Role::Component));
        let mut by_index = components.clone();
        by_index.sort_by_key(|component| component.index());
        let is_name = |it: &TypeRef<S>| it.name().rsplit("::").next() == Some("Name");
        let instance =
            components.iter().copied().find(|it| it.rust_type() == TypeId::of::<Instance>());
        Self {
            links: by_index.into_iter().map(|it| world.link_type(it).ok()).collect(),
            names: components.iter().copied().filter(is_name).chain(instance).collect(),
            prefabs: world.types().find(|it| it.rust_type() == TypeId::of::<Prefabs>()),
            components,
        }
    }

    pub(crate) fn link(&self, of: TypeRef<S>) -> Option<&LinkType<S>> {
        self.links.get(of.index()).filter(|_| of.role() == Role::Component)?.as_ref()
    }

    pub(crate) fn name_of(&self, contents: Contents<'_, S>, entity: Entity) -> Option<String> {
        let (page, bit) = page_and_bit(entity);
        let &source = self.names.iter().find(|&&it| contents.present(page, it) & bit != 0)?;
        if let Some(instance) = contents.get::<Instance>(entity, source) {
            return Some(
                contents.get::<Prefabs>(Entity::DANGLING, self.prefabs?)?.name_of(instance)?.into(),
            );
        }
        let value = contents.preview(entity, source, NAME_PARTS)?.ok()?;
        Some(match bare(&value) {
            Value::Text(text) => text.clone(),
            other => other.to_string(),
        })
    }
}

/// A value without its newtypes and `Some`s.
pub(crate) fn bare(mut value: &Value) -> &Value {
    while let Value::Newtype(inner) | Value::Option(Some(inner)) = value {
        value = inner;
    }
    value
}

/// The word that has a bit for `entity`, and that bit.
pub(crate) fn page_and_bit(entity: Entity) -> (usize, u64) {
    (entity.index() as usize / 64, 1 << (entity.index() % 64))
}

/// An entity as a list shows it.
#[derive(Serialize)]
pub(crate) struct Brief {
    pub(crate) id: Entity,
    name: Option<String>,
    state: &'static str,
    pub(crate) types: Vec<&'static str>,
}

pub(crate) struct Game<'a, 's, S: Reflectable> {
    pub(crate) world: &'a mut World<S>,
    pub(crate) schedules: &'a mut [&'s mut Schedule<S>],
    pub(crate) clock: &'a mut Clock<S>,
    pub(crate) catalog: &'a Catalog<S>,
    pub(crate) allows_edits: bool,
}

impl<S: Reflectable> Game<'_, '_, S> {
    pub(crate) fn contents(&self) -> Contents<'_, S> {
        Contents::from(&*self.world)
    }

    pub(crate) fn has(&self, entity: Entity, component: TypeRef<S>) -> bool {
        let (page, bit) = page_and_bit(entity);
        self.contents().present(page, component) & bit != 0 && self.world.is_alive(entity)
    }

    pub(crate) fn types_of(&self, entity: Entity) -> impl Iterator<Item = TypeRef<S>> {
        self.catalog.components.iter().copied().filter(move |&it| self.has(entity, it))
    }

    pub(crate) fn brief(&self, id: Entity) -> Brief {
        let state = match () {
            _ if self.world.is_alive(id) => "alive",
            _ if self.world.is_unloaded(id) => "unloaded",
            _ => "dead",
        };
        let name = self.catalog.name_of(self.contents(), id);
        Brief { id, name, state, types: self.types_of(id).map(TypeRef::name).collect() }
    }

    /// The systems of all schedules, each with the position of its own.
    pub(crate) fn systems(&mut self) -> Outcome<Vec<(usize, SystemInfo<S>)>> {
        let mut all = Vec::new();
        for (at, schedule) in self.schedules.iter_mut().enumerate() {
            all.extend(schedule.systems(self.world)?.into_iter().map(|system| (at, system)));
        }
        Ok(all)
    }
}
