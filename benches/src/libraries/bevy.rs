//! bevy_ecs, through cached query states and contiguous slices, bypassing change detection.
//! Statuses, tags and relations are in tables or sparse sets, and children in a list or a hash set.

use std::collections::VecDeque;
use std::marker::PhantomData;

use bevy_ecs::component::{Mutable, StorageType};
use bevy_ecs::entity::{EntityCloner, EntityHashSet};
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};

use super::Contender;
use crate::workloads::entities::basic;
use crate::workloads::iteration::tracking;
use crate::workloads::kernels::{STATUS, advance_all, burn, heal, heavy, place, read};
use crate::workloads::relations::{hierarchy, prefabs};
use crate::workloads::traits::{
    Hierarchy, Library, Parts, Prefabs, Tracking, with_bundle, with_tag,
};
use crate::workloads::{SetUp, THREADS, Workload};
use crate::{Health, Pos, Unit, Vel, advance, unit};

pub(super) const CONTENDERS: &[Contender] = &[
    Contender::new("bevy_ecs", "table", |workload| {
        listed::<Table>(workload)
            .or(tracking::<Bevy<Table>>(workload))
            .or(prefabs::<Bevy<Table>>(workload))
    }),
    Contender::new("bevy_ecs", "sparse", |workload| {
        use Workload::*;
        let differs = matches!(workload, IterFragmented | IterFiltered | AddRemove | Frame);
        listed::<Sparse>(workload).filter(|_| differs || basic::<Bevy<Sparse>>(workload).is_none())
    }),
    Contender::new("bevy_ecs", "table_batched", batched::<Table>),
    Contender::new("bevy_ecs", "sparse_batched", batched::<Sparse>),
    Contender::new("bevy_ecs", "table_hashed", hierarchy::<Bevy<TableHashed>>),
    Contender::new("bevy_ecs", "sparse_hashed", hierarchy::<Bevy<SparseHashed>>),
];

fn batched<S: Storage>(workload: Workload) -> Option<SetUp> {
    let links = matches!(workload, Workload::Link | Workload::Reparent);
    hierarchy::<Bevy<S, true>>(workload).filter(|_| links)
}

fn listed<S: Storage>(workload: Workload) -> Option<SetUp> {
    // Emptying a list of children one by one is quadratic.
    let set_up = basic::<Bevy<S>>(workload).or(hierarchy::<Bevy<S>>(workload));
    set_up.filter(|_| workload != Workload::UnlinkWide)
}

trait Storage: Send + Sync + 'static {
    const TYPE: StorageType;
    type Parent: Relationship;
    type Children: RelationshipTarget;
}

macro_rules! storage {
    ($name:ident, $type:ident $text:tt, $parent:ident, $children:ident($collection:ty)) => {
        #[derive(Component, Clone)]
        #[component(storage = $text)]
        #[relationship(relationship_target = $children)]
        struct $parent(Entity);

        #[derive(Component, Clone)]
        #[component(storage = $text)]
        #[relationship_target(relationship = $parent, linked_spawn)]
        struct $children($collection);

        struct $name;

        impl Storage for $name {
            const TYPE: StorageType = StorageType::$type;
            type Parent = $parent;
            type Children = $children;
        }
    };
}

storage!(Table, Table "Table", TableParent, TableList(Vec<Entity>));
storage!(Sparse, SparseSet "SparseSet", SparseParent, SparseList(Vec<Entity>));
storage!(TableHashed, Table "Table", TableSetParent, TableSet(EntityHashSet));
storage!(SparseHashed, SparseSet "SparseSet", SparseSetParent, SparseSet(EntityHashSet));

/// A `T` that is stored as `S` says.
struct Stored<T, S>(T, PhantomData<S>);

impl<T: Send + Sync + 'static, S: Storage> Component for Stored<T, S> {
    const STORAGE_TYPE: StorageType = S::TYPE;
    type Mutability = Mutable;
}

type Status<S> = Stored<crate::Status, S>;
type Tag<const K: usize, S> = Stored<crate::Tag<K>, S>;

/// With `BATCHED`, links are made by one `insert_batch`.
struct Bevy<S: Storage, const BATCHED: bool = false> {
    world: World,
    positions: QueryState<&'static Pos>,
    moving: QueryState<(&'static mut Pos, &'static Vel)>,
    filtered: QueryState<(&'static mut Pos, &'static Vel), (With<Tag<0, S>>, Without<Tag<1, S>>)>,
    healing: QueryState<&'static mut Health>,
    burning: QueryState<(&'static mut Health, &'static Status<S>)>,
    nodes: QueryState<(&'static mut Pos, &'static Vel, Option<&'static S::Children>)>,
    tagged: QueryState<&'static S::Children, With<Tag<0, S>>>,
    pending: VecDeque<(Entity, Pos)>,
}

impl<S: Storage, const BATCHED: bool> Library for Bevy<S, BATCHED> {
    type Id = Entity;

    fn new(workload: Workload) -> Self {
        if workload == Workload::ParHeavy {
            ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
        }
        let mut world = World::new();
        Self {
            positions: world.query(),
            moving: world.query(),
            filtered: world.query_filtered(),
            healing: world.query(),
            burning: world.query(),
            nodes: world.query(),
            tagged: world.query_filtered(),
            pending: VecDeque::new(),
            world,
        }
    }

    fn spawn_batch(&mut self, count: usize) {
        self.world.spawn_batch((0..count).map(unit));
    }

    fn spawn_each(&mut self, units: impl Iterator<Item = Unit>, mut spawned: impl FnMut(Entity)) {
        units.for_each(|unit| spawned(self.world.spawn(unit).id()));
    }

    fn despawn_each(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.world.despawn(id));
    }

