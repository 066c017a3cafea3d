//! Mutable access to a link component that cannot reach its links.

use core::fmt;
use core::ops::{Deref, DerefMut};

use ecs_core::Entity;

use super::{EntityLinks, Link, LinkData, LinkField};

/// What `get_mut` and `&mut T` in a query yield for a link component. It derefs to the component,
/// but not mutably: change links with [the link calls](crate::WorldLinks), and the rest through this.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[relation]
/// #[derive(EntityLink)]
/// struct Follows {
///     #[link]
///     leader: Entity,
///     distance: f32,
/// }
///
/// fn close_in(mut followers: Query<&mut Follows>) {
///     followers.for_each(|mut follows| *follows.data_mut().distance *= 0.5);
/// }
/// ```
pub struct LinkMut<R>(pub(crate) R);

impl<T: Link, R: DerefMut<Target = T>> LinkMut<R> {
    /// The fields beside the link, each as `&mut` under its own name or number.
    #[inline]
    pub fn data_mut(&mut self) -> T::DataMut<'_> {
        self.0.data_fields()
    }

    /// The data on the link to `target`.
    #[inline]
    pub fn link_data_mut(&mut self, target: Entity) -> Option<&mut LinkData<T>>
    where
        T: EntityLinks,
    {
        // Looking first keeps a miss from marking the component as changed.
        self.field().view().position(target)?;
        self.0.field_mut().list_mut()?.data_mut(target)
    }
}

impl<R: Deref> Deref for LinkMut<R> {
    type Target = R::Target;

    #[inline]
    fn deref(&self) -> &R::Target {
        &self.0
    }
}

impl<R: Deref<Target: fmt::Debug>> fmt::Debug for LinkMut<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
