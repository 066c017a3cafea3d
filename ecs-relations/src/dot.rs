//! A world's relations as a Graphviz graph.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use core::fmt::{self, Write};

use ecs_core::ext::WorldExt;
use ecs_core::{Component, Entity, Schema, Stores, World};

use crate::registry::Registry;

/// Every relation of a world in the DOT language, from [`WorldLinks::dot`](crate::WorldLinks::dot).
///
/// Each link is one arrow, along its relation's first type. A back-reference gets an arrow of its own
/// only where it has lost its link. Entities without links are left out.
///
/// ```
/// # use ecs_relations::prelude::v2::*;
/// # #[derive(EntityLink)] struct Parent(Entity);
/// # #[derive(EntityLinks)] struct Children(Links);
/// # world! { Game { components: [Parent, Children, Name] } }
/// # let mut world = World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build()?;
/// let ship = world.spawn(Name::new("ship"));
/// world.spawn((Name::new("mast"), Parent(ship)));
/// let graph = world.dot().label_with(Name::as_str).to_string();
/// assert!(graph.starts_with("digraph") && graph.contains(r#"[label="mast"]"#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Dot<'w, S: Schema> {
    world: &'w World<S>,
    label: Box<dyn Fn(Entity) -> Option<String> + 'w>,
}

impl<'w, S: Schema> Dot<'w, S> {
    pub(crate) fn new(world: &'w World<S>) -> Self {
        Self { world, label: Box::new(|_| None) }
    }

    /// Labels entities by their component `T`, instead of by id.
    #[must_use]
    pub fn label_with<T: Component, L: fmt::Display>(self, label: impl Fn(&'w T) -> L + 'w) -> Self
    where
        S: Stores<T>,
    {
        let world = self.world;
        Self { world, label: Box::new(move |entity| Some(label(world.get(entity)?).to_string())) }
    }
}

/// Text inside the quotes of a label.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '"' | '\\' => write!(f, "\\{character}"),
            '\n' => f.write_str("\\n"),
            '&' => f.write_str("&amp;"),
            _ if character.is_control() => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(character),
        })
    }
}

impl<S: Schema> fmt::Display for Dot<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph relations {{")?;
        let mut linked = BTreeSet::new();
        for side in self.world.extension::<Registry<S>>().into_iter().flatten() {
            (side.arrows)(self.world, &mut |holder, target, name, is_mutual| {
                linked.extend([holder, target]);
                let both = if is_mutual { ", dir=both" } else { "" };
                writeln!(f, "    \"{holder}\" -> \"{target}\" [label=\"{}\"{both}];", Escaped(name))
            })?;
        }
        for entity in linked {
            if let Some(label) = (self.label)(entity) {
                writeln!(f, "    \"{entity}\" [label=\"{}\"];", Escaped(&label))?;
            }
        }
        writeln!(f, "}}")
    }
}

impl<S: Schema> fmt::Debug for Dot<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dot").finish_non_exhaustive()
    }
}
