//! Fails if the public API differs from the listings beside this file, lacks a line of a release's, or adds to a
//! released prelude.

mod listing;

use std::collections::BTreeSet;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use listing::PublicPaths;

/// Each after those that it depends on.
const LIBRARIES: [&str; 6] =
    ["ecs-derive", "ecs-core", "ecs-relations", "ecs-net", "ecs-prefab", "ecs-inspector"];
const USAGE: &str = "usage: ecs-api [--update | --release CHECKOUT]";

type Fallible<T = ()> = Result<T, Box<dyn Error>>;

fn here() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The name of each listing's file, with what it should hold for the workspace at `root`.
fn listings(root: &Path) -> Fallible<Vec<(String, String)>> {
    let mut paths = PublicPaths::default();
    let list = |library| Ok((format!("{library}.txt"), listing::list(root, library, &mut paths)?));
    LIBRARIES.into_iter().map(list).collect()
}

fn write(root: &Path, folder: &Path) -> Fallible {
    fs::create_dir_all(folder)?;
    listings(root)?.iter().try_for_each(|(file, text)| Ok(fs::write(folder.join(file), text)?))
}

/// Prints the lines that only `ours` has, and returns how many there are.
fn report(prefix: &str, ours: &str, theirs: &str) -> usize {
    let theirs = BTreeSet::from_iter(theirs.lines());
    let only_ours = ours.lines().filter(|line| !theirs.contains(line));
    only_ours.inspect(|line| println!("{prefix} {line}")).count()
}

/// The path of the item that a line of a listing declares.
fn subject(line: &str) -> Option<&str> {
    let from_path = &line[line.find(" ecs_").filter(|_| !line.starts_with("impl"))? + 1..];
    let path = from_path.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').next()?;
    Some(path.trim_end_matches(':'))
}

/// Prints the names that would reach a released game through its glob imports, and returns how many there are.
fn report_clashes(released: &str, now: &str) -> usize {
    let known = BTreeSet::from_iter(released.lines().filter_map(subject));
    let is_globbed = |module: &str| {
        let is_prelude = module.ends_with("::prelude") || module.contains("::prelude::v");
        known.contains(module) && (is_prelude || module == "ecs_net::prediction")
    };
    let traits = released.lines().filter(|line| line.contains(" trait ")).filter_map(subject);
    let traits = traits.filter_map(|path| path.rsplit_once("::")).filter(|it| is_globbed(it.0));
    let traits = BTreeSet::from_iter(traits.map(|(_, name)| name));

    // A prelude may gain a next version of itself.
    let modules = now.lines().filter(|line| line.starts_with("pub mod")).filter_map(subject);
    let modules = BTreeSet::from_iter(modules);

    let is_clash = |line: &&str| {
        let Some(path) = subject(line).filter(|path| !known.contains(path)) else { return false };
        let Some((parent, _)) = path.rsplit_once("::") else { return false };
        let is_method = parent.rsplit_once("::").is_some_and(|(_, name)| traits.contains(name));
        (is_globbed(parent) && !modules.contains(path)) || (is_method && line.contains(" fn "))
    };
    now.lines().filter(is_clash).inspect(|line| println!("in a released prelude: {line}")).count()
}

fn check() -> Fallible {
    let corrected = fs::read_to_string(here().join("released/corrected.txt"))?;
    let (mut changes, mut breaks) = (0, 0);
    for (file, now) in listings(&here().join("../.."))? {
        let listed = fs::read_to_string(here().join(&file))?;
        changes += report("-", &listed, &now) + report("+", &now, &listed);
        let released = fs::read_to_string(here().join("released").join(&file))?;
        breaks += report_clashes(&released, &now);
        breaks += report("released:", &released, &(now + &corrected));
    }
    match (breaks, changes) {
        (0, 0) => Ok(()),
        (0, _) => Err("the API has grown: run `cargo run -p ecs-api -- --update`".into()),
        _ => {
            Err("a released item is missing or has changed, or a released prelude has grown".into())
        }
    }
}

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => check(),
        ["--update"] => write(&here().join("../.."), here()),
        ["--release", checkout] => write(Path::new(checkout), &here().join("released")),
        _ => Err(USAGE.into()),
    };
    result
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
