//! The rules of relations, written plainly over maps and vectors.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ecs_relations::prelude::*;

/// A target, and the data on the link.
pub(super) type Edge = (Entity, u32);

#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    pub(super) many: bool,
    pub(super) has_note: bool,
    pub(super) opposite: Option<usize>,
    pub(super) strategy: OnDelete,
    pub(super) on_clone: OnClone,
    /// Set on the first side only.
    pub(super) acyclic: bool,
    pub(super) limit: usize,
}

/// A link component. Lists lose their dead targets at once.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct End {
    pub(super) edges: Vec<Edge>,
    pub(super) note: u32,
}

/// Links for one side, with the component's data field if a whole component is inserted.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) side: usize,
    pub(super) edges: Vec<Edge>,
    pub(super) note: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Model {
    pub(super) sides: Vec<Side>,
    pub(super) alive: BTreeSet<Entity>,
    pub(super) ends: BTreeMap<(usize, Entity), End>,
    /// They keep their ends here, which others go on changing.
    pub(super) unloaded: BTreeSet<Entity>,
    /// Those of them that die as they return.
    pub(super) condemned: BTreeSet<Entity>,
    doomed: Vec<Entity>,
}

impl Model {
    pub(super) fn new(sides: Vec<Side>) -> Self {
        let [alive, unloaded, condemned] = Default::default();
        Self { sides, alive, ends: BTreeMap::new(), unloaded, condemned, doomed: Vec::new() }
    }

    pub(super) fn is_dead(&self, entity: Entity) -> bool {
        !self.alive.contains(&entity) && !self.unloaded.contains(&entity)
    }

    /// Whether every link of this side has a live or unloaded target that links back.
    pub(super) fn is_backed(&self, side: usize) -> bool {
        self.sides[side].opposite.is_some_and(|far| self.sides[far].strategy != OnDelete::Nothing)
    }

    pub(super) fn all_targets(&self, side: usize, holder: Entity) -> Vec<Entity> {
        self.ends
            .get(&(side, holder))
            .iter()
            .flat_map(|end| &end.edges)
            .map(|edge| edge.0)
            .collect()
    }

    pub(super) fn targets(&self, side: usize, holder: Entity) -> Vec<Entity> {
        self.all_targets(side, holder)
            .into_iter()
            .filter(|target| self.alive.contains(&holder) && self.alive.contains(target))
            .collect()
    }

    pub(super) fn cut(&mut self, side: usize, holder: Entity, target: Entity) {
        let Side { many, has_note, .. } = self.sides[side];
        if let Some(end) = self.ends.get_mut(&(side, holder)) {
            end.edges.retain(|edge| edge.0 != target);
            if end.edges.is_empty() && !(many && has_note) {
                self.ends.remove(&(side, holder));
            }
        }
    }

    fn fire(&mut self, side: usize, holder: Entity, target: Entity) {
        let Side { opposite, strategy, .. } = self.sides[side];
        if let Some(opposite) = opposite.filter(|_| strategy != OnDelete::Nothing) {
            self.cut(opposite, target, holder);
        }
        if strategy == OnDelete::Despawn {
            self.doomed.push(target);
        }
    }

    /// Returns the target that was replaced.
    fn add_end(&mut self, side: usize, holder: Entity, edge: Edge) -> Option<Entity> {
        let edges = &mut self.ends.entry((side, holder)).or_default().edges;
        if edges.iter().any(|listed| listed.0 == edge.0) {
            return None;
        }
        let replaced = if self.sides[side].many { None } else { edges.pop() };
        edges.push(edge);
        replaced.map(|edge| edge.0)
    }

    fn connect(&mut self, side: usize, holder: Entity, edge: Edge) {
        let opposite = self.sides[side].opposite;
        let old_target = self.add_end(side, holder, edge);
        let old_holder = opposite.and_then(|opposite| self.add_end(opposite, edge.0, (holder, 0)));
        if let Some(old) = old_target {
            self.fire(side, holder, old);
        }
        if let (Some(old), Some(opposite)) = (old_holder, opposite) {
            self.fire(opposite, edge.0, old);
        }
    }

