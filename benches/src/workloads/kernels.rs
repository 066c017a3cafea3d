//! The work on one entity, the same for every library.

use crate::{Health, Pos, Status, Vel, advance};

pub(crate) const STATUS: Status = Status(3);

#[inline]
pub(crate) fn heal(health: &mut Health) {
    health.0 += 0.5;
}

#[inline]
pub(crate) fn burn(health: &mut Health, status: &Status) {
    health.0 -= status.0 as f32;
}

/// An integer, so that sums are exact in any order.
#[inline]
pub(crate) fn read(pos: &Pos) -> u64 {
    pos.0[0].to_bits().into()
}

#[inline]
pub(crate) fn place(parent: Option<&Pos>, offset: &Vel) -> Pos {
    let mut pos = parent.copied().unwrap_or_default();
    advance(&mut pos.0, offset);
    pos
}

/// Never inlined, so that all run the same instructions and only the sharing of work differs.
#[inline(never)]
pub(crate) fn heavy(pos: &mut Pos, vel: &Vel) {
    let mut value = pos.0[0];
    for _ in 0..64 {
        value = (value * value + vel.0[0]).sqrt();
    }
    pos.0[1] += value;
}

#[cfg(feature = "peers")]
#[inline]
pub(crate) fn advance_all(positions: &mut [Pos], velocities: &[Vel]) {
    positions.iter_mut().zip(velocities).for_each(|(pos, vel)| advance(&mut pos.0, vel));
}
