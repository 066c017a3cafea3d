//! Following the server: which ghosts are predicted, and whether each complete tick is as it was predicted.

use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;

use super::Predictor;
use super::history::{At, replicas};
use crate::client::journal::{Change, Follower, Note};
use crate::prediction::parts::{Ledger, Samples};
use crate::prediction::{HasNetcode, REPLAYED, Simulated};
use crate::wire::{Announcement, Outcome, SpawnKey, number_of};
use crate::{Client, GhostId, REPLICATED};

impl<S: HasNetcode> Follower<S> for Predictor<S> {
    fn announce(&mut self, world: &mut World<S>, (news, tick): (Announcement, u64)) -> Outcome {
        self.follow_session(world);
        self.adopt_spawns(world);
        self.progress.announced = tick;
        for ghost in news.leaving {
            if self.progress.joining.remove(&ghost) {
                // It was to appear as it joined.
                let entity = replicas(world).entity(ghost);
                world.resource_mut::<Ledger>().flickering.extend(entity);
            }
            self.release(world, ghost)?;
        }
        for (ghost, key) in news.joining {
            match key.and_then(|key| self.find_spawn(world, key)) {
                Some(row) => {
                    self.members[row].ghost = Some(number_of(ghost));
                    let journal = &mut world.resource_mut::<Client>().replicas.journal;
                    journal.takeovers.insert(ghost, self.members[row].entity);
                }
                None => _ = self.progress.joining.insert(ghost),
            }
        }
        Ok(())
    }

    fn catch_up(&mut self, world: &mut World<S>) -> Outcome {
        self.follow_session(world);
        let Client { session, replicas, .. } = world.resource_mut::<Client>();
        let landed = session.iter_mut().flat_map(|session| session.landed.drain(..));
        landed.for_each(|packet| self.progress.arrivals.add(packet));
        self.progress.joining.retain(|&ghost| replicas.entity(ghost).is_some());
        let mut journal = std::mem::take(&mut replicas.journal);
        let result =
            journal.notes.drain(..).try_for_each(|note| self.read(world, note, &journal.bytes));
        journal.bytes.clear();
        // A ghost that was announced with a key, and then not spawned, leaves an entity that nothing would end.
        for (_, entity) in journal.takeovers.drain() {
            self.members.row_of(entity).into_iter().for_each(|row| self.members[row].ghost = None);
        }
        world.resource_mut::<Client>().replicas.journal = journal;
        result?;

        self.adopt_spawns(world);
        self.forget_dead(world);
        self.forget_unshown(world);
        match self.progress.arrivals.take_complete(self.progress.announced) {
            Some(tick) if tick > self.progress.confirmed && self.is_copy_of(world, tick) => {
                self.confirm(world, tick)
            }
            _ => Ok(()),
        }
    }
}

impl<S: HasNetcode> Predictor<S> {
    /// The row of the predicted spawn that a key of the server's stands for.
    fn find_spawn(&self, world: &World<S>, key: SpawnKey) -> Option<usize> {
        let (replicas, by) = (replicas(world), GhostId(key.by));
        let by = replicas.entity(by).or_else(|| replicas.journal.takeovers.get(&by).copied())?;
        let entity = *world.resource::<Ledger>().keyed.get(&SpawnKey { by, ..key })?;
        self.members
            .row_of(entity)
            .filter(|&row| self.members[row].ghost.is_none() && world.is_alive(entity))
    }

    /// Makes a predicted ghost an ordinary replica.
    fn release(&mut self, world: &mut World<S>, ghost: GhostId) -> Outcome {
        let Some(row) = replicas(world).entity(ghost).and_then(|it| self.members.row_of(it)) else {
            return Ok(());
        };
        let entity = self.members[row].entity;
        self.remove_member(world, row);
        self.progress.must_replay = true;
        world.resource_mut::<Ledger>().touch(entity);
        self.applier.update(world, |update| {
            Ledger::reveal(update.world, entity, false);
            update.world.remove::<Simulated>(entity);
            update.stop_predicting(number_of(ghost))
        })
    }