    fn overflows(&self, holder: Entity, parts: &[Part]) -> bool {
        let mut added = BTreeMap::<(usize, Entity), BTreeSet<Entity>>::new();
        for part in parts {
            for &(target, _) in &part.edges {
                added.entry((part.side, holder)).or_default().insert(target);
                if let Some(opposite) = self.sides[part.side].opposite {
                    added.entry((opposite, target)).or_default().insert(holder);
                }
            }
        }
        added.into_iter().any(|((side, holder), mut targets)| {
            targets.extend(self.targets(side, holder));
            self.sides[side].many && targets.len() > self.sides[side].limit
        })
    }

    fn has_cycle(&self, side: usize) -> bool {
        let leads_back = |start: Entity| {
            let mut reached = self.walk(side, start, false).into_iter().chain([start]);
            reached.any(|entity| self.targets(side, entity).contains(&start))
        };
        self.sides[side].acyclic && self.alive.iter().copied().any(leads_back)
    }

    /// Tries the links on a copy, and keeps that if it is sound. Despawns wait for `settle`.
    pub(super) fn link(&mut self, holder: Entity, parts: &[Part]) -> bool {
        let mut targets = parts.iter().flat_map(|part| &part.edges).map(|edge| edge.0);
        if !self.alive.contains(&holder)
            || !targets.all(|target| self.alive.contains(&target))
            || self.overflows(holder, parts)
        {
            return false;
        }
        let mut tried = self.clone();
        for Part { side, edges, note } in parts {
            let Side { many, has_note, opposite, acyclic, .. } = self.sides[*side];
            let acyclic = acyclic || opposite.is_some_and(|opposite| self.sides[opposite].acyclic);
            if acyclic && edges.iter().any(|edge| edge.0 == holder) {
                return false;
            }
            for &(target, data) in edges {
                tried.connect(*side, holder, (target, if many { data } else { 0 }));
            }
            if let Some(note) = note.filter(|_| has_note) {
                tried.ends.entry((*side, holder)).or_default().note = note;
            }
        }
        let sound = !(0..self.sides.len()).any(|side| tried.has_cycle(side));
        if sound {
            *self = tried;
        }
        sound
    }

    /// Returns how many live links went.
    pub(super) fn unlink(
        &mut self,
        side: usize,
        holder: Entity,
        targets: Option<&[Entity]>,
    ) -> usize {
        let mut live = 0;
        if self.unloaded.contains(&holder) {
            return live;
        }
        for target in targets.map_or_else(|| self.all_targets(side, holder), <[_]>::to_vec) {
            if self.all_targets(side, holder).contains(&target) {
                live += usize::from(self.alive.contains(&target));
                self.cut(side, holder, target);
                self.fire(side, holder, target);
            }
        }
        live
    }

    /// Tries on a copy to unlink what is not in `targets`, and then to link the rest.
    pub(super) fn replace(&mut self, side: usize, holder: Entity, targets: &[Entity]) -> bool {
        let (mut tried, mut dropped) = (self.clone(), self.all_targets(side, holder));
        dropped.retain(|target| !targets.contains(target));
        tried.unlink(side, holder, Some(&dropped));
        let edges = targets.iter().map(|&target| (target, 0)).collect();
        let is_done = tried.link(holder, &[Part { side, edges, note: None }]);
        if is_done {
            *self = tried;
            let rank = |edge: &Edge| targets.iter().position(|&target| target == edge.0);
            self.ends.entry((side, holder)).and_modify(|end| end.edges.sort_by_key(rank));
        }
        is_done
    }

    pub(super) fn set_data(&mut self, side: usize, holder: Entity, (target, data): Edge) -> bool {
        let is_linked = self.targets(side, holder).contains(&target);
        let ends = 1 + usize::from(self.sides[side].opposite == Some(side));
        for (from, to) in
            [(holder, target), (target, holder)].into_iter().take(ends).filter(|_| is_linked)
        {
            let edges = self.ends.get_mut(&(side, from)).into_iter().flat_map(|end| &mut end.edges);
            edges.filter(|edge| edge.0 == to).for_each(|edge| edge.1 = data);
        }
        is_linked
    }

