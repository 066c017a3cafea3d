//! Keeping both ends of a link in step. Every kind is one algorithm over two sides, each of which
//! holds one link or many: *near* is the side that a call names, and *far* its opposite.

mod audit;
mod check;
mod copy;
mod end;
mod levels;
mod loaded;
mod owner;
mod pair;
mod rules;

use alloc::vec::Vec;
use core::any::TypeId;
use core::fmt;
use core::marker::PhantomData;

pub(crate) use audit::holders;
use ecs_core::ext::BuilderExt;
use ecs_core::ext::WorldExt;
use ecs_core::ext::{BundleView, Loading};
use ecs_core::{Entity, EntityMap, Hook, Schema, Stores, World, WorldBuilder};
pub(crate) use end::{links_of, sweep};
use levels::Order;
pub(crate) use owner::KEY;
pub use owner::Relations;
use pair::Pair;
pub(crate) use pair::same_type;
pub(crate) use rules::Rules;
use spin::mutex::SpinMutex;

use crate::link::LinkPool;
use crate::query::Traits;
use crate::{BrokenRelation, Link, LinkData, LinkError, dot};

pub(crate) type Edit<'w, S> = ecs_core::ext::Edit<'w, S, Relations>;

/// The operations on `T` that also need its opposite, which only the registration knows.
pub(crate) trait Upkeep<S: Schema, T: Link>: Sync {
    /// Checks the links of `field`, together with those of the opposite type in `bundle`.
    fn check(
        &self,
        world: &World<S>,
        holder: Option<Entity>,
        field: &T::Field,
        bundle: BundleView<'_, S>,
    ) -> Result<(), LinkError>;
    /// Makes checked links. `shell` becomes the holder's component if it needs one.
    fn link(&self, edit: &mut Edit<'_, S>, holder: Entity, field: T::Field, shell: Option<T>);
    /// Checks and makes links.
    fn try_link(
        &self,
        edit: &mut Edit<'_, S>,
        holder: Entity,
        field: T::Field,
    ) -> Result<(), LinkError>;
    /// Deletes one link, and returns whether it was there with a live target.
    fn unlink(&self, edit: &mut Edit<'_, S>, holder: Entity, target: Entity) -> bool;
    /// Fires the strategy for each link of `field`, which `holder` has just lost.
    fn unlinked(&self, edit: &mut Edit<'_, S>, holder: Entity, field: &T::Field);
    /// Deletes every link of a list.
    fn clear(&self, edit: &mut Edit<'_, S>, holder: Entity);
    fn check_copies(
        &self,
        world: &World<S>,
        copies: &EntityMap,
        overridden: Option<Entity>,
    ) -> Result<(), LinkError>;
    fn insert_copy(
        &self,
        edit: &mut Edit<'_, S>,
        original: Option<Entity>,
        copy: Entity,
        value: T,
        copies: &EntityMap,
    );
    fn mend_loaded(&self, edit: &mut Edit<'_, S>, loading: Loading);
    fn announce_load(&self, edit: &mut Edit<'_, S>, holder: Entity);
    fn audit(&self, world: &World<S>) -> Result<(), BrokenRelation>;
    /// Runs the unlink hooks for the links that a despawn is about to end.
    fn announce_despawn(&self, hook: &mut Hook<'_, S>);
    /// Removes the back-references to a holder that is being despawned.
    fn release(&self, edit: &mut Edit<'_, S>, holder: Entity);
}

/// What a world keeps for the link component `T`.
pub struct Side<S: Schema, T: Link> {
    pub(crate) rules: Rules,
    pub(crate) upkeep: &'static dyn Upkeep<S, T>,
    /// Whether a walk along these links can never meet an entity twice.
    pub(crate) is_forest: bool,
    is_plain: bool,
    /// The name of the opposite type.
    opposite: &'static str,
    pub(crate) opposite_id: TypeId,
    pool: LinkPool<LinkData<T>>,
    /// Used only by the first side of a relation that [keeps one](Rules::keeps_order). A check has the
    /// world to itself, but only by a shared reference, so this lock is never contended.
    order: SpinMutex<Order>,
}

#[inline(always)]
pub(crate) fn side<S: Stores<T>, T: Link>(world: &World<S>) -> &Side<S, T> {
    world.owner_state::<T>(&KEY)
}

/// What the calls that name no type do with one side.
pub(crate) struct Registered<S: Schema> {
    pub(crate) audit: fn(&World<S>) -> Result<(), BrokenRelation>,
    pub(crate) arrows: fn(&World<S>, &mut dot::Arrow<'_>) -> fmt::Result,
}

pub(crate) struct Registry<S: Schema>(pub(crate) Vec<Registered<S>>);

impl<S: Schema> Default for Registry<S> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// Registers `Near`, whose opposite is `Far`.
pub(crate) fn install<S, Near: Link, Far: Link>(
    builder: WorldBuilder<S>,
    rules: Rules,
) -> WorldBuilder<S>
where
    S: Stores<Near> + Stores<Far>,
{
    let side = Side {
        rules,
        upkeep: &Pair::<Near, Far>(PhantomData),
        is_forest: rules.is_forest::<Near, Far>(),
        is_plain: rules.is_plain(),
        opposite: core::any::type_name::<Far>(),
        opposite_id: TypeId::of::<Far>(),
        pool: LinkPool::default(),
        order: SpinMutex::default(),
    };
    let registered =
        Registered { audit: audit::audit::<S, Near, Far>, arrows: dot::arrows::<S, Near, Far> };
    builder
        .install::<Near>(&KEY, side)
        .extension(|registry: &mut Registry<S>| registry.0.push(registered))
        .extension(|traits| *traits = Traits::<Near>::new::<Far>(rules))
}