    fn read(&mut self, world: &mut World<S>, note: Note, bytes: &[u8]) -> Outcome {
        let Note { entity, tick, change } = note;
        let row = self.members.row_of(entity);
        let is_member = row.is_some();
        let drawing = |kind| self.setup.drawings.iter().position(|drawing| drawing.kind == kind);
        match change {
            Change::Arrived if let Some(ghost) = row.and_then(|row| self.members[row].ghost) => {
                self.applier.update(world, |update| update.drop_guesses(ghost));
            }
            Change::Arrived => {
                let ghost = world.get::<GhostId>(entity);
                if !is_member && ghost.is_none_or(|ghost| !self.progress.joining.contains(ghost)) {
                    self.scene.schedule(entity, tick, true);
                }
            }
            Change::Left { is_destroyed } => {
                let hidden = world.resource_mut::<Ledger>().hidden.remove(&entity);
                if is_member && hidden.is_none_or(|hidden| hidden.tick > tick) {
                    // It took part in ticks that the server ran without it.
                    self.progress.must_replay = true;
                    self.progress.was_wrong |= is_destroyed && tick <= self.progress.tick;
                }
                self.scene.schedule(entity, tick, false);
                let all = &mut world.resource_mut::<Samples>().by_type;
                all.iter_mut().for_each(|tracks| tracks.end(entity, tick));
            }
            Change::Value { kind, bytes: range } => {
                let Some(at) = drawing(kind) else { return Ok(()) };
                let mut all = std::mem::take(&mut world.resource_mut::<Samples>().by_type);
                let result = (self.setup.drawings[at].sample)(
                    &mut *all[at],
                    (entity, tick),
                    (&self.applier.codec, &bytes[range]),
                    &|id| replicas(world).entity(GhostId(id)),
                    &|tick| self.progress.arrivals.may_be_lost(tick),
                );
                world.resource_mut::<Samples>().by_type = all;
                return result;
            }
            Change::Removed { kind } => {
                let all = &mut world.resource_mut::<Samples>().by_type;
                drawing(kind).into_iter().for_each(|at| all[at].end(entity, tick));
            }
            Change::Disabled(is_disabled) => Ledger::follow_disabled(world, entity, is_disabled),
            Change::LinkRefused => {
                world.resource_mut::<Ledger>().touch(entity);
                self.progress.must_replay = true;
            }
        }
        Ok(())
    }

    /// Whether the server's copy of the predicted ghosts is still that of `tick`. A part of a later one may be in.
    fn is_copy_of(&self, world: &World<S>, tick: u64) -> bool {
        let members = self.members.iter().filter_map(|(_, member)| member.ghost);
        let ghosts = members.chain(self.progress.joining.iter().copied().map(number_of));
        let mut parts =
            ghosts.filter_map(|it| replicas(world).ghosts.get(&it)).flat_map(|it| &it.parts);
        parts.all(|part| part.tick <= tick || !self.applier.protocol.kinds[part.kind].is_predicted)
    }

    fn confirm(&mut self, world: &mut World<S>, tick: u64) -> Outcome {
        for ghost in std::mem::take(&mut self.progress.joining) {
            self.admit(world, ghost);
        }
        let is_predicted = tick <= self.progress.tick;
        if !is_predicted {
            // The server is ahead. Local types go on from what they are now.
            (self.progress.tick, self.progress.must_replay) = (tick, true);
            self.record(world, tick);
        }
        self.progress.confirmed = tick;

        let mut was_wrong = self.settle_spawns(world, tick);
        let mut at = At { members: &self.members, tick, scratch: &mut self.scratch };
        for history in &mut self.setup.histories {
            was_wrong |= history.confirm(world, &self.applier.protocol, &mut at)?;
        }
        self.members.iter_mut().for_each(|member| member.is_new = false);
        self.progress.must_replay |= was_wrong;
        self.progress.was_wrong |= was_wrong && is_predicted;
        world.resource_mut::<Ledger>().fired.retain(|(key, _)| key.tick > tick);
        Ok(())
    }

    fn admit(&mut self, world: &mut World<S>, ghost: GhostId) {
        let replica = world.resource_mut::<Client>().replicas.ghosts.get_mut(&number_of(ghost));
        let Some(replica) = replica.filter(|replica| !replica.is_predicted) else { return };
        replica.is_predicted = true;
        let Some(entity) = replica.entity.filter(|&entity| world.is_alive(entity)) else { return };
        let row = self.add_member(world, entity);
        (self.members[row].ghost, self.members[row].is_new) = (Some(number_of(ghost)), true);
        self.progress.must_replay = true;
        world.batch(REPLICATED, |world| {
            Ledger::reveal(world, entity, false);
            _ = world.insert(entity, Simulated);
        });
    }

    /// Ends the predicted spawns up to `tick` that the server has not made. Returns whether any member was there in
    /// that tick and should not have been, or the other way round.
    fn settle_spawns(&mut self, world: &mut World<S>, tick: u64) -> bool {
        let mut was_wrong = false;
        for row in self.members.rows() {
            let Some(member) = self.members.get(row) else { continue };
            if member.key.is_some_and(|key| key.tick > tick) {
                continue;
            }
            let ledger = world.resource_mut::<Ledger>();
            self.members[row].key.take().map(|key| ledger.keyed.remove(&key));
            let is_gone = ledger.hidden.get(&member.entity).is_some_and(|it| it.tick <= tick);
            was_wrong |= is_gone == member.ghost.is_some();
            if member.ghost.is_none() {
                world.batch(REPLAYED, |world| world.despawn(member.entity));
            }
        }
        self.forget_dead(world);
        was_wrong
    }
}
