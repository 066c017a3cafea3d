//! Loading and merging. A file is decoded and checked beside the world, which changes only once
//! nothing can fail.

use alloc::borrow::Cow;
use alloc::format;
use alloc::vec::Vec;
use core::num::NonZeroU32;

use ron::extensions::Extensions;

use super::codec::{Saveable, SavedType, SavedTypes};
use super::error::{SaveError, SaveErrorKind, SaveResult};
use super::format::{Document, Section, binary, text};
use super::limits::Limits;
use super::rules::{Retired, RetiredHandler};
use super::staging::{Staging, checked};
use super::value::Source;
use crate::component::Loading;
use crate::entity::{Entities, Entity, Slots, ZoneId};
use crate::error::WorldError;
use crate::raw::tables::{Events, Resources, Tables};
use crate::registry::Role;
use crate::remap::EntityMap;
use crate::support::on_unwind;
use crate::world::{Cause, World, WorldExt};

/// The text of a RON file, with whatever an editor may have added taken out.
pub(super) fn as_text(file: &[u8]) -> SaveResult<Cow<'_, str>> {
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

pub(super) fn is_binary(file: &[u8]) -> bool {
    file.first() == binary::MAGIC.first()
}

/// Takes a file of either format apart, for `read`. Of a binary one it gives at most `max_sections`. If `read` fails and
/// the text is not well formed, that is the error.
pub(super) fn parse<R>(
    file: &[u8],
    (limits, max_sections): (Limits, usize),
    read: impl FnOnce(&Parsed<'_>, Source<'_>) -> SaveResult<R>,
) -> SaveResult<R> {
    if is_binary(file) {
        let source = Source { text: "", extensions: Extensions::empty(), limits };
        return read(&binary::read(file, limits, max_sections)?, source);
    }
    let text = as_text(file)?;
    let parsed = text::read(&text, limits);
    let result = parsed.and_then(|(document, extensions)| {
        read(&document, Source { text: &text, extensions, limits })
    });
    result.map_err(|error| text::syntax_error(&text, limits).unwrap_or(error))
}

/// Makes the ids that a merge maps to entities of the world count as unloaded in the file's, so that nothing takes them
/// for lost. One whose index the file uses stays dead.
fn reserve_outside(entities: &mut Entities, outside: &EntityMap, limits: Limits) {
    let mut ids = Vec::from_iter(outside.iter().map(|(id, _)| id));
    ids.sort_unstable();
    ids.retain(|&id| limits.check_index(id).is_ok_and(|index| entities.is_free(index)));
    ids.dedup_by_key(|id| id.index());
    ids.iter().for_each(|&id| entities.set_next_id(id));
    entities.zones.add(ZoneId(0), Slots::of(ids));
}

impl<S: Saveable> World<S> {
    /// Replaces the world's entities, resources and events with those of a save, in either format. Ids
    /// are kept, and the same further operations give the same results as in the saved world.
    ///
    /// A resource that the file lacks, or that is `transient`, keeps its value, but its ids become
    /// [`Entity::DANGLING`]. Hooks are told [`Cause::Load`], first for what goes and then for what comes.
    /// If it fails, nothing has changed.
    ///
    /// Needs the feature `serde`.
    #[doc(alias = "DeserializeWorld")]
    pub fn load_from_slice(&mut self, file: &[u8]) -> Result<(), SaveError> {
        self.stage(file, None, |world, document, types, mut staging| {
            if world.has_hooks() {
                // A journal has one record for the whole load.
                world.unnoted(|world| world.batch(Cause::Load, World::clear));
            }
            world.note_rewind(Cause::Load);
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
    /// file need give only one side of a relation. Its resources and events are ignored, and one with unloaded zones
    /// is refused. If it fails, nothing has changed.
    ///
    /// Needs the feature `serde`.
    ///
    /// ```
    /// # use ecs_core::prelude::v2::*;
    /// # use ecs_core::save::Format;
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)] struct Gold(u32);
    /// # world! { Game { components: [Gold] } }
    /// # let mut world = World::<Game>::builder().build()?;
    /// let chest = world.spawn(Gold(7));
    /// let file = world.save_entities_to_vec([chest], Format::Ron)?;
    ///
    /// let copy = world.merge_from_slice(&file)?.get(chest).unwrap();
    /// assert_ne!(copy, chest);
    /// assert_eq!(world.get::<Gold>(copy).unwrap().0, 7);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn merge_from_slice(&mut self, file: &[u8]) -> Result<EntityMap, SaveError> {
        self.merge_checked(file, &EntityMap::new(), |_, _| Ok(()))
    }

