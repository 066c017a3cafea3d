//! Computing a component down a hierarchy.

#[cfg(feature = "parallel")]
mod parallel;
mod serial;
mod starts;

use alloc::vec::Vec;

use ecs_core::__private::{AddedIfTracked, RemovedIfTracked};
use ecs_core::ext::{CustomParam, EntitySet, ParamItem};
use ecs_core::prelude::*;
use ecs_core::query::{QueryData, QueryFilter};
use ecs_core::{ComponentMut, Tracked, Writable};
pub(crate) use serial::propagate_all;
use starts::Start;

use crate::link::{EntityLink, EntityLinks, LinkField};

pub(crate) type Node<L, Ls, T, D> =
    (Entity, &'static mut T, Option<D>, Option<&'static L>, Option<&'static Ls>);
/// The nodes that have no link, and so are roots.
pub(crate) type Unlinked<L, T> = (With<T>, Without<L>, Unhidden);
pub(crate) type Unhidden = (IncludeDisabled, IncludePrefab);

pub(crate) fn as_starts<F: QueryFilter, S>(roots: &Query<'_, Entity, F, S>) -> Vec<Start> {
    roots.iter().map(|root| (root, None)).collect()
}

/// System parameter: computes the component `T` down the hierarchy of `L` and `Ls`, from the parent's `T` and
/// the entity's own data `D`. [`WorldWalks::propagate`](crate::WorldWalks::propagate) has the exact rules.
///
/// Each run visits every tree. If most of them stand still, use [`PropagateChanged`].
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLink)]
/// struct Parent(Entity);
/// #[derive(EntityLinks)]
/// struct Children(Links);
/// #[derive(Component)]
/// struct Offset(f32);
/// #[derive(Component)]
/// struct Position(f32);
///
/// fn place(mut tree: Propagate<Parent, Children, Position, &Offset>) {
///     tree.run(|parent, position, offset| position.0 = parent.map_or(0.0, |at| at.0) + offset.0);
/// }
/// ```
#[doc(alias = "cascade")]
pub struct Propagate<'w, L: EntityLink, Ls: EntityLinks, T: Writable, D: QueryData> {
    nodes: Query<'w, Node<L, Ls, T, D>, Unhidden>,
    #[cfg_attr(not(feature = "parallel"), expect(dead_code))]
    links: Query<'w, &'static L>,
    unlinked: Query<'w, Entity, Unlinked<L, T>>,
    /// The subtrees to compute; `None` means those of all roots.
    starts: Option<Vec<Start>>,
}

impl<L: EntityLink, Ls: EntityLinks, T: Writable, D: QueryData> CustomParam
    for Propagate<'_, L, Ls, T, D>
{
    type Source = (
        Query<'static, Node<L, Ls, T, D>, Unhidden>,
        Query<'static, &'static L>,
        Query<'static, Entity, Unlinked<L, T>>,
    );
    type Item<'w> = Propagate<'w, L, Ls, T, D>;

    fn wrap((nodes, links, unlinked): ParamItem<'_, Self::Source>) -> Self::Item<'_> {
        Propagate { nodes, links, unlinked, starts: None }
    }
}

impl<L: EntityLink, Ls: EntityLinks, T: Writable, D: QueryData> Propagate<'_, L, Ls, T, D> {
    /// Calls `compute` with the parent's `T`, the entity's own and its `D`, parents first.
    #[inline]
    pub fn run(&mut self, mut compute: impl FnMut(Option<&T>, ComponentMut<'_, T>, D::Item<'_>)) {
        match &self.starts {
            Some(starts) => _ = serial::descend(&mut self.nodes, starts, &mut compute),
            None => propagate_all(&mut self.nodes, as_starts(&self.unlinked), compute),
        }
    }

    /// As [`run`](Self::run), with subtrees spread over the current rayon pool. That costs more per
    /// entity, so it pays where `compute` is heavy.
    ///
    /// Needs the feature `parallel`.
    #[cfg(feature = "parallel")]
    pub fn par_run(
        &mut self,
        compute: impl Fn(Option<&T>, ComponentMut<'_, T>, D::Item<'_>) + Sync,
    ) {
        let starts = self.starts.clone().unwrap_or_else(|| starts::roots(&self.nodes));
        parallel::descend(&mut self.nodes, &self.links, starts, compute);
    }
}

