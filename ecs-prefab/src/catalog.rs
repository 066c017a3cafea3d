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
    use crate::catalog::{Instance, Prefabs};

    ecs_core::library! {
        /// The types that a world with prefab files must include. It is also their plugin.
        ///
        /// ```
        /// use ecs_core::prelude::v2::*;
        /// use ecs_prefab::PrefabFiles;
        ///
        /// world! { Game { include: [PrefabFiles] } }
        ///
        /// fn start(schedule: &mut Schedule<Game>) -> Result<World<Game>, ecs_core::BuildError> {
        ///     World::builder().plugin(PrefabFiles, schedule).build()
        /// }
        /// ```
        pub PrefabFiles { components: [Instance], resources: [Prefabs], bound: ListsPrefabFiles }
    }
}

/// A world that includes [`struct@PrefabFiles`], and whose components can be cloned.
pub trait HasPrefabFiles:
    list::ListsPrefabFiles + Stores<Prefab> + Cloneable + Reflectable
{
}

impl<S: list::ListsPrefabFiles + Stores<Prefab> + Cloneable + Reflectable> HasPrefabFiles for S {}

/// The component that marks the root of what was spawned from a prefab file. Pass it to [`Prefabs::name_of`] or
/// [`Prefabs::part_of`]. If you remove it, reloads leave the entity and its parts alone.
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
///
/// ```
/// use ecs_prefab::{Instance, PrefabFiles, Prefabs, WorldPrefabs};
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink, Clone)] struct CarriedBy(Entity);
/// # #[derive(EntityLinks, Clone)] struct Carries(Links);
/// # world! { Game { components: [CarriedBy, Carries], include: [PrefabFiles] } }
///
/// let mut world = World::<Game>::builder()
///     .relation(OneToMany::<CarriedBy, Carries>::new().right(OnDelete::Cascade))
///     .plugin(PrefabFiles, &mut Schedule::new())
///     .build()?;
/// world.load_prefabs([("units.ron", r#"{"archer": (parts: {"bow": (via: "CarriedBy")})}"#)])?;
/// let archer = world.spawn_prefab("archer", ())?;
///
/// let (prefabs, instance) = (world.resource::<Prefabs>(), world.get::<Instance>(archer).unwrap());
/// assert_eq!(prefabs.name_of(instance), Some("archer"));
/// let bow = prefabs.part_of(instance, "bow").unwrap();
/// assert_eq!(world.link::<CarriedBy>(bow), Some(archer));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # use ecs_prefab::{PrefabFiles, Prefabs, WorldPrefabs};
    /// # #[derive(Component, Clone, serde::Serialize, serde::Deserialize)] struct Team(Entity);
    /// # world! { Game { components: [Team], include: [PrefabFiles] } }
    /// # let mut world = World::<Game>::builder().plugin(PrefabFiles, &mut Schedule::new()).build()?;
    /// let reds = world.spawn(());
    /// world.resource_mut::<Prefabs>().bind("reds", reds);
    /// world.load_prefabs([("units.ron", r#"{"guard": (components: {"Team": "@reds"})}"#)])?;
    /// let guard = world.spawn_prefab("guard", ())?;
    /// assert_eq!(world.get::<Team>(guard).unwrap().0, reds);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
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

    /// The entity that was spawned for the part at `path`, such as `"bow/string"`. It takes time in proportion
    /// to the prefab's parts.
    ///
    /// The game may have despawned or relinked that entity since. A clone of the instance that was made after
    /// that names the original's part.
    #[doc(alias = "SlotOf")]
    pub fn part_of(&self, instance: &Instance, path: &str) -> Option<Entity> {
        let templates = self.catalog.revisions.get(&instance.revision)?.templates.iter().skip(1);
        let found = templates.zip(&instance.parts).find(|(template, _)| template.path == path);
        found.map(|(_, &part)| part).filter(|&part| part != Entity::DANGLING)
    }
}
