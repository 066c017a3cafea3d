//! Reading RON's syntax tree, which unlike a deserialiser keeps lines and the names of variants.

use ecs_core::reflect::Value;
use hashbrown::HashSet;
use ron2::ast::{Expr, StructBody, StructField, TupleElement, expr_to_value};
use ron2::value::Number;

use crate::error::PrefabErrorKind::{BadValue, Repeated, Syntax};
use crate::error::{Outcome, Place};

/// A piece of a file.
#[derive(Clone, Copy)]
pub(crate) struct Written<'a> {
    pub(crate) expr: &'a Expr<'a>,
    pub(crate) place: Place<'a>,
}

/// A name, and where it stands.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    pub(crate) text: &'a str,
    pub(crate) place: Place<'a>,
}

/// What is between a pair of round brackets.
enum Body<'a> {
    Unnamed(&'a [TupleElement<'a>]),
    Named(&'a [StructField<'a>]),
}

impl<'a> Written<'a> {
    fn part(self, expr: &'a Expr<'a>) -> Self {
        Self { expr, place: Place { line: expr.span().start.line, ..self.place } }
    }

    /// The bytes of its text.
    pub(crate) fn len(self) -> usize {
        let span = self.expr.span();
        span.end_offset.saturating_sub(span.start_offset)
    }

