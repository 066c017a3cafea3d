//! Loading and merging. A file is decoded and checked beside the world, which changes only once
//! nothing can fail.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::num::NonZeroU32;

use ron::extensions::Extensions;

use super::codec::{Saveable, SavedTypes};
use super::error::{SaveError, SaveErrorKind, SaveResult};
use super::format::{Document, Section, binary, text};
use super::rules::Retired;
use super::staging::{Staging, checked};
use super::value::Source;
use crate::component::Loading;
use crate::entity::Entity;
use crate::error::WorldError;
use crate::raw::tables::{Events, Resources, Tables};
use crate::registry::Role;
use crate::remap::EntityMap;
use crate::support::on_unwind;
use crate::world::{Cause, World, WorldExt};

/// The text of a RON file, with whatever an editor may have added taken out.
fn as_text(file: &[u8]) -> SaveResult<Cow<'_, str>> {
    let text = core::str::from_utf8(file).map_err(|error| {
        let line = 1 + file[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        SaveError::new(SaveErrorKind::Damaged, "the file is neither a binary save nor UTF-8 text")
            .at_line(Some(line))
    })?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.trim().is_empty() {
        return Err(SaveError::new(SaveErrorKind::Damaged, "the file is empty"));
    }
    Ok(if text.contains("\r\n") { text.replace("\r\n", "\n").into() } else { text.into() })
}

type Parsed<'a> = Document<&'a str, &'a [u8]>;

impl<S: Saveable> World<S> {
    /// Replaces the world's entities, resources and events with those of a save, in either format. Ids
    /// are kept, and the same further operations give the same results as in the saved world.
    ///
    /// A resource that the file lacks, or that is `transient`, keeps its value, but its ids become
    /// [`Entity::DANGLING`]. Hooks are told [`Cause::Load`], first for what goes and then for what comes.
    /// If it fails, nothing has changed.
    pub fn load_from_slice(&mut self, file: &[u8]) -> Result<(), SaveError> {
        self.stage(file, false, |world, document, types, mut staging| {
            if world.has_hooks() {
                world.batch(Cause::Load, World::clear);
            }
            world.rewinds += 1;
            // A page's signature comes from the names that its types had when it was saved.
            let has_same_name = |section: &Section<_, _>| {
                types
                    .find(section.role, &section.name)
                    .is_some_and(|saved| saved.name == section.name)
            };
            let mut components =
                document.sections.iter().filter(|section| section.role == Role::Component);
            let trusts_signatures = document.format > 1 && components.all(has_same_name);
            let (ids, limit) = (&document.state.ids, world.allocator.limit);
            world.allocator = ids.allocator(&staging.tables, limit, trusts_signatures);
            world.tables.swap_contents(&mut staging.tables);
            types.iter().for_each(|saved| (saved.codec.commit)(&mut staging, world, None));
            types.reset_transient_resources(world);
            document.state.finish(world, types);
            world.batch(Cause::Load, |world| {
                world.announce_load();
                let map = |world: &Self, entity| checked(&world.tables, entity);
                staging.retired_handlers.drain(..).for_each(|handler| handler(world, &map));
            });
            Ok(())
        })
    }

    /// Adds the entities of a save under new ids, and returns which new id stands for each in the file.
    ///
    /// Links and ids between them are remapped; an id of anything else becomes [`Entity::DANGLING`]. A
    /// file need give only one side of a relation. Its resources and events are ignored. If it fails,
    /// nothing has changed.
    pub fn merge_from_slice(&mut self, file: &[u8]) -> Result<EntityMap, SaveError> {
        self.stage(file, true, |world, document, types, mut staging| {
            if world.allocator.available() < document.entities.len() {
                return Err(SaveError::new(SaveErrorKind::OverLimit, WorldError::OutOfIds));
            }
            let mut copies = EntityMap::new();
            world.batch(Cause::Load, |world| {
                let mut mark = world.mark(None);
                for &entity in &document.entities {
                    let signature = staging.tables.signature::<S>(entity, |_| u64::MAX);
                    copies.insert(entity, world.spawn_after(&mut mark, signature));
                }
                let fill = |world: &mut Self| {
                    for saved in types.iter().filter(|saved| saved.role == Role::Component) {
                        (saved.codec.commit)(&mut staging, world, Some(&copies));
                    }
                };
                let spawned = document.entities.iter().filter_map(|&entity| copies.get(entity));
                on_unwind(
                    world,
                    |world| world.suspend_required(|world| world.midway(true, fill)),
                    |world| world.unspawn(spawned.collect(), &mut mark),
                );
                let map = |_: &Self, entity| copies.get(entity).unwrap_or(Entity::DANGLING);
                staging.retired_handlers.drain(..).for_each(|handler| handler(world, &map));
            });
            Ok(copies)
        })
    }

