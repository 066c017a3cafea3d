//! Splits a fuzzer's input into steps.

/// Keeps each run short.
const MAX_STEPS: usize = 24;

/// Each step is a kind, a length, and that many bytes. The length 255 takes all the rest.
pub(crate) fn read(mut input: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let steps = std::iter::from_fn(move || {
        let (&[kind, len], rest) = input.split_first_chunk()?;
        let len = if len == u8::MAX { rest.len() } else { rest.len().min(len.into()) };
        let bytes;
        (bytes, input) = rest.split_at(len);
        Some((kind, bytes))
    });
    steps.take(MAX_STEPS)
}
