//! The components of the scenes, and the work on one entity.

use glam::{Mat4, Quat, Vec3};

/// Calls `$define!` with each type that holds a value.
macro_rules! for_all_parts {
    ($define:ident) => {
        $define! {
            Position(glam::Vec3) Velocity(glam::Vec3) Rotation(glam::Vec3) Orientation(glam::Quat)
            Transform(glam::Mat4) Score(u32) Boost(f32) Mood(crate::scenes::parts::Behaviour) Data(f32)
            A(f32) B(f32) C(f32) D(f32) E(f32) F(f32) G(f32) H(f32) I(f32) J(f32) K(f32) L(f32) M(f32)
            N(f32) O(f32) P(f32) Q(f32) R(f32) S(f32) T(f32) U(f32) V(f32) W(f32) X(f32) Y(f32) Z(f32)
        }
    };
}

pub(super) use for_all_parts;

macro_rules! parts {
    ($($name:ident($type:ty))*) => {
        $(parts!(@one $name($type));)*
        parts!(@one Frozen);
    };
    (@one $name:ident $(($type:ty))?) => {
        #[derive(ecs_core::Component, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component, flecs_ecs::macros::Component))]
        pub struct $name $((pub $type))?;

        #[cfg(feature = "peers")]
        impl shipyard::Component for $name {
            type Tracking = shipyard::track::Untracked;
        }

        #[cfg(feature = "peers")]
        freecs::impl_component!($name);
    };
}

/// The types that every library uses.
#[allow(unreachable_pub, reason = "the derive of flecs needs it")]
pub(super) mod plain {
    for_all_parts!(parts);
}

/// The state of a creature, and how long it has been in it.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
#[allow(unreachable_pub, reason = "it is inside a public type")]
pub struct Behaviour {
    pub(super) state: u32,
    pub(super) timer: f32,
}

/// Hidden from the compiler, as the length of a frame is.
pub(super) fn frame_time() -> f32 {
    std::hint::black_box(1.0 / 64.0)
}

/// Rests, walks and flees in turn.
#[inline]
pub(super) fn behave(mood: &mut Behaviour, position: &mut Vec3, velocity: Vec3, dt: f32) {
    mood.timer += dt;
    let lasts = match mood.state {
        0 => 0.25,
        1 => {
            *position += velocity * dt;
            0.5
        }
        _ => {
            *position -= velocity * (2.0 * dt);
            0.125
        }
    };
    if mood.timer > lasts {
        *mood = Behaviour { state: (mood.state + 1) % 3, timer: 0.0 };
    }
}

#[inline]
pub(super) fn matrix(position: Vec3, orientation: Quat) -> Mat4 {
    Mat4::from_rotation_translation(orientation, position)
}

#[inline]
pub(super) fn boosted(position: &mut Vec3, velocity: Vec3, boost: Option<f32>, dt: f32) {
    *position += velocity * boost.map_or(dt, |boost| boost * dt);
}

/// Never inlined, so that all run the same instructions and only the sharing of work differs.
#[inline(never)]
pub(super) fn invert(transform: &mut Mat4, position: &mut Vec3) {
    (0..100).for_each(|_| *transform = transform.inverse());
    *position = transform.transform_vector3(*position);
}
