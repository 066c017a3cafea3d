//! Finding an entity by the names on the way down to it.

use alloc::string::String;
use core::fmt;

use ecs_core::index::{Index, Name};
use ecs_core::system::SystemParam;
use ecs_core::{Entity, Query, Stores, World, WorldError};

use crate::link::{Link, LinkSet};

/// System parameter: finds entities by a path of [`Name`]s along `T` links, such as `"ship/mast/flag"`.
///
/// A step looks at the parent's links or at the entities with that name, whichever are fewer. A name that has a `/`
/// in it, or is empty, cannot be part of a path.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// # world! { Game { components: [Parent, Children, Name] } }
/// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
/// let ship = world.spawn(Name::new("ship"));
/// let mast = world.spawn((Name::new("mast"), Parent(ship)));
/// world.run(move |paths: NameLookup<Children>| {
///     assert_eq!(paths.lookup("ship/mast"), Ok(mast));
///     assert_eq!(paths.lookup_from(ship, "mast"), Ok(mast));
///     assert!(paths.lookup("ship/keel").is_err());
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(SystemParam)]
pub struct NameLookup<'w, T: Link> {
    by_name: Index<'w, Name>,
    names: Query<'w, &'static Name>,
    links: Query<'w, (Entity, Option<&'static T>)>,
}

/// The first two entities that a search has found.
#[derive(Default)]
struct Found([Option<Entity>; 2]);

impl Found {
    fn add(&mut self, entity: Entity) {
        self.0[usize::from(self.0[0].is_some())].get_or_insert(entity);
    }

    fn only(self, name: &str, below: Option<Entity>) -> Result<Entity, LookupError> {
        match self.0 {
            [Some(only), None] => Ok(only),
            [Some(first), Some(second)] => {
                Err(LookupError::Clash { name: name.into(), first, second })
            }
            [None, _] => Err(LookupError::Missing { name: name.into(), below }),
        }
    }
}

impl<'w, T: Link> NameLookup<'w, T> {
    pub(super) fn in_world<S: Stores<T> + Stores<Name>>(world: &'w World<S>) -> Self {
        Self {
            by_name: world.index(),
            names: world.query_filtered(),
            links: world.query_filtered(),
        }
    }

    /// The entity at `path`, whose first name is that of exactly one entity in the world that is not hidden.
    pub fn lookup(&self, path: &str) -> Result<Entity, LookupError> {
        let path = path.trim_start_matches('/');
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        let mut named = self.by_name.get(name);
        self.lookup_from(Found([named.next(), named.next()]).only(name, None)?, rest)
    }

    /// The entity at `path` below `start`. Hidden ones count, so this finds the parts of a prefab too.
    pub fn lookup_from(&self, start: Entity, path: &str) -> Result<Entity, LookupError> {
        self.links.get(start).ok_or(LookupError::Dead(start))?;
        path.split('/')
            .filter(|name| !name.is_empty())
            .try_fold(start, |parent, name| self.child(parent, name))
    }

    /// Goes through both lists in step, and takes the answer of the one that ends first.
    fn child(&self, parent: Entity, name: &str) -> Result<Entity, LookupError> {
        let links = LinkSet::of(self.links.get(parent).and_then(|(_, links)| links));
        let (mut children, mut namesakes) = (links.iter(), self.by_name.include_hidden().get(name));
        let (mut of_children, mut of_namesakes) = (Found::default(), Found::default());
        loop {
            match children.next() {
                Some(child) if self.names.get(child).is_some_and(|own| own.as_str() == name) => {
                    of_children.add(child)
                }
                Some(_) => {}
                None => return of_children.only(name, Some(parent)),
            }
            match namesakes.next() {
                Some(namesake) if links.contains(namesake) => of_namesakes.add(namesake),
                Some(_) => {}
                None => return of_namesakes.only(name, Some(parent)),
            }
        }
    }
}

impl<T: Link> fmt::Debug for NameLookup<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NameLookup").finish_non_exhaustive()
    }
}

/// Why a path of names does not lead to exactly one entity.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LookupError {
    /// The entity to start from is not alive.
    #[error("{}", WorldError::Dead(*.0))]
    Dead(Entity),
    /// Nothing has one of the names.
    #[error("no entity is named {name:?}{}", fmt::from_fn(|f| below.map_or(Ok(()), |parent| write!(f, " below entity {parent}"))))]
    #[non_exhaustive]
    Missing {
        /// That name.
        name: String,
        /// The entity that the path had reached, unless it is the first name.
        below: Option<Entity>,
    },
    /// Several entities fit one of the names.
    #[error(
        "entities {first} and {second} are both named {name:?}: rename one, or start from an entity"
    )]
    #[non_exhaustive]
    Clash {
        /// That name.
        name: String,
        /// One of them.
        first: Entity,
        /// Another.
        second: Entity,
    },
}
