//! Fails if the public API differs from the listings beside this file. `--update` rewrites them.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

const LIBRARIES: [&str; 4] = ["ecs-derive", "ecs-core", "ecs-relations", "ecs-net"];
/// Auto traits that follow from private fields, and that no program should count on.
const UNLISTED: [&str; 5] =
    ["::Freeze", "::Unpin", "::UnsafeUnpin", "::UnwindSafe", "::RefUnwindSafe"];

fn listing(here: &Path, library: &str) -> Result<String, Box<dyn Error>> {
    let target = here.join("../../target/api");
    let status = Command::new(env!("CARGO"))
        .current_dir(here)
        // Rustdoc's JSON is not stable yet.
        .env("RUSTC_BOOTSTRAP", "1")
        .args([
            "rustdoc",
            "--quiet",
            "--lib",
            "--all-features",
            "--package",
            library,
            "--target-dir",
        ])
        .arg(&target)
        .args(["--", "-Zunstable-options", "--output-format=json"])
        .status()?;
    if !status.success() {
        return Err(format!("rustdoc failed on {library}").into());
    }
    let json = target.join(format!("doc/{}.json", library.replace('-', "_")));
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    let is_listed =
        |line: &String| !UNLISTED.iter().any(|name| line.contains(&format!("{name} for ")));
    // An item that is exported twice has its impls listed twice.
    let mut seen = BTreeSet::new();
    let lines = api.items().map(|item| format!("{item}\n")).filter(is_listed);
    Ok(lines.filter(|line| seen.insert(line.clone())).collect())
}

fn check(update: bool) -> Result<(), Box<dyn Error>> {
    let (here, mut is_same) = (Path::new(env!("CARGO_MANIFEST_DIR")), true);
    for library in LIBRARIES {
        let (path, new) = (here.join(format!("{library}.txt")), listing(here, library)?);
        if update {
            fs::write(path, new)?;
            continue;
        }
        let old = fs::read_to_string(path)?;
        let [old, new] = [&old, &new].map(|text| BTreeSet::from_iter(text.lines()));
        old.difference(&new).for_each(|line| println!("- {line}"));
        new.difference(&old).for_each(|line| println!("+ {line}"));
        is_same &= old == new;
    }
    let advice = "the public API has changed: if that breaks no program, run `cargo run -p ecs-api -- --update`";
    if is_same { Ok(()) } else { Err(advice.into()) }
}

fn main() -> ExitCode {
    let result = match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => check(false),
        [flag] if flag == "--update" => check(true),
        _ => Err("the only option is --update".into()),
    };
    result
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
