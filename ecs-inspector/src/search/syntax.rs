//! Reading the text of a query.

use std::ops::Range;

use ecs_core::Entity;

use crate::request::{Outcome, Refusal};

const MAX_TEXT: usize = 1000;
const MAX_TERMS: usize = 32;

/// Some bytes of the query.
pub(super) type Span = Range<usize>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Contains,
}

/// The longer of two that start alike comes first.
const OPERATORS: [(&str, Operator); 8] = [
    ("==", Operator::Equal),
    ("!=", Operator::Unequal),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("=", Operator::Equal),
    ("~", Operator::Contains),
];

pub(super) enum Argument<'q> {
    Variable(&'q str),
    Id(Entity),
    /// `_`.
    Any,
}

pub(super) struct Test<'q> {
    pub(super) path: &'q str,
    pub(super) operator: Operator,
    pub(super) literal: &'q str,
    pub(super) span: Span,
}

pub(super) enum Kind<'q> {
    /// Text in quotes, which the entity's name has in it.
    Named(&'q str),
    /// An index, with its generation or without.
    Id(u32, Option<u32>),
    Type {
        name: (&'q str, Span),
        arguments: Vec<(Argument<'q>, Span)>,
        test: Option<Test<'q>>,
    },
}

pub(super) struct Term<'q> {
    pub(super) kind: Kind<'q>,
    pub(super) is_negated: bool,
    pub(super) span: Span,
}

struct Reader<'q> {
    text: &'q str,
    at: usize,
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn parse_id(word: &str) -> Option<(u32, Option<u32>)> {
    match word.split_once('v') {
        Some((index, generation)) => Some((index.parse().ok()?, Some(generation.parse().ok()?))),
        None => Some((word.parse().ok()?, None)),
    }
}

impl<'q> Reader<'q> {
    /// What is left, from the next thing that is not a space.
    fn rest(&mut self) -> &'q str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn eat(&mut self, mark: &str) -> bool {
        let is_there = self.rest().starts_with(mark);
        self.at += if is_there { mark.len() } else { 0 };
        is_there
    }

    fn take(&mut self, accepts: impl Fn(char) -> bool) -> (&'q str, Span) {
        let (rest, start) = (self.rest(), self.at);
        self.at += rest.len() - rest.trim_start_matches(accepts).len();
        (&self.text[start..self.at], start..self.at)
    }

    fn expected(&mut self, what: &str) -> Refusal {
        let next = self.rest().chars().next().map_or(0, char::len_utf8);
        Refusal::at(self.text, &(self.at..self.at + next), format_args!("expected {what}"))
    }

    fn quoted(&mut self) -> Outcome<Option<&'q str>> {
        let Some(mark) = ["\"", "'"].into_iter().find(|mark| self.eat(mark)) else {
            return Ok(None);
        };
        let unclosed =
            || Refusal::at(self.text, &(self.at - 1..self.at), "this quote is not closed");
        let (inside, _) = self.text[self.at..].split_once(mark).ok_or_else(unclosed)?;
        self.at += inside.len() + 1;
        Ok(Some(inside))
    }

    /// A name such as `Multi<Item>`. A `<` that no `>` closes at once is a comparison.
    fn type_name(&mut self) -> (&'q str, Span) {
        let (_, Span { start, .. }) = self.take(|letter| is_in_word(letter) || letter == ':');
        let (rest, mut depth) = (&self.text[self.at..], 0);
        if rest
            .strip_prefix('<')
            .is_some_and(|it| it.starts_with(|it: char| it.is_alphabetic() || "([".contains(it)))
        {
            let closes = |letter| {
                depth += i32::from(letter == '<') - i32::from(letter == '>');
                depth == 0
            };
            self.at += rest.find(closes).map_or(0, |end| end + 1);
        }
        (&self.text[start..self.at], start..self.at)
    }

    fn argument(&mut self) -> Outcome<(Argument<'q>, Span)> {
        const EXPECTED: &str = "a variable such as `$t`, an id such as `12v1`, or `_`";
        let (word, span) = self.take(|letter| is_in_word(letter) || letter == '$');
        let id = |(index, generation): (u32, Option<u32>)| {
            Entity::from_bits(u64::from(index) << 32 | u64::from(generation?))
        };
        let argument = match word.strip_prefix('$') {
            _ if word.is_empty() => return Err(self.expected(EXPECTED)),
            _ if word == "_" => Some(Argument::Any),
            Some(name) => Some(Argument::Variable(name)).filter(|_| !name.is_empty()),
            None => parse_id(word).and_then(id).map(Argument::Id),
        };
        let by_name = format_args!("for a name, add a term such as `Name($t) == {word}`");
        let unknown =
            || Refusal::at(self.text, &span, format_args!("expected {EXPECTED}; {by_name}"));
        Ok((argument.ok_or_else(unknown)?, span))
    }

    fn test(&mut self) -> Outcome<Option<Test<'q>>> {
        let has_path = self.rest().starts_with('.');
        let start = self.at;
        let path = self.take(|letter| has_path && (is_in_word(letter) || letter == '.')).0;
        let Some((_, operator)) = OPERATORS.into_iter().find(|(mark, _)| self.eat(mark)) else {
            return if has_path {
                Err(self.expected("a comparison, such as `< 10`"))
            } else {
                Ok(None)
            };
        };
        let literal = match self.quoted()? {
            Some(text) => text,
            None => match self.take(|letter| is_in_word(letter) || "+-.".contains(letter)).0 {
                "" => return Err(self.expected("a number, a word, or text in quotes")),
                word => word,
            },
        };
        Ok(Some(Test {
            path: path.get(1..).unwrap_or_default(),
            operator,
            literal,
            span: start..self.at,
        }))
    }

    fn kind(&mut self) -> Outcome<Kind<'q>> {
        if let Some(text) = self.quoted()? {
            return Ok(Kind::Named(text));
        }
        let name = self.type_name();
        if name.0.is_empty() {
            return Err(self.expected("a component, an id, or a name in quotes"));
        } else if let Some((index, generation)) = parse_id(name.0) {
            return Ok(Kind::Id(index, generation));
        }
        let mut arguments = Vec::new();
        if self.eat("(") {
            arguments.push(self.argument()?);
            if self.eat(",") {
                arguments.push(self.argument()?);
            }
            if !self.eat(")") {
                return Err(self.expected("`)`"));
            }
        }
        Ok(Kind::Type { name, arguments, test: self.test()? })
    }
}

pub(super) fn parse(text: &str) -> Outcome<Vec<Term<'_>>> {
    if text.len() > MAX_TEXT {
        return Err(format!("a query has at most {MAX_TEXT} bytes").into());
    }
    let (mut reader, mut terms) = (Reader { text, at: 0 }, Vec::new());
    while !reader.rest().is_empty() {
        let (start, is_negated) = (reader.at, reader.eat("!"));
        let kind = reader.kind()?;
        let span = start..text[..reader.at].trim_end().len();
        if terms.len() == MAX_TERMS {
            return Err(Refusal::at(
                text,
                &span,
                format_args!("a query has at most {MAX_TERMS} terms"),
            ));
        } else if !reader.eat(",") && !reader.rest().is_empty() {
            return Err(reader.expected("a comma, which means “and”"));
        }
        terms.push(Term { kind, is_negated, span });
    }
    Ok(terms)
}
