//! Applying the server's batches and values to a client's world.

use ecs_core::ext::{WireCodec, WorldExt};
use ecs_core::prelude::*;

use super::replicas::{Key, PART_OVERHEAD, Part, Replicas};
use crate::wire::{Outcome, Reader};
use crate::{DESTROYED, DisconnectReason, Ghost, GhostId, GhostLeft, HIDDEN, HasNet, Protocol};

/// A value that has been checked, or a removal.
struct Change<'a> {
    key: Key,
    value: Option<(&'a [u8], Part)>,
}

pub(super) struct Update<'a, S: Schema> {
    pub(super) world: &'a mut World<S>,
    pub(super) protocol: &'a Protocol<S>,
    pub(super) codec: &'a WireCodec,
    pub(super) replicas: &'a mut Replicas,
    pub(super) left: &'a mut Vec<GhostLeft>,
}

impl<S: HasNet> Update<'_, S> {
    /// Reads and checks entries to the end, and calls `entry` with each one's ghost.
    fn read<'b>(
        &self,
        mut bytes: Reader<'b>,
        tick: u64,
        mut entry: impl FnMut(GhostId),
    ) -> Outcome<Vec<Change<'b>>> {
        let mut changes = Vec::new();
        while !bytes.is_empty() {
            let ghost = bytes.ghost()?;
            entry(ghost);
            let first = changes.len();
            while let Some(at) = bytes.number()?.checked_sub(1) {
                let at = usize::try_from(at).unwrap_or(usize::MAX);
                let kind = self
                    .protocol
                    .kinds
                    .get(at)
                    .filter(|kind| kind.is_resource() == (ghost == GhostId::WORLD));
                let kind = kind.filter(|_| changes.len() - first < self.protocol.kinds.len());
                let kind =
                    kind.ok_or_else(|| DisconnectReason::malformed("a value is of no known type"))?;
                let value =
                    bytes.number()?.checked_sub(1).map(|len| bytes.take(len)).transpose()?;
                let checked = value.map(|value| {
                    if value.len() > self.protocol.limits.max_value_bytes {
                        return Err(DisconnectReason::over_limit("max_value_bytes"));
                    }
                    let mut part = Part { tick, len: value.len(), ..Part::default() };
                    (kind.inspect)(self.codec, value, &mut |name, is_target| {
                        part.names.push(name);
                        part.targets.extend(is_target.then_some(name));
                    })?;
                    part.names.sort_unstable();
                    part.names.dedup();
                    part.targets.sort_unstable();
                    let is_kept =
                        kind.link.is_some() || kind.is_resource() || !part.names.is_empty();
                    part.bytes = is_kept.then(|| value.into());
                    Ok((value, part))
                });
                changes.push(Change { key: (ghost, at), value: checked.transpose()? });
                if changes.len() * PART_OVERHEAD > self.protocol.limits.max_world_bytes {
                    return Err(DisconnectReason::over_limit("max_world_bytes"));
                }
            }
        }
        Ok(changes)
    }

    fn write(&mut self, (ghost, at): Key, value: &[u8]) -> Outcome {
        let map = |entity| self.replicas.to_local.get(&entity).copied();
        let apply =
            |entity| (self.protocol.kinds[at].apply)(self.world, entity, self.codec, value, &map);
        self.replicas.entity(ghost).map_or(Ok(()), apply)
    }

    fn check_size(&self) -> Outcome {
        let fits = self.replicas.bytes <= self.protocol.limits.max_world_bytes;
        fits.then_some(()).ok_or_else(|| DisconnectReason::over_limit("max_world_bytes"))
    }

    /// Applies the values of a packet that are newer than what the client has.
    pub(super) fn values(&mut self, mut bytes: Reader<'_>) -> Outcome {
        let tick = bytes.number()?;
        for Change { key, value } in self.read(bytes, tick, |_| {})? {
            let value = value.filter(|_| self.protocol.kinds[key.1].link.is_none());
            let (value, part) =
                value.ok_or_else(|| DisconnectReason::malformed("structure came as a value"))?;
            if self.replicas.part(key).is_some_and(|old| old.tick < tick) {
                self.replicas.replace(key, Some(part));
                self.write(key, value)?;
            }
        }
        self.check_size()
    }

    pub(super) fn remove(&mut self, ghost: GhostId, is_destroyed: bool) {
        if let Some(entity) = self.replicas.unbind(ghost)
            && self
                .world
                .batch(if is_destroyed { DESTROYED } else { HIDDEN }, |world| world.despawn(entity))
        {
            self.replicas.departed.insert(ghost, entity);
            self.left.push(GhostLeft { ghost, entity, is_destroyed });
        }
        self.replicas.forget(ghost);
    }

    /// Applies a batch, once all of it has been read and checked.
    pub(super) fn batch(&mut self, mut bytes: Reader<'_>) -> Outcome {
        let (tick, count) = (bytes.number()?, bytes.number()?);
        let removals = (0..count)
            .map(|_| Ok((bytes.ghost()?, bytes.byte()? != 0)))
            .collect::<Outcome<Vec<_>>>()?;
        let mut named = Vec::new();
        let mut changes = self.read(bytes, tick, |ghost| named.push(ghost))?;
        changes.sort_by_key(|change| change.value.is_some());

        self.replicas.departed.clear();
        removals.into_iter().for_each(|(ghost, is_destroyed)| self.remove(ghost, is_destroyed));
        for ghost in named {
            let is_new = self.replicas.ghosts.try_insert(ghost, Vec::new()).is_ok();
            if is_new && ghost != GhostId::WORLD {
                let is_allowed = self.replicas.to_local.len().max(self.replicas.ghosts.len() - 1)
                    <= self.protocol.limits.max_ghosts;
                let entity =
                    is_allowed.then(|| self.world.try_spawn((Ghost, ghost)).ok()).flatten();
                self.replicas
                    .bind(ghost, entity.ok_or_else(|| DisconnectReason::over_limit("max_ghosts"))?);
            }
        }
        let mut emptied = Vec::new();
        for Change { key, value } in changes {
            let (value, part) = value.unzip();
            let old = self.replicas.replace(key, part);
            match value {
                Some(_) if self.protocol.kinds[key.1].link.is_some() => {
                    _ = self.replicas.stale.insert(key)
                }
                Some(value) => {
                    self.replicas.stale.remove(&key);
                    self.write(key, value)?;
                }
                None if old.is_none() => {}
                None if self.protocol.kinds[key.1].link.is_none() => self.remove_part(key),
                // Removed after its links, and only if it has none to the client's own entities.
                None => emptied.push(key),
            }
            self.unlink_dropped(key, old.map(|old| old.targets).unwrap_or_default());
        }
        self.check_size()?;
        emptied.into_iter().for_each(|key| self.remove_part(key));
        self.refresh()
    }

    fn remove_part(&mut self, (ghost, at): Key) {
        if let Some(entity) = self.replicas.entity(ghost) {
            (self.protocol.kinds[at].remove)(self.world, entity);
        }
    }

    fn opposite(&self, kind: usize) -> Option<usize> {
        let opposite = self.protocol.kinds[kind].link.as_ref()?.opposite;
        self.protocol
            .kinds
            .iter()
            .position(|kind| kind.about.type_id == opposite && !kind.is_resource())
    }

    fn claims(&self, key: Key, target: GhostId) -> bool {
        self.replicas.part(key).is_some_and(|part| part.targets.binary_search(&target).is_ok())
    }

    fn unlink(&mut self, (holder, kind): Key, target: GhostId) {
        let ends = self.replicas.entity(holder).zip(self.replicas.entity(target));
        if let (Some(link), Some((holder, target))) = (&self.protocol.kinds[kind].link, ends) {
            (link.unlink)(self.world, holder, target);
        }
    }

    /// Deletes the links to those of `old_targets` that the part no longer lists.
    fn unlink_dropped(&mut self, key: Key, old_targets: Vec<GhostId>) {
        for target in old_targets {
            if !self.claims(key, target) {
                self.unlink(key, target);
                // Reapply the far end, which may still list it: it can be private, or kept by `Nothing`.
                self.replicas.stale.extend(self.opposite(key.1).map(|opposite| (target, opposite)));
            }
        }
    }

    /// Applies again the parts that are stale, as after a ghost that they name has come or gone.
    pub(super) fn refresh(&mut self) -> Outcome {
        let mut stale = Vec::from_iter(std::mem::take(&mut self.replicas.stale));
        let kinds = &self.protocol.kinds;
        let is_loose = |world: &World<S>, kind: usize| {
            kinds[kind].link.as_ref().is_some_and(|link| (link.is_loose)(world))
        };
        // Where ends may disagree, adding one end also adds the other, which must then be corrected.
        let mut far_ends = Vec::new();
        for &key in stale.iter().filter(|key| is_loose(self.world, key.1)) {
            let targets = self.replicas.part(key).into_iter().flat_map(|part| &part.targets);
            far_ends.extend(
                targets.filter_map(|&target| Some(((target, self.opposite(key.1)?), key.0))),
            );
        }
        stale.extend(far_ends.iter().map(|&(key, _)| key));
        stale.sort_unstable_by_key(|&key| {
            (kinds[key.1].link.as_ref().is_none_or(|link| !link.is_list), key)
        });
        stale.dedup();
        for key in stale {
            if let Some(value) = self.replicas.part(key).and_then(|part| part.bytes.clone()) {
                self.write(key, &value)?;
            }
        }
        for (key, holder) in far_ends {
            if !self.claims(key, holder) {
                self.unlink(key, holder);
            }
        }
        Ok(())
    }
}