/// System parameter: as [`Propagate`], but only for the subtrees that may have changed since the
/// system last ran.
///
/// Those are the subtrees of the entities that match the filter `C`, such as `Changed<Offset>`, or
/// whose link `L`, which must be tracked, was set or removed. If `T` is tracked too, it also notices
/// an entity that gains or loses its `T`. It does not notice a change to a link's far end alone under
/// `OnDelete::Nothing`. Call `run` every time the system runs: the changes count as seen either way.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// #[derive(EntityLink)]
/// #[component(track)]
/// struct Parent(Entity);
/// #[derive(Component)]
/// #[component(track)]
/// struct Offset(f32);
/// # #[derive(EntityLinks)] struct Children(Links);
/// # #[derive(Component)] struct Position(f32);
///
/// fn place(mut tree: PropagateChanged<Parent, Children, Position, &Offset, Changed<Offset>>) {
///     tree.run(|parent, position, offset| position.0 = parent.map_or(0.0, |at| at.0) + offset.0);
/// }
/// ```
pub struct PropagateChanged<
    'w,
    L: EntityLink + Tracked,
    Ls: EntityLinks,
    T: Writable,
    D: QueryData,
    C: QueryFilter,
> {
    set: ParamSet<'w, Turns<L, Ls, T, D, C>>,
    unlinked: Removed<'w, L>,
    /// The entities that have lost their `T`, whose children are roots now.
    emptied: RemovedIfTracked<'w, T>,
}

/// Finding the start nodes reads what propagation writes, so these parameters are used one at a time.
type Turns<L, Ls, T, D, C> = (
    Propagate<'static, L, Ls, T, D>,
    (Query<'static, Entity, Dirty<L, T, C>>, Query<'static, &'static Ls>),
);
type Dirty<L, T, C> = (Or<(C, Changed<L>, AddedIfTracked<T>)>, Unhidden);

impl<L: EntityLink + Tracked, Ls: EntityLinks, T: Writable, D: QueryData, C: QueryFilter>
    CustomParam for PropagateChanged<'_, L, Ls, T, D, C>
{
    type Source = (
        ParamSet<'static, Turns<L, Ls, T, D, C>>,
        Removed<'static, L>,
        RemovedIfTracked<'static, T>,
    );
    type Item<'w> = PropagateChanged<'w, L, Ls, T, D, C>;

    fn wrap((set, unlinked, emptied): ParamItem<'_, Self::Source>) -> Self::Item<'_> {
        PropagateChanged { set, unlinked, emptied }
    }
}

impl<L: EntityLink + Tracked, Ls: EntityLinks, T: Writable, D: QueryData, C: QueryFilter>
    PropagateChanged<'_, L, Ls, T, D, C>
{
    fn narrowed(&mut self) -> Propagate<'_, L, Ls, T, D> {
        let is_complete = self.unlinked.lost() == 0 && self.emptied.lost() == 0;
        let mut dirty: Vec<Entity> = self.unlinked.read().collect();
        {
            let (mut changed, lists) = self.set.p1();
            changed.for_each(|entity| dirty.push(entity));
            let mut seen = EntitySet::new();
            for parent in self.emptied.read() {
                if let Some(children) = lists.get(parent).filter(|_| seen.insert(parent)) {
                    dirty.extend(children.field().view().iter());
                }
            }
        }
        let mut all = self.set.p0();
        all.starts = is_complete.then(|| starts::topmost(&all.nodes, dirty));
        all
    }

    /// As [`Propagate::run`].
    pub fn run(&mut self, compute: impl FnMut(Option<&T>, ComponentMut<'_, T>, D::Item<'_>)) {
        self.narrowed().run(compute);
    }

    /// As [`Propagate::par_run`].
    ///
    /// Needs the feature `parallel`.
    #[cfg(feature = "parallel")]
    pub fn par_run(
        &mut self,
        compute: impl Fn(Option<&T>, ComponentMut<'_, T>, D::Item<'_>) + Sync,
    ) {
        self.narrowed().par_run(compute);
    }
}

impl<L: EntityLink, Ls: EntityLinks, T: Writable, D: QueryData> core::fmt::Debug
    for Propagate<'_, L, Ls, T, D>
{
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Propagate").finish_non_exhaustive()
    }
}

impl<L: EntityLink + Tracked, Ls: EntityLinks, T: Writable, D: QueryData, C: QueryFilter>
    core::fmt::Debug for PropagateChanged<'_, L, Ls, T, D, C>
{
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("PropagateChanged").finish_non_exhaustive()
    }
}
