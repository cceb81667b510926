//! Works round the one everyday form that the parser gets wrong.

use std::borrow::Cow;

const OPENING: &str = "\"$(cat <<'";

/// Agents write each commit message as `"$(cat <<'EOF' … EOF)"`, and the parser counts the brackets
/// and quotes in that text. It is only text, so a substitution with none takes its place.
pub fn without_messages(script: &str) -> Cow<'_, str> {
    let emptied = || {
        let (before, rest) = script.split_once(OPENING)?;
        // Anywhere but at the top of the script, those characters may be something else.
        let is_at_top = shlex::split(before).is_some()
            && !before.contains(['#', '`'])
            && !before.contains("<<")
            && !before.contains("$'");
        let (terminator, text) = rest
            .split_once("'\n")
            .filter(|(word, _)| is_at_top && word.chars().all(char::is_alphanumeric))?;
        // Bash also takes the terminator with a bracket right behind it for the end.
        if text.starts_with(terminator) {
            return None;
        }
        let (_, after) = text.split_once(&format!("\n{terminator}"))?;
        let after = after.trim_start().strip_prefix(')')?;
        Some(format!("{before}\"$(cat){after}"))
    };
    emptied().map_or(script.into(), |script| {
        without_messages(&script).into_owned().into()
    })
}
