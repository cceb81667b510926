//! The change under review, in parts that each fit a prompt. Nothing of it is left out.
//!
//! It is made from the files' bytes, since a branch's `.gitattributes` could hide text from `git diff`.

use std::time::Duration;

use adlc_base::Result;
use adlc_lifecycle::Git;
use adlc_lifecycle::changes::{Change, Version};
use similar::TextDiff;

const PART_BYTES: usize = 96 * 1024;
/// Past this, a longer diff is taken in place of the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn parts(git: Git, changes: &[Change]) -> Result<Vec<String>> {
    let rewrites = git.rewrites(changes)?;
    let mut parts = Parts::default();
    for change in changes {
        let name = |version: &Option<Version>, side| {
            version.as_ref().map_or("/dev/null".into(), |version| {
                format!("{side}/{}", version.path.escape_debug())
            })
        };
        let modes = change
            .before
            .iter()
            .chain(&change.after)
            .map(|version| version.mode.as_str())
            .collect::<Vec<_>>()
            .join(" to ");
        let heading = format!(
            "diff: {}, mode {modes}\n--- {}\n+++ {}\n",
            change.verb(),
            name(&change.before, 'a'),
            name(&change.after, 'b')
        );
        let text = match rewrites
            .iter()
            .find(|rewrite| Some(rewrite.path.as_str()) == change.paths().last())
        {
            Some(rewrite) => TextDiff::configure()
                .timeout(PATIENCE)
                .diff_lines(&rewrite.before, &rewrite.after)
                .unified_diff()
                .context_radius(5)
                .to_string(),
            None => "Its content is not text, and is not shown.\n".into(),
        };
        parts.add(&heading, &text);
    }
    Ok(parts.0)
}

#[derive(Default)]
struct Parts(Vec<String>);

impl Parts {
    fn room(&self) -> usize {
        self.0
            .last()
            .map_or(0, |part| PART_BYTES.saturating_sub(part.len()))
    }

    fn push(&mut self, text: &str) {
        self.0
            .last_mut()
            .expect("a part has been begun")
            .push_str(text);
    }

    /// A file is split only if it fills a part on its own, and a line likewise.
    fn add(&mut self, heading: &str, text: &str) {
        if heading.len() + text.len() > self.room() {
            self.0.push(String::new());
        }
        self.push(heading);
        let mut number = 0;
        for line in text.split_inclusive('\n') {
            if let Some(start) = line.strip_prefix("@@ ").and_then(|rest| {
                rest.split_once('+')?
                    .1
                    .split([',', ' '])
                    .next()?
                    .parse()
                    .ok()
            }) {
                number = start;
            }
            let mut rest = line;
            while !rest.is_empty() {
                let piece = &rest[..rest.floor_char_boundary(PART_BYTES / 2)];
                if piece.len() > self.room() {
                    self.0.push(format!(
                        "{heading}@@ continued, at line {number} of the new file @@\n"
                    ));
                }
                self.push(piece);
                rest = &rest[piece.len()..];
            }
            number += usize::from(line.starts_with(['+', ' ']));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splitting_loses_nothing_and_keeps_to_the_size() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..20 {
            let line = |random: &mut fastrand::Rng| {
                "é".repeat(if random.u8(..40) == 0 {
                    random.usize(..150_000)
                } else {
                    random.usize(..4000)
                }) + "\n"
            };
            let files: Vec<String> = (0..random.usize(1..4))
                .map(|_| (0..random.usize(..60)).map(|_| line(&mut random)).collect())
                .collect();
            let mut parts = Parts::default();
            files.iter().for_each(|text| parts.add("HEAD\n", text));
            assert!(
                parts
                    .0
                    .iter()
                    .all(|part| part.len() <= PART_BYTES && part.starts_with("HEAD\n"))
            );
            let joined = parts
                .0
                .concat()
                .replace("@@ continued, at line 0 of the new file @@\n", "")
                .replace("HEAD\n", "");
            assert!(joined == files.concat());
        }
    }
}
