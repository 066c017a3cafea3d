//! Angles and rotations.

use std::f64::consts::{SQRT_2, TAU};

use serde::{Deserialize, Serialize};

use super::WireForm;

/// An angle in radians, in two bytes. It comes back between -π and π, within 0.003°. NaN and infinity count as 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Angle([u8; 2]);

const ANGLE_STEPS: f64 = 65536.0;

impl WireForm<f32> for Angle {
    fn encode(radians: &f32) -> Self {
        let steps = (f64::from(*radians) / TAU).fract() * ANGLE_STEPS;
        // Cutting off the high bits wraps it around the circle.
        Self((steps.round() as i32 as i16).to_le_bytes())
    }

    fn decode(&self) -> f32 {
        (f64::from(i16::from_le_bytes(self.0)) / ANGLE_STEPS * TAU) as f32
    }
}

/// A unit quaternion `[x, y, z, w]` in four bytes, within 0.3°: its three smallest parts, and which is left out.
///
/// It may come back negated, which is the same rotation. One of another length is normalised, and one that cannot
/// be counts as no rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "RotationBytes", into = "RotationBytes")]
pub struct Rotation(u32);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct RotationBytes([u8; 4]);

/// Each part that is kept has ten bits. It is at most 1/√2 in size, which is this many steps from zero.
const PART_STEPS: f64 = 511.0;
/// More than rounding can change a part by.
const ROUNDING: f64 = 0.01;

impl Rotation {
    fn leaving_out(left_out: usize, unit: [f64; 4]) -> Self {
        let scale = (SQRT_2 * PART_STEPS).copysign(unit[left_out]);
        let kept = (0..4).filter(|&at| at != left_out);
        let steps =
            kept.map(|at| (unit[at] * scale).round().clamp(-PART_STEPS, PART_STEPS) + PART_STEPS);
        Self(steps.fold(left_out as u32, |bits, steps| bits << 10 | steps as u32))
    }

    /// The parts that are kept, and the square of the other.
    fn parts(self) -> ([f64; 3], f64) {
        let part =
            |shift: u32| (f64::from(self.0 >> shift & 1023) - PART_STEPS) / (SQRT_2 * PART_STEPS);
        let kept = [20, 10, 0].map(part);
        (kept, 1.0 - kept.iter().map(|part| part * part).sum::<f64>())
    }
}

impl WireForm<[f32; 4]> for Rotation {
    fn encode(quaternion: &[f32; 4]) -> Self {
        let parts = quaternion.map(f64::from);
        let length = parts.iter().map(|part| part * part).sum::<f64>().sqrt();
        let unit =
            if length.is_normal() { parts.map(|part| part / length) } else { [0.0, 0.0, 0.0, 1.0] };
        let largest =
            (1..4).fold(0, |best, at| if unit[at].abs() > unit[best].abs() { at } else { best });
        // Rounding can make another part the largest. Such a value must still be encoded as it was before.
        let rivals =
            (0..4).filter(|&at| at != largest && unit[at].abs() > unit[largest].abs() - ROUNDING);
        let exact =
            rivals.map(|at| Self::leaving_out(at, unit)).find(|form| form.decode() == *quaternion);
        exact.unwrap_or_else(|| Self::leaving_out(largest, unit))
    }

    fn decode(&self) -> [f32; 4] {
        let (([a, b, c], square), left_out) = (self.parts(), (self.0 >> 30) as usize);
        let mut parts = [a, b, c, square.sqrt()];
        parts[left_out..].rotate_right(1);
        parts.map(|part| part as f32)
    }
}

impl From<Rotation> for RotationBytes {
    fn from(rotation: Rotation) -> Self {
        Self(rotation.0.to_le_bytes())
    }
}

impl TryFrom<RotationBytes> for Rotation {
    type Error = &'static str;

    fn try_from(RotationBytes(bytes): RotationBytes) -> Result<Self, Self::Error> {
        let rotation = Self(u32::from_le_bytes(bytes));
        (rotation.parts().1 >= 0.0).then_some(rotation).ok_or("a rotation is no unit quaternion")
    }
}
