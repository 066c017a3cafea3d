//! A world with all seven kinds of relation, whose ten link types are driven by number.

use ecs_relations::Link;
use ecs_relations::prelude::v2::*;
use serde::{Deserialize, Serialize};

use super::naive::{Edge, End, Part, Side};

#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(super) struct One<const N: usize>(Entity);
#[derive(EntityLink, Clone, Serialize, Deserialize)]
pub(super) struct NotedOne<const N: usize>(#[component(link)] Entity, u32);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
pub(super) struct Many<const N: usize>(Links<u32>);
#[derive(EntityLinks, Clone, Serialize, Deserialize)]
#[component(packed)]
pub(super) struct NotedMany<const N: usize>(#[component(link)] Links<u32>, u32);

/// What filters look for.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct Mark;
/// Tells which entity a copy was made from.
#[derive(Component, Clone)]
#[component(transient)]
pub(super) struct Origin(#[entities(skip)] pub(super) Entity);

world! {
    pub(super) Game {
        components: [
            NotedOne<0>, Many<1>, One<2>, NotedOne<3>, One<4>, NotedOne<5>, Many<6>, NotedMany<7>,
            Many<8>, NotedMany<9>, Mark, Origin, Name,
        ],
    }
}

/// Evaluates `$body` with `$T` as the type of a side, and `$Opposite` as its opposite or, where that
/// is not another type, some unrelated side.
macro_rules! with_side {
    ($side:expr, <$T:ident, $Opposite:ident> $body:expr) => {
        with_side!(@ $side, $T, $Opposite, $body;
            0 NotedOne<0>, Many<1>; 1 Many<1>, NotedOne<0>; 2 One<2>, NotedOne<3>; 3 NotedOne<3>, One<2>;
            4 One<4>, NotedMany<9>; 5 NotedOne<5>, Many<6>; 6 Many<6>, NotedOne<5>; 7 NotedMany<7>, Many<8>;
            8 Many<8>, NotedMany<7>; 9 NotedMany<9>, One<4>)
    };
    ($side:expr, <$T:ident> $body:expr) => {
        with_side!($side, <$T, _Unused> $body)
    };
    (@ $side:expr, $T:ident, $Opposite:ident, $body:expr; $($at:literal $near:ty, $far:ty);*) => {
        match $side {
            $($at => {
                type $T = $near;
                type $Opposite = $far;
                $body
            })*
            _ => unreachable!(),
        }
    };
}

/// Evaluates `$body` with `$Ls` as the type of a side, if that is a list.
macro_rules! with_list {
    ($side:expr, <$Ls:ident> $body:expr) => {
        with_list!(@ $side, $Ls, $body; 1 Many<1>; 6 Many<6>; 7 NotedMany<7>; 8 Many<8>; 9 NotedMany<9>)
    };
    (@ $side:expr, $Ls:ident, $body:expr; $($at:literal $list:ty);*) => {
        match $side {
            $($at => {
                type $Ls = $list;
                $body
            })*
            _ => {}
        }
    };
}

pub(super) use {with_list, with_side};

/// The sides of each kind: the first, and its opposite.
pub(super) const KINDS: [(usize, Option<usize>); 7] =
    [(0, None), (1, None), (2, Some(3)), (4, Some(4)), (5, Some(6)), (7, Some(8)), (9, Some(9))];

#[derive(Clone, Copy, Debug)]
pub(super) struct Options {
    pub(super) left: OnDelete,
    pub(super) right: OnDelete,
    pub(super) acyclic: Option<bool>,
    pub(super) limit: Option<usize>,
    pub(super) clones: [Option<OnClone>; 2],
}

/// The world's builder, and its sides as the model sees them.
pub(super) fn register(options: [Options; 7]) -> (WorldBuilder<Game>, Vec<Side>) {
    let mut sides = Vec::new();
    let mut builder = World::builder();
    macro_rules! register {
        ($($kind:literal $relation:ty, cycles refused: $by_default:literal;)*) => {$({
            let (Options { left, right, acyclic, limit, clones }, (first, second)) = (options[$kind], KINDS[$kind]);
            let paired = second.is_some_and(|second| second != first);
            let acyclic = acyclic.filter(|_| second != Some(first));
            let limit = limit.filter(|_| with_side!(second.unwrap_or(first), <T> T::MANY));
            let mut relation = <$relation>::new();
            relation = if paired { relation.left(left).right(right) } else { relation.on_delete(left) };
            relation = acyclic.into_iter().fold(relation, <$relation>::acyclic);
            let is_single = |side: Option<usize>| side.is_some_and(|side| !with_side!(side, <T> T::MANY));
            let single = [is_single(second), is_single(second.and(Some(first)))];
            let clones = [0, 1].map(|at| clones[at].filter(|&policy| policy != OnClone::Share || !single[at]));
            if paired {
                relation = clones[0].into_iter().fold(relation, <$relation>::clone_left);
                relation = clones[1].into_iter().fold(relation, <$relation>::clone_right);
            } else {
                relation = clones[0].into_iter().fold(relation, <$relation>::on_clone);
            }
            builder = builder.relation(limit.into_iter().fold(relation, <$relation>::limit));

            let mut add = |side: usize, opposite, strategy, acyclic| {
                let on_clone = clones[side - first].unwrap_or(match strategy {
                    OnDelete::Cascade | OnDelete::Despawn => OnClone::Deep,
                    _ if single[side - first] => OnClone::Skip,
                    _ => OnClone::Share,
                });
                let (many, has_note) = with_side!(side, <T> (T::MANY, T::HAS_NOTE));
                sides.push(Side { many, has_note, opposite, strategy, on_clone, acyclic, limit: limit.unwrap_or(usize::MAX) });
            };
            add(first, second, left, acyclic.unwrap_or($by_default));
            if paired {
                add(first + 1, Some(first), right, false);
            }
        })*};
    }
    register! {
        0 ToOne<NotedOne<0>>, cycles refused: false;
        1 ToMany<Many<1>>, cycles refused: false;
        2 OneToOne<One<2>, NotedOne<3>>, cycles refused: true;
        3 OneToOne<One<4>, One<4>>, cycles refused: false;
        4 OneToMany<NotedOne<5>, Many<6>>, cycles refused: true;
        5 ManyToMany<NotedMany<7>, Many<8>>, cycles refused: false;
        6 ManyToMany<NotedMany<9>, NotedMany<9>>, cycles refused: false;
    }
    (builder, sides)
}

/// One interface to single links and lists.
pub(super) trait Sample: Link {
    const SIDE: usize;
    const MANY: bool;
    const HAS_NOTE: bool;

    fn new(part: &Part) -> Self;
    fn read(&self) -> End;
    /// With the link calls. Returns whether that succeeded.
    fn link(world: &mut World<Game>, holder: Entity, edges: &[Edge]) -> bool
    where
        Game: Stores<Self>;
    /// With the link calls; all of them if `targets` is `None`.
    fn unlink(world: &mut World<Game>, holder: Entity, targets: Option<&[Entity]>) -> usize
    where
        Game: Stores<Self>;
    /// `link`, as a command.
    fn queue_link(commands: &mut CommandBuffer<Game>, holder: Entity, edges: &[Edge])
    where
        Game: Stores<Self>;
    /// `unlink`, as a command.
    fn queue_unlink(commands: &mut CommandBuffer<Game>, holder: Entity, targets: Option<&[Entity]>)
    where
        Game: Stores<Self>;
}

macro_rules! single {
    ($sample:ident $($note:tt)?) => {
        impl<const N: usize> Sample for $sample<N> {
            const SIDE: usize = N;
            const MANY: bool = false;
            const HAS_NOTE: bool = 0 $(+ $note)? > 0;

            fn new(part: &Part) -> Self {
                Self { 0: part.edges[0].0, $($note: part.note.unwrap())? }
            }

            fn read(&self) -> End {
                End { edges: vec![(self.0, 0)], note: 0 $(+ self.$note)? }
            }

            fn link(world: &mut World<Game>, holder: Entity, edges: &[Edge]) -> bool
            where
                Game: Stores<Self>,
            {
                world.set_link::<Self>(holder, edges[0].0).is_ok()
            }

            fn unlink(world: &mut World<Game>, holder: Entity, _: Option<&[Entity]>) -> usize
            where
                Game: Stores<Self>,
            {
                world.remove_link::<Self>(holder).into()
            }

            fn queue_link(commands: &mut CommandBuffer<Game>, holder: Entity, edges: &[Edge])
            where
                Game: Stores<Self>,
            {
                commands.set_link::<Self>(holder, edges[0].0);
            }

            fn queue_unlink(commands: &mut CommandBuffer<Game>, holder: Entity, _: Option<&[Entity]>)
            where
                Game: Stores<Self>,
            {
                commands.remove_link::<Self>(holder);
            }
        }
    };
}

macro_rules! list {
    ($sample:ident $($note:tt)?) => {
        impl<const N: usize> Sample for $sample<N> {
            const SIDE: usize = N;
            const MANY: bool = true;
            const HAS_NOTE: bool = 0 $(+ $note)? > 0;

            fn new(part: &Part) -> Self {
                Self { 0: part.edges.iter().copied().collect(), $($note: part.note.unwrap())? }
            }

            fn read(&self) -> End {
                let edges = self.0.iter_with_data().map(|(target, &data)| (target, data)).collect();
                End { edges, note: 0 $(+ self.$note)? }
            }

            fn link(world: &mut World<Game>, holder: Entity, edges: &[Edge]) -> bool
            where
                Game: Stores<Self>,
            {
                match *edges {
                    [(target, data)] => world.add_link_with::<Self>(holder, target, data).is_ok(),
                    _ => world.add_links::<Self>(holder, edges.iter().map(|edge| edge.0)).is_ok(),
                }
            }

            fn unlink(world: &mut World<Game>, holder: Entity, targets: Option<&[Entity]>) -> usize
            where
                Game: Stores<Self>,
            {
                match targets {
                    Some(targets) => world.remove_links::<Self>(holder, targets.iter().copied()),
                    None => world.clear_links::<Self>(holder),
                }
            }

            fn queue_link(commands: &mut CommandBuffer<Game>, holder: Entity, edges: &[Edge])
            where
                Game: Stores<Self>,
            {
                match *edges {
                    [(target, data)] => commands.add_link_with::<Self>(holder, target, data),
                    _ => commands.add_links::<Self>(holder, edges.iter().map(|edge| edge.0)),
                }
            }

            fn queue_unlink(commands: &mut CommandBuffer<Game>, holder: Entity, targets: Option<&[Entity]>)
            where
                Game: Stores<Self>,
            {
                match targets {
                    Some(targets) => commands.remove_links::<Self>(holder, targets.iter().copied()),
                    None => commands.clear_links::<Self>(holder),
                }
            }
        }
    };
}

single!(One);
single!(NotedOne 1);
list!(Many);
list!(NotedMany 1);
