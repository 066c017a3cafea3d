//! Saving a world, and its checksum.

use alloc::string::String;
use alloc::vec::Vec;

use super::codec::{Saveable, SavedTypes};
use super::error::{SaveError, SaveErrorKind, SaveResult};
use super::format::{
    Document, FORMAT_VERSION, Format, Ids, SavedZones, Section, State, Values, binary, text,
};
use super::value::Fingerprinter;
use crate::entity::{Entity, ZoneId};
use crate::registry::Role;
use crate::support::{add_hash, mix};
use crate::world::{World, WorldExt};

impl<S: Saveable> World<S> {
    /// The whole world as the bytes of a save: every entity, resource and waiting event, and all that
    /// exact replay needs. `transient` types are left out.
    ///
    /// Each value is read back as it is written. The save fails, naming the type and the entity, unless
    /// a load would give one that serialises the same.
    ///
    /// Needs the feature `serde`.
    #[doc(alias = "SerializeWorld")]
    pub fn save_to_vec(&self, format: Format) -> Result<Vec<u8>, SaveError> {
        self.encode(None, format)
    }

    /// As [`save_to_vec`](Self::save_to_vec), but only `entities` and their components. Their links and
    /// ids that lead to others are dropped, or dangle, when it is loaded. Fails if one is dead.
    ///
    /// Needs the feature `serde`.
    pub fn save_entities_to_vec(
        &self,
        entities: impl IntoIterator<Item = Entity>,
        format: Format,
    ) -> Result<Vec<u8>, SaveError> {
        let mut chosen: Vec<Entity> = entities.into_iter().collect();
        if let Some(&dead) = chosen.iter().find(|&&entity| !self.is_alive(entity)) {
            return Err(self.not_alive(dead));
        }
        chosen.sort_unstable();
        chosen.dedup();
        self.encode(Some(chosen), format)
    }

    pub(super) fn zone_of(&self, entity: Entity) -> Option<ZoneId> {
        let entities = &self.tables.entities;
        entities.is_unloaded(entity).then(|| entities.zones.zone_of(entity.index()))?
    }

    pub(super) fn not_alive(&self, entity: Entity) -> SaveError {
        let error = match self.zone_of(entity) {
            Some(zone) => {
                SaveError::new(SaveErrorKind::Dead, format_args!("it is unloaded, in zone {zone}"))
            }
            None => SaveError::new(SaveErrorKind::Dead, "it is not alive"),
        };
        error.at_entity(Some(entity))
    }

    pub(super) fn encode(
        &self,
        chosen: Option<Vec<Entity>>,
        format: Format,
    ) -> SaveResult<Vec<u8>> {
        if self.is_midway {
            let message = "an owner is in the middle of a change, so the world is not whole";
            return Err(SaveError::new(SaveErrorKind::Unsaveable, message));
        }
        let (types, limits) = (SavedTypes::<S>::new()?, self.save_limits());
        let mut sections = Vec::new();
        for saved in types.iter() {
            let written = (saved.codec.write)(self, chosen.as_deref(), format, limits);
            let (holders, values) = written.map_err(|error| error.in_type(saved.name))?;
            if !matches!(&values, Values::Binary { count: 0, .. })
                && !matches!(&values, Values::Text(texts) if texts.is_empty())
            {
                let (name, version) = (String::from(saved.name), saved.about.version());
                if self.retired(&name).flatten().any(|(retired, _)| *retired == version) {
                    let message = "a load would hand it to the `retire` handler of that name and \
                                   version: raise its `version`";
                    return Err(SaveError::new(SaveErrorKind::Unsaveable, message).in_type(&name));
                }
                sections.push(Section { role: saved.role, name, version, holders, values });
            }
        }
        let is_partial = chosen.is_some();
        let state = if is_partial { State::default() } else { State::of(self, &types) };
        let entities = chosen.unwrap_or_else(|| self.entities().collect());
        entities.last().map(|&last| limits.check_index(last)).transpose()?;
        state.check(limits)?;
        state.zones.check(limits)?;
        let document = Document { format: FORMAT_VERSION, is_partial, entities, sections, state };
        match format {
            Format::Binary => binary::write(document),
            Format::Ron => text::write(&document, limits),
        }
    }

    /// A hash of the world, to find a desync. It is the same on every machine, and after a restore or a
    /// load.
    ///
    /// It covers the entities, the zones, what decides later ids, the components and resources that are not
    /// `transient`, and how many events of each type were sent. It leaves out ticks and cursors, so a
    /// peer may run extra systems that only read. Every NaN counts alike, and a map's entries count in
    /// any order; a `HashSet`'s do not.
    ///
    /// Each call goes through every value that it covers. Needs the feature `serde`.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)] struct Health(u32);
    /// # world! { Game { components: [Health] } }
    /// let (mut ours, mut theirs) = (World::<Game>::builder().build()?, World::<Game>::builder().build()?);
    /// ours.spawn(Health(10));
    /// let hero = theirs.spawn(Health(10));
    /// assert_eq!(ours.checksum(), theirs.checksum());
    ///
    /// theirs.get_mut::<Health>(hero).unwrap().0 = 9;
    /// assert_ne!(ours.checksum(), theirs.checksum());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// Where [`try_checksum`](Self::try_checksum) fails, with that error's message.
    #[track_caller]
    pub fn checksum(&self) -> u64 {
        match self.try_checksum() {
            Ok(checksum) => checksum,
            Err(error) => panic!("{error}"),
        }
    }

    /// As [`checksum`](Self::checksum). Fails if two types share a name, or a value cannot be serialised.
    ///
    /// Needs the feature `serde`.
    pub fn try_checksum(&self) -> Result<u64, SaveError> {
        let max_depth = self.save_limits().max_depth.max(8);
        let mut fingerprinter = <Fingerprinter>::new(max_depth);
        fingerprinter.hash = self.entities().fold(0, |sum, id| add_hash(sum, mix(0, id.to_bits())));
        fingerprinter.inspect(&Ids::of(self))?;
        if self.__has_unloaded() {
            fingerprinter.inspect(&SavedZones::of(self))?;
        }
        for saved in SavedTypes::<S>::new()?.iter() {
            let hash = match saved.role {
                Role::Event => Some(self.events.window(saved.index).end).filter(|&sent| sent != 0),
                _ => (saved.codec.hash)(self, max_depth)
                    .map_err(|error| error.in_type(saved.name))?,
            };
            if let Some(hash) = hash {
                fingerprinter.hash = mix(fingerprinter.hash, hash);
                fingerprinter.add_name(saved.name);
            }
        }
        Ok(fingerprinter.hash)
    }
}
