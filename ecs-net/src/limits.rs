//! Budgets, and bounds on what a peer can make the other do.

/// The budgets and bounds of a server or a client. Set them with [`Protocol::limits`](crate::Protocol::limits),
/// and give both sides the same sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most that the server sends a connection in one tick, resends included, unless
    /// [set for it](crate::Server::set_budget); 16,384 by default, and at least 128.
    pub bytes_per_tick: usize,
    /// How many ghosts may appear on a client in one tick; no limit by default.
    pub max_spawns_per_tick: usize,
    /// The largest component, resource or server message; 4 MiB by default.
    pub max_value_bytes: usize,
    /// The largest message from a client; 16 KiB by default.
    pub max_message_bytes: usize,
    /// How many messages a client may send per server tick, on average, and as many unreliable ones; 16 by default.
    pub messages_per_tick: usize,
    /// How many are delivered at once after a pause; 512 by default. Any more wait their turn. Keep it at least
    /// `messages_per_tick`, which it otherwise caps.
    pub message_burst: usize,
    /// How many bytes of messages may wait for one peer, and from one client; 8 MiB by default.
    pub max_queued_bytes: usize,
    /// How many reliable bytes the server sends ahead of a client's acknowledgement; 1 MiB by default.
    pub max_unacknowledged_bytes: usize,
    /// How many bytes of values a client keeps until the spawns that they follow are in; 8 MiB by default. Any more
    /// count as lost.
    pub max_held_bytes: usize,
    /// How many server ticks a client may take to greet or acknowledge; 600 by default.
    pub timeout_ticks: u64,
    /// The largest batch, which has all of a tick's link changes; 32 MiB by default.
    pub max_batch_bytes: usize,
    /// How many ghosts a client accepts; 2,097,152 by default.
    pub max_ghosts: usize,
    /// How many bytes of values, as sent, a client holds in all; 256 MiB by default.
    pub max_world_bytes: usize,
    /// How deep a value may nest; 64 by default.
    pub max_depth: usize,
    /// How many list elements that take no bytes, such as `()`, one value may have; 4,096 by default.
    pub max_empty_values: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            bytes_per_tick: 16 << 10,
            max_spawns_per_tick: usize::MAX,
            max_value_bytes: 4 << 20,
            max_message_bytes: 16 << 10,
            messages_per_tick: 16,
            message_burst: 512,
            max_queued_bytes: 8 << 20,
            max_unacknowledged_bytes: 1 << 20,
            max_held_bytes: 8 << 20,
            timeout_ticks: 600,
            max_batch_bytes: 32 << 20,
            max_ghosts: 1 << 21,
            max_world_bytes: 256 << 20,
            max_depth: 64,
            max_empty_values: 4096,
        }
    }
}

impl Limits {
    pub(crate) fn codec(&self) -> ecs_core::ext::WireCodec {
        let mut limits = ecs_core::save::Limits::default();
        (limits.max_depth, limits.max_empty_values) = (self.max_depth, self.max_empty_values);
        ecs_core::ext::WireCodec::new(limits)
    }
}
