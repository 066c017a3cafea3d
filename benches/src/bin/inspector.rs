//! What the inspector costs a game: with no browser, with one that asks without a break, and for its journal.

use std::hint::black_box;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use ecs_benches::cli::{self, Fallible};
use ecs_benches::median;
use ecs_core::inspect::WorldInspect;
use ecs_inspector::Inspector;
use ecs_relations::prelude::v2::*;
use pico_args::Arguments;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const USAGE: &str = "\
Prints the time that the inspector takes of each frame.

usage: inspector [OPTION]...

  --rounds N    frames for each view (default 1000)";

const ENTITIES: usize = 1_000_000;
const CHILDREN: usize = 100_000;
/// The rest of a frame, during which the server's thread works.
const BETWEEN_FRAMES: Duration = Duration::from_millis(2);

#[derive(Component, Serialize, Deserialize)]
struct Place([f32; 3]);
#[derive(Component, Serialize, Deserialize)]
struct Hull {
    value: u32,
}
#[derive(EntityLink, Serialize, Deserialize)]
struct Parent(Entity);
#[derive(EntityLinks, Serialize, Deserialize)]
struct Children(Links);

world! { Game { components: [Name, Place, Hull, Parent, Children] } }

fn unit(at: usize) -> (Place, Hull) {
    (Place([at as f32; 3]), Hull { value: 1 + at as u32 % 100 })
}

fn new_world() -> Fallible<World<Game>> {
    Ok(World::builder().relation(OneToMany::<Parent, Children>::new()).build()?)
}

/// Twenty systems that do nothing, so that a frame is all overhead.
fn new_schedule() -> Schedule<Game> {
    let mut schedule = Schedule::new();
    (0..20)
        .for_each(|_| _ = schedule.add(|units: Query<(&mut Place, &Hull)>| _ = black_box(units)));
    schedule
}

/// The median of some samples, in nanoseconds for each call.
fn nanoseconds(mut work: impl FnMut()) -> f64 {
    let sample = |_| {
        let start = Instant::now();
        (0..10_000).for_each(|_| work());
        start.elapsed().as_secs_f64() * 1e5
    };
    median((0..51).map(sample).collect())
}

fn ask(url: &str, look: &Value) -> std::io::Result<Value> {
    let (parts, body) = (Vec::from_iter(url.split('/')), json!({"look": look}).to_string());
    let (host, token, length) = (parts[2], parts[3], body.len());
    let head = format!(
        "POST /{token}/api HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nContent-Length: {length}"
    );
    let (mut stream, mut response) = (TcpStream::connect(host)?, String::new());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
    stream.read_to_string(&mut response)?;
    match response.split_once("\r\n\r\n").filter(|(head, _)| head.starts_with("HTTP/1.1 200")) {
        Some((_, body)) => Ok(serde_json::from_str(body)?),
        None => Err(std::io::Error::other(response)),
    }
}

/// Asks until there is a page of rows, as the page does.
fn ask_whole(url: &str, look: &Value) -> std::io::Result<()> {
    let mut look = look.clone();
    loop {
        let reply = ask(url, &look)?;
        if reply["rows"] != json!([]) || reply["next"].is_null() {
            return Ok(());
        }
        look["search"]["from"] = reply["next"].clone();
    }
}

fn with_a_browser(world: &mut World<Game>, parent: Entity, frames: usize) -> Fallible {
    let (mut inspector, mut schedule) = (Inspector::builder().port(0).start()?, new_schedule());
    let alone = nanoseconds(|| _ = schedule.run(world));
    let served =
        nanoseconds(|| _ = inspector.serve(world, [&mut schedule]).then(|| schedule.run(world)));
    println!(
        "An empty frame takes {alone:.0} ns, and {served:.0} ns with an inspector and no browser.\n"
    );

    let columns = ["Place", "Hull.value", "Parent"];
    let search = |query| json!({"search": {"query": query, "from": 0, "spent": 0, "columns": columns, "rows": 100}});
    let views = [
        ("a table of 100 rows, and their count", search("Hull, !Parent")),
        (
            "the last 100 children",
            json!({"links": {"entity": parent, "link": "Children", "from": CHILDREN - 100, "columns": columns, "rows": 100}}),
        ),
        ("their parent", json!({"entity": {"entity": parent}})),
        ("its history", json!({"journal": {"entity": parent}})),
        ("systems", json!({"systems": {}})),
        ("storage", json!({"storage": {}})),
        ("a comparison that all entities fail", search("Hull.value == 0")),
    ];
    println!(
        "| view | frames for an answer | 99% of frames, µs | longest, µs |\n|---|--:|--:|--:|"
    );
    for (view, look) in views {
        let (mut times, mut answers) = (Vec::new(), 0);
        while times.len() < frames {
            let (url, look) = (inspector.url().to_owned(), look.clone());
            let browser = std::thread::spawn(move || ask_whole(&url, &look));
            std::thread::sleep(BETWEEN_FRAMES);
            while !browser.is_finished() {
                let start = Instant::now();
                if inspector.serve(world, [&mut schedule]) {
                    schedule.run(world).into_result()?;
                }
                times.push(start.elapsed().as_secs_f64() * 1e6);
                // So that the journal has something to look through.
                let passing = Vec::from_iter(world.spawn_batch((0..50).map(unit)));
                world.despawn_each(passing);
                std::thread::sleep(BETWEEN_FRAMES);
            }
            browser.join().map_err(|_| "the browser has panicked")??;
            answers += 1;
        }
        print_row(view, &format!("{:.0}", times.len() as f64 / f64::from(answers)), times);
    }
    // What the machine itself adds to a frame of that length.
    let spin = |_| {
        std::thread::sleep(BETWEEN_FRAMES);
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(500) {}
        start.elapsed().as_secs_f64() * 1e6
    };
    print_row("no inspector, and a loop of 500 µs", "", (0..frames).map(spin).collect());
    Ok(())
}

fn print_row(view: &str, frames: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    let [usual, longest] = [times.len() * 99 / 100, times.len() - 1].map(|at| times[at]);
    println!("| {view} | {frames} | {usual:.0} | {longest:.0} |");
}

fn with_a_journal() -> Fallible {
    let mut world = new_world()?;
    let parent = world.spawn(());
    let time = |world: &mut World<Game>| {
        nanoseconds(|| {
            let child = world.spawn((unit(0), Parent(parent)));
            world.despawn(child);
        })
    };
    let without = time(&mut world);
    world.start_journal(1 << 16);
    println!(
        "\nSpawning and despawning a child takes {without:.0} ns, and {:.0} ns with a journal.",
        time(&mut world)
    );
    Ok(())
}

fn main() -> ExitCode {
    cli::run(USAGE, inspector)
}

fn inspector(mut arguments: Arguments) -> Fallible {
    let frames = cli::rounds(&mut arguments, 1000)?;
    cli::check_names("part", &cli::positional(arguments, "--rounds, --help")?, &[])?;
    let mut world = new_world()?;
    let all = Vec::from_iter(world.spawn_batch((0..ENTITIES).map(unit)));
    let parent = world.spawn(Name::new("parent"));
    world.add_links::<Children>(parent, all.into_iter().take(CHILDREN))?;
    with_a_browser(&mut world, parent, frames)?;
    with_a_journal()
}
