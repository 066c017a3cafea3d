//! Noticing that a world has been restored or loaded.

/// Kept beside ids or ticks, which lose their meaning when the world is restored or loaded.
///
/// Its calls take the count from `WorldExt::rewinds`, and not the world, which it may itself be a part of.
#[derive(Default)]
pub(crate) struct RewindWatch {
    seen: u64,
}

impl RewindWatch {
    /// Whether there has been a restore or a load since the last [`notice`](Self::notice).
    pub(crate) fn is_behind(&self, rewinds: u64) -> bool {
        self.seen != rewinds
    }

    /// As [`is_behind`](Self::is_behind), and catches up.
    pub(crate) fn notice(&mut self, rewinds: u64) -> bool {
        let is_rewound = self.is_behind(rewinds);
        self.seen = rewinds;
        is_rewound
    }
}
