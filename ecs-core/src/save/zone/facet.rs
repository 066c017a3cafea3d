//! What zones need of each component type.

use alloc::boxed::Box;
use alloc::vec::Vec;

use crate::component::{
    Arrival, AsComponent, AsEvent, AsResource, Component, OptedIn, OptedOut, Owner,
};
use crate::entity::Entity;
use crate::error::WorldError;
use crate::registry::{Facet, Resolved, Schema, Stores, TypeFacets, WorldFacets};
use crate::save::codec::{MustSave, Saveable, read_values};
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::format::Section;
use crate::save::rules::Migrations;
use crate::save::value::{IdFields, Source};
use crate::world::{Edit, World, WorldExt};

/// A world that can have zones. Every [`Saveable`] one is. Sealed.
pub trait Unloadable: Saveable + WorldFacets<Zoner<Self>> {}

impl<S: Saveable + WorldFacets<Zoner<S>>> Unloadable for S {}

/// Puts the decoded values of one type in a world.
pub(super) type Store<S> = Box<dyn FnOnce(&mut World<S>) + Send>;
/// Decodes a section, given the type's present version.
pub(super) type Decode<S> =
    Box<dyn Fn(&Section<&str, &[u8]>, u32, Source<'_>) -> SaveResult<Store<S>> + Send + Sync>;

/// The facet for one type. It is empty for a `transient` one, and for resources and events.
pub struct Zoner<S: Schema> {
    /// Takes the world's migrations along.
    pub(super) decoder: Option<fn(&World<S>) -> Decode<S>>,
    pub(super) owner: Option<ZoneOwner<S>>,
}

/// The methods of an [`Owner`] that only zones call.
pub(super) struct ZoneOwner<S: Schema> {
    pub(super) check: fn(&World<S>, Entity) -> Result<(), WorldError>,
    pub(super) before_unload: fn(&mut World<S>, Entity),
    pub(super) mend: fn(&mut World<S>, &mut Arrival<'_>),
    pub(super) announce: fn(&mut World<S>, &Arrival<'_>),
    pub(super) after_discard: fn(&mut World<S>),
}

/// The facets of the components, by index.
pub(super) fn zoners<S: Unloadable>() -> &'static [Zoner<S>] {
    &S::registry().facets(Facet::Zone)
        [..S::registry().types(crate::registry::Role::Component).len()]
}

/// Each saved component that has an owner, with its index.
pub(super) fn owners<S: Unloadable>() -> impl Iterator<Item = (usize, &'static ZoneOwner<S>)> {
    zoners::<S>()
        .iter()
        .enumerate()
        .filter_map(|(index, zoner)| Some((index, zoner.owner.as_ref()?)))
}

fn decoder<S: Stores<T>, T: Component + MustSave>(world: &World<S>) -> Decode<S> {
    let migrations = world.extension::<Migrations<T>>().cloned().unwrap_or_default();
    Box::new(move |section, version, source| {
        let mut values = Vec::<(Entity, T)>::with_capacity(section.holders.len());
        let layout = (version, &migrations[..], &IdFields::of_component());
        read_values(section, layout, source, |holder, value| {
            holder.map(|holder| values.push((holder, value))).is_some()
        })?;
        values.sort_by_key(|&(holder, _)| holder);
        if let Some([(twice, _), _]) = values.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(SaveError::new(SaveErrorKind::Repeated, "it is there twice")
                .at_entity(Some(*twice)));
        }
        Ok(Box::new(move |world| {
            values.into_iter().for_each(|(at, value)| world.store_arrival(at, value))
        }))
    })
}

impl<S: Stores<T>, T: Component + MustSave, Cloned> TypeFacets<S, Zoner<S>>
    for Resolved<AsComponent, T, Cloned, OptedIn>
{
    fn push_to(zoners: &mut Vec<Zoner<S>>) {
        let owner = const {
            match T::Owner::IS_NONE.0 {
                true => None,
                false => Some(ZoneOwner {
                    check: T::Owner::__check_unload,
                    before_unload: |world, entity| {
                        T::Owner::__before_unload(&mut Edit::new(world), entity)
                    },
                    mend: |world, arrival| T::Owner::__mend_arrival(&mut Edit::new(world), arrival),
                    announce: |world, arrival| {
                        T::Owner::__after_arrival(&mut Edit::new(world), arrival)
                    },
                    after_discard: |world| T::Owner::__after_discard(&mut Edit::new(world)),
                }),
            }
        };
        zoners.push(Zoner { decoder: Some(decoder::<S, T>), owner });
    }
}

macro_rules! never_unloaded {
    ($([$($any:ident)?] $role:ident $saved:ident),*) => {$(
        impl<S: Schema, T, Cloned, $($any)?> TypeFacets<S, Zoner<S>> for Resolved<$role, T, Cloned, $saved> {
            fn push_to(zoners: &mut Vec<Zoner<S>>) {
                zoners.push(Zoner { decoder: None, owner: None });
            }
        }
    )*};
}

never_unloaded!([] AsComponent OptedOut, [Saved] AsResource Saved, [Saved] AsEvent Saved);
