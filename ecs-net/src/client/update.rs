//! Applying the server's values to a client's world.

use std::cell::RefCell;
use std::collections::BTreeMap;

use ecs_core::ext::WireCodec;
use ecs_core::prelude::*;

use super::replicas::{Key, Replicas};
use crate::protocol::Kind;
use crate::wire::{Gaps, MESSAGE_OVERHEAD, Number, Outcome, Patch, Reader};
use crate::{DisconnectReason, GhostId, GhostLeft, HasNet, Protocol};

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

    /// Applies a chunk of values. Returns `false` if some could neither be applied nor held.
    pub(super) fn values(&mut self, mut bytes: Reader<'_>, tick: u64) -> Outcome<bool> {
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
                } else if needs > self.replicas.held.last_batch {
                    is_complete &= self.hold(change, needs);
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
        let names = RefCell::new(Vec::new());
        let map = |id| {
            names.borrow_mut().extend((id != Entity::DANGLING).then_some(GhostId(id)));
            self.replicas.entity(GhostId(id))
        };
        (self.protocol.kinds[kind].apply)(self.world, entity, self.codec, &part.bytes, &map)?;
        let names = names.into_inner();
        if *part.names != names {
            self.replicas.set_names(key, names);
        }
        Ok(())
    }
}
