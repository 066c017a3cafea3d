//! Hand-tuned `Vec` code: matches are packed beforehand, floats are flattened, and nothing checks
//! for stale ids or cycles. It shows what the hardware allows.

use std::collections::VecDeque;
use std::mem;

use rayon::prelude::*;

use super::{Contender, FLOOR};
use crate::workloads::Workload;
use crate::workloads::entities::basic;
use crate::workloads::iteration::tracking;
use crate::workloads::kernels::{STATUS, burn, heal, heavy, place, read};
use crate::workloads::relations::{graph, hierarchy, prefabs};
use crate::workloads::traits::{Graph, Hierarchy, Library, Parts, Prefabs, Tracking};
use crate::{Health, Pos, Status, Team, Unit, Vel, unit};

pub(super) const CONTENDERS: &[Contender] = &[Contender::new(FLOOR, "", |workload| {
    basic::<Floor>(workload)
        .or(tracking::<Tracked>(workload))
        .or(hierarchy::<Floor>(workload))
        .or(graph::<Floor>(workload))
        .or(prefabs::<Floor>(workload))
})];

// An entity's flags. The bits below these are its tags, and a free slot has none.
const POS: u16 = 1 << 14;
const VEL: u16 = 1 << 15;

const NO_PARENT: u32 = u32::MAX;

/// Columns by id. Those from `statuses` on stay empty in workloads that do not use them.
#[derive(Default)]
struct Floor {
    positions: Vec<[f32; 3]>,
    velocities: Vec<[f32; 3]>,
    healths: Vec<Health>,
    teams: Vec<Team>,
    flags: Vec<u16>,
    free: Vec<u32>,
    /// How many entities at the front move.
    matches: usize,
    /// Zero stands for none.
    statuses: Vec<Status>,
    /// The parent, and the place in its list.
    parents: Vec<(u32, u32)>,
    children: Vec<Vec<u32>>,
    /// The lists of the tagged parents, joined.
    selected: Vec<u32>,
    /// Outgoing and incoming links.
    links: Vec<[Vec<u32>; 2]>,
}

impl Floor {
    #[inline]
    fn spawn(&mut self, (pos, vel, health, team): Unit, flags: u16) -> u32 {
        if let Some(id) = self.free.pop() {
            let at = id as usize;
            (self.positions[at], self.velocities[at]) = (pos.0, vel.0);
            (self.healths[at], self.teams[at], self.flags[at]) = (health, team, flags);
            return id;
        }
        self.positions.push(pos.0);
        self.velocities.push(vel.0);
        self.healths.push(health);
        self.teams.push(team);
        self.flags.push(flags);
        self.flags.len() as u32 - 1
    }

    /// Moves the entities whose flags under `mask` are `wanted` to the front, changing their ids.
    fn pack(&mut self, mask: u16, wanted: u16) {
        self.matches = 0;
        for at in 0..self.flags.len() {
            if self.flags[at] & mask == wanted {
                self.positions.swap(at, self.matches);
                self.velocities.swap(at, self.matches);
                self.healths.swap(at, self.matches);
                self.teams.swap(at, self.matches);
                self.flags.swap(at, self.matches);
                self.matches += 1;
            }
        }
    }

    #[inline]
    fn detach(&mut self, child: u32) {
        let (parent, place) = mem::replace(&mut self.parents[child as usize], (NO_PARENT, 0));
        if let Some(siblings) = self.children.get_mut(parent as usize) {
            siblings.swap_remove(place as usize);
            if let Some(&moved) = siblings.get(place as usize) {
                self.parents[moved as usize].1 = place;
            }
        }
    }
}

impl Library for Floor {
    type Id = u32;

    fn new(_: Workload) -> Self {
        Self::default()
    }

