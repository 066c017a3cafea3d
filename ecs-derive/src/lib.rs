//! The macros of `ecs-core` and `ecs-relations`. Use them through those crates, whose preludes export them.
//!
//! | to | use |
//! |---|---|
//! | list the types of a world, or of a library | [`world!`], [`library!`] |
//! | declare what a world holds | [`Component`], [`Element`], [`Resource`], [`Event`] |
//! | declare links between entities | [`EntityLink`], [`EntityLinks`], [`macro@relation`] |
//! | use a struct in place of a tuple | [`Bundle`], [`QueryData`], [`SystemParam`] |
//! | name a group of systems | [`GroupLabel`] |
//! | let the entity ids in a nested type be remapped | [`MapEntities`] |
//!
//! Expansions refer to `::ecs_core` and `::ecs_relations`. If you rename or re-export those, give
//! the path with `crate = ..`, as each macro describes. This crate has no features.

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
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// #[component(require(Health = Health(30)))]
/// struct Soldier;
///
/// #[derive(Component)]
/// #[component(track, version = 2, alias = "HitPoints")]
/// struct Health(u32);
///
/// world! { Game { components: [Soldier, Health] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let soldier = world.spawn(Soldier);
/// assert_eq!(world.get::<Health>(soldier).unwrap().0, 30);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
///
/// | `#[component(..)]` | effect |
/// |---|---|
/// | `packed` | values are stored without gaps, behind an index: for large or scattered ones |
/// | `track` | `Added`, `Changed`, `Removed` and `Index` work for it, at 16 more bytes per value |
/// | `write_group(A, ..)` | it joins the write groups of those components; may be repeated |
/// | `require(A, B = value, ..)` | a spawn or insert also adds those that the entity lacks; may be repeated |
/// | `owner = Type` | every change goes through that `Owner` |
/// | `no_clone` | clones and snapshots leave it out, so it need not be `Clone` |
/// | `transient` | saves and checksums leave it out, so it needs no serde traits |
/// | `name = ".."` | its name in saves and on the network, instead of the type's |
/// | `version = N` | the version of its saved layout; the default is 1 |
/// | `alias = ".."` | an earlier name, under which saves still load; may be repeated |
/// | `crate = path` | where `ecs_core` is |
///
/// A required type that is given no value must be `Default`.
///
/// Fields take `#[entities]` and `#[entities(skip)]`. The entity ids in them are remapped as [`macro@MapEntities`]
/// describes, or by the type's own `MapEntities` if it has one.
#[proc_macro_derive(Component, attributes(component, entities))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(input, |input| component::derive(&input))
}

/// Makes a struct whose fields are components or bundles a bundle.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Speed(f32);
///
/// #[derive(Bundle)]
/// struct Monster {
///     health: Health,
///     speed: Speed,
/// }
///
/// world! { Game { components: [Health, Speed] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let wolf = world.spawn(Monster { health: Health(8), speed: Speed(2.5) });
/// assert!(world.has::<Health>(wolf) && world.has::<Speed>(wolf));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
///
/// | `#[bundle(..)]` | effect |
/// |---|---|
/// | `crate = path` | where `ecs_core` is |
#[proc_macro_derive(Bundle, attributes(bundle))]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    expand(input, |input| bundle::derive(&input))
}

/// Makes a struct of system parameters a parameter itself.
///
/// Give the struct one lifetime, and pass it to each field that takes one. Inside a query, write `&'static`.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Coin(u32);
/// #[derive(Resource)]
/// struct Purse(u32);
///
/// #[derive(SystemParam)]
/// struct Wealth<'w> {
///     purse: Res<'w, Purse>,
///     coins: Query<'w, &'static Coin>,
/// }
///
/// fn total(wealth: Wealth) -> u32 {
///     wealth.purse.0 + wealth.coins.iter().map(|coin| coin.0).sum::<u32>()
/// }
///
/// world! { Game { components: [Coin], resources: [Purse] } }
///
/// let mut world = World::<Game>::builder().resource(Purse(5)).build()?;
/// world.spawn(Coin(2));
/// assert_eq!(world.run(total), 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
///
/// | `#[system_param(..)]` | effect |
/// |---|---|
/// | `crate = path` | where `ecs_core` is |
#[proc_macro_derive(SystemParam, attributes(system_param))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    expand(input, |input| system_param::derive(&input))
}

