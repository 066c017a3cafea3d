//! sky_ecs, through prepared queries and chunk slices. It spawns by rows or by columns.

use sky_ecs::{EntityId, PreparedQuery, With, Without, World};

use super::Contender;
use crate::workloads::Workload;
use crate::workloads::entities::basic;
use crate::workloads::kernels::{STATUS, advance_all, burn, heal, heavy, read};
use crate::workloads::traits::{Library, Parts, with_bundle, with_tag};
use crate::{Health, Pos, Status, Tag, Unit, Vel, unit};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new("sky_ecs", "rows", basic::<Sky<false>>),
    Contender::new("sky_ecs", "columns", |workload| {
        basic::<Sky<true>>(workload).filter(|_| workload == Workload::SpawnBatch)
    }),
];

struct Sky<const COLUMNS: bool> {
    world: World,
    moving: PreparedQuery<(&'static mut Pos, &'static Vel)>,
    filtered: PreparedQuery<(&'static mut Pos, &'static Vel), (With<Tag<0>>, Without<Tag<1>>)>,
    healing: PreparedQuery<&'static mut Health>,
    burning: PreparedQuery<(&'static mut Health, &'static Status)>,
}

impl<const COLUMNS: bool> Library for Sky<COLUMNS> {
    type Id = EntityId;

    fn new(_: Workload) -> Self {
        Self {
            world: World::new(),
            moving: PreparedQuery::new(),
            filtered: PreparedQuery::new(),
            healing: PreparedQuery::new(),
            burning: PreparedQuery::new(),
        }
    }

    fn spawn_batch(&mut self, count: usize) {
        if !COLUMNS {
            return self.world.spawn_batch((0..count).map(unit));
        }
        let mut columns: (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = (0..count).map(unit).collect();
        self.world.spawn_columns(&mut columns).expect("the columns are equally long");
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(EntityId)) {
        units.for_each(|unit| spawned(self.world.spawn(unit)));
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = EntityId>) {
        ids.for_each(|id| _ = self.world.despawn(id));
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = EntityId>) {
        ids.for_each(|id| _ = self.world.insert(id, STATUS));
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = EntityId>) {
        ids.for_each(|id| _ = self.world.remove::<Status>(id));
    }

    fn look_up(&mut self, ids: impl Iterator<Item = EntityId>) -> u64 {
        let positions = self.world.accessor::<Pos>();
        ids.map(|id| positions.get(id).map_or(0, read)).sum()
    }

    fn advance(&mut self) {
        self.moving.for_each_chunk(&mut self.world, advance_all);
    }

    fn advance_filtered(&mut self) {
        self.filtered.for_each_chunk(&mut self.world, advance_all);
    }

    fn heal(&mut self) {
        self.healing.for_each_chunk(&mut self.world, |healths| healths.iter_mut().for_each(heal));
    }

    fn burn(&mut self) {
        self.burning.for_each(&mut self.world, burn);
    }

    fn par_heavy(&mut self) {
        self.moving.par_for_each(&mut self.world, heavy);
    }

    fn spawn_parts(&mut self, parts: Parts) -> EntityId {
        with_bundle!(parts, bundle => self.world.spawn(bundle))
    }

    fn insert_vel(&mut self, id: EntityId, vel: Vel) {
        self.world.insert(id, vel);
    }

    fn remove_vel(&mut self, id: EntityId) {
        self.world.remove::<Vel>(id);
    }

    fn insert_tag(&mut self, id: EntityId, tag: usize) {
        with_tag!(tag, K => self.world.insert(id, Tag::<K>));
    }

    fn visit(&mut self, mut visitor: impl FnMut(EntityId, &Pos, &Health)) {
        self.world
            .query::<(&Pos, &Health)>()
            .for_each_with_entity(|id, pos, health| visitor(id, pos, health));
    }
}
