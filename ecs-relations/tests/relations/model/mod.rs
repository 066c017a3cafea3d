//! Random operations, by every route, over every kind and pair of strategies, against a naive model.

mod edits;
mod filters;
mod naive;
mod searches;
mod shadow;
mod sides;
mod zones;

use ecs_core::save::Format;
use ecs_relations::prelude::v2::*;
use ecs_test_support::check;
use naive::{End, Model, Part};
use proptest::prelude::*;
use shadow::Shadow;
use sides::*;

const STRATEGIES: [OnDelete; 4] =
    [OnDelete::Unlink, OnDelete::Cascade, OnDelete::Despawn, OnDelete::Nothing];
/// Few entities, so that links collide.
const CAST: usize = 6;

#[derive(Clone, Copy, Debug)]
enum Route {
    Link,
    Insert,
    InsertBoth,
    Spawn,
    SpawnBoth,
    Unlink,
    Clear,
    Remove,
    RemoveBundle,
    Despawn,
    Clone,
    Mark,
    Reload,
    Merge,
    Replace,
    SetData,
    DespawnLinked,
    SpawnTree,
    Unload,
    BringBack,
    Discard,
    RoundTrip,
    Rewind,
    Move,
}

#[derive(Clone, Debug)]
struct Step {
    route: Route,
    /// The kind, if it is not the one under test.
    other_kind: Option<usize>,
    second_side: bool,
    holder: usize,
    targets: [Vec<usize>; 2],
    data: u32,
    /// Whether dead members of the cast are then replaced.
    recast: bool,
    /// Whether the route is taken through a command, if it has one.
    queued: bool,
}

impl Step {
    fn format(&self) -> Format {
        if self.queued { Format::Binary } else { Format::Ron }
    }
}

fn step(with_zones: bool) -> impl Strategy<Value = Step> {
    use Route::*;
    let routes = &[
        Link,
        Link,
        Link,
        Link,
        Insert,
        Insert,
        InsertBoth,
        InsertBoth,
        InsertBoth,
        Spawn,
        SpawnBoth,
        Unlink,
        Unlink,
        Clear,
        Remove,
        RemoveBundle,
        Despawn,
        Clone,
        Mark,
        Reload,
        Merge,
        Replace,
        Replace,
        SetData,
        SetData,
        DespawnLinked,
        SpawnTree,
    ];
    let zones = [Unload, Unload, Unload, Unload, BringBack, BringBack, BringBack, BringBack];
    let zones = zones.into_iter().chain([Discard, RoundTrip, Rewind, Move]).filter(|_| with_zones);
    let routes = Vec::from_iter(routes.iter().copied().chain(zones));
    let targets = || prop::collection::vec(0..CAST, 0..4);
    let other_kind = prop::option::weighted(0.15, 0..KINDS.len());
    (
        prop::sample::select(routes),
        other_kind,
        any::<bool>(),
        0..CAST,
        [targets(), targets()],
        1..100u32,
        any::<[bool; 2]>(),
    )
        .prop_map(
            |(route, other_kind, second_side, holder, targets, data, [recast, queued])| Step {
                route,
                other_kind,
                second_side,
                holder,
                targets,
                data,
                recast,
                queued,
            },
        )
}

fn options() -> impl Strategy<Value = Options> {
    let strategy = || prop::sample::select(&STRATEGIES[..]);
    let policy = || {
        prop::option::of(prop::sample::select(&[OnClone::Deep, OnClone::Skip, OnClone::Share][..]))
    };
    let limit = prop::option::weighted(0.3, 0..4usize);
    (strategy(), strategy(), any::<Option<bool>>(), limit, [policy(), policy()]).prop_map(
        |(left, right, acyclic, limit, clones)| Options { left, right, acyclic, limit, clones },
    )
}

/// Runs a system that queues one command, and says whether that was applied.
fn queue<R>(world: &mut World<Game>, command: impl FnOnce(&mut Commands<Game>) -> R) -> (R, bool) {
    let mut command = Some(command);
    let result = world.run(|mut commands: Commands<Game>| command.take().unwrap()(&mut commands));
    (result, world.take_report().is_ok())
}

struct Pair {
    world: World<Game>,
    model: Model,
    cast: [Entity; CAST],
    /// In a world that has hooks.
    shadow: Option<Shadow>,
    zones: Vec<zones::Zone>,
    options: [Options; 7],
}

impl Pair {
    fn new(options: [Options; 7], with_hooks: bool) -> Self {
        let (mut builder, sides) = register(options);
        let (model, shadow) = (Model::new(sides), with_hooks.then(Shadow::default));
        if let Some(shadow) = &shadow {
            for side in 0..model.sides.len() {
                builder = with_side!(side, <T> shadow.watch::<T>(builder, &model));
            }
        }
        let world = builder.build().unwrap();
        let mut pair = Self {
            world,
            model,
            cast: [Entity::DANGLING; CAST],
            shadow,
            zones: Vec::new(),
            options,
        };
        pair.recast();
        pair
    }

