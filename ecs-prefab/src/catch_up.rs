//! Bringing instances of an old revision up to the current one.

use ecs_core::MapEntities;
use ecs_core::ext::WorldExt;
use ecs_core::prelude::*;
use ecs_core::reflect::{Role, TypeRef, Value, WorldReflect};
use ecs_relations::reflect::ReflectLinks;
use hashbrown::HashMap;

use crate::blueprint::{stand_in, with_entities};
use crate::catalog::{HasPrefabFiles, Instance, Prefabs, Revision, Template};
use crate::error::PrefabErrorKind::Refused;
use crate::error::{Outcome, PrefabError};
use crate::merge::follow;

/// A component that the files have added, changed or removed on one entity.
struct Change<S: HasPrefabFiles> {
    position: usize,
    component: TypeRef<S>,
    old: Option<Value>,
    new: Option<Value>,
}

/// The differences between two revisions. Positions are those of the new one, followed by those of the old.
struct Plan<'r, S: HasPrefabFiles> {
    old: &'r [Template],
    new: &'r [Template],
    /// For each new template, the old one that it goes on from.
    sources: Vec<Option<usize>>,
    changes: Vec<Change<S>>,
}

impl<'r, S: HasPrefabFiles> Plan<'r, S> {
    /// `None` if the game has despawned a template, so that what the file had is unknown.
    fn new(world: &World<S>, old: &'r Revision, new: &'r Revision) -> Option<Self> {
        let (old, new) = (&old.templates[..], &new.templates[..]);
        if old.is_empty() || !old.iter().chain(new).all(|template| world.is_alive(template.entity))
        {
            return None;
        }
        let by_path: HashMap<&str, usize> = old.iter().map(|it| &it.path[..]).zip(0..).collect();
        let side = |name: &str| world.find_type(Role::Component, name).ok();
        let mut sources: Vec<Option<usize>> = Vec::new();
        for template in new {
            // A part that hangs by another relation is another part.
            let hangs_alike = |&at: &usize| match (&old[at].holder, &template.holder) {
                (Some(old), Some(new)) => {
                    side(&old.1) == side(&new.1) && sources.get(new.0) == Some(&Some(old.0))
                }
                (old, new) => old.is_none() && new.is_none(),
            };
            sources.push(by_path.get(&template.path[..]).copied().filter(hangs_alike));
        }
        let mut positions: HashMap<Entity, usize> =
            new.iter().chain(old).map(|it| it.entity).zip(0..).collect();
        positions.extend(
            sources.iter().zip(0..).filter_map(|(&source, at)| Some((old[source?].entity, at))),
        );
        let read = |template: &Template, component| {
            let mut value = world.value(template.entity, component).ok()?;
            value.map_entities(&mut |id| positions.get(&id).map_or(id, |&at| stand_in(at)));
            Some(value)
        };

        let mut changes = Vec::new();
        for (position, (template, source)) in new.iter().zip(&sources).enumerate() {
            let source = source.map(|at| &old[at]);
            let names = source.into_iter().chain([template]).flat_map(|it| &it.components);
            let mut components = Vec::from_iter(names.filter_map(|name| side(name)));
            components.sort_by_key(|component| component.name());
            components.dedup();
            for component in components {
                let (old, new) =
                    (source.and_then(|it| read(it, component)), read(template, component));
                changes.extend((old != new).then_some(Change { position, component, old, new }));
            }
        }
        Some(Self { old, new, sources, changes })
    }

