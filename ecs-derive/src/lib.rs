//! The macros of `ecs-core` and `ecs-relations`. Use them through those crates.
//!
//! Expansions refer to `::ecs_core` and `::ecs_relations`. If you rename or re-export those, give
//! the path with `crate = ..`, as each macro describes.

#![forbid(unsafe_code)]

mod attributes;
mod bundle;
mod component;
mod declaration;
mod entities;
mod fields;
mod group_label;
mod includes;
mod library;
mod link;
mod markers;
mod query_data;
mod stored;
mod system_param;
mod tuples;
mod world;

use proc_macro::TokenStream;
use syn::parse::Parse;

fn expand<T: Parse>(
    input: TokenStream,
    expand: impl FnOnce(T) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    syn::parse(input).and_then(expand).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct or enum a component. One with no size is a tag, and is stored as bits only.
///
/// | `#[component(..)]` | effect |
/// |---|---|
/// | `packed` | values are stored without gaps, behind an index: for large or scattered ones |
/// | `track` | `Added`, `Changed` and `Removed` work for it |
/// | `write_group(A, ..)` | it joins the write groups of those components; may be repeated |
/// | `require(A, B = value, ..)` | a spawn or insert adds those that the entity lacks, by default or with that value; may be repeated |
/// | `owner = Type` | every change goes through that `Owner` |
/// | `no_clone` | clones and snapshots leave it out, so it need not be `Clone` |
/// | `transient` | saves and checksums leave it out, so it needs no serde traits |
/// | `name = ".."` | its name in saves and on the network, instead of the type's |
/// | `version = N` | the version of its saved layout; the default is 1 |
/// | `alias = ".."` | an earlier name, under which saves still load; may be repeated |
/// | `crate = path` | where `ecs_core` is |
///
/// Entity ids in its fields are remapped as [`macro@MapEntities`] describes, or by the type's own
/// `MapEntities` if it has one.
#[proc_macro_derive(Component, attributes(component, entities))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(input, |input| component::derive(&input))
}

/// Makes a struct whose fields are components or bundles a bundle.
///
/// `#[bundle(crate = path)]` says where `ecs_core` is.
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    expand(input, |input| bundle::derive(&input))
}

/// Makes a struct of system parameters a parameter itself.
///
/// Give the struct one lifetime, and each field that has one takes it. Inside a query, write `&'static`.
/// `#[system_param(crate = path)]` says where `ecs_core` is.
#[proc_macro_derive(SystemParam, attributes(system_param))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    expand(input, |input| system_param::derive(&input))
}

/// Makes a struct of query data, such as `Entity`, `&'static T` and `&'static mut T`, query data itself.
///
/// A query for `Mover` yields `MoverItem`, a new struct with the same fields. If one of them writes, reading
/// calls such as `iter` and `get` yield `MoverReadOnlyItem`. Every loop but `for_each_slice` takes it, at the
/// speed of a tuple.
///
/// | `#[query_data(..)]` | effect |
/// |---|---|
/// | `mutable` | says that a field writes, where no `mut` shows it: a nested struct, or a type parameter |
/// | `derive(Debug, ..)` | derives those traits for the items |
/// | `crate = path` | where `ecs_core` is |
#[proc_macro_derive(QueryData, attributes(query_data))]
pub fn derive_query_data(input: TokenStream) -> TokenStream {
    expand(input, |input| query_data::derive(&input))
}

/// Makes a struct with no fields, or each variant of such an enum, the label of a group of systems.
///
/// Its name is the type's, as in `Physics` or `Day::Work`. `#[group_label(crate = path)]` says where
/// `ecs_core` is.
#[proc_macro_derive(GroupLabel, attributes(group_label))]
pub fn derive_group_label(input: TokenStream) -> TokenStream {
    expand(input, |input| group_label::derive(&input))
}

/// Lets a type be listed in a `Multi`.
///
/// | `#[element(..)]` | effect |
/// |---|---|
/// | `inline = N` | lists of up to `N` values need no block; the default is 4 |
/// | `track`, `no_clone`, `transient`, `name`, `version`, `alias`, `crate` | as for [`macro@Component`], for the `Multi` |
#[proc_macro_derive(Element, attributes(element, entities))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    expand(input, |input| markers::derive_element(&input))
}

