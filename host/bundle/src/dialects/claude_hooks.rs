//! Turns a plugin's hook config into handlers.

use adlc_adapter_api::Event;
use adlc_base::limits::LONGEST_TIMEOUT;
use adlc_base::{Error, Result};
use serde::Deserialize;
use serde_json::Value;

use super::claude_names::{EVENTS, PROJECT_VARIABLE, ROOT_VARIABLE, TOOLS};
use crate::events::{DEFAULT_TIMEOUT, Handler};
use crate::matcher;

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    hooks: Vec<Hook>,
}

#[derive(Deserialize)]
struct Hook {
    #[serde(rename = "type")]
    kind: Option<String>,
    command: Option<String>,
    /// The arguments. With these, no shell splits `command`.
    args: Option<Vec<String>>,
    shell: Option<String>,
    timeout: Option<f64>,
    #[serde(rename = "if")]
    condition: Option<String>,
    #[serde(default, rename = "async")]
    in_background: bool,
}

pub fn translate(config: &Value, dropped: &mut Vec<String>) -> Result<Vec<Handler>> {
    let events = config.get("hooks").unwrap_or(config).as_object();
    let mut handlers = Vec::new();
    for (name, groups) in events.ok_or_else(|| Error::new("`hooks` must be an object of events"))? {
        let Some((_, event)) = EVENTS.iter().find(|(known, _)| known == name) else {
            if groups.is_array() {
                dropped.push(format!("its {name} hooks, as adlc has no such event"));
            }
            continue;
        };
        for Group { matcher, hooks } in
            Vec::deserialize(groups).map_err(|error| Error::new(error).within(name))?
        {
            let pattern = matcher.filter(|pattern| !matcher::matches_all(pattern));
            let matcher = match pattern {
                Some(pattern) if event.has_tool() || *event == Event::SessionStart => {
                    Some(anchor(&pattern))
                }
                _ => None,
            };
            if let Some(Err(cause)) = matcher.as_deref().map(matcher::compile) {
                dropped.push(format!("a {name} hook: {cause}"));
                continue;
            }
            for hook in hooks {
                match hook.shell_line() {
                    Ok(command) => {
                        let seconds = hook
                            .timeout
                            .map_or(DEFAULT_TIMEOUT, |seconds| seconds.ceil() as u64);
                        let (timeout, matcher) =
                            (seconds.clamp(1, LONGEST_TIMEOUT), matcher.clone());
                        handlers.push(Handler {
                            event: *event,
                            skill: String::new(),
                            matcher,
                            timeout,
                            command: Some(command),
                        });
                        if hook.in_background {
                            dropped.push(format!("`async` on a {name} hook, which is waited for"));
                        }
                    }
                    Err(cause) => dropped.push(format!("a {name} hook {cause}")),
                }
            }
        }
    }
    Ok(handlers)
}

impl Hook {
    fn shell_line(&self) -> Result<String, String> {
        if let Some(kind) = self.kind.as_ref().filter(|kind| *kind != "command") {
            return Err(format!("of type `{kind}`"));
        }
        if let Some(shell) = self
            .shell
            .as_ref()
            .filter(|shell| !["bash", "sh"].contains(&shell.as_str()))
        {
            return Err(format!("for the shell `{shell}`"));
        }
        if let Some(condition) = &self.condition {
            return Err(format!("that runs only if `{condition}`"));
        }
        let command = self
            .command
            .as_deref()
            .filter(|line| !line.trim().is_empty())
            .ok_or("with no command")?;
        let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
        Ok(quote_variables(&match &self.args {
            Some(args) => [command]
                .into_iter()
                .chain(args.iter().map(String::as_str))
                .map(quoted)
                .collect::<Vec<_>>()
                .join(" "),
            None => command.to_owned(),
        }))
    }
}

/// The format has exact names in a list, or else a regular expression that may match anywhere.
/// adlc's matchers are anchored, and see canonical names.
fn anchor(pattern: &str) -> String {
    let is_list = pattern
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c));
    if !is_list {
        return format!(".*(?:{pattern}).*");
    }
    let mut names: Vec<&str> = pattern.split(['|', ',']).map(str::trim).collect();
    let renamed = TOOLS
        .iter()
        .filter(|(name, _)| ["Agent", "LS"].contains(name) && names.contains(name));
    names.extend(renamed.map(|(_, canonical)| *canonical).collect::<Vec<_>>());
    names.join("|")
}

/// Plugins are written for paths that are pasted into the line and have no spaces. Here the shell
/// expands them, and a project's path may hold anything, so each must stand in double quotes.
fn quote_variables(line: &str) -> String {
    let spellings =
        [ROOT_VARIABLE, PROJECT_VARIABLE].map(|name| [format!("${{{name}}}"), format!("${name}")]);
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
