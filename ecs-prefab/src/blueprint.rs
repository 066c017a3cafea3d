//! A prefab whose values have been checked by their types, and whose paths have been followed.

use std::cell::RefCell;
use std::fmt::Write;

use ecs_core::reflect::{Reflectable, TypeRef, Value};
use ecs_core::{Entity, MapEntities};
use hashbrown::HashMap;

use crate::error::PrefabErrorKind::Unknown;
use crate::error::{Outcome, Place, PrefabError, suggest};
use crate::flatten::{Layer, Node};
use crate::merge::overlay_whole;
use crate::syntax::Name;

/// Stand-ins have a generation that no world reaches before its ids are retired, and the highest indices.
const STAND_IN: u64 = 0xF000_0000_FFFF_FFFE;

/// An id that stands for the entity at a position, until there is one.
pub(crate) fn stand_in(position: usize) -> Entity {
    Entity::from_bits(STAND_IN + ((position as u64) << 32)).unwrap_or(Entity::DANGLING)
}

pub(crate) fn position_of(entity: Entity) -> Option<usize> {
    let offset = entity.to_bits().checked_sub(STAND_IN)?;
    (offset as u32 == 0).then_some((offset >> 32) as usize)
}

/// `value` with each stand-in replaced.
pub(crate) fn with_entities(value: &Value, entities: &[Entity]) -> Value {
    let mut value = value.clone();
    value.map_entities(&mut |id| {
        position_of(id).map_or(id, |at| entities.get(at).copied().unwrap_or(Entity::DANGLING))
    });
    value
}

/// One entity of a prefab.
pub(crate) struct Member<'a, S: Reflectable> {
    /// From the root, whose own is empty.
    pub(crate) path: String,
    pub(crate) place: Place<'a>,
    /// The position of its holder, and the holder's side of the link.
    pub(crate) holder: Option<(usize, TypeRef<S>)>,
    pub(crate) components: Vec<(TypeRef<S>, Value, Place<'a>)>,
}

pub(crate) struct Blueprint<'a, S: Reflectable> {
    pub(crate) name: Name<'a>,
    /// The root first, and each holder before its parts.
    pub(crate) members: Vec<Member<'a, S>>,
    /// A hash of what the files say, without their layout.
    pub(crate) revision: u64,
}

/// The names that the game has bound, each to an entity that is alive or unloaded, or to none.
pub(crate) type Bound<'b> = HashMap<&'b str, Option<Entity>>;

struct Paths<'p, 'a, S: Reflectable> {
    members: &'p [Member<'a, S>],
    positions: HashMap<&'p str, usize>,
    bound: &'p Bound<'p>,
    /// What is wrong with the paths that lead nowhere. Their stand-ins follow those of the members.
    faults: RefCell<Vec<(String, Layer<'a>)>>,
    /// All that the revision depends on.
    digest: RefCell<String>,
}

