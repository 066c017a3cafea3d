//! Loading: all files are checked, and only then do the world's prefabs and instances change.

use std::any::TypeId;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use ecs_core::__private::meet_requirements;
use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;
use ecs_core::reflect::{TypeRef, Value, WorldReflect};
use ecs_relations::reflect::ReflectLinks;
use hashbrown::HashSet;

use crate::blueprint::{Blueprint, Bound, Member, with_entities};
use crate::catalog::{HasPrefabFiles, Instance, Prefabs, Revision, Revisions, Template};
use crate::catch_up::catch_up;
use crate::error::PrefabErrorKind::Io;
use crate::error::{Outcome, Place, PrefabError};
use crate::flatten::Flattener;
use crate::{file, links};

/// What a load has changed.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Loaded {
    /// The prefabs that are new or differ, in the order of the files.
    pub changed: Vec<String>,
    /// Those that the files no longer have. Their instances are left alone.
    pub deleted: Vec<String>,
    /// How many instances were brought up to date.
    pub instances: usize,
    /// The changes that an instance could not take, each with its root. It has taken the others.
    pub skipped: Vec<(Entity, PrefabError)>,
}

/// A load passes over such a file or folder. Editors keep their own copies under hidden ones.
fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// The name and text of each `.ron` file in or below `folder`.
pub(crate) fn read_folder(folder: &Path) -> Outcome<Vec<(String, String)>> {
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.file_name())) {
        let entry = match entry {
            // One editor's lock is a link that leads nowhere.
            Err(error)
                if error.depth() > 0
                    && error.path().and_then(Path::file_name).is_some_and(is_hidden) =>
            {
                continue;
            }
            entry => entry.map_err(|error| PrefabError::caused(Io, error))?,
        };
        let (path, mut bytes) = (entry.path(), Vec::new());
        if entry.file_type().is_file()
            && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("ron"))
        {
            let read = std::fs::File::open(path)
                .and_then(|it| it.take(file::MAX_FILE as u64 + 1).read_to_end(&mut bytes));
            if read.map_err(|error| PrefabError::caused(Io, error).in_file(path.display()))?
                > file::MAX_FILE
            {
                return Err(file::too_large(path.display()));
            }
            let name = path.display().to_string();
            let text = String::from_utf8(bytes).map_err(|error| {
                let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                let line = good.split(|&byte| byte == b'\n').count();
                Place::line(&name, line).error(Io, "save the file as UTF-8")
            })?;
            files.push((name, text));
        }
    }
    Ok(files)
}

pub(crate) fn load<S: HasPrefabFiles>(
    world: &mut World<S>,
    files: &[(&str, &str)],
) -> Outcome<Loaded> {
    let texts = files.iter().map(|(name, text)| file::normalise(name, text));
    let texts = texts.collect::<Outcome<Vec<_>>>()?;
    let documents = files.iter().zip(&texts).map(|((name, _), text)| file::parse(name, text));
    let documents = documents.collect::<Outcome<Vec<_>>>()?;
    let mut entries = Vec::new();
    for ((name, _), document) in files.iter().zip(&documents) {
        entries.extend(file::prefabs(name, document)?);
    }
    let (mut revisions, current, mut blueprints) = {
        let (mut flattener, prefabs) =
            (Flattener::new(world, &entries)?, world.resource::<Prefabs>());
        let nodes = entries
            .iter()
            .map(|entry| flattener.prefab(entry.name, 0))
            .collect::<Outcome<Vec<_>>>()?;
        let alive =
            |entity| (world.is_alive(entity) || world.is_unloaded(entity)).then_some(entity);
        let bound: Bound<'_> =
            prefabs.bound.iter().map(|(name, entity)| (&name[..], alive(*entity))).collect();
        let link_types =
            world.types().filter_map(|it| Some((it.name(), world.link_type(it).ok()?))).collect();
        let (revisions, mut current, mut blueprints) =
            (&prefabs.catalog.revisions, HashSet::new(), Vec::new());
        for (entry, node) in entries.iter().zip(nodes) {
            let blueprint = Blueprint::new(entry.name, &node, &bound)?;
            current.insert(blueprint.revision);
            let is_whole = |it: &&Revision| {
                it.templates.iter().all(|template| world.is_alive(template.entity))
            };
            match revisions.get(&blueprint.revision).filter(is_whole) {
                Some(known) if known.is_current => {}
                Some(_) => blueprints.push((blueprint, None)),
                None => {
                    let linked = links::check(world, &link_types, &blueprint)?;
                    blueprints.push((blueprint, Some(linked)));
                }
            }
        }
        (Revisions::clone(revisions), current, blueprints)
    };

    let (mut spawned, mut unneeded) = (Vec::new(), Vec::new());
    for (blueprint, linked) in &mut blueprints {
        let Some(linked) = linked.take() else { continue };
        // As one call, so that hooks see the entities whole.
        let built = world.batch(Cause::Spawn, |world| build(world, blueprint, &mut spawned));
        let templates = built.inspect_err(|_| _ = world.despawn_each(spawned.iter().copied()))?;
        let revision =
            Revision { name: blueprint.name.text.into(), is_current: true, templates, linked };
        unneeded.extend(revisions.insert(blueprint.revision, revision));
    }
    let names: HashSet<&str> = entries.iter().map(|entry| entry.name.text).collect();
    let mut loaded = Loaded::default();
    loaded.changed.extend(blueprints.iter().map(|(blueprint, _)| blueprint.name.text.into()));
    for (id, revision) in &mut revisions {
        let was_current = std::mem::replace(&mut revision.is_current, current.contains(id));
        loaded.deleted.extend(
            (was_current && !names.contains(&revision.name[..])).then(|| revision.name.clone()),
        );
    }
    loaded.deleted.sort_unstable();
    let prefabs = world.resource_mut::<Prefabs>();
    (prefabs.catalog, prefabs.waiting) = (Arc::new(revisions).into(), Vec::new());

    let instances =
        Vec::from_iter(world.query::<Entity>().matching::<(With<Instance>, IncludeDisabled)>());
    loaded.instances = catch_up(world, instances, &mut loaded.skipped);
    forget_unused(world, unneeded);
    Ok(loaded)
}

