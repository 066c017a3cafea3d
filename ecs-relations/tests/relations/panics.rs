//! A panic in user code leaves both ends of every link in step, and drops nothing twice.

use std::cell::Cell;

use ecs_relations::prelude::*;
use ecs_test_support::{Counted, Ledger, panic_message};

thread_local! {
    static DEFAULTS_LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Rationed;

impl Default for Rationed {
    fn default() -> Self {
        DEFAULTS_LEFT.set(DEFAULTS_LEFT.get().checked_sub(1).expect("no default"));
        Self
    }
}

#[derive(EntityLink)]
struct Parent(#[component(link)] Entity, Counted, Rationed);
#[derive(EntityLinks)]
struct Children(Links<Counted>);

world! { Game { components: [Parent, Children] } }

const SIZE: usize = 6;

struct Family {
    world: World<Game>,
    parent: Entity,
    children: [Entity; SIZE],
}

/// Runs `call` with one value armed, at each end of each link in turn. Where that value is dropped,
/// the panic must get out; either way the links must be whole.
fn with_each_armed(strategy: OnDelete, call: fn(&mut Family), after: fn(&Family)) {
    let mut panics = 0;
    for armed in 0..2 * SIZE {
        let ledger = Ledger::default();
        let value = |at| if at == armed { ledger.armed() } else { ledger.value(0) };
        let mut world = World::builder()
            .relation(OneToMany::<Parent, Children>::new().right(strategy))
            .build()
            .unwrap();
        let parent = world.spawn(());
        let children = std::array::from_fn(|at| {
            let child = world.spawn(Parent(parent, value(at), Rationed));
            *world.link_data_mut::<Children>(parent, child).unwrap() = value(SIZE + at);
            child
        });
        let mut family = Family { world, parent, children };
        let panicked =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| call(&mut family))).is_err();
        family.world.check_relations().unwrap();
        after(&family);
        if panicked {
            panics += 1;
            drop(family);
        } else {
            assert_eq!(panic_message(|| drop(family)), "armed");
        }
        assert_eq!(ledger.live(), 0);
    }
    assert!(panics > 0);
}

fn all_orphaned(family: &Family) {
    assert_eq!(family.world.query::<&Parent>().count(), 0);
}

#[test]
fn a_cascade_is_completed_in_spite_of_a_panicking_drop() {
    let despawn = |family: &mut Family| _ = family.world.despawn(family.parent);
    with_each_armed(OnDelete::Cascade, despawn, |family| assert!(family.world.is_empty()));
    with_each_armed(OnDelete::Unlink, despawn, all_orphaned);
    with_each_armed(
        OnDelete::Unlink,
        |family| family.world.clear(),
        |family| assert!(family.world.is_empty()),
    );
}

#[test]
fn removing_a_list_is_completed_in_spite_of_a_panicking_drop() {
    with_each_armed(
        OnDelete::Unlink,
        |family| drop(family.world.remove::<Children>(family.parent)),
        all_orphaned,
    );
    with_each_armed(
        OnDelete::Unlink,
        |family| _ = family.world.clear_links::<Children>(family.parent),
        all_orphaned,
    );
}

#[test]
fn single_links_stay_whole_after_a_panicking_drop() {
    let calls: [fn(&mut Family); 4] = [
        |family| _ = family.world.remove_links::<Children>(family.parent, family.children),
        |family| _ = family.world.despawn(family.children[2]),
        |family| {
            family
                .world
                .add_links::<Children>(family.children[0], family.children.into_iter().skip(1))
                .unwrap()
        },
        |family| {
            family
                .world
                .insert(
                    family.children[1],
                    Parent(family.children[0], Counted::default(), Rationed),
                )
                .unwrap()
        },
    ];
    for call in calls {
        with_each_armed(OnDelete::Unlink, call, |family| {
            assert!(family.world.is_alive(family.parent))
        });
    }
}

#[test]
fn victims_of_a_call_that_panicked_do_not_die_in_a_later_call() {
    let relation = OneToMany::<Parent, Children>::new().right(OnDelete::Despawn);
    let mut world = World::<Game>::builder().relation(relation).build().unwrap();
    let [parent, child, other] = [(); 3].map(|()| world.spawn(()));
    world.add_link_with::<Children>(parent, child, Ledger::default().armed()).unwrap();
    panic_message(|| world.remove_links::<Children>(parent, [child]));
    world.set_link::<Parent>(other, parent).unwrap();
    assert!(world.is_alive(child));
}

#[test]
fn a_panicking_default_or_comparison_leaves_no_half_link() {
    let mut world =
        World::<Game>::builder().relation(OneToMany::<Parent, Children>::new()).build().unwrap();
    let [parent, a, b, c] = [(); 4].map(|()| world.spawn(()));
    DEFAULTS_LEFT.set(2);
    assert_eq!(panic_message(|| world.add_links::<Children>(parent, [b, a, c])), "no default");
    panic_message(|| world.sort_links_by::<Children>(parent, |_, _, _| panic!("no order")));
    world.check_relations().unwrap();
    assert!(world.links::<Children>(parent).eq([b, a]));
}
