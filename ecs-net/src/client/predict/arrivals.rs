//! Which ticks have arrived whole.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::client::journal::Landed;
use crate::wire::Receipt;

/// How many ticks may wait for a batch or a piece, and how many losses are remembered.
const MAX_WAITING: usize = 256;
const MAX_LOSSES: usize = 32;
/// A tick of more packets than this is never complete. That is about 9 MB of changes to predicted ghosts.
const MAX_PIECES: u64 = 8192;

/// What has arrived of one tick's predicted values.
struct Pieces {
    tick: u64,
    announced: u64,
    /// One bit for each.
    seen: SmallVec<[u64; 1]>,
    count: Option<u64>,
}

#[derive(Default)]
pub(super) struct Arrivals {
    /// By tick.
    waiting: VecDeque<Pieces>,
    /// The highest number of a packet so far, and its tick.
    newest: Option<(u64, u64)>,
    /// The ticks of which a packet may be missing.
    losses: VecDeque<RangeInclusive<u64>>,
    /// A tick, and the last batch before it.
    last_batch: (u64, u64),
    /// Those since the clock last looked.
    pub(super) receipts: Vec<Receipt>,
}

impl Arrivals {
    pub(super) fn add(&mut self, Landed { number, tick, header }: Landed) {
        if self.newest.is_none_or(|(newest, _)| newest < number)
            && let Some((before, since)) = self.newest.replace((number, tick))
            && number - before > 1
        {
            self.losses.truncate(MAX_LOSSES);
            self.losses.push_front(since..=tick);
        }
        let Some(header) = header.filter(|header| header.piece < MAX_PIECES) else { return };
        self.last_batch = self.last_batch.max((tick, header.last_batch));
        self.receipts.extend(header.receipt.filter(|_| self.receipts.len() < MAX_WAITING));

        let at = self.waiting.partition_point(|other| other.tick < tick);
        if self.waiting.get(at).is_none_or(|other| other.tick != tick) {
            let (announced, seen) = (header.announced, SmallVec::new());
            self.waiting.insert(at, Pieces { tick, announced, seen, count: None });
        }
        let (Pieces { seen, count, .. }, word) =
            (&mut self.waiting[at], header.piece as usize / 64);
        seen.resize(seen.len().max(word + 1), 0);
        seen[word] |= 1 << (header.piece % 64);
        *count = count.or(header.is_last.then_some(header.piece + 1));
        if self.waiting.len() > MAX_WAITING {
            self.waiting.pop_front();
        }
    }

    /// The newest tick that has all its pieces and follows the batch `announced`. It and all before it are forgotten.
    pub(super) fn take_complete(&mut self, announced: u64) -> Option<u64> {
        let at = self.waiting.iter().rposition(|pieces| {
            let seen = pieces.seen.iter().map(|word| u64::from(word.count_ones())).sum();
            pieces.announced == announced && pieces.count == Some(seen)
        })?;
        self.waiting.drain(..=at).next_back().map(|pieces| pieces.tick)
    }

    pub(super) fn may_be_lost(&self, tick: u64) -> bool {
        self.losses.iter().any(|ticks| ticks.contains(&tick))
    }

    /// The tick up to which the client has every despawn and link, if the last batch that it has is of `applied`.
    pub(super) fn structure_tick(&self, applied: u64) -> u64 {
        let (tick, last_batch) = self.last_batch;
        if last_batch <= applied { applied.max(tick.saturating_sub(1)) } else { applied }
    }
}
