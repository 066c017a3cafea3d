//! Keeping both ends of a link in step. Every kind is one algorithm over two sides, each of which
//! holds one link or many: *near* is the side that a call names, and *far* its opposite.

mod audit;
mod check;
mod copy;
mod end;
mod levels;
mod loaded;
#[cfg(feature = "reflect")]
mod overwrite;
mod owner;
mod pair;
#[cfg(feature = "zones")]
mod zones;

use alloc::vec::Vec;
use core::any::TypeId;
use core::marker::PhantomData;

pub(crate) use audit::audit;
use ecs_core::ext::{BundleView, Loading};
use ecs_core::{Entity, EntityMap, Hook, Schema, Stores, World};
pub(crate) use end::sweep;
use levels::Order;
use pair::Pair;
use spin::mutex::SpinMutex;

use crate::error::{BrokenRelation, LinkError};
use crate::link::{Edit, Link, LinkData, LinkPool};
use crate::rules::Rules;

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
    /// Makes links that have passed `check`. If the holder has no `T` yet, `shell` is used as that component.
    fn link(&self, edit: &mut Edit<'_, S>, holder: Entity, field: T::Field, shell: Option<T>);
    /// Checks and makes links.
    fn try_link(
        &self,
        edit: &mut Edit<'_, S>,
        holder: Entity,
        field: T::Field,
    ) -> Result<(), LinkError>;
    /// Checks that the list of `holder` may become `field`.
    fn check_replacement(
        &self,
        world: &World<S>,
        holder: Entity,
        field: &T::Field,
    ) -> Result<(), LinkError>;
    /// Checks and makes a link for each pair, and returns those that are refused, by their position.
    fn link_batch(
        &self,
        edit: &mut Edit<'_, S>,
        pairs: &[(Entity, Entity)],
    ) -> Vec<(usize, LinkError)>;
    /// Deletes one link, and returns whether it was there with a live target.
    fn unlink(&self, edit: &mut Edit<'_, S>, holder: Entity, target: Entity) -> bool;
    /// Fires the strategy for each link of `field`, which `holder` has just lost.
    fn unlinked(&self, edit: &mut Edit<'_, S>, holder: Entity, field: &T::Field);
    /// Deletes every link of a list.
    fn clear(&self, edit: &mut Edit<'_, S>, holder: Entity);
    /// Runs the unlink hooks for the links that a despawn is about to end.
    fn announce_despawn(&self, hook: &mut Hook<'_, S>);
    /// Removes the back-references to a holder that is being despawned.
    fn release(&self, edit: &mut Edit<'_, S>, holder: Entity);
}

/// As `Upkeep`, for copying, loading and auditing, but as separate function pointers.
struct RareUpkeep<S: Schema, T> {
    check_copies: fn(&World<S>, &EntityMap, Option<Entity>) -> Result<(), LinkError>,
    insert_copy: fn(&mut Edit<'_, S>, Option<Entity>, Entity, T, &EntityMap),
    mend_loaded: fn(&mut Edit<'_, S>, Loading),
    announce_load: fn(&mut Edit<'_, S>, Entity),
    audit: fn(&World<S>) -> Result<(), BrokenRelation>,
}

/// What a world keeps for the link component `T`.
pub struct Side<S: Schema, T: Link> {
    pub(crate) rules: Rules,
    pub(crate) upkeep: &'static dyn Upkeep<S, T>,
    rare: RareUpkeep<S, T>,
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
    #[cfg(feature = "zones")]
    zones: zones::ZoneUpkeep<S>,
}

impl<S: Stores<Near>, Near: Link> Side<S, Near> {
    pub(crate) fn is_symmetric(&self) -> bool {
        self.rules.two_way && self.opposite_id == TypeId::of::<Near>()
    }

    /// The side of `Near`, whose opposite is `Far`.
    pub(crate) fn new<Far: Link>(rules: Rules) -> Self
    where
        S: Stores<Far>,
    {
        Self {
            rules,
            upkeep: &Pair::<Near, Far>(PhantomData),
            rare: RareUpkeep {
                check_copies: copy::check_copies::<S, Near, Far>,
                insert_copy: copy::insert_copy::<S, Near, Far>,
                mend_loaded: loaded::mend::<S, Near, Far>,
                announce_load: loaded::announce::<S, Near, Far>,
                audit: audit::<S, Near, Far>,
            },
            is_forest: rules.is_forest::<Near, Far>(),
            is_plain: rules.is_plain(),
            opposite: core::any::type_name::<Far>(),
            opposite_id: TypeId::of::<Far>(),
            pool: LinkPool::default(),
            order: SpinMutex::default(),
            #[cfg(feature = "zones")]
            zones: zones::ZoneUpkeep::new::<Near, Far>(),
        }
    }
}
