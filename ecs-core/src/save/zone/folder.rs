//! Keeping zones in files.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::vec::Vec;
use std::fs;
use std::path::{Path, PathBuf};

use super::{DecodedZone, Reloaded, Unloadable, WorldZones, ZoneDecoder};
use crate::entity::{Entity, ZoneId};
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::format::Format;
use crate::save::io::{failed, replace_atomically};
use crate::save::load::parse;
use crate::world::{Snapshot, World};

const EXTENSION: &str = "zone";

/// A folder with a file for each unloading, named by its [`ZoneId`].
///
/// A zone that changes gets a new file, and the old one stays until it is [pruned](Self::prune). So whenever the game
/// stops, its last save finds every file that it needs.
///
/// Needs the features `zones` and `std`.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// use ecs_core::save::Format;
/// use ecs_core::zone::ZoneFolder;
/// # #[derive(Component, serde::Serialize, serde::Deserialize)] struct Gold(u32);
/// # world! { Game { components: [Gold] } }
/// # let mut world = World::<Game>::builder().build()?;
/// # let directory = tempfile::tempdir()?;
///
/// let folder = ZoneFolder::new(directory.path());
/// let chest = world.spawn(Gold(7));
/// let zone = folder.unload(&mut world, [chest], Format::Binary)?;
/// assert!(!world.is_alive(chest));
///
/// folder.reload(&mut world, zone)?;
/// assert!(world.is_alive(chest));
/// assert_eq!(folder.prune(&world, &[], &[])?, [zone]); // nothing needs the file now
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ZoneFolder(PathBuf);

fn read(path: &Path) -> SaveResult<Vec<u8>> {
    fs::read(path).map_err(failed(format_args!("read {}", path.display())))
}

impl ZoneFolder {
    /// The folder is made by the first unloading.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Where a zone's file is.
    pub fn path(&self, zone: ZoneId) -> PathBuf {
        self.0.join(format!("{zone}.{EXTENSION}"))
    }

    /// As [`WorldZones::unload`]. The entities are taken out once the whole file is on the disk.
    pub fn unload<S: Unloadable>(
        &self,
        world: &mut World<S>,
        entities: impl IntoIterator<Item = Entity>,
        format: Format,
    ) -> Result<ZoneId, SaveError> {
        world.unload_with(entities, format, |zone, file| {
            let path = self.path(zone);
            // One of that name has these very contents, unless it is damaged.
            if fs::read(&path).is_ok_and(|old| old == file) {
                return Ok(());
            }
            let written =
                fs::create_dir_all(&self.0).and_then(|()| replace_atomically(&path, &file));
            written.map_err(failed(format_args!("write {}", path.display())))
        })
    }

    /// As [`WorldZones::reload_from_slice`]. The file stays, since a save may need it.
    pub fn reload<S: Unloadable>(
        &self,
        world: &mut World<S>,
        zone: ZoneId,
    ) -> Result<Reloaded, SaveError> {
        world.reload_decoded(self.decode(&world.zone_decoder()?, zone)?)
    }

    /// Reads and decodes a zone's file, on any thread.
    pub fn decode<S: Unloadable>(
        &self,
        decoder: &ZoneDecoder<S>,
        zone: ZoneId,
    ) -> Result<DecodedZone<S>, SaveError> {
        let path = self.path(zone);
        let decoded =
            decoder.decode(&read(&path)?).map_err(|error| error.in_file(path.display()))?;
        let altered = || {
            SaveError::new(SaveErrorKind::Damaged, "it has been altered, or is another zone's file")
        };
        (decoded.id() == zone).then_some(decoded).ok_or_else(|| altered().in_file(path.display()))
    }

    /// Deletes the zones' files that neither `world`, nor any of the save files at `saves`, nor any of `snapshots`
    /// needs, and returns their ids. Give it every save that uses this folder.
    ///
    /// Other files are left alone. If a save cannot be read, nothing is deleted.
    pub fn prune<S: Unloadable>(
        &self,
        world: &World<S>,
        saves: &[&Path],
        snapshots: &[&Snapshot<S>],
    ) -> Result<Vec<ZoneId>, SaveError> {
        let mut needed =
            BTreeSet::from_iter(world.zones().chain(snapshots.iter().flat_map(|it| it.zones())));
        for path in saves {
            let listed = parse(&read(path)?, (world.save_limits(), 0), |document, _| {
                needed.extend(document.state.zones.unloaded.iter().map(|&(id, _)| id));
                Ok(())
            });
            listed.map_err(|error| error.in_file(path.display()))?;
        }
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries.and_then(Iterator::collect),
        };
        let entries = entries.map_err(failed(format_args!("list {}", self.0.display())))?;
        let zone_of = |path: PathBuf| {
            path.file_stem()?.to_str()?.parse().ok().filter(|&id| self.path(id) == path)
        };
        let mut unneeded = Vec::from_iter(entries.iter().filter_map(|entry| zone_of(entry.path())));
        unneeded.retain(|zone| !needed.contains(zone));
        unneeded.sort_unstable();
        for path in unneeded.iter().map(|&zone| self.path(zone)) {
            fs::remove_file(&path).map_err(failed(format_args!("delete {}", path.display())))?;
        }
        Ok(unneeded)
    }
}
