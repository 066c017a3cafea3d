use ecs_core::prelude::v2::*;

#[derive(Component, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Team(u8);
#[derive(Resource)]
struct Score;

world! { Game { components: [Team], resources: [Score] } }

struct Parity;

impl IndexKey for Parity {
    type Component = Team;
    type Key = bool;

    fn key(team: &Team) -> bool {
        team.0 % 2 == 0
    }
}

fn by_team(_: Index<Team>) {}

fn misuse() {
    _ = resource_changed::<Score>;
}

fn main() {}
