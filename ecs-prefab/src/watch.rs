//! Reloading a folder when its files change.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ecs_core::World;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::calls::WorldPrefabs;
use crate::catalog::HasPrefabFiles;
use crate::error::{PrefabError, PrefabErrorKind};
use crate::load::Loaded;

/// An editor saves in several steps, so a load waits until the folder has been quiet for this long.
const QUIET: Duration = Duration::from_millis(100);

/// Watches a folder of prefab files, and loads it again when one of them changes.
///
/// Needs the feature `watch`.
///
/// ```no_run
/// # use ecs_core::prelude::v2::*;
/// use ecs_prefab::{PrefabFiles, PrefabWatcher, WorldPrefabs};
/// # world! { Game { include: [PrefabFiles] } }
/// # let mut world = World::<Game>::builder().plugin(PrefabFiles, &mut Schedule::new()).build()?;
///
/// let mut watcher = PrefabWatcher::new("prefabs")?;
/// world.load_prefab_folder("prefabs")?;
/// loop {
///     if let Some(Err(error)) = watcher.poll(&mut world) {
///         eprintln!("{error}");
///     }
///     // The rest of the frame.
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct PrefabWatcher {
    folder: PathBuf,
    /// When the last change was that no load has followed.
    changed: Arc<Mutex<Option<Instant>>>,
    watcher: RecommendedWatcher,
    /// Whether the folder was missing at the last look.
    is_lost: bool,
}

impl PrefabWatcher {
    /// Starts to watch `folder` and all below it. It loads nothing: do the first load yourself, after this
    /// call, so that no edit falls between the two.
    pub fn new(folder: impl Into<PathBuf>) -> Result<Self, PrefabError> {
        let (folder, changed) = (folder.into(), Arc::new(Mutex::new(None)));
        let noted = changed.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // A load reads the files, which must not call for another. After an error, a change may have been missed.
            if let (false, Ok(mut noted)) =
                (event.is_ok_and(|it| it.kind.is_access()), noted.lock())
            {
                *noted = Some(Instant::now());
            }
        });
        let watcher =
            watcher.and_then(|mut it| it.watch(&folder, RecursiveMode::Recursive).map(|()| it));
        let failed =
            |error| PrefabError::caused(PrefabErrorKind::Io, error).in_file(folder.display());
        Ok(Self { watcher: watcher.map_err(failed)?, folder, changed, is_lost: false })
    }

    /// [Loads](WorldPrefabs::load_prefab_folder) the folder if it has changed, and has then been quiet for 100
    /// ms. Otherwise it reads no file, and returns `None`. Call it once a frame.
    pub fn poll<S: HasPrefabFiles>(
        &mut self,
        world: &mut World<S>,
    ) -> Option<Result<Loaded, PrefabError>> {
        self.changed.lock().ok()?.take_if(|changed| changed.elapsed() >= QUIET)?;
        // The change may have put another folder in its place, which the old watch does not see.
        _ = self.watcher.unwatch(&self.folder);
        let is_lost = self.watcher.watch(&self.folder, RecursiveMode::Recursive).is_err();
        let was_lost = std::mem::replace(&mut self.is_lost, is_lost);
        if is_lost {
            *self.changed.lock().ok()? = Some(Instant::now());
            if was_lost {
                return None;
            }
        }
        Some(world.load_prefab_folder(&self.folder))
    }
}

impl fmt::Debug for PrefabWatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PrefabWatcher").field("folder", &self.folder).finish_non_exhaustive()
    }
}
