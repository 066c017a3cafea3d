use ecs_relations::prelude::v2::*;

#[derive(Component)]
struct Position;
#[derive(Component)]
struct Heading;
#[derive(EntityLink)]
struct Target(Entity);

world! { Game { components: [Position, Heading, Target] } }

#[derive(QueryData)]
struct Twice(&'static mut Heading, &'static Heading);

fn chase(_: Query<(&mut Position, Linked<Target, &Position>)>) {}

fn turn(_: ParamSet<(Query<Twice>,)>) {}

fn main() {
    let mut schedule = Schedule::<Game>::new();
    schedule.add(chase);
    schedule.add_all((|| {}, turn));
}
