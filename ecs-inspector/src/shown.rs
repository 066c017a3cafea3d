//! Values and names as the page gets them. Values are laid out on the server's thread.

use std::collections::HashSet;

use ecs_core::inspect::short_name;
use ecs_core::reflect::{ReflectError, Value};
use serde::{Serialize, Serializer};

use crate::game::bare;

/// A value that could not be read stands as the reason why.
pub(crate) fn or_reason(value: Result<Value, ReflectError>) -> Value {
    value.unwrap_or_else(|error| Value::Opaque(error.to_string()))
}

/// A value on one line.
pub(crate) struct Line(pub(crate) Value);

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(unwrapped(&self.0))
    }
}

/// A value as a form: a tree of fields.
pub(crate) struct Form(pub(crate) Value);

impl Serialize for Form {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Field::new(String::new(), Some(String::new()), &self.0).serialize(to)
    }
}

#[derive(Serialize)]
struct Field {
    label: String,
    /// `None` if no path leads here, or if the text is not all of the value.
    path: Option<String>,
    kind: &'static str,
    /// In RON, but for a text or an id, which has no quotes.
    text: String,
    parts: Vec<Field>,
}

/// A value without its newtypes, whose brackets can be left out when it is written.
fn unwrapped(mut value: &Value) -> &Value {
    while let Value::Newtype(inner) = value {
        value = inner;
    }
    value
}

/// What a path can name inside a value.
fn parts(value: &Value) -> Vec<(String, &Value)> {
    match bare(value) {
        Value::Struct(fields) => fields.iter().map(|(name, it)| (name.to_string(), it)).collect(),
        Value::List(items) | Value::Tuple(items) => {
            items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect()
        }
        Value::Map(entries) => {
            let mut all = Vec::from_iter(entries.iter().map(|(key, it)| (plain_text(key), it)));
            // A hash map's order changes with each edit, which would move the fields about.
            all.sort_by(|a, b| (a.0.len(), &a.0).cmp(&(b.0.len(), &b.0)));
            all
        }
        Value::Variant(_, fields) => parts(fields),
        _ => Vec::new(),
    }
}

fn plain_text(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::Entity(entity) => entity.to_string(),
        _ => value.to_string(),
    }
}

/// How many newtypes a path has to pass to reach the parts of `value`. It must name them, or a `0` would stop at one.
fn newtypes_around(value: &Value) -> usize {
    match value {
        Value::Newtype(inner) => 1 + newtypes_around(inner),
        Value::Option(Some(inner)) | Value::Variant(_, inner) => newtypes_around(inner),
        _ => 0,
    }
}

/// Whether any opaque part of `value` has a text that passes `test`.
fn has_opaque(value: &Value, test: fn(&str) -> bool) -> bool {
    let has = |part| has_opaque(part, test);
    match bare(value) {
        Value::Opaque(text) => test(text),
        Value::List(items) | Value::Set(items) | Value::Tuple(items) => items.iter().any(has),
        Value::Struct(fields) => fields.iter().any(|field| has(&field.1)),
        Value::Map(entries) => entries.iter().any(|(key, value)| has(key) || has(value)),
        Value::Variant(_, fields) => has(fields),
        _ => false,
    }
}

/// Whether a preview has left some of the value out.
pub(crate) fn is_cut(value: &Value) -> bool {
    has_opaque(value, |text| text.contains('…'))
}

fn join(path: &str, step: &str) -> String {
    if path.is_empty() { step.into() } else { format!("{path}.{step}") }
}