/// Makes a type a resource.
///
/// With `#[resource(track)]`, `Res::is_changed` and the condition `resource_changed` work for it. The attribute
/// also takes `no_clone`, `transient`, `name`, `version`, `alias` and `crate`, as [`macro@Component`] does.
#[proc_macro_derive(Resource, attributes(resource, entities))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    expand(input, |input| markers::derive_resource(&input))
}

/// Makes a type an event.
///
/// `#[event(..)]` takes `no_clone`, `transient`, `name`, `version`, `alias` and `crate`, as
/// [`macro@Component`] does.
#[proc_macro_derive(Event, attributes(event, entities))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    expand(input, |input| markers::derive_event(&input))
}

/// Lets the entity ids in a struct or enum be remapped.
///
/// A field is remapped, and must implement `MapEntities`, if its type as written mentions `Entity`
/// or it is marked `#[entities]`. Mark those that hold ids under another name: a nested struct, an
/// alias or a type parameter. `#[entities(skip)]` leaves a field alone, and `#[entities(crate = path)]`
/// on the type says where `ecs_core` is.
#[proc_macro_derive(MapEntities, attributes(entities))]
pub fn derive_map_entities(input: TokenStream) -> TokenStream {
    expand(input, |input| entities::derive(&input))
}

/// Makes a struct with an `Entity` field a component that holds one link.
///
/// In a struct with several fields, mark the link with `#[link]` (see [`macro@relation`]) or
/// `#[component(link)]`. The others are data, and must be `Default`. It takes the options of
/// `Component` but `owner`, and `#[component(crate = path)]` says where `ecs_relations` is.
#[proc_macro_derive(EntityLink, attributes(component, entities))]
pub fn derive_entity_link(input: TokenStream) -> TokenStream {
    expand(input, |input| link::derive(&input, entities::Arity::One))
}

/// Makes a struct with a `Links` field a component that holds a list of links.
///
/// Fields and options are as for [`macro@EntityLink`].
#[proc_macro_derive(EntityLinks, attributes(component, entities))]
pub fn derive_entity_links(input: TokenStream) -> TokenStream {
    expand(input, |input| link::derive(&input, entities::Arity::Many))
}

/// Lets a link struct mark its link field with `#[link]`, a built-in name that a derive cannot claim.
/// It may stand before or after the derive.
#[proc_macro_attribute]
pub fn relation(arguments: TokenStream, input: TokenStream) -> TokenStream {
    expand(input, |input| link::rewrite_marks(arguments.into(), input))
}

/// Declares the types of a world.
///
/// ```text
/// world! {
///     pub Game {
///         components: [Position, Velocity, Multi<Item>],
///         resources: [Time],
///         events: [Hit],
///         include: [physics::Physics],   // lists made with `library!`
///         crate: path,                   // where `ecs_core` is; it is trusted to be that crate
///     }
/// }
/// ```
///
/// Every key is optional. `Disabled` and `Prefab` are always there.
///
/// An entry may carry `#[no_clone]`, `#[transient]`, `#[name = ".."]`, `#[version = N]` and
/// `#[alias = ".."]`, which mean what they do for [`macro@Component`]: for another crate's type.
#[proc_macro]
pub fn world(input: TokenStream) -> TokenStream {
    expand(input, world::expand)
}

/// Exports a library's types as one list, for a game to `include` in its [`world!`].
///
/// ```text
/// library! {
///     pub Physics {
///         components: [Body, Collider],
///         resources: [Gravity],
///         events: [Bump],
///         include: [space::Space],       // the lists that this one builds on
///         bound: HasPhysics,             // a trait for `S: HasPhysics` in generic code
///         crate: path,                   // where `ecs_core` is; it is trusted to be that crate
///     }
/// }
/// ```
///
/// Every key is optional, and entries take the options of [`world!`]. The types must be as visible as the list.
/// A list that several includes lead to counts once, and the `bound` covers the included types too.
#[proc_macro]
pub fn library(input: TokenStream) -> TokenStream {
    expand(input, library::expand)
}
