//! Running systems on rayon's threads, each after all the earlier ones that it conflicts with.
//!
//! Soundness rests on that order, since each is given a part of one [`Lease`].

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::AcqRel;

use super::lease::Share;
use super::{Access, Lease};
use crate::registry::Schema;
use crate::world::World;

struct Member {
    /// Those of a system and of its conditions.
    accesses: Vec<Arc<Access>>,
    /// The later members that conflict with it or are ordered after it.
    followers: Vec<usize>,
    /// How many members it follows.
    leaders: usize,
}

/// Systems, and which of them wait for which.
#[derive(Default)]
pub(crate) struct Waits {
    members: Vec<Member>,
    /// The owned components that any member writes.
    busy: Vec<usize>,
    /// Whether some member does not follow the one before it.
    can_overlap: bool,
}

impl Waits {
    /// Adds a member. It waits for those that it conflicts with, and for those that it `is_ordered_after`.
    pub(crate) fn push(
        &mut self,
        accesses: Vec<Arc<Access>>,
        is_ordered_after: impl Fn(usize) -> bool,
    ) {
        let conflicts =
            |theirs: &Arc<Access>| accesses.iter().any(|ours| ours.conflicts_with(theirs));
        let leads =
            |&at: &usize| is_ordered_after(at) || self.members[at].accesses.iter().any(conflicts);
        // All are found before any is noted, so that a panic leaves no stray follower.
        let position = self.members.len();
        let leaders: Vec<_> = (0..position).filter(leads).collect();
        leaders.iter().for_each(|&at| self.members[at].followers.push(position));
        self.can_overlap |= leaders.last().copied() != position.checked_sub(1);
        self.busy.extend(accesses.iter().flat_map(|access| &access.busy));
        self.members.push(Member { accesses, followers: Vec::new(), leaders: leaders.len() });
    }

    pub(crate) fn can_overlap(&self) -> bool {
        self.can_overlap
    }

    /// Calls `work` once with the position and the lease of each member. The first has `tick`, and each
    /// other the next.
    pub(crate) fn run<S: Schema>(
        &self,
        world: &mut World<S>,
        tick: u64,
        work: &(dyn Fn(usize, Lease<'_, S>) + Sync),
    ) {
        let whole = Lease::whole(world, tick);
        let work = |at: usize| {
            work(
                at,
                whole.split(at, Share { allowed: &self.members[at].accesses, busy: &self.busy }),
            )
        };
        let waiting_for = self.members.iter().map(|member| member.leaders.into()).collect();
        Run { members: &self.members, waiting_for, work: &work }.finish();
    }
}

/// Not generic, so that rayon's machinery is compiled once and not for each world.
struct Run<'a> {
    members: &'a [Member],
    /// By member, how many of its leaders have yet to finish.
    waiting_for: Vec<AtomicUsize>,
    work: &'a (dyn Fn(usize) + Sync),
}

impl Run<'_> {
    fn finish(&self) {
        let mut ready = (0..self.members.len()).filter(|&at| self.members[at].leaders == 0);
        rayon::in_place_scope(|scope| self.start(scope, &mut ready));
    }

    /// Runs the members of `ready`, and each follower that then has nothing to wait for. One of them
    /// stays on this thread each time.
    fn start<'s>(&'s self, scope: &rayon::Scope<'s>, ready: &mut dyn Iterator<Item = usize>) {
        let mut next = self.share_out(scope, ready);
        while let Some(at) = next {
            (self.work)(at);
            let is_freed = |&at: &usize| self.waiting_for[at].fetch_sub(1, AcqRel) == 1;
            let mut freed = self.members[at].followers.iter().copied().filter(is_freed);
            next = self.share_out(scope, &mut freed);
        }
    }

    /// Spawns all but the first, which it returns.
    fn share_out<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        ready: &mut dyn Iterator<Item = usize>,
    ) -> Option<usize> {
        let first = ready.next();
        for at in ready {
            scope.spawn(move |scope| self.start(scope, &mut [at].into_iter()));
        }
        first
    }
}
