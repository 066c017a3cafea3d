use ecs_relations::prelude::*;

#[derive(Component)]
#[component(pakced)]
struct Misspelt;

#[derive(Component)]
#[component(packed, packed)]
struct Repeated;

#[derive(Component)]
struct OnAField(#[component(packed)] u8);

#[derive(Component)]
enum OnAVariant {
    #[component(track)]
    Only,
}

#[derive(EntityLink)]
struct MisspeltMark(#[component(lnik)] Entity);

#[derive(EntityLink)]
#[component(link)]
struct MarkOnTheType(Entity);

#[derive(Element)]
#[element(inlined = 3)]
struct Item;

#[derive(Resource)]
#[resource(packed)]
struct Time;

#[derive(Bundle)]
struct Parts(#[bundle(skip)] ());

fn main() {}
