//! Misuse gives a compile error that names the mistake.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

/// The flags that trybuild would pass, and one that keeps the standard library's source out of the
/// messages. Without it they would depend on whether the `rust-src` component is installed.
const FLAGS: [&str; 4] = [
    "--verbose",
    "--diagnostic-width=140",
    "-Adead_code",
    "-Ztranslate-remapped-path-to-local-path=no",
];

#[test]
#[allow(unsafe_code, reason = "trybuild has no other way to take flags")]
fn misuse_is_refused() {
    // SAFETY: this is the only test of its process, so no other thread reads the environment.
    unsafe {
        std::env::set_var("RUSTC_BOOTSTRAP", "1");
        std::env::set_var("CARGO_ENCODED_RUSTFLAGS", FLAGS.join("\x1f"));
    }
    let cases = trybuild::TestCases::new();
    // A passing case makes trybuild do full builds, which the `const` assertions need.
    cases.pass("tests/accepted/*.rs");
    cases.compile_fail("tests/refused/*.rs");
}
