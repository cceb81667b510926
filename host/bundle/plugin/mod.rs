//! Claude Code's plugin layout: hooks, commands and subagents beside a source's skills.

mod hooks;
mod prompt;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::hooks::event_name;
pub use self::prompt::Prompt;
use super::events::Handler;
use super::tree::{self, Bounds, Tree};
use crate::error::{Error, Result};
use crate::name::folder_name;
use crate::source::{Checkout, discovery};
use crate::{limits, text};

pub const ROOT_VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";
pub const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
const MANIFEST: &str = ".claude-plugin/plugin.json";
const HOOKS: &str = "hooks/hooks.json";

/// What adlc has no counterpart for: the manifest's key, the usual path, and what it is.
const UNSUPPORTED: [(&str, &str, &str); 3] = [
    ("mcpServers", ".mcp.json", "MCP servers"),
    ("lspServers", ".lsp.json", "language servers"),
    ("outputStyles", "output-styles", "output styles"),
];

/// Pairs of the format's name for a tool and the canonical one. The first of a kind is the usual.
const TOOLS: [(&str, &str); 15] = [
    ("Read", "read"),
    ("Write", "write"),
    ("Edit", "edit"),
    ("MultiEdit", "edit"),
    ("NotebookEdit", "edit"),
    ("Bash", "bash"),
    ("Grep", "grep"),
    ("Glob", "glob"),
    ("LS", "list"),
    ("WebFetch", "webfetch"),
    ("WebSearch", "websearch"),
    ("Skill", "skill"),
    ("TodoWrite", "todowrite"),
    ("Agent", "task"),
    ("Task", "task"),
];

pub fn tool_name(canonical: &str) -> Option<&'static str> {
    TOOLS.iter().find(|(_, own)| *own == canonical).map(|(name, _)| *name)
}

#[derive(Default)]
pub struct Plugin {
    pub folder: PathBuf,
    /// Their `skill` is empty until the source has a name.
    pub hooks: Vec<Handler>,
    pub commands: BTreeMap<String, Prompt>,
    pub subagents: BTreeMap<String, Prompt>,
    /// What cannot be carried over.
    pub dropped: Vec<String>,
}

/// Whether to read a plugin's hooks.
#[derive(Clone, Copy, PartialEq)]
pub enum Hooks {
    Read,
    Unwanted,
    /// The source has an `.events.json`, which does the same job.
    Superseded,
}

impl Plugin {
    /// Reads the plugin that the source is, or the only one that its marketplace lists.
    pub fn read(checkout: &Checkout, hooks: Hooks) -> Result<Self> {
        let mut plugin = Self::default();
        let listed = discovery::marketplace_plugins(&checkout.base);
        let listed = listed.iter().filter_map(|folder| tree::inside(folder, &checkout.root).ok());
        let (own, mut listed): (Vec<_>, Vec<_>) = listed.partition(|folder| *folder == checkout.base);
        let is_itself = !own.is_empty() || [MANIFEST, HOOKS].iter().any(|file| checkout.base.join(file).exists());
        let folder =
            if is_itself { Some(checkout.base.clone()) } else { (listed.len() == 1).then(|| listed.remove(0)) };
        listed.retain(|folder| [HOOKS, "commands", "agents"].iter().any(|part| folder.join(part).exists()));
        if let Some(first) = listed.first() {
            let path = text::slashed(first.strip_prefix(&checkout.base).unwrap_or(first));
            plugin.dropped.push(format!(
                "the hooks, commands and subagents of {} in its marketplace: add each by its path, such as SOURCE/{path}",
                text::count(listed.len(), "other plugin")
            ));
        }
        if let Some(folder) = folder {
            plugin.folder = folder;
            plugin.read_parts(hooks)?;
        }
        Ok(plugin)
    }

    pub fn is_empty(&self) -> bool {
        self.hooks.is_empty() && self.commands.is_empty() && self.subagents.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.commands.contains_key(name) || self.subagents.contains_key(name)
    }

    /// Nobody can tell which files a hook needs, so with a hook they are all kept.
    pub fn files(&self, bounds: Bounds, prompts: &[&Prompt], has_hooks: bool) -> Result<Tree> {
        let mut tree = Tree::offered(&self.folder, bounds, None)?;
        if !has_hooks && !prompts.iter().any(|prompt| prompt.body.contains(ROOT_VARIABLE)) {
            tree.retain(|path| prompts.iter().any(|prompt| path == Path::new(&prompt.path)));
        }
        limits::SOURCE_BYTES.check(tree.bytes)?;
        Ok(tree)
    }

