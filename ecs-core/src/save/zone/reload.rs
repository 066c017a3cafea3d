//! Putting a decoded zone back in its world.

use alloc::vec::Vec;

use super::decode::DecodedZone;
use super::facet::{Unloadable, owners};
use crate::component::{Arrival, ArrivalKind, DroppedLink};
use crate::entity::{Entity, LinkNote, NotedLink, Slots, ZoneId};
use crate::registry::Role;
use crate::save::codec::SavedTypes;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::load::parse;
use crate::save::rules::RetiredHandler;
use crate::world::{Cause, World, WorldExt};

/// What a reload has brought back, and what the live world has overruled.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reloaded {
    /// The zone, which the world no longer needs.
    pub zone: ZoneId,
    /// Its entities that are alive, by ascending id.
    pub entities: Vec<Entity>,
    /// Those that were despawned on arrival, as by the strategy of an owner that died meanwhile.
    pub despawned: Vec<Entity>,
    /// The links that were dropped.
    pub dropped: Vec<DroppedLink>,
}

impl<S: Unloadable> World<S> {
    pub(super) fn bring_back(&mut self, zone: DecodedZone<S>) -> SaveResult<Reloaded> {
        let DecodedZone { id, mut entities, stores, file } = zone;
        let slots = self.check_awaited(id, &entities)?;
        let handlers = file.map_or(Ok(Vec::new()), |file| self.read_retired(&file))?;

        let table = self.tables.entities_mut();
        slots.pages().for_each(|(page, slots)| table.revive(page, slots));
        let (doomed, notes) = table.zones.remove(id);
        let dropped = self.batch(Cause::Reload, |world| {
            entities.iter().for_each(|&entity| world.note_spawn(entity));
            let dropped = world.midway(true, |world| {
                stores.into_iter().for_each(|store| store(world));
                world.show_arrival((&entities, &slots), ArrivalKind::Reload, &notes)
            });
            handlers.into_iter().for_each(|handler| handler(world, &|_, entity| entity));
            dropped
        });
        // Hooks have seen them arrive, so that each removal follows an insertion.
        self.despawn_each(doomed);
        let despawned =
            entities.extract_if(.., |entity| self.tables.entities.is_dead(*entity)).collect();
        Ok(Reloaded { zone: id, entities, despawned, dropped })
    }

    /// Lets the owners mend the values that have arrived, and queue their hooks.
    pub(super) fn show_arrival(
        &mut self,
        (entities, slots): (&[Entity], &Slots),
        kind: ArrivalKind,
        notes: &[(NotedLink, LinkNote)],
    ) -> Vec<DroppedLink> {
        let mut dropped = Vec::new();
        let mut arrival =
            Arrival { entities, slots, kind, severed: Vec::new(), link: "", dropped: &mut dropped };
        for (index, owner) in owners::<S>() {
            let severed =
                notes.iter().filter(|(link, note)| link.1 == index && *note == LinkNote::Severed);
            arrival.severed = severed.map(|&((holder, _, target), _)| (holder, target)).collect();
            arrival.link = self.components[index].about.written;
            (owner.mend)(self, &mut arrival);
        }
        if self.has_hooks() && kind != ArrivalKind::MergeTrial {
            owners::<S>().for_each(|(_, owner)| (owner.announce)(self, &arrival));
        }
        dropped
    }

    /// The indices of a zone, if the world waits for it with just these entities.
    fn check_awaited(&self, id: ZoneId, entities: &[Entity]) -> SaveResult<Slots> {
        let table = &self.tables.entities;
        let is_it = |slots: &&Slots| {
            slots
                .pages()
                .flat_map(|(page, slots)| table.ids_in(page, slots))
                .eq(entities.iter().copied())
        };
        if let Some(slots) = table.zones.slots(id).filter(is_it) {
            return Ok(slots.clone());
        }
        let unloaded = entities.iter().find(|&&entity| table.is_unloaded(entity));
        let refuse = |why: &dyn core::fmt::Display| {
            SaveError::new(
                SaveErrorKind::WrongZone,
                format_args!("the world does not wait for zone {id}: {why}"),
            )
        };
        Err(
            match unloaded.and_then(|entity| Some((entity, table.zones.zone_of(entity.index())?))) {
                Some((entity, other)) => refuse(&format_args!(
                    "the file is stale, altered or of another world, since entity {entity} is in zone {other}"
                )),
                None if entities.iter().any(|&entity| table.is_alive(entity)) => {
                    refuse(&"it is loaded already, or is of another world")
                }
                None => refuse(&"it has been discarded, or is of another world"),
            },
        )
    }

    /// Reads the sections that the decoder has left, whose values cannot go from thread to thread.
    fn read_retired(&self, file: &[u8]) -> SaveResult<Vec<RetiredHandler<S>>> {
        let (types, mut handlers) = (SavedTypes::<S>::new()?, Vec::new());
        parse(file, (self.save_limits(), self.known_sections(&types) + 1), |document, source| {
            for section in document.sections.iter().filter(|it| it.role == Role::Component) {
                let read = self.route_section(section, &types, source, &mut handlers);
                read.map_err(|error| {
                    error.in_type(&section.name).at_line(section.line(None, source))
                })?;
            }
            Ok(())
        })?;
        Ok(handlers)
    }
}
