//! A hook's `if`: one permission rule, such as `Bash(git *)` or `Edit(*.ts)`.

use std::path::Path;

use adlc_adapter_api::{Action, ToolCall};
use adlc_base::{paths, text};
use adlc_bundle::dialect::{self, Dialect};
use glob::{MatchOptions, Pattern};

pub fn holds(rule: &str, tool: &ToolCall, project: &Path) -> bool {
    let (name, pattern) = match rule
        .trim()
        .strip_suffix(')')
        .and_then(|rule| rule.split_once('('))
    {
        Some((name, pattern)) => (name, pattern),
        None => (rule.trim(), "*"),
    };
    if !is_for(name, tool) {
        return false;
    }
    match tool.action() {
        _ if pattern == "*" => true,
        Action::Shell { lines, .. } => lines.iter().any(|line| {
            // What cannot be taken apart runs the hook.
            commands(line).is_none_or(|commands| {
                commands
                    .iter()
                    .any(|command| command_fits(pattern, command))
            })
        }),
        action => {
            let args = tool.canonical_args();
            let read = args.get("filePath").and_then(|path| path.as_str());
            let mut files = action
                .paths()
                .iter()
                .map(|path| path.written.as_str())
                .chain(read)
                .peekable();
            files.peek().is_none() || files.any(|file| path_fits(pattern, file, project))
        }
    }
}

fn is_for(name: &str, tool: &ToolCall) -> bool {
    let covers = |own: &String| own.starts_with(&format!("{name}__")) || fits(name, own);
    // A rule for edits is one for every tool that writes a file.
    name == "Edit" && tool.is("write")
        || dialect::tools_called(name)
            .iter()
            .any(|canonical| tool.is(canonical))
        || Dialect::Claude
            .tool_names(tool)
            .iter()
            .chain([&tool.native])
            .any(covers)
}

/// `git *`, and the older `git:*`, also fit a bare `git`.
fn command_fits(pattern: &str, command: &str) -> bool {
    match pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")) {
        Some(start) => fits(start, command) || fits(&format!("{start} *"), command),
        None => fits(pattern, command),
    }
}

/// Whether `text` is `pattern`, in which only `*` has a meaning.
fn fits(pattern: &str, text: &str) -> bool {
    let parts: Vec<String> = pattern.split('*').map(Pattern::escape).collect();
    Pattern::new(&parts.join("*")).map_or(true, |pattern| pattern.matches(text))
}

/// As in `.gitignore`, a pattern with no slash fits a name in any folder.
fn path_fits(pattern: &str, file: &str, project: &Path) -> bool {
    let file = paths::normalised(&project.join(file));
    let (pattern, file) = match pattern.strip_prefix("//") {
        Some(absolute) => (format!("/{absolute}"), &*file),
        None if !pattern.contains('/') => (format!("**/{pattern}"), &*file),
        None => (
            pattern
                .trim_start_matches("./")
                .trim_start_matches('/')
                .into(),
            file.strip_prefix(project).unwrap_or(&file),
        ),
    };
    let options = MatchOptions {
        require_literal_separator: true,
        ..MatchOptions::new()
    };
    Pattern::new(&pattern).map_or(true, |pattern| {
        pattern.matches_with(&text::slashed(file), options)
    })
}

/// The simple commands of a line, those in substitutions too, less their leading assignments.
fn commands(line: &str) -> Option<Vec<String>> {
    // The open quotes and substitutions, innermost last.
    let mut open: Vec<char> = Vec::new();
    // The command so far at each depth of substitution, and those that have ended.
    let (mut current, mut ended) = (vec![String::new()], Vec::new());
    let mut characters = line.chars().peekable();
    while let Some(next) = characters.next() {
        match (open.last(), next) {
            (Some('\''), '\'') | (Some('"'), '"') => _ = open.pop(),
            (Some('\''), _) => {}
            (Some('('), ')') | (Some('`'), '`') => {
                open.pop();
                ended.extend(current.pop());
                continue;
            }
            (_, '\\') => {
                current
                    .last_mut()?
                    .extend([next].into_iter().chain(characters.next()));
                continue;
            }
            (quote, '$' | '`' | '(')
                if next == '`'
                    || next == '(' && quote != Some(&'"')
                    || next == '$' && characters.next_if_eq(&'(').is_some() =>
            {
                open.push(if next == '`' { next } else { '(' });
                current.push(String::new());
                continue;
            }
            (Some('"'), _) => {}
            (_, '"' | '\'') => open.push(next),
            (_, ';' | '&' | '|' | '\n') => {
                ended.push(std::mem::take(current.last_mut()?));
                continue;
            }
            _ => {}
        }
        current.last_mut()?.push(next);
    }
    let bare = |command: &String| {
        let is_lead = |word: &String| {
            word.contains('=')
                || [
                    "{", "!", "if", "then", "else", "elif", "do", "while", "until", "time",
                ]
                .contains(&word.as_str())
        };
        Some(
            shlex::split(command)?
                .into_iter()
                .skip_while(is_lead)
                .collect::<Vec<_>>()
                .join(" "),
        )
    };
    open.is_empty()
        .then(|| ended.iter().chain(&current).map(bare).collect())?
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rule_is_tried_on_each_command_and_each_file() {
        for (rule, tool, argument, expected) in [
            ("Bash(git *)", "bash", "git", true),
            (
                "Bash(git commit:*)",
                "bash",
                "cd a && A='b c' git  commit -m x",
                true,
            ),
            ("Bash(git *)", "bash", "echo \"$(git log)\"", true),
            ("Bash(git *)", "bash", "echo `git log`", true),
            ("Bash(git *)", "bash", "if x; then (git log); fi", true),
            ("Bash(git *)", "bash", "echo 'unclosed", true),
            ("Bash(git *)", "bash", "gitk", false),
            (
                "Bash(git *)",
                "bash",
                "echo 'a; git log' \"(git x)\"",
                false,
            ),
            ("Bash(git push)", "bash", "git push -f", false),
            ("Bash(git *)", "read", "git log", false),
            ("Bash", "bash", "ls", true),
            ("Edit(*.ts)", "write", "src/a.ts", true),
            ("Edit(*.ts)", "edit", "/p/a.rs", false),
            ("Edit(src/*.ts)", "edit", "/p/src/a.ts", true),
            ("Edit(src/*.ts)", "edit", "src/b/a.ts", false),
            ("Read(./.env)", "read", ".env", true),
        ] {
            let key = if tool == "bash" {
                "command"
            } else {
                "file_path"
            };
            let call = ToolCall::new(tool, json!({key: argument}));
            assert_eq!(
                holds(rule, &call, Path::new("/p")),
                expected,
                "{rule} on {argument}"
            );
        }
    }
}
