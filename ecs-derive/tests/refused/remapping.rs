use ecs_core::prelude::*;

struct Slot<T>(T);
struct Hidden;

#[derive(Component)]
struct Mentions(Slot<Entity>);

#[derive(MapEntities)]
struct Marked(#[entities] Hidden);

#[derive(Component)]
#[entities]
struct OnTheType(Entity);

#[derive(Event)]
struct Misspelt(#[entities(skipped)] Entity);

#[derive(Resource)]
enum OnAVariant {
    #[entities]
    One(Entity),
}

world! { Game { components: [#[noclone] Mentions] } }

fn main() {}
