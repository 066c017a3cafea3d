//! Reading and writing each replicated type, behind one interface.

use ecs_core::__private::{Description, Role};
use ecs_core::ext::{MayHaveChanged, WireCodec, WireType};
use ecs_core::prelude::*;
use ecs_core::save::SaveError;
use ecs_core::{Tick, Writable};
use ecs_relations::{Link, ext};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::coding::Coding;
use super::links::{LinkCalls, ListCalls, judge};
use crate::Audience;
use crate::bits::{Bits, Slot, slot_of};
use crate::wire::Outcome;

/// From the server's ids to a client's.
pub(crate) type Map<'a> = &'a dyn Fn(Entity) -> Option<Entity>;

/// Fills `present` with the entities that have `T`.
pub(crate) fn find_holders<S: Stores<T>, T: Component>(world: &World<S>, present: &mut Bits) {
    present.clear();
    world.query::<Entity>().matching::<(With<T>, IncludeDisabled)>().for_each_slice(|mut run| {
        let len = run.len();
        run.next().into_iter().for_each(|first| present.add_run(slot_of(first), len));
    });
}

/// As [`find_holders`]. Returns `false` if `T` is not tracked, and otherwise calls `changed` with those whose `T` has
/// changed.
pub(crate) fn scan<S: Stores<T>, T: Component>(
    world: &World<S>,
    since: Tick,
    present: &mut Bits,
    changed: &mut dyn FnMut(Slot),
) -> bool {
    find_holders::<S, T>(world, present);
    if MayHaveChanged::<T>::IS_EXACT {
        let all = world.query::<Entity>().matching::<(MayHaveChanged<T>, IncludeDisabled)>();
        all.since(since).for_each(|entity| changed(slot_of(entity)));
    }
    MayHaveChanged::<T>::IS_EXACT
}

/// What an entity's value is, beside the one that was last seen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Found {
    Absent,
    Same,
    New,
}

/// Appends an entity's value, if that differs from the bytes that are given.
type Encode<S> = dyn Fn(&World<S>, Entity, &mut WireCodec, Option<&[u8]>, &mut Vec<u8>) -> Result<Found, SaveError>
    + Send
    + Sync;
