//! Taking the predicted part of the world back to the confirmed tick.

use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;

use super::Predictor;
use super::history::{At, Unlinker, replicas};
use crate::GhostId;
use crate::prediction::HasNetcode;
use crate::prediction::parts::Ledger;
use crate::wire::number_of;

/// One for each predicted link type.
pub(super) struct Unlinkers<S: Schema>(pub(super) Vec<Unlinker<S>>);

impl<S: Schema> Default for Unlinkers<S> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// What a predicted despawn does. The ghost loses its predicted links, as it does on the server.
pub(super) fn hide_despawned<S: HasNetcode>(world: &mut World<S>, entity: Entity) -> bool {
    let is_new = Ledger::hide(world, entity);
    let unlinker = |world: &World<S>, at| world.extension::<Unlinkers<S>>()?.0.get(at).copied();
    for at in (0..).take_while(|_| is_new) {
        let Some(unlink) = unlinker(world, at) else { break };
        unlink(world, entity);
        world.resource_mut::<Ledger>().touch(entity);
    }
    is_new
}

impl<S: HasNetcode> Predictor<S> {
    pub(super) fn record(&mut self, world: &mut World<S>, tick: u64) {
        let mut at = At { members: &self.members, tick, scratch: &mut self.scratch };
        self.setup.histories.iter_mut().for_each(|history| history.record(world, &mut at));
    }

    /// The last tick of which the client has all that the server did: to predicted ghosts, and to the links and lives
    /// of others.
    fn settled_tick(&self, world: &World<S>) -> u64 {
        let structure = self.progress.arrivals.structure_tick(replicas(world).held.last_batch);
        structure.min(self.progress.confirmed)
    }

    /// Looks for reasons to replay that no confirmed tick shows.
    pub(super) fn check(&mut self, world: &mut World<S>) {
        let settled = self.settled_tick(world);
        self.mend_touched(world, settled);
        let ledger = world.resource_mut::<Ledger>();
        ledger.touched.retain(|_, tick| *tick > settled);
        let has_survivor = (ledger.hidden.iter()).any(|(&entity, hidden)| {
            hidden.tick <= settled && self.members.row_of(entity).is_none()
        });
        self.progress.must_replay |= has_survivor;
        self.progress.was_wrong |= has_survivor;

        let mut at =
            At { members: &self.members, tick: self.progress.tick, scratch: &mut self.scratch };
        for history in &mut self.setup.histories {
            self.progress.must_replay |= history.check(world, &mut at);
        }
    }

    /// Gives the server's links back to the ghosts that are not predicted, and were last touched by the tick `until`.
    fn mend_touched(&mut self, world: &mut World<S>, until: u64) {
        let touched = world.resource::<Ledger>().touched.iter();
        let due =
            touched.filter(|&(&it, &tick)| tick <= until && self.members.row_of(it).is_none());
        let mut ghosts =
            Vec::from_iter(due.filter_map(|(&it, _)| world.get::<GhostId>(it).copied()));
        if !ghosts.is_empty() {
            ghosts.sort_unstable();
            // Each part was checked as it arrived.
            _ = self.applier.update(world, |update| {
                ghosts.into_iter().for_each(|ghost| update.mend_links(number_of(ghost)));
                update.refresh()
            });
        }
    }

    pub(super) fn restore(&mut self, world: &mut World<S>) {
        let (tick, settled) = (self.progress.confirmed, self.settled_tick(world));
        world.resource_mut::<Ledger>().begin_tick(tick, true);
        for (_, member) in self.members.iter() {
            // A spawn of a later tick keeps its entity, in the hope that the replay makes it again.
            Ledger::reveal(world, member.entity, true);
            if member.key.is_some() {
                Ledger::hide(world, member.entity);
            }
        }
        // The despawn of another ghost may still be on its way, in a batch that the confirmed tick does not wait for.
        let hidden = world.resource::<Ledger>().hidden.iter();
        let others = hidden.filter(|&(&entity, hidden)| {
            self.members.row_of(entity).is_none() && (hidden.tick > tick || hidden.tick <= settled)
        });
        self.revealed.extend(others.map(|(&entity, _)| entity));
        self.revealed.sort_unstable();
        self.revealed.drain(..).for_each(|entity| Ledger::reveal(world, entity, false));

        self.cut_links(world);
        self.mend_touched(world, u64::MAX);
        // The server's copy of others may be of a later tick, and have links to members that those do not have yet.
        self.cut_links(world);
        let mut at = At { members: &self.members, tick, scratch: &mut self.scratch };
        world.__without_required(|world| {
            self.setup.histories.iter_mut().for_each(|history| history.restore(world, &mut at));
        });
    }

    fn cut_links(&mut self, world: &mut World<S>) {
        let tick = self.progress.confirmed;
        let mut at = At { members: &self.members, tick, scratch: &mut self.scratch };
        self.setup.histories.iter_mut().for_each(|history| history.cut(world, &mut at));
    }

    /// A ghost can arrive before the tick of its spawn is confirmed. A replay then gives it the client's bundle again.
    pub(super) fn mend_takeovers(&mut self, world: &mut World<S>) {
        for ghost in self.members.iter().filter_map(|(_, member)| member.key.and(member.ghost)) {
            // Each part was checked as it arrived.
            _ = self.applier.update(world, |update| update.overwrite_guesses(ghost));
        }
    }

    /// Ends the predicted spawns that a replay has not made again.
    pub(super) fn drop_unborn(&mut self, world: &mut World<S>) {
        for (_, member) in self.members.iter().filter(|(_, member)| member.ghost.is_none()) {
            let hidden = world.resource::<Ledger>().hidden.get(&member.entity);
            if hidden.zip(member.key).is_some_and(|(hidden, key)| hidden.tick < key.tick) {
                world.despawn(member.entity);
            }
        }
        self.forget_dead(world);
    }
}
