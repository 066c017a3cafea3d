//! Random edits of every kind of storage, against maps, with every drop counted.

use std::collections::BTreeMap;

use ecs_core::Writable;
use ecs_core::prelude::*;
use ecs_test_support::{Counted, Ledger, check};
use proptest::prelude::*;

#[derive(Component)]
struct Paged(Counted);
#[derive(Component)]
#[component(packed)]
struct Packed(Counted);
#[derive(Component)]
#[component(packed, track)]
struct TrackedPacked(Counted);
#[derive(Component)]
#[repr(align(256))]
struct Aligned(u32);
#[derive(Component)]
struct Tag;
#[derive(Component)]
#[component(packed)]
struct PackedTag;
#[derive(Element)]
struct Item(Counted);

world! { Game { components: [Paged, Packed, TrackedPacked, Aligned, Tag, PackedTag, Multi<Item>] } }

/// A component that stands for a list of numbers.
trait Sample: Writable {
    const COUNTED: bool = true;
    fn new(ledger: &Ledger, value: u32) -> Self;
    fn read(&self) -> Vec<u32>;
    /// Changes the value in place, and `model` likewise.
    fn edit(&mut self, ledger: &Ledger, value: u32, model: &mut Vec<u32>) {
        *self = Self::new(ledger, value);
        *model = Self::new(ledger, value).read();
    }
}

macro_rules! samples {
    ($($sample:ident, $counted:literal: |$ledger:pat_param, $value:pat_param| $new:expr, |$this:pat_param| $read:expr;)*) => {$(
        impl Sample for $sample {
            const COUNTED: bool = $counted;
            fn new($ledger: &Ledger, $value: u32) -> Self {
                $new
            }
            fn read(&self) -> Vec<u32> {
                assert!(std::ptr::from_ref(self).is_aligned());
                let $this = self;
                $read
            }
        }
    )*};
}

samples! {
    Paged, true: |ledger, value| Self(ledger.value(value)), |this| vec![this.0.value];
    Packed, true: |ledger, value| Self(ledger.value(value)), |this| vec![this.0.value];
    TrackedPacked, true: |ledger, value| Self(ledger.value(value)), |this| vec![this.0.value];
    Aligned, false: |_, value| Self(value), |this| vec![this.0];
    Tag, false: |_, _| Self, |_| vec![];
    PackedTag, false: |_, _| Self, |_| vec![];
}

impl Sample for Multi<Item> {
    fn new(ledger: &Ledger, value: u32) -> Self {
        (0..value % 7).map(|n| Item(ledger.value(n))).collect()
    }

    fn read(&self) -> Vec<u32> {
        self.iter().map(|item| item.0.value).collect()
    }

    fn edit(&mut self, ledger: &Ledger, value: u32, model: &mut Vec<u32>) {
        let at = value as usize / 8 % model.len().max(1);
        match value % 8 {
            0 if !model.is_empty() => assert_eq!(self.remove(at).0.value, model.remove(at)),
            1 if !model.is_empty() => {
                assert_eq!(self.swap_remove(at).0.value, model.swap_remove(at))
            }
            2 => assert!(self.drain(at..).map(|item| item.0.value).eq(model.drain(at..))),
            3 => {
                self.retain(|item| item.0.value % 2 == 0);
                model.retain(|value| value % 2 == 0);
            }
            4 => {
                self.insert(at, Item(ledger.value(value)));
                model.insert(at, value);
            }
            _ => {
                self.extend((0..value % 20).map(|n| Item(ledger.value(n))));
                model.extend(0..value % 20);
            }
        }
    }
}

const TYPES: usize = 7;

macro_rules! with_type {
    ($at:expr, $this:ident.$method:ident($($argument:expr),*)) => {
        match $at {
            0 => $this.$method::<Paged>(0, $($argument),*),
            1 => $this.$method::<Packed>(1, $($argument),*),
            2 => $this.$method::<TrackedPacked>(2, $($argument),*),
            3 => $this.$method::<Aligned>(3, $($argument),*),
            4 => $this.$method::<Tag>(4, $($argument),*),
            5 => $this.$method::<PackedTag>(5, $($argument),*),
            _ => $this.$method::<Multi<Item>>(6, $($argument),*),
        }
    };
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Spawn,
    Despawn,
    Insert,
    Remove,
    EditOne,
    EditAll,
    Shrink,
    Clear,
}

/// An action on a type, for a span of the entities made so far, dead ones included.
#[derive(Clone, Copy, Debug)]
struct Step {
    action: Action,
    component: usize,
    first: usize,
    count: usize,
    value: u32,
}

