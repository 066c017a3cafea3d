//! Workers, their jobs, and what they carry.

use ecs_prefab::{HasPrefabFiles, PrefabCommands, PrefabFiles};
use ecs_relations::prelude::v2::*;
use serde::{Deserialize, Serialize};

use crate::land::{Bush, Cell, Day, Land, Position, Season};

/// How many items a worker carries.
pub(crate) const ARMFUL: usize = 3;
const DAYS_PER_BERRY: u32 = 2;
const WORKERS_PER_BUSH: usize = 3;

/// A worker that is spawned without a `Position` or a `Stride` gets these.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
#[component(require(Position, Stride = Stride(1)))]
pub(crate) struct Worker {
    pub(crate) hunger: u32,
}

/// Steps per day.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stride(pub(crate) i32);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Berry;

/// A link with data beside it: where a worker is needed, and how far the work there has got.
#[relation]
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    #[link]
    pub(crate) site: Entity,
    pub(crate) days_worked: u32,
}

/// The other end of `Job`. It has data too, so it stays when its last worker leaves.
#[relation]
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Crew {
    #[link]
    pub(crate) workers: Links,
    pub(crate) deliveries: u32,
}

#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(crate) struct HeldBy(pub(crate) Entity);

#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(crate) struct Inventory(pub(crate) Links);

library! {
    pub(crate) Work {
        components: [Worker, Stride, Berry, Job, Crew, HeldBy, Inventory],
        include: [Land, PrefabFiles],
        bound: HasWork,
    }
}

impl<S: HasWork + HasPrefabFiles> Plugin<S> for Work {
    fn install(self, builder: WorldBuilder<S>, schedule: &mut Schedule<S>) -> WorldBuilder<S> {
        let builder = builder.require_plugin(Land, schedule).require_plugin(PrefabFiles, schedule);
        schedule.in_group(Day::Plan).add(find_bushes::<S>).run_if(in_state(Season::Summer));
        schedule.in_group(Day::Act).add_all((walk, pick_berries::<S>));
        builder
            .relation(OneToMany::<Job, Crew>::new())
            .relation(OneToMany::<HeldBy, Inventory>::new().right(OnDelete::Cascade))
    }
}

/// What most systems want to know of a worker.
#[derive(QueryData)]
pub(crate) struct Hand {
    pub(crate) id: Entity,
    pub(crate) at: &'static Position,
    pub(crate) inventory: Option<&'static Inventory>,
}

impl HandItem<'_> {
    pub(crate) fn items(&self) -> impl Iterator<Item = Entity> {
        self.inventory.into_iter().flat_map(|inventory| inventory.0.iter())
    }

    pub(crate) fn is_full(&self) -> bool {
        self.items().count() >= ARMFUL
    }
}

pub(crate) type Idle = (With<Worker>, Without<Job>);

/// The bushes, and a way to those near a place.
#[derive(SystemParam)]
struct Forage<'w> {
    cells: Index<'w, Cell>,
    bushes: Query<'w, (Entity, &'static Position, Option<&'static Crew>), With<Bush>>,
}

impl Forage<'_> {
    /// The nearest bush that has room for a worker, within `reach` cells.
    fn nearest(&self, from: &Position, reach: i32) -> Option<Entity> {
        let (x, y) = Cell::key(from);
        let columns = (x - reach..=x + reach).map(|x| (x, y - reach)..=(x, y + reach));
        let nearby = columns.flat_map(|column| self.cells.range(column)).map(|(_, entity)| entity);
        self.bushes
            .iter_among(nearby)
            .filter(|(.., crew)| crew.is_none_or(|crew| crew.workers.len() < WORKERS_PER_BUSH))
            .min_by_key(|(_, at, _)| (at.x - from.x).abs().max((at.y - from.y).abs()))
            .map(|(bush, ..)| bush)
    }
}

fn find_bushes<S: HasWork>(workers: Query<Hand, Idle>, forage: Forage, mut commands: Deferred<S>) {
    for worker in workers.iter().filter(|worker| !worker.is_full()) {
        if let Some(bush) = [1, 4].into_iter().find_map(|reach| forage.nearest(worker.at, reach)) {
            commands.set_link::<Job>(worker.id, bush);
        }
    }
}

fn walk(mut workers: FromTarget<Job, Position, &Stride>) {
    workers.for_each(|mut at, site, &Stride(stride)| {
        let step = |from: i32, to: i32| from + (to - from).clamp(-stride, stride);
        at.set_if_neq(Position { x: step(at.x, site.x), y: step(at.y, site.y) });
    });
}

fn pick_berries<S: HasWork + HasPrefabFiles>(
    mut workers: Query<(Hand, &mut Job)>,
    mut bushes: Query<(&Position, &mut Bush)>,
    mut commands: Deferred<S>,
) {
    for (worker, mut job) in &mut workers {
        let Some((_, bush)) = bushes.get_mut(job.site).filter(|(at, _)| *at == worker.at) else {
            continue;
        };
        *job.data_mut().days_worked += 1;
        if worker.is_full() {
            commands.remove_link::<Job>(worker.id);
        } else if job.days_worked % DAYS_PER_BERRY == 0 && bush.berries > 0 {
            bush.berries -= 1;
            commands.spawn_prefab("berry", HeldBy(worker.id));
            if bush.berries == 0 {
                commands.despawn(job.site);
            }
        }
    }
}
