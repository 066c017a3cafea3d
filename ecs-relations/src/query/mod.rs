//! Filters and data that look along links.
//!
//! They see `Disabled` and `Prefab` targets, and pass over dead ones. What they read of a target
//! conflicts with every write of that type, in the query or in another parameter, whatever the
//! filters: a target can be any entity, the holder included.

mod inherited;
mod join;
mod near;
mod transitive;

use core::marker::PhantomData;

use ecs_core::ext::{Derived, EntityData, Lookup, Reaching, Where};
use ecs_core::query::ReadOnlyData;
pub use join::{LinkPath, Only};

use crate::link::{EntityLink, LinkField};

/// Filter: the entity's link `L` has a live target that matches the filter `F`.
///
/// Where few targets match, a query starts from those and follows their back-references.
///
/// This and the other link filters accept a single link as a list of one, and the reverse.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// #[derive(Component)]
/// struct Burning;
/// # world! { Game { components: [Parent, Children, Burning] } }
/// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
///
/// let [wreck, ferry] = [world.spawn(Burning), world.spawn(())];
/// let [ada, _bob] = [wreck, ferry].map(|ship| world.spawn(Parent(ship)));
/// let in_danger = world.query::<Entity>().matching::<WithLink<Parent, With<Burning>>>();
/// assert!(in_danger.iter().eq([ada]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub type WithLink<L, F = ()> = Reaching<near::Near<L, F, false>>;

/// Filter: at least one live target in the entity's list `Ls` matches `F`.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLinks)] struct Crew(Links);
/// # #[derive(Component)] struct Sick;
/// fn count_quarantined(ships: Query<Entity, WithLinksAny<Crew, With<Sick>>>) -> usize {
///     ships.count()
/// }
/// ```
pub type WithLinksAny<Ls, F = ()> = Reaching<near::Near<Ls, F, false>>;

/// Filter: the entity's list `Ls` has a live target, and every live target matches `F`.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLinks)] struct Crew(Links);
/// # #[derive(Component)] struct Asleep;
/// // A ship with no crew does not match.
/// fn count_unguarded(ships: Query<Entity, WithLinksAll<Crew, With<Asleep>>>) -> usize {
///     ships.count()
/// }
/// ```
pub type WithLinksAll<Ls, F = ()> = Reaching<near::Near<Ls, F, true>>;

/// Filter: one or more `L` links lead from the entity to one that matches `F`. On a cycle, that may be
/// the entity itself. A whole query takes time linear in the number of links.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// #[derive(Component)]
/// struct Burning;
/// # world! { Game { components: [Parent, Children, Burning] } }
/// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
///
/// let ship = world.spawn(Burning);
/// let mast = world.spawn(Parent(ship));
/// let flag = world.spawn(Parent(mast));
/// let in_danger = world.query::<Entity>().matching::<WithAncestor<Parent, With<Burning>>>();
/// assert!(in_danger.iter().eq([mast, flag]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "up")]
pub type WithAncestor<L, F = ()> = Reaching<transitive::Transitive<L, F>>;

/// Filter: as [`WithAncestor`], along the lists `Ls`.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLinks)] struct Contents(Links);
/// # #[derive(Component)] struct Stolen;
/// // It also finds a ring in a purse in a chest.
/// fn count_smugglers(carriers: Query<Entity, WithDescendant<Contents, With<Stolen>>>) -> usize {
///     carriers.count()
/// }
/// ```
pub type WithDescendant<Ls, F = ()> = Reaching<transitive::Transitive<Ls, F>>;

/// Data: the read-only data `D` of the target of the entity's link `L`. An entity whose target is dead
/// or lacks `D` does not match; wrap this in `Option` to keep it.
///
/// It costs one look-up for each entity. A target can be any entity, so the same query cannot write a type that
/// `D` reads. For that, use [`FromTarget`](crate::FromTarget).
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Target(Entity);
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Aim(f32);
/// fn aim(mut turrets: Query<(&mut Aim, &Position, Linked<Target, &Position>)>) {
///     turrets.for_each(|(aim, own, goal)| aim.0 = goal.0 - own.0);
/// }
/// ```
pub type Linked<L, D> = Derived<OfTarget<L, D>>;

/// Data: the read-only data `D` of the entity itself, or else of the nearest ancestor along `L` that has it. An
/// entity with neither does not match; wrap this in `Option` to keep it. A whole query takes linear time, at any
/// depth.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLink)]
/// struct Parent(Entity);
/// #[derive(Component)]
/// struct Team(u8);
/// #[derive(Component)]
/// struct Paint(u8);
///
/// fn paint(mut parts: Query<(&mut Paint, Inherited<Parent, &Team>)>) {
///     parts.for_each(|(paint, team)| paint.0 = team.0);
/// }
/// ```
#[doc(alias = "up")]
pub type Inherited<L, D> = Derived<inherited::Nearest<L, D>>;

/// Filter: the [paths](LinkPath) `A` and `B` both lead from the entity to the same live one.
///
/// A step along a list leads to each of its targets, so the test of one entity takes time in the product of the
/// lists' lengths. A list at the very end of one of the paths is free.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// # #[derive(Component)] struct Planet;
/// # #[derive(EntityLink)] struct DockedAt(Entity);
/// # #[derive(EntityLink)] struct RuledBy(Entity);
/// # #[derive(EntityLink)] struct Faction(Entity);
/// # #[derive(EntityLink)] struct Target(Entity);
/// # #[derive(EntityLinks)] struct HostileTo(Links);
/// /// Docked at a planet that their own faction rules.
/// type AtHome = PathsMeet<(DockedAt, Only<With<Planet>>, RuledBy), Faction>;
/// /// Their target's faction is hostile to theirs.
/// type Threatened = PathsMeet<(Target, Faction, HostileTo), Faction>;
///
/// fn report(safe: Query<Entity, (AtHome, Not<Threatened>)>) {
///     println!("{} ships are safe", safe.count());
/// }
/// ```
#[doc(alias = "join")]
pub type PathsMeet<A, B> = Where<join::Meet<A, B>>;

/// What [`Linked`] derives.
pub struct OfTarget<L, D>(PhantomData<(L, D)>);

impl<L: EntityLink, D: ReadOnlyData> EntityData for OfTarget<L, D> {
    type Own = &'static L;
    type Other = D;
    type Item<'a> = D::Ref<'a>;

    #[inline(always)]
    fn fetch<'a>(
        link: <Self::Own as ecs_core::query::QueryData>::Ref<'a>,
        others: Lookup<'_, 'a, D>,
    ) -> Option<Self::Item<'a>> {
        others.get(link.field().view().iter().next()?)
    }
}