    fn add_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        self.world.insert_batch(ids.map(|id| (id, Stored(STATUS, PhantomData::<S>))));
    }

    fn remove_statuses(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.world.entity_mut(id).remove::<Status<S>>());
    }

    fn look_up(&mut self, ids: impl Iterator<Item = Entity>) -> u64 {
        self.positions.iter_many(&self.world, ids).map(|pos| pos.map_or(0, read)).sum()
    }

    fn advance(&mut self) {
        for (mut pos, vel) in self.moving.contiguous_iter_mut(&mut self.world).expect("it is dense")
        {
            advance_all(pos.bypass_change_detection(), vel);
        }
    }

    fn advance_filtered(&mut self) {
        if let Ok(tables) = self.filtered.contiguous_iter_mut(&mut self.world) {
            return tables
                .for_each(|(mut pos, vel)| advance_all(pos.bypass_change_detection(), vel));
        }
        let matches = self.filtered.iter_mut(&mut self.world);
        matches.for_each(|(mut pos, vel)| advance(&mut pos.bypass_change_detection().0, vel));
    }

    fn heal(&mut self) {
        for mut healths in self.healing.contiguous_iter_mut(&mut self.world).expect("it is dense") {
            healths.bypass_change_detection().iter_mut().for_each(heal);
        }
    }

    fn burn(&mut self) {
        if let Ok(tables) = self.burning.contiguous_iter_mut(&mut self.world) {
            return tables.for_each(|(mut healths, statuses)| {
                let rows = healths.bypass_change_detection().iter_mut().zip(statuses);
                rows.for_each(|(health, status)| burn(health, &status.0));
            });
        }
        let matches = self.burning.iter_mut(&mut self.world);
        matches.for_each(|(mut health, status)| burn(health.bypass_change_detection(), &status.0));
    }

    fn par_heavy(&mut self) {
        let matches = self.moving.par_iter_mut(&mut self.world);
        matches.for_each(|(mut pos, vel)| heavy(pos.bypass_change_detection(), vel));
    }

    fn spawn_parts(&mut self, parts: Parts) -> Entity {
        with_bundle!(parts, bundle => self.world.spawn(bundle).id())
    }

    fn insert_vel(&mut self, id: Entity, vel: Vel) {
        self.world.entity_mut(id).insert(vel);
    }

    fn remove_vel(&mut self, id: Entity) {
        self.world.entity_mut(id).remove::<Vel>();
    }

    fn insert_tag(&mut self, id: Entity, tag: usize) {
        let mut entity = self.world.entity_mut(id);
        with_tag!(tag, K => entity.insert(Stored(crate::Tag::<K>, PhantomData::<S>)));
    }

    fn visit(&mut self, mut visitor: impl FnMut(Entity, &Pos, &Health)) {
        let mut query = self.world.query::<(Entity, &Pos, &Health)>();
        query.iter(&self.world).for_each(|(id, pos, health)| visitor(id, pos, health));
    }
}

impl<S: Storage, const BATCHED: bool> Hierarchy for Bevy<S, BATCHED> {
    fn set_parents(&mut self, pairs: impl Iterator<Item = (Entity, Entity)>) {
        let links = pairs.map(|(child, parent)| (child, <S::Parent as Relationship>::from(parent)));
        if BATCHED {
            self.world.insert_batch(links);
            self.world.flush();
        } else {
            links.for_each(|(child, link)| _ = self.world.entity_mut(child).insert(link));
        }
    }

    fn unlink_each(&mut self, _: Entity, children: impl Iterator<Item = Entity>) {
        children.for_each(|child| _ = self.world.entity_mut(child).remove::<S::Parent>());
    }

    fn propagate(&mut self, roots: &[Entity]) {
        // Breadth first, which is each tree's order in memory, with one look-up per entity.
        let mut nodes = self.nodes.query_mut(&mut self.world);
        let mut roots = roots.iter().map(|&root| (root, Pos::default()));
        while let Some((id, base)) = self.pending.pop_front().or_else(|| roots.next()) {
            let (mut pos, offset, children) = nodes.get_mut(id).expect("it is alive");
            let placed = place(Some(&base), offset);
            *pos.bypass_change_detection() = placed;
            if let Some(children) = children {
                self.pending.extend(children.iter().map(|child| (child, placed)));
            }
        }
    }

    fn read_by_parent(&mut self) -> u64 {
        let children = self.tagged.iter(&self.world).flat_map(|children| children.iter());
        self.positions.iter_many(&self.world, children).map(|pos| pos.map_or(0, read)).sum()
    }

    fn parent(&mut self, child: Entity) -> Option<Entity> {
        self.world.get::<S::Parent>(child).map(Relationship::get)
    }
}

impl Prefabs for Bevy<Table> {
    fn make_prefab(&mut self, _: &[Entity]) {}

    fn instantiate(&mut self, root: Entity, count: usize) {
        let mut cloner = EntityCloner::build_opt_out(&mut self.world);
        cloner.linked_cloning(true);
        let mut cloner = cloner.finish();
        (0..count).for_each(|_| _ = cloner.spawn_clone(&mut self.world, root));
    }
}

impl Tracking for Bevy<Table> {
    fn populate(count: usize) -> Self {
        let mut bevy = Self::new(Workload::IterTracked);
        bevy.spawn_batch(count);
        bevy.world.clear_trackers();
        bevy
    }

    fn advance_tracked(&mut self) {
        for (mut pos, vel) in self.moving.contiguous_iter_mut(&mut self.world).expect("it is dense")
        {
            // Dereferencing marks the whole slice.
            advance_all(&mut pos, vel);
        }
    }

    fn visit_changed(&mut self, visitor: impl FnMut(&Pos)) {
        self.world.query_filtered::<&Pos, Changed<Pos>>().iter(&self.world).for_each(visitor);
    }
}
