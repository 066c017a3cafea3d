//! What the derives and `world!` say about cloning and saving a type, and the visitor through which
//! cloning and saving reach every type of a world.

use core::marker::PhantomData;

use crate::entity::Entity;
use crate::remap::{MapEntities, SkippedIds};
use crate::schema::{Resource, Schema};

/// The roles in which a world holds a type.
pub enum AsComponent {}
/// See [`AsComponent`].
pub enum AsElement {}
/// See [`AsComponent`].
pub enum AsResource {}
/// See [`AsComponent`].
pub enum AsEvent {}

/// Whether a type takes part in cloning, or in saving.
pub trait Choice: 'static {
    /// Whether it does.
    const IN: bool;
    /// `OptedIn` if both are.
    type And<Other: Choice>: Choice;
}

/// It takes part.
pub enum OptedIn {}
/// It is `no_clone`, or `transient`.
pub enum OptedOut {}

impl Choice for OptedIn {
    const IN: bool = true;
    type And<Other: Choice> = Other;
}

impl Choice for OptedOut {
    const IN: bool = false;
    type And<Other: Choice> = Self;
}

/// The options that identify a type in saves and on the network.
#[derive(Clone, Copy, Debug)]
pub struct Naming {
    /// Replaces the name as `world!` writes it.
    pub name: Option<&'static str>,
    /// Whether the arguments as `world!` writes them follow `name`.
    pub is_generic: bool,
    /// Whether these are the options of a `Multi`'s element.
    pub is_element: bool,
    /// 1 unless given.
    pub version: Option<u32>,
    /// Earlier names.
    pub aliases: &'static [&'static str],
}

impl Naming {
    /// No option is given.
    pub const PLAIN: Self =
        Self { name: None, is_generic: false, is_element: false, version: None, aliases: &[] };
}

/// The options of a type's own derive.
pub trait Stored<Role>: Sized + Send + Sync + 'static {
    /// `OptedOut` for `no_clone`.
    type Cloned: Choice;
    /// `OptedOut` for `transient`.
    type Saved: Choice;
    /// The rest.
    const NAMING: Naming = Naming::PLAIN;

    /// As [`MapEntities::map_entities`].
    #[inline(always)]
    fn map_ids(&mut self, _map: &mut dyn FnMut(Entity) -> Entity) {}

    /// As [`MapEntities::for_each_entity`].
    #[inline(always)]
    fn for_each_id(&self, _visit: &mut dyn FnMut(Entity)) {}

    /// Notes the ids in the fields that are marked `#[entities(skip)]`, at any depth.
    #[inline(always)]
    fn note_skipped_ids(&self, _skipped: &mut SkippedIds) {}
}

/// `IdProbe::<T>::MAP` and `VISIT` are the inherent constants if `T` is known to have a
/// `MapEntities` of its own, and otherwise those of [`NoMapEntities`].
pub struct IdProbe<T>(PhantomData<T>);

type MapFn<T> = fn(&mut T, &mut dyn FnMut(Entity) -> Entity);
type VisitFn<T> = fn(&T, &mut dyn FnMut(Entity));

impl<T: MapEntities> IdProbe<T> {
    /// `map_entities`.
    pub const MAP: Option<MapFn<T>> = Some(T::map_entities);
    /// `for_each_entity`.
    pub const VISIT: Option<VisitFn<T>> = Some(T::for_each_entity);
}

/// The fallback of [`IdProbe`].
pub trait NoMapEntities<T> {
    /// Nothing.
    const MAP: Option<MapFn<T>> = None;
    /// Nothing.
    const VISIT: Option<VisitFn<T>> = None;
}

impl<T> NoMapEntities<T> for IdProbe<T> {}

/// All that is said about one entry of a `world!`.
#[derive(Clone, Copy)]
pub struct Options {
    /// The type as written.
    pub(crate) written: &'static str,
    /// The same without module paths or spaces.
    pub(crate) bare: &'static str,
    pub(crate) cloned: bool,
    pub(crate) saved: bool,
    /// The entry's, and then the type's own.
    pub(crate) naming: [Naming; 2],
}

impl Options {
    /// The options of an entry alone.
    pub const fn new(
        (written, bare): (&'static str, &'static str),
        (no_clone, transient): (bool, bool),
        naming: Naming,
    ) -> Self {
        let naming = [naming, Naming::PLAIN];
        Self { written, bare, cloned: !no_clone, saved: !transient, naming }
    }

    /// Adds those of the entry's type.
    pub(crate) const fn with_type<Role, T: Stored<Role>>(self) -> Self {
        let (cloned, saved) = (self.cloned && T::Cloned::IN, self.saved && T::Saved::IN);
        Self { cloned, saved, naming: [self.naming[0], T::NAMING], ..self }
    }

    /// Adds those of a resource.
    pub const fn with_resource<T: Resource>(self) -> Self {
        self.with_type::<AsResource, T>()
    }
}

/// Shows every type of a world to the visitor `V`. `world!` implements it for each `V` that accepts
/// them all, so a type that `V` cannot take is a compile error only where `V` is used.
pub trait Visit<V>: Schema {
    /// Visits the components, then the resources, then the events, each in order.
    fn visit(visitor: &mut V);
}

/// An entry of a `world!`, with what its own options say about cloning and saving.
pub struct Declared<Role, T, Cloned, Saved>(PhantomData<(Role, T, Cloned, Saved)>);

impl<S, V, Role, T: Stored<Role>, Cloned: Choice, Saved: Choice> Entries<S, V>
    for Declared<Role, T, Cloned, Saved>
where
    Entry<Role, T, Cloned::And<T::Cloned>, Saved::And<T::Saved>>: Entries<S, V>,
{
    fn visit(visitor: &mut V) {
        Entry::<Role, T, Cloned::And<T::Cloned>, Saved::And<T::Saved>>::visit(visitor);
    }
}

/// A [`Declared`] entry, with its type's options applied too. Visitors implement [`Entries`] for it.
pub struct Entry<Role, T, Cloned, Saved>(PhantomData<(Role, T, Cloned, Saved)>);

/// An `Entry` that `V` accepts, or a tuple of them.
pub trait Entries<S, V> {
    /// Shows each entry to `visitor`.
    fn visit(visitor: &mut V);
}

macro_rules! entries_tuple {
    ($($name:ident $at:tt),*) => {
        #[allow(unused_variables)]
        impl<S, V, $($name: Entries<S, V>),*> Entries<S, V> for ($($name,)*) {
            fn visit(visitor: &mut V) {
                $($name::visit(visitor);)*
            }
        }
    };
}

for_each_tuple!(entries_tuple);
