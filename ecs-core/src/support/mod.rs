//! Small tools that know nothing of entities.

#[macro_use]
mod macros;
mod scratch;
mod sync;
mod unwind;

pub(crate) use scratch::{Scratch, ScratchPool};
pub(crate) use sync::{Lock, Once};
pub(crate) use unwind::{on_unwind, run_to_end};

/// Folds `value` into a hash. It is the same on every machine, and saves depend on it.
#[inline]
pub(crate) const fn mix(hash: u64, value: u64) -> u64 {
    let product =
        (hash ^ value).wrapping_add(0x2545_F491_4F6C_DD1D).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 32)
}

/// Adds a hash to a sum whose order does not matter. One `mix` is nearly linear, so without a second, a rise in
/// one value could cancel a fall in another.
#[cfg(feature = "serde")]
#[inline]
pub(crate) const fn add_hash(sum: u64, hash: u64) -> u64 {
    sum.wrapping_add(mix(0, hash))
}
