//! This repository's library, used as its manual teaches.

use std::borrow::{Borrow, BorrowMut};
use std::marker::PhantomData;

use ecs_core::query::{InWorld, QueryFilter};
use ecs_core::{ComponentMut, Tick, Writable};
use ecs_relations::prelude::v2::*;

use super::{BURDENED, Contender, OURS};
use crate::workloads::Workload;
use crate::workloads::entities::basic;
use crate::workloads::iteration::tracking;
use crate::workloads::kernels::{STATUS, burn, heal, heavy, place, read};
use crate::workloads::relations::{graph, hierarchy, prefabs};
use crate::workloads::traits::{
    Graph, Hierarchy, Library, Parts, Prefabs, Tracking, with_bundle, with_tag,
};
use crate::{Children, Health, Parent, Pos, Status, Tag, Team, Unit, Vel, advance, unit};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new(OURS, "", |workload| {
        basic::<Ours>(workload)
            .or(tracking::<Tracked>(workload))
            .or(hierarchy::<Ours>(workload))
            .or(graph::<Ours>(workload))
            .or(prefabs::<Ours>(workload))
    }),
    Contender::new(OURS, "pack", |workload| {
        use Workload::*;
        basic::<Ours<InPack>>(workload)
            .filter(|_| matches!(workload, IterHalf | IterFiltered | IterRare))
    }),
    Contender::new(OURS, "batch", |workload| match workload {
        Workload::AddRemove => basic::<Ours<Batched>>(workload),
        Workload::Link | Workload::Reparent => hierarchy::<Ours<Batched>>(workload),
        Workload::ManyLink => graph::<Ours<Batched>>(workload),
        _ => None,
    }),
    Contender::new(BURDENED, "with a hook on another type", |workload| match workload {
        Workload::SpawnBatch | Workload::AddRemove => basic::<Ours<Hooked>>(workload),
        Workload::Link => hierarchy::<Ours<Hooked>>(workload),
        _ => None,
    }),
    Contender::new(BURDENED, "with a pack of three types", |workload| {
        basic::<Ours<InPack>>(workload).filter(|_| workload == Workload::AddRemove)
    }),
];

/// One way of using the library.
trait Form: 'static {
    type Pos: Writable + From<Pos> + BorrowMut<Pos>;
    type Vel: Writable + From<Vel> + BorrowMut<Vel>;
    type Status: Writable + From<Status> + BorrowMut<Status>;
    const USES_PACK: bool = false;
    const USES_BATCHES: bool = false;
    const HAS_HOOK: bool = false;
}

macro_rules! forms {
    ($($name:ident: $pos:ty, $vel:ty, $status:ty $(, $flag:ident)?;)*) => {$(
        enum $name {}

        impl Form for $name {
            type Pos = $pos;
            type Vel = $vel;
            type Status = $status;
            $(const $flag: bool = true;)?
        }
    )*};
}

forms! {
    Plain: Pos, Vel, Status;
    Batched: Pos, Vel, Status, USES_BATCHES;
    Hooked: Pos, Vel, Status, HAS_HOOK;
    InPack: Packed<Pos>, Packed<Vel>, Packed<Status>, USES_PACK;
}

#[derive(Component, Clone)]
#[component(packed)]
struct Packed<T: Send + Sync + 'static>(#[entities(skip)] T);

impl<T: Send + Sync> From<T> for Packed<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T: Send + Sync> Borrow<T> for Packed<T> {
    fn borrow(&self) -> &T {
        &self.0
    }
}

