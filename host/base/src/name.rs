//! How the name of a skill or a source becomes the name of a folder.

use crate::text;

/// Leaves room in a file name of 255 bytes for a prefix and an extension.
const LONGEST_NAME: usize = 200;

/// The folder for a skill's name, which is also how skills are told apart. It may be empty.
pub fn folder_name(name: &str) -> String {
    let lower = name.to_lowercase();
    let joined = lower
        .split(|character| !is_kept(character))
        .filter(|run| !run.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    let trimmed = joined.trim_start_matches(['.', '-']);
    trimmed[..trimmed.floor_char_boundary(LONGEST_NAME)]
        .trim_end_matches(['.', '-'])
        .to_owned()
}

/// Outside ASCII nothing has a meaning in a path or a shell, and scripts need their marks.
pub fn is_kept(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || matches!(character, '.' | '_')
        || !character.is_ascii() && !character.is_whitespace() && !text::is_deceptive(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_become_folders_in_any_script() {
        for (name, folder) in [
            ("My Skill!", "my-skill"),
            ("a--b", "a-b"),
            ("../../x", "x"),
            ("$(touch y)", "touch-y"),
            ("v1.2_b", "v1.2_b"),
            ("Überprüfung", "überprüfung"),
            ("代码审查", "代码审查"),
            ("समीक्षा", "समीक्षा"),
            ("..", ""),
        ] {
            assert_eq!(folder_name(name), folder);
        }
    }
}
