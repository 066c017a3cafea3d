//! Applying bases: each prefab becomes a tree of the entities that it has.

use std::collections::BTreeMap;
use std::rc::Rc;

use ecs_core::reflect::{Reflectable, Role, TypeRef, WorldReflect};
use ecs_core::{Prefab, World};
use ecs_relations::OnClone;
use ecs_relations::reflect::ReflectLinks;
use hashbrown::HashMap;

use crate::catalog::Instance;
use crate::error::PrefabErrorKind::{Cycle, OverLimit, Refused, Unknown};
use crate::error::{Outcome, Place, PrefabError, suggest};
use crate::file::{Entry, KEYS, check_unique};
use crate::syntax::{Name, Written};

/// How many bases and parts may lie on one another.
const MAX_NESTING: usize = 32;
const MAX_ENTITIES: usize = 10_000;
/// The most that all prefabs may expand to: the text of their values, and `OVERHEAD` for each entity and value.
const MAX_EXPANSION: usize = 16 << 20;
const OVERHEAD: usize = 32;

/// One prefab's word on a component. Each overrides those before it.
#[derive(Clone, Copy)]
pub(crate) struct Layer<'a> {
    pub(crate) written: Written<'a>,
    /// How many parts down from that prefab's root it is written.
    pub(crate) depth: usize,
}

#[derive(Clone, Copy, Default)]
struct Size {
    entities: usize,
    bytes: usize,
    nesting: usize,
}

/// One entity with all below it. Prefabs share those that they do not change.
pub(crate) struct Node<'a, S: Reflectable> {
    /// By the type's name.
    pub(crate) components: BTreeMap<&'static str, (TypeRef<S>, Vec<Layer<'a>>)>,
    pub(crate) parts: Vec<Part<'a, S>>,
    size: Size,
}

pub(crate) struct Part<'a, S: Reflectable> {
    pub(crate) name: Name<'a>,
    /// The holder's side of the relation.
    pub(crate) down: TypeRef<S>,
    pub(crate) node: Rc<Node<'a, S>>,
}

pub(crate) struct Flattener<'a, 'w, S: Reflectable> {
    world: &'w World<S>,
    entries: HashMap<&'a str, &'a Entry<'a>>,
    done: HashMap<&'a str, Rc<Node<'a, S>>>,
    /// The prefabs that wait for a base, from the first.
    open: Vec<&'a str>,
    /// What has been copied from bases, and what all prefabs expand to.
    copied: usize,
    expanded: usize,
}

fn too_deep(place: Place<'_>) -> PrefabError {
    place.error(OverLimit, format_args!("bases and parts are nested more than {MAX_NESTING} deep"))
}

fn check_expansion(bytes: usize, place: Place<'_>) -> Outcome {
    let message = format_args!("the prefabs expand to more than {} MiB", MAX_EXPANSION >> 20);
    if bytes > MAX_EXPANSION { Err(place.error(OverLimit, message)) } else { Ok(()) }
}