impl<T: Send + Sync> BorrowMut<T> for Packed<T> {
    fn borrow_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

#[derive(Component, Clone)]
#[component(track)]
struct TrackedPos(Pos);

#[derive(EntityLinks, Clone)]
struct Likes(Links);

#[derive(EntityLinks, Clone)]
struct LikedBy(Links);

world! {
    Arena {
        components: [
            Pos, Vel, Health, Team, Status, TrackedPos, Parent, Children, Likes, LikedBy,
            Tag<0>, Tag<1>, Tag<2>, Tag<3>, Tag<4>, Tag<5>, Tag<6>, Tag<7>, Tag<8>, Tag<9>,
            Packed<Pos>, Packed<Vel>, Packed<Status>,
        ]
    }
}

/// A world that has the types of a form.
trait Holds<F: Form>: Stores<F::Pos> + Stores<F::Vel> + Stores<F::Status> {}

impl<F: Form, S: Stores<F::Pos> + Stores<F::Vel> + Stores<F::Status>> Holds<F> for S {}

struct Ours<F = Plain>(World<Arena>, PhantomData<F>);

impl<F: Form> Ours<F>
where
    Arena: Holds<F>,
{
    #[inline]
    fn bundle((pos, vel, health, team): Unit) -> (F::Pos, F::Vel, Health, Team) {
        (pos.into(), vel.into(), health, team)
    }

    fn advance_where<G: QueryFilter + InWorld<Arena>>(&mut self) {
        let mut query = self.0.query_filtered_mut::<(&mut F::Pos, &F::Vel), G>();
        let step = |(mut pos, vel): (ComponentMut<'_, F::Pos>, &F::Vel)| {
            advance(&mut (*pos).borrow_mut().0, vel.borrow())
        };
        if F::USES_PACK { query.for_each_unordered(step) } else { query.for_each(step) }
    }
}

type Chosen = (With<Tag<0>>, Without<Tag<1>>);

impl<F: Form> Library for Ours<F>
where
    Arena: Holds<F>,
{
    type Id = Entity;

    fn new(workload: Workload) -> Self {
        let builder = World::builder()
            .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
            .relation(ManyToMany::<Likes, LikedBy>::new());
        let builder = match workload {
            _ if F::HAS_HOOK => {
                builder.on_insert::<TrackedPos>(|hook, _| _ = std::hint::black_box(hook.entity()))
            }
            _ if !F::USES_PACK => builder,
            Workload::IterFiltered => builder.pack::<(F::Pos, F::Vel), Chosen>(),
            Workload::AddRemove => builder.pack::<(F::Pos, F::Vel, F::Status), ()>(),
            _ => builder.pack::<(F::Pos, F::Vel), ()>(),
        };
        Self(builder.build().expect("the world is complete"), PhantomData)
    }

    fn spawn_batch(&mut self, count: usize) {
        self.0.spawn_batch((0..count).map(unit).map(Self::bundle));
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(Entity)) {
        units.for_each(|unit| spawned(self.0.spawn(Self::bundle(unit))));
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.despawn(id));
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        let statuses = ids.map(|id| (id, F::Status::from(STATUS)));
        if F::USES_BATCHES {
            self.0.insert_batch(statuses);
        } else {
            statuses.for_each(|(id, status)| self.0.insert(id, status).expect("it is alive"));
        }
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.remove::<F::Status>(id));
    }

    fn look_up(&mut self, ids: impl Iterator<Item = Entity>) -> u64 {
        ids.map(|id| self.0.get::<F::Pos>(id).map_or(0, |pos| read(pos.borrow()))).sum()
    }

    fn advance(&mut self) {
        self.advance_where::<()>();
    }

    fn advance_filtered(&mut self) {
        self.advance_where::<Chosen>();
    }

    fn heal(&mut self) {
        self.0.query_mut::<&mut Health>().for_each(heal);
    }

    fn burn(&mut self) {
        let mut query = self.0.query_mut::<(&mut Health, &F::Status)>();
        query.for_each(|(health, status)| burn(health, status.borrow()));
    }

    fn par_heavy(&mut self) {
        let mut query = self.0.query_mut::<(&mut F::Pos, &F::Vel)>();
        query.par_for_each(|(mut pos, vel)| heavy((*pos).borrow_mut(), vel.borrow()));
    }

    fn spawn_parts(&mut self, (pos, vel, health, team): Parts) -> Entity {
        with_bundle!((pos.map(F::Pos::from), vel.map(F::Vel::from), health, team), bundle => self.0.spawn(bundle))
    }

    fn insert_vel(&mut self, id: Entity, vel: Vel) {
        self.0.insert(id, F::Vel::from(vel)).expect("it is alive");
    }

    fn remove_vel(&mut self, id: Entity) {
        self.0.remove::<F::Vel>(id);
    }

    fn insert_tag(&mut self, id: Entity, tag: usize) {
        with_tag!(tag, K => self.0.insert(id, Tag::<K>)).expect("it is alive");
    }

    fn visit(&mut self, mut visitor: impl FnMut(Entity, &Pos, &Health)) {
        let mut query = self.0.query::<(Entity, &F::Pos, &Health)>();
        query.for_each(|(id, pos, health)| visitor(id, pos.borrow(), health));
    }
}