impl<'a, S: Reflectable> Paths<'_, 'a, S> {
    /// Follows a path that `layer` has for the member `from`. A later layer may yet override one that leads nowhere.
    fn resolve(&self, path: &str, from: usize, layer: Layer<'a>) -> Entity {
        let entity = self.find(path, from, layer.depth, false).unwrap_or_else(|_| {
            let mut faults = self.faults.borrow_mut();
            faults.push((path.into(), layer));
            stand_in(self.members.len() + faults.len() - 1)
        });
        _ = write!(self.digest.borrow_mut(), "{entity}");
        entity
    }

    /// The search for the nearest name is left out unless the error is to be shown.
    fn find(
        &self,
        path: &str,
        from: usize,
        depth: usize,
        is_shown: bool,
    ) -> Result<Entity, String> {
        if let Some(name) = path.strip_prefix('@') {
            return match self.bound.get(name) {
                Some(entity) => {
                    entity.ok_or_else(|| "the entity that is bound to it is not alive".into())
                }
                None => {
                    let nearest = suggest(name, self.bound.keys().copied().filter(|_| is_shown));
                    Err(format!("the game has bound no such name{nearest}"))
                }
            };
        }
        let holder = |at: usize| self.members[at].holder.map_or(0, |holder| holder.0);
        let root = (0..depth).fold(from, |at, _| holder(at));
        let mut at = if path.starts_with('/') { root } else { from };
        for step in path.split('/').filter(|step| !["", "."].contains(step)) {
            at = match step {
                ".." if at == root => return Err("the prefab's root has no holder".into()),
                ".." => holder(at),
                _ => *self.positions.get(&join(&self.members[at].path, step)[..]).ok_or_else(
                    || {
                        let parts = self.members.iter().take_while(|_| is_shown);
                        let parts =
                            parts.filter(|it| it.holder.is_some_and(|holder| holder.0 == at));
                        let nearest =
                            suggest(step, parts.filter_map(|it| it.path.rsplit('/').next()));
                        let sibling = join(&self.members[holder(at)].path, step);
                        match step {
                            _ if self.bound.contains_key(step) => {
                                format!(
                                    "there is no part `{step}`; a bound name is written `@{step}`"
                                )
                            }
                            _ if self.positions.contains_key(&sibling[..]) => {
                                format!(
                                    "there is no part `{step}`; a sibling is written `../{step}`"
                                )
                            }
                            _ => format!("there is no part `{step}`{nearest}"),
                        }
                    },
                )?,
            };
        }
        if path.is_empty() {
            Err("write `.` for the entity itself".into())
        } else {
            Ok(stand_in(at))
        }
    }

    /// The value that the layers add up to.
    fn value(&self, component: TypeRef<S>, layers: &[Layer<'a>], at: usize) -> Outcome<Value> {
        let mut value = None;
        for &layer in layers {
            let written = layer.written.value()?;
            _ = write!(self.digest.borrow_mut(), "{component}{written}");
            let written = value
                .take()
                .into_iter()
                .fold(written, |over, base| overlay_whole(component, base, over));
            let checked = component.check(&written, &|path| self.resolve(path, at, layer));
            value = Some(checked.map_err(|error| {
                let place = layer.written.place_of(error.path());
                PrefabError::from(error).at(place)
            })?);
        }
        let (value, mut fault) = (value.unwrap_or(Value::Unit), None);
        value.for_each_entity(&mut |id| {
            fault = fault.or(position_of(id).and_then(|at| at.checked_sub(self.members.len())))
        });
        match fault.and_then(|at| self.faults.borrow().get(at).cloned()) {
            Some((path, layer)) => {
                let why = self.find(&path, at, layer.depth, true).err().unwrap_or_default();
                let user = self.members[0]
                    .place
                    .prefab
                    .filter(|&it| Some(it) != layer.written.place.prefab);
                let user = user.map_or_else(String::new, |user| format!(" as `{user}` uses it"));
                let message =
                    format_args!("`{component}`: the path `{path}` leads nowhere{user}: {why}");
                Err(layer.written.place.error(Unknown, message))
            }
            None => Ok(value),
        }
    }
}

pub(crate) fn join(holder: &str, part: &str) -> String {
    if holder.is_empty() { part.into() } else { format!("{holder}/{part}") }
}

impl<'a, S: Reflectable> Blueprint<'a, S> {
    pub(crate) fn new(name: Name<'a>, root: &Node<'a, S>, bound: &Bound<'_>) -> Outcome<Self> {
        let member = |path, place, holder| Member { path, place, holder, components: Vec::new() };
        let (mut members, mut nodes) = (vec![member(String::new(), name.place, None)], vec![root]);
        let mut at = 0;
        while let Some(&node) = nodes.get(at) {
            for part in &node.parts {
                members.push(member(
                    join(&members[at].path, part.name.text),
                    part.name.place,
                    Some((at, part.down)),
                ));
                nodes.push(&part.node);
            }
            at += 1;
        }
        let positions = members.iter().map(|member| &member.path[..]).zip(0..).collect();
        let (faults, digest) = (RefCell::default(), RefCell::new(format!("{:?}", name.text)));
        let paths = Paths { members: &members, positions, bound, faults, digest };
        let mut values = Vec::new();
        for (at, (member, node)) in members.iter().zip(nodes).enumerate() {
            _ = write!(paths.digest.borrow_mut(), "{:?}{:?}", member.path, member.holder);
            let component = |(component, layers): &(TypeRef<S>, Vec<Layer<'a>>)| {
                let place = layers.last().map_or(member.place, |layer| layer.written.place);
                Ok((*component, paths.value(*component, layers, at)?, place))
            };
            values.push(node.components.values().map(component).collect::<Outcome<_>>()?);
        }
        let revision = twox_hash::XxHash3_128::oneshot(paths.digest.take().as_bytes()) as u64;
        drop(paths);
        members.iter_mut().zip(values).for_each(|(member, values)| member.components = values);
        Ok(Self { name, members, revision })
    }
}
