//! Why files were refused, or a prefab could not be spawned.

use std::error::Error;
use std::fmt;

use ecs_core::WorldError;
use ecs_core::reflect::{ReflectError, ReflectErrorKind};

/// The cause of a [`PrefabError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrefabErrorKind {
    /// A file or folder cannot be read or watched, or a file is not UTF-8.
    Io,
    /// A file is not RON, or is not laid out as a prefab file.
    Syntax,
    /// A name or path leads to no prefab, type, part or bound entity.
    Unknown,
    /// A name is used twice.
    Repeated,
    /// A prefab is its own base, or contains itself.
    Cycle,
    /// A value does not fit its type.
    BadValue,
    /// A type cannot be in a prefab, or the world refuses a link or a spawn.
    Refused,
    /// A file is too large, or expands to too much.
    OverLimit,
}

#[derive(Debug)]
struct Details {
    kind: PrefabErrorKind,
    message: String,
    file: Option<String>,
    line: Option<usize>,
    prefab: Option<String>,
    part: Option<String>,
    source: Option<Box<dyn Error + Send + Sync>>,
}

/// Why a call failed. It changed nothing. It is shown as `file:line: prefab: field: cause`, as far as those apply.
#[derive(Debug)]
pub struct PrefabError(Box<Details>);

pub(crate) type Outcome<T = ()> = Result<T, PrefabError>;

/// A line of a file, and the prefab that it belongs to.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) file: &'a str,
    pub(crate) line: usize,
    pub(crate) prefab: Option<&'a str>,
    /// The innermost part.
    pub(crate) part: Option<&'a str>,
}

impl<'a> Place<'a> {
    pub(crate) fn line(file: &'a str, line: usize) -> Self {
        Self { file, line, prefab: None, part: None }
    }

    pub(crate) fn error(self, kind: PrefabErrorKind, message: impl fmt::Display) -> PrefabError {
        PrefabError::new(kind, message).at(self)
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The end of a message about `unknown`, which names the most similar of `known`.
pub(crate) fn suggest<'k>(unknown: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    // Comparing costs the product of the lengths.
    let start = |name: &str| name.chars().take(60).collect::<String>().to_lowercase();
    let unknown = start(unknown);
    let nearest =
        known.into_iter().min_by_key(|&it| (strsim::osa_distance(&unknown, &start(it)), it));
    nearest.map_or_else(String::new, |name| format!("; the nearest is `{name}`"))
}

impl PrefabError {
    #[cold]
    pub(crate) fn new(kind: PrefabErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            file: None,
            line: None,
            prefab: None,
            part: None,
            source: None,
        }))
    }

    pub(crate) fn caused(kind: PrefabErrorKind, cause: impl Error + Send + Sync + 'static) -> Self {
        let mut error = Self::new(kind, &cause);
        error.0.source = Some(Box::new(cause));
        error
    }

    pub(crate) fn at(mut self, place: Place<'_>) -> Self {
        (self.0.line, self.0.prefab) = (Some(place.line), place.prefab.map(Into::into));
        self.0.part = place.part.map(Into::into);
        self.in_file(place.file)
    }

    pub(crate) fn in_file(mut self, file: impl fmt::Display) -> Self {
        self.0.file = Some(file.to_string());
        self
    }

    pub(crate) fn without_file(mut self) -> Self {
        self.0.file = None;
        self
    }

    pub(crate) fn in_prefab(mut self, prefab: &str) -> Self {
        self.0.prefab = Some(prefab.into());
        self
    }

    /// The cause.
    pub fn kind(&self) -> PrefabErrorKind {
        self.0.kind
    }

    /// The file, as it was named to the load.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line in it, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// The prefab.
    pub fn prefab(&self) -> Option<&str> {
        self.0.prefab.as_deref()
    }
}

impl From<ReflectError> for PrefabError {
    fn from(error: ReflectError) -> Self {
        let kind = match error.kind() {
            ReflectErrorKind::UnknownType => PrefabErrorKind::Unknown,
            ReflectErrorKind::BadValue => PrefabErrorKind::BadValue,
            _ => PrefabErrorKind::Refused,
        };
        Self::caused(kind, error)
    }
}

impl From<WorldError> for PrefabError {
    fn from(error: WorldError) -> Self {
        Self::caused(PrefabErrorKind::Refused, error)
    }
}

impl From<PrefabError> for WorldError {
    fn from(error: PrefabError) -> Self {
        Self::Refused(Box::new(error))
    }
}

impl fmt::Display for PrefabError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file(), self.line()) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        match (self.prefab(), &self.0.part) {
            (Some(prefab), Some(part)) => write!(f, "in `{prefab}`, part `{part}`: ")?,
            (Some(prefab), None) => write!(f, "in `{prefab}`: ")?,
            (None, _) => {}
        }
        f.write_str(&self.0.message)
    }
}

impl Error for PrefabError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source.as_deref().map(|error| error as _)
    }
}
