//! shipyard, without tracking, and with its views borrowed once for a run of operations.

use rayon::iter::ParallelIterator;
use shipyard::track::Untracked;
use shipyard::{
    AddComponent, Component, EntitiesViewMut, EntityId, Get, IntoIter, Remove, View, ViewMut, World,
};

use super::Contender;
use crate::workloads::Workload;
use crate::workloads::entities::basic;
use crate::workloads::kernels::{STATUS, burn, heal, heavy, read};
use crate::workloads::traits::{Library, Parts, with_bundle, with_tag};
use crate::{Health, Pos, Status, Tag, Team, Unit, Vel, advance, unit};

pub(super) const CONTENDERS: &[Contender] = &[Contender::new("shipyard", "", basic::<Shipyard>)];

macro_rules! untracked {
    ($($component:ty),*) => {
        $(impl Component for $component {
            type Tracking = Untracked;
        })*
    };
}

untracked!(Pos, Vel, Health, Team, Status);

impl<const K: usize> Component for Tag<K> {
    type Tracking = Untracked;
}

struct Shipyard(World);

impl Library for Shipyard {
    type Id = EntityId;

    fn new(_: Workload) -> Self {
        Self(World::new())
    }

    fn spawn_batch(&mut self, count: usize) {
        self.0.bulk_add_entity((0..count).map(unit));
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(EntityId)) {
        type Views<'v> =
            (ViewMut<'v, Pos>, ViewMut<'v, Vel>, ViewMut<'v, Health>, ViewMut<'v, Team>);
        let (mut entities, (mut pos, mut vel, mut health, mut team)) =
            self.0.borrow::<(EntitiesViewMut, Views)>().expect("nothing else borrows");
        units.for_each(|unit| {
            spawned(entities.add_entity((&mut pos, &mut vel, &mut health, &mut team), unit));
        });
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = EntityId>) {
        ids.for_each(|id| _ = self.0.delete_entity(id));
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = EntityId>) {
        let mut statuses = self.0.borrow::<ViewMut<Status>>().expect("nothing else borrows");
        ids.for_each(|id| statuses.add_component_unchecked(id, STATUS));
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = EntityId>) {
        let mut statuses = self.0.borrow::<ViewMut<Status>>().expect("nothing else borrows");
        ids.for_each(|id| _ = statuses.remove(id));
    }

    fn look_up(&mut self, ids: impl Iterator<Item = EntityId>) -> u64 {
        let positions = self.0.borrow::<View<Pos>>().expect("nothing else borrows");
        ids.map(|id| positions.get(id).map_or(0, read)).sum()
    }

    fn advance(&mut self) {
        self.0.run(|mut pos: ViewMut<Pos>, vel: View<Vel>| {
            (&mut pos, &vel).iter().for_each(|(pos, vel)| advance(&mut pos.0, vel));
        });
    }

    fn advance_filtered(&mut self) {
        self.0.run(
            |mut pos: ViewMut<Pos>, vel: View<Vel>, with: View<Tag<0>>, without: View<Tag<1>>| {
                let matches = (&mut pos, &vel, &with, !&without).iter();
                matches.for_each(|(pos, vel, ..)| advance(&mut pos.0, vel));
            },
        );
    }

    fn heal(&mut self) {
        self.0.run(|mut health: ViewMut<Health>| (&mut health).iter().for_each(heal));
    }

    fn burn(&mut self) {
        self.0.run(|mut health: ViewMut<Health>, status: View<Status>| {
            (&mut health, &status).iter().for_each(|(health, status)| burn(health, status));
        });
    }

    fn par_heavy(&mut self) {
        self.0.run(|mut pos: ViewMut<Pos>, vel: View<Vel>| {
            (&mut pos, &vel).par_iter().for_each(|(pos, vel)| heavy(pos, vel));
        });
    }

    fn spawn_parts(&mut self, parts: Parts) -> EntityId {
        with_bundle!(parts, bundle => self.0.add_entity(bundle))
    }

    fn insert_vel(&mut self, id: EntityId, vel: Vel) {
        self.0.add_component(id, vel);
    }

    fn remove_vel(&mut self, id: EntityId) {
        self.0.delete_component::<Vel>(id);
    }

    fn insert_tag(&mut self, id: EntityId, tag: usize) {
        with_tag!(tag, K => self.0.add_component(id, Tag::<K>));
    }

    fn visit(&mut self, mut visitor: impl FnMut(EntityId, &Pos, &Health)) {
        let (pos, health) =
            self.0.borrow::<(View<Pos>, View<Health>)>().expect("nothing else borrows");
        (&pos, &health).iter().with_id().for_each(|(id, (pos, health))| visitor(id, pos, health));
    }
}
