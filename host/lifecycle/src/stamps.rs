//! How the records spell times, and names that go into file names.

use unicode_normalization::UnicodeNormalization;

/// The present moment as every record spells it: UTC, to the millisecond.
pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// `text` as part of a file's name: at most `most` of `a-z0-9-`, or `otherwise` if none is left.
pub fn slug(text: &str, most: usize, otherwise: &str) -> String {
    let plain: String = text
        .nfkd()
        .filter(|c| !('\u{300}'..='\u{36f}').contains(c))
        .flat_map(char::to_lowercase)
        .collect();
    let words: Vec<&str> = plain
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let slug = words.join("-");
    if slug.is_empty() {
        otherwise.into()
    } else {
        slug[..slug.len().min(most)].trim_end_matches('-').into()
    }
}
