//! flecs, through cached queries and table slices. Statuses, tags and relations either split
//! tables, as `ChildOf` does, or are `DontFragment`.

use flecs_ecs::prelude::*;

use super::Contender;
use crate::heap::{self, MALLOC_GROWTH};
use crate::workloads::entities::basic;
use crate::workloads::kernels::{STATUS, advance_all, burn, heal, heavy, place, read};
use crate::workloads::relations::{graph, hierarchy, prefabs};
use crate::workloads::traits::{Graph, Hierarchy, Library, Parts, Prefabs, TAGS};
use crate::workloads::{Measure, SetUp, THREADS, Workload};
use crate::{Health, Pos, Status, Team, Unit, Vel, unit};

pub(super) const CONTENDERS: &[Contender] =
    &[contender::<false>("tables"), contender::<true>("dont_fragment")];

const fn contender<const SPARSE: bool>(variant: &'static str) -> Contender {
    let meter = match MALLOC_GROWTH {
        Some(meter) => meter,
        None => heap::growth,
    };
    Contender { meter, ..Contender::new("flecs_ecs", variant, set_up::<SPARSE>) }
}

pub(super) fn set_up<const SPARSE: bool>(workload: Workload) -> Option<SetUp> {
    use Workload::*;
    match workload {
        _ if workload.measure() == Measure::Heap && MALLOC_GROWTH.is_none() => None,
        // A table for each set of targets is several times slower.
        ManyLink | ManyUnlink => graph::<Flecs<true>>(workload).filter(|_| SPARSE),
        // Elsewhere `DontFragment` changes nothing or cannot be traversed, or there are many
        // parents: it is then no faster than `ChildOf`, and takes seconds to drop.
        _ if SPARSE && !matches!(workload, IterFragmented | AddRemove | Frame | UnlinkWide) => None,
        _ => basic::<Flecs<SPARSE>>(workload)
            .or(hierarchy::<Flecs<SPARSE>>(workload))
            .or(prefabs::<Flecs<SPARSE>>(workload)),
    }
}

/// Each cached query slows the making of tables, so a workload builds only those that it runs.
#[derive(Default)]
struct Queries {
    moving: Option<Query<(&'static mut Pos, &'static Vel)>>,
    healing: Option<Query<&'static mut Health>>,
    burning: Option<Query<(&'static mut Health, &'static Status)>>,
    nodes: Option<Query<(&'static Vel, Option<&'static Pos>, &'static mut Pos)>>,
    by_parent: Option<Query<&'static Pos>>,
}

fn prepared<T>(query: &Option<T>) -> &T {
    query.as_ref().expect("`prepare` built it")
}

pub(super) struct Flecs<const SPARSE: bool> {
    // Queries must be dropped before their world.
    queries: Queries,
    pub(super) world: World,
    tags: [Entity; TAGS],
    pub(super) child_of: Entity,
    pub(super) likes: Entity,
}

impl<const SPARSE: bool> Flecs<SPARSE> {
    #[inline]
    fn entity(&self, id: Entity) -> EntityView<'_> {
        self.world.entity_from_id(id)
    }
}

impl<const SPARSE: bool> Library for Flecs<SPARSE> {
    type Id = Entity;

    fn new(workload: Workload) -> Self {
        let world = World::new();
        world.component::<Pos>();
        world.component::<Vel>();
        world.component::<Health>();
        world.component::<Team>();
        // A despawn visits every `DontFragment` id, so only those in use are marked.
        let marker = |used: bool| {
            let entity = world.entity();
            if SPARSE && used { entity.add(flecs::DontFragment) } else { entity }.id()
        };
        let tags = [(); TAGS].map(|()| marker(workload == Workload::IterFragmented));
        let likes = marker(graph::<Self>(workload).is_some());
        let mut child_of = Entity(flecs::ChildOf::ID);
        if SPARSE && hierarchy::<Self>(workload).is_some() {
            let relation = world.entity_from_id(marker(true)).add(flecs::Exclusive);
            child_of = relation.add((flecs::OnDeleteTarget, flecs::Delete)).id();
        }
        if SPARSE && matches!(workload, Workload::AddRemove | Workload::Frame) {
            world.component::<Status>().add(flecs::DontFragment);
        }
        Self { queries: Queries::default(), world, tags, child_of, likes }
    }

    fn prepare(&mut self, workload: Workload) {
        use Workload::*;
        let (world, queries) = (&self.world, &mut self.queries);
        match workload {
            IterSmall | Iter | IterLarge | IterChurned | IterKinds | IterFragmented | IterHalf
            | IterRare => queries.moving = Some(world.query().set_cached().build()),
            IterFiltered => {
                let [with, without, ..] = self.tags;
                queries.moving =
                    Some(world.query().with(with).without(without).set_cached().build());
            }
            Frame => {
                queries.moving = Some(world.query().set_cached().build());
                queries.healing = Some(world.query().set_cached().build());
                queries.burning = Some(world.query().set_cached().build());
            }
            ParHeavy => {
                world.set_threads(THREADS as i32);
                world.system::<(&mut Pos, &Vel)>().par_each(|(pos, vel)| heavy(pos, vel));
            }
            Traverse | Forest => {
                queries.nodes =
                    Some(world.query().term_at(1).parent().cascade().set_cached().build());
            }
            QueryByParent => {
                queries.by_parent =
                    Some(world.query().with(self.tags[0]).up().set_cached().build());
            }
            _ => {}
        }
    }

