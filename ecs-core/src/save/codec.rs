//! Encoding and decoding each type of a world, behind one interface.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{SaveError, SaveErrorKind, SaveResult};
use super::format::{Format, Section, Values};
use super::limits::Limits;
use super::rules::{Migration, Migrations};
use super::staging::{Staging, checked};
use super::value::{Encoder, Fingerprinter, IdFields, Layout, Source};
use crate::component::{
    AsComponent, AsEvent, AsResource, Component, Event, OptedIn, OptedOut, Resource,
};
use crate::entity::Entity;
use crate::registry::{
    Description, Facet, Named, Resolved, Role, Schema, Stores, StoresEvent, StoresResource,
    TypeFacets, WorldFacets,
};
use crate::remap::EntityMap;
use crate::support::{add_hash, mix};
use crate::world::{World, WorldExt};

/// A world whose components, resources and events all implement `Serialize` and `Deserialize`, or are
/// marked `transient`. Sealed.
pub trait Saveable: WorldFacets<Saver<Self>> {}

impl<S: WorldFacets<Saver<S>>> Saveable for S {}

/// The serde traits, with an error that says how to opt out.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Serialize` and `Deserialize`, so it cannot be saved with its world",
    note = "derive both for it, or opt out with `transient`, on the type or on its `world!` entry"
)]
pub trait MustSave: Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> MustSave for T {}

/// Where the values of one type are in a world.
trait Place<S: Schema> {
    type Value: MustSave;
    const ID_FIELDS: IdFields<Self::Value>;

    /// Visits the values of `chosen`, or with `None` of the whole world.
    fn each(
        world: &World<S>,
        chosen: Option<&[Entity]>,
        visit: impl FnMut(Option<Entity>, &Self::Value) -> SaveResult,
    ) -> SaveResult;
    /// Stores a decoded value in `staging`. Returns `false` if one was already there.
    fn stage(staging: &mut Staging<S>, holder: Option<Entity>, value: Self::Value) -> bool;
    /// Moves what was staged into the world in a load, or with `copies` in a merge.
    fn commit(staging: &mut Staging<S>, world: &mut World<S>, copies: Option<&EntityMap>);
}

struct Of<Role, T>(PhantomData<fn() -> (Role, T)>);

impl<S: Stores<T>, T: Component + MustSave> Place<S> for Of<AsComponent, T> {
    type Value = T;
    const ID_FIELDS: IdFields<T> = IdFields::of_component();

    #[inline]
    fn each(
        world: &World<S>,
        chosen: Option<&[Entity]>,
        mut visit: impl FnMut(Option<Entity>, &T) -> SaveResult,
    ) -> SaveResult {
        let Some(chosen) = chosen else {
            return world.tables.try_for_each(
                #[inline(always)]
                |entity, value| visit(Some(entity), value),
            );
        };
        chosen.iter().try_for_each(|&entity| {
            world.get(entity).map_or(Ok(()), |value| visit(Some(entity), value))
        })
    }

    #[inline]
    fn stage(staging: &mut Staging<S>, holder: Option<Entity>, mut value: T) -> bool {
        value.map_ids(&mut |entity| checked(&staging.tables, entity));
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
        mut visit: impl FnMut(Option<Entity>, &T) -> SaveResult,
    ) -> SaveResult {
        if chosen.is_none() { visit(None, world.resource()) } else { Ok(()) }
    }

    fn stage(staging: &mut Staging<S>, _: Option<Entity>, mut value: T) -> bool {
        value.map_ids(&mut |entity| checked(&staging.tables, entity));
        let was_free = !staging.resources.has(S::INDEX);
        staging.resources.set::<T>(value);
        was_free
    }

