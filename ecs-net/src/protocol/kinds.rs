//! Reading and writing each replicated type, behind one interface.

use std::any::TypeId;

use ecs_core::__private::{Description, Role};
use ecs_core::ext::{BuilderExt, MayHaveChanged, WireCodec, WireType};
use ecs_core::prelude::*;
use ecs_core::save::SaveError;
use ecs_core::{Tick, Writable};
use ecs_relations::{Link, ext};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::coding::Coding;
use crate::bits::{Bits, Slot, slot_of};
use crate::wire::Outcome;
use crate::{Audience, DisconnectReason, GhostId};

/// From the server's ids to a client's.
pub(crate) type Map<'a> = &'a dyn Fn(Entity) -> Option<Entity>;

/// Fills `present` with the entities that have `T`. Returns `false` if `T` is not tracked, and otherwise
/// calls `changed` with those whose `T` has changed.
pub(crate) fn scan<S: Stores<T>, T: Component>(
    world: &World<S>,
    since: Tick,
    present: &mut Bits,
    changed: &mut dyn FnMut(Slot),
) -> bool {
    present.clear();
    let all = || world.query::<Entity>().matching::<IncludeDisabled>();
    all().matching::<With<T>>().for_each_slice(|mut run| {
        let len = run.len();
        run.next().into_iter().for_each(|first| present.add_run(slot_of(first), len));
    });
    if MayHaveChanged::<T>::IS_EXACT {
        all()
            .matching::<MayHaveChanged<T>>()
            .since(since)
            .for_each(|entity| changed(slot_of(entity)));
    }
    MayHaveChanged::<T>::IS_EXACT
}

/// What only a link type has.
pub(crate) struct LinkCalls<S: Schema> {
    pub(crate) opposite: TypeId,
    pub(crate) is_list: bool,
    /// Makes `build` fail unless the world pairs it with `opposite` too.
    pub(crate) check_pairing: fn(WorldBuilder<S>) -> WorldBuilder<S>,
    /// Whether its two ends can disagree.
    pub(crate) is_loose: fn(&World<S>) -> bool,
    pub(crate) unlink: fn(&mut World<S>, Entity, Entity) -> bool,
}

/// Appends an entity's value, and returns whether it has one.
type Encode<S> = dyn Fn(&World<S>, Entity, &mut WireCodec, &mut Vec<u8>) -> Result<bool, SaveError>
    + Send
    + Sync;
/// Checks a value, and passes on each id in it with whether that is a link's target.
type Inspect = dyn Fn(&WireCodec, &[u8], &mut dyn FnMut(GhostId, bool)) -> Outcome + Send + Sync;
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
    pub(crate) inspect: Box<Inspect>,
    pub(crate) apply: Box<Apply<S>>,
    pub(crate) remove: fn(&mut World<S>, Entity),
}

impl<S: Schema> Kind<S> {
    /// A kind whose values `get` finds and `store` takes. It is never scanned or removed.
    fn new<T: 'static, C: Coding<T>>(
        role: &str,
        (of, coding): (WireType<T>, C),
        audience: Audience,
        get: fn(&World<S>, Entity) -> Option<&T>,
        store: fn(&mut World<S>, Entity, T, Map<'_>) -> Outcome,
        targets: fn(&T, &mut dyn FnMut(Entity)),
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
            encode: Box::new(move |world, entity, codec, bytes| {
                get(world, entity)
                    .map_or(Ok(false), |value| coding.encode(codec, value, bytes).map(|()| true))
            }),
            inspect: Box::new(move |codec, bytes, visit| {
                let value = coding.decode(codec, bytes)?;
                of.for_each_entity(&value, |entity| visit(GhostId(entity), false));
                targets(&value, &mut |entity| visit(GhostId(entity), true));
                Ok(())
            }),
            apply: Box::new(move |world, entity, codec, bytes, map| {
                let mut value = coding.decode(codec, bytes)?;
                of.map_entities(&mut value, |entity| map(entity).unwrap_or(Entity::DANGLING));
                store(world, entity, value, map)
            }),
            remove: |_, _| {},
        }
    }

    pub(crate) fn is_resource(&self) -> bool {
        self.about.role == Role::Resource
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
            |_, _| {},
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
            |_, _| {},
        )
    }

    pub(super) fn link<T: Link + Serialize + DeserializeOwned, Opposite: Link>(
        audience: Audience,
    ) -> Self
    where
        S: Stores<T> + Stores<Opposite>,
    {
        let store = |world: &mut World<S>, entity, value: T, map: Map<'_>| match ext::assign(
            world, entity, value, map,
        ) {
            // Where ends may disagree, adding a missing one can close a cycle that the server lacks.
            Err(error) if world.is_alive(entity) && !ext::ends_may_disagree::<S, T>(world) => {
                Err(DisconnectReason::malformed(error))
            }
            _ => Ok(()),
        };
        let targets =
            |value: &T, visit: &mut dyn FnMut(Entity)| ext::targets(value).for_each(visit);
        let kind = Self::new(
            if ext::is_list::<T>() { "list of links" } else { "link" },
            (WireType::component::<S>(), WireType::<T>::component::<S>()),
            audience,
            World::get::<T>,
            store,
            targets,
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
        let check_pairing = |builder: WorldBuilder<S>| {
            builder.check::<T>(|world| {
                let name = world.component_name::<Opposite>();
                let reason =
                    || format!("the protocol pairs it with `{name}`, but its relation does not");
                ext::are_opposites::<S, T, Opposite>(world).then_some(()).ok_or_else(reason)
            })
        };
        let name =
            format!("{}, opposite `{}`", kind.name, WireType::<Opposite>::component::<S>().name());
        let link = LinkCalls {
            opposite: TypeId::of::<Opposite>(),
            check_pairing,
            is_list: ext::is_list::<T>(),
            is_loose: ext::ends_may_disagree::<S, T>,
            unlink: ext::unlink::<S, T>,
        };
        Self { name, link: Some(link), scan: scan::<S, T>, remove, ..kind }
    }
}
