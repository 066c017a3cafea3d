use ecs_core::prelude::*;

#[derive(Component)]
struct Missing;

world! { Game {} }

fn needs_missing(_: Query<&Missing>) {}

fn returns_a_number() -> u32 {
    0
}

fn misuse(schedule: &mut Schedule<Game>) {
    schedule.add(needs_missing);
    schedule.add(returns_a_number);
}

fn main() {}