type Apply<S> = dyn Fn(&mut World<S>, Entity, &WireCodec, &[u8], Map<'_>) -> Outcome + Send + Sync;

/// A replicated component, resource or link type: its entry in the world's registry, and how it is sent.
pub(crate) struct Kind<S: Schema> {
    /// Its line in the schema.
    pub(crate) name: String,
    pub(crate) about: &'static Description,
    pub(crate) is_private: bool,
    /// The fewest ticks from one new value to the next.
    pub(crate) interval: u64,
    pub(crate) link: Option<LinkCalls<S>>,
    pub(crate) scan: fn(&World<S>, Tick, &mut Bits, &mut dyn FnMut(Slot)) -> bool,
    pub(crate) encode: Box<Encode<S>>,
    pub(crate) apply: Box<Apply<S>>,
    pub(crate) remove: fn(&mut World<S>, Entity),
    /// Whether prediction keeps a history of it, and whether it is interpolated.
    pub(crate) is_predicted: bool,
    pub(crate) is_sampled: bool,
    /// The `Typed` of its type.
    #[cfg(feature = "prediction")]
    pub(crate) typed: std::sync::Arc<dyn std::any::Any + Send + Sync>,
}

impl<S: Schema> Kind<S> {
    /// A kind whose values `get` finds and `store` takes. It is never scanned or removed.
    fn new<T: 'static, C: Coding<T>>(
        role: &str,
        (of, coding): (WireType<T>, C),
        audience: Audience,
        get: fn(&World<S>, Entity) -> Option<&T>,
        store: fn(&mut World<S>, Entity, T, Map<'_>) -> Outcome,
    ) -> Self {
        let is_private = audience == Audience::Owner;
        let audience = if is_private { ", for its owner" } else { "" };
        let form =
            C::FORM_VERSION.map_or(String::new(), |version| format!(", wire form {version}"));
        Self {
            name: format!("{role} `{}` (version {}{form}{audience})", of.name(), of.version()),
            about: of.description(),
            is_private,
            interval: 1,
            link: None,
            scan: |_, _, _, _| false,
            encode: Box::new(move |world, entity, codec, old, bytes| {
                let Some(value) = get(world, entity) else { return Ok(Found::Absent) };
                Ok(if coding.encode(codec, value, old, bytes)? { Found::New } else { Found::Same })
            }),
            apply: Box::new(move |world, entity, codec, bytes, map| {
                let mut value = coding.decode(codec, bytes)?;
                of.map_entities(&mut value, |entity| map(entity).unwrap_or(Entity::DANGLING));
                store(world, entity, value, map)
            }),
            remove: |_, _| {},
            is_predicted: false,
            is_sampled: false,
            #[cfg(feature = "prediction")]
            typed: std::sync::Arc::new(super::Typed::new(of, coding)),
        }
    }

    pub(crate) fn is_resource(&self) -> bool {
        self.about.role == Role::Resource
    }

    /// Whether it is `Disabled`, which prediction also uses, to hide a ghost.
    pub(crate) fn is_disabled(&self) -> bool {
        self.about.type_id == std::any::TypeId::of::<Disabled>()
    }

    /// Whether a client keeps the server's value out of its world, on a ghost that it does or does not predict.
    #[inline]
    pub(crate) fn is_left_to_prediction(&self, is_ghost_predicted: bool) -> bool {
        is_ghost_predicted && self.is_predicted && self.link.is_none()
    }

    /// How its values are sent. Panics unless `T` is its type.
    #[cfg(feature = "prediction")]
    pub(crate) fn typed<T: 'static>(&self) -> std::sync::Arc<super::Typed<T>> {
        self.typed.clone().downcast().expect("the kind was found by its type")
    }

    pub(crate) fn list(&self) -> Option<&ListCalls<S>> {
        self.link.as_ref()?.list.as_ref()
    }

    pub(super) fn component<T: Writable>(coding: impl Coding<T>, audience: Audience) -> Self
    where
        S: Stores<T>,
    {
        let store = |world: &mut World<S>, entity, value: T, _: Map<'_>| {
            // A replica that the client has despawned takes no more values.
            _ = world.insert(entity, value);
            Ok(())
        };
        let kind = Self::new(
            "component",
            (WireType::component::<S>(), coding),
            audience,
            World::get::<T>,
            store,
        );
        Self { scan: scan::<S, T>, remove: |world, entity| _ = world.remove::<T>(entity), ..kind }
    }

    pub(super) fn resource<T: Resource>(coding: impl Coding<T>) -> Self
    where
        S: StoresResource<T>,
    {
        let store = |world: &mut World<S>, _, value: T, _: Map<'_>| {
            world.resource_mut::<T>().__follow(value);
            Ok(())
        };
        Self::new(
            "resource",
            (WireType::resource::<S>(), coding),
            Audience::Everyone,
            |world, _| Some(world.resource()),
            store,
        )
    }

    pub(super) fn link<T: Link + Serialize + DeserializeOwned, Opposite: Link>(
        audience: Audience,
    ) -> Self
    where
        S: Stores<T> + Stores<Opposite>,
    {
        let store = |world: &mut World<S>, entity, value: T, map: Map<'_>| {
            let result = ext::assign(world, entity, value, map);
            judge::<S, T>(world, entity, result)
        };
        let kind = Self::new(
            if ext::is_list::<T>() { "list of links" } else { "link" },
            (WireType::component::<S>(), WireType::<T>::component::<S>()),
            audience,
            World::get::<T>,
            store,
        );
        let remove = |world: &mut World<S>, entity| {
            // Links to the client's own entities stay.
            if world
                .get::<T>(entity)
                .is_some_and(|value| !ext::targets(value).any(|target| world.is_alive(target)))
            {
                world.remove::<T>(entity);
            }
        };
        let name =
            format!("{}, opposite `{}`", kind.name, WireType::<Opposite>::component::<S>().name());
        let link = LinkCalls::new::<T, Opposite>();
        Self { name, link: Some(link), scan: scan::<S, T>, remove, ..kind }
    }
}
