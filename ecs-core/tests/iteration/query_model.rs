//! Typed queries and `QueryDesc`, by every way of reading them, against a test on each entity.

use ecs_core::prelude::v2::*;
use ecs_core::query::{InWorld, QueryFilter};
use ecs_test_support::check;
use proptest::prelude::*;

#[derive(Component, Debug, PartialEq)]
struct A(Entity);
#[derive(Component, Debug, PartialEq)]
#[component(packed)]
struct B(Entity);
#[derive(Component)]
struct C;

world! { Game { components: [A, B, C] } }

#[derive(QueryData)]
struct Parts(Entity, Option<&'static A>, Option<&'static B>, Has<C>);

/// What an entity has.
#[derive(Clone, Copy)]
struct Row {
    a: bool,
    b: bool,
    c: bool,
    disabled: bool,
    prefab: bool,
}

impl Row {
    fn of(world: &World<Game>, id: Entity) -> Self {
        Self {
            a: world.has::<A>(id),
            b: world.has::<B>(id),
            c: world.has::<C>(id),
            disabled: world.has::<Disabled>(id),
            prefab: world.has::<Prefab>(id),
        }
    }

    fn shown(self) -> bool {
        !self.disabled && !self.prefab
    }
}

/// Runs of entities, each with a chance in 8 for every component and for being despawned, so that
/// there are full, empty and ragged pages.
fn build(runs: &[(usize, [u8; 6])], seed: u64) -> World<Game> {
    let builder = World::<Game>::builder().pack::<B, Without<C>>();
    let (mut world, mut rng) = (builder.build().unwrap(), fastrand::Rng::with_seed(seed));
    let mut doomed = Vec::new();
    for &(len, chances) in runs {
        for _ in 0..len {
            let id = world.spawn(());
            let [a, b, c, disabled, prefab, dead] = chances.map(|chance| rng.u8(..8) < chance);
            a.then(|| world.insert(id, A(id)));
            b.then(|| world.insert(id, B(id)));
            c.then(|| world.insert(id, C));
            disabled.then(|| world.insert(id, Disabled));
            prefab.then(|| world.insert(id, Prefab));
            doomed.extend(dead.then_some(id));
        }
    }
    doomed.into_iter().for_each(|id| assert!(world.despawn(id)));
    world
}

fn expected(world: &World<Game>, naive: impl Fn(Row) -> bool) -> Vec<Entity> {
    world.entities().filter(|&id| naive(Row::of(world, id))).collect()
}

fn compare_desc(world: &World<Game>, desc: &QueryDesc, naive: impl Fn(Row) -> bool) {
    assert_eq!(world.entities_matching(desc).unwrap().collect::<Vec<_>>(), expected(world, naive));
}

fn compare<F: QueryFilter + InWorld<Game>>(world: &World<Game>, naive: fn(Row) -> bool) {
    let ids = expected(world, naive);
    let items: Vec<_> = ids
        .iter()
        .map(|&id| (id, world.get::<A>(id), world.get::<B>(id), world.has::<C>(id)))
        .collect();
    let mut query = world.query::<(Entity, Option<&A>, Option<&B>, Has<C>)>().matching::<F>();
    compare_desc(world, &query.desc(), naive);
    assert_eq!((query.count(), query.is_empty()), (ids.len(), ids.is_empty()));
    assert_eq!(query.iter().collect::<Vec<_>>(), items);
    for id in world.entities().filter(|&id| Row::of(world, id).shown()) {
        assert_eq!(query.get(id).is_some(), naive(Row::of(world, id)));
    }

    let mut found = Vec::new();
    query.for_each(|item| found.push(item));
    assert_eq!(found, items);

    let mut found = Vec::new();
    world
        .query::<Parts>()
        .matching::<F>()
        .for_each(|PartsItem(id, a, b, c)| found.push((id, a.map(|a| a.0), b.map(|b| b.0), c)));
    assert!(found.into_iter().eq(items.iter().map(|&(id, a, b, c)| (
        id,
        a.map(|a| a.0),
        b.map(|b| b.0),
        c
    ))));

    let mut sorted = items.clone();
    sorted.sort_by_key(|item| (item.3, item.1.is_some()));
    assert_eq!(Vec::from_iter(query.iter_sorted_by_key(|item| (item.3, item.1.is_some()))), sorted);
    assert_eq!(
        Vec::from_iter(
            query.iter_sorted_by(|a, b| (a.3, a.1.is_some()).cmp(&(b.3, b.1.is_some())))
        ),
        sorted
    );

    let is_listed = |id: &Entity| id.index().is_multiple_of(3);
    let listed = Vec::from_iter(world.entities().filter(is_listed).chain([Entity::DANGLING]));
    let among = query.iter_among(listed.iter().rev().chain(&listed).copied());
    assert!(among.eq(items.iter().copied().filter(|item| is_listed(&item.0))));

    for skipped in [0, 1, 70] {
        let mut rest = query.iter();
        let mut found: Vec<_> = rest.by_ref().take(skipped).collect();
        rest.for_each(|item| found.push(item));
        assert_eq!(found, items);
    }

    let found = std::sync::Mutex::new(Vec::new());
    query.for_each_unordered(|item| found.lock().unwrap().push(item));
    let mut found = found.into_inner().unwrap();
    found.sort_by_key(|item| item.0);
    assert_eq!(found, items);

    let mut found = Vec::new();
    query.for_each_slice(|(ids, a, b, c)| {
        assert!(ids.len() > 0 && a.is_none_or(|a| a.len() == ids.len()));
        found.extend(ids.enumerate().map(|(at, id)| (id, a.map(|a| &a[at]), b.map(|b| &b[at]), c)));
    });
    assert_eq!(found, items);

    #[cfg(feature = "parallel")]
    {
        let found = std::sync::Mutex::new(Vec::new());
        query.par_for_each(|item| found.lock().unwrap().push(item));
        let mut found = found.into_inner().unwrap();
        found.sort_by_key(|item| item.0);
        assert_eq!(found, items);
    }
}

