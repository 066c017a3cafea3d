//! Applying the server's values to a client's world.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ecs_core::ext::{WireCodec, WorldExt};
use ecs_core::prelude::*;

use super::replicas::{Key, Replicas};
use super::{Client, journal, rewind};
use crate::protocol::Kind;
use crate::wire::{Gaps, MESSAGE_OVERHEAD, Number, Outcome, Patch, Reader};
use crate::{DisconnectReason, GhostId, GhostLeft, HasNet, Protocol, REPLICATED};

/// A longer value is decoded only once for all of a tick's packets of values, however many changes they have.
const SHORT_VALUE: usize = 256;

/// A change to a value, as of a tick.
#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pub(super) key: Key,
    pub(super) tick: u64,
    pub(super) patch: Patch<'a>,
    pub(super) sent: &'a [u8],
}

/// A change that has overtaken the batch that it follows.
struct Early {
    key: Key,
    tick: u64,
    len: usize,
    /// The runs, if it has any, and then the bytes.
    runs: Option<usize>,
    bytes: Box<[u8]>,
}

/// How far a client has come with batches, and the changes that wait for later ones.
#[derive(Default)]
pub(super) struct Held {
    /// The tick of the last batch.
    pub(super) last_batch: u64,
    /// By the batch that they wait for, and then as they came.
    changes: BTreeMap<u64, Vec<Early>>,
    bytes: usize,
}

/// What a held change takes besides its bytes, for `max_held_bytes`.
const HELD_OVERHEAD: usize = 2 * MESSAGE_OVERHEAD;

/// What it takes to make an [`Update`].
pub(crate) struct Applier<S: Schema> {
    pub(super) protocol: Protocol<S>,
    pub(super) codec: WireCodec,
}

impl<S: HasNet> Applier<S> {
    /// Runs `work` as one batch, so that hooks' commands run only once the client is consistent again.
    pub(super) fn update<R>(
        &self,
        world: &mut World<S>,
        work: impl FnOnce(&mut Update<'_, S>) -> R,
    ) -> R {
        let mut left = Vec::new();
        let result = world.batch(REPLICATED, |world| {
            let mut replicas = std::mem::take(&mut world.resource_mut::<Client>().replicas);
            let Self { protocol, codec } = self;
            let result = world.__without_required(|world| {
                work(&mut Update {
                    world,
                    protocol,
                    codec,
                    replicas: &mut replicas,
                    left: &mut left,
                })
            });
            world.resource_mut::<Client>().replicas = replicas;
            result
        });
        left.into_iter().for_each(|event| world.send(event));
        // A hook or an observer may have restored or loaded.
        rewind::notice(world);
        result
    }
}

pub(super) struct Update<'a, S: Schema> {
    pub(super) world: &'a mut World<S>,
    pub(super) protocol: &'a Protocol<S>,
    pub(super) codec: &'a WireCodec,
    pub(super) replicas: &'a mut Replicas,
    pub(super) left: &'a mut Vec<GhostLeft>,
}