    fn read_parts(&mut self, hooks: Hooks) -> Result<()> {
        let manifest = self.json(MANIFEST)?.unwrap_or_default();
        let as_list = |value: &Value| {
            value.as_array().cloned().unwrap_or_else(|| Vec::from_iter((!value.is_null()).then(|| value.clone())))
        };

        let mut configs = as_list(&manifest["hooks"]);
        configs.extend(self.folder.join(HOOKS).exists().then(|| HOOKS.into()));
        if hooks == Hooks::Superseded && !configs.is_empty() {
            self.dropped.push(format!("its plugin hooks, since {} takes their place", super::events::FILE));
        }
        for config in configs.into_iter().filter(|_| hooks == Hooks::Read) {
            let name = config.as_str().map_or(MANIFEST, |path| path.trim_start_matches("./")).to_owned();
            let config = if config.is_string() { self.json(&name)? } else { Some(config) };
            let config = config.ok_or_else(|| Error::new(format!("{MANIFEST} names {name}, which is missing")));
            let handlers = config
                .and_then(|config| hooks::translate(&config, &mut self.dropped).map_err(|error| error.within(&name)));
            for handler in
                handlers.map_err(|error| error.hint("mend the source, or pass `--no-events` to do without hooks"))?
            {
                if !self.hooks.contains(&handler) {
                    self.hooks.push(handler);
                }
            }
        }

        for (key, is_command) in [("commands", true), ("agents", false)] {
            let named: Vec<String> =
                as_list(&manifest[key]).iter().filter_map(Value::as_str).map(String::from).collect();
            for place in if named.is_empty() { vec![key.to_owned()] } else { named } {
                self.read_prompts(&place, is_command);
            }
        }
        let unsupported =
            UNSUPPORTED.iter().filter(|(key, path, _)| !manifest[key].is_null() || self.folder.join(path).exists());
        self.dropped.extend(unsupported.map(|(.., what)| format!("its {what}")));
        Ok(())
    }

    fn json(&self, name: &str) -> Result<Option<Value>> {
        let path = self.folder.join(name);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let json = tree::inside(&path, &self.folder).and_then(|path| text::read(&path, &limits::CONFIG_FILE));
        json.and_then(|json| json.map(|json| text::parse_jsonc(&json)).transpose())
            .map_err(|cause| Error::syntax(name, cause))
    }

    /// `place` is one Markdown file, or a folder of them. A folder inside that is part of a name.
    fn read_prompts(&mut self, place: &str, is_command: bool) {
        let path = self.folder.join(place);
        let real = match tree::inside(&path, &self.folder) {
            Ok(real) => real,
            Err(_) if path.symlink_metadata().is_err() && !place.starts_with('.') => return,
            Err(cause) => return self.dropped.push(format!("{place}, which {cause}")),
        };
        let (top, files) = match (real.is_dir(), real.parent()) {
            (false, Some(parent)) => (parent, vec![real.clone()]),
            _ => (
                real.as_path(),
                Tree::installed(&real).unwrap_or_default().paths().map(|path| real.join(path)).collect(),
            ),
        };
        let is_prompt =
            |file: &&PathBuf| file.extension().is_some_and(|end| end == "md") && !file.ends_with("README.md");
        for file in files.iter().filter(is_prompt) {
            let path = text::slashed(file.strip_prefix(&self.folder).unwrap_or(file));
            match Prompt::read(&self.folder, &path) {
                Ok(prompt) => {
                    let stem = file.strip_prefix(top).unwrap_or(file).with_extension("");
                    let name =
                        folder_name(prompt.name.as_deref().filter(|_| !is_command).unwrap_or(&stem.to_string_lossy()));
                    let prompts = if is_command { &mut self.commands } else { &mut self.subagents };
                    if name.is_empty() || prompts.get(&name).is_some_and(|other| other.path != path) {
                        self.dropped.push(format!("{path}, which has no name of its own"));
                    } else {
                        self.dropped.extend(prompt.losses(is_command).map(|losses| format!("{losses} in {path}")));
                        prompts.insert(name, prompt);
                    }
                }
                Err(error) => self.dropped.push(error.message),
            }
        }
    }
}