/// Lets a query fetch a struct with named parts, in place of a tuple.
///
/// Each field is query data, such as `Entity`, `&'static T` or `&'static mut T`. A query for `Mover` yields
/// `MoverItem`, a new struct with the same fields. If one of them writes, reading calls such as `iter` and `get`
/// yield `MoverReadOnlyItem`. Every loop but `for_each_slice` takes it, at the speed of a tuple.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Position(f32);
/// #[derive(Component)]
/// struct Velocity(f32);
///
/// #[derive(QueryData)]
/// struct Mover {
///     position: &'static mut Position,
///     velocity: &'static Velocity,
/// }
///
/// world! { Game { components: [Position, Velocity] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let ball = world.spawn((Position(1.0), Velocity(2.0)));
/// world.query_mut::<Mover>().for_each(|mover| mover.position.0 += mover.velocity.0);
/// assert_eq!(world.get::<Position>(ball).unwrap().0, 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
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
/// The group is named after the type, as in `Physics` or `Day::Work`.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(GroupLabel)]
/// struct Physics;
///
/// world! { Game {} }
///
/// let mut schedule = Schedule::<Game>::new();
/// schedule.in_group(Physics).add(|| {}).named("collide");
/// schedule.add(|| {}).named("steer").before(Physics);
/// assert_eq!(format!("{schedule:?}"), r#"["steer", {"Physics": ["collide"]}]"#);
/// ```
///
/// # Attributes
///
/// | `#[group_label(..)]` | effect |
/// |---|---|
/// | `crate = path` | where `ecs_core` is |
#[proc_macro_derive(GroupLabel, attributes(group_label))]
pub fn derive_group_label(input: TokenStream) -> TokenStream {
    expand(input, |input| group_label::derive(&input))
}

/// Lets a type be the element of a `Multi`, which is a list as a component.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Element)]
/// #[element(inline = 8)]
/// struct Item(u16);
///
/// world! { Game { components: [Multi<Item>] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let chest = world.spawn(Multi::from([Item(1), Item(2)]));
/// assert_eq!(world.get::<Multi<Item>>(chest).unwrap().capacity(), 8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
///
/// All of them apply to the `Multi` as a whole.
///
/// | `#[element(..)]` | effect |
/// |---|---|
/// | `inline = N` | up to `N` values are stored in the component itself; the default is 4 |
/// | `track` | `Added`, `Changed` and `Removed` work for it |
/// | `no_clone` | clones and snapshots leave it out, so it need not be `Clone` |
/// | `transient` | saves and checksums leave it out, so it needs no serde traits |
/// | `name = ".."` | its name in saves and on the network, instead of the type's |
/// | `version = N` | the version of its saved layout; the default is 1 |
/// | `alias = ".."` | an earlier name, under which saves still load; may be repeated |
/// | `crate = path` | where `ecs_core` is |
///
/// Fields take `#[entities]` and `#[entities(skip)]`, as for [`macro@MapEntities`].
#[proc_macro_derive(Element, attributes(element, entities))]
pub fn derive_element(input: TokenStream) -> TokenStream {
    expand(input, |input| markers::derive_element(&input))
}

/// Makes a type a resource: a value of which a world has exactly one.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Resource)]
/// struct Score(u32);
///
/// world! { Game { resources: [Score] } }
///
/// let mut world = World::<Game>::builder().resource(Score(0)).build()?;
/// world.run(|mut score: ResMut<Score>| score.0 += 10);
/// assert_eq!(world.resource::<Score>().0, 10);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
///
/// | `#[resource(..)]` | effect |
/// |---|---|
/// | `track` | `Res::is_changed` and the condition `resource_changed` work for it |
/// | `no_clone` | snapshots leave it out, so it need not be `Clone` |
/// | `transient` | saves and checksums leave it out, so it needs no serde traits |
/// | `name = ".."` | its name in saves and on the network, instead of the type's |
/// | `version = N` | the version of its saved layout; the default is 1 |
/// | `alias = ".."` | an earlier name, under which saves still load; may be repeated |
/// | `crate = path` | where `ecs_core` is |
///
/// Fields take `#[entities]` and `#[entities(skip)]`, as for [`macro@MapEntities`].
#[proc_macro_derive(Resource, attributes(resource, entities))]
pub fn derive_resource(input: TokenStream) -> TokenStream {
    expand(input, |input| markers::derive_resource(&input))
}

/// Makes a type an event: a message that systems read and observers react to.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Event)]
/// struct Damage(u32);
///
/// fn total(mut hits: EventReader<Damage>) -> u32 {
///     hits.read().map(|hit| hit.0).sum()
/// }
///
/// world! { Game { events: [Damage] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// world.send(Damage(3));
/// world.send(Damage(4));
/// assert_eq!(world.run(total), 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
///
/// | `#[event(..)]` | effect |
/// |---|---|
/// | `no_clone` | snapshots leave it out, so it need not be `Clone` |
/// | `transient` | saves and checksums leave it out, so it needs no serde traits |
/// | `name = ".."` | its name in saves and on the network, instead of the type's |
/// | `version = N` | the version of its saved layout; the default is 1 |
/// | `alias = ".."` | an earlier name, under which saves still load; may be repeated |
/// | `crate = path` | where `ecs_core` is |
///
/// Fields take `#[entities]` and `#[entities(skip)]`, as for [`macro@MapEntities`].
#[proc_macro_derive(Event, attributes(event, entities))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    expand(input, |input| markers::derive_event(&input))
}

