//! The zone calls on a world.

use alloc::vec::Vec;

use super::{DecodedZone, Reloaded, Unloadable, ZoneDecoder};
use crate::entity::{Entity, ZoneId};
use crate::remap::EntityMap;
use crate::save::error::SaveError;
use crate::save::format::Format;
use crate::world::{IsWorld, Snapshot, World};

/// What has become of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    /// It is in the world.
    Alive,
    /// It is in this zone, and its id is kept for it.
    Unloaded(ZoneId),
    /// It has been despawned, or has never been.
    Dead,
}

/// Adds the [zone](crate::zone) calls to [`World`]. Sealed.
///
/// The [module](crate::zone) has an example.
#[doc(alias = "SceneSystem")]
pub trait WorldZones<S: Unloadable>: IsWorld<S> {
    /// Writes `entities` and all that they [own](World::owned_by), and only once that has succeeded takes them out of
    /// the world. Their ids stay reserved, and links to them are parked.
    ///
    /// No delete strategy fires. Hooks are told [`Cause::Unload`](crate::Cause::Unload), `Removed` lists them, and
    /// `transient` values are dropped. Fails, and changes nothing, if there are none, if one is not alive, or if a
    /// value cannot be saved. A [`ZoneFolder`](super::ZoneFolder) does this with files that survive a crash.
    ///
    /// Needs the feature `std`.
    #[cfg(feature = "std")]
    fn unload(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        writer: impl std::io::Write,
        format: Format,
    ) -> Result<ZoneId, SaveError>;

    /// As [`unload`](Self::unload), and returns the file.
    fn unload_to_vec(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        format: Format,
    ) -> Result<(ZoneId, Vec<u8>), SaveError>;

    /// Brings a zone back, with its ids, values and list orders. Values count as added and changed, and hooks are told
    /// [`Cause::Reload`](crate::Cause::Reload). What has happened to the other ends of its links meanwhile wins, and
    /// is reported.
    ///
    /// Fails, and changes nothing, if the file is damaged, or is not one of the [`zones`](Self::zones).
    fn reload_from_slice(&mut self, file: &[u8]) -> Result<Reloaded, SaveError>;

    /// For doing most of a [`reload_from_slice`](Self::reload_from_slice) on another thread. Fails if two types are saved under one name.
    fn zone_decoder(&self) -> Result<ZoneDecoder<S>, SaveError>;

    /// The rest of that reload.
    fn reload_decoded(&mut self, zone: DecodedZone<S>) -> Result<Reloaded, SaveError>;

    /// Lets a zone's entities die, without its file, and returns whether the world had it. What they own is despawned,
    /// or in another zone dies on arrival. No hook hears of the zone's own entities.
    ///
    /// It looks at every link of the world that has a back-reference.
    fn discard_zone(&mut self, zone: ZoneId) -> bool;

    /// The zones that are unloaded, and whose files the world needs, from the oldest.
    fn zones(&self) -> impl ExactSizeIterator<Item = ZoneId>;

    /// Whether an entity is alive, unloaded or dead. For an unloaded one it searches the zones, from the newest.
    fn whereabouts(&self, entity: Entity) -> Whereabouts;

    /// As [`merge_from_slice`](World::merge_from_slice), where `outside` gives a live entity for ids that the file
    /// names but does not hold. Its fields and links then lead to those, which gain the back-references.
    ///
    /// Also fails if such a link would close a cycle, pass a limit, or take a single link from an entity that has one.
    fn merge_from_slice_with(
        &mut self,
        file: &[u8],
        outside: &EntityMap,
    ) -> Result<EntityMap, SaveError>;
}

impl<S: Unloadable> WorldZones<S> for World<S> {
    #[cfg(feature = "std")]
    fn unload(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        writer: impl std::io::Write,
        format: Format,
    ) -> Result<ZoneId, SaveError> {
        self.unload_with(entities, format, |_, file| crate::save::io::write_all(writer, &file))
    }

    fn unload_to_vec(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        format: Format,
    ) -> Result<(ZoneId, Vec<u8>), SaveError> {
        let mut written = Vec::new();
        let keep = |_, file| {
            written = file;
            Ok(())
        };
        self.unload_with(entities, format, keep).map(|id| (id, written))
    }

    fn reload_from_slice(&mut self, file: &[u8]) -> Result<Reloaded, SaveError> {
        self.bring_back(ZoneDecoder::new(self)?.decode(file)?)
    }

    fn zone_decoder(&self) -> Result<ZoneDecoder<S>, SaveError> {
        ZoneDecoder::new(self)
    }

    fn reload_decoded(&mut self, zone: DecodedZone<S>) -> Result<Reloaded, SaveError> {
        self.bring_back(zone)
    }

    fn discard_zone(&mut self, zone: ZoneId) -> bool {
        self.discard(zone)
    }

    fn zones(&self) -> impl ExactSizeIterator<Item = ZoneId> {
        self.tables.entities.zones.all.iter().map(|&(id, _)| id)
    }

    fn whereabouts(&self, entity: Entity) -> Whereabouts {
        match self.zone_of(entity) {
            Some(zone) => Whereabouts::Unloaded(zone),
            None if self.is_alive(entity) => Whereabouts::Alive,
            None => Whereabouts::Dead,
        }
    }

    fn merge_from_slice_with(
        &mut self,
        file: &[u8],
        outside: &EntityMap,
    ) -> Result<EntityMap, SaveError> {
        self.merge_among(file, outside)
    }
}

impl<S: Unloadable> Snapshot<S> {
    /// The zones whose files a world needs once it is restored to this.
    ///
    /// Needs the feature `zones`.
    pub fn zones(&self) -> impl ExactSizeIterator<Item = ZoneId> {
        self.tables.entities.zones.all.iter().map(|&(id, _)| id)
    }
}