fn step() -> impl Strategy<Value = Step> {
    use Action::*;
    let action = prop_oneof![
        8 => Just(Spawn), 6 => Just(Despawn), 8 => Just(Insert), 6 => Just(Remove),
        4 => Just(EditOne), 6 => Just(EditAll), 2 => Just(Shrink), 1 => Just(Clear),
    ];
    (action, 0..TYPES, 0..1000usize, prop_oneof![1..4usize, 1..100usize], 0..1000u32).prop_map(
        |(action, component, first, count, value)| Step { action, component, first, count, value },
    )
}

struct Pair {
    world: World<Game>,
    model: BTreeMap<Entity, [Option<Vec<u32>>; TYPES]>,
    ids: Vec<Entity>,
    ledger: Ledger,
}

impl Pair {
    fn apply<T: Sample>(&mut self, at: usize, Step { action, first, count, value, .. }: Step)
    where
        Game: Stores<T>,
    {
        let Self { world, model, ids, ledger } = self;
        let chosen: Vec<Entity> =
            ids.iter().copied().skip(first % ids.len().max(1)).take(count).collect();
        let fresh = T::new(ledger, value).read();
        match action {
            Action::Spawn => {
                for entity in world.spawn_batch((0..count).map(|_| T::new(ledger, value))) {
                    assert!(!ids.contains(&entity));
                    ids.push(entity);
                    model.entry(entity).or_default()[at] = Some(fresh.clone());
                }
            }
            Action::Despawn => chosen.into_iter().for_each(|entity| {
                assert_eq!(world.despawn(entity), model.remove(&entity).is_some());
            }),
            Action::Insert => chosen.into_iter().for_each(|entity| {
                let stored = model.get_mut(&entity).map(|row| row[at] = Some(fresh.clone()));
                assert_eq!(world.insert(entity, T::new(ledger, value)).ok(), stored);
            }),
            Action::Remove => chosen.into_iter().for_each(|entity| {
                let expected = model.get_mut(&entity).and_then(|row| row[at].take());
                assert_eq!(world.remove::<T>(entity).map(|removed| removed.read()), expected);
            }),
            Action::EditOne => chosen.into_iter().for_each(|entity| {
                if let Some(expected) = model.get_mut(&entity).and_then(|row| row[at].as_mut()) {
                    world.get_mut::<T>(entity).unwrap().edit(ledger, value, expected);
                }
            }),
            Action::EditAll => {
                world.query_mut::<(Entity, &mut T)>().for_each(|(entity, mut sample)| {
                    sample.edit(
                        ledger,
                        value + entity.index(),
                        model.get_mut(&entity).unwrap()[at].as_mut().unwrap(),
                    );
                })
            }
            Action::Shrink => world.shrink_to_fit(),
            Action::Clear => {
                world.clear();
                model.clear();
            }
        }
    }

    /// Returns how many counted values the type should have.
    fn compare<T: Sample>(&self, at: usize) -> usize
    where
        Game: Stores<T>,
    {
        let expected: Vec<_> =
            self.model.iter().filter_map(|(&id, row)| Some((id, row[at].clone()?))).collect();
        let query = self.world.query::<(Entity, &T)>();
        assert_eq!(
            query.iter().map(|(id, sample)| (id, sample.read())).collect::<Vec<_>>(),
            expected
        );
        for &id in &self.ids {
            let expected = self.model.get(&id).and_then(|row| row[at].as_ref());
            assert_eq!(self.world.get::<T>(id).map(T::read).as_ref(), expected);
        }
        expected.iter().map(|(_, values)| values.len() * usize::from(T::COUNTED)).sum()
    }
}

#[test]
fn every_storage_agrees_with_a_map_and_drops_each_value_once() {
    check(1, 48, &prop::collection::vec(step(), 1..50), |steps| {
        let builder = World::builder()
            .pack::<(Packed, PackedTag), ()>()
            .pack::<TrackedPacked, Without<Tag>>();
        let (world, ledger) = (builder.build().unwrap(), Ledger::default());
        let mut pair =
            Pair { world, model: BTreeMap::new(), ids: Vec::new(), ledger: ledger.clone() };
        for step in steps {
            with_type!(step.component, pair.apply(step));
            assert!(pair.world.entities().eq(pair.model.keys().copied()));
            let in_pack = std::sync::Mutex::new(BTreeMap::new());
            let mut query =
                pair.world.query::<(Entity, &TrackedPacked)>().matching::<Without<Tag>>();
            query.for_each_unordered(|(id, value)| {
                _ = in_pack.lock().unwrap().insert(id, value.read())
            });
            let untagged = pair.model.iter().filter(|(_, row)| row[4].is_none());
            let expected = untagged.filter_map(|(&id, row)| Some((id, row[2].clone()?)));
            assert_eq!(in_pack.into_inner().unwrap(), expected.collect());
            assert_eq!(pair.world.len(), pair.model.len());
            assert_eq!(
                (0..TYPES).map(|at| with_type!(at, pair.compare())).sum::<usize>(),
                ledger.live()
            );
        }
        drop(pair);
        assert_eq!(ledger.live(), 0);
    });
}
