//! Misuse gives a compile error that names the mistake.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

#[test]
fn misuse_is_refused() {
    let cases = trybuild::TestCases::new();
    // A passing case makes trybuild do full builds, which the `const` assertions need.
    cases.pass("tests/accepted/*.rs");
    cases.compile_fail("tests/refused/*.rs");
}
