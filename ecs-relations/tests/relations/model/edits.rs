//! The routes that replace a list, set a link's data, despawn targets and spawn trees.

use ecs_relations::LinkData;
use ecs_relations::prelude::v2::*;

use super::naive::Part;
use super::sides::*;
use super::{CAST, Pair, Step, queue};

impl Pair {
    pub(super) fn replace_links<Ls: Sample + EntityLinks>(&mut self, step: &Step, part: &Part)
    where
        Game: Stores<Ls>,
    {
        let (holder, world) = (self.cast[step.holder], &mut self.world);
        let targets = Vec::from_iter(part.edges.iter().map(|edge| edge.0));
        let listed = targets.iter().copied();
        let is_done = match step.queued {
            true => queue(world, |commands| commands.replace_links::<Ls>(holder, listed)).1,
            false => world.replace_links::<Ls>(holder, listed).is_ok(),
        };
        assert_eq!(is_done, self.model.replace(Ls::SIDE, holder, &targets));
    }

    pub(super) fn set_link_data<Ls: Sample + EntityLinks>(&mut self, step: &Step)
    where
        Game: Stores<Ls>,
        LinkData<Ls>: Clone + From<u32>,
    {
        let (holder, world, data) = (self.cast[step.holder], &mut self.world, step.data);
        let mut targets = self.model.targets(Ls::SIDE, holder);
        targets.push(self.cast[0]);
        let target = targets[data as usize % targets.len()];
        let is_done = match (step.queued, step.recast) {
            (true, _) => {
                queue(world, |commands| commands.set_link_data::<Ls>(holder, target, data.into())).1
            }
            (false, true) => world
                .run(|mut links: LinkWriter<Ls>| links.set(holder, target, data.into()))
                .is_ok(),
            (false, false) => world.set_link_data::<Ls>(holder, target, data.into()).is_ok(),
        };
        assert_eq!(is_done, self.model.set_data(Ls::SIDE, holder, (target, data)));
    }

    pub(super) fn despawn_linked<T: Sample>(&mut self, step: &Step)
    where
        Game: Stores<T>,
    {
        let holder = self.cast[step.holder];
        let mut targets = self.model.targets(T::SIDE, holder);
        targets.retain(|&target| target != holder);
        match step.queued {
            true => _ = queue(&mut self.world, |commands| commands.despawn_linked::<T>(holder)),
            false => assert_eq!(self.world.despawn_linked::<T>(holder), targets.len()),
        }
        self.model.despawn_targets(T::SIDE, holder, &targets);
    }

    /// A root that links to one or two leaves, of which the last has an `Other` link of its own to older entities.
    pub(super) fn spawn_tree<T: Sample, Other: Sample>(&mut self, step: &Step, outward: &Part)
    where
        Game: Stores<T> + Stores<Other>,
    {
        let Self { world, model, .. } = self;
        if model.alive.len() > 3 * CAST {
            return;
        }
        // Until the world gives them ids, the model tries some that cannot be in use.
        let count = 2 + usize::from(T::MANY && step.recast);
        let stand_ins = Vec::from_iter(
            (0..count as u64).map(|at| Entity::from_bits(1 << 62 | 1 << 30 | at).unwrap()),
        );
        let attempt = |ids: &[Entity]| {
            let (mut tried, outward) = (model.clone(), std::slice::from_ref(outward));
            tried.alive.extend(ids);
            let edges = ids[1..].iter().map(|&leaf| (leaf, 0)).collect();
            // Each bundle must be allowed on its own too.
            let is_allowed = tried.clone().link(ids[count - 1], outward)
                && tried.link(ids[0], &[Part { side: T::SIDE, edges, note: None }])
                && tried.link(ids[count - 1], outward);
            tried.settle();
            is_allowed.then_some(tried)
        };
        let expected = attempt(&stand_ins);
        // There would be no way to learn the id of one that a strategy despawns at once.
        if expected.iter().any(|after| stand_ins.iter().any(|id| !after.alive.contains(id))) {
            return;
        }
        let node = |at: usize| DynamicBundle::new().with(Origin(stand_ins[at]));
        let leaf = |at| {
            Tree::from(if at == count - 1 { node(at).with(Other::new(outward)) } else { node(at) })
        };
        let tree = Tree::from(node(0)).with::<T>((1..count).map(leaf));
        let is_done = match step.queued {
            true => queue(world, |commands| commands.spawn_tree(tree)).1,
            false => world.spawn_tree(tree).is_ok(),
        };
        assert_eq!(is_done, expected.is_some());
        if is_done {
            let mut ids = Vec::from_iter(world.entities().filter(|id| !model.alive.contains(id)));
            ids.sort_by_key(|&id| world.get::<Origin>(id).unwrap().0);
            *model = attempt(&ids).unwrap();
        }
    }
}
