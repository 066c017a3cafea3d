//! The scenes, which every library plays alike.

use std::time::Duration;

use ecs_net::forms::{Fixed, Rotation, WireForm};

pub(crate) const MOVERS: usize = 1000;
pub(crate) const CHILDREN: usize = 6000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scene {
    Floats,
    Transforms,
    Quantised,
    Family,
}

impl Scene {
    pub(crate) const ALL: [Self; 4] =
        [Self::Floats, Self::Transforms, Self::Quantised, Self::Family];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Floats => "three `f32`, all changing",
            Self::Transforms => "a 40-byte transform, one coordinate changing",
            Self::Quantised => "position and rotation, quantised",
            Self::Family => "one child replaced among 6,000",
        }
    }

    /// What a tick's bytes are divided by.
    pub(crate) fn changes(self) -> usize {
        if self == Self::Family { 1 } else { MOVERS }
    }
}

/// Of one tick, or a sum.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cost {
    /// To the client.
    pub(crate) bytes: usize,
    pub(crate) server: Duration,
    pub(crate) client: Duration,
}

impl Cost {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            server: self.server + other.server,
            client: self.client + other.client,
        }
    }
}

/// A server and one client, on a link that loses and delays nothing.
pub(crate) trait Mirror {
    /// Changes the server's world, which is not timed, and runs a tick of each.
    fn play(&mut self, scene: Scene, tick: u32) -> Cost;
    /// Whether the client has as many ghosts and children as the server, and the same sums of values.
    fn is_mirrored(&mut self) -> bool;
}

pub(crate) type SentPlace = Fixed<-256, 256, 500, 3>;

/// Where a mover is. Each coordinate differs in every tick, and lies on the grid of `SentPlace`.
pub(crate) fn place(mover: usize, tick: u32) -> [f32; 3] {
    let along = |speed: f32| (mover as f32 * 0.37 + tick as f32 * speed) % 500.0 - 250.0;
    SentPlace::encode(&[0.05, 0.07, 0.11].map(along)).decode()
}

/// How it is turned, as exactly as `Rotation` can say.
pub(crate) fn turn(mover: usize, tick: u32) -> [f32; 4] {
    let angle = mover as f32 + tick as f32 * 0.05;
    let turn = glam::Quat::from_euler(glam::EulerRot::XYZ, angle, angle * 0.7, angle * 1.3);
    Rotation::encode(&turn.to_array()).decode()
}

/// Which child is replaced.
pub(crate) fn leaver(tick: u32) -> usize {
    tick as usize * 2477 % CHILDREN
}

/// Adds numbers in a way to which their order does not matter.
pub(crate) fn digest(numbers: impl Iterator<Item = f32>) -> u64 {
    numbers.map(|number| u64::from(number.to_bits())).sum()
}
