//! Rolls a simulation back and replays it, then saves it and replays it in a second process.

mod colony;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use colony::Simulation;
use ecs_core::save::Format;
use ecs_examples::Outcome;

const USAGE: &str = "rollback [--seed N] [--frames N] [--replay FILE]";

fn main() -> ExitCode {
    ecs_examples::run(USAGE, |mut arguments, out| {
        let seed = arguments.value("--seed")?.unwrap_or(1);
        let frames = arguments.value("--frames")?.unwrap_or(100);
        let replay: Option<PathBuf> = arguments.value("--replay")?;
        let [] = arguments.finish()?;
        let mut simulation = Simulation::new(seed)?;
        match replay {
            Some(path) => {
                simulation.world.load_from_path(path)?;
                Ok(writeln!(out, "{:016x}", simulation.advance(frames))?)
            }
            None => compare(&mut simulation, frames, out),
        }
    })
}

fn replay_elsewhere(path: &Path, frames: u32) -> Outcome<u64> {
    let mut command = Command::new(std::env::current_exe()?);
    let output =
        command.arg("--replay").arg(path).args(["--frames", &frames.to_string()]).output()?;
    if !output.status.success() {
        return Err(format!(
            "the second process failed: {}",
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    Ok(u64::from_str_radix(String::from_utf8(output.stdout)?.trim(), 16)?)
}

fn compare(simulation: &mut Simulation, frames: u32, out: &mut dyn Write) -> Outcome {
    let start = simulation.advance(frames);
    writeln!(out, "{start:016x}  frame {frames}, with {} entities", simulation.world.len())?;
    let snapshot = simulation.world.snapshot();
    let expected = simulation.advance(frames);
    writeln!(
        out,
        "{expected:016x}  {frames} frames later, with {} entities",
        simulation.world.len()
    )?;

    let mut all_agree = true;
    let mut report = |checksum: u64, route: &str| {
        all_agree &= checksum == expected;
        writeln!(out, "{checksum:016x}  {route}")
    };
    simulation.world.restore(&snapshot)?;
    report(simulation.advance(frames), "rolled back and replayed")?;
    simulation.world.restore(&snapshot)?;
    for format in [Format::Binary, Format::Ron] {
        let path = std::env::temp_dir().join(format!("ecs-rollback-{}.save", std::process::id()));
        simulation.world.save_to_path(&path, format)?;
        let (size, checksum) = (std::fs::metadata(&path)?.len(), replay_elsewhere(&path, frames));
        std::fs::remove_file(path)?;
        report(
            checksum?,
            &format!("saved as {format:?} ({size} bytes) and replayed in a second process"),
        )?;
    }
    match all_agree {
        true => Ok(writeln!(out, "Every replay agrees.")?),
        false => Err("a replay ended with another checksum".into()),
    }
}
