//! Making the links in a client's world agree with those that the server has sent.

use ecs_core::prelude::*;
use hashbrown::HashSet;

use super::replicas::Key;
use super::update::Update;
use crate::protocol::ListCalls;
use crate::wire::{Number, Outcome, number_of};
use crate::{GhostId, HasNet};

impl<S: HasNet> Update<'_, S> {
    /// The part of `target` that holds the other end of a link.
    fn far_end(&self, kind: usize, target: Number) -> Option<Key> {
        let opposite = self.protocol.kinds[kind].link.as_ref()?.opposite;
        Some((target, self.protocol.position_of(opposite)?))
    }

    fn is_loose(&self, kind: usize) -> bool {
        self.protocol.kinds[kind].link.as_ref().is_some_and(|link| (link.is_loose)(self.world))
    }

    fn unlink(&mut self, (holder, kind): Key, target: Option<Entity>) {
        let ends = self.replicas.entity_at(holder).zip(target);
        if let (Some(link), Some((holder, target))) = (&self.protocol.kinds[kind].link, ends) {
            (link.unlink)(self.world, holder, target);
        }
    }

    /// Has a part written again, as far as it concerns `target`.
    fn touch(&mut self, key: Key, target: Number) {
        match self.replicas.part(key) {
            Some(part) if part.list.is_some() => {
                self.replicas.edited.entry(key).or_default().push(target)
            }
            Some(_) => _ = self.replicas.stale.insert(key),
            None => {}
        }
    }

    /// Deletes a link that a part no longer has.
    pub(super) fn drop_link(&mut self, key: Key, target: Number) {
        self.unlink(key, self.replicas.entity_at(target));
        // The far end may still have it: that can be private, or kept by `Nothing`.
        self.far_end(key.1, target).into_iter().for_each(|far| self.touch(far, key.0));
    }

    /// Takes a replica that has been despawned out of the lists that would keep it, such as one-way ones.
    pub(super) fn drop_dead_links(&mut self, number: Number, entity: Entity) {
        for key in self.replicas.lists_of(number) {
            self.unlink(key, Some(entity));
            self.replicas.edited.entry(key).or_default();
        }
    }

    /// Undoes what prediction has done to a ghost's links. The next `refresh` completes that.
    pub(super) fn mend_links(&mut self, ghost: Number) {
        let Some(holder) = self.replicas.entity_at(ghost) else { return };
        for (at, kind) in self.protocol.kinds.iter().enumerate().filter(|(_, it)| it.is_predicted) {
            let (Some(link), key) = (&kind.link, (ghost, at)) else { continue };
            for target in (link.targets)(self.world, holder) {
                let Some(number) = self.replicas.to_server.get(target).map(GhostId).map(number_of)
                else {
                    continue;
                };
                // The far end alone may have it, if this one is private.
                let far = self.far_end(at, number).filter(|_| kind.is_private);
                if !(self.replicas.claims(key, number)
                    || far.is_some_and(|far| self.replicas.claims(far, ghost)))
                {
                    (link.unlink)(self.world, holder, target);
                }
            }
            for target in Vec::from_iter(self.replicas.targets(key)) {
                self.touch(key, target);
                self.far_end(at, target).into_iter().for_each(|far| self.touch(far, ghost));
            }
        }
        let lists = self.replicas.lists_of(ghost).into_iter();
        lists
            .filter(|key| self.protocol.kinds[key.1].is_predicted)
            .for_each(|key| self.touch(key, ghost));
    }

    /// Writes the parts that are stale, as after a ghost that they name has come or gone, and the edited lists.
    pub(super) fn refresh(&mut self) -> Outcome {
        // Where ends may disagree, adding one end also adds the other, which must then be corrected.
        let (stale, edited) = (&self.replicas.stale, &self.replicas.edited);
        let singles = stale.iter().filter(|key| self.is_loose(key.1));
        let singles = singles.flat_map(|&key| self.replicas.targets(key).map(move |to| (key, to)));
        let listed = edited.iter().filter(|(key, _)| self.is_loose(key.1));
        let listed = listed.flat_map(|(&key, targets)| targets.iter().map(move |&to| (key, to)));
        let far_ends: Vec<(Key, Number)> = (singles.chain(listed))
            .filter_map(|(key, target)| Some((self.far_end(key.1, target)?, key.0)))
            .collect();
        far_ends.iter().for_each(|&(key, holder)| self.touch(key, holder));

        let mut edited = std::mem::take(&mut self.replicas.edited);
        for (&key, targets) in &mut edited {
            // Each is written once, since its data may be large.
            let (is_alone, mut seen) = (targets.len() == 1, HashSet::new());
            targets.retain(|&target| {
                self.replicas.claims(key, target) && (is_alone || seen.insert(target))
            });
            self.write_links(key, targets)?;
        }
        std::mem::take(&mut self.replicas.stale).into_iter().try_for_each(|key| self.write(key))?;
        for (key, holder) in far_ends {
            if !self.replicas.claims(key, holder) {
                self.unlink(key, self.replicas.entity_at(holder));
                // It may have replaced a single link. Writing one that both ends have adds nothing wrong.
                let target =
                    self.replicas.present(self.replicas.part(key).and_then(|it| it.target));
                let far = target.and_then(|target| self.far_end(key.1, target));
                if far.is_some_and(|far| self.replicas.claims(far, key.0)) {
                    self.write(key)?;
                }
            }
        }
        edited.into_iter().try_for_each(|(key, written)| self.put_in_order(key, written))
    }

    /// Writes a list's other fields, and its links to `targets`.
    fn write_links(&mut self, key: Key, targets: &[Number]) -> Outcome {
        let (replicas, calls) = (&*self.replicas, self.protocol.kinds[key.1].list());
        let (Some(calls), Some(holder), Some(part)) =
            (calls, replicas.entity_at(key.0), replicas.part(key))
        else {
            return Ok(());
        };
        let link = |&target: &Number| {
            Some((replicas.entity_at(target)?, &*part.list.as_ref()?.get(target)?.data))
        };
        let links = Vec::from_iter(targets.iter().filter_map(link));
        let map = |id| replicas.entity(GhostId(id));
        let result = (calls.merge)(self.world, holder, self.codec, (&part.bytes, &links), &map);
        result.or_else(|error| self.refuse(key, error))
    }

    /// Gives a list the server's order, with links to the client's own entities last.
    fn put_in_order(&mut self, key: Key, written: Vec<Number>) -> Outcome {
        let calls = self.protocol.kinds[key.1].list();
        let Some((calls, holder)) = calls.zip(self.replicas.entity_at(key.0)) else {
            return Ok(());
        };
        if self.put_end_in_order(calls, (key, holder), written).is_some() {
            return Ok(());
        }
        let mut targets = Vec::from_iter(self.replicas.targets(key));
        targets.reverse();
        let entities = Vec::from_iter(targets.iter().filter_map(|&it| self.replicas.entity_at(it)));
        let mut present = 0;
        (calls.backwards)(self.world, holder, &mut |entity| {
            present += usize::from(self.listed(key, entity).is_some());
            true
        });
        if present < entities.len() && !self.is_loose(key.1) {
            // The game has deleted some.
            self.write_links(key, &targets)?;
        }
        (calls.put_first)(self.world, holder, &entities);
        Ok(())
    }

    /// The number of a replica, if the server has it in that list.
    fn listed(&self, key: Key, entity: Entity) -> Option<Number> {
        let number = number_of(GhostId(self.replicas.to_server.get(entity)?));
        self.replicas.claims(key, number).then_some(number)
    }

    /// The usual case, which costs only as much as the edit: the links that were written are the list's last.
    /// Returns `None` if they are not, or if some other link is missing.
    fn put_end_in_order(
        &mut self,
        calls: &ListCalls<S>,
        (key, holder): (Key, Entity),
        mut written: Vec<Number>,
    ) -> Option<()> {
        let Some(list) = self.replicas.list(key) else { return Some(()) };
        written.sort_unstable();
        let is_written = |target: &Number| written.binary_search(target).is_ok();
        let last = list.backwards().take(written.len());
        let last =
            last.map(|target| self.replicas.entity_at(target).filter(|_| is_written(&target)));
        let last: Vec<Entity> = last.collect::<Option<_>>()?;

        // All three run from the list's end.
        let (mut found, mut own) = (Vec::new(), Vec::new());
        let len = (calls.backwards)(self.world, holder, &mut |entity| {
            let listed = self.listed(key, entity);
            own.extend(listed.is_none().then_some(entity));
            let is_at_end = listed.as_ref().is_none_or(is_written);
            found.extend(is_at_end.then_some(entity));
            is_at_end
        });
        if len - own.len() != list.len() {
            return None;
        }
        own.extend(last);
        if own != found {
            own.reverse();
            (calls.put_last)(self.world, holder, &own);
        }
        Some(())
    }
}
