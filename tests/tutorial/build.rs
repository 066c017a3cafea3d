//! Follows the tutorial as a reader does, and writes out the program as it stands after each step.

use std::path::Path;
use std::{env, fs, io};

const PAGE: &str = "../../docs/tutorial.md";

/// The text of each fenced block in `language`.
fn blocks<'a>(section: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = section.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Splits code into items, each with the comments and attributes above it.
fn items(code: &str) -> Vec<String> {
    let mut items = vec![String::new()];
    for line in code.split_inclusive('\n') {
        *items.last_mut().unwrap() += line;
        if !line.starts_with([' ', '/']) && line.trim_end().ends_with([';', '}']) {
            items.push(String::new());
        }
    }
    items
}

/// What a later item must share with this one to replace it, such as `fn race` or `world!`.
fn name(item: &str) -> Option<&str> {
    let line = item.lines().find(|line| line.starts_with(char::is_alphabetic))?;
    if line.starts_with("use ") { Some(line) } else { line.split(['(', '{']).next().map(str::trim) }
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={PAGE}");
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    let page = fs::read_to_string(PAGE)?.replace("\r\n", "\n");
    let steps = page.split("\n## ").filter(|section| section.starts_with(char::is_numeric));

    let (mut program, mut prefabs) = (Vec::<String>::new(), "");
    let (mut modules, mut list) = (String::new(), String::new());
    for (number, step) in (1..).zip(steps) {
        for item in blocks(step, "rust").flat_map(items) {
            program.retain(|old| name(old) != name(&item));
            program.push(item);
        }
        program.sort_by_key(|item| !name(item).is_some_and(|name| name.starts_with("use ")));
        prefabs = blocks(step, "ron").last().unwrap_or(prefabs);
        let (source, output) = (program.concat(), String::from_iter(blocks(step, "text")));
        // A step leaves behind what only an earlier one used.
        modules += &format!(
            "#[allow(dead_code, unused_imports)]\nmod step{number} {{\n{source}\npub(crate) fn start() {{ main() }}\n}}\n"
        );
        list += &format!(
            "Step {{ start: step{number}::start, source: {source:?}, prefabs: {prefabs:?}, output: {output:?} }},\n"
        );
    }
    fs::write(
        Path::new(&out).join("steps.rs"),
        format!("{modules}const STEPS: &[Step] = &[{list}];"),
    )
}
