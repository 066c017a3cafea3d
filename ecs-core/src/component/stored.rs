//! What a derive says about cloning, naming and saving a type.

use crate::entity::Entity;
use crate::remap::SkippedIds;

/// The roles in which a world holds a type.
pub enum AsComponent {}
/// See [`AsComponent`].
pub enum AsElement {}
/// See [`AsComponent`].
pub enum AsResource {}
/// See [`AsComponent`].
pub enum AsEvent {}

/// Whether a type takes part in cloning, or in saving.
pub trait Choice: 'static {
    /// Whether it does.
    const IN: bool;
    /// `OptedIn` if both are.
    type And<Other: Choice>: Choice;
}

/// It takes part.
pub enum OptedIn {}
/// It is `no_clone`, or `transient`.
pub enum OptedOut {}

impl Choice for OptedIn {
    const IN: bool = true;
    type And<Other: Choice> = Other;
}

impl Choice for OptedOut {
    const IN: bool = false;
    type And<Other: Choice> = Self;
}

/// The options that identify a type in saves and on the network.
#[derive(Clone, Copy, Debug)]
pub struct Naming {
    /// Replaces the name as `world!` writes it.
    pub name: Option<&'static str>,
    /// Whether the arguments as `world!` writes them follow `name`.
    pub is_generic: bool,
    /// Whether these are the options of a `Multi`'s element.
    pub is_element: bool,
    /// 1 unless given.
    pub version: Option<u32>,
    /// Earlier names.
    pub aliases: &'static [&'static str],
}

impl Naming {
    /// No option is given.
    pub const PLAIN: Self =
        Self { name: None, is_generic: false, is_element: false, version: None, aliases: &[] };
}

/// The options of a type's own derive.
pub trait Stored<Role>: Sized + Send + Sync + 'static {
    /// `OptedOut` for `no_clone`.
    type Cloned: Choice;
    /// `OptedOut` for `transient`.
    type Saved: Choice;
    /// The rest.
    const NAMING: Naming = Naming::PLAIN;
    /// Whether serde skips one of its own fields.
    const __SKIPS_FIELDS: bool = false;

    /// As `MapEntities::map_entities`.
    #[inline(always)]
    fn map_ids(&mut self, _map: &mut dyn FnMut(Entity) -> Entity) {}

    /// As `MapEntities::for_each_entity`.
    #[inline(always)]
    fn for_each_id(&self, _visit: &mut dyn FnMut(Entity)) {}

    /// Notes the ids in the fields that are marked `#[entities(skip)]`, at any depth.
    #[inline(always)]
    fn note_skipped_ids(&self, _skipped: &mut SkippedIds) {}
}
