//! The one description of each type of a world. Storage, cloning, snapshots, saves, checksums, debug output
//! and replication all read it.

#[forbid(unsafe_code)]
mod description;
#[forbid(unsafe_code)]
mod facet;
mod schema;
#[forbid(unsafe_code)]
mod type_info;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::any::Any;
use core::marker::PhantomData;

pub use description::{Description, Role, WorldEntry};
use facet::FACETS;
pub use facet::{Declared, TypeFacets, WorldFacets};
pub(crate) use facet::{Facet, Resolved};
pub use schema::{At, Schema, Stores, StoresEvent, StoresResource};
pub(crate) use type_info::NewStorage;
pub use type_info::TypeInfo;

use crate::support::Once;

/// The types of `S`, and what has been worked out about them. Each part is filled at its first use, and
/// shared by every `World<S>`.
pub struct Registry<S: Schema> {
    /// Each is a `Vec` of the facet.
    facets: [Once<Box<dyn Any + Send + Sync>>; FACETS],
    #[cfg(feature = "serde")]
    by_name: Once<Vec<Named<S>>>,
    schema: PhantomData<S>,
}

impl<S: Schema> Registry<S> {
    /// One with nothing filled.
    #[expect(clippy::new_without_default, reason = "it is made only in a static")]
    pub const fn new() -> Self {
        Self {
            facets: [const { Once::new() }; FACETS],
            #[cfg(feature = "serde")]
            by_name: Once::new(),
            schema: PhantomData,
        }
    }

    /// The types of one role, by index. Naming the constants anywhere else would copy the tables into each
    /// function that does.
    #[inline(never)]
    pub(crate) fn types(&self, role: Role) -> &'static [TypeInfo<S>] {
        match role {
            Role::Component => S::COMPONENTS,
            Role::Resource => S::RESOURCES,
            Role::Event => S::EVENTS,
        }
    }

    /// The `F` of each component, then of each resource, then of each event.
    pub(crate) fn facets<F: Any + Send + Sync>(&self, facet: Facet) -> &[F]
    where
        S: WorldFacets<F>,
    {
        let facets = self.facets[facet as usize].get_or_init(|| {
            let mut facets = Vec::<F>::new();
            S::push_to(&mut facets);
            Box::new(facets)
        });
        facets.downcast_ref::<Vec<F>>().expect("each facet has one type")
    }
}

/// A type with its stable name.
#[cfg(feature = "serde")]
pub(crate) struct Named<S: Schema> {
    pub(crate) name: alloc::string::String,
    pub(crate) info: &'static TypeInfo<S>,
    /// Its place among the types of its role.
    pub(crate) index: usize,
    /// Its place among the facets.
    pub(crate) position: usize,
}

#[cfg(feature = "serde")]
impl<S: Schema> Registry<S> {
    /// Every type, in order of stable name and then of role.
    pub(crate) fn by_name(&self) -> &[Named<S>] {
        self.by_name.get_or_init(|| {
            let all = Role::ALL.into_iter().flat_map(|role| self.types(role).iter().enumerate());
            let named = |(position, (index, info)): (_, (_, &'static TypeInfo<S>))| Named {
                name: info.about.stable_name(),
                info,
                index,
                position,
            };
            let mut all: Vec<_> = all.enumerate().map(named).collect();
            all.sort_by(|a, b| a.name.cmp(&b.name));
            all
        })
    }

    /// The types of a role that have this stable name, and then those that have it as an alias.
    pub(crate) fn find(&self, role: Role, name: &str) -> impl Iterator<Item = &Named<S>> {
        let all = self.by_name();
        let named = &all[all.partition_point(|found| found.name.as_str() < name)..];
        let named = named.iter().take_while(move |found| found.name == name);
        let aliased =
            all.iter().filter(move |found| found.info.about.aliases().any(|alias| alias == name));
        named.chain(aliased).filter(move |found| found.info.about.role == role)
    }
}
