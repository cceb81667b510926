//! A plugin's command or subagent: Markdown, with frontmatter or without.

use std::path::Path;

use adlc_adapter_api::kit::Hazard;
use adlc_adapter_api::quote;
use adlc_base::{Error, Result, limits, text, tree};
use serde_json::Value;

use crate::dialects::claude_names::{ROOT_VARIABLE, TOOLS};
use crate::frontmatter;
use crate::skill::split;

/// Frontmatter that means something to one agent only.
const IGNORED_FIELDS: [&str; 7] = [
    "allowed-tools",
    "model",
    "permissionMode",
    "skills",
    "hooks",
    "mcpServers",
    "context",
];

#[derive(Clone)]
pub struct Prompt {
    /// Its file, within the plugin.
    pub path: String,
    pub name: Option<String>,
    pub description: String,
    pub body: String,
    argument_hint: Option<String>,
    yaml: String,
}

impl Prompt {
    pub fn read(plugin: &Path, path: &str) -> Result<Self> {
        let saved = tree::inside(&plugin.join(path), plugin)
            .and_then(|file| text::read(&file, &limits::SKILL_FILE));
        saved
            .and_then(|saved| Self::parse(path, &saved.unwrap_or_default()))
            .map_err(|error| error.within(path))
    }

    fn parse(path: &str, saved: &str) -> Result<Self> {
        let text = saved.replace("\r\n", "\n").replace('\r', "\n");
        let text = text.trim_start();
        let (yaml, body) = if text.starts_with("---") {
            split(text).map_err(Error::new)?
        } else {
            ("", text)
        };
        limits::FRONTMATTER.check(yaml.len())?;
        let mut yaml = yaml.to_owned();
        let fields = frontmatter::parse(&mut yaml, 2, &mut Vec::new())?;
        let first_line = || {
            body.lines()
                .map(|line| line.trim_start_matches('#').trim())
                .find(|line| !line.is_empty())
        };
        let description = fields
            .description
            .as_deref()
            .map(str::trim)
            .filter(|text| !text.is_empty())
            .or_else(first_line);
        Ok(Self {
            description: description
                .ok_or_else(|| Error::new("it is empty"))?
                .to_owned(),
            path: path.to_owned(),
            name: fields.name,
            body: body.trim_matches('\n').to_owned(),
            argument_hint: fields.argument_hint,
            yaml,
        })
    }

    /// The body, for a plugin that is kept in `root`.
    pub fn body_in(&self, root: &str) -> String {
        self.body
            .replace(&format!("${{{ROOT_VARIABLE}}}"), root)
            .replace(&format!("${ROOT_VARIABLE}"), root)
    }

    /// The frontmatter of this command as a skill that only the user starts.
    pub fn skill_frontmatter(&self, name: &str) -> String {
        let hint = self
            .argument_hint
            .as_deref()
            .map(|hint| format!("argument-hint: {}\n", quote::string(hint)));
        let (name, description) = (quote::string(name), quote::string(&self.description));
        format!(
            "---\nname: {name}\ndescription: {description}\n{}disable-model-invocation: true\n---\n",
            hint.unwrap_or_default()
        )
    }

    /// The canonical names of the only tools that this subagent may use. One that is allowed in
    /// part, as in `Bash(git:*)`, is not among them.
    pub fn tools(&self) -> Option<Vec<String>> {
        let (allowed, denied) = (self.names("tools"), self.names("disallowedTools"));
        if allowed.is_none() && denied.is_none() {
            return None;
        }
        let names = |list: &Option<Vec<String>>, canonical: &str| {
            TOOLS.iter().any(|(name, own)| {
                *own == canonical && list.iter().flatten().any(|listed| listed == name)
            })
        };
        let mut tools: Vec<String> = (TOOLS.iter().map(|(_, canonical)| *canonical))
            .filter(|tool| (allowed.is_none() || names(&allowed, tool)) && !names(&denied, tool))
            .map(String::from)
            .collect();
        tools.dedup();
        Some(tools)
    }

    fn names(&self, key: &str) -> Option<Vec<String>> {
        let words: Vec<String> = match frontmatter::field(&self.yaml, key)? {
            Value::String(list) => list.split(',').map(|name| name.trim().to_owned()).collect(),
            Value::Array(list) => list
                .iter()
                .filter_map(Value::as_str)
                .map(String::from)
                .collect(),
            _ => return None,
        };
        (words != ["*"]).then_some(words)
    }

    /// What in it will have no effect, if anything.
    pub fn losses(&self, is_command: bool) -> Option<String> {
        let has = |key: &&str| {
            frontmatter::field(&self.yaml, key).is_some_and(|value| value != "inherit")
        };
        let mut losses: Vec<String> = IGNORED_FIELDS
            .into_iter()
            .filter(has)
            .map(|key| format!("`{key}`"))
            .collect();
        let unknown = self
            .names("tools")
            .into_iter()
            .flatten()
            .filter(|tool| TOOLS.iter().all(|(name, _)| name != tool));
        losses.extend(unknown.map(|tool| format!("the tool `{tool}`")));
        let live = [
            (Hazard::BangBacktick, "the shell commands to run first"),
            (Hazard::EscapablePositional, "numbered arguments"),
        ];
        let used = live
            .iter()
            .filter(|(hazard, _)| is_command && hazard.disarm(&self.body) != self.body);
        losses.extend(used.map(|(_, what)| (*what).to_owned()));
        (!losses.is_empty()).then(|| losses.join(", "))
    }
}
