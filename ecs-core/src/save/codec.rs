//! Encoding and decoding each type of a world, behind one interface.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::document::{Role, Section, Source, Values};
use super::encoder::Encoder;
use super::id_fields::IdFields;
use super::load::Staging;
use super::rules::Migrations;
use super::{Format, Inspector, Limits, SaveError, SaveErrorKind};
use crate::component::Component;
use crate::entity::Entity;
use crate::event::Event;
use crate::remap::EntityMap;
use crate::schema::{Resource, Schema, Stores, StoresEvent, StoresResource};
use crate::stored::{
    AsComponent, AsEvent, AsResource, Entries, Entry, OptedIn, OptedOut, Options, Stored, Visit,
};
use crate::support::mix;
use crate::world::{World, WorldExt};

/// A world whose components, resources and events all implement `Serialize` and `Deserialize`, or are
/// marked `transient`. Sealed.
pub trait Saveable: Visit<Codecs<Self>> {}

impl<S: Visit<Codecs<S>>> Saveable for S {}

/// The serde traits, with an error that says how to opt out.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Serialize` and `Deserialize`, so it cannot be saved with its world",
    note = "derive both for it, or opt out with `transient`, on the type or on its `world!` entry"
)]
pub trait MustSave: Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> MustSave for T {}

type Outcome = Result<(), SaveError>;

/// Where the values of one type are in a world.
trait Place<S: Schema>: 'static {
    type Value: MustSave;
    const ID_FIELDS: IdFields<Self::Value>;

    /// Visits the values of `chosen`, or with `None` of the whole world.
    fn each(
        world: &World<S>,
        chosen: Option<&[Entity]>,
        visit: impl FnMut(Option<Entity>, &Self::Value) -> Outcome,
    ) -> Outcome;
    /// Returns whether the place was free.
    fn stage(staging: &mut Staging<S>, holder: Option<Entity>, value: Self::Value) -> bool;
    /// Moves what was staged into the world in a load, or with `copies` in a merge.
    fn commit(staging: &mut Staging<S>, world: &mut World<S>, copies: Option<&EntityMap>);
}

struct Of<Role, T>(PhantomData<fn() -> (Role, T)>);

impl<S: Stores<T>, T: Component + MustSave> Place<S> for Of<AsComponent, T> {
    type Value = T;
    const ID_FIELDS: IdFields<T> = IdFields::of_component();

    fn each(
        world: &World<S>,
        chosen: Option<&[Entity]>,
        mut visit: impl FnMut(Option<Entity>, &T) -> Outcome,
    ) -> Outcome {
        let visit = |entity| world.get(entity).map_or(Ok(()), |value| visit(Some(entity), value));
        match chosen {
            Some(chosen) => chosen.iter().copied().try_for_each(visit),
            None => world.tables.holders(S::INDEX).try_for_each(visit),
        }
    }

    #[inline]
    fn stage(staging: &mut Staging<S>, holder: Option<Entity>, mut value: T) -> bool {
        value.map_ids(&mut |entity| staging.checked(entity));
        holder.is_some_and(|holder| staging.tables.put(holder, value).is_none())
    }

    fn commit(staging: &mut Staging<S>, world: &mut World<S>, copies: Option<&EntityMap>) {
        let Some(copies) = copies else { return };
        for holder in staging.tables.holders(S::INDEX).collect::<Vec<_>>() {
            if let (Some(mut value), Some(copy)) =
                (staging.tables.take::<T>(holder), copies.get(holder))
            {
                value.map_ids(&mut |entity| copies.get(entity).unwrap_or(Entity::DANGLING));
                world.store_copy(None, copy, value, copies);
            }
        }
    }
}

impl<S: StoresResource<T>, T: Resource + MustSave> Place<S> for Of<AsResource, T> {
    type Value = T;
    const ID_FIELDS: IdFields<T> = IdFields::of::<AsResource>();

    fn each(
        world: &World<S>,
        chosen: Option<&[Entity]>,
        mut visit: impl FnMut(Option<Entity>, &T) -> Outcome,
    ) -> Outcome {
        if chosen.is_none() { visit(None, world.resource()) } else { Ok(()) }
    }

    fn stage(staging: &mut Staging<S>, _: Option<Entity>, mut value: T) -> bool {
        value.map_ids(&mut |entity| staging.checked(entity));
        let was_free = !staging.resources.has::<T>();
        staging.resources.set(value);
        was_free
    }

    fn commit(staging: &mut Staging<S>, world: &mut World<S>, _: Option<&EntityMap>) {
        if staging.resources.has::<T>() {
            core::mem::swap(staging.resources.get_mut::<T>(), world.resource_mut());
        } else {
            forget_ids::<S, T>(world);
        }
    }
}

