//! What a world remembers of its prefabs. It is all in the world, so saves and snapshots have it.

use std::collections::BTreeMap;
use std::sync::Arc;

use ecs_core::prelude::*;
use ecs_core::reflect::Reflectable;
use ecs_core::{Cloneable, MapEntities};
use hashbrown::HashMap;
pub use list::PrefabFiles;
use serde::{Deserialize, Serialize};

mod list {
    use super::{Instance, Prefabs};

    ecs_core::library! {
        /// The types that a world with prefab files must include. It is also their plugin.
        pub PrefabFiles { components: [Instance], resources: [Prefabs], bound: ListsPrefabFiles }
    }
}

/// A world that includes [`struct@PrefabFiles`], and whose components can be cloned.
pub trait HasPrefabFiles:
    list::ListsPrefabFiles + Stores<Prefab> + Cloneable + Reflectable
{
}

impl<S: list::ListsPrefabFiles + Stores<Prefab> + Cloneable + Reflectable> HasPrefabFiles for S {}

/// On the root of what was spawned from a prefab file. [`Prefabs`] reads it. Remove it, and reloads leave the entity and
/// its parts alone.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[component(name = "ecs_prefab::Instance")]
pub struct Instance {
    pub(crate) revision: u64,
    /// In the revision's order, without the root.
    pub(crate) parts: Vec<Entity>,
}

/// One entity of a revision.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Template {
    pub(crate) path: String,
    /// A `Prefab` entity. Its values are the file's, so saves migrate them as they do those of instances.
    pub(crate) entity: Entity,
    /// The position of its holder, and the holder's side of the link.
    pub(crate) holder: Option<(usize, String)>,
    /// Those that the files name, and those that these require.
    pub(crate) components: Vec<String>,
}

/// A prefab as the files once had it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Revision {
    pub(crate) name: String,
    pub(crate) is_current: bool,
    /// The root first, and each holder before its parts.
    pub(crate) templates: Vec<Template>,
    /// The bound entities that it links to.
    pub(crate) linked: Vec<Entity>,
}

pub(crate) type Revisions = BTreeMap<u64, Revision>;

/// Revisions, with the current ones by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Arc<Revisions>", into = "Arc<Revisions>")]
pub(crate) struct Catalog {
    /// Shared, so that a snapshot does not copy them.
    pub(crate) revisions: Arc<Revisions>,
    pub(crate) current: Arc<HashMap<String, (u64, Entity)>>,
}

impl From<Arc<Revisions>> for Catalog {
    fn from(revisions: Arc<Revisions>) -> Self {
        let current = revisions.iter().filter(|(_, revision)| revision.is_current);
        let current = current
            .filter_map(|(&id, it)| Some((it.name.clone(), (id, it.templates.first()?.entity))));
        Self { current: Arc::new(current.collect()), revisions }
    }
}

impl From<Catalog> for Arc<Revisions> {
    fn from(catalog: Catalog) -> Self {
        catalog.revisions
    }
}

impl MapEntities for Catalog {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        for Revision { templates, linked, .. } in Arc::make_mut(&mut self.revisions).values_mut() {
            let all = templates.iter_mut().map(|it| &mut it.entity).chain(linked);
            all.for_each(|entity| *entity = map(*entity));
        }
        *self = self.revisions.clone().into();
    }

    fn for_each_entity(&self, visit: &mut dyn FnMut(Entity)) {
        for Revision { templates, linked, .. } in self.revisions.values() {
            templates.iter().map(|it| &it.entity).chain(linked).copied().for_each(&mut *visit);
        }
    }
}

/// Resource: the prefabs that are loaded, and the names that files may use for live entities.
#[derive(Resource, Clone, Debug, Serialize, Deserialize)]
#[resource(name = "ecs_prefab::Prefabs")]
pub struct Prefabs {
    #[entities]
    pub(crate) catalog: Catalog,
    pub(crate) bound: Vec<(String, Entity)>,
    /// The instances that cannot follow the files yet, each with the unloaded part that it waits for.
    pub(crate) waiting: Vec<(Entity, Entity)>,
}

impl Prefabs {
    pub(crate) fn new() -> Self {
        Self { catalog: Catalog::default(), bound: Vec::new(), waiting: Vec::new() }
    }

    /// Lets files refer to `entity` as `"@name"`, from the next load on.
    pub fn bind(&mut self, name: impl Into<String>, entity: Entity) {
        let name = name.into();
        match self.bound.binary_search_by(|bound| bound.0.cmp(&name)) {
            Ok(at) => self.bound[at].1 = entity,
            Err(at) => self.bound.insert(at, (name, entity)),
        }
    }

    /// The `Prefab` entity of that name, to read or to `instantiate`. A reload that changes the prefab makes a new one.
    #[inline]
    pub fn get(&self, name: &str) -> Option<Entity> {
        self.catalog.current.get(name).map(|&(_, root)| root)
    }

    /// The names of all prefabs, sorted.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::from_iter(self.catalog.current.keys().map(String::as_str));
        names.sort_unstable();
        names
    }

    /// The prefab that an instance was spawned from, even if that has been deleted since.
    pub fn name_of(&self, instance: &Instance) -> Option<&str> {
        self.catalog.revisions.get(&instance.revision).map(|revision| &revision.name[..])
    }

    /// The entity that was spawned for the part at `path`, such as `"bow/string"`. The game may have despawned or
    /// relinked it since, and a clone that was made after that has the original's. It searches the prefab's parts.
    pub fn part_of(&self, instance: &Instance, path: &str) -> Option<Entity> {
        let templates = self.catalog.revisions.get(&instance.revision)?.templates.iter().skip(1);
        let found = templates.zip(&instance.parts).find(|(template, _)| template.path == path);
        found.map(|(_, &part)| part).filter(|&part| part != Entity::DANGLING)
    }
}
