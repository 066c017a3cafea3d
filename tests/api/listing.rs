//! A library's public API as lines of text, which do not change when private modules do.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;
use std::process::Command;

use public_api::PublicItem;
use public_api::tokens::Token;

/// Auto traits that follow from private fields, and that no program should count on.
const UNLISTED: [&str; 5] =
    ["::Freeze", "::Unpin", "::UnsafeUnpin", "::UnwindSafe", "::RefUnwindSafe"];
/// Stands for a type or trait that no program can name.
const HIDDEN: &str = "$hidden";

/// The shortest public path of each type and trait, by its crate and name.
#[derive(Default)]
pub(crate) struct PublicPaths(BTreeMap<(String, String), String>);

/// Splits `text`, which starts with a path, after the first name in it that is not a module's.
fn split_at_type(text: &str) -> Option<((String, String), &str)> {
    let path = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':').next()?;
    let name = path.split(':').find(|name| name.starts_with(char::is_uppercase))?;
    let end = path.find(&format!("::{name}"))? + 2 + name.len();
    Some(((path.split(':').next()?.into(), name.into()), &text[end..]))
}

/// What follows the generic arguments at the start of `text`, if it has any.
fn after_arguments(text: &str) -> &str {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            '<' => depth += 1,
            '>' if depth > 0 && !text[..at].ends_with('-') => depth -= 1,
            _ if depth == 0 => return &text[at..],
            _ => {}
        }
    }
    ""
}

impl PublicPaths {
    fn add(&mut self, line: &str) {
        let declared = ["struct ", "enum ", "trait ", "type ", "const "]
            .iter()
            .find_map(|kind| line.split_once(kind).filter(|(start, _)| start.contains("pub ")));
        let Some((_, text)) = declared else { return };
        // An associated type declares nothing that a path from the crate leads to.
        if let Some((key, rest)) = split_at_type(text)
            && !after_arguments(rest).starts_with("::")
        {
            let path = &text[..text.len() - rest.len()];
            let rank = |path: &str| (path.contains("::prelude::"), path.len());
            let known = self.0.entry(key).or_insert_with(|| path.into());
            if rank(path) < rank(known) {
                *known = path.into();
            }
        }
    }

    /// Names each type of ours by its public path, and leaves out the bounds that have none.
    fn rewrite(&self, line: &str) -> String {
        // A line's own subject keeps its path, since each path that leads to an item is promised.
        let subject = if line.starts_with("impl") { None } else { line.find("ecs_") };
        let (mut text, mut rest) = (String::new(), line);
        while let Some(start) = rest.find("ecs_") {
            text += &rest[..start];
            rest = &rest[start..];
            let is_subject = subject == Some(line.len() - rest.len());
            match split_at_type(rest).map(|(key, after)| (self.0.get(&key), after)) {
                Some((Some(path), after))
                    if !is_subject || after_arguments(after).starts_with("::") =>
                {
                    (text, rest) = (text + path, after);
                }
                Some((None, after)) => (text, rest) = (text + HIDDEN, after_arguments(after)),
                _ => (text, rest) = (text + "ecs_", &rest[4..]),
            }
        }
        text = (text + rest).replace(&format!("for<'a> {HIDDEN}"), HIDDEN);
        for bound in [format!(" + {HIDDEN}"), format!("{HIDDEN} + "), format!(": {HIDDEN}")] {
            text = text.replace(&bound, "");
        }
        text
    }
}

fn render(item: &PublicItem) -> String {
    let (mut line, mut after_name) = (String::new(), false);
    for token in item.tokens() {
        let is_name = matches!(token, Token::Identifier(_) | Token::Type(_));
        // `public_api` leaves the colon out of a bound such as `Item: Clone`.
        line += if is_name && after_name { ": " } else { "" };
        line += token.text();
        after_name = is_name;
    }
    line
}

/// Lists `library` of the workspace at `root`. Those that it depends on must be in `paths` already.
pub(crate) fn list(
    root: &Path,
    library: &str,
    paths: &mut PublicPaths,
) -> Result<String, Box<dyn Error>> {
    let target = root.join("target/api");
    let status = Command::new(env!("CARGO"))
        .current_dir(root)
        // Rustdoc's JSON is not stable yet.
        .env("RUSTC_BOOTSTRAP", "1")
        .args(["rustdoc", "--quiet", "--lib", "--all-features", "--package", library])
        .arg("--target-dir")
        .arg(&target)
        .args(["--", "-Zunstable-options", "--output-format=json"])
        .status()?;
    if !status.success() {
        return Err(format!("rustdoc failed on {library}").into());
    }
    let json = target.join(format!("doc/{}.json", library.replace('-', "_")));
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // Rustdoc mistakes the prelude's `world!` for the private module of that name.
    let is_real = |line: &str| {
        !line.contains("prelude::world::") && !line.ends_with("mod ecs_core::prelude::world")
    };
    let items: Vec<_> =
        api.items().map(|item| (item, render(item))).filter(|(_, line)| is_real(line)).collect();
    items.iter().for_each(|(_, line)| paths.add(line));

    let (mut unlisted, mut seen, mut listing) = (Vec::new(), BTreeSet::new(), String::new());
    for (item, line) in items {
        let line = paths.rewrite(&line);
        let head = line.split(" where ").next().unwrap_or_default();
        let is_private_impl = line.starts_with("impl")
            && (head.contains(&format!("{HIDDEN} for "))
                || head.contains(&format!(" for {HIDDEN}"))
                || UNLISTED.iter().any(|name| head.contains(&format!("{name} for "))));
        // What one of our system parameters is made from is its private fields.
        let is_source = line.starts_with("pub type") && line.contains("::Source = ");
        let line = if line.contains("__Source") { head.replace(", __Source", "") } else { line };
        if is_private_impl
            || is_source
            || item.parent_id().is_some_and(|parent| unlisted.contains(&parent))
        {
            unlisted.push(item.id());
        } else if seen.insert(line.clone()) {
            listing += &(line.replace(HIDDEN, "_") + "\n");
        }
    }
    Ok(listing)
}
