//! Keeping a journal for a page, in a world whose game keeps none.

use ecs_core::World;
use ecs_core::inspect::WorldInspect;
use ecs_core::reflect::Reflectable;

const RECORDS: usize = 1 << 16;
/// Making this many records takes about half a millisecond.
const HEAVY_FRAME: u64 = 10_000;
/// A level that is being built is no reason to give up.
const MAX_HEAVY_FRAMES: u32 = 3;

#[derive(Default)]
pub(crate) struct Keeper {
    is_ours: bool,
    /// The journal's total at the last call.
    total: u64,
    /// How many there have been in a row.
    heavy_frames: u32,
}

impl Keeper {
    /// Call it once a frame. It starts a journal if there is none, as in a world that has taken another's place, and
    /// stops its own for good if that slows the game down. Returns whether it has started one.
    pub(crate) fn keep<S: Reflectable>(&mut self, world: &mut World<S>) -> bool {
        if self.heavy_frames == MAX_HEAVY_FRAMES {
            return false;
        }
        let Some(total) = world.journal().map(|journal| journal.total()) else {
            world.start_journal(RECORDS);
            *self = Self { is_ours: true, ..Self::default() };
            return true;
        };
        let is_heavy = self.is_ours && total.saturating_sub(self.total) > HEAVY_FRAME;
        (self.total, self.heavy_frames) = (total, if is_heavy { self.heavy_frames + 1 } else { 0 });
        if self.heavy_frames == MAX_HEAVY_FRAMES {
            self.stop(world);
        }
        false
    }

    pub(crate) fn stop<S: Reflectable>(&mut self, world: &mut World<S>) {
        if std::mem::take(&mut self.is_ours) {
            world.stop_journal();
        }
    }
}