    fn spawn_batch(&mut self, count: usize) {
        let (pos, vel, health, team): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            (0..count).map(unit).collect();
        self.world.entity_bulk(count as u32).set(&pos).set(&vel).set(&health).set(&team).build();
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(Entity)) {
        // A batch of one goes straight to its table; four calls to `set` would pass through three.
        for (pos, vel, health, team) in units {
            let (pos, vel, health, team) = ([pos], [vel], [health], [team]);
            spawned(
                self.world.entity_bulk(1).set(&pos).set(&vel).set(&health).set(&team).build()[0],
            );
        }
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| self.entity(id).destruct());
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.entity(id).set(STATUS));
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        let status = self.world.component_id::<Status>();
        ids.for_each(|id| _ = self.entity(id).remove(status));
    }

    fn look_up(&mut self, ids: impl Iterator<Item = Entity>) -> u64 {
        ids.map(|id| read(&self.entity(id).cloned::<&Pos>())).sum()
    }

    fn advance(&mut self) {
        prepared(&self.queries.moving).run(|mut tables| {
            while tables.next() {
                let (mut pos, vel) = (tables.field_mut::<Pos>(0), tables.field::<Vel>(1));
                advance_all(pos.as_mut_slice(), vel.as_slice());
            }
        });
    }

    fn advance_filtered(&mut self) {
        self.advance();
    }

    fn heal(&mut self) {
        prepared(&self.queries.healing).each(heal);
    }

    fn burn(&mut self) {
        prepared(&self.queries.burning).each(|(health, status)| burn(health, status));
    }

    fn par_heavy(&mut self) {
        self.world.progress();
    }

    fn spawn_parts(&mut self, (pos, vel, health, team): Parts) -> Entity {
        let entity = self.world.entity().set(health);
        let entity = pos.map_or(entity, |pos| entity.set(pos));
        let entity = vel.map_or(entity, |vel| entity.set(vel));
        team.map_or(entity, |team| entity.set(team)).id()
    }

    fn insert_vel(&mut self, id: Entity, vel: Vel) {
        self.entity(id).set(vel);
    }

    fn remove_vel(&mut self, id: Entity) {
        self.entity(id).remove(self.world.component_id::<Vel>());
    }

    fn insert_tag(&mut self, id: Entity, tag: usize) {
        self.entity(id).add(self.tags[tag]);
    }

    fn visit(&mut self, mut visitor: impl FnMut(Entity, &Pos, &Health)) {
        let query = self.world.new_query::<(&Pos, &Health)>();
        query.each_entity(|entity, (pos, health)| visitor(entity.id(), pos, health));
    }
}

impl<const SPARSE: bool> Hierarchy for Flecs<SPARSE> {
    fn set_parents(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        if SPARSE {
            pairs.for_each(|(child, parent)| _ = self.entity(child).add((self.child_of, parent)));
        } else {
            pairs.for_each(|(child, parent)| _ = self.entity(child).child_of(parent));
        }
    }

    fn unlink_each(&mut self, parent: Entity, children: impl Iterator<Item = Entity>) {
        children.for_each(|child| _ = self.entity(child).remove((self.child_of, parent)));
    }

    fn propagate(&mut self, _: &[Entity]) {
        prepared(&self.queries.nodes).each(|(offset, parent, pos)| *pos = place(parent, offset));
    }

    fn read_by_parent(&mut self) -> u64 {
        let mut sum = 0;
        prepared(&self.queries.by_parent).each(|pos| sum += read(pos));
        sum
    }

    fn parent(&mut self, child: Entity) -> Option<Entity> {
        self.entity(child).target(self.child_of, 0).map(|parent| parent.id())
    }
}

impl<const SPARSE: bool> Prefabs for Flecs<SPARSE> {
    fn make_prefab(&mut self, tree: &[Entity]) {
        tree.iter().for_each(|&id| _ = self.entity(id).add(flecs::Prefab));
    }

    fn instantiate(&mut self, root: Entity, count: usize) {
        (0..count).for_each(|_| _ = self.world.entity().is_a(root));
    }
}

impl<const SPARSE: bool> Graph for Flecs<SPARSE> {
    fn link_each(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        pairs.for_each(|(from, to)| _ = self.entity(from).add((self.likes, to)));
    }

    fn unlink_pairs(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        pairs.for_each(|(from, to)| _ = self.entity(from).remove((self.likes, to)));
    }

    fn is_linked(&mut self, from: Entity, to: Entity) -> bool {
        self.entity(from).has((self.likes, to))
    }
}
