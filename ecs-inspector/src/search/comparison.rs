//! Comparing a field with what a query has written.

use std::cmp::Ordering;

use ecs_core::reflect::Value;

use super::syntax::{Operator, Span, Test};
use crate::game::bare;

/// How large a value may be for its fields to be compared.
pub(super) const COMPARED_PARTS: usize = 256;

const UNREADABLE: &str = "the value is too large to compare, or is not `Serialize`";

pub(super) struct Comparison {
    path: String,
    operator: Operator,
    literal: String,
    pub(super) span: Span,
    /// Why the first value could not be compared, for as long as none could. Values of one type differ in shape, so a
    /// single failure proves nothing.
    pub(super) doubt: Option<String>,
    has_worked: bool,
}

impl Comparison {
    pub(super) fn new(Test { path, operator, literal, span }: Test<'_>) -> Self {
        let literal =
            if operator == Operator::Contains { literal.to_lowercase() } else { literal.into() };
        Self { path: path.into(), operator, literal, span, doubt: None, has_worked: false }
    }

    pub(super) fn holds_for(&mut self, value: &Value) -> bool {
        match self.compare(value) {
            Ok(Some(holds)) => {
                (self.doubt, self.has_worked) = (None, true);
                return holds;
            }
            Err(doubt) if !self.has_worked => _ = self.doubt.get_or_insert(doubt),
            _ => {}
        }
        false
    }

    /// `None` where the path leads into a variant, an option, a list or a map that lacks it.
    fn compare(&self, value: &Value) -> Result<Option<bool>, String> {
        let field = match value.at(&self.path) {
            Ok(field) => bare(field),
            Err(error) => {
                return match value.at(error.path()).map_or(value, bare) {
                    Value::Variant(..) | Value::Option(_) | Value::List(_) | Value::Map(_) => {
                        Ok(None)
                    }
                    Value::Opaque(_) => Err(UNREADABLE.into()),
                    _ => Err(error.to_string()),
                };
            }
        };
        let literal = &self.literal[..];
        if self.operator == Operator::Contains {
            return Ok(Some(as_text(field).to_lowercase().contains(literal)));
        }
        let not_a_number = |_| format!("`{literal}` is not a number");
        let order = match *field {
            Value::Option(None) if literal == "None" => Some(Ordering::Equal),
            _ if literal == "None" && !matches!(field, Value::Variant(..) | Value::Text(_)) => None,
            Value::Option(None) => None,
            Value::Int(field) if let Ok(literal) = literal.parse() => Some(field.cmp(&literal)),
            Value::BigInt(field) if let Ok(literal) = literal.parse() => Some(field.cmp(&literal)),
            Value::Int(field) => {
                (field as f64).partial_cmp(&literal.parse().map_err(not_a_number)?)
            }
            Value::BigInt(field) => {
                (field as f64).partial_cmp(&literal.parse().map_err(not_a_number)?)
            }
            Value::F32(field) => field.partial_cmp(&literal.parse().map_err(not_a_number)?),
            Value::F64(field) => field.partial_cmp(&literal.parse().map_err(not_a_number)?),
            Value::Text(_)
            | Value::Char(_)
            | Value::Bool(_)
            | Value::Entity(_)
            | Value::Variant(..) => Some(as_text(field)[..].cmp(literal)),
            Value::Opaque(_) => return Err(UNREADABLE.into()),
            _ => return Err(format!("`{field}` is not one value: name a field of it, or use `~`")),
        };
        Ok(Some(match self.operator {
            Operator::Equal => order.is_some_and(Ordering::is_eq),
            Operator::Less => order.is_some_and(Ordering::is_lt),
            Operator::AtMost => order.is_some_and(Ordering::is_le),
            Operator::Greater => order.is_some_and(Ordering::is_gt),
            Operator::AtLeast => order.is_some_and(Ordering::is_ge),
            _ => order.is_none_or(Ordering::is_ne),
        }))
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::Char(letter) => letter.to_string(),
        Value::Entity(entity) => entity.to_string(),
        Value::Variant(name, _) => name.to_string(),
        _ => value.to_string(),
    }
}
