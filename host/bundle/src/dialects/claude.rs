//! Claude Code's plugin layout: hooks, commands and subagents beside a source's skills.

use std::path::{Path, PathBuf};

use adlc_base::name::folder_name;
use adlc_base::{Error, Result, Tree, bail, err, limits, text, tree};
use serde_json::Value;

use super::claude_names::ROOT_VARIABLE;
use super::{Dialect, Reading, claude_hooks};
use crate::package::{Artefact, Kind, Package};
use crate::prompt::Prompt;
use crate::source::Checkout;
use crate::{discovery, events};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const HOOKS: &str = "hooks/hooks.json";

/// What adlc has no counterpart for: the manifest's key, the usual path, and what it is.
const UNSUPPORTED: [(&str, &str, &str); 3] = [
    ("mcpServers", ".mcp.json", "MCP servers"),
    ("lspServers", ".lsp.json", "language servers"),
    ("outputStyles", "output-styles", "output styles"),
];

pub struct Plugin;

impl Dialect for Plugin {
    fn skill_containers(&self, base: &Path) -> Vec<PathBuf> {
        let own = (base.to_owned(), discovery::json(base, MANIFEST));
        let mut containers = Vec::new();
        for (folder, plugin) in marketplace(base).into_iter().chain([own]) {
            for entry in as_list(&plugin["skills"]).iter().filter_map(relative) {
                let entry = folder.join(entry);
                containers.extend(entry.parent().map(Path::to_owned));
                if !discovery::is_skill(&entry) {
                    containers.push(entry);
                }
            }
            containers.push(folder.join("skills"));
        }
        containers.dedup();
        containers
    }

    fn read(&self, reading: &Reading, package: &mut Package) -> Result<()> {
        if let Some(folder) = plugin_folder(reading.checkout, &mut package.unsupported) {
            package.folder = folder;
            let manifest = json(&package.folder, MANIFEST)?.unwrap_or_default();
            if reading.events {
                read_hooks(&manifest, package)?;
            }
            for (key, kind) in [("commands", Kind::Command), ("agents", Kind::Subagent)] {
                let named: Vec<&str> = as_list(&manifest[key])
                    .iter()
                    .filter_map(Value::as_str)
                    .collect();
                for place in if named.is_empty() { vec![key] } else { named } {
                    read_prompts(place, kind, package);
                }
            }
            for (key, path, what) in UNSUPPORTED {
                if !manifest[key].is_null() || package.folder.join(path).exists() {
                    package.unsupported.push(format!("its {what}"));
                }
            }
        }
        for ((_, name), artefact) in &package.artefacts {
            if matches!(artefact, Artefact::Skill(offer) if offer.file.body.contains(ROOT_VARIABLE))
            {
                package
                    .unsupported
                    .push(format!("`{ROOT_VARIABLE}` in the skill `{name}`"));
            }
        }
        Ok(())
    }
}

/// A field that holds one value or a list.
fn as_list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn relative(value: &Value) -> Option<PathBuf> {
    value
        .as_str()
        .filter(|path| path.starts_with("./"))
        .map(PathBuf::from)
}

/// Each plugin that the marketplace has in this source, with its entry there.
fn marketplace(base: &Path) -> Vec<(PathBuf, Value)> {
    let marketplace = discovery::json(base, ".claude-plugin/marketplace.json");
    let plugin_root =
        base.join(relative(&marketplace["metadata"]["pluginRoot"]).unwrap_or_default());
    let listed = marketplace["plugins"].as_array().into_iter().flatten();
    listed
        .filter_map(|plugin| {
            Some((
                plugin_root.join(relative(&plugin["source"])?),
                plugin.clone(),
            ))
        })
        .collect()
}

/// The plugin that the source is, or the only one that its marketplace lists.
fn plugin_folder(
    Checkout { root, base, .. }: &Checkout,
    unsupported: &mut Vec<String>,
) -> Option<PathBuf> {
    let listed = marketplace(base)
        .into_iter()
        .filter_map(|(folder, _)| tree::inside(&folder, root).ok());
    let (own, mut others): (Vec<_>, Vec<_>) = listed.partition(|folder| folder == base);
    let mut folder = None;
    if !own.is_empty() || base.join(MANIFEST).exists() || base.join(HOOKS).exists() {
        folder = Some(base.clone());
    } else if others.len() == 1 {
        folder = others.pop();
    }
    others.retain(|folder| {
        [HOOKS, "commands", "agents"]
            .iter()
            .any(|part| folder.join(part).exists())
    });
    if let Some(first) = others.first() {
        let path = text::slashed(first.strip_prefix(base).unwrap_or(first));
        unsupported.push(format!(
            "the hooks, commands and subagents of {} in its marketplace: add each by its path, such as SOURCE/{path}",
            text::count(others.len(), "other plugin")
        ));
    }
    folder
}

