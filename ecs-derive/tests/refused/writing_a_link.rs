use ecs_core::ext::WorldExt;
use ecs_relations::prelude::*;

#[derive(EntityLink)]
struct Parent(Entity);
#[derive(EntityLinks)]
struct Children(Links);

world! { Game { components: [Parent, Children] } }

fn assign(world: &mut World<Game>, entity: Entity) {
    world.get_mut::<Parent>(entity).unwrap().0 = entity;
}

fn swap(mut parents: Query<&mut Parent>, other: &mut Parent) {
    parents.for_each(|mut parent| std::mem::swap(&mut *parent, other));
}

fn push(mut lists: Query<&mut Children>, entity: Entity) {
    lists.for_each(|mut children| _ = children.0.push(entity, ()));
}

fn slice(mut parents: Query<&mut Parent>) {
    parents.for_each_slice(|_| {});
}

fn forge_the_key(world: &mut World<Game>, entity: Entity) {
    world.get_unguarded::<Parent>(&ecs_relations::__private::Relations(()), entity);
}

fn main() {}
