//! The likely fix for text that is not RON. A parser says what it expected, which is seldom what a person should do.

/// How much of a line is quoted on each side of a fault.
const CONTEXT: usize = 20;

/// Quotes the text around the byte `at`, and adds the fix if the fault is one that people often make.
pub(crate) fn around(text: &str, at: usize) -> String {
    let (before, after) = text.split_at(text.floor_char_boundary(at));
    let before = before.rsplit('\n').next().unwrap_or_default();
    let before =
        before[before.floor_char_boundary(before.len().saturating_sub(CONTEXT))..].trim_start();
    let after = after.lines().next().unwrap_or_default();
    let after = after[..after.floor_char_boundary(CONTEXT)].trim_end();
    let fix = fix(before, after).map_or_else(String::new, |fix| format!("; {fix}"));
    match (before, after) {
        ("", "") => fix,
        _ => format!(", at `{before}▸{after}`{fix}"),
    }
}

fn fix(before: &str, after: &str) -> Option<&'static str> {
    let is_digit = |letter: char| letter.is_ascii_digit();
    let follows_number = before.trim_end_matches(['.', ',']).ends_with(is_digit);
    Some(match after.chars().next() {
        Some('#') => "a comment starts with `//`",
        Some('=') => "write `:` after a name",
        Some('@') => "a path goes in quotes",
        Some('“' | '”' | '‘' | '’' | '\'') => "write text in straight double quotes",
        Some('\\') => "write `/` or `\\\\` for a backslash",
        Some(':') if after.starts_with("::") => "write a variant without the name of its enum",
        Some('{') if before.trim_end().ends_with(char::is_alphanumeric) => {
            "the fields of a struct or variant go in round brackets"
        }
        Some('v') if follows_number => "an id goes in quotes",
        Some('.' | '%') => "write a number as in `0.5` or `1000`",
        Some('0'..='9') if follows_number => "write a number as in `0.5` or `1000`",
        _ => return None,
    })
}
