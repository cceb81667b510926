//! Makes one line of shell out of a hook's command, in whichever dialect.

use std::path::Path;

use adlc_adapter_api::{Piece, quote};
use adlc_base::{Result, bail, err};
use serde_json::Value;

use super::extras::{self, Setting};
use crate::dialect::{DATA_VARIABLE, Dialect, PROJECT_VARIABLE, ROOT_VARIABLE, VARIABLES};

/// The fields of a handler that its line stands for.
pub const FIELDS: [&str; 9] = [
    "command",
    "commandWindows",
    "args",
    "shell",
    "bash",
    "powershell",
    "exec",
    "cwd",
    "env",
];

pub fn of(hook: &Value, dialect: Dialect, plugin: &Path, settings: &[Setting]) -> Result<String> {
    if let Some(shell) = hook["shell"]
        .as_str()
        .filter(|shell| !["bash", "sh"].contains(shell))
    {
        bail!("it is for the shell `{shell}`");
    }
    let command = ["bash", "command", "exec"]
        .iter()
        .find_map(|key| hook[key].as_str());
    let command = match command.filter(|line| !line.trim().is_empty()) {
        Some(command) => command,
        None if hook["powershell"].is_string() => bail!("it is for PowerShell only"),
        None => bail!("it has no `command`"),
    };
    let mut line = command.to_owned();
    if !hook["args"].is_null() || hook["exec"] == command {
        let args: Option<Vec<String>> = serde_json::from_value(hook["args"].clone())
            .map_err(|_| err!("its `args` should be a list of strings"))?;
        let words = [command.to_owned()]
            .into_iter()
            .chain(args.unwrap_or_default());
        line = words
            .map(|word| quote::shell(&word))
            .collect::<Vec<_>>()
            .join(" ");
    }
    let folder = hook["cwd"].as_str().filter(|folder| *folder != ".");
    if let Some(folder) = folder {
        line = format!("cd {} || exit\n{line}", quote::shell(folder));
    }
    if dialect != Dialect::Claude {
        line = anchor_paths(&line, plugin);
    }
    let variables = hook["env"].as_object().into_iter().flatten();
    for (name, value) in variables.filter(|(name, _)| Piece::is_name(name)) {
        line = format!(
            "export {name}={}; {line}",
            with_variables(value.as_str().unwrap_or(&value.to_string()))
        );
    }
    for Setting {
        variable, default, ..
    } in settings
    {
        if let Some(default) = default {
            line = format!(
                "[ -n \"${{{variable}+set}}\" ] || export {variable}={}; {line}",
                quote::shell(default)
            );
        }
    }
    let options: Vec<String> = settings
        .iter()
        .map(|setting| setting.variable.clone())
        .collect();
    Ok(quote_variables(
        &extras::with_usual_variables(&line, settings, false),
        &options,
    )
    .replace("{{project_dir}}", &format!("${{{PROJECT_VARIABLE}}}"))
    .replace("{{plugin_data_dir}}", &format!("${{{DATA_VARIABLE}}}")))
}

/// One word in which nothing but its variables is expanded.
fn with_variables(value: &str) -> String {
    let piece = |piece| match piece {
        Piece::Text(text) => quote::shell(text),
        Piece::Variable(name, _) => format!("\"${{{name}}}\""),
    };
    Piece::split(value).into_iter().map(piece).collect()
}

/// These dialects start `./` in the plugin, where adlc runs a hook in the project.
fn anchor_paths(line: &str, plugin: &Path) -> String {
    let is_gap = |c: char| c.is_whitespace() || "'\";&|()".contains(c);
    let anchor = |piece: &str| match piece.trim_end_matches(is_gap).strip_prefix("./") {
        Some(path) if !path.is_empty() && !path.starts_with('.') && plugin.join(path).exists() => {
            format!("${{{ROOT_VARIABLE}}}{}", &piece[1..])
        }
        _ => piece.to_owned(),
    };
    line.split_inclusive(is_gap).map(anchor).collect()
}

/// Plugins are written for paths that are pasted into the line and have no spaces. Here the shell
/// expands them, and a project's path may hold anything, so each must stand in double quotes.
fn quote_variables(line: &str, options: &[String]) -> String {
    let names = VARIABLES
        .iter()
        .map(|(name, _)| *name)
        .chain(options.iter().map(String::as_str));
    let spellings: Vec<[String; 2]> = names
        .map(|name| [format!("${{{name}}}"), format!("${name}")])
        .collect();
    let (mut quoted, mut rest) = (String::new(), line);
    // The open quotes and substitutions, innermost last.
    let mut open: Vec<char> = Vec::new();
    while let Some(next) = rest.chars().next() {
        let is_whole = |spelling: &&String| {
            let after = rest.strip_prefix(spelling.as_str());
            after.is_some_and(|after| {
                spelling.ends_with('}')
                    || !after.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            })
        };
        if let Some(variable) = spellings.iter().flatten().find(is_whole) {
            quoted += &match open.last() {
                Some('"') => variable.clone(),
                Some('\'') => format!("'\"{variable}\"'"),
                _ => format!("\"{variable}\""),
            };
            rest = &rest[variable.len()..];
            continue;
        }
        let mut length = next.len_utf8();
        match (open.last(), next) {
            (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') => _ = open.pop(),
            (Some('\''), _) | (Some('"'), '\'') => {}
            (_, '\\') => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            (_, '"' | '\'') => open.push(next),
            (_, '(') if quoted.ends_with('$') => open.push(next),
            _ => {}
        }
        quoted += &rest[..length];
        rest = &rest[length..];
    }
    quoted
}