impl<S: StoresEvent<E>, E: Event + MustSave> Place<S> for Of<AsEvent, E> {
    type Value = E;
    const ID_FIELDS: IdFields<E> = IdFields::of::<AsEvent>();

    fn each(
        world: &World<S>,
        chosen: Option<&[Entity]>,
        mut visit: impl FnMut(Option<Entity>, &E) -> Outcome,
    ) -> Outcome {
        world
            .events
            .get::<E>()
            .from(0)
            .filter(|_| chosen.is_none())
            .try_for_each(|event| visit(None, event))
    }

    fn stage(staging: &mut Staging<S>, _: Option<Entity>, mut event: E) -> bool {
        event.map_ids(&mut |entity| staging.checked(entity));
        let log = staging.events.get_mut::<E>();
        log.limit = usize::MAX;
        log.push(event);
        true
    }

    fn commit(staging: &mut Staging<S>, world: &mut World<S>, _: Option<&EntityMap>) {
        world.events.get_mut::<E>().swap_items(staging.events.get_mut());
    }
}

pub(super) trait Codec<S: Schema> {
    fn write(
        &self,
        world: &World<S>,
        chosen: Option<&[Entity]>,
        format: Format,
        limits: Limits,
    ) -> Result<(Vec<Entity>, Values<String, Vec<u8>>), SaveError>;
    /// Returns whether there were any values.
    fn hash(&self, world: &World<S>, inspector: &mut Inspector) -> Result<bool, SaveError>;
    fn read(
        &self,
        world: &World<S>,
        section: &Section<&str, &[u8]>,
        version: u32,
        source: Source<'_>,
        staging: &mut Staging<S>,
    ) -> Outcome;
    fn commit(&self, staging: &mut Staging<S>, world: &mut World<S>, copies: Option<&EntityMap>);
}

impl<S: Schema, P: Place<S>> Codec<S> for P {
    fn write(
        &self,
        world: &World<S>,
        chosen: Option<&[Entity]>,
        format: Format,
        limits: Limits,
    ) -> Result<(Vec<Entity>, Values<String, Vec<u8>>), SaveError> {
        let mut encoder = Encoder::new(limits);
        let (mut holders, mut count, mut bytes, mut texts) =
            (Vec::new(), 0, Vec::new(), Vec::new());
        P::each(world, chosen, |holder, value| {
            let written = match format {
                Format::Ron => encoder.text(value, &P::ID_FIELDS).map(|text| texts.push(text)),
                Format::Binary => {
                    encoder.binary(value, &P::ID_FIELDS, holder.is_none(), &mut bytes)
                }
            };
            written.map_err(|error| error.at_entity(holder))?;
            holders.extend(holder);
            count += 1;
            Ok(())
        })?;
        Ok((
            holders,
            match format {
                Format::Ron => Values::Text(texts),
                Format::Binary => Values::Binary { count, layout: encoder.layout(), bytes },
            },
        ))
    }

    fn hash(&self, world: &World<S>, inspector: &mut Inspector) -> Result<bool, SaveError> {
        let mut any = false;
        P::each(world, None, |holder, value| {
            any = true;
            inspector.hash = mix(inspector.hash, holder.map_or(0, Entity::to_bits));
            inspector.inspect(value).map_err(|error| error.at_entity(holder))
        })?;
        Ok(any)
    }

    fn read(
        &self,
        world: &World<S>,
        section: &Section<&str, &[u8]>,
        version: u32,
        source: Source<'_>,
        staging: &mut Staging<S>,
    ) -> Outcome {
        let migrations =
            world.extension::<Migrations<P::Value>>().into_iter().flat_map(|all| &all.0);
        let migration = migrations
            .filter(|_| section.version != version)
            .find(|(old, _)| *old == section.version);
        if section.version != version && migration.is_none() {
            let advice = if section.version < version {
                "add a `migrate` for it"
            } else {
                "update the game"
            };
            let message = format!(
                "the save has version {}, and this build has {version}: {advice}",
                section.version
            );
            return Err(SaveError::new(SaveErrorKind::UnknownVersion, message));
        }
        let layout = match &section.values {
            Values::Binary { layout, .. } if migration.is_none() => Some(layout),
            _ => None,
        };
        let mut inspector = Inspector::new(source.limits.max_depth);
        let read = section.for_each_value(source, |holder, encoded| {
            let value = match migration {
                Some((_, migrate)) => migrate(encoded)?,
                None => encoded.decode::<P::Value>()?,
            };
            inspector.inspect(&value)?;
            P::ID_FIELDS.check(&value, &mut inspector)?;
            match P::stage(staging, holder, value) {
                true => Ok(()),
                false => Err(SaveError::new(SaveErrorKind::Repeated, "it is there twice")),
            }
        });
        let Some(layout) = layout else { return read };
        // The file's checksum was right, so a value that does not fit was written by another layout.
        let is_same =
            || inspector.layout.marks().iter().all(|mark| layout.binary_search(mark).is_ok());
        match read {
            Ok(()) if is_same() => Ok(()),
            Err(error) if error.kind() != SaveErrorKind::BadValue => Err(error),
            _ => {
                let message = "its layout has changed since the save: raise its `version`, and add a `migrate`";
                Err(SaveError::new(SaveErrorKind::BadValue, message)
                    .at_entity(read.err().and_then(|error| error.entity())))
            }
        }
    }

