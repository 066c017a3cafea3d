//! Applying a batch: removals, spawns, structure, and edits of lists.

use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;

use super::journal;
use super::replicas::{Key, PART_OVERHEAD, Part};
use super::update::{Change, Update};
use crate::wire::{Gaps, LAST_TICK, Number, Outcome, Reader, ghost_of};
use crate::{DESTROYED, DisconnectReason, Ghost, GhostId, GhostLeft, HIDDEN, HasNet};

/// The entries of a batch.
#[derive(Default)]
struct Entries<'a> {
    spawns: Vec<GhostId>,
    removed: Vec<Key>,
    changes: Vec<Change<'a>>,
}

fn unknown_ghost() -> DisconnectReason {
    DisconnectReason::malformed("a batch names a ghost or a part that was never sent")
}

impl<S: HasNet> Update<'_, S> {
    pub(super) fn batch(&mut self, mut bytes: Reader<'_>) -> Outcome {
        let (tick, oldest_message) = (bytes.number()?, bytes.number()?);
        if self.protocol.is_predicted() && tick > LAST_TICK {
            return Err(DisconnectReason::malformed("a tick is too late to be predicted"));
        }
        let most = self.protocol.limits.max_ghosts;
        self.replicas.forget_departures(tick.saturating_sub(oldest_message), most);
        let mut gaps = Gaps::default();
        for _ in 0..bytes.number()? {
            let (ghost, is_destroyed) = gaps.read(&mut bytes)?;
            self.remove(ghost, is_destroyed, tick);
        }

        let Entries { spawns, removed, changes } = self.read_entries(&mut bytes, tick)?;
        spawns.into_iter().try_for_each(|ghost| self.spawn(ghost, tick))?;
        // A link type goes after its links, and only if it has none to the client's own entities.
        let mut emptied = Vec::new();
        for key in removed {
            let targets = Vec::from_iter(self.replicas.targets(key));
            if self.replicas.remove_part(key) {
                targets.into_iter().for_each(|target| self.drop_link(key, target));
                match self.protocol.kinds[key.1].link {
                    Some(_) => emptied.push(key),
                    None => self.remove_part(key, tick),
                }
            }
        }
        changes.into_iter().try_for_each(|change| self.set_part(change))?;
        let mut holders = Gaps::default();
        while !bytes.is_empty() {
            let (holder, is_reset) = holders.read(&mut bytes)?;
            let kind = usize::try_from(bytes.number()?).unwrap_or(usize::MAX);
            self.edit_list((holder, kind), is_reset, holders, &mut bytes)?;
        }
        emptied.into_iter().for_each(|key| self.remove_part(key, tick));
        self.release(tick)?;
        self.refresh()
    }

    fn read_entries<'b>(&self, bytes: &mut Reader<'b>, tick: u64) -> Outcome<Entries<'b>> {
        let (limits, mut gaps) = (&self.protocol.limits, Gaps::default());
        let mut entries = Entries::default();
        for _ in 0..bytes.number()? {
            let (ghost, is_spawn) = gaps.read(bytes)?;
            if is_spawn {
                entries.spawns.push(ghost_of(ghost, bytes.number()?)?);
                if entries.spawns.len() - 1 > limits.max_ghosts {
                    return Err(DisconnectReason::over_limit("max_ghosts"));
                }
            }
            while let Some((kind, is_removed, is_partial)) = bytes.head()? {
                let key = (ghost, kind);
                self.kind(key)?;
                if is_removed {
                    // Most removals of a private kind are of parts that the client never had.
                    entries.removed.extend(self.replicas.part(key).map(|_| key));
                } else {
                    let patch = bytes.patch(is_partial, limits.max_value_bytes)?;
                    let sent = bytes.take(patch.sent as u64)?;
                    entries.changes.push(Change { key, tick, patch, sent });
                }
                if entries.changes.len().max(entries.removed.len())
                    > limits.max_world_bytes / PART_OVERHEAD
                {
                    return Err(DisconnectReason::over_limit("max_world_bytes"));
                }
            }
        }
        Ok(entries)
    }

    fn spawn(&mut self, ghost: GhostId, tick: u64) -> Outcome {
        let ghosts = &self.replicas.ghosts;
        if ghosts.contains_key(&crate::wire::number_of(ghost)) {
            return Err(DisconnectReason::malformed("a ghost is spawned twice"));
        }
        let count = ghosts.len() - usize::from(ghosts.contains_key(&0));
        let predicted = self.replicas.journal.takeovers.remove(&ghost);
        let predicted = predicted.filter(|&entity| self.world.is_alive(entity));
        let entity = match (ghost, predicted) {
            (GhostId::WORLD, _) => Some(Entity::DANGLING),
            _ if count >= self.protocol.limits.max_ghosts => None,
            (_, Some(entity)) => self.world.insert(entity, ghost).ok().map(|()| entity),
            (_, None) => self.world.try_spawn((Ghost, ghost)).ok(),
        };
        let entity = entity.ok_or_else(|| DisconnectReason::over_limit("max_ghosts"))?;
        self.replicas.bind(ghost, entity, predicted.is_some());
        self.note(entity, tick, journal::Change::Arrived);
        Ok(())
    }

    pub(super) fn remove(&mut self, number: Number, is_destroyed: bool, tick: u64) {
        if let Some((ghost, entity)) = self.replicas.unbind(number) {
            let cause = if is_destroyed { DESTROYED } else { HIDDEN };
            if self.world.batch(cause, |world| world.despawn(entity)) {
                self.replicas.note_departure(ghost, entity, tick);
                self.left.push(GhostLeft { ghost, entity, is_destroyed });
            }
            self.note(entity, tick, journal::Change::Left { is_destroyed });
            self.drop_dead_links(number, entity);
        }
        self.replicas.forget(number);
    }

    fn remove_part(&mut self, (ghost, at): Key, tick: u64) {
        let Some(replica) = self.replicas.ghosts.get(&ghost) else { return };
        let (Some(entity), kind) = (replica.entity, &self.protocol.kinds[at]) else { return };
        if !kind.is_left_to_prediction(replica.is_predicted) {
            (kind.remove)(self.world, entity);
            if kind.is_disabled() {
                self.note(entity, tick, journal::Change::Disabled(false));
            }
        }
        if kind.is_sampled {
            self.note(entity, tick, journal::Change::Removed { kind: at });
        }
    }

    /// Adds a part, or changes it. Links are written later, once all that go have gone.
    fn set_part(&mut self, change @ Change { key, tick, patch, sent }: Change<'_>) -> Outcome {
        let kind = &self.protocol.kinds[key.1];
        let replica = self.replicas.ghosts.get_mut(&key.0).ok_or_else(unknown_ghost)?;
        let at = match replica.parts.iter().position(|part| part.kind == key.1) {
            Some(_) if kind.link.is_none() => return self.change(change),
            _ if patch.runs.is_some() => return Err(unknown_ghost()),
            Some(at) => at,
            None => {
                let list = kind.list().map(|_| Box::default());
                replica.parts.push(Part { kind: key.1, tick, list, ..Part::default() });
                self.replicas.bytes += PART_OVERHEAD;
                replica.parts.len() - 1
            }
        };
        let part = &mut replica.parts[at];
        self.replicas.bytes = self.replicas.bytes + sent.len() - part.bytes.len();
        part.bytes = sent.into();
        let Some(link) = &kind.link else {
            return self.check_size().and_then(|()| self.write(key));
        };
        let mut names = Vec::new();
        let target = (link.inspect)(self.codec, sent, &mut |name| names.push(name))?;
        if link.list.is_some() {
            self.replicas.edited.entry(key).or_default();
        } else {
            let old =
                std::mem::replace(&mut part.target, target).filter(|&old| Some(old) != target);
            self.replicas.present(old).into_iter().for_each(|old| self.drop_link(key, old));
            self.replicas.stale.insert(key);
            names.extend(target);
        }
        self.replicas.set_names(key, names);
        self.check_size()
    }

    fn edit_list(
        &mut self,
        key: Key,
        is_reset: bool,
        mut targets: Gaps,
        bytes: &mut Reader<'_>,
    ) -> Outcome {
        let link = self.kind(key)?.link.as_ref().filter(|_| self.replicas.list(key).is_some());
        let inspect = link.ok_or_else(unknown_ghost)?.inspect;
        let mut dropped = Vec::from_iter(self.replicas.targets(key).take_while(|_| is_reset));
        dropped.iter().for_each(|&target| _ = self.replicas.unlist(key, target));
        for _ in 0..bytes.number()? {
            let (target, _) = targets.read(bytes)?;
            dropped.extend(self.replicas.unlist(key, target).then_some(target));
        }
        let (count, mut before, mut placed) = (bytes.number()?, None, Vec::new());
        for _ in 0..count >> 1 {
            let (target, names_its_place) = targets.read(bytes)?;
            if names_its_place {
                before = Some({ targets }.read(bytes)?.0);
            }
            let data = if count & 1 != 0 { bytes.slice()? } else { &[] };
            if data.len() > self.protocol.limits.max_value_bytes {
                return Err(DisconnectReason::over_limit("max_value_bytes"));
            }
            let mut names = Vec::new();
            inspect(self.codec, data, &mut |name| names.push(name))?;
            let is_ghost = target != 0 && self.replicas.ghosts.contains_key(&target);
            if !(is_ghost && self.replicas.place((key, target), before, (data, names))) {
                return Err(unknown_ghost());
            }
            self.check_size()?;
            placed.push(target);
            before = Some(target);
        }
        for target in dropped {
            if !self.replicas.claims(key, target) {
                self.drop_link(key, target);
            }
        }
        self.replicas.edited.entry(key).or_default().append(&mut placed);
        Ok(())
    }
}