impl Field {
    fn new(label: String, path: Option<String>, whole: &Value) -> Self {
        let inside =
            path.clone().map(|path| (0..newtypes_around(whole)).fold(path, |it, _| join(&it, "0")));
        let part = |(label, part): (String, &Value)| {
            let can_be_named = !label.is_empty() && !label.contains('.');
            let path = inside.as_ref().filter(|_| can_be_named).map(|path| join(path, &label));
            Self::new(label, path, part)
        };
        let value = unwrapped(whole);
        let kind = match value {
            Value::Unit => "unit",
            Value::Bool(_) => "bool",
            Value::Int(_) | Value::BigInt(_) | Value::F32(_) | Value::F64(_) => "number",
            // A line break would not survive an input field.
            Value::Text(text) if !text.contains(char::is_control) => "text",
            Value::Entity(_) => "entity",
            Value::Opaque(_) => "opaque",
            Value::Struct(_) => "struct",
            Value::Tuple(_) => "tuple",
            _ => "other",
        };
        let text =
            if matches!(kind, "text" | "entity") { plain_text(value) } else { value.to_string() };
        let parts = parts(value).into_iter().map(part).collect();
        Self { label, path: path.filter(|_| !has_opaque(value, |_| true)), kind, text, parts }
    }
}

/// How one component or resource differs between two frames. It is given as each field that differs, with its path and
/// its two values.
pub(crate) struct Difference(pub(crate) [Option<Value>; 2]);

/// Of one value, only the first that differ are listed.
const MAX_FIELDS: usize = 50;

fn clipped(text: String) -> String {
    const MAX_BYTES: usize = 400;
    if text.len() <= MAX_BYTES {
        text
    } else {
        format!("{}…", &text[..text.floor_char_boundary(MAX_BYTES)])
    }
}

/// A list as those of its items that the other lacks, and the number of the rest.
fn only_in(ours: &[Value], theirs: &[Value]) -> String {
    let theirs = HashSet::<_>::from_iter(theirs.iter().map(plain_text));
    let mut shown = Vec::from_iter(ours.iter().map(plain_text).filter(|it| !theirs.contains(it)));
    let shared = ours.len() - shown.len();
    shown.extend((shared > 0).then(|| format!("{shared} in both")));
    clipped(format!("[{}]", shown.join(", ")))
}

type FieldDifference = (String, Option<String>, Option<String>);

fn compare(path: String, [here, there]: [Option<&Value>; 2], found: &mut Vec<FieldDifference>) {
    if let Some((here, there)) = here.zip(there) {
        let [ours, theirs] = [here, there].map(parts);
        let is_other_variant = matches!((bare(here), bare(there)), (Value::Variant(a, _), Value::Variant(b, _)) if a != b);
        let labels =
            |parts: &[(String, &Value)]| Vec::from_iter(parts.iter().map(|it| it.0.clone()));
        if found.len() == MAX_FIELDS || (here == there && !is_cut(here)) {
            return;
        } else if let (Value::List(a) | Value::Set(a), Value::List(b) | Value::Set(b)) =
            (bare(here), bare(there))
            && (a.len() != b.len() || ours.is_empty())
            && let [only_ours, only_theirs] = [only_in(a, b), only_in(b, a)]
            && only_ours != only_theirs
        {
            return found.push((path, Some(only_ours), Some(only_theirs)));
        } else if !ours.is_empty() && !is_other_variant && labels(&ours) == labels(&theirs) {
            let both = ours.into_iter().zip(theirs);
            return both
                .for_each(|(a, b)| compare(join(&path, &a.0), [Some(a.1), Some(b.1)], found));
        }
    }
    let shown = |value| match unwrapped(value).to_string() {
        text if here == there => format!("{}: too large to compare", clipped(text)),
        text => clipped(text),
    };
    found.push((path, here.map(shown), there.map(shown)));
}

impl Serialize for Difference {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut found = Vec::new();
        compare(String::new(), self.0.each_ref().map(Option::as_ref), &mut found);
        found.serialize(to)
    }
}

/// The name of a system, hook or query, without modules, lifetimes, and the world that a plugin's is generic over.
pub(crate) fn label<S>(name: &str) -> String {
    let name = name.replace("'_, ", "");
    short_name(&name.replace(&format!("<{}>", std::any::type_name::<S>()), "")).to_string()
}