    fn recast(&mut self) {
        for member in
            self.cast.iter_mut().filter(|member| self.model.is_dead(**member)).collect::<Vec<_>>()
        {
            *member = self.world.spawn(());
            self.model.alive.insert(*member);
        }
    }

    fn part<T: Sample>(&self, members: &[usize], step: &Step) -> Part {
        let members = if T::MANY { members } else { members.get(..1).unwrap_or(&[0]) };
        let edges = members.iter().map(|&member| (self.cast[member], step.data)).collect();
        Part { side: T::SIDE, edges, note: Some(step.data) }
    }

    fn spawn(&mut self, step: &Step, bundle: impl Bundle<Game>, parts: &[Part]) {
        let spawned = if step.queued {
            let (entity, ok) = queue(&mut self.world, |commands| commands.spawn(bundle));
            ok.then_some(entity)
        } else {
            self.world.try_spawn(bundle).ok()
        };
        let entity = spawned.unwrap_or(Entity::DANGLING);
        self.model.alive.insert(entity);
        assert_eq!(spawned.is_some(), self.model.link(entity, parts));
        self.model.alive.remove(&Entity::DANGLING);
        self.cast[step.holder] = spawned.unwrap_or(self.cast[step.holder]);
    }

    fn clone_member(&mut self, step: &Step) {
        let Self { world, model, .. } = self;
        let root = self.cast[step.holder];
        let originals = model.originals(root);
        if model.alive.len() + originals.len() > 3 * CAST {
            return;
        }
        model.alive.iter().for_each(|&entity| world.insert(entity, Origin(entity)).unwrap());
        let copy = match step.queued {
            true => Some(queue(world, |commands| commands.clone_entity(root)))
                .filter(|result| result.1)
                .map(|result| result.0),
            false => world.clone_entity(root).ok(),
        };
        // A refused clone gives the model no ids, so it tries some that cannot be in use.
        let copies = originals.into_iter().map(|original| {
            let is_copy = |&entity: &Entity| {
                entity != original && world.get::<Origin>(entity).unwrap().0 == original
            };
            let unused = Entity::from_bits(original.to_bits() | 1 << 62).unwrap();
            (original, world.entities().find(is_copy).unwrap_or(unused))
        });
        let copies: Vec<_> = copies.collect();
        assert_eq!(copy, copies.first().filter(|_| model.copy(&copies, true)).map(|pair| pair.1));
        self.cast[(step.holder + 1) % CAST] = copy.unwrap_or(root);
    }

    fn apply<T: Sample, Other: Sample>(&mut self, step: &Step)
    where
        Game: Stores<T> + Stores<Other>,
    {
        let (holder, side) = (self.cast[step.holder], T::SIDE);
        let mut parts =
            [self.part::<T>(&step.targets[0], step), self.part::<Other>(&step.targets[1], step)];
        let (near, other) = (T::new(&parts[0]), Other::new(&parts[1]));
        let Self { world, model, .. } = self;
        match step.route {
            Route::Link => {
                parts[0].note = None;
                if parts[0].edges.len() > 1 {
                    parts[0].edges.iter_mut().for_each(|edge| edge.1 = 0);
                }
                let edges = &parts[0].edges;
                let linked = match step.queued {
                    true => queue(world, |commands| T::queue_link(commands, holder, edges)).1,
                    false => T::link(world, holder, edges),
                };
                assert_eq!(linked, model.link(holder, &parts[..1]));
            }
            Route::Insert => {
                assert_eq!(world.insert(holder, near).is_ok(), model.link(holder, &parts[..1]))
            }
            Route::InsertBoth => {
                assert_eq!(world.insert(holder, (near, other)).is_ok(), model.link(holder, &parts))
            }
            Route::Spawn => self.spawn(step, near, &parts[..1]),
            Route::SpawnBoth => self.spawn(step, (near, other), &parts),
            Route::Unlink | Route::Clear => {
                let targets: Vec<Entity> = parts[0].edges.iter().map(|edge| edge.0).collect();
                let targets =
                    (T::MANY && matches!(step.route, Route::Unlink)).then_some(&targets[..]);
                let live = model.unlink(side, holder, targets);
                match step.queued {
                    true => _ = queue(world, |commands| T::queue_unlink(commands, holder, targets)),
                    false => assert_eq!(T::unlink(world, holder, targets), live),
                }
            }
            Route::Remove => {
                let before = world.get::<T>(holder).map(T::read);
                assert_eq!(world.remove::<T>(holder).as_ref().map(T::read), before);
                model.remove(side, holder);
            }
            Route::RemoveBundle => {
                world.remove_bundle::<(T, Other)>(holder);
                model.remove(side, holder);
                model.remove(Other::SIDE, holder);
            }
            Route::Clone => self.clone_member(step),
            Route::Reload => {
                world.load_from_slice(&world.save_to_vec(step.format()).unwrap()).unwrap()
            }
            Route::Merge if model.alive.len() < 3 * CAST => {
                let members = step.targets.iter().flatten().map(|&member| self.cast[member]);
                let chosen = members.filter(|member| model.alive.contains(member));
                let file = world.save_entities_to_vec(chosen, step.format()).unwrap();
                assert!(
                    model.copy(
                        &Vec::from_iter(world.merge_from_slice(&file).unwrap().iter()),
                        false
                    )
                );
            }
            Route::Merge => {}
            Route::Unload => _ = self.unload(step),
            Route::BringBack => self.bring_back(step.data as usize),
            Route::Discard => self.discard(step.data as usize),
            Route::RoundTrip => self.round_trip(step),
            Route::Rewind => self.rewind(step),
            Route::Move => self.move_out_and_back(step),
            Route::Replace => with_list!(side, <Ls> self.replace_links::<Ls>(step, &parts[0])),
            Route::SetData => with_list!(side, <Ls> self.set_link_data::<Ls>(step)),
            Route::DespawnLinked => self.despawn_linked::<T>(step),
            Route::SpawnTree => self.spawn_tree::<T, Other>(step, &parts[1]),
            Route::Mark => {
                world.insert_each(parts[0].edges.iter().map(|edge| edge.0), Mark);
                world.insert_each(parts[1].edges.first().map(|edge| edge.0), Disabled);
            }
            Route::Despawn => {
                let (mut spared, owned) = (model.alive.clone(), world.owned_by(holder));
                assert!(owned.iter().all(|entity| spared.remove(entity)));
                assert_eq!(world.despawn(holder), spared.remove(&holder));
                assert!(world.entities().eq(spared));
                model.despawn(holder);
            }
        }
        self.model.settle();
    }

