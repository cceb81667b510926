//! The markers that switch a test or a lint off.

use crate::ticket::Ticket;

const MARKERS: [&str; 8] = [
    ".skip(",
    ".only(",
    "xfail",
    "@ts-ignore",
    "@ts-expect-error",
    "eslint-disable",
    "# noqa",
    "#[ignore]",
];
const PERMISSION: &str = "allow-suppression:";

/// The markers in an added line that none of the tickets permits.
pub fn markers(file: &str, line: &str, tickets: &[&Ticket]) -> Vec<&'static str> {
    // Prose speaks of markers, and so do the tickets that permit them.
    if file.ends_with(".md") || file.ends_with(".markdown") || file.starts_with(".adlc/") {
        return Vec::new();
    }
    let is_in_line = |marker: &&str| {
        line.contains(marker) || *marker == "#[ignore]" && line.contains("#[ignore =")
    };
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
    MARKERS
        .into_iter()
        .filter(is_in_line)
        .filter(|marker| !is_permitted(marker))
        .collect()
}
