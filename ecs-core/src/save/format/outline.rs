//! Cuts the `entities` of a RON file into ids, names and values, by brackets and commas alone.
//!
//! ron takes three times as long to pass over a value as to decode it, and those are nearly all of a file. Nothing
//! here reports an error: whatever is malformed or unusual is left to ron.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;

use super::unparsed::{Entities, Pairs, Unparsed};

/// The entities of a file, and where their map is in it.
pub(super) fn entities_of(text: &str) -> Option<(Entities<'_>, Range<usize>)> {
    let mut scanner = Scanner { text, at: 0 };
    while scanner.takes("#!") {
        scanner.expect("[")?;
        scanner.piece()?;
        scanner.expect("]")?;
    }
    scanner.takes("Save");
    scanner.expect("(")?;
    while !scanner.takes("entities") {
        scanner.piece()?;
        scanner.expect(":")?;
        scanner.piece()?;
        scanner.expect(",")?;
    }
    scanner.expect(":")?;
    let start = scanner.at;
    let entities =
        scanner.map(Scanner::piece, |entity| entity.map(Scanner::name, Scanner::piece))?;
    Some((entities, start..scanner.at))
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Passes over white space and line comments.
    fn skip_blanks(&mut self) {
        loop {
            self.at = self.text.len() - self.rest().trim_ascii_start().len();
            if !self.rest().starts_with(b"//") {
                return;
            }
            self.at += self.rest().iter().take_while(|&&byte| byte != b'\n').count();
        }
    }

    #[inline]
    fn takes(&mut self, token: &str) -> bool {
        self.skip_blanks();
        let is_next = self.rest().starts_with(token.as_bytes());
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    #[inline]
    fn expect(&mut self, token: &str) -> Option<()> {
        self.takes(token).then_some(())
    }

    fn map<K, V>(
        &mut self,
        key: impl Fn(&mut Self) -> Option<K>,
        value: impl Fn(&mut Self) -> Option<V>,
    ) -> Option<Pairs<K, V>> {
        self.expect("{")?;
        let mut pairs = Vec::new();
        while !self.takes("}") {
            let key = key(self)?;
            self.expect(":")?;
            pairs.push((key, value(self)?));
            if !self.takes(",") {
                self.expect("}")?;
                break;
            }
        }
        Some(Pairs(pairs))
    }

    /// A string that has no escapes.
    fn name(&mut self) -> Option<Cow<'a, str>> {
        self.expect("\"")?;
        let start = self.at;
        self.at += self.rest().iter().position(|byte| b"\"\\".contains(byte))?;
        let name = &self.text[start..self.at];
        self.expect("\"").map(|()| name.into())
    }

    /// The text up to the next comma, colon or closing bracket that belongs to the level above.
    fn piece(&mut self) -> Option<Unparsed<'a>> {
        self.skip_blanks();
        let (start, mut depth) = (self.at, 0usize);
        loop {
            match *self.rest() {
                [b',' | b':' | b')' | b']' | b'}', ..] if depth == 0 => break,
                [b'(' | b'[' | b'{', ..] => depth += 1,
                [b')' | b']' | b'}', ..] => depth -= 1,
                [b'/', b'/', ..] => {
                    self.skip_blanks();
                    continue;
                }
                // The end, a block comment, or raw text.
                [] | [b'/' | b'#', ..] | [b'r', b'"', ..] | [b'\'', b'\'', ..] => return None,
                [quote @ (b'"' | b'\''), ..] => self.move_to_closing(quote)?,
                _ => {}
            }
            self.at += 1;
        }
        (self.at > start).then(|| Unparsed(&self.text[start..self.at]))
    }

    fn move_to_closing(&mut self, quote: u8) -> Option<()> {
        self.at += 1;
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b'\\' => self.at += 2,
                byte if byte == quote => return Some(()),
                _ => self.at += 1,
            }
        }
    }
}
