//! flecs through its C API, for the calls on single entities, to which the wrapper adds locks and look-ups.
//! Everything else is left to the wrapper.

#![expect(unsafe_code, reason = "the C API has no safe form")]

use flecs_ecs::prelude::*;
use flecs_ecs::sys;

use super::Contender;
use super::flecs::Flecs;
use crate::workloads::entities::basic;
use crate::workloads::kernels::{STATUS, read};
use crate::workloads::relations::{graph, hierarchy};
use crate::workloads::traits::{Graph, Hierarchy, Library, Parts};
use crate::workloads::{SetUp, Workload};
use crate::{Health, Pos, Status, Unit, Vel};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new("flecs_c", "tables", set_up::<false>),
    Contender::new("flecs_c", "dont_fragment", set_up::<true>),
];

fn set_up<const SPARSE: bool>(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    super::flecs::set_up::<SPARSE>(workload)?;
    match workload {
        Despawn | AddRemove | RandomGet | Frame => basic::<Direct<SPARSE>>(workload),
        Link | Reparent | UnlinkWide => hierarchy::<Direct<SPARSE>>(workload),
        _ => graph::<Direct<SPARSE>>(workload),
    }
}

struct Direct<const SPARSE: bool>(Flecs<SPARSE>);

impl<const SPARSE: bool> Direct<SPARSE> {
    /// Adds or removes `relation` between each pair.
    fn change_pairs(
        &mut self,
        relation: Entity,
        adds: bool,
        pairs: impl Iterator<Item = (Entity, Entity)>,
    ) {
        let (world, change) =
            (self.0.world.ptr_mut(), if adds { sys::ecs_add_id } else { sys::ecs_remove_id });
        // SAFETY: the world is ours alone, and the workloads pass only live entities.
        pairs.for_each(|(from, to)| unsafe { change(world, *from, ecs_pair(*relation, *to)) });
    }
}

impl<const SPARSE: bool> Library for Direct<SPARSE> {
    type Id = Entity;

    fn new(workload: Workload) -> Self {
        Self(Flecs::new(workload))
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = Entity>) {
        let world = self.0.world.ptr_mut();
        // SAFETY: as in `change_pairs`.
        ids.for_each(|id| unsafe { sys::ecs_delete(world, *id) });
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        let (world, status) = (self.0.world.ptr_mut(), *self.0.world.component_id::<Status>());
        let value = std::ptr::from_ref(&STATUS).cast();
        // SAFETY: as in `change_pairs`, and the value is of that component, which is plain data.
        ids.for_each(|id| unsafe {
            sys::ecs_set_id(world, *id, status, size_of::<Status>(), value)
        });
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        let (world, status) = (self.0.world.ptr_mut(), *self.0.world.component_id::<Status>());
        // SAFETY: as in `change_pairs`.
        ids.for_each(|id| unsafe { sys::ecs_remove_id(world, *id, status) });
    }

    fn look_up(&mut self, ids: impl Iterator<Item = Entity>) -> u64 {
        let (world, pos) = (self.0.world.ptr_mut(), *self.0.world.component_id::<Pos>());
        ids.map(|id| {
            // SAFETY: as in `change_pairs`, and the result is null or points at a `Pos`.
            unsafe { sys::ecs_get_id(world, *id, pos).cast::<Pos>().as_ref() }.map_or(0, read)
        })
        .sum()
    }

    fn prepare(&mut self, workload: Workload) {
        self.0.prepare(workload);
    }

    fn spawn_batch(&mut self, count: usize) {
        self.0.spawn_batch(count);
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, spawned: impl FnMut(Entity)) {
        self.0.spawn_each(units, spawned);
    }

    fn advance(&mut self) {
        self.0.advance();
    }

    fn advance_filtered(&mut self) {
        self.0.advance_filtered();
    }

    fn heal(&mut self) {
        self.0.heal();
    }

    fn burn(&mut self) {
        self.0.burn();
    }

    fn par_heavy(&mut self) {
        self.0.par_heavy();
    }

    fn spawn_parts(&mut self, parts: Parts) -> Entity {
        self.0.spawn_parts(parts)
    }

    fn insert_vel(&mut self, id: Entity, vel: Vel) {
        self.0.insert_vel(id, vel);
    }

    fn remove_vel(&mut self, id: Entity) {
        self.0.remove_vel(id);
    }

    fn insert_tag(&mut self, id: Entity, tag: usize) {
        self.0.insert_tag(id, tag);
    }

    fn visit(&mut self, visitor: impl FnMut(Entity, &Pos, &Health)) {
        self.0.visit(visitor);
    }
}

impl<const SPARSE: bool> Hierarchy for Direct<SPARSE> {
    fn set_parents(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        self.change_pairs(self.0.child_of, true, pairs);
    }

    fn unlink_each(&mut self, parent: Entity, children: impl Iterator<Item = Entity>) {
        self.change_pairs(self.0.child_of, false, children.map(|child| (child, parent)));
    }

    fn propagate(&mut self, roots: &[Entity]) {
        self.0.propagate(roots);
    }

    fn read_by_parent(&mut self) -> u64 {
        self.0.read_by_parent()
    }

    fn parent(&mut self, child: Entity) -> Option<Entity> {
        self.0.parent(child)
    }
}

impl<const SPARSE: bool> Graph for Direct<SPARSE> {
    fn link_each(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        self.change_pairs(self.0.likes, true, pairs);
    }

    fn unlink_pairs(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        self.change_pairs(self.0.likes, false, pairs);
    }

    fn is_linked(&mut self, from: Entity, to: Entity) -> bool {
        self.0.is_linked(from, to)
    }
}
