//! Binary saves, given the length and checksum that fit them, so that the body is read.

#![no_main]

mod saves;

/// Where the header holds the length of the body, which follows it.
const LENGTH: std::ops::Range<usize> = 12..20;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut file = input.to_vec();
    if let Some((sealed, checksum)) = file.split_last_chunk_mut()
        && let Some(body) = sealed.len().checked_sub(LENGTH.end)
    {
        sealed[LENGTH].copy_from_slice(&(body as u64).to_le_bytes());
        *checksum = crc32fast::hash(sealed).to_le_bytes();
    }
    saves::try_file(&file);
});
