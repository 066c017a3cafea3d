//! Frames: counting them, pausing, and the ring of snapshots to go back through.

use std::collections::VecDeque;

use ecs_core::inspect::WorldInspect;
use ecs_core::reflect::Reflectable;
use ecs_core::{Restorable, Schema, Snapshot, World, WorldError};

use crate::request::Outcome;

/// The state at the end of each of the latest frames. Its functions stand for the bound `Restorable`, which a game
/// without a ring need not meet.
pub(crate) struct Ring<S: Schema> {
    /// By ascending frame.
    frames: VecDeque<(u64, Snapshot<S>)>,
    capacity: usize,
    /// Reuses the memory of the second argument.
    take: fn(&World<S>, Option<Snapshot<S>>) -> Snapshot<S>,
    restore: fn(&mut World<S>, &Snapshot<S>) -> Result<(), WorldError>,
}

impl<S: Restorable> Ring<S> {
    pub(crate) fn new(capacity: usize) -> Self {
        let take = |world: &World<S>, spare| match spare {
            Some(mut snapshot) => {
                world.snapshot_into(&mut snapshot);
                snapshot
            }
            None => world.snapshot(),
        };
        Self { frames: VecDeque::new(), capacity, take, restore: World::restore }
    }
}

impl<S: Schema> Ring<S> {
    /// Makes the world as it is the latest frame, and keeps `earlier` ones before it.
    fn record(&mut self, world: &World<S>, frame: u64, earlier: usize) {
        let mut spare = None;
        while let Some((_, undone)) = self.frames.pop_back_if(|last| last.0 >= frame) {
            spare = Some(undone);
        }
        while self.frames.len() > earlier {
            spare = self.frames.pop_front().map(|(_, oldest)| oldest);
        }
        self.frames.push_back((frame, (self.take)(world, spare)));
    }
}

pub(crate) struct Clock<S: Schema> {
    /// How many frames the world has had.
    pub(crate) frame: u64,
    pub(crate) is_paused: bool,
    /// Whether one frame is to run in spite of the pause.
    pub(crate) is_stepping: bool,
    ring: Option<Ring<S>>,
    /// Each time that the game has gone on from the past: how many records the journal had, and the frame. Both ascend.
    branches: Vec<(u64, u64)>,
}

impl<S: Reflectable> Clock<S> {
    pub(crate) fn new(ring: Option<Ring<S>>) -> Self {
        Self { frame: 0, is_paused: false, is_stepping: false, ring, branches: Vec::new() }
    }

    #[inline]
    pub(crate) fn stands_still(&self) -> bool {
        self.is_paused && !self.is_stepping
    }

    /// Begins a frame, and returns `true`, unless the game is paused. In the past, that drops the later frames.
    #[inline]
    pub(crate) fn tick(&mut self, world: &mut World<S>) -> bool {
        if self.stands_still() {
            return false;
        }
        self.is_stepping = false;
        self.branch(world);
        if let Some(ring) = &mut self.ring {
            ring.record(world, self.frame, ring.capacity - 1);
        }
        self.set_frame(world, self.frame + 1);
        true
    }

    /// Before the first frame, takes up the count of a journal that the game has kept so far.
    #[inline]
    pub(crate) fn begin(&mut self, world: &World<S>) {
        if self.frame == 0 {
            self.frame = world.journal().map_or(0, |journal| journal.frame());
        }
    }

    pub(crate) fn number_new_journal(&mut self, world: &mut World<S>) {
        self.branches.clear();
        self.set_frame(world, self.frame);
    }

    /// In the past, makes this frame the present.
    #[inline]
    pub(crate) fn branch(&mut self, world: &World<S>) {
        if self.is_in_the_past() {
            self.branches.retain(|&(_, frame)| frame < self.frame);
            self.branches.extend(world.journal().map(|journal| (journal.total(), self.frame)));
            self.ring.iter_mut().for_each(|ring| ring.frames.retain(|it| it.0 <= self.frame));
        }
    }

    fn set_frame(&mut self, world: &mut World<S>, frame: u64) {
        self.frame = frame;
        if let Some(journal) = world.journal_mut() {
            journal.set_frame(frame);
        }
    }

    /// The first and the last frame that `seek` can reach, if there is a ring.
    pub(crate) fn reach(&self) -> Option<[u64; 2]> {
        let frames = &self.ring.as_ref()?.frames;
        let [first, last] =
            [frames.front(), frames.back()].map(|it| it.map_or(self.frame, |it| it.0));
        Some([first, last.max(self.frame)])
    }

    #[inline]
    fn is_in_the_past(&self) -> bool {
        self.reach().is_some_and(|[_, last]| self.frame < last)
    }

    /// Whether going back has undone the journal's record with this number, which was made in `frame`.
    pub(crate) fn has_undone(&self, number: u64, frame: u64) -> bool {
        let next_branch = self.branches.get(self.branches.partition_point(|it| it.0 <= number));
        frame > self.frame || next_branch.is_some_and(|&(_, from)| frame > from)
    }

    pub(crate) fn snapshot(&self, frame: u64) -> Outcome<&Snapshot<S>> {
        let ring =
            self.ring.as_ref().ok_or("the game keeps no history: call `.history(frames)`")?;
        let at = ring.frames.binary_search_by_key(&frame, |it| it.0);
        Ok(&ring.frames[at.map_err(|_| format!("frame {frame} is not in the history"))?].1)
    }

    /// Pauses the game at the end of `frame`.
    pub(crate) fn seek(&mut self, world: &mut World<S>, frame: u64) -> Outcome {
        if frame != self.frame {
            self.snapshot(frame)?;
            let is_present = !self.is_in_the_past();
            let ring = self.ring.as_mut().expect("it has that frame");
            if is_present {
                ring.record(world, self.frame, ring.capacity);
            }
            (ring.restore)(world, self.snapshot(frame)?)?;
            self.set_frame(world, frame);
        }
        (self.is_paused, self.is_stepping) = (true, false);
        Ok(())
    }

    /// Lets the game go on from where it was before anyone went back.
    pub(crate) fn release(&mut self, world: &mut World<S>) {
        if let Some([_, last]) = self.reach() {
            // That fails only if the game now has a world with other relations, which then goes on as it is.
            _ = self.seek(world, last);
        }
        self.is_paused = false;
    }
}