    fn body(self) -> Option<Body<'a>> {
        Some(match self.expr {
            Expr::Unit(_) => Body::Named(&[]),
            Expr::Tuple(tuple) => Body::Unnamed(&tuple.elements),
            Expr::AnonStruct(unnamed) => Body::Named(&unnamed.fields),
            Expr::Struct(named) => match &named.body {
                Some(StructBody::Tuple(tuple)) => Body::Unnamed(&tuple.elements),
                Some(StructBody::Fields(fields)) => Body::Named(&fields.fields),
                None => return None,
            },
            _ => return None,
        })
    }

    /// A name, with its quotes or without.
    pub(crate) fn name(self) -> Outcome<Name<'a>> {
        let text = match self.expr {
            Expr::String(string) => &string.value[..],
            Expr::Struct(bare) if bare.body.is_none() => &bare.name.name,
            Expr::Option(option) if let Some(some) = &option.value => {
                return self.part(&some.expr).name();
            }
            _ => return Err(self.place.error(Syntax, "expected a name in quotes")),
        };
        Ok(Name { text, place: self.place })
    }

    /// A list of names, or one alone.
    pub(crate) fn names(self) -> Outcome<Vec<Name<'a>>> {
        match self.expr {
            Expr::Seq(list) => list.items.iter().map(|item| self.part(&item.expr).name()).collect(),
            _ => Ok(vec![self.name()?]),
        }
    }

    /// The entries of a map or the fields of a struct, which are easily mixed up. `expected` shows the usual form.
    pub(crate) fn entries(self, expected: &str) -> Outcome<Vec<(Name<'a>, Self)>> {
        let field = |field: &'a StructField<'a>| {
            let place = Place { line: field.name.span.start.line, ..self.place };
            (Name { text: &field.name.name, place }, self.part(&field.value))
        };
        match (self.expr, self.body()) {
            (Expr::Map(map), _) => {
                let entries = map.entries.iter();
                entries.map(|it| Ok((self.part(&it.key).name()?, self.part(&it.value)))).collect()
            }
            (_, Some(Body::Named(fields))) => Ok(fields.iter().map(field).collect()),
            (_, Some(Body::Unnamed([]))) => Ok(Vec::new()),
            _ => Err(self.place.error(Syntax, format_args!("expected {expected}"))),
        }
    }

    /// As it is written: only its type can tell a struct's name from a variant's.
    pub(crate) fn value(self) -> Outcome<Value> {
        let of = |expr| self.part(expr).value();
        let fields = match self.body() {
            None | Some(Body::Named([]) | Body::Unnamed([])) => Value::Unit,
            Some(Body::Unnamed([only])) => Value::Newtype(Box::new(of(&only.expr)?)),
            Some(Body::Unnamed(all)) => {
                Value::Tuple(all.iter().map(|it| of(&it.expr)).collect::<Outcome<_>>()?)
            }
            Some(Body::Named(all)) => {
                let fields =
                    all.iter().map(|it| Ok((it.name.name.to_string().into(), of(&it.value)?)));
                Value::Struct(fields.collect::<Outcome<_>>()?)
            }
        };
        Ok(match self.expr {
            Expr::Unit(_) | Expr::Tuple(_) | Expr::AnonStruct(_) => fields,
            Expr::Struct(named) => {
                Value::Variant(named.name.name.to_string().into(), Box::new(fields))
            }
            Expr::Bool(it) => Value::Bool(it.value),
            Expr::Char(it) => Value::Char(it.value),
            Expr::Byte(it) => Value::Int(it.value.into()),
            Expr::Number(_) => self.number()?,
            Expr::String(it) => Value::Text(it.value.clone()),
            Expr::Bytes(it) => Value::Bytes(it.value.clone()),
            Expr::Option(it) => {
                Value::Option(it.value.as_ref().map(|it| of(&it.expr)).transpose()?.map(Box::new))
            }
            Expr::Seq(list) => {
                Value::List(list.items.iter().map(|it| of(&it.expr)).collect::<Outcome<_>>()?)
            }
            Expr::Map(map) => {
                let mut seen = HashSet::new();
                let entries = map.entries.iter().map(|it| {
                    let key = of(&it.key)?;
                    if !seen.insert(key.to_string()) {
                        let place = self.part(&it.key).place;
                        return Err(
                            place.error(Repeated, format_args!("the key {key} is there twice"))
                        );
                    }
                    Ok((key, of(&it.value)?))
                });
                Value::Map(entries.collect::<Outcome<_>>()?)
            }
            Expr::Error(it) => return Err(self.place.error(Syntax, it.error.kind())),
        })
    }

    fn number(self) -> Outcome<Value> {
        let read = expr_to_value(self.expr).map_err(|it| {
            self.place.error(
                BadValue,
                format_args!("{}; write a number as in `0.5` or `1000`", it.kind()),
            )
        })?;
        Ok(match read {
            ron2::Value::Number(Number::I8(it)) => Value::Int(it.into()),
            ron2::Value::Number(Number::I16(it)) => Value::Int(it.into()),
            ron2::Value::Number(Number::I32(it)) => Value::Int(it.into()),
            ron2::Value::Number(Number::I64(it)) => Value::Int(it.into()),
            ron2::Value::Number(Number::I128(it)) => Value::Int(it),
            ron2::Value::Number(Number::U8(it)) => Value::Int(it.into()),
            ron2::Value::Number(Number::U16(it)) => Value::Int(it.into()),
            ron2::Value::Number(Number::U32(it)) => Value::Int(it.into()),
            ron2::Value::Number(Number::U64(it)) => Value::Int(it.into()),
            ron2::Value::Number(Number::U128(it)) => {
                it.try_into().map_or(Value::BigInt(it), Value::Int)
            }
            ron2::Value::Number(float) => Value::F64(float.into_f64()),
            _ => return Err(self.place.error(BadValue, "expected a number")),
        })
    }

    /// The place of the part at a [path](Value::at), or of as much of that as is written here.
    pub(crate) fn place_of(self, path: &str) -> Place<'a> {
        let (step, rest) = path.split_once('.').unwrap_or((path, ""));
        let position = step.parse::<usize>().ok();
        let next = match (self.expr, self.body()) {
            _ if path.is_empty() => None,
            (Expr::Option(it), _) if let Some(some) = &it.value => {
                return self.part(&some.expr).place_of(path);
            }
            (_, Some(Body::Unnamed([only]))) => return self.part(&only.expr).place_of(path),
            (_, Some(Body::Unnamed(all))) => {
                position.and_then(|at| all.get(at)).map(|it| self.part(&it.expr))
            }
            (Expr::Seq(all), _) => {
                position.and_then(|at| all.items.get(at)).map(|it| self.part(&it.expr))
            }
            _ => self.entries("").into_iter().flatten().find(|it| it.0.text == step).map(|it| it.1),
        };
        next.map_or(self.place, |next| next.place_of(rest))
    }
}
