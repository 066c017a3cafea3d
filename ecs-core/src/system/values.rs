//! The parameters that are a reference to one value.

use core::any::Any;
use core::fmt;
use core::ops::{Deref, DerefMut};

use crate::entity::Entity;
use crate::schema::Resource;
use crate::storage::AnyTables;

/// System parameter: the resource `T`.
pub struct Res<'w, T: Resource>(pub(super) &'w T);

/// System parameter: the resource `T`, to write.
pub struct ResMut<'w, T: Resource>(pub(super) &'w mut T);

/// System parameter: a value of this system's own, which starts as the default.
///
/// A schedule or observer keeps it between runs; [`World::run`](crate::World::run) does not. It is
/// no part of the world, so saves and rollback leave it out: keep simulation state in resources.
pub struct Local<'w, T>(pub(super) &'w mut T);

/// System parameter: which entities are alive. It conflicts with nothing.
#[derive(Clone, Copy)]
pub struct Overview<'w>(pub(crate) &'w AnyTables);

impl<'w> Overview<'w> {
    /// As [`World::is_alive`](crate::World::is_alive).
    #[inline]
    pub fn is_alive(self, entity: Entity) -> bool {
        self.0.entities.is_alive(entity)
    }

    /// How many entities are alive.
    #[inline]
    pub fn entity_count(self) -> usize {
        self.0.entities.len()
    }

    /// As [`World::entities`](crate::World::entities).
    pub fn entities(self) -> impl Iterator<Item = Entity> {
        self.0.entities.iter()
    }

    /// As [`WorldExt::extension`](crate::ext::WorldExt::extension).
    pub fn extension<X: Any>(self) -> Option<&'w X> {
        self.0.extension()
    }
}

macro_rules! reference {
    ($param:ident $(: $bound:ident)?) => {
        impl<T $(: $bound)?> Deref for $param<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                self.0
            }
        }

        impl<T: fmt::Debug $(+ $bound)?> fmt::Debug for $param<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

reference!(Res: Resource);
reference!(ResMut: Resource);
reference!(Local);

impl<T: Resource> DerefMut for ResMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}