    /// The holder keeps no link to the dead.
    pub(super) fn despawn_targets(&mut self, side: usize, holder: Entity, targets: &[Entity]) {
        self.doomed.extend(targets);
        self.settle();
        for target in self.all_targets(side, holder) {
            if self.is_dead(target) && self.alive.contains(&holder) {
                self.cut(side, holder, target);
            }
        }
    }

    pub(super) fn remove(&mut self, side: usize, holder: Entity) {
        if !self.unloaded.contains(&holder) {
            self.unlink(side, holder, None);
            self.ends.remove(&(side, holder));
        }
    }

    pub(super) fn despawn(&mut self, entity: Entity) {
        self.doomed.extend(self.alive.get(&entity));
    }

    /// Carries out the despawns.
    pub(super) fn settle(&mut self) {
        let mut victims = BTreeSet::new();
        while let Some(entity) = self.doomed.pop() {
            self.condemned.extend(self.unloaded.get(&entity));
            if self.alive.contains(&entity) && victims.insert(entity) {
                for side in 0..self.sides.len() {
                    if matches!(self.sides[side].strategy, OnDelete::Cascade | OnDelete::Despawn) {
                        self.doomed.extend(self.all_targets(side, entity));
                    }
                }
            }
        }
        for &victim in &victims {
            (0..self.sides.len()).for_each(|side| self.remove(side, victim));
            self.alive.remove(&victim);
        }
        self.doomed.clear();
        for (side, holder) in self.ends.keys().copied().collect::<Vec<_>>() {
            if self.sides[side].many {
                victims.iter().for_each(|&victim| self.cut(side, holder, victim));
            }
        }
    }

    /// What a clone of `root` copies, in order.
    pub(super) fn originals(&self, root: Entity) -> Vec<Entity> {
        let mut group = Vec::from_iter(self.alive.get(&root).copied());
        let mut next = 0;
        while let Some(&entity) = group.get(next) {
            next += 1;
            for side in
                (0..self.sides.len()).filter(|&side| self.sides[side].on_clone == OnClone::Deep)
            {
                let new: Vec<_> = self
                    .targets(side, entity)
                    .into_iter()
                    .filter(|target| !group.contains(target))
                    .collect();
                group.extend(new);
            }
        }
        group
    }

    /// Copies each original to the id beside it, unless a list would overflow.
    pub(super) fn copy(&mut self, copies: &[(Entity, Entity)], may_share: bool) -> bool {
        let copy_of = |entity| copies.iter().find(|pair| pair.0 == entity).map(|pair| pair.1);
        let mut tried = self.clone();
        for &(original, copy) in copies {
            tried.alive.insert(copy);
            for (side, &Side { many, has_note, opposite, on_clone, .. }) in
                self.sides.iter().enumerate()
            {
                let Some(End { edges, note }) = self.ends.get(&(side, original)) else { continue };
                let mut end = End { edges: Vec::new(), note: *note };
                for &(target, data) in edges.iter().filter(|edge| self.alive.contains(&edge.0)) {
                    if let Some(inner) = copy_of(target) {
                        end.edges.push((inner, data));
                    } else if may_share && on_clone == OnClone::Share {
                        end.edges.push((target, data));
                        if let Some(far) =
                            opposite.filter(|&far| self.targets(far, target).contains(&original))
                        {
                            tried.add_end(far, target, (copy, 0));
                        }
                    }
                }
                if !end.edges.is_empty() || (many && has_note) {
                    tried.ends.insert((side, copy), end);
                }
            }
        }
        let fits = |&(side, holder): &(usize, Entity)| {
            !self.sides[side].many || tried.targets(side, holder).len() <= self.sides[side].limit
        };
        let sound = tried.ends.keys().all(fits);
        if sound {
            *self = tried;
        }
        sound
    }

    pub(super) fn walk(&self, side: usize, start: Entity, breadth_first: bool) -> Vec<Entity> {
        let (mut reached, mut pending) = (Vec::new(), VecDeque::from([start]));
        while let Some(entity) = pending.pop_front() {
            if !reached.contains(&entity) {
                reached.push(entity);
                match breadth_first {
                    true => pending.extend(self.targets(side, entity)),
                    false => self
                        .targets(side, entity)
                        .into_iter()
                        .rev()
                        .for_each(|target| pending.push_front(target)),
                }
            }
        }
        reached.split_off(1)
    }
}