fn compare_all(world: &World<Game>) {
    compare::<()>(world, Row::shown);
    compare::<(With<A>, With<B>)>(world, |e| e.shown() && e.a && e.b);
    compare::<(With<A>, Without<C>)>(world, |e| e.shown() && e.a && !e.c);
    compare::<Not<(With<A>, With<B>)>>(world, |e| e.shown() && !(e.a && e.b));
    compare::<Or<((With<A>, Without<B>), With<C>)>>(world, |e| e.shown() && (e.a && !e.b || e.c));
    compare::<Not<Or<(With<A>, Not<With<B>>)>>>(world, |e| e.shown() && !e.a && e.b);
    compare::<Or<()>>(world, |_| false);
    compare::<IncludeDisabled>(world, |e| !e.prefab);
    compare::<(With<A>, IncludePrefab)>(world, |e| e.a && !e.disabled);
    compare::<(IncludeDisabled, IncludePrefab)>(world, |_| true);
    compare::<With<Disabled>>(world, |e| e.disabled && !e.prefab);
    compare::<(With<Prefab>, IncludeDisabled)>(world, |e| e.prefab);
    compare::<Or<(IncludeDisabled, IncludePrefab)>>(world, |e| !(e.disabled && e.prefab));
    compare::<Or<((With<A>, IncludeDisabled), With<B>)>>(world, |e| {
        e.a && !e.prefab || e.b && e.shown()
    });
    compare::<(IncludePrefab, Or<(With<Disabled>, With<C>)>)>(world, |e| e.disabled || e.c);

    let desc = QueryDesc::new;
    compare_desc(world, &desc().write::<A>().any::<B>().any::<C>(), |e| {
        e.shown() && e.a && (e.b || e.c)
    });
    let union =
        QueryDesc::union([desc().read::<A>().include_prefab(), desc().with::<B>().without::<C>()]);
    compare_desc(world, &union, |e| e.a && !e.disabled || e.b && !e.c && e.shown());
    compare_desc(world, &union.include_disabled(), |e| e.a || e.b && !e.c && !e.prefab);

    let mut packed = world.query::<(Entity, &B, Option<&A>)>().matching::<Without<C>>();
    assert!(packed.uses_pack());
    let found = std::sync::Mutex::new(Vec::new());
    packed.for_each_unordered(|(id, b, a)| {
        assert_eq!((b.0, a), (id, world.get(id)));
        found.lock().unwrap().push(id);
    });
    let mut found = found.into_inner().unwrap();
    found.sort();
    assert_eq!(found, expected(world, |e| e.shown() && e.b && !e.c));

    let required: Vec<_> =
        world.query::<(&A, (&B,))>().iter().map(|(a, (b,))| (a.0, b.0)).collect();
    let both = expected(world, |e| e.shown() && e.a && e.b);
    assert_eq!(required, both.into_iter().map(|id| (id, id)).collect::<Vec<_>>());
}

#[test]
fn queries_match_what_a_test_on_each_entity_does() {
    let often = || prop::sample::select(&[0u8, 1, 4, 7, 8, 8][..]);
    let seldom = || prop::sample::select(&[0u8, 0, 0, 0, 3, 8][..]);
    let chances =
        (often(), often(), often(), seldom(), seldom(), seldom()).prop_map(<[u8; 6]>::from);
    let runs = prop::collection::vec((1..200usize, chances), 0..6);
    check(2, 40, &(runs, any::<u64>()), |(runs, seed)| compare_all(&build(&runs, seed)));
}

#[test]
fn queries_cross_summary_blocks() {
    let runs = [
        (4000, [8, 0, 0, 0, 0, 0]),
        (200, [4, 4, 4, 1, 1, 1]),
        (4200, [0, 0, 0, 0, 0, 8]),
        (100, [8, 8, 4, 0, 0, 0]),
    ];
    compare_all(&build(&runs, 1));
}
