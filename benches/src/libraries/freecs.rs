//! freecs, as the static world of its macro, through the slices of its tables.

use freecs::Entity;
use rayon::prelude::*;

use self::schema::*;
use super::Contender;
use crate::workloads::Workload;
use crate::workloads::entities::basic;
use crate::workloads::kernels::{STATUS, advance_all, burn, heal, heavy, read};
use crate::workloads::traits::{Library, Parts};
use crate::{Health, Pos, Unit, Vel, unit};

pub(super) const CONTENDERS: &[Contender] = &[Contender::new("freecs", "static", basic::<Freecs>)];

#[allow(unreachable_pub, dead_code, reason = "the macro makes a whole API")]
mod schema {
    use crate::{Health, Pos, Status, Tag, Team, Vel};

    freecs::ecs! {
      World {
        pos: Pos => POS,
        vel: Vel => VEL,
        health: Health => HEALTH,
        team: Team => TEAM,
        status: Status => STATUS_BIT,
        tag0: Tag<0> => TAG0,
        tag1: Tag<1> => TAG1,
        tag2: Tag<2> => TAG2,
        tag3: Tag<3> => TAG3,
        tag4: Tag<4> => TAG4,
        tag5: Tag<5> => TAG5,
        tag6: Tag<6> => TAG6,
        tag7: Tag<7> => TAG7,
        tag8: Tag<8> => TAG8,
        tag9: Tag<9> => TAG9,
      }
      Resources {}
    }
}

const UNIT: u64 = POS | VEL | HEALTH | TEAM;

struct Freecs(World);

impl Freecs {
    fn tables(&mut self, with: u64, without: u64) -> impl Iterator<Item = &mut ComponentArrays> {
        self.0.tables.iter_mut().filter(move |table| table.mask & (with | without) == with)
    }

    fn spawn(&mut self, count: usize, mut units: impl Iterator<Item = Unit>) -> Vec<Entity> {
        self.0.spawn_batch(UNIT, count, |table, at| {
            let unit = units.next().expect("there is a unit for each");
            (table.pos[at], table.vel[at], table.health[at], table.team[at]) = unit;
        })
    }
}

impl Library for Freecs {
    type Id = Entity;

    fn new(_: Workload) -> Self {
        Self(World::default())
    }

    fn spawn_batch(&mut self, count: usize) {
        self.spawn(count, (0..count).map(unit));
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(Entity)) {
        units.for_each(|unit| spawned(self.spawn(1, [unit].into_iter())[0]));
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = Entity>) {
        self.0.despawn_entities(&ids.collect::<Vec<_>>());
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| self.0.set_status(id, STATUS));
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.remove_status(id));
    }

    fn look_up(&mut self, ids: impl Iterator<Item = Entity>) -> u64 {
        ids.map(|id| self.0.get_pos(id).map_or(0, read)).sum()
    }

    fn advance(&mut self) {
        self.tables(POS | VEL, 0).for_each(|table| advance_all(&mut table.pos, &table.vel));
    }

    fn advance_filtered(&mut self) {
        self.tables(POS | VEL | TAG0, TAG1)
            .for_each(|table| advance_all(&mut table.pos, &table.vel));
    }

    fn heal(&mut self) {
        self.0.for_each_health_mut(heal);
    }

    fn burn(&mut self) {
        for table in self.tables(HEALTH | STATUS_BIT, 0) {
            table
                .health
                .iter_mut()
                .zip(&table.status)
                .for_each(|(health, status)| burn(health, status));
        }
    }

    fn par_heavy(&mut self) {
        for table in self.tables(POS | VEL, 0) {
            table.pos.par_iter_mut().zip(&table.vel).for_each(|(pos, vel)| heavy(pos, vel));
        }
    }

    fn spawn_parts(&mut self, (pos, vel, health, team): Parts) -> Entity {
        let mask = pos.map_or(0, |_| POS) | vel.map_or(0, |_| VEL) | team.map_or(0, |_| TEAM);
        let id = self.0.spawn_entities(mask | HEALTH, 1)[0];
        self.0.set_health(id, health);
        pos.into_iter().for_each(|pos| self.0.set_pos(id, pos));
        vel.into_iter().for_each(|vel| self.0.set_vel(id, vel));
        team.into_iter().for_each(|team| self.0.set_team(id, team));
        id
    }

    fn insert_vel(&mut self, id: Entity, vel: Vel) {
        self.0.set_vel(id, vel);
    }

    fn remove_vel(&mut self, id: Entity) {
        self.0.remove_vel(id);
    }

    fn insert_tag(&mut self, id: Entity, tag: usize) {
        self.0.add_components(id, TAG0 << tag);
    }

    fn visit(&mut self, mut visitor: impl FnMut(Entity, &Pos, &Health)) {
        self.0.for_each(POS | HEALTH, 0, |id, table, at| {
            visitor(id, &table.pos[at], &table.health[at])
        });
    }
}