/// Lets the entity ids in a struct or enum be remapped, when it is cloned, merged from a save or replicated.
///
/// Derive it for a type that is nested in a component, element, resource or event. Their own derives remap their
/// fields by the same rule: a field is remapped, and must implement `MapEntities`, if its type as written mentions
/// `Entity` or it is marked `#[entities]`.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(MapEntities, Clone, Debug, PartialEq)]
/// enum Order {
///     Wait,
///     Guard(Entity),
/// }
///
/// #[derive(Component, Clone)]
/// struct Mind {
///     #[entities]
///     order: Order,
///     #[entities(skip)]
///     original: Entity,
/// }
///
/// world! { Game { components: [Mind] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let guard = world.spawn(());
/// world.insert(guard, Mind { order: Order::Guard(guard), original: guard })?;
///
/// let copy = world.clone_entity(guard)?;
/// let mind = world.get::<Mind>(copy).unwrap();
/// assert_eq!(mind.order, Order::Guard(copy));
/// assert_eq!(mind.original, guard);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
///
/// | attribute | on | effect |
/// |---|---|---|
/// | `#[entities]` | a field | remaps ids that go by another name: in a nested type, an alias or a type parameter |
/// | `#[entities(skip)]` | a field | leaves its ids alone |
/// | `#[entities(crate = path)]` | the type | where `ecs_core` is |
#[proc_macro_derive(MapEntities, attributes(entities))]
pub fn derive_map_entities(input: TokenStream) -> TokenStream {
    expand(input, |input| entities::derive(&input))
}

/// Makes a struct with an `Entity` field a component that holds one link. Register it in a relation.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLink)]
/// struct Target(Entity);
///
/// world! { Game { components: [Target] } }
///
/// let mut world = World::<Game>::builder().relation(ToOne::<Target>::new()).build()?;
/// let deer = world.spawn(());
/// let wolf = world.spawn(Target(deer));
/// assert_eq!(world.link::<Target>(wolf), Some(deer));
///
/// world.despawn(deer);
/// assert_eq!(world.link::<Target>(wolf), None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
///
/// | `#[component(..)]` | effect |
/// |---|---|
/// | `packed`, `track`, `write_group(A, ..)`, `require(A, B = value, ..)` | as for [`macro@Component`] |
/// | `no_clone`, `transient`, `name = ".."`, `version = N`, `alias = ".."` | as for [`macro@Component`] |
/// | `crate = path` | where `ecs_relations` is |
///
/// In a struct with several fields, mark the link. The others are data, and must be `Default`.
///
/// | on a field | effect |
/// |---|---|
/// | `#[component(link)]` | marks the link |
/// | `#[link]` | the same, in a struct that has [`#[relation]`](macro@relation) |
/// | `#[entities]`, `#[entities(skip)]` | on a data field, as for [`macro@MapEntities`] |
#[doc(alias("IEntityLinkComponent", "Relationship"))]
#[proc_macro_derive(EntityLink, attributes(component, entities))]
pub fn derive_entity_link(input: TokenStream) -> TokenStream {
    expand(input, |input| link::derive(&input, entities::Arity::One))
}

/// Makes a struct with a `Links` field a component that holds a list of links. Register it in a relation.
///
/// With `Links<D>`, each link carries a value of type `D`.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLink)]
/// struct Parent(Entity);
/// #[derive(EntityLinks)]
/// struct Children(Links);
///
/// world! { Game { components: [Parent, Children] } }
///
/// let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
/// let ship = world.spawn(());
/// let crew = [world.spawn(Parent(ship)), world.spawn(Parent(ship))];
/// assert!(world.links::<Children>(ship).eq(crew));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Attributes
///
/// | `#[component(..)]` | effect |
/// |---|---|
/// | `packed`, `track`, `write_group(A, ..)`, `require(A, B = value, ..)` | as for [`macro@Component`] |
/// | `no_clone`, `transient`, `name = ".."`, `version = N`, `alias = ".."` | as for [`macro@Component`] |
/// | `crate = path` | where `ecs_relations` is |
///
/// In a struct with several fields, mark the link. The others are data, and must be `Default`.
///
/// | on a field | effect |
/// |---|---|
/// | `#[component(link)]` | marks the link |
/// | `#[link]` | the same, in a struct that has [`#[relation]`](macro@relation) |
/// | `#[entities]`, `#[entities(skip)]` | as for [`macro@MapEntities`]; on the list, they apply to each link's data |
#[doc(alias("IEntityLinksComponent", "RelationshipTarget"))]
#[proc_macro_derive(EntityLinks, attributes(component, entities))]
pub fn derive_entity_links(input: TokenStream) -> TokenStream {
    expand(input, |input| link::derive(&input, entities::Arity::Many))
}

