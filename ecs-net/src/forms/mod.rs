//! Sending a type in fewer bytes than it is saved in.
//!
//! Implement [`WireForm`] for a smaller type, and register the two together. [`Fixed`], [`Angle`] and
//! [`Rotation`] are parts to build one from. The server and its saves keep the exact value.
//!
//! ```
//! use ecs_net::forms::{Fixed, Rotation};
//! use ecs_net::prelude::v2::*;
//!
//! #[derive(Component)]
//! struct Pose {
//!     at: [f32; 3],
//!     turn: [f32; 4],
//! }
//!
//! /// 11 bytes in place of 28: steps of 2 mm in a cube of 512 m.
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct SentPose(Fixed<-256, 256, 500, 3>, Rotation);
//!
//! impl WireForm<Pose> for SentPose {
//!     fn encode(pose: &Pose) -> Self {
//!         Self(Fixed::encode(&pose.at), Rotation::encode(&pose.turn))
//!     }
//!
//!     fn decode(&self) -> Pose {
//!         Pose { at: self.0.decode(), turn: self.1.decode() }
//!     }
//! }
//!
//! world! { Game { components: [Pose], include: [Net] } }
//!
//! let protocol = Protocol::<Game>::new().component_as::<Pose, SentPose>(Audience::Everyone);
//! ```
//!
//! With each ready-made form, a value that has been encoded and decoded stays as it is when that is done again.

mod fixed;
mod turns;

pub use fixed::Fixed;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use turns::{Angle, Rotation};

/// What travels in place of a `T`, with [`component_as`](crate::Protocol::component_as) or
/// [`resource_as`](crate::Protocol::resource_as). A change that leaves this the same is not sent.
///
/// ```
/// # use ecs_net::prelude::v2::*;
/// struct Fuel(f32); // from 0 to 1
///
/// #[derive(serde::Serialize, serde::Deserialize)]
/// struct Percent(u8);
///
/// impl WireForm<Fuel> for Percent {
///     fn encode(fuel: &Fuel) -> Self {
///         Self((fuel.0 * 100.0).round() as u8)
///     }
///
///     fn decode(&self) -> Fuel {
///         Fuel(f32::from(self.0) / 100.0)
///     }
/// }
///
/// assert_eq!(Percent::encode(&Fuel(0.503)).decode().0, 0.5);
/// ```
pub trait WireForm<T>: Serialize + DeserializeOwned + 'static {
    /// Raise it when the layout or meaning changes, so that peers that differ are refused.
    const VERSION: u32 = 1;

    /// On the server: the form of `value`.
    fn encode(value: &T) -> Self;

    /// What a client gets. Entity ids are remapped afterwards, as those of any `T` are; to check them,
    /// the server calls this too. It must not panic, whatever a peer has sent.
    fn decode(&self) -> T;
}
