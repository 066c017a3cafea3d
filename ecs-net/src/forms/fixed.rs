//! Numbers in a range, at a step, packed bit by bit.

use std::fmt;

use serde::de::{Error, SeqAccess, Visitor};
use serde::ser::SerializeTuple;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::WireForm;

/// An `f32`, or `N` of them, from `MIN` to `MAX`, rounded to a multiple of `1 / PER_UNIT`.
///
/// Each takes as many bits as its steps need, and together they are rounded up to whole bytes. A number outside the
/// range becomes the nearer end, and NaN counts as 0. The steps cannot be finer than an `f32` tells apart, so
/// neither end may be more than 2²³ of them from zero.
///
/// ```
/// use ecs_net::forms::{Fixed, WireForm};
///
/// let health: f32 = Fixed::<0, 100, 2>::encode(&37.3).decode();
/// assert_eq!(health, 37.5);
/// ```
///
/// ```compile_fail
/// # use ecs_net::forms::{Fixed, WireForm};
/// Fixed::<5, 5, 1>::encode(&5.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "Quantization")]
pub struct Fixed<const MIN: i32, const MAX: i32, const PER_UNIT: u32, const N: usize = 1>(
    /// The steps above `MIN`.
    [u32; N],
);

impl<const MIN: i32, const MAX: i32, const PER_UNIT: u32, const N: usize>
    Fixed<MIN, MAX, PER_UNIT, N>
{
    const LOWEST: i64 = MIN as i64 * PER_UNIT as i64;
    const STEPS: u32 = {
        let highest = MAX as i64 * PER_UNIT as i64;
        assert!(
            Self::LOWEST < highest,
            "`Fixed` needs `MIN` below `MAX`, and a `PER_UNIT` above 0"
        );
        assert!(
            -(1 << 23) <= Self::LOWEST && highest <= 1 << 23,
            "the steps of this `Fixed` are finer than an `f32`: narrow its range or lower `PER_UNIT`"
        );
        (highest - Self::LOWEST) as u32
    };
    const BITS: u32 = Self::STEPS.ilog2() + 1;
    const BYTES: usize = (N * Self::BITS as usize).div_ceil(8);
}

impl<const MIN: i32, const MAX: i32, const PER_UNIT: u32, const N: usize> WireForm<[f32; N]>
    for Fixed<MIN, MAX, PER_UNIT, N>
{
    fn encode(numbers: &[f32; N]) -> Self {
        Self(numbers.map(|number| {
            let steps = (f64::from(number) * f64::from(PER_UNIT)).round() as i64;
            steps.saturating_sub(Self::LOWEST).clamp(0, Self::STEPS.into()) as u32
        }))
    }

    fn decode(&self) -> [f32; N] {
        self.0.map(|steps| ((i64::from(steps) + Self::LOWEST) as f64 / f64::from(PER_UNIT)) as f32)
    }
}

impl<const MIN: i32, const MAX: i32, const PER_UNIT: u32> WireForm<f32>
    for Fixed<MIN, MAX, PER_UNIT>
{
    fn encode(number: &f32) -> Self {
        Self::encode(&[*number])
    }

    fn decode(&self) -> f32 {
        let [number] = self.decode();
        number
    }
}

/// As a tuple of bytes, the lowest bit of the first number first.
impl<const MIN: i32, const MAX: i32, const PER_UNIT: u32, const N: usize> Serialize
    for Fixed<MIN, MAX, PER_UNIT, N>
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = serializer.serialize_tuple(Self::BYTES)?;
        let (mut numbers, mut bits, mut count) = (self.0.into_iter(), 0u64, 0);
        for _ in 0..Self::BYTES {
            while count < 8 {
                bits |= u64::from(numbers.next().unwrap_or(0)) << count;
                count += Self::BITS;
            }
            bytes.serialize_element(&(bits as u8))?;
            (bits, count) = (bits >> 8, count - 8);
        }
        bytes.end()
    }
}

impl<'de, const MIN: i32, const MAX: i32, const PER_UNIT: u32, const N: usize> Deserialize<'de>
    for Fixed<MIN, MAX, PER_UNIT, N>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(Self::BYTES, Filling(Self([0; N])))
    }
}

/// Reads into the value that it holds.
struct Filling<F>(F);

impl<'de, const MIN: i32, const MAX: i32, const PER_UNIT: u32, const N: usize> Visitor<'de>
    for Filling<Fixed<MIN, MAX, PER_UNIT, N>>
{
    type Value = Fixed<MIN, MAX, PER_UNIT, N>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", Self::Value::BYTES)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut bytes: A) -> Result<Self::Value, A::Error> {
        let (Self(mut value), width) = (self, Self::Value::BITS);
        let (mut bits, mut count) = (0u64, 0);
        for steps in &mut value.0 {
            while count < width {
                let byte: u8 =
                    bytes.next_element()?.ok_or_else(|| Error::custom("a number is cut short"))?;
                (bits, count) = (bits | u64::from(byte) << count, count + 8);
            }
            *steps = (bits & ((1 << width) - 1)) as u32;
            (bits, count) = (bits >> width, count - width);
            if *steps > Self::Value::STEPS {
                return Err(Error::custom(format_args!("a number is above {MAX}")));
            }
        }
        Ok(value)
    }
}
