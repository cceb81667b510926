//! Text that some agent acts on as it loads a skill, before the model or the user has a say.
//!
//! Agents look for it with patterns, not with a Markdown parser, so a code block is no shelter.

use adlc_base::text::excerpt;

use crate::finding::{FileReport, Rule};

pub fn check(text: &str, report: &mut FileReport) {
    if !["!`", "```!", "!{", "@{"]
        .iter()
        .any(|opener| text.contains(opener))
    {
        return;
    }
    for (line, number) in text.lines().zip(1..) {
        let mut warn = |message: String| report.add(number, Rule::EXECUTABLE_TEXT, message);
        if line
            .split_once("```!")
            .is_some_and(|(before, _)| !before.contains(char::is_alphabetic))
        {
            warn("some agents run a code block that opens with `!` in a shell".into());
        }
        if let Some(command) = backticked_command(line) {
            warn(format!(
                "some agents run !`{}` in a shell",
                excerpt(command, 60)
            ));
        }
        if let Some((_, command)) = enclosed(line, "!{", '}').next() {
            warn(format!(
                "some agents run !{{{}}} in a shell",
                excerpt(command, 60)
            ));
        }
        if let Some((_, path)) =
            enclosed(line, "@{", '}').find(|(before, inside)| is_inclusion(before, inside))
        {
            warn(format!(
                "some agents replace @{{{}}} with that file",
                excerpt(path, 60)
            ));
        }
    }
}

/// For each `opener` with something between it and `closer`: the text before it, and that something.
fn enclosed<'a>(
    line: &'a str,
    opener: &'a str,
    closer: char,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    line.match_indices(opener)
        .map_while(move |(start, _)| {
            Some((
                &line[..start],
                line[start + opener.len()..].split_once(closer)?.0,
            ))
        })
        .filter(|(_, inside)| !inside.trim().is_empty())
}

/// Passes over a `!` that only ends a code span, as in `` `println!` or `write!` ``.
fn backticked_command(line: &str) -> Option<&str> {
    let (mut counted, mut backticks) = (0, 0);
    enclosed(line, "!`", '`').find_map(|(before, command)| {
        backticks += before[counted..].matches('`').count();
        counted = before.len();
        (backticks % 2 == 0 || before.ends_with(char::is_whitespace)).then_some(command)
    })
}

/// Git's `HEAD@{1}` and `@{u}` and PowerShell's `@{Name = 1}` name no file.
fn is_inclusion(before: &str, inside: &str) -> bool {
    let is_revision = before.ends_with(char::is_alphanumeric)
        || ["u", "upstream", "push"].contains(&inside)
        || inside.parse::<i32>().is_ok();
    !is_revision && !inside.contains(['=', '$', '"', '\''])
}
