//! sparsey, with and without groups. Only the types that a workload uses are registered, since a
//! despawn visits every storage.

use sparsey::{Entity, World};

use super::Contender;
use crate::workloads::Workload;
use crate::workloads::entities::basic;
use crate::workloads::kernels::{STATUS, advance_all, burn, heal, heavy, read};
use crate::workloads::traits::{Library, Parts, TAGS, with_bundle, with_tag};
use crate::{Health, Pos, Status, Tag, Team, Unit, Vel, advance, unit};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new("sparsey", "plain", basic::<Sparsey<false>>),
    Contender::new("sparsey", "groups", basic::<Sparsey<true>>),
];

struct Sparsey<const GROUPS: bool>(World);

impl<const GROUPS: bool> Library for Sparsey<GROUPS> {
    type Id = Entity;

    fn new(workload: Workload) -> Self {
        let mut builder = World::builder();
        builder.register::<Pos>().register::<Vel>().register::<Health>().register::<Team>();
        if GROUPS {
            builder.add_group::<(Pos, Vel)>();
        }
        match workload {
            Workload::IterFiltered if GROUPS => {
                builder.add_group::<(Pos, Vel, Tag<0>)>().add_group::<(Pos, Vel, Tag<0>, Tag<1>)>();
            }
            Workload::IterFiltered | Workload::IterFragmented => {
                (0..TAGS).for_each(|tag| with_tag!(tag, K => _ = builder.register::<Tag<K>>()));
            }
            Workload::Frame if GROUPS => _ = builder.add_group::<(Health, Status)>(),
            Workload::Frame | Workload::AddRemove => _ = builder.register::<Status>(),
            _ => {}
        }
        Self(builder.build())
    }

    fn spawn_batch(&mut self, count: usize) {
        self.0.extend((0..count).map(unit));
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(Entity)) {
        units.for_each(|unit| spawned(self.0.create(unit)));
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.destroy(id));
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.insert(id, (STATUS,)));
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| self.0.delete::<(Status,)>(id));
    }

    fn look_up(&mut self, ids: impl Iterator<Item = Entity>) -> u64 {
        let positions = self.0.borrow::<Pos>();
        ids.map(|id| positions.get(id).map_or(0, read)).sum()
    }

    fn advance(&mut self) {
        let mut query = self.0.query_all::<(&mut Pos, &Vel)>();
        match query.slice() {
            Some((positions, velocities)) => advance_all(positions, velocities),
            None => query.for_each(|(pos, vel)| advance(&mut pos.0, vel)),
        }
    }

    fn advance_filtered(&mut self) {
        let query = self.0.query_all::<(&mut Pos, &Vel)>();
        // Not `slice`: in 0.13.4 it starts at the wrong entity when a query excludes.
        let mut query = query.include::<&Tag<0>>().exclude::<&Tag<1>>();
        query.for_each(|(pos, vel)| advance(&mut pos.0, vel));
    }

    fn heal(&mut self) {
        self.0.borrow_mut::<Health>().as_mut_slice().iter_mut().for_each(heal);
    }

    fn burn(&mut self) {
        self.0.for_each::<(&mut Health, &Status)>(|(health, status)| burn(health, status));
    }

    fn par_heavy(&mut self) {
        self.0.par_for_each::<(&mut Pos, &Vel)>(|(pos, vel)| heavy(pos, vel));
    }

    fn spawn_parts(&mut self, parts: Parts) -> Entity {
        with_bundle!(parts, bundle => self.0.create(bundle))
    }

    fn insert_vel(&mut self, id: Entity, vel: Vel) {
        self.0.insert(id, (vel,));
    }

    fn remove_vel(&mut self, id: Entity) {
        self.0.delete::<(Vel,)>(id);
    }

    fn insert_tag(&mut self, id: Entity, tag: usize) {
        with_tag!(tag, K => self.0.insert(id, (Tag::<K>,)));
    }

    fn visit(&mut self, mut visitor: impl FnMut(Entity, &Pos, &Health)) {
        self.0.for_each::<(Entity, &Pos, &Health)>(|(id, pos, health)| visitor(id, pos, health));
    }
}
