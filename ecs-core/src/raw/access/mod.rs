//! Lending one world to several systems at once: what each declares, the proof that the declarations do not
//! conflict, and the parameters that are then taken from the world.

mod builtin;
mod custom;
mod declared;
mod lease;
#[cfg(feature = "parallel")]
mod parallel;
mod param;
mod set;

pub(crate) use builtin::WholeWorld;
pub use custom::{CustomParam, ParamItem, Same};
pub(crate) use declared::Access;
pub(crate) use lease::Lease;
#[cfg(feature = "parallel")]
pub(crate) use parallel::Waits;
pub(crate) use param::ParamState;
pub use param::{ParamIn, SystemParam};
pub(crate) use set::Members;
pub use set::ParamSet;
