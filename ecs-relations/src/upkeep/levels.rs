//! Answering the cycle check from an incremental topological order, where plain searches cost too much.
//!
//! This is the sparse-graph algorithm of Bender, Fineman, Gilbert and Tarjan. Each entity has a level, and
//! no link leads to a lower one. A link to a higher level cannot close a cycle. For any other, a short
//! search back within the holder's level either settles the matter or earns the target a higher level.
//! Adding `m` links in any order then takes about `m` to the power of 1.5 steps.
//!
//! The levels are only a cache: no result depends on them, so they are in no snapshot or save.

use alloc::vec::Vec;

use ecs_core::ext::WorldExt;
use ecs_core::{Entity, Schema, Stores, World};
use hashbrown::HashMap;

use crate::link::Link;
use crate::read::{holders, links_of, live_links};

/// Levels are built once plain searches have taken this many steps more than building is likely to cost.
const FREE_STEPS: usize = 1024;

/// The cache of one relation.
#[derive(Default)]
pub(super) struct Order {
    levels: Option<Levels>,
    /// The steps that plain searches have taken since levels were last built.
    steps: usize,
    /// How many links the previous levels covered: an estimate of the cost of rebuilding.
    last_size: usize,
}

struct Levels {
    /// An entity that is not listed has level 0.
    nodes: HashMap<Entity, Node>,
    /// The world's count of restores and loads when the levels were built.
    rewinds: u64,
    /// How many links have been recorded. Removals are not reported, so this only grows.
    links: usize,
    /// Past this many links the levels are discarded, which frees their entries for removed links.
    max_links: usize,
    /// The number of the running search.
    search: u64,
}

#[derive(Default)]
struct Node {
    level: u32,
    /// The entities of the same level that link to it, or once did.
    sources: Vec<Entity>,
    /// The last backward search, and the last forward search (`raise`), that visited this node.
    behind_in: u64,
    ahead_in: u64,
}

impl Order {
    /// Whether one of these new `T` links would close a cycle, if there are levels to tell. The links all have the
    /// same holder or the same target, so no cycle passes through two of them.
    pub(super) fn closes_cycle<S: Stores<T>, T: Link>(
        &mut self,
        world: &World<S>,
        mut links: impl Iterator<Item = (Entity, Entity)>,
    ) -> Option<bool> {
        if self.current(world).is_none()
            && self.steps > world.len().max(self.last_size) + FREE_STEPS
        {
            (self.levels, self.steps) = (Some(Levels::of::<S, T>(world)), 0);
        }
        let levels = self.levels.as_mut()?;
        Some(links.any(|(holder, target)| !levels.make_way::<S, T>(world, holder, target)))
    }

    /// Counts the steps of a plain search, made because there were no levels.
    pub(super) fn count_steps(&mut self, steps: usize) {
        self.steps = self.steps.saturating_add(steps);
    }

    /// Call for each `T` link as it is made, checked or not.
    pub(super) fn note_link<S: Stores<T>, T: Link>(
        &mut self,
        world: &World<S>,
        holder: Entity,
        target: Entity,
    ) {
        if let Some(levels) = self.current(world) {
            levels.add::<S, T>(world, holder, target);
        }
    }

    fn current<S: Schema>(&mut self, world: &World<S>) -> Option<&mut Levels> {
        let is_stale = |levels: &mut Levels| {
            levels.rewinds != world.rewinds() || levels.links > levels.max_links
        };
        if let Some(stale) = self.levels.take_if(is_stale) {
            self.last_size = stale.links;
        }
        self.levels.as_mut()
    }
}

impl Levels {
    /// Every entity starts at level 0.
    fn of<S: Stores<T>, T: Link>(world: &World<S>) -> Self {
        let (mut nodes, mut links) = (HashMap::<Entity, Node>::new(), 0);
        for holder in holders::<S, T>(world) {
            for target in live_links::<S, T>(world, holder) {
                nodes.entry(target).or_default().sources.push(holder);
                links += 1;
            }
        }
        let max_links = 2 * links + FREE_STEPS;
        Self { nodes, rewinds: world.rewinds(), links, max_links, search: 0 }
    }

    fn level(&self, entity: Entity) -> u32 {
        self.nodes.get(&entity).map_or(0, |node| node.level)
    }

    fn node(&mut self, entity: Entity) -> &mut Node {
        self.nodes.entry(entity).or_default()
    }

    fn add<S: Stores<T>, T: Link>(&mut self, world: &World<S>, holder: Entity, target: Entity) {
        self.links += 1;
        self.search += 1;
        let level = self.level(holder);
        self.raise::<S, T>(world, target, level);
        if self.level(target) == level {
            self.node(target).sources.push(holder);
        }
    }

    /// Raises `target` so that `holder` may link to it. Returns `false` if that would close a cycle.
    fn make_way<S: Stores<T>, T: Link>(
        &mut self,
        world: &World<S>,
        holder: Entity,
        target: Entity,
    ) -> bool {
        let level = self.level(holder);
        if level < self.level(target) {
            return true;
        }
        self.search += 1;
        let is_complete = self.mark_behind::<S, T>(world, holder);
        // Check the target here, since `raise` does not visit one that is already at the level.
        self.nodes.get(&target).is_none_or(|node| node.behind_in != self.search)
            && self.raise::<S, T>(world, target, level + u32::from(!is_complete))
    }

    /// Searches backward from `holder` within its level, marking nodes. Returns `false` if over budget.
    fn mark_behind<S: Stores<T>, T: Link>(&mut self, world: &World<S>, holder: Entity) -> bool {
        let (search, mut budget) = (self.search, self.max_links.isqrt() / 4);
        self.node(holder).behind_in = search;
        let mut pending = alloc::vec![holder];
        while let Some(entity) = pending.pop() {
            let mut sources = core::mem::take(&mut self.node(entity).sources);
            let mut at = 0;
            while at < sources.len() && budget > 0 {
                let source = sources[at];
                if !links_of::<S, T>(world, source).contains(entity) {
                    sources.swap_remove(at);
                    continue;
                }
                if core::mem::replace(&mut self.node(source).behind_in, search) != search {
                    pending.push(source);
                }
                (at, budget) = (at + 1, budget - 1);
            }
            let is_cut_short = at < sources.len();
            self.node(entity).sources = sources;
            if is_cut_short {
                return false;
            }
        }
        true
    }

    /// Brings `start`, and all that it leads to, up to `level`. Returns `false`, and changes no level, if
    /// that meets what the running search has marked.
    fn raise<S: Stores<T>, T: Link>(
        &mut self,
        world: &World<S>,
        start: Entity,
        level: u32,
    ) -> bool {
        if self.level(start) >= level {
            return true;
        }
        let search = self.search;
        self.node(start).ahead_in = search;
        let (mut raised, mut level_links, mut next) = (alloc::vec![start], Vec::new(), 0);
        while let Some(&holder) = raised.get(next) {
            next += 1;
            for target in live_links::<S, T>(world, holder) {
                let node = self.node(target);
                if node.behind_in == search {
                    return false;
                }
                if node.level < level && core::mem::replace(&mut node.ahead_in, search) != search {
                    raised.push(target);
                }
                level_links.extend((node.level <= level).then_some((holder, target)));
            }
        }
        for entity in raised {
            let node = self.node(entity);
            node.level = level;
            node.sources.clear();
        }
        level_links.into_iter().for_each(|(holder, target)| self.node(target).sources.push(holder));
        true
    }
}