/// Lets a link struct mark its link field with `#[link]`.
///
/// The compiler reserves that name, so a derive cannot claim it. This attribute rewrites it to `#[component(link)]`.
/// It takes no options, and may stand before or after the derive.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[relation]
/// #[derive(EntityLink)]
/// struct Follows {
///     #[link]
///     leader: Entity,
///     distance: f32,
/// }
///
/// world! { Game { components: [Follows] } }
///
/// let mut world = World::<Game>::builder().relation(ToOne::<Follows>::new()).build()?;
/// let leader = world.spawn(());
/// let dog = world.spawn(Follows { leader, distance: 2.0 });
/// assert_eq!(world.link::<Follows>(dog), Some(leader));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[proc_macro_attribute]
pub fn relation(arguments: TokenStream, input: TokenStream) -> TokenStream {
    expand(input, |input| link::rewrite_marks(arguments.into(), input))
}

/// Declares the types of a world. It makes a unit struct, such as `Game`, to use as `World<Game>`.
///
/// Using a type that is not listed is a compile error. `Disabled` and `Prefab` are always there.
///
/// ```
/// use ecs_core::prelude::v2::*;
///
/// #[derive(Component)]
/// struct Position(f32);
/// #[derive(Component)]
/// struct Sprite(u32);
/// #[derive(Resource)]
/// struct Gravity(f32);
/// #[derive(Event)]
/// struct Landed(Entity);
///
/// world! {
///     /// Everything that the game stores.
///     pub Game {
///         components: [Position, #[transient] Sprite],
///         resources: [Gravity],
///         events: [Landed],
///     }
/// }
///
/// let mut world = World::<Game>::builder().resource(Gravity(9.8)).build()?;
/// let ball = world.spawn((Position(3.0), Sprite(1)));
/// assert_eq!(world.get::<Position>(ball).unwrap().0, 3.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Keys
///
/// Each is optional. The attributes and the visibility before the name go on the struct.
///
/// | key | value |
/// |---|---|
/// | `components: [A, ..]` | components, links, and lists as `Multi<T>` |
/// | `resources: [A, ..]` | resources, and states as `State<T>`; each needs a value before `build` |
/// | `events: [A, ..]` | events |
/// | `include: [path, ..]` | lists that were made with [`library!`] |
/// | `crate: path` | where `ecs_core` is; it is trusted to be that crate |
///
/// # Attributes of an entry
///
/// These give a type the options of [`macro@Component`] from outside, which suits another crate's type.
///
/// | attribute | effect |
/// |---|---|
/// | `#[no_clone]` | clones and snapshots leave it out |
/// | `#[transient]` | saves and checksums leave it out |
/// | `#[name = ".."]` | its name in saves and on the network |
/// | `#[version = N]` | the version of its saved layout |
/// | `#[alias = ".."]` | an earlier name, under which saves still load; may be repeated |
#[doc(alias = "IWorldType")]
#[proc_macro]
pub fn world(input: TokenStream) -> TokenStream {
    expand(input, world::expand)
}

/// Exports a library's types as one list, for a game to `include` in its [`world!`].
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// mod physics {
///     use ecs_core::prelude::v2::*;
///
///     #[derive(Component)]
///     pub struct Mass(pub f32);
///
///     library! { pub Physics { components: [Mass], bound: HasPhysics } }
///
///     pub fn add_ball<S: HasPhysics>(world: &mut World<S>) -> Entity {
///         world.spawn(Mass(1.0))
///     }
/// }
///
/// world! { Game { include: [physics::Physics] } }
///
/// let mut world = World::<Game>::builder().build()?;
/// let ball = physics::add_ball(&mut world);
/// assert!(world.has::<physics::Mass>(ball));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Keys
///
/// Each is optional. Entries take the attributes that they do in [`world!`], and must be as visible as the list.
///
/// | key | value |
/// |---|---|
/// | `components: [A, ..]` | components, links, and lists as `Multi<T>` |
/// | `resources: [A, ..]` | resources, and states as `State<T>` |
/// | `events: [A, ..]` | events |
/// | `include: [path, ..]` | the lists that this one builds on; one that is reached twice counts once |
/// | `bound: Name` | a trait to make, which each world with all these types has, included ones too |
/// | `crate: path` | where `ecs_core` is; it is trusted to be that crate |
#[proc_macro]
pub fn library(input: TokenStream) -> TokenStream {
    expand(input, library::expand)
}