    /// Returns the instance's new parts. `had` is its root and its old ones.
    fn apply(
        &self,
        world: &mut World<S>,
        had: &[Entity],
        refuse: &mut dyn FnMut(PrefabError),
    ) -> Vec<Entity> {
        // Whether each is still where the file put it.
        let mut was_intact = Vec::new();
        for (template, &entity) in self.old.iter().zip(had) {
            was_intact.push(template.holder.as_ref().is_none_or(|(holder, down)| {
                was_intact.get(*holder) == Some(&true)
                    && world.is_linked_by_name(had[*holder], down, entity).is_ok_and(|it| it)
            }));
        }
        let mut is_kept = vec![false; had.len()];
        self.sources.iter().flatten().for_each(|&at| is_kept[at] = true);
        // First, since a new part may need the place of one that goes.
        let gone = (1..had.len()).filter(|&at| was_intact[at] && !is_kept[at]);
        let gone = Vec::from_iter(gone.map(|at| had[at]));
        let before = Vec::from_iter(self.changes.iter().map(|change| {
            let entity = had[self.sources[change.position]?];
            world.value(entity, change.component).ok()
        }));
        world.despawn_each(gone);

        let (mut entities, mut is_intact) = (Vec::new(), Vec::new());
        for (template, source) in self.new.iter().zip(&self.sources) {
            let holder =
                template.holder.as_ref().filter(|holder| is_intact.get(holder.0) == Some(&true));
            let (entity, intact) = match (source, holder) {
                (&Some(at), _) => (had[at], was_intact[at]),
                (None, Some((holder, down))) => match add_part(world, entities[*holder], down) {
                    Ok(part) => (part, true),
                    Err(error) => {
                        refuse(error);
                        (Entity::DANGLING, false)
                    }
                },
                (None, None) => (Entity::DANGLING, false),
            };
            entities.push(entity);
            is_intact.push(intact);
        }
        entities.extend(had);
        for (change, before) in
            self.changes.iter().zip(before).filter(|(it, _)| is_intact[it.position])
        {
            change.apply(world, &entities, before).unwrap_or_else(&mut *refuse);
        }
        entities[1..self.new.len()].to_vec()
    }
}

fn add_part<S: HasPrefabFiles>(
    world: &mut World<S>,
    holder: Entity,
    down: &str,
) -> Outcome<Entity> {
    let part = world.try_spawn(())?;
    world.link_by_name(holder, down, part).inspect_err(|_| _ = world.despawn(part))?;
    Ok(part)
}

impl<S: HasPrefabFiles> Change<S> {
    /// `before` is the entity's value from before any part came or went, which may have changed its links.
    fn apply(&self, world: &mut World<S>, entities: &[Entity], before: Option<Value>) -> Outcome {
        let (entity, component) = (entities[self.position], self.component);
        let [old, new] = [&self.old, &self.new]
            .map(|it| it.as_ref().map(|value| with_entities(value, entities)));
        match (before, old, new) {
            (None, None, Some(new)) => world.insert_value(entity, component, new)?,
            (Some(current), Some(old), None) if current == old => {
                _ = world.remove_value(entity, component)?
            }
            (Some(current), Some(old), Some(new)) => {
                let mut value = current.clone();
                follow(&mut value, &old, &new);
                if value == current {
                    return Ok(());
                } else if !component.is_patchable() {
                    let message = format_args!(
                        "`{component}` has fields that serde skips, which a change would reset"
                    );
                    return Err(PrefabError::new(Refused, message));
                }
                match world.value(entity, component) {
                    Ok(_) => world.patch_value(entity, component, "", value)?,
                    Err(_) => world.insert_value(entity, component, value)?,
                }
            }
            // The game has added, changed or removed it.
            _ => {}
        }
        Ok(())
    }
}

/// Brings those of `roots` up to date that are instances of an old revision, and counts them.
pub(crate) fn catch_up<S: HasPrefabFiles>(
    world: &mut World<S>,
    roots: Vec<Entity>,
    skipped: &mut Vec<(Entity, PrefabError)>,
) -> usize {
    let catalog = world.resource::<Prefabs>().catalog.clone();
    let (mut plans, mut count) = (HashMap::new(), 0);
    for root in roots {
        let Some(instance) = world.get::<Instance>(root).filter(|_| !world.has::<Prefab>(root))
        else {
            continue;
        };
        let Some(old) = catalog.revisions.get(&instance.revision).filter(|it| !it.is_current)
        else {
            continue;
        };
        let Some(&(revision, _)) = catalog.current.get(&old.name) else { continue };
        let plan = plans
            .entry(instance.revision)
            .or_insert_with(|| Plan::new(world, old, &catalog.revisions[&revision]));
        let had = Vec::from_iter([root].into_iter().chain(instance.parts.iter().copied()));
        let mut refuse = |error: PrefabError| skipped.push((root, error.in_prefab(&old.name)));
        match plan.as_ref().filter(|plan| plan.old.len() == had.len()) {
            None => {
                refuse(PrefabError::new(Refused, "the game has despawned a `Prefab` entity of it"))
            }
            Some(_) if had.iter().any(|&part| world.is_unloaded(part)) => {
                world.resource_mut::<Prefabs>().waiting.push(root)
            }
            Some(plan) => {
                let parts = plan.apply(world, &had, &mut refuse);
                count += usize::from(world.insert(root, Instance { revision, parts }).is_ok());
            }
        }
    }
    count
}
