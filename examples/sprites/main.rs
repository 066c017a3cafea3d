//! Ten thousand falling sprites that share one texture.

mod objects;
mod picture;
mod simulation;

use std::io::Write;
use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ecs_core::prelude::*;
use ecs_examples::Outcome;
use ecs_examples::window::{WindowOptions, caption};
use macroquad::prelude::{Color, clear_background, draw_texture, get_frame_time};
use simulation::{Graphic, Simulation, Transform};

const USAGE: &str = "sprites [--count N] [--frames N] [--screenshot FILE.png | --headless]";
/// Far more than a window can draw, and about a gigabyte in a headless run.
const MAX_COUNT: u32 = 10_000_000;

fn main() -> ExitCode {
    ecs_examples::run(USAGE, |mut arguments, out| {
        let count = arguments.value("--count")?.map_or(10_000, NonZeroU32::get);
        let headless = arguments.flag("--headless");
        let options = WindowOptions::parse(&mut arguments)?;
        let [] = arguments.finish()?;
        if count > MAX_COUNT {
            return Err(format!("--count: {count} is more than {MAX_COUNT}").into());
        }
        match (headless, &options.screenshot) {
            (true, Some(_)) => Err("--screenshot needs a window, so drop --headless".into()),
            (true, None) => compare(count, options.frames.map_or(1000, NonZeroU32::get), out),
            (false, _) => show(count, options),
        }
    })
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn show(count: u32, options: WindowOptions) -> Outcome {
    options.run("Sprites", "pass --headless, or run under xvfb-run", move || {
        // A GPU handle stays outside the world, and each `Graphic` names it by its place here.
        let textures = [picture::creature()];
        let mut simulation = Simulation::new(count)?;
        let (mut frame_ms, mut update_ms) = (None, None);
        Ok(move || {
            let update = time(|| simulation.update());
            clear_background(Color::from_hex(0x1b2238));
            simulation.world.run(|mut sprites: Query<(&Transform, &Graphic)>| {
                sprites.for_each(|(transform, graphic)| {
                    let [x, y] = transform.position;
                    draw_texture(
                        &textures[usize::from(graphic.texture)],
                        x,
                        y,
                        graphic.tint.into(),
                    );
                });
            });
            let frame = smooth(&mut frame_ms, get_frame_time() * 1e3);
            let update = smooth(&mut update_ms, update.as_secs_f32() * 1e3);
            caption(&format!("{count} sprites    frame {frame:.1} ms    update {update:.3} ms"));
            Ok(())
        })
    })
}

/// A moving average, steady enough to read.
fn smooth(average: &mut Option<f32>, latest: f32) -> f32 {
    *average.insert(average.map_or(latest, |average| average + (latest - average) * 0.1))
}

fn compare(count: u32, frames: u32, out: &mut dyn Write) -> Outcome {
    let (mut simulation, mut objects) = (Simulation::new(count)?, objects::spawn(count));
    let (mut entity_time, mut object_time) = (Duration::ZERO, Duration::ZERO);
    for _ in 0..frames {
        entity_time += time(|| simulation.update());
        object_time +=
            time(|| objects.iter_mut().for_each(|object| object.update(simulation::STEP)));
    }
    let positions =
        simulation.world.query::<&Transform>().into_iter().map(|transform| transform.position);
    if !positions.eq(objects.iter().map(|object| object.position())) {
        return Err("the two simulations ended differently".into());
    }
    let path = simulation.world.code_path();
    writeln!(
        out,
        "{count} sprites, {frames} frames, on the {path} code path; the positions agree"
    )?;
    for (name, time) in [("entities", entity_time), ("boxed objects", object_time)] {
        let micros = time.as_secs_f64() * 1e6 / f64::from(frames);
        let each = micros * 1e3 / f64::from(count);
        writeln!(out, "{name:<14} update {micros:>10.2} µs a frame {each:>7.2} ns a sprite")?;
    }
    Ok(())
}
