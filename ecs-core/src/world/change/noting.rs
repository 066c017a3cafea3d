//! What the calls that change a world tell its journal. Without the feature `inspect`, each of these is empty.

#![cfg_attr(not(feature = "inspect"), allow(unused_variables))]

#[cfg(feature = "inspect")]
use super::journal::{Author, Change, Journal};
use crate::entity::Entity;
use crate::registry::Schema;
use crate::world::{Cause, World};

#[cfg(feature = "inspect")]
impl<S: Schema> World<S> {
    #[inline(always)]
    fn note(&mut self, entity: Entity, cause: Cause, change: impl FnOnce(&mut Journal) -> Change) {
        if let Some(journal) = &mut self.hooks.journal {
            let change = change(journal);
            journal.push(entity, change, self.hooks.forced_cause.unwrap_or(cause));
        }
    }

    /// Runs `work` with the author that `change` makes of the present one.
    #[inline(always)]
    fn with_author<R>(
        &mut self,
        change: impl FnOnce(Author) -> Author,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let set = |world: &mut Self, author| {
            world.hooks.journal.iter_mut().for_each(|journal| journal.author = author);
        };
        let outer = self.hooks.journal.as_ref().map(|journal| journal.author).unwrap_or_default();
        set(self, change(outer));
        let result = crate::support::on_unwind(self, work, |world| set(world, outer));
        set(self, outer);
        result
    }

    /// Runs `work`, which applies the commands of this hook.
    pub(super) fn as_hook(&mut self, name: &'static str, work: impl FnOnce(&mut Self)) {
        self.with_author(|outer| Author { hook: Some(name), ..outer }, work);
    }
}

impl<S: Schema> World<S> {
    #[inline(always)]
    pub(crate) fn has_journal(&self) -> bool {
        cfg_select! {
            feature = "inspect" => self.hooks.journal.is_some(),
            _ => false,
        }
    }

    /// Runs `work`, whose changes are those of this system.
    #[inline(always)]
    pub(crate) fn as_system<R>(
        &mut self,
        name: &'static str,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        cfg_select! {
            feature = "inspect" => self.with_author(|_| Author { system: Some(name), hook: None }, work),
            _ => work(self),
        }
    }

    #[inline(always)]
    pub(crate) fn note_next_frame(&mut self) {
        #[cfg(feature = "inspect")]
        self.hooks.journal.iter_mut().for_each(|journal| journal.next_frame());
    }

    #[inline(always)]
    pub(crate) fn note_spawn(&mut self, entity: Entity) {
        #[cfg(feature = "inspect")]
        if self.has_journal() {
            self.note(entity, self.hooks.cause_or(Cause::Spawn), |_| Change::Spawned);
        }
    }

    /// `cascade` is who dies with `entity`.
    #[inline(always)]
    pub(crate) fn note_despawn(&mut self, entity: Entity, cascade: &[Entity]) {
        #[cfg(feature = "inspect")]
        if self.has_journal() {
            self.note(entity, self.hooks.cause_or(Cause::Despawn), |journal| {
                let origin = journal.origins.get(entity);
                for &victim in cascade {
                    if journal.origins.get(victim).is_none() {
                        journal.origins.insert(victim, origin.unwrap_or(entity));
                    }
                }
                origin
                    .filter(|&first| first != entity)
                    .map_or(Change::Despawned, Change::DespawnedWith)
            });
        }
    }

    /// Notes that these victims begin cascades of their own, even if one reaches another.
    #[inline(always)]
    pub(super) fn note_named(&mut self, victims: &[Entity]) {
        #[cfg(feature = "inspect")]
        if let Some(Journal { origins, .. }) =
            self.hooks.journal.as_deref_mut().filter(|_| victims.len() > 1)
        {
            victims.iter().for_each(|&it| _ = origins.insert(it, origins.get(it).unwrap_or(it)));
        }
    }

    /// Runs `work`, which leaves no record.
    #[cfg(feature = "serde")]
    pub(crate) fn unnoted(&mut self, work: impl FnOnce(&mut Self)) {
        cfg_select! {
            feature = "inspect" => {
                let mut state = (self.hooks.journal.take(), self);
                let put_back = |(journal, world): &mut (Option<_>, &mut Self)| {
                    world.hooks.journal = journal.take();
                };
                crate::support::on_unwind(&mut state, |(_, world)| work(world), put_back);
                put_back(&mut state);
            }
            _ => work(self),
        }
    }

    /// Notes that `victim` is to die because `holder` has lost its link to it.
    #[inline(always)]
    pub(in crate::world) fn note_origin(&mut self, victim: Entity, holder: Entity) {
        #[cfg(feature = "inspect")]
        self.hooks.journal.iter_mut().for_each(|it| _ = it.origins.insert(victim, holder));
    }

    #[inline(always)]
    pub(super) fn forget_origins(&mut self) {
        #[cfg(feature = "inspect")]
        self.hooks.journal.iter_mut().for_each(|journal| journal.origins = Default::default());
    }

    #[inline(always)]
    pub(super) fn note_insertion(&mut self, entity: Entity, component: usize, cause: Cause) {
        #[cfg(feature = "inspect")]
        self.note(entity, cause, |journal| Change::Inserted(journal.names[component]));
    }

    #[inline(always)]
    pub(in crate::world) fn note_removal(
        &mut self,
        entity: Entity,
        component: usize,
        cause: Cause,
    ) {
        #[cfg(feature = "inspect")]
        self.note(entity, cause, |journal| Change::Removed(journal.names[component]));
    }

    #[inline(always)]
    pub(in crate::world) fn note_link(
        &mut self,
        (holder, component, target): (Entity, usize, Entity),
        is_made: bool,
        cause: Cause,
    ) {
        #[cfg(feature = "inspect")]
        self.note(holder, cause, |journal| match is_made {
            true => Change::Linked(journal.names[component], target),
            false => Change::Unlinked(journal.names[component], target),
        });
    }

    /// Counts a restore or a load.
    pub(crate) fn note_rewind(&mut self, cause: Cause) {
        self.rewinds += 1;
        #[cfg(feature = "inspect")]
        self.note(Entity::DANGLING, cause, |_| Change::Rewound);
    }

    /// How many records there have been, for `take_back_notes`.
    #[inline(always)]
    pub(super) fn notes_so_far(&self) -> u64 {
        cfg_select! {
            feature = "inspect" => self.hooks.journal.as_ref().map_or(0, |journal| journal.total()),
            _ => 0,
        }
    }

    pub(super) fn take_back_notes(&mut self, kept: u64) {
        #[cfg(feature = "inspect")]
        self.hooks.journal.iter_mut().for_each(|journal| journal.truncate(kept));
    }
}
