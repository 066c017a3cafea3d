//! The calls on a world and on commands.

use std::path::Path;

use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;
use ecs_core::{CommandBuffer, Schema, WorldError};

use crate::catalog::{HasPrefabFiles, Prefabs};
use crate::error::PrefabErrorKind::{Refused, Unknown};
use crate::error::{PrefabError, suggest};
use crate::load::{Loaded, load, read_folder};

mod sealed {
    pub trait Sealed<S> {}
}

impl<S: Schema> sealed::Sealed<S> for World<S> {}
impl<S: Schema> sealed::Sealed<S> for CommandBuffer<S> {}

/// Adds prefab files to [`World`]. Sealed.
///
/// The world must include and install [`PrefabFiles`](struct@crate::PrefabFiles). [The crate's
/// page](crate#a-file) describes the files.
pub trait WorldPrefabs<S: HasPrefabFiles>: sealed::Sealed<S> {
    /// Makes the world's prefabs those of `files`, each a name for errors and a text. Give all files at once, the first
    /// time and every later one: a prefab that none of them has is deleted.
    ///
    /// Instances keep their ids, and follow the files wherever they still have the old value. If a file is bad, nothing
    /// changes.
    ///
    /// Each call parses all the files, even those that have not changed.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # use ecs_prefab::{PrefabFiles, WorldPrefabs};
    /// # #[derive(Component, Clone, serde::Serialize, serde::Deserialize)] struct Health { now: u32, max: u32 }
    /// # world! { Game { components: [Health], include: [PrefabFiles] } }
    /// # let mut world = World::<Game>::builder().plugin(PrefabFiles, &mut Schedule::new()).build()?;
    /// let file = r#"{"goblin": (components: {"Health": (now: 10, max: 10)})}"#;
    /// world.load_prefabs([("units.ron", file)])?;
    /// let goblin = world.spawn_prefab("goblin", ())?;
    /// world.get_mut::<Health>(goblin).unwrap().now = 3;
    ///
    /// let loaded = world.load_prefabs([("units.ron", file.replace("10", "20"))])?;
    /// assert_eq!(loaded.changed, ["goblin"]);
    /// let health = world.get::<Health>(goblin).unwrap();
    /// assert_eq!((health.now, health.max), (3, 20)); // the field that the game changed is kept
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    fn load_prefabs(
        &mut self,
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Loaded, PrefabError>;

    /// As [`load_prefabs`](Self::load_prefabs), for every `.ron` file in or below `folder` that is not hidden.
    fn load_prefab_folder(&mut self, folder: impl AsRef<Path>) -> Result<Loaded, PrefabError>;

    /// Spawns a copy of the prefab of that name, with its parts, and inserts `overrides` on the root. It costs
    /// what [`instantiate`](World::instantiate) does, and a look-up of the name.
    ///
    /// It fails where that does, if the name is unknown, or while a bound entity that the prefab links to is
    /// unloaded.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # use ecs_prefab::{PrefabFiles, WorldPrefabs};
    /// # #[derive(Component, Clone, serde::Serialize, serde::Deserialize)] struct Level(u32);
    /// # world! { Game { components: [Level], include: [PrefabFiles] } }
    /// # let mut world = World::<Game>::builder().plugin(PrefabFiles, &mut Schedule::new()).build()?;
    /// world.load_prefabs([("units.ron", r#"{"goblin": (components: {"Level": 1})}"#)])?;
    /// let chief = world.spawn_prefab("goblin", Level(9))?;
    /// assert_eq!(world.get::<Level>(chief).unwrap().0, 9);
    ///
    /// let error = world.spawn_prefab("gobln", ()).unwrap_err();
    /// assert!(error.to_string().ends_with("the nearest is `goblin`"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    fn spawn_prefab(
        &mut self,
        name: &str,
        overrides: impl Bundle<S>,
    ) -> Result<Entity, PrefabError>;

    /// The entity that was spawned for the part at `path` of the instance `root`, as [`Prefabs::part_of`] finds it.
    fn part_of(&self, root: Entity, path: &str) -> Option<Entity>;
}

#[cold]
fn unknown(prefabs: &Prefabs, name: &str) -> PrefabError {
    PrefabError::new(
        Unknown,
        format_args!("there is no prefab `{name}`{}", suggest(name, prefabs.names())),
    )
}

#[cold]
fn refused(name: &str, prefab: Entity, error: WorldError) -> PrefabError {
    match error {
        WorldError::Dead(dead) if dead == prefab => {
            PrefabError::new(Refused, "its `Prefab` entity was despawned: load the files again")
        }
        error => error.into(),
    }
    .in_prefab(name)
}

impl<S: HasPrefabFiles> WorldPrefabs<S> for World<S> {
    fn load_prefabs(
        &mut self,
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Loaded, PrefabError> {
        let files = Vec::from_iter(files);
        load(self, &Vec::from_iter(files.iter().map(|(name, text)| (name.as_ref(), text.as_ref()))))
    }

    fn load_prefab_folder(&mut self, folder: impl AsRef<Path>) -> Result<Loaded, PrefabError> {
        self.load_prefabs(read_folder(folder.as_ref())?)
    }

    #[inline]
    fn spawn_prefab(
        &mut self,
        name: &str,
        overrides: impl Bundle<S>,
    ) -> Result<Entity, PrefabError> {
        let prefabs = self.resource::<Prefabs>();
        let &(revision, prefab) =
            prefabs.catalog.current.get(name).ok_or_else(|| unknown(prefabs, name))?;
        // A copy lacks parked links, and would never get them.
        if self.__has_unloaded()
            && let Some(&away) =
                prefabs.catalog.revisions[&revision].linked.iter().find(|&&it| self.is_unloaded(it))
        {
            return Err(refused(name, prefab, WorldError::Unloaded(away)));
        }
        self.instantiate(prefab, overrides).map_err(|error| refused(name, prefab, error))
    }

    fn part_of(&self, root: Entity, path: &str) -> Option<Entity> {
        self.resource::<Prefabs>().part_of(self.get(root)?, path)
    }
}

/// Adds spawning by name to [`Commands`] and [`Deferred`]. Sealed.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// use ecs_prefab::PrefabCommands;
/// # #[derive(Component, Clone)] struct Nest;
/// # #[derive(Component, Clone)] struct Position(f32);
/// # world! { Game { components: [Nest, Position], include: [ecs_prefab::PrefabFiles] } }
///
/// fn hatch(nests: Query<&Position, With<Nest>>, mut commands: Commands<Game>) {
///     nests.iter().for_each(|at| commands.spawn_prefab("goblin", at.clone()));
/// }
/// ```
pub trait PrefabCommands<S: HasPrefabFiles>: sealed::Sealed<S> {
    /// Queues [`WorldPrefabs::spawn_prefab`]. To have the id at once, pass what [`Prefabs::get`] gives to
    /// [`Commands::instantiate`].
    fn spawn_prefab(&mut self, name: impl AsRef<str> + Send + 'static, overrides: impl Bundle<S>);
}

impl<S: HasPrefabFiles> PrefabCommands<S> for CommandBuffer<S> {
    fn spawn_prefab(&mut self, name: impl AsRef<str> + Send + 'static, overrides: impl Bundle<S>) {
        self.try_queue("spawn_prefab", move |world| {
            world.spawn_prefab(name.as_ref(), overrides).map(drop)
        });
    }
}