    fn prepare(&mut self, workload: Workload) {
        match workload {
            Workload::IterFiltered => self.pack(POS | VEL | 0b11, POS | VEL | 0b01),
            Workload::QueryByParent => {
                let tagged = self.children.iter().zip(&self.flags).filter(|(_, f)| *f & 1 != 0);
                self.selected = tagged.flat_map(|(children, _)| children).copied().collect();
                self.selected.sort_unstable();
            }
            _ => self.pack(POS | VEL, POS | VEL),
        }
    }

    fn spawn_batch(&mut self, count: usize) {
        self.positions.extend((0..count).map(|n| unit(n).0.0));
        self.velocities.extend((0..count).map(|n| unit(n).1.0));
        self.healths.extend((0..count).map(|n| unit(n).2));
        self.teams.extend((0..count).map(|n| unit(n).3));
        self.flags.resize(self.teams.len(), POS | VEL);
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(u32)) {
        units.for_each(|unit| spawned(self.spawn(unit, POS | VEL)));
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = u32>) {
        self.free.extend(ids.inspect(|&id| {
            self.flags[id as usize] = 0;
            if let Some(status) = self.statuses.get_mut(id as usize) {
                *status = Status(0);
            }
        }));
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = u32>) {
        self.statuses.resize(self.flags.len(), Status(0));
        ids.for_each(|id| self.statuses[id as usize] = STATUS);
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = u32>) {
        ids.for_each(|id| self.statuses[id as usize] = Status(0));
    }

    fn look_up(&mut self, ids: impl Iterator<Item = u32>) -> u64 {
        ids.map(|id| read(&Pos(self.positions[id as usize]))).sum()
    }

    fn advance(&mut self) {
        let positions = self.positions[..self.matches].as_flattened_mut();
        positions.iter_mut().zip(self.velocities.as_flattened()).for_each(|(pos, vel)| *pos += vel);
    }

    fn advance_filtered(&mut self) {
        self.advance();
    }

    fn heal(&mut self) {
        self.healths.iter_mut().for_each(heal);
    }

    fn burn(&mut self) {
        self.healths
            .iter_mut()
            .zip(&self.statuses)
            .for_each(|(health, status)| burn(health, status));
    }

    fn par_heavy(&mut self) {
        self.positions.par_iter_mut().zip(&self.velocities).for_each(|(floats, &vel)| {
            let mut pos = Pos(*floats);
            heavy(&mut pos, &Vel(vel));
            *floats = pos.0;
        });
    }

    fn spawn_parts(&mut self, (pos, vel, health, team): Parts) -> u32 {
        let flags = pos.map_or(0, |_| POS) | vel.map_or(0, |_| VEL);
        let vel = vel.unwrap_or(Vel([0.0; 3]));
        self.spawn((pos.unwrap_or_default(), vel, health, team.unwrap_or(Team(0))), flags)
    }

    fn insert_vel(&mut self, id: u32, vel: Vel) {
        self.velocities[id as usize] = vel.0;
        self.flags[id as usize] |= VEL;
    }

    fn remove_vel(&mut self, id: u32) {
        self.flags[id as usize] &= !VEL;
    }

    fn insert_tag(&mut self, id: u32, tag: usize) {
        self.flags[id as usize] |= 1 << tag;
    }

    fn visit(&mut self, mut visitor: impl FnMut(u32, &Pos, &Health)) {
        for at in (0..self.flags.len()).filter(|&at| self.flags[at] & POS != 0) {
            visitor(at as u32, &Pos(self.positions[at]), &self.healths[at]);
        }
    }
}

impl Hierarchy for Floor {
    fn set_parents(&mut self, pairs: impl Iterator<Item = (u32, u32)>) {
        self.parents.resize(self.flags.len(), (NO_PARENT, 0));
        self.children.resize(self.flags.len(), Vec::new());
        for (child, parent) in pairs {
            self.detach(child);
            let siblings = &mut self.children[parent as usize];
            self.parents[child as usize] = (parent, siblings.len() as u32);
            siblings.push(child);
        }
    }

