//! The calls on a world: its journal, its storage and its logs.

use alloc::string::String;
use alloc::vec::Vec;

use crate::entity::Entity;
use crate::error::WorldError;
use crate::log::LogId;
use crate::matching::Mismatch;
use crate::query::QueryDesc;
use crate::reflect::{ReflectError, Reflectable, TypeKey, TypeRef, WorldReflect};
use crate::registry::Role;
use crate::world::journal::Journal;
use crate::world::{IsWorld, World};

/// How one component type is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StorageInfo {
    /// How many entities have it.
    pub count: usize,
    /// How many pages of 64 slots they are in.
    pub pages: usize,
    /// How many of those have no empty slot.
    pub full_pages: usize,
    /// The memory of its pages, spare ones included, and of their tables, bits and ticks. What the values own on the
    /// heap is not counted, nor are indexes.
    pub bytes: usize,
}

/// The queue of one event type, or of the removals of one tracked component.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogInfo {
    /// How many items there have ever been.
    pub sent: u64,
    /// How many the world still keeps.
    pub kept: u64,
    /// The name of each system that it waits for, with how many that has yet to read. The most come first.
    pub readers: Vec<(String, u64)>,
}

/// Adds the calls of [`inspect`](super) to [`World`]. Sealed.
///
/// ```
/// # use ecs_core::prelude::v2::*;
/// use ecs_core::inspect::WorldInspect;
/// # #[derive(Component)] struct Health(u32);
/// # world! { Game { components: [Health] } }
/// # let mut world = World::<Game>::builder().build()?;
///
/// world.start_journal(100);
/// let hero = world.acting_as("editor", |world| world.spawn(Health(10)));
/// assert_eq!(world.journal().unwrap().history(hero).next().unwrap().system, Some("editor"));
/// assert_eq!(world.storage_info("Health")?.count, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait WorldInspect<S: Reflectable>: IsWorld<S> {
    /// Starts a new [`Journal`], which keeps the latest `capacity` records, of about 100 bytes each.
    ///
    /// Meanwhile spawns, inserts, removals and links take the slower path that they would with hooks. Their results,
    /// ids and the order of hooks included, stay the same, unless a panic cuts a call short.
    fn start_journal(&mut self, capacity: usize);

    /// Drops the journal, and its cost.
    fn stop_journal(&mut self);

    /// The journal, if one is being kept.
    fn journal(&self) -> Option<&Journal>;

    /// As [`journal`](Self::journal), to number its frames.
    fn journal_mut(&mut self) -> Option<&mut Journal>;

    /// Runs `work`, whose changes the journal gives to the system `name`: for an editor or a script.
    fn acting_as<R>(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> R) -> R;

    /// As [`Query::why_not`](crate::Query::why_not), for a description. Fails if that names a type which this world
    /// lacks.
    fn why_not(&self, desc: &QueryDesc, entity: Entity) -> Result<Option<Mismatch>, WorldError>;

    /// How a component is stored. This reads one word for each page.
    fn storage_info(&self, component: impl TypeKey<S>) -> Result<StorageInfo, ReflectError>;

    /// The queue of an event, or of a tracked component's removals. Any other type has none.
    fn log_info(&self, of: TypeRef<S>) -> Option<LogInfo>;
}

impl<S: Reflectable> WorldInspect<S> for World<S> {
    fn start_journal(&mut self, capacity: usize) {
        self.open_journal(capacity);
    }

    fn stop_journal(&mut self) {
        self.close_journal();
    }

    fn journal(&self) -> Option<&Journal> {
        self.kept_journal()
    }

    fn journal_mut(&mut self) -> Option<&mut Journal> {
        self.kept_journal_mut()
    }

    fn acting_as<R>(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> R) -> R {
        self.as_system(name, work)
    }

    fn why_not(&self, desc: &QueryDesc, entity: Entity) -> Result<Option<Mismatch>, WorldError> {
        let (tables, plan) = (&self.tables, desc.plan_for(&self.tables)?);
        let (page, slot) = crate::bits::locate(entity.index());
        let is_hidden = || plan.slots_in(tables, page) >> slot & 1 == 0;
        let mismatch = plan.mismatch(tables, entity);
        Ok(mismatch.or_else(|| is_hidden().then(|| plan.hiding_tag(tables, entity))))
    }

    fn storage_info(&self, component: impl TypeKey<S>) -> Result<StorageInfo, ReflectError> {
        let column = &self.tables.columns()[self.find_type(Role::Component, component)?.index()];
        let mut info = StorageInfo { bytes: column.bytes(), ..StorageInfo::default() };
        for &word in column.presence().words() {
            info.count += word.count_ones() as usize;
            info.pages += usize::from(word != 0);
            info.full_pages += usize::from(word == u64::MAX);
        }
        Ok(info)
    }

    fn log_info(&self, of: TypeRef<S>) -> Option<LogInfo> {
        let (log, window) = match of.role() {
            Role::Event => (LogId::Event(of.index()), self.events.window(of.index())),
            Role::Component if of.is_tracked() => {
                (LogId::Removed(of.index()), self.tables.columns()[of.index()].removed.window)
            }
            _ => return None,
        };
        let readers = self.cursors.awaited(log);
        let mut readers =
            Vec::from_iter(readers.map(|(name, at)| (name.into(), window.unread(at))));
        readers.sort_by_key(|&(_, unread)| core::cmp::Reverse(unread));
        Some(LogInfo { sent: window.end, kept: window.unread(0), readers })
    }
}
