//! Pools keep a warm world off the heap, `shrink_to_fit` gives the memory back, and a load is bounded.

#![allow(unsafe_code)]

mod growth;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ecs_relations::prelude::*;
use serde::{Deserialize, Serialize};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
    static PEAK: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it only counts, and leaves the work to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as isize);
        PEAK.set(PEAK.get().max(BYTES.get()));
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(EntityLink, Serialize, Deserialize)]
struct Parent(Entity);
#[derive(EntityLinks, Serialize, Deserialize)]
struct Children(Links);

world! { Game { components: [Parent, Children, Multi<u32>] } }

fn new_world() -> World<Game> {
    World::builder()
        .relation(OneToMany::<Parent, Children>::new().right(OnDelete::Cascade))
        .build()
        .unwrap()
}

/// Grows twenty families and their lists, and despawns them.
fn frame(world: &mut World<Game>) {
    let parents = [(); 20].map(|()| world.spawn(Multi::<u32>::new()));
    for parent in parents {
        world.spawn_batch((0..30).map(|_| (Parent(parent), Multi::<u32>::new())));
    }
    world.query_mut::<&mut Multi<u32>>().for_each(|list| (0..100).for_each(|n| list.push(n)));
    assert!(parents.into_iter().all(|parent| world.despawn(parent)) && world.is_empty());
}

#[test]
fn a_warm_world_does_not_allocate() {
    let mut world = new_world();
    (0..3).for_each(|_| frame(&mut world));
    let before = ALLOCATIONS.get();
    (0..5).for_each(|_| frame(&mut world));
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn memory_is_given_back_by_shrinking_and_by_dropping() {
    let start = BYTES.get();
    let mut world = new_world();
    let empty = BYTES.get();
    frame(&mut world);
    let warm = BYTES.get();
    world.shrink_to_fit();
    assert!(BYTES.get() - empty < (warm - empty) / 20);
    frame(&mut world);
    drop(world);
    assert_eq!(BYTES.get(), start);
}

#[test]
fn lists_made_outside_do_not_pile_up_in_the_pool() {
    let mut world = new_world();
    let mut churn = |count| {
        for _ in 0..count {
            let entity = world.spawn((0..64).collect::<Multi<u32>>());
            world.get_mut::<Multi<u32>>(entity).unwrap().push(0);
            world.despawn(entity);
        }
        BYTES.get()
    };
    assert_eq!(churn(10), churn(1000));
}

#[test]
fn a_small_file_that_claims_much_is_refused_in_little_memory() {
    let mut world = new_world();
    // A header, a body that claims 2^35 entities, and the checksum.
    let mut binary = b"\x89ECSSAVE\x01\0\0\0\x07\0\0\0\0\0\0\0\0\x80\x80\x80\x80\x80\x01".to_vec();
    binary.extend(crc32fast::hash(&binary).to_le_bytes());
    for file in [
        &binary[..],
        br#"(format: 1, entities: {"4000000000v1": {}})"#,
        br#"(format: 1, state: (ids: (empty_pages: [60000000])))"#,
        br#"(format: 1, state: (ids: (free: ["4000000000v2"])))"#,
    ] {
        PEAK.set(BYTES.get());
        assert!(world.load(file).is_err());
        assert!(PEAK.get() - BYTES.get() < 100_000);
    }
}

#[test]
fn sorted_iteration_does_not_allocate_once_warm() {
    let mut world = new_world();
    world.spawn_batch((0..3000).map(|at| Multi::from([at * 7 % 100])));
    let sort = || {
        let query = world.query::<&Multi<u32>>();
        assert!(query.iter_sorted_by_key(|list| list[0]).is_sorted_by_key(|list| list[0]));
        assert!(query.iter_sorted_by(|a, b| a[0].cmp(&b[0])).is_sorted_by_key(|list| list[0]));
    };
    sort();
    let before = ALLOCATIONS.get();
    sort();
    assert_eq!(ALLOCATIONS.get(), before);
}
