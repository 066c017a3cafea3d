//! A workload that has been set up, and its measurement.

use std::hint::black_box;
use std::time::Instant;

use super::Measure;
use crate::heap::Meter;

trait Subject {
    fn run(&mut self) -> u64;
    fn check(&mut self) -> u64;
}

impl<T, R: FnMut(&mut T) -> u64, C: FnMut(&mut T) -> u64> Subject for (T, R, C) {
    fn run(&mut self) -> u64 {
        self.1(black_box(&mut self.0))
    }

    fn check(&mut self) -> u64 {
        self.2(&mut self.0)
    }
}

/// One library's world, ready for one workload.
pub struct Trial {
    subject: Box<dyn Subject>,
    operations: usize,
    read: u64,
}

/// The outcome of a [`Trial`].
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Nanoseconds or bytes per operation.
    pub cost: f64,
    /// A digest of what was read and of the final world. Every library must give the same.
    pub checksum: u64,
}

impl Trial {
    /// `run` is the measured work and digests what it reads; `check` digests the state afterwards.
    pub(crate) fn new<T: 'static>(
        operations: usize,
        state: T,
        run: impl FnMut(&mut T) -> u64 + 'static,
        check: impl FnMut(&mut T) -> u64 + 'static,
    ) -> Self {
        Self { subject: Box::new((state, run, check)), operations, read: 0 }
    }

    /// The number of operations in a pass. For iteration, that is the matching entities.
    pub fn operations(&self) -> usize {
        self.operations
    }

    /// Does one pass.
    #[inline(never)]
    pub fn run(&mut self) {
        self.read = self.read.wrapping_add(self.subject.run());
    }

    pub(crate) fn sample(&mut self, measure: Measure, meter: Meter) -> Sample {
        let total = match measure {
            Measure::Once => self.time(1),
            Measure::Passes(passes) | Measure::Kept(passes) => {
                self.run();
                self.time(passes)
            }
            Measure::Heap => meter(&mut || self.run()) as f64,
        };
        let checksum = self.subject.check().wrapping_add(self.read);
        Sample { cost: total / self.operations as f64, checksum }
    }

    fn time(&mut self, passes: usize) -> f64 {
        let start = Instant::now();
        (0..passes).for_each(|_| self.run());
        start.elapsed().as_nanos() as f64 / passes as f64
    }
}

/// Scrambles `words`, so that a wrapping sum of digests ignores their order and little else.
pub(crate) fn digest(words: impl IntoIterator<Item = u32>) -> u64 {
    words.into_iter().fold(1, |state: u64, word| {
        let product = (state ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ (product >> 29)
    })
}
