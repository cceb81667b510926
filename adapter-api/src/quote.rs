//! Turns any text into a literal that it cannot break out of.

/// A double-quoted string on one line that YAML, TOML, JSON and JavaScript all read back as `text`.
///
/// It also holds no `---`, at which some agents end the frontmatter wherever it stands, and no
/// opener of a template tag.
pub fn string(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for (offset, character) in text.char_indices() {
        let after = &text[offset + character.len_utf8()..];
        let escaped = match character {
            '-' => after.starts_with("--"),
            '{' => after.starts_with(['{', '%', '#']),
            _ => is_unprintable(character),
        };
        match character {
            '"' => quoted.push_str("\\\""),
            '\\' => quoted.push_str("\\\\"),
            '\n' => quoted.push_str("\\n"),
            _ if escaped => quoted.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}

/// One word of a POSIX shell's command line.
pub fn shell(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A TOML multi-line string that reads back as `text`.
pub fn toml_block(text: &str) -> String {
    let mut quoted = String::from("\"\"\"\n");
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => quoted.push_str("\\\\"),
            '"' if characters.peek().is_none_or(|next| *next == '"') => quoted.push_str("\\\""),
            _ if is_unprintable(character) => {
                quoted.push_str(&format!("\\u{:04x}", u32::from(character)))
            }
            _ => quoted.push(character),
        }
    }
    quoted + "\"\"\""
}

/// A YAML block scalar for a top-level key. A block has no escapes, so each character that YAML
/// forbids, or would take for a line break, becomes a space.
pub fn yaml_block(text: &str) -> String {
    let mut block = String::from("|2\n");
    for line in text.replace(is_unprintable, " ").lines() {
        if !line.is_empty() {
            block.push_str("  ");
        }
        block.push_str(line);
        block.push('\n');
    }
    block
}

fn is_unprintable(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
        || matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}
