//! This repository's library, used as its manual teaches.

use ecs_core::Tick;
use ecs_relations::prelude::*;

use super::{Contender, OURS};
use crate::workloads::Workload;
use crate::workloads::entities::basic;
use crate::workloads::iteration::tracking;
use crate::workloads::kernels::{STATUS, burn, heal, heavy, place, read};
use crate::workloads::relations::{graph, hierarchy};
use crate::workloads::traits::{Graph, Hierarchy, Library, Parts, Tracking, with_bundle, with_tag};
use crate::{Children, Health, Parent, Pos, Status, Tag, Team, Unit, Vel, advance, unit};

pub(super) const CONTENDERS: &[Contender] = &[Contender::new(OURS, "", |workload| {
    basic::<Ours>(workload)
        .or(tracking::<Tracked>(workload))
        .or(hierarchy::<Ours>(workload))
        .or(graph::<Ours>(workload))
})];

#[derive(Component)]
#[component(track)]
struct TrackedPos(Pos);

#[derive(EntityLinks)]
struct Likes(Links);

#[derive(EntityLinks)]
struct LikedBy(Links);

world! {
    Arena {
        components: [
            Pos, Vel, Health, Team, Status, TrackedPos, Parent, Children, Likes, LikedBy,
            Tag<0>, Tag<1>, Tag<2>, Tag<3>, Tag<4>, Tag<5>, Tag<6>, Tag<7>, Tag<8>, Tag<9>,
        ]
    }
}

struct Ours(World<Arena>);

impl Library for Ours {
    type Id = Entity;

    fn new(_: Workload) -> Self {
        let builder = World::builder()
            .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
            .relation(ManyToMany::<Likes, LikedBy>::new());
        Self(builder.build().expect("the world is complete"))
    }

    fn spawn_batch(&mut self, count: usize) {
        self.0.spawn_batch((0..count).map(unit));
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(Entity)) {
        units.for_each(|unit| spawned(self.0.spawn(unit)));
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.despawn(id));
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| self.0.insert(id, STATUS).expect("it is alive"));
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.remove::<Status>(id));
    }

    fn look_up(&mut self, ids: impl Iterator<Item = Entity>) -> u64 {
        ids.map(|id| self.0.get::<Pos>(id).map_or(0, read)).sum()
    }

    fn advance(&mut self) {
        self.0.query_mut::<(&mut Pos, &Vel)>().for_each(|(pos, vel)| advance(&mut pos.0, vel));
    }

    fn advance_filtered(&mut self) {
        let query = self.0.query_mut::<(&mut Pos, &Vel)>();
        query
            .matching::<(With<Tag<0>>, Without<Tag<1>>)>()
            .for_each(|(pos, vel)| advance(&mut pos.0, vel));
    }

    fn heal(&mut self) {
        self.0.query_mut::<&mut Health>().for_each(heal);
    }

    fn burn(&mut self) {
        let mut query = self.0.query_mut::<(&mut Health, &Status)>();
        query.for_each(|(health, status)| burn(health, status));
    }

    fn par_heavy(&mut self) {
        self.0.query_mut::<(&mut Pos, &Vel)>().par_for_each(|(pos, vel)| heavy(pos, vel));
    }

    fn spawn_parts(&mut self, parts: Parts) -> Entity {
        with_bundle!(parts, bundle => self.0.spawn(bundle))
    }

    fn insert_vel(&mut self, id: Entity, vel: Vel) {
        self.0.insert(id, vel).expect("it is alive");
    }

    fn remove_vel(&mut self, id: Entity) {
        self.0.remove::<Vel>(id);
    }

    fn insert_tag(&mut self, id: Entity, tag: usize) {
        with_tag!(tag, K => self.0.insert(id, Tag::<K>)).expect("it is alive");
    }

    fn visit(&mut self, mut visitor: impl FnMut(Entity, &Pos, &Health)) {
        let mut query = self.0.query::<(Entity, &Pos, &Health)>();
        query.for_each(|(id, pos, health)| visitor(id, pos, health));
    }
}

impl Hierarchy for Ours {
    fn set_parents(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        pairs.for_each(|(child, parent)| {
            self.0.set_link::<Parent>(child, parent).expect("no cycle")
        });
    }

    fn unlink_each(&mut self, _: Entity, children: impl Iterator<Item = Entity>) {
        children.for_each(|child| _ = self.0.remove_link::<Parent>(child));
    }

    fn propagate(&mut self, _: Entity) {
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

impl Graph for Ours {
    fn link_each(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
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
        let Ours(mut world) = Ours::new(Workload::IterTracked);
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