/// Spawns the `Prefab` entities. It fails only if ids run out, or if an owner or a hook overrules what was checked.
fn build<S: HasPrefabFiles>(
    world: &mut World<S>,
    blueprint: &Blueprint<'_, S>,
    spawned: &mut Vec<Entity>,
) -> Outcome<Vec<Template>> {
    let first = spawned.len();
    for member in &blueprint.members {
        spawned.push(
            world.try_spawn(Prefab).map_err(|error| PrefabError::from(error).at(member.place))?,
        );
    }
    let (entities, mut templates) = (&spawned[first..], Vec::new());
    for (member, &entity) in blueprint.members.iter().zip(entities) {
        if let Some((holder, down)) = member.holder {
            let linked = world.link_by_name(entities[holder], down, entity);
            linked.map_err(|error| PrefabError::from(error).at(member.place))?;
        }
        insert_components(world, entity, member, entities)?;
        let named = Vec::from_iter(member.components.iter().map(|it| it.0));
        let is_required = |it: &TypeRef<S>| {
            let is_data = it.is_cloned() && it.is_saved() && it.is_patchable();
            is_data
                && !named.contains(it)
                && it.rust_type() != TypeId::of::<Prefab>()
                && world.link_type(*it).is_err()
        };
        let required = world.types_of(entity).into_iter().filter(is_required);
        let components = named.iter().copied().chain(required).map(|it| it.name().into()).collect();
        templates.push(Template {
            path: member.path.clone(),
            entity,
            holder: member.holder.map(|(holder, down)| (holder, down.name().into())),
            components,
        });
    }
    world.insert(
        entities[0],
        Instance { revision: blueprint.revision, parts: entities[1..].to_vec() },
    )?;
    Ok(templates)
}

/// Gives `entity` the values of `member`, with the required components that a bundle of them would bring.
fn insert_components<S: HasPrefabFiles>(
    world: &mut World<S>,
    entity: Entity,
    member: &Member<'_, S>,
    entities: &[Entity],
) -> Outcome {
    let insert = |world: &mut World<S>,
                  (component, value, place): &(TypeRef<S>, Value, Place<'_>)| {
        let inserted = world.insert_value(entity, *component, with_entities(value, entities));
        inserted.map_err(|error| PrefabError::from(error).at(*place))
    };
    let (links, values): (Vec<_>, Vec<_>) =
        member.components.iter().partition(|it| world.link_type(it.0).is_ok());
    world.__without_required(|world| values.into_iter().try_for_each(|it| insert(world, it)))?;
    let via = member.holder.and_then(|(_, down)| world.link_type(down).ok()?.opposite);
    let named = member.components.iter().map(|it| it.0).chain(via).map(TypeRef::index);
    meet_requirements(world, entity, &Vec::from_iter(named));
    // These go in as usual, since their far ends may require components too.
    links.into_iter().try_for_each(|it| insert(world, it))
}

/// Despawns the templates of `unneeded`, and of the old revisions that no instance has. An unloaded one may have any.
fn forget_unused<S: HasPrefabFiles>(world: &mut World<S>, mut unneeded: Vec<Revision>) {
    if !world.__has_unloaded() {
        let instances = world.query::<&Instance>().matching::<IncludeDisabled>();
        let used: HashSet<u64> = instances.iter().map(|instance| instance.revision).collect();
        let revisions = Arc::make_mut(&mut world.resource_mut::<Prefabs>().catalog.revisions);
        unneeded.extend(
            revisions.extract_if(.., |id, it| !it.is_current && !used.contains(id)).map(|it| it.1),
        );
    }
    world
        .despawn_each(unneeded.iter().flat_map(|it| &it.templates).map(|template| template.entity));
}
