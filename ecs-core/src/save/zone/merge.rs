//! Merging a file that refers to entities which the world already has.

use alloc::vec::Vec;

use super::facet::{Unloadable, zoners};
use crate::component::ArrivalKind;
use crate::entity::{Entity, Slots};
use crate::remap::EntityMap;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::world::World;

impl<S: Unloadable> World<S> {
    pub(super) fn merge_among(
        &mut self,
        file: &[u8],
        outside: &EntityMap,
    ) -> SaveResult<EntityMap> {
        let mut targets = Vec::from_iter(outside.iter().map(|(_, target)| target));
        targets.sort_unstable();
        if let Some(&absent) = targets.iter().find(|&&target| !self.is_alive(target)) {
            return Err(self.not_alive(absent));
        } else if let Some(&[twice, _]) = targets.array_windows().find(|[a, b]| a == b) {
            let error =
                SaveError::new(SaveErrorKind::Repeated, "two ids of the file are mapped to it");
            return Err(error.at_entity(Some(twice)));
        }
        self.merge_checked(file, outside, |world, copies: &[Entity]| {
            let mut entities = copies.to_vec();
            entities.sort_unstable();
            // An owner that knows nothing of this could be left with a reference that it has not seen.
            let check = |index: usize, entity| {
                zoners::<S>()[index].owner.iter().try_for_each(|owner| (owner.check)(world, entity))
            };
            world
                .gather_party(entities.iter().copied(), check)
                .map_err(|it| SaveError::new(SaveErrorKind::Refused, it))?;
            let slots = Slots::of(entities.iter().copied());
            let mut show = |kind| world.show_arrival((&entities, &slots), kind, &[]);
            if let Some(link) = show(ArrivalKind::MergeTrial).first() {
                let reason = format_args!("once merged, {link}");
                return Err(SaveError::new(SaveErrorKind::Refused, reason));
            }
            show(ArrivalKind::Merge);
            Ok(())
        })
    }
}