    /// A merge that also maps the ids of `outside`. It is undone if `check` refuses the new entities.
    pub(super) fn merge_checked(
        &mut self,
        file: &[u8],
        outside: &EntityMap,
        check: impl FnOnce(&mut Self, &[Entity]) -> SaveResult,
    ) -> SaveResult<EntityMap> {
        self.stage(file, Some(outside), |world, document, types, mut staging| {
            if world.allocator.available() < document.entities.len() {
                return Err(SaveError::new(SaveErrorKind::OverLimit, WorldError::OutOfIds));
            }
            let mut copies = outside.clone();
            world.batch(Cause::Load, |world| {
                let mut mark = world.mark(None);
                let spawned = Vec::from_iter(document.entities.iter().map(|&entity| {
                    let signature = staging.tables.signature::<S>(entity, |_| u64::MAX);
                    let copy = world.spawn_after(&mut mark, signature);
                    copies.insert(entity, copy);
                    copy
                }));
                let fill = |world: &mut Self| {
                    for saved in types.iter().filter(|saved| saved.role == Role::Component) {
                        (saved.codec.commit)(&mut staging, world, Some(&copies));
                    }
                    check(world, &spawned)
                };
                let mut undo = |world: &mut Self| world.unspawn(spawned.clone(), &mut mark);
                on_unwind(
                    world,
                    |world| world.suspend_required(|world| world.midway(true, fill)),
                    &mut undo,
                )
                .inspect_err(|_| undo(world))?;
                let map = |_: &Self, entity| copies.get(entity).unwrap_or(Entity::DANGLING);
                staging.retired_handlers.drain(..).for_each(|handler| handler(world, &map));
                Ok(())
            })?;
            let strangers =
                outside.iter().filter(|(id, _)| document.entities.binary_search(id).is_err());
            strangers.for_each(|(id, _)| _ = copies.remove(id));
            Ok(copies)
        })
    }

    /// Decodes and checks a file, and only then calls `commit`. A merge has `outside`.
    fn stage<R>(
        &mut self,
        file: &[u8],
        outside: Option<&EntityMap>,
        commit: impl FnOnce(&mut Self, &Parsed<'_>, &SavedTypes<S>, Staging<S>) -> SaveResult<R>,
    ) -> SaveResult<R> {
        let (types, mut limits) = (SavedTypes::<S>::new()?, self.save_limits());
        if outside.is_some() {
            // The file's ids are not kept, so the world's own limit on them does not apply.
            limits = self.extension().copied().unwrap_or_default();
        }
        // The outer result is that of reading, which alone can be a syntax error.
        parse(file, (limits, self.known_sections(&types) + 1), |document, source| {
            let staging = self.decode(document, &types, source, outside)?;
            Ok(commit(self, document, &types, staging))
        })?
    }

    /// Decodes and checks each value.
    fn decode(
        &mut self,
        document: &Parsed<'_>,
        types: &SavedTypes<S>,
        source: Source<'_>,
        outside: Option<&EntityMap>,
    ) -> SaveResult<Staging<S>> {
        let (is_merge, zones) = (outside.is_some(), &document.state.zones);
        document.state.check(source.limits)?;
        zones.check(source.limits)?;
        if is_merge && !zones.unloaded.is_empty() {
            let message = "the save has unloaded zones, whose ids a merge cannot keep: `load` it, or reload them before saving";
            return Err(SaveError::new(SaveErrorKind::WrongZone, message));
        }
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
        zones.reserve::<S>(staging.tables.entities_mut())?;
        if let Some(outside) = outside.filter(|outside| !outside.is_empty()) {
            reserve_outside(staging.tables.entities_mut(), outside, source.limits);
        }
        document.state.prepare(&mut staging.tables);
        for section in
            document.sections.iter().filter(|section| !is_merge || section.role == Role::Component)
        {
            let routed = self.route_section(section, types, source, &mut staging.retired_handlers);
            let read = routed.and_then(|saved| {
                saved.map_or(Ok(()), |it| {
                    (it.codec.read)(self, section, it.about.version(), source, &mut staging)
                })
            });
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
    pub(super) fn known_sections(&self, types: &SavedTypes<S>) -> usize {
        const ROLES: usize = 3;
        let retired = self.extension::<Retired<S>>().map_or(0, Vec::len);
        types.iter().map(|saved| 1 + saved.about.aliases().count()).sum::<usize>() + ROLES * retired
    }

    /// Returns the type that a section is of. If it is of a retired one, that has been dealt with instead.
    pub(super) fn route_section(
        &self,
        section: &Section<&str, &[u8]>,
        types: &SavedTypes<S>,
        source: Source<'_>,
        handlers: &mut Vec<RetiredHandler<S>>,
    ) -> SaveResult<Option<SavedType<S>>> {
        let mut rules = self.retired(&section.name);
        if let Some((_, read)) =
            rules.clone().flatten().find(|(version, _)| *version == section.version)
        {
            section.for_each_value(source, |holder, value| {
                read(holder, value).map(|it| handlers.push(it))
            })?;
            return Ok(None);
        }
        if let Some(saved) = types.find(section.role, &section.name) {
            return Ok(Some(saved));
        }
        if rules.clone().any(|rule| rule.is_none()) {
            return section.skip(source).map(|()| None);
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
