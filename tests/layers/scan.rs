//! Finding the paths that a source file names, and comparing them with the layers.

use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// One file of a library.
pub(crate) struct Source {
    /// As `a::b`; empty for `lib.rs` and `prelude.rs`, which only re-export.
    pub(crate) module: String,
    /// Each path that starts with `crate` or `super`, from the root of the library.
    paths: Vec<String>,
    /// The token after each `unsafe`.
    pub(crate) after_unsafe: Vec<String>,
}

fn is_within(path: &str, module: &str) -> bool {
    path.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

impl Source {
    pub(crate) fn new(file: &Path, text: &str) -> Self {
        let file = file.with_extension("");
        let parts = file.iter().map(|part| part.to_str().unwrap());
        let parts: Vec<_> =
            parts.filter(|part| !["mod", "lib", "prelude"].contains(part)).collect();
        let mut source = Self { module: parts.join("::"), paths: vec![], after_unsafe: vec![] };
        source.scan(text.parse().unwrap());
        source
    }

    pub(crate) fn is_in(&self, module: &str) -> bool {
        is_within(&self.module, module)
    }

    fn scan(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            let before = at.checked_sub(1).map(|before| &tokens[before]);
            let is_inside_path = is(before, ":") && is(tokens.get(at.wrapping_sub(2)), ":");
            // A path from `$crate` is for the crate that a macro expands in.
            let is_start = !is_inside_path
                && !is(before, "$")
                && is(tokens.get(at + 1), ":")
                && is(tokens.get(at + 2), ":");
            match token {
                // `pub(in ..)` imports nothing, and a unit test may use any layer.
                TokenTree::Group(_) if is(before, "pub") || is(before, "tests") => {}
                TokenTree::Group(group) => self.scan(group.stream()),
                TokenTree::Ident(word) if word == "unsafe" => {
                    self.after_unsafe.push(tokens[at + 1].to_string());
                }
                TokenTree::Ident(word) if (word == "crate" || word == "super") && is_start => {
                    self.follow(self.module.split("::").map(Into::into).collect(), &tokens[at..]);
                }
                _ => {}
            }
        }
    }

    /// Adds the path, or the tree of paths, with which `tokens` start.
    fn follow(&mut self, mut path: Vec<String>, tokens: &[TokenTree]) {
        match tokens.first() {
            Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace => {
                let inner: Vec<_> = group.stream().into_iter().collect();
                let branches = inner.split(|token| is(Some(token), ","));
                for branch in branches.filter(|branch| !branch.is_empty()) {
                    self.follow(path.clone(), branch);
                }
                return;
            }
            Some(TokenTree::Ident(word)) if word == "crate" => path.clear(),
            Some(TokenTree::Ident(word)) if word == "super" => _ = path.pop(),
            Some(TokenTree::Ident(word)) => path.push(word.to_string()),
            _ => {}
        }
        match is(tokens.get(1), ":") && is(tokens.get(2), ":") {
            true => self.follow(path, &tokens[3..]),
            false => self.paths.push(path.join("::")),
        }
    }
}

/// The order of a library's modules. `lib.rs` comes after all of them, so nothing is imported through it.
pub(crate) struct Layers {
    /// Separated by spaces. A module is in the layer with the longest name that holds it.
    pub(crate) order: &'static str,
    /// A module, and a later layer that it may import from.
    pub(crate) exceptions: &'static [(&'static str, &'static str)],
}

impl Layers {
    fn position(&self, path: &str) -> Option<usize> {
        let layers = self.order.split(' ').enumerate().filter(|(_, layer)| is_within(path, layer));
        layers.max_by_key(|(_, layer)| layer.len()).map(|(at, _)| at)
    }

    pub(crate) fn faults(&self, sources: &[Source]) -> Vec<String> {
        let (mut faults, mut unused) = (Vec::new(), self.exceptions.to_vec());
        for source @ Source { module, .. } in
            sources.iter().filter(|source| !source.module.is_empty())
        {
            let Some(own) = self.position(module) else {
                faults.push(format!("`{module}` is in no layer"));
                continue;
            };
            for path in &source.paths {
                let allows = |&(from, to): &(&str, &str)| source.is_in(from) && is_within(path, to);
                unused.retain(|exception| !allows(exception));
                if self.position(path).is_none_or(|at| at > own)
                    && !self.exceptions.iter().any(allows)
                {
                    faults.push(format!("`{module}` imports `{path}`, from a later layer"));
                }
            }
        }
        let stale = |(from, to)| format!("`{from}` no longer needs its exception for `{to}`");
        faults.into_iter().chain(unused.into_iter().map(stale)).collect()
    }
}