impl<F: Form<Pos = Pos, Vel = Vel, Status = Status>> Hierarchy for Ours<F> {
    fn set_parents(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        if F::USES_BATCHES {
            return assert_eq!(self.0.link_batch::<Parent>(pairs), []);
        }
        pairs.for_each(|(child, parent)| {
            self.0.set_link::<Parent>(child, parent).expect("no cycle")
        });
    }

    fn unlink_each(&mut self, _: Entity, children: impl Iterator<Item = Entity>) {
        children.for_each(|child| _ = self.0.remove_link::<Parent>(child));
    }

    fn propagate(&mut self, _: &[Entity]) {
        self.0.propagate::<Parent, Children, Pos, &Vel>(|parent, pos, offset| {
            *pos = place(parent, offset);
        });
    }

    fn read_by_parent(&mut self) -> u64 {
        let (query, mut sum) = (self.0.query::<&Pos>(), 0);
        query.matching::<WithLink<Parent, With<Tag<0>>>>().for_each(|pos| sum += read(pos));
        sum
    }

    fn parent(&mut self, child: Entity) -> Option<Entity> {
        self.0.link::<Parent>(child)
    }
}

impl Prefabs for Ours {
    fn make_prefab(&mut self, tree: &[Entity]) {
        self.0.insert_each(tree.iter().copied(), Prefab);
    }

    fn instantiate(&mut self, root: Entity, count: usize) {
        (0..count).for_each(|_| _ = self.0.instantiate(root, ()).expect("ids are left"));
    }
}

impl<F: Form<Pos = Pos, Vel = Vel, Status = Status>> Graph for Ours<F> {
    fn link_each(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        if F::USES_BATCHES {
            return assert_eq!(self.0.link_batch::<Likes>(pairs), []);
        }
        pairs.for_each(|(from, to)| self.0.add_links::<Likes>(from, [to]).expect("both are alive"));
    }

    fn unlink_pairs(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        pairs.for_each(|(from, to)| _ = self.0.remove_links::<Likes>(from, [to]));
    }

    fn is_linked(&mut self, from: Entity, to: Entity) -> bool {
        self.0.is_linked::<Likes>(from, to)
    }
}

struct Tracked {
    world: World<Arena>,
    populated: Tick,
}

impl Tracking for Tracked {
    fn populate(count: usize) -> Self {
        let Ours(mut world, _) = <Ours>::new(Workload::IterTracked);
        let units = (0..count).map(unit);
        world.spawn_batch(
            units.map(|(pos, vel, health, team)| (TrackedPos(pos), vel, health, team)),
        );
        Self { populated: world.checkpoint(), world }
    }

    fn advance_tracked(&mut self) {
        let mut query = self.world.query_mut::<(&mut TrackedPos, &Vel)>();
        query.for_each(|(mut pos, vel)| advance(&mut pos.0.0, vel));
    }

    fn visit_changed(&mut self, mut visitor: impl FnMut(&Pos)) {
        let query = self.world.query::<&TrackedPos>().since(self.populated);
        query.matching::<Changed<TrackedPos>>().for_each(|pos| visitor(&pos.0));
    }
}
