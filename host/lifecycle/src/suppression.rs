//! The markers that switch a test or a lint off.

use crate::ticket::Ticket;

/// Those that are code, and so mean nothing in a comment or a string.
const IN_CODE: [&str; 12] = [
    ".skip(",
    ".only(",
    "xfail",
    "mark.skip",
    "skipif",
    "skipIf",
    "skipUnless",
    "skipTest(",
    "unittest.skip",
    "importorskip",
    "t.Skip",
    "#[ignore]",
];
const IN_COMMENTS: [&str; 11] = [
    "@ts-ignore",
    "@ts-expect-error",
    "@ts-nocheck",
    "eslint-disable",
    "istanbul ignore",
    "//nolint",
    "# noqa",
    "# type: ignore",
    "# pragma: no cover",
    "# pyright: ignore",
    "# pylint: disable",
];
const PERMISSION: &str = "allow-suppression:";

/// The markers in an added line that none of the tickets permits.
pub fn markers(file: &str, line: &str, tickets: &[&Ticket]) -> Vec<&'static str> {
    if !may_have_marker(file, line) {
        return Vec::new();
    }
    let code = code_of(file, line).replace("#[ignore =", "#[ignore]");
    let means_it = |marker: &&str| match *marker {
        // In Rust that is an iterator's method.
        ".skip(" | ".only(" => !file.ends_with(".rs"),
        "t.Skip" => file.ends_with("_test.go"),
        _ => true,
    };
    let in_code = IN_CODE
        .into_iter()
        .filter(|marker| code.contains(marker))
        .filter(means_it);
    let is_permitted = |marker: &&str| {
        let mut lines = tickets
            .iter()
            .flat_map(|ticket| ticket.text("body").unwrap_or_default().lines());
        lines.any(|line| {
            line.trim()
                .strip_prefix(PERMISSION)
                .is_some_and(|named| named.trim() == *marker)
        })
    };
    // `@pytest.mark.skip(` is one marker, and not two.
    let in_comments = IN_COMMENTS
        .into_iter()
        .filter(|marker| line.contains(marker));
    in_code
        .take(1)
        .chain(in_comments)
        .filter(|marker| !is_permitted(marker))
        .collect()
}

/// A quick look at any text. Prose speaks of markers, and so do the tickets that permit them.
pub fn may_have_marker(file: &str, text: &str) -> bool {
    let is_prose =
        file.ends_with(".md") || file.ends_with(".markdown") || file.starts_with(".adlc/");
    !is_prose
        && IN_CODE
            .iter()
            .chain(&IN_COMMENTS)
            .any(|marker| text.contains(marker.trim_end_matches(']')))
}

/// A line without its comment, and without what is in its strings.
fn code_of(file: &str, line: &str) -> String {
    let has_hash_comments = [
        ".py", ".pyi", ".rb", ".sh", ".toml", ".cfg", ".ini", ".yml", ".yaml",
    ]
    .iter()
    .any(|ending| file.ends_with(ending));
    let opening = if has_hash_comments { "#" } else { "//" };
    let (mut code, mut rest) = (String::new(), line);
    while let Some(character) = rest.chars().next().filter(|_| !rest.starts_with(opening)) {
        rest = &rest[character.len_utf8()..];
        match rest
            .split_once(character)
            .filter(|_| "\"'`".contains(character))
        {
            Some((_, after)) => rest = after,
            None => code.push(character),
        }
    }
    code
}