fn json(plugin: &Path, name: &str) -> Result<Option<Value>> {
    let path = plugin.join(name);
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    let json = tree::inside(&path, plugin).and_then(|path| text::read(&path, &limits::CONFIG_FILE));
    json.and_then(|json| json.map(|json| text::parse_jsonc(&json)).transpose())
        .map_err(|cause| Error::syntax(name, cause))
}

fn read_hooks(manifest: &Value, package: &mut Package) -> Result<()> {
    let mut configs = as_list(&manifest["hooks"]).to_vec();
    if package.folder.join(HOOKS).exists() {
        configs.push(HOOKS.into());
    }
    if !package.handlers.is_empty() && !configs.is_empty() {
        package.unsupported.push(format!(
            "its plugin hooks, since {} takes their place",
            events::FILE
        ));
        return Ok(());
    }
    let with_hint =
        |error: Error| error.hint("fix the source, or pass `--no-events` to do without hooks");
    for config in configs {
        let name = config
            .as_str()
            .map_or(MANIFEST, |path| path.trim_start_matches("./"))
            .to_owned();
        let config = if config.is_string() {
            json(&package.folder, &name)?
        } else {
            Some(config)
        };
        let config =
            config.ok_or_else(|| with_hint(err!("{MANIFEST} names {name}, which is missing")))?;
        let handlers = claude_hooks::translate(&config, &mut package.unsupported);
        for handler in handlers.map_err(|error| with_hint(error.within(&name)))? {
            if !package.command_hooks.contains(&handler) {
                package.command_hooks.push(handler);
            }
        }
    }
    Ok(())
}

/// Reads `place`, which is one Markdown file or a folder of them. A folder inside that is part of a name.
fn read_prompts(place: &str, kind: Kind, package: &mut Package) {
    let path = package.folder.join(place);
    let real = match tree::inside(&path, &package.folder) {
        Ok(real) => real,
        Err(_) if path.symlink_metadata().is_err() && !place.starts_with('.') => return,
        Err(cause) => return package.unsupported.push(format!("{place}, which {cause}")),
    };
    let (mut top, mut files) = (real.parent().unwrap_or(&real), vec![real.clone()]);
    if real.is_dir() {
        let tree = Tree::installed(&real).unwrap_or_default();
        files = tree.paths().map(|path| real.join(path)).collect();
        top = &real;
    }
    files.retain(|file| {
        file.extension().is_some_and(|end| end == "md") && !file.ends_with("README.md")
    });
    for file in files {
        let path = text::slashed(file.strip_prefix(&package.folder).unwrap_or(&file));
        let stem = file.strip_prefix(top).unwrap_or(&file).with_extension("");
        if let Err(cause) = add_prompt(&path, &stem.to_string_lossy(), kind, package) {
            package.unsupported.push(cause.message);
        }
    }
}

fn add_prompt(path: &str, stem: &str, kind: Kind, package: &mut Package) -> Result<()> {
    let prompt = Prompt::read(&package.folder, path)?;
    let name = match &prompt.name {
        Some(name) if kind == Kind::Subagent => folder_name(name),
        _ => folder_name(stem),
    };
    if name.is_empty()
        || matches!(package.get(kind, &name), Some(Artefact::Prompt(other)) if other.path != path)
    {
        bail!("{path}, which has no name of its own");
    }
    if kind == Kind::Command && package.get(Kind::Skill, &name).is_some() {
        bail!("{path}, since a skill has its name");
    }
    if let Some(losses) = prompt.losses(kind == Kind::Command) {
        package.unsupported.push(format!("{losses} in {path}"));
    }
    package
        .artefacts
        .insert((kind, name), Artefact::Prompt(prompt));
    Ok(())
}