    fn commit(&self, staging: &mut Staging<S>, world: &mut World<S>, copies: Option<&EntityMap>) {
        P::commit(staging, world, copies);
    }
}

/// A type that is saved.
pub(super) struct Saved<S: Schema> {
    pub(super) role: Role,
    pub(super) index: usize,
    pub(super) name: String,
    pub(super) options: Options,
    pub(super) codec: Box<dyn Codec<S>>,
}

/// The types that a world saves, by role and name, and what a load does to each `transient` resource.
pub struct Codecs<S: Schema>(pub(super) Vec<Saved<S>>, pub(super) Vec<fn(&mut World<S>)>);

/// For a resource that a load keeps, whose ids would name whatever the file has in their places.
fn forget_ids<S: StoresResource<T>, T: Resource>(world: &mut World<S>) {
    world.resource_mut::<T>().map_ids(&mut |_| Entity::DANGLING);
}

impl<S: Schema> Codecs<S> {
    pub(super) fn new() -> Result<Self, SaveError>
    where
        S: Saveable,
    {
        let mut all = Self(Vec::new(), Vec::new());
        S::visit(&mut all);
        all.0.sort_by(|a, b| (&a.name, a.role).cmp(&(&b.name, b.role)));
        // A RON file gives each name one version, whatever its role.
        let clash = |[a, b]: &&[Saved<S>; 2]| {
            a.name == b.name && (a.role == b.role || a.options.version() != b.options.version())
        };
        if let Some([a, b]) = all.0.array_windows().find(clash) {
            let message = format!(
                "`{}` and `{}` are both saved under this name: give one a `name`",
                a.options.written, b.options.written
            );
            return Err(SaveError::new(SaveErrorKind::Unsaveable, message).in_type(&a.name));
        }
        all.0.sort_by_key(|saved| saved.role);
        Ok(all)
    }

    /// The type with this name, or else with this alias.
    pub(super) fn find(&self, role: Role, name: &str) -> Option<&Saved<S>> {
        let mut of_role = self.0.iter().filter(|saved| saved.role == role);
        let named = of_role.clone().find(|saved| saved.name == name);
        named.or_else(|| of_role.find(|saved| saved.options.aliases().any(|alias| alias == name)))
    }

    fn add(&mut self, role: Role, index: usize, options: Options, codec: Box<dyn Codec<S>>) {
        self.0.push(Saved { role, index, name: options.stable_name(), options, codec });
    }
}

macro_rules! saved_entries {
    ($($marker:ident $role:ident $stores:ident |$index:ident| $options:expr;)*) => {$(
        impl<S: $stores<T>, T: $role + Stored<$marker> + MustSave, Cloned> Entries<S, Codecs<S>> for Entry<$marker, T, Cloned, OptedIn> {
            fn visit(codecs: &mut Codecs<S>) {
                let $index = S::INDEX;
                codecs.add(Role::$role, $index, $options, Box::new(Of::<$marker, T>(PhantomData)));
            }
        }
    )*};
}

saved_entries! {
    AsComponent Component Stores |index| component_options::<S>(index);
    AsResource Resource StoresResource |index| resource_options::<S>(index);
    AsEvent Event StoresEvent |index| event_options::<S>(index);
}

// Not generic over the type, so that a world's tables are not copied once for each.
#[inline(never)]
pub(super) fn component_options<S: Schema>(index: usize) -> Options {
    S::COMPONENTS[index].options
}

#[inline(never)]
pub(super) fn resource_options<S: Schema>(index: usize) -> Options {
    S::RESOURCES[index]
}

#[inline(never)]
pub(super) fn event_options<S: Schema>(index: usize) -> Options {
    S::EVENTS[index].options
}

impl<S: Schema, T, Cloned> Entries<S, Codecs<S>> for Entry<AsComponent, T, Cloned, OptedOut> {
    fn visit(_: &mut Codecs<S>) {}
}

impl<S: StoresResource<T>, T: Resource, Cloned> Entries<S, Codecs<S>>
    for Entry<AsResource, T, Cloned, OptedOut>
{
    fn visit(codecs: &mut Codecs<S>) {
        codecs.1.push(forget_ids::<S, T>);
    }
}

impl<S: Schema, T, Cloned> Entries<S, Codecs<S>> for Entry<AsEvent, T, Cloned, OptedOut> {
    fn visit(_: &mut Codecs<S>) {}
}
