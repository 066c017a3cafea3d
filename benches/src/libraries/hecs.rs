//! hecs, by rows (`spawn_batch` and queries) or by columns (column batches and archetype slices).

use hecs::{ColumnBatchType, Component, Entity, Query, World};
use rayon::prelude::*;

use super::Contender;
use crate::workloads::Workload;
use crate::workloads::entities::basic;
use crate::workloads::kernels::{STATUS, advance_all, burn, heal, heavy, read};
use crate::workloads::traits::{Library, Parts, with_bundle, with_tag};
use crate::{Health, Pos, Status, Tag, Unit, Vel, advance, unit};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new("hecs", "rows", basic::<Hecs<false>>),
    Contender::new("hecs", "columns", basic::<Hecs<true>>),
];

struct Hecs<const COLUMNS: bool>(World);

impl<const COLUMNS: bool> Hecs<COLUMNS> {
    fn advance_columns<Q: Query>(&mut self) {
        for archetype in self.0.archetypes().filter(|archetype| archetype.satisfies::<Q>()) {
            if let (Some(mut pos), Some(vel)) =
                (archetype.get::<&mut Pos>(), archetype.get::<&Vel>())
            {
                advance_all(&mut pos, &vel);
            }
        }
    }
}

fn fill<T: Component>(batch: &hecs::ColumnBatchBuilder, count: usize, part: impl Fn(Unit) -> T) {
    let mut column = batch.writer().expect("the batch has this type");
    (0..count).for_each(|n| _ = column.push(part(unit(n))));
}

impl<const COLUMNS: bool> Library for Hecs<COLUMNS> {
    type Id = Entity;

    fn new(_: Workload) -> Self {
        Self(World::new())
    }

    fn spawn_batch(&mut self, count: usize) {
        if !COLUMNS {
            self.0.spawn_batch((0..count).map(unit));
            return;
        }
        let mut types = ColumnBatchType::new();
        types.add_bundle::<Unit>();
        let batch = types.into_batch(count as u32);
        fill(&batch, count, |unit| unit.0);
        fill(&batch, count, |unit| unit.1);
        fill(&batch, count, |unit| unit.2);
        fill(&batch, count, |unit| unit.3);
        self.0.spawn_column_batch(batch.build().expect("every column is full"));
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(Entity)) {
        units.for_each(|unit| spawned(self.0.spawn(unit)));
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.despawn(id));
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.insert_one(id, STATUS));
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.remove_one::<Status>(id));
    }

    fn look_up(&mut self, ids: impl Iterator<Item = Entity>) -> u64 {
        let view = self.0.view_mut::<&Pos>();
        ids.map(|id| view.get(id).map_or(0, read)).sum()
    }

    fn advance(&mut self) {
        if COLUMNS {
            return self.advance_columns::<()>();
        }
        let query = self.0.query_mut::<(&mut Pos, &Vel)>();
        query.into_iter().for_each(|(pos, vel)| advance(&mut pos.0, vel));
    }

    fn advance_filtered(&mut self) {
        if COLUMNS {
            return self.advance_columns::<hecs::Without<&Tag<0>, &Tag<1>>>();
        }
        let query = self.0.query_mut::<(&mut Pos, &Vel)>().with::<&Tag<0>>().without::<&Tag<1>>();
        query.into_iter().for_each(|(pos, vel)| advance(&mut pos.0, vel));
    }

    fn heal(&mut self) {
        self.0.query_mut::<&mut Health>().into_iter().for_each(heal);
    }

    fn burn(&mut self) {
        let query = self.0.query_mut::<(&mut Health, &Status)>();
        query.into_iter().for_each(|(health, status)| burn(health, status));
    }

    fn par_heavy(&mut self) {
        let batches = self.0.query_mut::<(&mut Pos, &Vel)>().into_iter_batched(1024);
        batches.par_bridge().for_each(|batch| batch.for_each(|(pos, vel)| heavy(pos, vel)));
    }

    fn spawn_parts(&mut self, parts: Parts) -> Entity {
        with_bundle!(parts, bundle => self.0.spawn(bundle))
    }

    fn insert_vel(&mut self, id: Entity, vel: Vel) {
        self.0.insert_one(id, vel).expect("it is alive");
    }

    fn remove_vel(&mut self, id: Entity) {
        self.0.remove_one::<Vel>(id).expect("it moves");
    }

    fn insert_tag(&mut self, id: Entity, tag: usize) {
        with_tag!(tag, K => self.0.insert_one(id, Tag::<K>)).expect("it is alive");
    }

    fn visit(&mut self, mut visitor: impl FnMut(Entity, &Pos, &Health)) {
        for (id, pos, health) in self.0.query_mut::<(Entity, &Pos, &Health)>() {
            visitor(id, pos, health);
        }
    }
}
