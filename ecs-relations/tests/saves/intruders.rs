//! Safe code that tries to get a broken link into a world by way of a snapshot or a file.

use std::any::Any;
use std::cell::RefCell;
use std::ops::DerefMut;

use ecs_core::ext::{BuilderExt, Edit, Loading, Owner};
use ecs_core::{Snapshot, WorldError};
use ecs_relations::prelude::*;
use ecs_test_support::panic_message;
use serde::{Deserialize, Serialize};

use crate::game::{Children, Parent};

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(owner = Spy)]
struct Camera;

/// Panics when it is asked for the `n`th time to remap its id.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Trap(#[entities] Fuse);
#[derive(Clone, Serialize, Deserialize)]
struct Fuse(u8);

impl MapEntities for Fuse {
    fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {
        self.0 -= 1;
        assert!(self.0 > 0, "sprung");
    }

    fn for_each_entity(&self, _: &mut dyn FnMut(Entity)) {}
}

world! { Watched { components: [Camera, Parent, Children, Trap] } }

thread_local! {
    static PICTURES: RefCell<Vec<Snapshot<Watched>>> = const { RefCell::new(Vec::new()) };
}

struct Spy;

fn take_picture(world: &dyn Any) {
    let world = world.downcast_ref::<World<Watched>>().unwrap();
    assert!(world.save_to_vec(ecs_core::save::Format::Binary).is_err());
    let picture = world.snapshot();
    PICTURES.with_borrow_mut(|pictures| pictures.push(picture));
}

impl Owner<Camera> for Spy {
    type Guard<R> = R;
    type State<S: Schema> = ();

    fn guard<R: DerefMut<Target = Camera>>(value: R) -> R {
        value
    }

    fn insert<S: Stores<Camera>>(edit: &mut Edit<'_, S, Self>, entity: Entity, value: Camera) {
        take_picture(edit.world());
        edit.insert(entity, value, edit.cause());
    }

    fn release<S: Stores<Camera>>(edit: &mut Edit<'_, S, Self>, _: Entity) {
        take_picture(edit.world());
    }

    fn mend_loaded<S: Stores<Camera>>(edit: &mut Edit<'_, S, Self>, _: Loading) {
        take_picture(edit.world());
    }
}

fn new_world() -> World<Watched> {
    let tree = OneToMany::<Parent, Children>::new().right(OnDelete::Cascade);
    World::builder().relation(tree).install::<Camera>(&Spy, ()).build().unwrap()
}

#[test]
fn a_snapshot_or_save_that_an_owner_takes_in_the_middle_of_a_change_is_refused() {
    let mut world = new_world();
    let one_sided = r#"(format: 1, entities: {"0v1": {}, "1v1": {"Parent": ("0v1")}})"#;
    world.load(one_sided.as_bytes()).unwrap_err();
    let parent = world.spawn(());
    world.spawn((Parent(parent), Camera));
    world.despawn(parent);
    let refused = |picture: &_| matches!(world.restore(picture), Err(WorldError::UnfitSnapshot));
    assert_eq!(Vec::from_iter(PICTURES.take().iter().map(refused)), [true; 3]);
    world.restore(&world.snapshot()).unwrap();
}

#[test]
fn a_panic_while_a_merge_remaps_ids_leaves_the_world_as_it_was() {
    let mut world = new_world();
    let parent = world.spawn(());
    world.spawn(Parent(parent));
    let before = world.checksum();
    let file = r#"(format: 1, entities: {"0v1": {"Trap": ((2))}, "1v1": {"Parent": ("0v1")}})"#;
    assert_eq!(panic_message(|| world.merge(file.as_bytes())), "sprung");
    assert_eq!(world.checksum(), before);
    world.check_relations().unwrap();
}