impl<'a, S: HasNet> Update<'a, S> {
    /// The kind at a position, if that ghost can have it.
    #[inline]
    pub(super) fn kind(&self, (ghost, at): Key) -> Outcome<&'a Kind<S>> {
        let kind = self.protocol.kinds.get(at).filter(|kind| kind.is_resource() == (ghost == 0));
        kind.ok_or_else(|| DisconnectReason::malformed("a value is of no known type"))
    }

    pub(super) fn check_size(&self) -> Outcome {
        let fits = self.replicas.bytes <= self.protocol.limits.max_world_bytes;
        fits.then_some(()).ok_or_else(|| DisconnectReason::over_limit("max_world_bytes"))
    }

    /// Tells prediction, if there is any, of a change to a replica.
    pub(super) fn note(&mut self, entity: Entity, tick: u64, change: journal::Change) {
        if self.protocol.is_predicted() && entity != Entity::DANGLING {
            self.replicas.journal.note(entity, tick, change);
        }
    }

    /// Applies a chunk of values, none of them before the batch `after`. Returns `false` if some could neither be
    /// applied nor held.
    pub(super) fn values(&mut self, mut bytes: Reader<'_>, tick: u64, after: u64) -> Outcome<bool> {
        let (mut gaps, mut shapes, mut shape) = (Gaps::default(), Vec::new(), None);
        let mut is_complete = true;
        while !bytes.is_empty() {
            let (ghost, has_other_shape) = gaps.read(&mut bytes)?;
            if has_other_shape {
                let at = usize::try_from(bytes.number()?).unwrap_or(usize::MAX);
                if at == shapes.len() {
                    shapes.push(self.read_shape(&mut bytes, tick)?);
                }
                shape = Some(at);
            }
            let shape = shape.and_then(|at| shapes.get(at));
            let shape = shape.ok_or_else(|| DisconnectReason::malformed("a value has no shape"))?;
            for &(kind, needs, patch) in shape {
                let change = Change {
                    key: (ghost, kind),
                    tick,
                    patch,
                    sent: bytes.take(patch.sent as u64)?,
                };
                if self.kind(change.key)?.link.is_some() {
                    return Err(DisconnectReason::malformed("a link came as a value"));
                } else if needs.max(after) > self.replicas.held.last_batch {
                    is_complete &= self.hold(change, needs.max(after));
                } else {
                    self.change(change)?;
                }
            }
        }
        Ok(is_complete)
    }

    /// For each value in a shape: its kind, the batch that it follows, and which of its bytes are sent.
    fn read_shape<'b>(
        &self,
        bytes: &mut Reader<'b>,
        tick: u64,
    ) -> Outcome<Vec<(usize, u64, Patch<'b>)>> {
        let mut shape = Vec::new();
        while let Some((kind, is_dependent, is_partial)) = bytes.head()? {
            let needs = if is_dependent { tick.saturating_sub(bytes.number()?) } else { 0 };
            shape.push((
                kind,
                needs,
                bytes.patch(is_partial, self.protocol.limits.max_value_bytes)?,
            ));
            if shape.len() > self.protocol.kinds.len() {
                return Err(DisconnectReason::malformed(
                    "a ghost has more values than there are types",
                ));
            }
        }
        Ok(shape)
    }

    fn hold(&mut self, Change { key, tick, patch, sent }: Change<'_>, needs: u64) -> bool {
        let held = &mut self.replicas.held;
        let bytes: Box<[u8]> = [patch.runs.unwrap_or_default(), sent].concat().into();
        let total = held.bytes + bytes.len() + HELD_OVERHEAD;
        let fits = total <= self.protocol.limits.max_held_bytes;
        if fits {
            let early =
                Early { key, tick, len: patch.len, runs: patch.runs.map(<[u8]>::len), bytes };
            held.changes.entry(needs).or_insert_with(|| Vec::with_capacity(1)).push(early);
            held.bytes = total;
        }
        fits
    }

    /// Applies the changes that have waited for the batch of `tick`.
    pub(super) fn release(&mut self, tick: u64) -> Outcome {
        self.replicas.held.last_batch = tick;
        while let Some(due) =
            self.replicas.held.changes.first_entry().filter(|due| *due.key() <= tick)
        {
            for Early { key, tick, len, runs, bytes } in due.remove() {
                self.replicas.held.bytes -= bytes.len() + HELD_OVERHEAD;
                let (run_bytes, sent) = bytes.split_at(runs.unwrap_or(0));
                let patch = Patch { len, sent: sent.len(), runs: runs.map(|_| run_bytes) };
                self.change(Change { key, tick, patch, sent })?;
            }
        }
        Ok(())
    }

    /// Applies a change to a value that is no link, if the client has an older one.
    #[inline]
    pub(super) fn change(&mut self, Change { key, tick, patch, sent }: Change<'_>) -> Outcome {
        let part = self.replicas.part_mut(key).filter(|part| part.tick < tick);
        let Some(part) = part else { return Ok(()) };
        let old_len = part.bytes.len();
        part.tick = tick;
        // The server sends a change until it hears that it has arrived.
        if !patch.apply(sent, &mut part.bytes)? {
            return Ok(());
        }
        self.replicas.bytes = self.replicas.bytes + patch.len - old_len;
        if patch.len > SHORT_VALUE {
            self.replicas.stale.insert(key);
            self.check_size()
        } else {
            self.check_size().and_then(|()| self.write(key))
        }
    }

    /// Writes a value or a single link to the world.
    #[inline]
    pub(super) fn write(&mut self, key @ (ghost, kind): (Number, usize)) -> Outcome {
        let Some(replica) = self.replicas.ghosts.get(&ghost) else { return Ok(()) };
        let part = replica.parts.iter().find(|part| part.kind == kind);
        let Some((entity, part)) = replica.entity.zip(part) else { return Ok(()) };
        let (at, kind) = (kind, &self.protocol.kinds[kind]);
        if kind.is_sampled {
            self.replicas.journal.note_value(entity, part.tick, at, &part.bytes);
        }
        if kind.is_left_to_prediction(replica.is_predicted) {
            return Ok(());
        }
        if self.protocol.is_predicted() && kind.is_disabled() {
            self.replicas.journal.note(entity, part.tick, journal::Change::Disabled(true));
        }
        let names = RefCell::new(Vec::new());
        let map = |id| {
            names.borrow_mut().extend((id != Entity::DANGLING).then_some(GhostId(id)));
            self.replicas.entity(GhostId(id))
        };
        if let Err(error) = (kind.apply)(self.world, entity, self.codec, &part.bytes, &map) {
            return self.refuse(key, error);
        }
        let names = names.into_inner();
        if *part.names != names {
            self.replicas.set_names(key, names);
        }
        Ok(())
    }

    /// A part could not be written. That is the server's fault, unless predicted links can be in its way.
    #[cold]
    pub(super) fn refuse(&mut self, (ghost, at): Key, error: DisconnectReason) -> Outcome {
        let kind = &self.protocol.kinds[at];
        let holder =
            self.replicas.entity_at(ghost).filter(|_| kind.is_predicted && kind.link.is_some());
        holder.map(|holder| self.note(holder, 0, journal::Change::LinkRefused)).ok_or(error)
    }

    /// Takes from a predicted spawn the replicated components that the server's ghost lacks. Those that are predicted
    /// are left to the next rollback, and `Disabled` may be hiding it.
    pub(super) fn drop_guesses(&mut self, ghost: Number) {
        let Some(entity) = self.replicas.entity_at(ghost) else { return };
        for (at, kind) in self.protocol.kinds.iter().enumerate() {
            let is_guess = !kind.is_predicted && kind.link.is_none() && !kind.is_disabled();
            if is_guess && self.replicas.part((ghost, at)).is_none() {
                (kind.remove)(self.world, entity);
            }
        }
    }

    /// Undoes what making a predicted spawn again has done to the server's components that are not predicted.
    pub(super) fn overwrite_guesses(&mut self, ghost: Number) -> Outcome {
        self.drop_guesses(ghost);
        let kinds = self.protocol.kinds.iter().enumerate();
        let mut guessed = kinds.filter(|(_, kind)| !kind.is_predicted && kind.link.is_none());
        guessed.try_for_each(|(at, _)| self.write((ghost, at)))
    }

    /// Gives a ghost that was predicted the server's components.
    pub(super) fn stop_predicting(&mut self, ghost: Number) -> Outcome {
        self.replicas.ghosts.entry(ghost).and_modify(|replica| replica.is_predicted = false);
        let kinds = self.protocol.kinds.iter().enumerate();
        for (at, kind) in kinds.filter(|(_, kind)| kind.is_left_to_prediction(true)) {
            match (self.replicas.part((ghost, at)), self.replicas.entity_at(ghost)) {
                (None, Some(entity)) => (kind.remove)(self.world, entity),
                _ => self.write((ghost, at))?,
            }
        }
        Ok(())
    }
}