impl<'a, 'w, S: Reflectable> Flattener<'a, 'w, S> {
    pub(crate) fn new(world: &'w World<S>, entries: &'a [Entry<'a>]) -> Outcome<Self> {
        check_unique("prefab", entries.iter().map(|entry| entry.name))?;
        let entries = entries.iter().map(|entry| (entry.name.text, entry)).collect();
        Ok(Self { world, entries, done: HashMap::new(), open: Vec::new(), copied: 0, expanded: 0 })
    }

    /// `nesting` counts the bases and parts that wait for it.
    pub(crate) fn prefab(&mut self, name: Name<'a>, nesting: usize) -> Outcome<Rc<Node<'a, S>>> {
        let Name { text, place } = name;
        if let Some(node) = self.done.get(text) {
            return Ok(node.clone());
        } else if let Some(first) = self.open.iter().position(|&open| open == text) {
            let cycle = self.open[first..].join("` → `");
            return Err(
                place.error(Cycle, format_args!("the bases go round: `{cycle}` → `{text}`"))
            );
        }
        let Some(&entry) = self.entries.get(text) else {
            let nearest = suggest(text, self.entries.keys().copied());
            return Err(place.error(Unknown, format_args!("there is no prefab `{text}`{nearest}")));
        };
        self.open.push(text);
        let node = self.apply(entry, None, [0, nesting])?;
        self.open.pop();
        self.expanded += node.size.bytes;
        check_expansion(self.expanded, entry.name.place)?;
        self.done.insert(text, node.clone());
        Ok(node)
    }

    /// Lays `entry` over its base, or else over the part that it overrides.
    fn apply(
        &mut self,
        entry: &'a Entry<'a>,
        overridden: Option<Rc<Node<'a, S>>>,
        [depth, nesting]: [usize; 2],
    ) -> Outcome<Rc<Node<'a, S>>> {
        let place = entry.name.place;
        if nesting > MAX_NESTING {
            return Err(too_deep(place));
        }
        let base = entry.base.map(|base| self.prefab(base, nesting + 1)).transpose()?;
        let least_nesting = base.as_ref().map_or(0, |base| base.size.nesting + 1);
        let under = base.or(overridden);
        let mut node = Node {
            components: under.as_ref().map(|it| it.components.clone()).unwrap_or_default(),
            parts: Vec::from_iter(
                under
                    .iter()
                    .flat_map(|it| &it.parts)
                    .map(|it| Part { node: it.node.clone(), ..*it }),
            ),
            size: Size::default(),
        };
        // Parts that are then removed count too, or a small file could have them copied without end.
        let layers: usize = node.components.values().map(|it| it.1.len()).sum();
        self.copied += OVERHEAD * (node.parts.len() + layers);
        check_expansion(self.copied, place)?;

        self.apply_components(entry, &mut node, depth)?;
        self.apply_parts(entry, &mut node, [depth + 1, nesting + 1])?;
        let layers = node.components.values().flat_map(|it| &it.1);
        let bytes = layers.map(|layer| OVERHEAD + layer.written.len()).sum::<usize>() + OVERHEAD;
        let nesting = least_nesting.max(under.map_or(0, |it| it.size.nesting));
        node.size =
            node.parts.iter().fold(Size { entities: 1, bytes, nesting }, |size, part| Size {
                entities: size.entities + part.node.size.entities,
                // Each entity below keeps a path that has this name in it.
                bytes: (size.bytes
                    + part.node.size.bytes
                    + part.node.size.entities * part.name.text.len())
                .min(MAX_EXPANSION + 1),
                nesting: size.nesting.max(part.node.size.nesting + 1),
            });
        if node.size.nesting > MAX_NESTING {
            return Err(too_deep(place));
        } else if node.size.entities > MAX_ENTITIES {
            return Err(place.error(
                OverLimit,
                format_args!("it expands to more than {MAX_ENTITIES} entities"),
            ));
        }
        Ok(Rc::new(node))
    }

    fn component(&self, name: Name<'a>) -> Outcome<TypeRef<S>> {
        let found = self.world.find_type(Role::Component, name.text);
        found.map_err(|error| match KEYS.contains(&name.text) {
            true => {
                let message = format_args!("`{}` goes beside `components`, not inside", name.text);
                name.place.error(Unknown, message)
            }
            false => PrefabError::from(error).at(name.place),
        })
    }

    /// A component that instances and saves will have.
    fn lasting_component(&self, name: Name<'a>) -> Outcome<TypeRef<S>> {
        let component = self.component(name)?;
        let is_ours = [std::any::TypeId::of::<Prefab>(), std::any::TypeId::of::<Instance>()];
        let fault = match component {
            _ if is_ours.contains(&component.rust_type()) => "is added by the load itself",
            _ if !component.is_cloned() => {
                "is `no_clone`, so instances would lack it: add it in a hook"
            }
            _ if !component.is_saved() => {
                "is `transient`, so a saved prefab would lose it: add it in a hook"
            }
            _ => return Ok(component),
        };
        Err(name.place.error(Refused, format_args!("`{component}` {fault}")))
    }

    fn apply_components(
        &self,
        entry: &'a Entry<'a>,
        node: &mut Node<'a, S>,
        depth: usize,
    ) -> Outcome {
        for &name in &entry.removed {
            let component = self.component(name).map_err(|error| {
                let message = format_args!("`{}` is a part: list it in `remove_parts`", name.text);
                let is_part = node.parts.iter().any(|part| part.name.text == name.text);
                if is_part { name.place.error(Unknown, message) } else { error }
            })?;
            if node.components.remove(component.name()).is_none() {
                let nearest = suggest(name.text, node.components.keys().copied());
                return Err(name
                    .place
                    .error(Unknown, format_args!("there is no `{component}` to remove{nearest}")));
            }
        }
        let mut names = Vec::new();
        for &(name, written) in &entry.components {
            let component = self.lasting_component(name)?;
            names.push(Name { text: component.name(), ..name });
            let layers =
                &mut node.components.entry(component.name()).or_insert((component, Vec::new())).1;
            layers.push(Layer { written, depth });
        }
        check_unique("component", names)
    }

    fn apply_parts(
        &mut self,
        entry: &'a Entry<'a>,
        node: &mut Node<'a, S>,
        below: [usize; 2],
    ) -> Outcome {
        let mut parts = Vec::from_iter(node.parts.drain(..).map(Some));
        let mut positions: HashMap<&str, usize> =
            parts.iter().flatten().map(|it| it.name.text).zip(0..).collect();
        let missing = |Name { text, place }: Name<'_>, what, positions: &HashMap<&str, usize>| {
            let nearest = suggest(text, positions.keys().copied());
            place.error(Unknown, format_args!("there is no part `{text}` to {what}{nearest}"))
        };
        for &name in &entry.removed_parts {
            let at =
                positions.remove(name.text).ok_or_else(|| missing(name, "remove", &positions))?;
            parts[at] = None;
        }
        for part in &entry.parts {
            let at = positions.get(part.name.text).copied();
            let old = at.and_then(|at| parts[at].take());
            let down = match (part.via, &old) {
                (Some(via), _) => self.holders_side(via)?,
                (None, Some(old)) => old.down,
                (None, None) => {
                    return Err(missing(
                        part.name,
                        "override, and a new one needs a `via`",
                        &positions,
                    ));
                }
            };
            let node = self.apply(part, old.map(|old| old.node), below)?;
            let part = Some(Part { name: part.name, down, node });
            match at {
                Some(at) => parts[at] = part,
                None => parts.push(part),
            }
        }
        node.parts = parts.into_iter().flatten().collect();
        Ok(())
    }

    /// `via` may name either side.
    fn holders_side(&self, via: Name<'a>) -> Outcome<TypeRef<S>> {
        let named = self.lasting_component(via)?;
        let link =
            self.world.link_type(named).map_err(|error| PrefabError::from(error).at(via.place))?;
        let is_deep = |&side: &TypeRef<S>| {
            self.world.link_type(side).is_ok_and(|it| it.on_clone == OnClone::Deep)
        };
        link.opposite.into_iter().chain([named]).find(is_deep).ok_or_else(|| {
            let fix = "make the holder's side `OnDelete::Cascade` or `OnClone::Deep`";
            via.place.error(
                Refused,
                format_args!("a part that hangs by `{named}` would not be copied: {fix}"),
            )
        })
    }
}
