//! The game that the tests in `browser` drive. It runs until its standard input closes.
//!
//! Its arguments are a port, a number of buoys, and `edits` or `read-only`.

#[path = "../tests/inspector/fleet.rs"]
mod fleet;

use std::error::Error;
use std::time::Duration;

use ecs_core::inspect::WorldInspect;
use ecs_inspector::Inspector;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [port, buoys, access] = &arguments[..] else {
        return Err("usage: inspected PORT BUOYS edits|read-only".into());
    };
    let mut game = fleet::Game::new(buoys.parse()?);
    game.world.start_journal(1000);
    let builder = Inspector::builder().port(port.parse()?);
    let mut inspector =
        if access == "edits" { builder.allow_edits().history(100) } else { builder }.start()?;

    let input = std::thread::spawn(|| std::io::stdin().lines().count());
    while !input.is_finished() {
        if inspector.serve(&mut game.world, [&mut game.schedule]) {
            game.run_frame();
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    Ok(())
}