    fn unlink_each(&mut self, _: u32, children: impl Iterator<Item = u32>) {
        children.for_each(|child| self.detach(child));
    }

    fn despawn_tree(&mut self, root: u32) {
        // The free list is also the queue.
        let mut next = self.free.len();
        self.free.push(root);
        while let Some(&id) = self.free.get(next) {
            self.flags[id as usize] = 0;
            self.parents[id as usize].0 = NO_PARENT;
            self.free.append(&mut self.children[id as usize]);
            next += 1;
        }
    }

    fn propagate(&mut self, roots: &[u32]) {
        let (mut parents, mut roots) = (VecDeque::new(), roots.iter().map(|&root| root as usize));
        while let Some(parent) = parents.pop_front().or_else(|| {
            roots
                .next()
                .inspect(|&root| self.positions[root] = place(None, &Vel(self.velocities[root])).0)
        }) {
            let base = Pos(self.positions[parent]);
            for child in self.children[parent].iter().map(|&child| child as usize) {
                self.positions[child] = place(Some(&base), &Vel(self.velocities[child])).0;
                if !self.children[child].is_empty() {
                    parents.push_back(child);
                }
            }
        }
    }

    fn read_by_parent(&mut self) -> u64 {
        self.selected.iter().map(|&id| read(&Pos(self.positions[id as usize]))).sum()
    }

    fn parent(&mut self, child: u32) -> Option<u32> {
        Some(self.parents[child as usize].0).filter(|&parent| parent != NO_PARENT)
    }
}

impl Prefabs for Floor {
    fn make_prefab(&mut self, _: &[u32]) {}

    /// The prefab is all that there is, with its root first.
    fn instantiate(&mut self, _: u32, count: usize) {
        let size = self.flags.len();
        for first in (1..=count).map(|copy| (copy * size) as u32) {
            self.positions.extend_from_within(..size);
            self.velocities.extend_from_within(..size);
            self.healths.extend_from_within(..size);
            self.teams.extend_from_within(..size);
            self.flags.extend_from_within(..size);
            for at in 0..size {
                let (parent, place) = self.parents[at];
                self.parents.push((parent.saturating_add(first), place));
                self.children.push(self.children[at].iter().map(|child| child + first).collect());
            }
        }
    }
}

impl Graph for Floor {
    fn link_each(&mut self, pairs: impl Iterator<Item = (u32, u32)>) {
        self.links.resize_with(self.flags.len(), Default::default);
        for (from, to) in pairs {
            self.links[from as usize][0].push(to);
            self.links[to as usize][1].push(from);
        }
    }

    fn unlink_pairs(&mut self, pairs: impl Iterator<Item = (u32, u32)>) {
        for (from, to) in pairs {
            for (holder, side, target) in [(from, 0, to), (to, 1, from)] {
                let list = &mut self.links[holder as usize][side];
                if let Some(place) = list.iter().position(|&listed| listed == target) {
                    list.swap_remove(place);
                }
            }
        }
    }

    fn is_linked(&mut self, from: u32, to: u32) -> bool {
        self.links[from as usize][0].contains(&to)
    }
}

struct Tracked {
    floor: Floor,
    ticks: Vec<u32>,
    now: u32,
}

impl Tracking for Tracked {
    fn populate(count: usize) -> Self {
        let mut floor = Floor::default();
        floor.spawn_batch(count);
        floor.prepare(Workload::IterTracked);
        Self { floor, ticks: vec![0; count], now: 0 }
    }

    fn advance_tracked(&mut self) {
        self.floor.advance();
        self.now += 1;
        self.ticks.fill(self.now);
    }

    fn visit_changed(&mut self, mut visitor: impl FnMut(&Pos)) {
        let changed = self.floor.positions.iter().zip(&self.ticks).filter(|&(_, &tick)| tick > 0);
        changed.for_each(|(&pos, _)| visitor(&Pos(pos)));
    }
}
