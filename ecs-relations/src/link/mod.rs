//! Link components, and the fields that hold their links.

mod field;
mod guard;
mod index;
mod links;
mod remap;
#[cfg(feature = "serde")]
mod serde_impls;
mod show;

use core::any::TypeId;
use core::fmt;

use ecs_core::Component;
pub(crate) use field::field_of;
pub(crate) use field::{FieldMut, LinkSet, Targets};
pub use field::{LinkField, ManyLinks, OneLink};
pub use guard::LinkMut;
pub(crate) use index::spread;
pub use links::Links;
pub(crate) use links::{Entry, LinkPool};
pub use remap::{map_link_data, note_skipped_link_data, visit_link_data};
pub use show::show_field;
pub(crate) use show::show_link;

type DebugFn<T> = fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result;

/// A component that holds links: an [`EntityLink`] or an [`EntityLinks`].
///
/// # Safety
///
/// Only those derives may implement this trait. Its methods can reach the link field, and
/// relations stay whole only because the derived ones do nothing else with it.
#[allow(unsafe_code)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a link component",
    note = "derive `EntityLink` or `EntityLinks` for it"
)]
pub unsafe trait Link: Component<Owner = Relations> {
    /// What [`LinkMut::data_mut`] returns: the struct's other fields, each as `&mut`.
    type DataMut<'a>;
    #[doc(hidden)]
    type Field: LinkField;
    #[doc(hidden)]
    const HAS_DATA: bool;
    #[doc(hidden)]
    const SHOW_LINK_DATA: Option<DebugFn<LinkData<Self>>>;

    #[doc(hidden)]
    fn from_field(field: Self::Field) -> Self;
    #[doc(hidden)]
    fn field(&self) -> &Self::Field;
    #[doc(hidden)]
    fn field_mut(&mut self) -> &mut Self::Field;
    #[doc(hidden)]
    fn data_fields(&mut self) -> Self::DataMut<'_>;
    #[doc(hidden)]
    fn show_data(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

/// The data on each link of `T`: the `D` of its `Links<D>`.
pub type LinkData<T> = <<T as Link>::Field as LinkField>::Data;

/// A component that holds one link. [Derive it](macro@crate::EntityLink).
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold a single link",
    note = "this needs a type that derives `EntityLink`; lists use `links`, `add_links` and `remove_links`"
)]
#[doc(alias("IEntityLinkComponent", "Relationship", "Exclusive"))]
pub trait EntityLink: Link<Field: OneLink> {}

/// A component that holds a list of links. [Derive it](macro@crate::EntityLinks).
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold a list of links",
    note = "this needs a type that derives `EntityLinks`; single links use `link`, `set_link` and `remove_link`"
)]
#[doc(alias("IEntityLinksComponent", "RelationshipTarget"))]
pub trait EntityLinks: Link<Field: ManyLinks> {}

/// The owner of every link component. Only this crate can make a value of it, which is the key to
/// changing one.
pub struct Relations(());

pub(crate) const KEY: Relations = Relations(());

pub(crate) type Edit<'w, S> = ecs_core::ext::Edit<'w, S, Relations>;

#[inline(always)]
pub(crate) fn same_type<A: Link, B: Link>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}
