//! Saving and loading over readers, writers and paths.

use alloc::boxed::Box;
use alloc::vec::Vec;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::codec::Saveable;
use super::error::{SaveError, SaveErrorKind};
use super::format::Format;
use crate::entity::Entity;
use crate::remap::EntityMap;
use crate::world::World;

pub(super) fn failed(what: impl core::fmt::Display) -> impl FnOnce(io::Error) -> SaveError {
    move |error| {
        SaveError::new(SaveErrorKind::Io, format_args!("cannot {what}: {error}"))
            .caused_by(Box::new(error))
    }
}

pub(super) fn write_all(mut writer: impl Write, bytes: &[u8]) -> Result<(), SaveError> {
    writer.write_all(bytes).and_then(|()| writer.flush()).map_err(failed("write the save"))
}

fn read_all(mut reader: impl Read) -> Result<Vec<u8>, SaveError> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).map_err(failed("read the save"))?;
    Ok(bytes)
}

pub(super) fn replace_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Through a symbolic link, it is the target that is replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let folder = path.parent().unwrap_or(&path);
    // A new save gets the permissions of any new file, and not the private ones of a temporary file.
    let mut new = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    old.map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
    new.write_all(bytes)?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    // This makes the rename last through a power cut. Not every system can do it.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

impl<S: Saveable> World<S> {
    /// Writes [the whole world](Self::save_to_vec). Nothing is written unless all of it can be encoded.
    ///
    /// Needs the features `serde` and `std`.
    pub fn save(&self, writer: impl Write, format: Format) -> Result<(), SaveError> {
        write_all(writer, &self.save_to_vec(format)?)
    }

    /// Writes [chosen entities](Self::save_entities_to_vec).
    ///
    /// Needs the features `serde` and `std`.
    pub fn save_entities(
        &self,
        entities: impl IntoIterator<Item = Entity>,
        writer: impl Write,
        format: Format,
    ) -> Result<(), SaveError> {
        write_all(writer, &self.save_entities_to_vec(entities, format)?)
    }

    /// Saves the whole world to a file, atomically: after a crash or a full disk, the old file is intact.
    ///
    /// Needs the features `serde` and `std`.
    pub fn save_to_path(&self, path: impl AsRef<Path>, format: Format) -> Result<(), SaveError> {
        let path = path.as_ref();
        replace_atomically(path, &self.save_to_vec(format)?)
            .map_err(failed(format_args!("save to {}", path.display())))
    }

    /// Reads to the end, and [replaces the world](Self::load_from_slice).
    ///
    /// Needs the features `serde` and `std`.
    pub fn load(&mut self, reader: impl Read) -> Result<(), SaveError> {
        self.load_from_slice(&read_all(reader)?)
    }

    /// As [`load`](Self::load), from a file.
    ///
    /// Needs the features `serde` and `std`.
    pub fn load_from_path(&mut self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let path = path.as_ref();
        self.load_from_slice(
            &fs::read(path).map_err(failed(format_args!("read {}", path.display())))?,
        )
    }

    /// Reads to the end, and [adds the entities](Self::merge_from_slice).
    ///
    /// Needs the features `serde` and `std`.
    pub fn merge(&mut self, reader: impl Read) -> Result<EntityMap, SaveError> {
        self.merge_from_slice(&read_all(reader)?)
    }
}
