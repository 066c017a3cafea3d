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
pub trait WorldPrefabs<S: HasPrefabFiles>: sealed::Sealed<S> {
    /// Makes the world's prefabs those of `files`, each a name for errors and a text. Give all files at once, the first
    /// time and every later one: a prefab that none of them has is deleted.
    ///
    /// Instances keep their ids, and follow the files wherever they still have the old value. If a file is bad, nothing
    /// changes.
    fn load_prefabs(
        &mut self,
        files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Loaded, PrefabError>;

    /// As [`load_prefabs`](Self::load_prefabs), for every `.ron` file in or below `folder` that is not hidden.
    fn load_prefab_folder(&mut self, folder: impl AsRef<Path>) -> Result<Loaded, PrefabError>;

    /// As [`instantiate`](World::instantiate), for the prefab of that name. It also fails while a bound entity that
    /// the prefab links to is unloaded.
    fn spawn_prefab(
        &mut self,
        name: &str,
        overrides: impl Bundle<S>,
    ) -> Result<Entity, PrefabError>;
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
        if self.has_unloaded()
            && let Some(&away) =
                prefabs.catalog.revisions[&revision].linked.iter().find(|&&it| self.is_unloaded(it))
        {
            return Err(refused(name, prefab, WorldError::Unloaded(away)));
        }
        self.instantiate(prefab, overrides).map_err(|error| refused(name, prefab, error))
    }
}

/// Adds spawning by name to [`Commands`] and [`Deferred`]. Sealed.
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
