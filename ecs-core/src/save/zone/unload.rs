//! Taking a zone out of a world, and giving it up for good.

use alloc::vec::Vec;

use super::decode::identity;
use super::facet::{Unloadable, owners, zoners};
use crate::entity::{Entity, LinkNote, Slots, ZoneId};
use crate::error::WorldError;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::format::Format;
use crate::support::run_to_end;
use crate::world::{Cause, World, WorldExt};

impl<S: Unloadable> World<S> {
    /// Nothing changes until `write` has succeeded.
    pub(super) fn unload_with(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        format: Format,
        write: impl FnOnce(ZoneId, Vec<u8>) -> SaveResult,
    ) -> SaveResult<ZoneId> {
        let owner = |index: usize| zoners::<S>()[index].owner.as_ref();
        let check =
            |index, entity| owner(index).map_or(Ok(()), |owner| (owner.check)(self, entity));
        let party = self.gather_party(entities, check).map_err(|error| match error {
            WorldError::Refused(reason) => {
                SaveError::new(SaveErrorKind::Refused, &reason).caused_by(reason)
            }
            WorldError::Dead(entity) | WorldError::Unloaded(entity) => self.not_alive(entity),
            error => SaveError::new(SaveErrorKind::Refused, error),
        })?;
        if party.entities.is_empty() {
            return Err(SaveError::new(
                SaveErrorKind::Unsaveable,
                "a zone needs at least one entity",
            ));
        }
        let file = self.encode(Some(party.entities.clone()), format)?;
        let id = identity(&file);
        write(id, file)?;

        let (entities, slots) = (&party.entities, Slots::of(party.entities.iter().copied()));
        self.batch(Cause::Unload, |world| {
            world.announce_departure(entities, |_| {});
            let zones = &mut world.tables.entities_mut().zones;
            zones.add(id, slots.clone());
            let owning = party.left_behind.iter().filter(|link| owner(link.1).is_some());
            zones.notes.extend(owning.map(|&link| (link, LinkNote::Owns)));
            world.midway(true, |world| run_to_end(world, |world| world.take_out(&slots)));
        });
        Ok(id)
    }

    /// Skips what is out already, so it can be repeated after a panic.
    fn take_out(&mut self, zone: &Slots) {
        let mut owned = Vec::new();
        for (page, slots) in
            zone.pages().filter(|&(page, _)| self.is_watched(page)).collect::<Vec<_>>()
        {
            let entities = &self.tables.entities;
            for entity in entities.ids_in(page, slots & entities.alive.word(page)) {
                self.for_each_owned(entity, |index| owned.push((entity, index)));
            }
            for (entity, index) in owned.drain(..) {
                match (&zoners::<S>()[index].owner, &self.components[index].owner) {
                    (Some(saved), _) => (saved.before_unload)(self, entity),
                    // A `transient` value does not come back, so it goes as in a despawn.
                    (None, owner) => owner.iter().for_each(|owner| (owner.release)(self, entity)),
                }
            }
        }
        for (page, slots) in zone.pages() {
            let slots = slots & self.tables.entities.alive.word(page);
            if slots != 0 {
                self.tables.erase_page(page, slots);
                self.tables.entities_mut().vacate(page, slots);
            }
        }
    }

    pub(super) fn discard(&mut self, id: ZoneId) -> bool {
        let Some(zone) = self.tables.entities.zones.slots(id).cloned() else { return false };
        let entities = self.tables.entities_mut();
        // They die as any others do, which gives their indices new generations.
        zone.pages().for_each(|(page, slots)| entities.revive(page, slots));
        let (_, notes) = entities.zones.remove(id);
        for (page, slots) in zone.pages() {
            if self.has_journal() {
                let ended = Vec::from_iter(self.tables.entities.ids_in(page, slots));
                ended.into_iter().for_each(|entity| self.note_despawn(entity, &[]));
            }
            let reusable = self.tables.entities_mut().deactivate_slots(page, slots);
            self.allocator.release_slots(page, slots, reusable);
        }
        self.batch(Cause::Despawn, |world| {
            world.midway(true, |world| {
                owners::<S>().for_each(|(_, owner)| (owner.after_discard)(world))
            });
            let owned = notes.into_iter().filter(|&(_, note)| note == LinkNote::Owns);
            world.despawn_owned(owned.map(|((.., target), _)| target));
        });
        true
    }
}