    fn compare<T: Sample>(&self)
    where
        Game: Stores<T>,
    {
        let Self { world, model, .. } = self;
        // A list may keep dead targets or drop them, and may stay while it has some.
        let live_part = |mut end: End| {
            end.edges.retain(|edge| !T::MANY || !model.is_dead(edge.0));
            (T::HAS_NOTE || !end.edges.is_empty()).then_some(end)
        };
        let found = world.query::<(Entity, &T)>().matching::<IncludeDisabled>().into_iter();
        let found: Vec<_> = found
            .filter_map(|(holder, link)| Some(((T::SIDE, holder), live_part(link.read())?)))
            .collect();
        let expected =
            model.ends.iter().filter(|(key, _)| key.0 == T::SIDE && model.alive.contains(&key.1));
        assert_eq!(found, expected.map(|(&key, end)| (key, end.clone())).collect::<Vec<_>>());
        for &((_, start), _) in &found {
            assert_eq!(
                world.descendants::<T>(start).collect::<Vec<_>>(),
                model.walk(T::SIDE, start, false)
            );
            assert_eq!(
                world.descendants_breadth_first::<T>(start).collect::<Vec<_>>(),
                model.walk(T::SIDE, start, true)
            );
        }
    }

    fn run(&mut self, kind: usize, step: &Step) {
        let (first, second) = KINDS[step.other_kind.unwrap_or(kind)];
        let side = second.filter(|_| step.second_side).unwrap_or(first);
        with_side!(side, <T, Other> self.apply::<T, Other>(step));
        if step.recast {
            self.recast();
        }
        assert!(self.world.entities().eq(self.model.alive.iter().copied()));
        (0..self.model.sides.len()).for_each(|side| with_side!(side, <T> self.compare::<T>()));
        self.world.check_relations().unwrap();
        if step.data.is_multiple_of(4) {
            let targets = |&holder| (holder, self.model.targets(side, holder));
            let links = filters::Naive(self.model.alive.iter().map(targets).collect());
            with_side!(side, <T> filters::compare::<T>(&self.world, &links));
            with_side!(side, <T> searches::compare::<T>(&mut self.world, &links));
            with_side!(side, <T, Other> searches::compare_joins::<T, Other>(&self.world));
            with_side!(side, <T> filters::compare_walks::<T>(&mut self.world, self.cast[step.holder]));
        }
        if let Some(shadow) = &self.shadow {
            shadow.compare(&self.world, &self.model);
        }
    }
}

fn agrees_with_the_model(kind: usize, with_zones: bool) {
    let steps = prop::collection::vec(step(with_zones), 1..60);
    let case = (prop::array::uniform7(options()), steps, any::<bool>());
    for (at, (left, right)) in
        STRATEGIES.into_iter().flat_map(|left| STRATEGIES.map(|right| (left, right))).enumerate()
    {
        check((kind * 16 + at) as u64, 12, &case, |(mut options, steps, with_hooks)| {
            options[kind] = Options { left, right, ..options[kind] };
            let mut pair = Pair::new(options, with_hooks);
            steps.iter().for_each(|step| pair.run(kind, step));
        });
    }
}

macro_rules! kinds {
    ($($kind:literal $name:ident)*) => {$(
        #[test]
        fn $name() {
            agrees_with_the_model($kind, false);
            agrees_with_the_model($kind, true);
        }
    )*};
}

kinds! {
    0 to_one_agrees_with_the_model
    1 to_many_agrees_with_the_model
    2 a_chain_agrees_with_the_model
    3 partners_agree_with_the_model
    4 a_hierarchy_agrees_with_the_model
    5 many_to_many_agrees_with_the_model
    6 a_symmetric_list_agrees_with_the_model
}
