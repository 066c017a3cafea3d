//! Putting values together field by field: an override with its base, and a file's change with an instance's own.

use ecs_core::reflect::Value;
use hashbrown::HashMap;

/// A map with more entries than this is no struct.
const MAX_FIELDS: usize = 256;

fn is_field(key: &Value, name: &str) -> bool {
    matches!(key, Value::Text(text) if text == name)
}

/// As `overlay`, for a whole component, whose own name may be written before it.
pub(crate) fn overlay_whole(component: impl ToString, base: Value, over: Value) -> Value {
    match (&base, over) {
        (Value::Newtype(_), Value::Variant(name, over))
            if matches!(*over, Value::Newtype(_))
                && component.to_string().ends_with(&*name)
                && !matches!(base.at("0"), Ok(Value::Variant(own, _)) if *own == name) =>
        {
            Value::Variant(name, Box::new(overlay(base, *over)))
        }
        (_, over) => overlay(base, over),
    }
}

/// Lays a value as it is written over one that its type has checked. Named fields merge, and all else is replaced.
fn overlay(base: Value, over: Value) -> Value {
    use Value::{Map, Newtype, Option, Struct, Text, Unit, Variant};
    let boxed = |base: Box<Value>, over| Box::new(overlay(*base, over));
    match (base, over) {
        (base @ (Struct(_) | Newtype(_) | Map(_)), Unit) => base,
        (_, over @ Option(None)) => over,
        (Option(Some(base)), Option(Some(over))) => Option(Some(boxed(base, *over))),
        (Option(Some(base)), over) => Option(Some(boxed(base, over))),
        (Newtype(base), Newtype(over)) => Newtype(boxed(base, *over)),
        (Variant(old, base), Variant(new, over)) if old == new => Variant(new, boxed(base, *over)),
        (Variant(..), over) => over,
        // The struct's own name is written, which its type will check.
        (base @ Struct(_), Variant(name, over)) => Variant(name, Box::new(overlay(base, *over))),
        (Newtype(base), Variant(name, over))
            if matches!((&*base, &*over), (Struct(_), Newtype(_))) =>
        {
            Variant(name, Box::new(overlay(Newtype(base), *over)))
        }
        // Without its brackets, so that the type can tell whose name that is.
        (Newtype(base), over @ Variant(..)) => overlay(*base, over),
        (Newtype(base), over) => Newtype(boxed(base, over)),
        (Struct(mut fields), Struct(over)) => {
            let mut merged = Vec::new();
            for (name, over) in over {
                merged.push(match fields.iter().position(|field| field.0 == name) {
                    Some(at) => (name, overlay(fields.swap_remove(at).1, over)),
                    None => (name, over),
                });
            }
            Struct(merged.into_iter().chain(fields).collect())
        }
        // To serde, a struct with a `flatten` field is a map.
        (Map(mut entries), Struct(over)) if entries.len() <= MAX_FIELDS => {
            let mut merged = Vec::new();
            for (name, over) in over {
                let at = entries.iter().position(|entry| is_field(&entry.0, &name));
                let value = at
                    .map(|at| entries.swap_remove(at).1)
                    .into_iter()
                    .fold(over, |over, base| overlay(base, over));
                merged.push((Text(name.into()), value));
            }
            Map(merged.into_iter().chain(entries).collect())
        }
        (_, over) => over,
    }
}

/// Changes each part of `current` that is still as in `old` to what `new` has. A list or a set is one part.
pub(crate) fn follow(current: &mut Value, old: &Value, new: &Value) {
    use Value::{Map, Newtype, Option, Struct, Tuple, Variant};
    match (current, old, new) {
        (current, ..) if current == old => *current = new.clone(),
        (Newtype(current), Newtype(old), Newtype(new))
        | (Option(Some(current)), Option(Some(old)), Option(Some(new))) => {
            follow(current, old, new)
        }
        (Variant(name, current), Variant(old_name, old), Variant(new_name, new))
            if name == old_name && name == new_name =>
        {
            follow(current, old, new);
        }
        (Tuple(current), Tuple(old), Tuple(new)) => {
            let all = current.iter_mut().zip(old).zip(new);
            all.for_each(|((current, old), new)| follow(current, old, new));
        }
        (Struct(current), Struct(old), Struct(new)) => follow_entries(current, old, new),
        (Map(current), Map(old), Map(new)) => follow_entries(current, old, new),
        _ => {}
    }
}

/// Entries come and go too: in a map, and in a struct whose empty fields serde leaves out.
fn follow_entries<K: Clone + ToString>(
    current: &mut Vec<(K, Value)>,
    old: &[(K, Value)],
    new: &[(K, Value)],
) {
    let old_values: HashMap<String, &Value> =
        old.iter().map(|it| (it.0.to_string(), &it.1)).collect();
    let mut unseen: HashMap<String, &Value> =
        new.iter().map(|it| (it.0.to_string(), &it.1)).collect();
    current.retain_mut(|(key, value)| {
        match (old_values.get(&key.to_string()), unseen.remove(&key.to_string())) {
            (Some(old), Some(new)) => {
                follow(value, old, new);
                true
            }
            (Some(&old), None) => value != old,
            (None, _) => true,
        }
    });
    let is_added = |key: String| unseen.contains_key(&key) && !old_values.contains_key(&key);
    current.extend(new.iter().filter(|it| is_added(it.0.to_string())).cloned());
}
