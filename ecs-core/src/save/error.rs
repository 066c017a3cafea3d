//! Why a save or load failed, and where.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::error::Error;
use core::fmt;

use crate::entity::Entity;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveErrorKind {
    /// The reader, writer or file failed; the `io::Error` is its [`SaveError::reason`].
    Io,
    /// The file is cut, altered, not well formed, or no save at all.
    Damaged,
    /// The file's format is newer than this library.
    NewerFormat,
    /// The file has a type that the world neither has, nor knows an alias or a handler for.
    UnknownType,
    /// The file has a version of a type for which there is no migration.
    UnknownVersion,
    /// A value does not fit its type, whose layout may have changed without a new version.
    BadValue,
    /// An id, or a type on one entity, is there twice.
    Repeated,
    /// The owner of a component refused it, as for a one-sided link or a forbidden cycle.
    Refused,
    /// The file passes one of the [`Limits`](super::Limits), or the world is out of ids.
    OverLimit,
    /// An entity that was chosen to be saved is not alive.
    Dead,
    /// A type cannot be saved as it is declared: two share a name, an id in one cannot be remapped, or
    /// a value would not be read back as it was written.
    Unsaveable,
    /// The world does not wait for this zone: it is stale, loaded already, or of another world. Or a save that has
    /// unloaded zones was to be merged.
    WrongZone,
}

#[derive(Debug)]
struct Details {
    kind: SaveErrorKind,
    message: String,
    type_name: Option<String>,
    entity: Option<Entity>,
    file: Option<String>,
    line: Option<usize>,
    source: Option<Box<dyn Error + Send + Sync>>,
}

/// Why a save, load, merge or checksum failed. The world is unchanged.
#[derive(Debug)]
pub struct SaveError(Box<Details>);

impl SaveError {
    #[cold]
    pub(super) fn new(kind: SaveErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            type_name: None,
            entity: None,
            file: None,
            line: None,
            source: None,
        }))
    }

    pub(super) fn caused_by(mut self, source: Box<dyn Error + Send + Sync>) -> Self {
        self.0.source = Some(source);
        self
    }

    pub(super) fn in_type(mut self, name: &str) -> Self {
        self.0.type_name = Some(name.into());
        self
    }

    pub(super) fn at_entity(mut self, entity: Option<Entity>) -> Self {
        self.0.entity = entity;
        self
    }

    /// For a call that picks its files itself.
    #[cfg(all(feature = "zones", feature = "std"))]
    pub(super) fn in_file(mut self, path: impl fmt::Display) -> Self {
        self.0.file = Some(path.to_string());
        self
    }

    /// An earlier, more exact line is kept.
    pub(super) fn at_line(mut self, line: Option<usize>) -> Self {
        self.0.line = self.0.line.or(line);
        self
    }

    pub(super) fn without_line(mut self) -> Self {
        self.0.line = None;
        self
    }

    /// What went wrong, without the type, entity or line.
    pub(super) fn message(&self) -> &str {
        &self.0.message
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> SaveErrorKind {
        self.0.kind
    }

    /// The type concerned, by its name in the file.
    pub fn type_name(&self) -> Option<&str> {
        self.0.type_name.as_deref()
    }

    /// The entity concerned, by its id in the file.
    pub fn entity(&self) -> Option<Entity> {
        self.0.entity
    }

    /// The underlying error, if it is an `E`: an `io::Error`, or an owner's own. The message includes it.
    pub fn reason<E: Error + 'static>(&self) -> Option<&E> {
        self.0.source.as_ref()?.downcast_ref()
    }

    /// The line of a RON file, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.0.file {
            write!(f, "{file}: ")?;
        }
        if let Some(line) = self.0.line {
            write!(f, "line {line}: ")?;
        }
        // An owner's refusal already names the type and the entity.
        match (self.type_name().filter(|_| self.0.kind != SaveErrorKind::Refused), self.0.entity) {
            (Some(name), Some(entity)) => write!(f, "`{name}` of entity {entity}: ")?,
            (Some(name), None) => write!(f, "`{name}`: ")?,
            (None, Some(entity)) if self.0.type_name.is_none() => write!(f, "entity {entity}: ")?,
            (None, _) => {}
        }
        f.write_str(&self.0.message)
    }
}

impl Error for SaveError {}

impl serde::ser::Error for SaveError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(SaveErrorKind::Unsaveable, message)
    }
}

impl serde::de::Error for SaveError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(SaveErrorKind::BadValue, message)
    }
}

pub(super) type SaveResult<T = ()> = Result<T, SaveError>;
