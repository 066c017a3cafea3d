//! What the page can ask, and what comes back.

use std::fmt::Display;
use std::ops::Range;

use ecs_core::Entity;
use serde::{Deserialize, Serialize};

/// The body of a request, as `{"look": {"entity": {..}}}`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    Look(Look),
    Edit(Edit),
}

/// A request that changes nothing. Where one has a `from`, that is 0 or the `next` of the reply before.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Look {
    Status {},
    Types {},
    Search {
        query: String,
        from: u32,
        spent: u64,
        columns: Vec<String>,
        rows: usize,
    },
    Links {
        entity: Entity,
        link: String,
        from: usize,
        columns: Vec<String>,
        rows: usize,
    },
    Entity {
        entity: Entity,
    },
    Matches {
        entity: Entity,
    },
    Journal {
        entity: Option<Entity>,
        change: Option<String>,
    },
    /// The value that some entity has, to start a new one from.
    Sample {
        component: String,
    },
    Systems {},
    Resources {},
    Events {},
    Storage {},
    #[cfg(feature = "net")]
    Connections {
        entity: Option<Entity>,
    },
    Differences {
        frame: u64,
        from: u32,
    },
}

/// A request that changes the world, or how the game runs.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Edit {
    /// Without an entity, `name` is that of a resource.
    Patch {
        entity: Option<Entity>,
        name: String,
        path: String,
        value: Typed,
    },
    Insert {
        entity: Entity,
        name: String,
        value: Typed,
    },
    Remove {
        entity: Entity,
        name: String,
    },
    Link {
        entity: Entity,
        name: String,
        target: Entity,
    },
    Unlink {
        entity: Entity,
        name: String,
        target: Entity,
    },
    Despawn {
        entity: Entity,
    },
    /// The name guards against a list of systems that has changed since the page read it.
    Switch {
        position: usize,
        name: String,
        is_on: bool,
    },
    Pause {},
    Resume {},
    Step {},
    Seek {
        frame: u64,
    },
}

/// A value as it was typed.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Typed {
    Ron(String),
    Text(String),
}

/// Why a request was not carried out.
#[derive(Debug, Serialize)]
pub(crate) struct Refusal {
    pub(crate) error: String,
    /// For a query: its text before the fault, at it, and after it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) place: Option<[String; 3]>,
}

pub(crate) type Outcome<T = ()> = Result<T, Refusal>;

impl Refusal {
    pub(crate) fn at(text: &str, span: &Range<usize>, cause: impl Display) -> Self {
        let place = [&text[..span.start], &text[span.clone()], &text[span.end..]];
        Self { error: cause.to_string(), place: Some(place.map(Into::into)) }
    }
}

impl<T: Display> From<T> for Refusal {
    fn from(cause: T) -> Self {
        Self { error: cause.to_string(), place: None }
    }
}

/// An answer. It is turned into JSON on the server's thread, where that costs the game nothing.
pub(crate) struct Reply(pub(crate) Box<dyn FnOnce() -> serde_json::Result<Vec<u8>> + Send>);

impl Reply {
    pub(crate) fn new(answer: impl Serialize + Send + 'static) -> Self {
        Self(Box::new(move || serde_json::to_vec(&answer)))
    }
}
