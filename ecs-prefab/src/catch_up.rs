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
use crate::ownership::{check_relink, check_room, spare_owners, targets};
use crate::required::{count_with_required, find_still_required};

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
            // What is required goes first, so that the file's value is there before a default can be.
            components.sort_by_cached_key(|&it| (count_with_required(world, it), it.name()));
            components.dedup();
            for component in components {
                let (old, new) =
                    (source.and_then(|it| read(it, component)), read(template, component));
                changes.extend((old != new).then_some(Change { position, component, old, new }));
            }
        }
        Some(Self { old, new, sources, changes })
    }

    /// Whether each of `had` is still where the file put it. Fails with a part that is there, but unloaded.
    fn find_intact(&self, world: &World<S>, had: &[Entity]) -> Result<Vec<bool>, Entity> {
        let mut intact = Vec::new();
        for (template, &entity) in self.old.iter().zip(had) {
            let hangs = |holder: Entity, down: &String| match world.is_unloaded(entity) {
                true => targets(world, holder, down).any(|target| target == entity),
                false => world.is_linked_by_name(holder, down, entity).is_ok_and(|it| it),
            };
            let is_intact = template.holder.as_ref().is_none_or(|(holder, down)| {
                intact.get(*holder) == Some(&true) && hangs(had[*holder], down)
            });
            if is_intact && world.is_unloaded(entity) {
                return Err(entity);
            }
            intact.push(is_intact);
        }
        Ok(intact)
    }

    fn remove_parts(
        &self,
        world: &mut World<S>,
        had: &[Entity],
        was_intact: &[bool],
        refuse: Refuse<'_>,
    ) {
        let mut goes = was_intact.to_vec();
        self.sources.iter().flatten().for_each(|&at| goes[at] = false);
        let mut gone = Vec::from_iter((1..had.len()).filter(|&at| goes[at]).map(|at| had[at]));
        for (part, owned) in spare_owners(world, &mut gone) {
            let message =
                format_args!("the part {part} stays, since entity {owned} would die with it");
            refuse(PrefabError::new(Refused, message));
        }
        world.despawn_each(gone);
    }

    /// Returns the entity for each new template, and whether it is where the file puts it.
    fn add_parts(
        &self,
        world: &mut World<S>,
        had: &[Entity],
        was_intact: &[bool],
        refuse: Refuse<'_>,
    ) -> (Vec<Entity>, Vec<bool>) {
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
        (entities, is_intact)
    }

    /// Returns the instance's new parts. `had` is its root and its old ones.
    fn apply(
        &self,
        world: &mut World<S>,
        had: &[Entity],
        was_intact: &[bool],
        refuse: Refuse<'_>,
    ) -> Vec<Entity> {
        let (of_new_parts, of_kept): (Vec<_>, Vec<_>) =
            self.changes.iter().partition(|change| self.sources[change.position].is_none());
        let mut left = Vec::from_iter(of_kept.into_iter().filter_map(|change| {
            let at = self.sources[change.position].filter(|&at| was_intact[at])?;
            Some((change, world.value(had[at], change.component).ok()))
        }));
        // First, since a new part may need the place of one that goes.
        self.remove_parts(world, had, was_intact, refuse);
        // As one call, so that hooks see the new parts whole.
        let entities = world.batch(Cause::Spawn, |world| {
            let (mut entities, is_intact) = self.add_parts(world, had, was_intact, refuse);
            entities.extend(had);
            for change in of_new_parts.into_iter().filter(|change| is_intact[change.position]) {
                left.extend(change.apply(world, &entities, None).err().map(|_| (change, None)));
            }
            entities
        });
        keep_required(world, &entities, &mut left, refuse);
        // A link can be refused until another has gone, so the refused ones are tried for as long as that helps.
        loop {
            let (tried, mut errors) = (left.len(), Vec::new());
            left.retain(|(change, before)| {
                change
                    .apply(world, &entities, before.clone())
                    .map_err(|it| errors.push(it))
                    .is_err()
            });
            if left.len() == tried {
                errors.into_iter().for_each(refuse);
                return entities[1..self.new.len()].to_vec();
            }
        }
    }
}

/// Is told of each change that an instance cannot take.
type Refuse<'a> = &'a mut dyn FnMut(PrefabError);

/// Takes out of `changes` the removals of components that their entities still require. Each change comes with the
/// value that its entity has.
fn keep_required<S: HasPrefabFiles>(
    world: &World<S>,
    entities: &[Entity],
    changes: &mut Vec<(&Change<S>, Option<Value>)>,
    refuse: Refuse<'_>,
) {
    let mut kept = Vec::new();
    for of_one in changes.chunk_by(|a, b| a.0.position == b.0.position) {
        let position = of_one[0].0.position;
        let removals = of_one.iter().filter(|(change, current)| {
            let old = || change.old.as_ref().map(|old| with_entities(old, entities));
            change.new.is_none() && *current == old()
        });
        let going = removals.map(|(change, _)| change.component).collect();
        for (component, requirer) in find_still_required(world, entities[position], going) {
            let message = format_args!("`{component}` stays, since `{requirer}` requires it");
            refuse(PrefabError::new(Refused, message));
            kept.push((position, component));
        }
    }
    changes.retain(|(change, _)| !kept.contains(&(change.position, change.component)));
}

fn add_part<S: HasPrefabFiles>(
    world: &mut World<S>,
    holder: Entity,
    down: &str,
) -> Outcome<Entity> {
    check_room(world, holder, world.find_type(Role::Component, down)?, Entity::DANGLING)?;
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
            (None, None, Some(new)) => {
                // A list that is inserted adds to the links of new parts, and drops none.
                if !world.link_type(component).is_ok_and(|link| link.is_list) {
                    check_relink(world, entity, component, Some(&new))?;
                }
                world.insert_value(entity, component, new)?
            }
            (Some(current), Some(old), None) if current == old => {
                check_relink(world, entity, component, None)?;
                world.remove_value(entity, component)?;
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
                check_relink(world, entity, component, Some(&value))?;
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
        let Some(old) = catalog.revisions.get(&instance.revision) else {
            let message = "it was spawned from files or bound names that this world does not know";
            skipped.push((root, PrefabError::new(Refused, message)));
            continue;
        };
        let Some(&(revision, _)) = catalog.current.get(&old.name).filter(|_| !old.is_current)
        else {
            continue;
        };
        let plan = plans
            .entry(instance.revision)
            .or_insert_with(|| Plan::new(world, old, &catalog.revisions[&revision]));
        let had = Vec::from_iter([root].into_iter().chain(instance.parts.iter().copied()));
        let mut refuse = |error: PrefabError| skipped.push((root, error.in_prefab(&old.name)));
        let Some(plan) = plan.as_ref().filter(|plan| plan.old.len() == had.len()) else {
            refuse(PrefabError::new(Refused, "the game has despawned a `Prefab` entity of it"));
            continue;
        };
        match plan.find_intact(world, &had) {
            Ok(was_intact) => {
                let parts = plan.apply(world, &had, &was_intact, &mut refuse);
                count += usize::from(world.insert(root, Instance { revision, parts }).is_ok());
            }
            Err(unloaded) => world.resource_mut::<Prefabs>().waiting.push((root, unloaded)),
        }
    }
    count
}
