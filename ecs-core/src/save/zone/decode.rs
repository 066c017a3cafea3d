//! Decoding a zone's file, which needs no world.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::facet::{Decode, Store, Unloadable, zoners};
use crate::entity::{Entity, ZoneId};
use crate::registry::{Role, Schema};
use crate::save::codec::SavedTypes;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::limits::Limits;
use crate::save::load::{as_text, is_binary, parse};
use crate::save::rules::Retired;
use crate::world::{World, WorldExt};

/// That of a file which has been parsed. Line ends and a byte-order mark, which tools change, do not count in text.
pub(super) fn identity(file: &[u8]) -> ZoneId {
    let text = (!is_binary(file)).then(|| as_text(file).ok()).flatten();
    ZoneId(twox_hash::XxHash3_128::oneshot(text.as_ref().map_or(file, |text| text.as_bytes())))
}

/// Decodes zones on any thread, with one world's migrations and limits. From
/// [`zone_decoder`](super::WorldZones::zone_decoder).
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// use ecs_core::save::Format;
/// use ecs_core::zone::WorldZones;
/// # #[derive(Component, serde::Serialize, serde::Deserialize)] struct Gold(u32);
/// # world! { Game { components: [Gold] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// let chest = world.spawn(Gold(7));
/// let (_, file) = world.unload_to_vec([chest], Format::Binary)?;
///
/// let decoder = world.zone_decoder()?;
/// let loading = std::thread::spawn(move || decoder.decode(&file));
/// world.reload_decoded(loading.join().unwrap()?)?;
/// assert!(world.is_alive(chest));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ZoneDecoder<S: Schema> {
    /// By component.
    decoders: Vec<Option<Decode<S>>>,
    /// Each retired name, with a version that has a handler, or `None` if all are skipped.
    retired: Vec<(&'static str, Option<u32>)>,
    limits: Limits,
    max_sections: usize,
}

/// A zone that is ready for [`reload_decoded`](super::WorldZones::reload_decoded).
#[must_use]
pub struct DecodedZone<S: Schema> {
    pub(super) id: ZoneId,
    pub(super) entities: Vec<Entity>,
    pub(super) stores: Vec<Store<S>>,
    /// The file, if it has types that the world must look at itself: retired or unknown ones.
    pub(super) file: Option<Vec<u8>>,
}

impl<S: Schema> DecodedZone<S> {
    /// Which zone it is.
    pub fn id(&self) -> ZoneId {
        self.id
    }
}

impl<S: Unloadable> ZoneDecoder<S> {
    pub(super) fn new(world: &World<S>) -> SaveResult<Self> {
        let retired = world.extension::<Retired<S>>().into_iter().flatten();
        Ok(Self {
            decoders: zoners::<S>()
                .iter()
                .map(|zoner| zoner.decoder.map(|new| new(world)))
                .collect(),
            retired: retired
                .map(|(name, rule)| (*name, rule.as_ref().map(|rule| rule.0)))
                .collect(),
            limits: world.save_limits(),
            max_sections: world.known_sections(&SavedTypes::new()?) + 1,
        })
    }

    /// Checks and decodes a zone's file, in either format. Whether the world waits for it is found out later.
    pub fn decode(&self, file: &[u8]) -> Result<DecodedZone<S>, SaveError> {
        let types = SavedTypes::<S>::new()?;
        parse(file, (self.limits, self.max_sections), |document, source| {
            if !document.is_partial {
                let message = "the file is a save of a whole world, and no zone: `load` it";
                return Err(SaveError::new(SaveErrorKind::WrongZone, message));
            }
            let (mut stores, mut has_others, mut read) =
                (Vec::new(), false, Vec::<(usize, &String)>::new());
            for section in document.sections.iter().filter(|it| it.role == Role::Component) {
                let is_retired = self.retired.contains(&(&section.name, Some(section.version)));
                let saved = types.find(Role::Component, &section.name).filter(|_| !is_retired);
                let Some((saved, decode)) =
                    saved.and_then(|it| self.decoders[it.index].as_ref().map(|d| (it, d)))
                else {
                    has_others = true;
                    continue;
                };
                let located = |error: SaveError| {
                    error.in_type(&section.name).at_line(section.line(None, source))
                };
                if let Some((_, other)) = read.iter().find(|(index, _)| *index == saved.index) {
                    let message = format_args!("it is there twice, also as `{other}`");
                    return Err(located(SaveError::new(SaveErrorKind::Repeated, message)));
                }
                read.push((saved.index, &section.name));
                stores.push(decode(section, saved.about.version(), source).map_err(located)?);
            }
            let (id, entities) = (identity(file), document.entities.clone());
            Ok(DecodedZone { id, entities, stores, file: has_others.then(|| file.to_vec()) })
        })
    }
}

impl<S: Schema> fmt::Debug for ZoneDecoder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ZoneDecoder").finish_non_exhaustive()
    }
}

impl<S: Schema> fmt::Debug for DecodedZone<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DecodedZone").field("id", &self.id).finish_non_exhaustive()
    }
}
