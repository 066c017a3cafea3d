//! Why a call by name failed.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::error::Error;
use core::fmt;

use crate::error::WorldError;

/// The cause of a [`ReflectError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReflectErrorKind {
    /// The world has no type of that name and role, or has two.
    UnknownType,
    /// The entity lacks the component.
    Missing,
    /// A path leads to nothing in the value.
    UnknownPath,
    /// The value does not fit the type.
    BadValue,
    /// The type does not allow the call: it lacks a serde trait, or has fields that a patch would reset.
    Unsupported,
    /// The world has refused the call. The [source](Error::source) is its [`WorldError`].
    Refused,
}

#[derive(Debug)]
struct Details {
    kind: ReflectErrorKind,
    message: String,
    type_name: Option<String>,
    path: String,
    source: Option<WorldError>,
    is_cut: bool,
}

/// Why a call by name failed. The call changed nothing.
#[derive(Debug)]
pub struct ReflectError(Box<Details>);

pub(super) type Outcome<T = ()> = Result<T, ReflectError>;

/// The end of a message about `unknown`, which names the most similar of `known`.
pub(super) fn suggest<N: AsRef<str>>(unknown: &str, known: impl IntoIterator<Item = N>) -> String {
    // Comparing costs the product of the lengths, and a name this long is like no other.
    let unknown = unknown.chars().take(100).collect::<String>().to_lowercase();
    let distance = |name: &N| strsim::osa_distance(&unknown, &name.as_ref().to_lowercase());
    let nearest = known.into_iter().min_by_key(distance);
    nearest.map_or_else(String::new, |name| format!("; the nearest is `{}`", name.as_ref()))
}

impl ReflectError {
    #[cold]
    #[doc(hidden)]
    pub fn __new(kind: ReflectErrorKind, message: impl fmt::Display) -> Self {
        let (message, path) = (message.to_string(), String::new());
        Self(Box::new(Details {
            kind,
            message,
            type_name: None,
            path,
            source: None,
            is_cut: false,
        }))
    }

    /// Ends the writing of a part that is too large for a preview. `note` is to stand in its place.
    pub(super) fn cut(note: impl fmt::Display) -> Self {
        let mut error = Self::__new(ReflectErrorKind::Unsupported, note);
        error.0.is_cut = true;
        error
    }

    /// The note of an error from `cut`.
    pub(super) fn into_note(self) -> Outcome<String> {
        if self.0.is_cut { Ok(self.0.message) } else { Err(self) }
    }

    /// Puts `step` before the path so far, as the error passes out of a value.
    pub(super) fn inside(mut self, step: impl fmt::Display) -> Self {
        let dot = if self.0.path.is_empty() { "" } else { "." };
        self.0.path = format!("{step}{dot}{}", self.0.path);
        self
    }

    pub(super) fn in_type(mut self, name: &str) -> Self {
        self.0.type_name = Some(name.into());
        self
    }

    /// The cause.
    pub fn kind(&self) -> ReflectErrorKind {
        self.0.kind
    }

    /// The stable name of the type, if that was found.
    pub fn type_name(&self) -> Option<&str> {
        self.0.type_name.as_deref()
    }

    /// Where in the value the fault is, as a [path](super::Value::at). It is empty for the whole value.
    pub fn path(&self) -> &str {
        &self.0.path
    }
}

impl From<WorldError> for ReflectError {
    fn from(error: WorldError) -> Self {
        let mut refusal = Self::__new(ReflectErrorKind::Refused, &error);
        refusal.0.source = Some(error);
        refusal
    }
}

impl fmt::Display for ReflectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.type_name(), self.path()) {
            (None, "") => {}
            (Some(place), "") | (None, place) => write!(f, "`{place}`: ")?,
            (Some(name), path) => write!(f, "`{name}.{path}`: ")?,
        }
        f.write_str(&self.0.message)
    }
}

impl Error for ReflectError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source.as_ref().map(|error| error as _)
    }
}

impl serde::ser::Error for ReflectError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::__new(ReflectErrorKind::BadValue, message)
    }
}

impl serde::de::Error for ReflectError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::__new(ReflectErrorKind::BadValue, message)
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format_args!("there is no variant `{name}`{}", suggest(name, known)))
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format_args!("there is no field `{name}`{}", suggest(name, known)))
    }
}