    fn commit(staging: &mut Staging<S>, world: &mut World<S>, _: Option<&EntityMap>) {
        if staging.resources.has(S::INDEX) {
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
        mut visit: impl FnMut(Option<Entity>, &E) -> SaveResult,
    ) -> SaveResult {
        world
            .events
            .get::<E>()
            .from(0)
            .filter(|_| chosen.is_none())
            .try_for_each(|event| visit(None, event))
    }

    fn stage(staging: &mut Staging<S>, _: Option<Entity>, mut event: E) -> bool {
        event.map_ids(&mut |entity| checked(&staging.tables, entity));
        let log = staging.events.get_mut::<E>();
        log.limit = usize::MAX;
        log.push(event);
        true
    }

    fn commit(staging: &mut Staging<S>, world: &mut World<S>, _: Option<&EntityMap>) {
        world.events.get_mut::<E>().swap_items(staging.events.get_mut::<E>());
    }
}

/// The holders of a type, and its values.
type Written = (Vec<Entity>, Values<String, Vec<u8>>);

/// The functions below, for one type.
pub(super) struct Codec<S: Schema> {
    pub(super) write: fn(&World<S>, Option<&[Entity]>, Format, Limits) -> SaveResult<Written>,
    /// Takes the greatest depth of a value. Returns `None` if there are no values.
    pub(super) hash: fn(&World<S>, usize) -> SaveResult<Option<u64>>,
    pub(super) read:
        fn(&World<S>, &Section<&str, &[u8]>, u32, Source<'_>, &mut Staging<S>) -> SaveResult,
    pub(super) commit: fn(&mut Staging<S>, &mut World<S>, Option<&EntityMap>),
}

impl<S: Schema> Codec<S> {
    fn of<P: Place<S>>() -> Self {
        Self { write: write::<S, P>, hash: hash::<S, P>, read: read::<S, P>, commit: P::commit }
    }
}

fn write<S: Schema, P: Place<S>>(
    world: &World<S>,
    chosen: Option<&[Entity]>,
    format: Format,
    limits: Limits,
) -> SaveResult<Written> {
    let mut encoder = Encoder::new(limits);
    let (mut holders, mut count, mut bytes, mut texts) = (Vec::new(), 0, Vec::new(), Vec::new());
    P::each(world, chosen, |holder, value| {
        let written = match format {
            Format::Ron => encoder.text(value, &P::ID_FIELDS).map(|text| texts.push(text)),
            Format::Binary => encoder.binary(value, &P::ID_FIELDS, holder.is_none(), &mut bytes),
        };
        written.map_err(|error| error.at_entity(holder))?;
        holders.extend(holder);
        count += 1;
        Ok(())
    })?;
    Ok(match format {
        Format::Ron => (holders, Values::Text(texts)),
        Format::Binary => {
            let layout = if count == 0 { Vec::new() } else { encoder.layout() };
            (holders, Values::Binary { count, layout, bytes })
        }
    })
}

fn hash<S: Schema, P: Place<S>>(world: &World<S>, max_depth: usize) -> SaveResult<Option<u64>> {
    // Each value has a hash of its own, and those of holders are added up, so that the processor can work on
    // several at once. Events never come here, so there is no order to keep.
    let (mut sum, mut any, mut fingerprinter) = (0u64, false, <Fingerprinter>::new(max_depth));
    P::each(
        world,
        None,
        #[inline(always)]
        |holder, value| {
            fingerprinter.hash = mix(0, holder.map_or(0, Entity::to_bits));
            fingerprinter.inspect(value).map_err(|error| error.at_entity(holder))?;
            (sum, any) = (add_hash(sum, fingerprinter.hash), true);
            Ok(())
        },
    )?;
    Ok(any.then_some(sum))
}

fn read<S: Schema, P: Place<S>>(
    world: &World<S>,
    section: &Section<&str, &[u8]>,
    version: u32,
    source: Source<'_>,
    staging: &mut Staging<S>,
) -> SaveResult {
    let migrations = world.extension::<Migrations<P::Value>>().map_or(&[][..], Vec::as_slice);
    let store = |holder, value| P::stage(staging, holder, value);
    read_values(section, (version, migrations, &P::ID_FIELDS), source, store)
}

/// Decodes a section as the present `version` of `T`. `store` returns `false` for a value that is there twice.
pub(super) fn read_values<T: MustSave>(
    section: &Section<&str, &[u8]>,
    (version, migrations, id_fields): (u32, &[(u32, Migration<T>)], &IdFields<T>),
    source: Source<'_>,
    mut store: impl FnMut(Option<Entity>, T) -> bool,
) -> SaveResult {
    let migration = migrations
        .iter()
        .filter(|_| section.version != version)
        .find(|(old, _)| *old == section.version);
    if section.version != version && migration.is_none() {
        let advice =
            if section.version < version { "add a `migrate` for it" } else { "update the game" };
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
    let mut fingerprinter = Fingerprinter::<Layout>::new(source.limits.max_depth);
    let read = section.for_each_value(source, |holder, encoded| {
        let value = match migration {
            Some((_, migrate)) => migrate(encoded)?,
            None => encoded.decode::<T>()?,
        };
        fingerprinter.inspect(&value)?;
        id_fields.check(&value, &mut fingerprinter)?;
        match store(holder, value) {
            true => Ok(()),
            false => Err(SaveError::new(SaveErrorKind::Repeated, "it is there twice")),
        }
    });
    let Some(layout) = layout else { return read };
    // The file's checksum was right, so a value that does not fit was written by another layout.
    let is_same =
        || fingerprinter.layout.marks().iter().all(|mark| layout.binary_search(mark).is_ok());
    match read {
        Ok(()) if is_same() => Ok(()),
        Err(error) if error.kind() != SaveErrorKind::BadValue => Err(error),
        _ => {
            let message =
                "its layout has changed since the save: raise its `version`, and add a `migrate`";
            Err(SaveError::new(SaveErrorKind::BadValue, message)
                .at_entity(read.err().and_then(|error| error.entity())))
        }
    }
}

/// The facet that saves and loads one type.
pub struct Saver<S: Schema> {
    /// `None` if the type is `transient`.
    codec: Option<Codec<S>>,
    /// What a load does to a `transient` resource.
    reset: Option<fn(&mut World<S>)>,
}

/// For a resource that survives a load: its ids would otherwise refer to unrelated loaded entities.
fn forget_ids<S: StoresResource<T>, T: Resource>(world: &mut World<S>) {
    world.resource_mut::<T>().map_ids(&mut |_| Entity::DANGLING);
}

macro_rules! savers {
    ($($marker:ident $role:ident $stores:ident, $reset:expr;)*) => {$(
        impl<S: $stores<T>, T: $role + MustSave, Cloned> TypeFacets<S, Saver<S>> for Resolved<$marker, T, Cloned, OptedIn> {
            fn push_to(savers: &mut Vec<Saver<S>>) {
                savers.push(Saver { codec: Some(Codec::of::<Of<$marker, T>>()), reset: None });
            }
        }

        impl<S: $stores<T>, T: $role, Cloned> TypeFacets<S, Saver<S>> for Resolved<$marker, T, Cloned, OptedOut> {
            fn push_to(savers: &mut Vec<Saver<S>>) {
                savers.push(Saver { codec: None, reset: $reset });
            }
        }
    )*};
}

savers! {
    AsComponent Component Stores, None;
    AsResource Resource StoresResource, Some(forget_ids::<S, T>);
    AsEvent Event StoresEvent, None;
}

/// A type that is saved.
pub(super) struct SavedType<S: Schema> {
    pub(super) role: Role,
    pub(super) index: usize,
    pub(super) name: &'static str,
    pub(super) about: &'static Description,
    pub(super) codec: &'static Codec<S>,
}

/// The registry's saved types. Their names are checked to be unambiguous in a file.
pub(super) struct SavedTypes<S: Schema>(&'static [Saver<S>]);

impl<S: Schema> SavedTypes<S> {
    pub(super) fn new() -> SaveResult<Self>
    where
        S: Saveable,
    {
        let all = Self(S::registry().facets(Facet::Save));
        // A RON file gives each name one version, whatever its role.
        let clash = |(a, b): &(SavedType<S>, SavedType<S>)| {
            a.name == b.name && (a.role == b.role || a.about.version() != b.about.version())
        };
        let Some((a, b)) = all.by_name().zip(all.by_name().skip(1)).find(clash) else {
            return Ok(all);
        };
        let message = format!(
            "`{}` and `{}` are both saved under this name: give one a `name`",
            a.about.written, b.about.written
        );
        Err(SaveError::new(SaveErrorKind::Unsaveable, message).in_type(a.name))
    }

    fn get(
        &self,
        Named { name, info, index, position }: &'static Named<S>,
    ) -> Option<SavedType<S>> {
        let (about, codec) = (&info.about, self.0[*position].codec.as_ref()?);
        Some(SavedType { role: about.role, index: *index, name, about, codec })
    }

    fn by_name(&self) -> impl Iterator<Item = SavedType<S>> {
        S::registry().by_name().iter().filter_map(|named| self.get(named))
    }

    /// In the order of a file: by role, and then by name.
    pub(super) fn iter(&self) -> impl Iterator<Item = SavedType<S>> {
        Role::ALL
            .into_iter()
            .flat_map(|role| self.by_name().filter(move |saved| saved.role == role))
    }

    /// The type with this name, or else with this alias.
    pub(super) fn find(&self, role: Role, name: &str) -> Option<SavedType<S>> {
        S::registry().find(role, name).find_map(|named| self.get(named))
    }

    pub(super) fn reset_transient_resources(&self, world: &mut World<S>) {
        self.0.iter().filter_map(|saver| saver.reset).for_each(|reset| reset(world));
    }
}
