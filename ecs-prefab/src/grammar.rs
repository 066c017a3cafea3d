//! Checking a text's brackets, commas and colons before it is parsed.
//!
//! ron2 goes on after an error. If that takes it past its limit on nesting, it loops until memory runs out. So it is
//! given only text whose outline is right, and not too deep.

use std::iter::Peekable;

use ron2::__internal::Lexer;

const MAX_BRACKETS: usize = 64;

/// What is wrong, and at which byte.
pub(crate) type Fault = (String, usize);

/// The text of a token, and the byte and line at which it starts.
type Token<'a> = (&'a str, usize, usize);

struct Checker<'a, I: Iterator<Item = Token<'a>>> {
    tokens: Peekable<I>,
    end: usize,
}

fn is_word(token: &str) -> bool {
    token.starts_with(|it: char| it.is_alphabetic() || it == '_') && !token.contains(['"', '\''])
}

impl<'a, I: Iterator<Item = Token<'a>>> Checker<'a, I> {
    /// At the end, the text is empty.
    fn peek(&mut self) -> Token<'a> {
        self.tokens.peek().copied().unwrap_or(("", self.end, 0))
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.tokens.next_if(|token| token.0 == mark).is_some()
    }

    fn expected<T>(&mut self, what: &str) -> Result<T, Fault> {
        Err((format!("expected {what}"), self.peek().1))
    }

    /// Returns whether the value is one word, which could name a field.
    fn value(&mut self, depth: usize) -> Result<bool, Fault> {
        let (token, ..) = self.peek();
        if ["(", "[", "{"].contains(&token) {
            return self.items(depth).map(|_| false);
        } else if !token.starts_with(|it: char| it.is_alphanumeric() || "_+-\"'".contains(it)) {
            return self.expected("a value");
        }
        self.tokens.next();
        let takes_fields =
            is_word(token) && !["None", "true", "false", "inf", "NaN"].contains(&token);
        match self.peek() {
            ("(", at, _) if takes_fields => match self.items(depth)? {
                1 => Ok(false),
                _ if token == "Some" => Err(("`Some` takes one value".into(), at)),
                _ => Ok(false),
            },
            _ => Ok(is_word(token)),
        }
    }

    /// Passes over a pair of brackets, and returns how many values without a key are between them.
    fn items(&mut self, depth: usize) -> Result<usize, Fault> {
        let (open, at, line) = self.peek();
        if depth == MAX_BRACKETS {
            return Err((format!("brackets are nested more than {MAX_BRACKETS} deep"), at));
        }
        self.tokens.next();
        let (close, mut has_keys) = match open {
            "(" => (")", None),
            "[" => ("]", Some(false)),
            _ => ("}", Some(true)),
        };
        let mut unnamed = 0;
        while !self.eat(close) {
            let start = self.peek().1;
            let can_be_key = self.value(depth + 1)? || open == "{";
            if *has_keys.get_or_insert(can_be_key && self.peek().0 == ":") {
                if !can_be_key || !self.eat(":") {
                    return Err(("expected a name and `:` before each value".into(), start));
                }
                self.value(depth + 1)?;
            } else {
                unnamed += 1;
            }
            if !self.eat(",") && self.peek().0 != close {
                return self
                    .expected(&format!("a comma, or `{close}` for the `{open}` of line {line}"));
            }
        }
        Ok(unnamed)
    }
}

pub(crate) fn check(text: &str) -> Result<(), Fault> {
    let tokens = Lexer::new(text).map(|it| (it.text, it.span.start_offset, it.span.start.line));
    let tokens = tokens.filter(|token| !token.0.is_empty()).peekable();
    let mut checker = Checker { tokens, end: text.trim_end().len() };
    // Such as `#![enable(implicit_some)]`, which editors add.
    while text[checker.peek().1..].starts_with("#![") {
        checker.tokens.find(|token| token.0 == "]");
    }
    if checker.peek().0.is_empty() {
        return Ok(());
    }
    checker.value(0)?;
    match checker.peek().0 {
        "" => Ok(()),
        _ => checker.expected("the end: several things go inside one pair of brackets"),
    }
}