    /// Decodes and checks a file, and only then calls `commit`.
    fn stage<R>(
        &mut self,
        file: &[u8],
        is_merge: bool,
        commit: impl FnOnce(&mut Self, &Parsed<'_>, &SavedTypes<S>, Staging<S>) -> SaveResult<R>,
    ) -> SaveResult<R> {
        let (types, mut limits) = (SavedTypes::<S>::new()?, self.save_limits());
        if is_merge {
            // The file's ids are not kept, so the world's own limit on them does not apply.
            limits = self.extension().copied().unwrap_or_default();
        }
        let is_binary = file.first() == binary::MAGIC.first();
        let text = if is_binary { Cow::Owned(String::new()) } else { as_text(file)? };
        let parsed = match is_binary {
            true => binary::read(file, limits, self.known_sections(&types) + 1)
                .map(|document| (document, Extensions::empty())),
            false => text::read(&text, limits),
        };
        let decoded = parsed.and_then(|(document, extensions)| {
            let source = Source { text: &text, extensions, limits };
            Ok((self.decode(&document, &types, source, is_merge)?, document))
        });
        match decoded {
            Ok((staging, document)) => commit(self, &document, &types, staging),
            Err(error) if is_binary => Err(error),
            Err(error) => Err(text::syntax_error(&text, limits).unwrap_or(error)),
        }
    }

    /// Decodes and checks each value.
    fn decode(
        &mut self,
        document: &Parsed<'_>,
        types: &SavedTypes<S>,
        source: Source<'_>,
        is_merge: bool,
    ) -> SaveResult<Staging<S>> {
        document.state.check(source.limits)?;
        let mut staging = Staging {
            tables: Tables::new(),
            resources: Resources::empty(S::RESOURCES.len()),
            events: Events::new(),
            retired_handlers: Vec::new(),
        };
        for &entity in &document.entities {
            staging.tables.entities_mut().set_next_id(entity);
            staging.tables.entities_mut().activate(entity.index(), || NonZeroU32::MIN);
        }
        document.state.prepare(&mut staging.tables);
        for section in
            document.sections.iter().filter(|section| !is_merge || section.role == Role::Component)
        {
            let read = self.read_section(section, types, source, &mut staging);
            read.map_err(|error| error.in_type(&section.name).at_line(section.line(None, source)))?;
        }

        let loading = Loading { is_merge, is_partial: document.is_partial };
        if let Err((index, holder, reason)) = self.show_to_owners(&mut staging.tables, loading) {
            let is_its = |section: &&Section<_, _>| {
                types
                    .find(section.role, &section.name)
                    .is_some_and(|saved| (saved.role, saved.index) == (Role::Component, index))
            };
            let line = document
                .sections
                .iter()
                .find(is_its)
                .and_then(|section| section.line(Some(holder), source));
            let name = self.components[index].about.stable_name();
            let error = SaveError::new(SaveErrorKind::Refused, &reason).caused_by(reason);
            return Err(error.in_type(&name).at_entity(Some(holder)).at_line(line));
        }
        Ok(staging)
    }

    /// How many section names the world knows. A file with more has an unknown one, so reading stops.
    fn known_sections(&self, types: &SavedTypes<S>) -> usize {
        const ROLES: usize = 3;
        let retired = self.extension::<Retired<S>>().map_or(0, Vec::len);
        types.iter().map(|saved| 1 + saved.about.aliases().count()).sum::<usize>() + ROLES * retired
    }

    fn read_section(
        &self,
        section: &Section<&str, &[u8]>,
        types: &SavedTypes<S>,
        source: Source<'_>,
        staging: &mut Staging<S>,
    ) -> SaveResult {
        let mut rules = self.retired(&section.name);
        if let Some((_, read)) =
            rules.clone().flatten().find(|(version, _)| *version == section.version)
        {
            return section.for_each_value(source, |holder, value| {
                read(holder, value).map(|handler| staging.retired_handlers.push(handler))
            });
        }
        if let Some(saved) = types.find(section.role, &section.name) {
            return (saved.codec.read)(self, section, saved.about.version(), source, staging);
        }
        if rules.clone().any(|rule| rule.is_none()) {
            return section.skip(source);
        }
        Err(match rules.next() {
            Some(_) => SaveError::new(
                SaveErrorKind::UnknownVersion,
                format!("version {} of this retired type has no handler", section.version),
            ),
            None => SaveError::new(
                SaveErrorKind::UnknownType,
                "the world saves no such type: if it was renamed, add an `alias`; if removed, \
                 `retire` it or `skip_saved`",
            )
            .at_entity(section.holders.first().copied()),
        })
    }
}
