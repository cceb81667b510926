//! A vendor's mistakes fail to compile, with a message that says what to do.

#[test]
fn misuse_fails_to_compile() {
    trybuild::TestCases::new().compile_fail("tests/misuse/*.rs");
}
