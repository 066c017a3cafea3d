//! Predicted ghosts on a server whose grid says what is relevant.

use crate::game::*;
use crate::play::*;

/// The player sees at most 20 units far, and a bullet flies 30.
fn on_a_grid() -> Play {
    let mut play = Play::at_step(TICK);
    let plugin = ServerPlugin::new((play.protocol)()).grid(Grid::new(10.0), |at: &Position| at.0);
    play.server = Side::new(builder(), plugin, TICK);
    play.join(round_trip(150));
    play.run(30);
    let (id, avatar) = (play.players[0].id, play.players[0].avatar);
    play.world().resource_mut::<Sectors>().follow(id, avatar);
    play.run(120);
    play
}

#[test]
fn a_predicted_spawn_is_taken_over_on_a_grid_and_goes_when_it_flies_out_of_view() {
    let mut play = on_a_grid();
    play.players[0].input().fire.press();
    play.run(1);
    let guesses = play.players[0].side.all(Sort::Bullet);
    play.run(15);
    let bullet = play.server.all(Sort::Bullet)[0];
    assert_eq!(guesses, [play.players[0].replica(bullet).unwrap()]);
    play.run(18);
    assert!(play.server.world.is_alive(bullet) && !play.players[0].side.world.is_alive(guesses[0]));
    play.run(30);
    assert_eq!(play.players[0].statistics().rollbacks, 0);
    play.assert_agreed();
}
