//! Runs one step of the tutorial, or prints its whole program or the output that the page shows.

use std::error::Error;
use std::{env, fs};

struct Step {
    start: fn(),
    source: &'static str,
    prefabs: &'static str,
    output: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/steps.rs"));

fn main() -> Result<(), Box<dyn Error>> {
    let usage = format!(
        "usage: ecs-tutorial STEP [source | output], with a step from 1 to {}",
        STEPS.len()
    );
    let number = env::args().nth(1).and_then(|number| number.parse::<usize>().ok());
    let step = number.and_then(|number| STEPS.get(number.checked_sub(1)?)).ok_or(&usage[..])?;
    match env::args().nth(2).as_deref() {
        Some("source") => print!("{}", step.source),
        Some("output") => print!("{}", step.output),
        Some(_) => return Err(usage.into()),
        None => {
            let project = tempfile::tempdir()?;
            env::set_current_dir(&project)?;
            fs::create_dir("prefabs")?;
            fs::write("prefabs/ships.ron", step.prefabs)?;
            (step.start)();
        }
    }
    Ok(())
}
