//! Words in a plugin's text that mean something only while it is a plugin, and what takes their place.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A variable such as `${extensionPath}`, or a name such as `plugin:command`, each with its new spelling.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Spellings(pub BTreeMap<String, String>);

impl Spellings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, old: impl Into<String>, new: impl Into<String>) {
        self.0.insert(old.into(), new.into());
    }

    /// Only the variables.
    pub fn variables(&self) -> Self {
        let mut variables = self.clone();
        variables.0.retain(|old, _| old.starts_with('$'));
        variables
    }

    /// Those that `text` has.
    pub fn found_in(&self, text: &str) -> Self {
        let mut found = Self::default();
        // Hundreds of names open with `plugin:`, and one search rules them all out.
        let (mut opening, mut has_opening) = ("", true);
        for (old, new) in &self.0 {
            if opening.is_empty() || !old.starts_with(opening) {
                opening = old.split_inclusive([':', '{', '_']).next().unwrap_or(old);
                has_opening = text.contains(opening);
            }
            if has_opening && places(text, old).next().is_some() {
                found.insert(old, new);
            }
        }
        found
    }

    pub fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (old, new) in &self.0 {
            let starts: Vec<usize> = places(&text, old).collect();
            let mut spelled = String::new();
            let mut copied = 0;
            for start in starts {
                spelled.extend([&text[copied..start], new]);
                copied = start + old.len();
            }
            text = spelled + &text[copied..];
        }
        text
    }
}

/// Where `word` stands in `text`, and is no part of a longer name.
fn places<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = usize> + 't {
    let is_name = |c: char| c.is_alphanumeric() || c == '-';
    let is_whole = move |start: &usize| {
        !(word.starts_with(is_name) && text[..*start].ends_with(is_name)
            || word.ends_with(is_name) && text[start + word.len()..].starts_with(is_name))
    };
    text.match_indices(word)
        .map(|(start, _)| start)
        .filter(is_whole)
}
