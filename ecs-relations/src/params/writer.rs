//! Setting the data on links inside a system.

use core::any::type_name;
use core::fmt;

use ecs_core::system::{Overview, SystemParam};
use ecs_core::{Entity, Query};

use crate::edits::set_ends;
use crate::error::LinkError;
use crate::link::{EntityLinks, LinkData, LinkField};
use crate::read::RelationInfo;

/// System parameter: reads and sets the data on the `Ls` links of any entity, without waiting for a flush as a
/// command would.
///
/// ```
/// use ecs_relations::prelude::v2::*;
///
/// #[derive(EntityLinks)]
/// struct Standing(Links<i32>);
/// #[derive(Event)]
/// struct Insult(Entity, Entity);
///
/// fn resent(insult: On<Insult>, mut standings: LinkWriter<Standing>) -> SystemResult {
///     let old = standings.get(insult.0, insult.1).copied().unwrap_or(0);
///     Ok(standings.set(insult.0, insult.1, old - 10)?)
/// }
/// ```
#[derive(SystemParam)]
pub struct LinkWriter<'w, Ls: EntityLinks> {
    lists: Query<'w, &'static mut Ls>,
    overview: Overview<'w>,
}

impl<Ls: EntityLinks> LinkWriter<'_, Ls> {
    /// As [`link_data`](crate::WorldLinks::link_data).
    pub fn get(&self, holder: Entity, target: Entity) -> Option<&LinkData<Ls>> {
        self.lists
            .get(holder)?
            .field()
            .view()
            .data(target)
            .filter(|_| self.overview.is_alive(target))
    }

    /// As [`set_link_data`](crate::EditLinks::set_link_data).
    pub fn set(
        &mut self,
        holder: Entity,
        target: Entity,
        data: LinkData<Ls>,
    ) -> Result<(), LinkError>
    where
        LinkData<Ls>: Clone,
    {
        if self.get(holder, target).is_none() {
            return Err(LinkError::not_linked(
                type_name::<Ls>(),
                [holder, target],
                |id| self.overview.is_alive(id),
                |id| self.overview.is_unloaded(id),
            ));
        }
        let is_symmetric =
            self.overview.extension::<RelationInfo<Ls>>().is_some_and(|info| info.is_symmetric);
        set_ends([holder, target], data, is_symmetric, |holder, target, data| {
            Some(core::mem::replace(self.lists.get_mut(holder)?.link_data_mut(target)?, data))
        });
        Ok(())
    }
}

impl<Ls: EntityLinks> fmt::Debug for LinkWriter<'_, Ls> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LinkWriter").finish_non_exhaustive()
    }
}
