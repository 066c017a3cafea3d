//! What follows a change before its call returns: hooks, despawns, and the commands of hooks.

use alloc::sync::Arc;

use super::chain::Chain;
use crate::registry::Schema;
use crate::report::FailedSystem;
use crate::support::on_unwind;
use crate::world::{Cause, World};

impl<S: Schema> World<S> {
    /// Makes a change, and settles it. `owned` says whether an owner takes part.
    #[inline(always)]
    pub(in crate::world) fn change<R>(
        &mut self,
        owned: bool,
        cause: Cause,
        change: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let hooked = self.hooks.exist();
        if hooked {
            self.hooks.begin(cause);
        }
        let settled_change = |world: &mut Self| {
            let result = change(world);
            if (hooked && world.hooks.have_work())
                || ((hooked || owned) && !world.victims.is_empty())
            {
                world.settle();
            }
            result
        };
        on_unwind(self, settled_change, Self::abandon_change)
    }

    /// Runs `work`, and no hook. If `owned`, the world is flagged as inconsistent meanwhile, to refuse saves.
    #[inline(always)]
    pub(crate) fn midway<R>(&mut self, owned: bool, work: impl FnOnce(&mut Self) -> R) -> R {
        if !owned {
            return work(self);
        }
        let outer = core::mem::replace(&mut self.is_midway, true);
        let result = on_unwind(self, work, |world| world.is_midway = outer);
        self.is_midway = outer;
        result
    }

    /// Runs `work`, which changes only entities that the enclosing call has spawned. No despawn or hook runs until
    /// that call settles, and hooks hear only of the values that the entities end up with.
    #[inline]
    pub(in crate::world) fn assemble<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        debug_assert!(!self.is_assembling, "nothing that could spawn runs meanwhile");
        self.is_assembling = true;
        let result = on_unwind(self, work, |world| world.is_assembling = false);
        self.is_assembling = false;
        result
    }

    /// Drops what a call that panicked had left to do, so that no later call does it.
    #[cold]
    fn abandon_change(&mut self) {
        self.victims.clear();
        self.hooks.waiting.clear();
        self.hooks.unmet.clear();
        self.hooks.queued = Default::default();
    }

    #[inline(never)]
    fn settle(&mut self) {
        if self.is_assembling {
            return;
        }
        // An owner may ask for more victims while it tidies up.
        while !self.victims.is_empty() {
            self.run_waiting_hooks();
            self.despawn_victims();
        }
        if self.hooks.batch_cause().is_none() {
            self.run_waiting_hooks();
        }
        if !self.hooks.is_nested() && !self.hooks.queued.commands.is_empty() {
            // They are the game's own calls, even if a copy from another world has set them off.
            self.resume_required(|world| world.nested(None, Self::apply_hook_commands));
        }
    }

    /// Commands queued meanwhile wait for the next pass of the loop, so a chain of hooks does not recurse.
    fn apply_hook_commands(&mut self) {
        let mut chain = Chain::default();
        while !self.hooks.queued.commands.is_empty() {
            let mut queued = core::mem::take(&mut self.hooks.queued);
            match chain.step(queued.calls, self.chain_limit) {
                Ok(()) => queued.commands.apply(self, "a hook"),
                Err(runaway) => {
                    let (system, error) = (queued.last_hook, runaway.into());
                    self.report.add_error(FailedSystem { system, error });
                }
            }
        }
    }

    /// Runs `work`, leaving the commands that its hooks queue for the caller to apply.
    pub(in crate::world) fn nested<R>(
        &mut self,
        cause: Option<Cause>,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        if !self.hooks.exist() {
            return work(self);
        }
        let (token, outer) =
            (Arc::new(()), (self.hooks.enclosing.clone(), self.hooks.enclosing_cause));
        let leave =
            |world: &mut Self| (world.hooks.enclosing, world.hooks.enclosing_cause) = outer.clone();
        (self.hooks.enclosing, self.hooks.enclosing_cause) = (Arc::downgrade(&token), cause);
        let result = on_unwind(self, work, leave);
        leave(self);
        result
    }
}
