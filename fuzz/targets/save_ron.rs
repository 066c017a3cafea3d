//! Text saves.

#![no_main]

mod saves;

libfuzzer_sys::fuzz_target!(|file: &[u8]| saves::try_file(file));
