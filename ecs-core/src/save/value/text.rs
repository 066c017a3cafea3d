//! One value as RON.

use alloc::string::String;

use ron::extensions::Extensions;
use ron::ser::PrettyConfig;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::strict;
use crate::save::error::{SaveError, SaveErrorKind, SaveResult};
use crate::save::limits::Limits;

/// What decoding needs besides the values.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    /// The whole text of a RON file.
    pub(crate) text: &'a str,
    /// The RON extensions that it enables.
    pub(crate) extensions: Extensions,
    pub(crate) limits: Limits,
}

/// Scales the depth limit: ron counts up to three levels per level of a value, and the file adds more.
pub(crate) fn ron_options(limits: Limits, extensions: Extensions) -> ron::Options {
    let depth = limits.max_depth.saturating_mul(3).saturating_add(16);
    ron::Options::default().with_recursion_limit(depth).with_default_extension(extensions)
}

/// The line on which `part`, a slice of `text`, has its first token.
pub(crate) fn line_of(part: &str, text: &str) -> usize {
    let start = part.trim_start().as_ptr().addr().saturating_sub(text.as_ptr().addr());
    1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count()
}

pub(crate) fn located(
    error: ron::error::SpannedError,
    kind: SaveErrorKind,
    first_line: usize,
) -> SaveError {
    let error_line = Some(first_line + error.span.start.line.max(1) - 1);
    match error.code {
        ron::Error::ExceededRecursionLimit => {
            SaveError::new(SaveErrorKind::OverLimit, "a value is nested deeper than `max_depth`")
        }
        code => SaveError::new(kind, code),
    }
    .at_line(error_line)
}

/// Refuses fields that the type lacks, which serde would pass over.
pub(crate) fn decode_text<T: DeserializeOwned>(value: &str, source: Source<'_>) -> SaveResult<T> {
    let value = value.trim_start();
    let locate = |error| located(error, SaveErrorKind::BadValue, line_of(value, source.text));
    let mut parser = ron::Deserializer::from_str_with_options(
        value,
        &ron_options(source.limits, source.extensions),
    )
    .map_err(locate)?;
    let (decoded, unknown) = strict::deserialize(&mut parser);
    if let Some(field) = unknown {
        return Err(SaveError::new(
            SaveErrorKind::BadValue,
            format_args!("the type has no field `{field}`"),
        ));
    }
    decoded
        .and_then(|decoded| parser.end().map(|()| decoded))
        .map_err(|error| locate(parser.span_error(error)))
}

/// A value on one line.
pub(crate) fn encode_text<T: Serialize + ?Sized>(value: &T, limits: Limits) -> SaveResult<String> {
    let text = ron_options(limits, Extensions::empty())
        .to_string_pretty(value, PrettyConfig::new().depth_limit(0));
    text.map_err(|error| SaveError::new(SaveErrorKind::Unsaveable, error))
}
