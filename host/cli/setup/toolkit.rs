//! Finds the plugin entry by which an agent loads the Node toolkit that adlc replaces.

use adlc_adapter_api::ToolkitEntry;
use adlc_base::{Error, Result, limits, text};
use adlc_install::State;
use serde_json::{Map, Value};

use crate::cli::jsonc;

pub struct Entry {
    pub agent: String,
    /// Its path from the project's root.
    pub file: String,
    /// Those of its options that the config has too.
    pub options: Map<String, Value>,
    sign: ToolkitEntry,
}

pub fn entries(state: &State) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for agent in &state.registry.agents {
        for (sign, path) in agent
            .toolkit_entries
            .iter()
            .filter_map(|sign| Some((sign, state.workspace.locate(&sign.file, agent)?)))
        {
            let file = state.workspace.show(&path);
            let json = text::read(&path, &limits::CONFIG_FILE)
                .ok()
                .flatten()
                .filter(|json| json.contains("adlc"));
            let Some(json) = json else { continue };
            let settings: Value =
                text::parse_jsonc(&json).map_err(|cause| Error::syntax(&file, cause))?;
            let Some(entry) = settings[&sign.list]
                .as_array()
                .into_iter()
                .flatten()
                .find(|entry| is_toolkit(sign, entry))
            else {
                continue;
            };
            let mut options = Map::new();
            options.extend(
                entry[1]["advisoryHooks"]
                    .as_bool()
                    .map(|on| ("advisoryHooks".into(), on.into())),
            );
            let tools = match &entry[1]["ungatedTools"] {
                Value::String(list) => Some(list.split(',').map(str::trim).collect()),
                list => list
                    .as_array()
                    .map(|list| list.iter().filter_map(Value::as_str).collect()),
            };
            options.extend(tools.map(|tools| ("ungatedTools".into(), tools)));
            entries.push(Entry {
                agent: agent.id.clone(),
                file,
                options,
                sign: sign.clone(),
            });
        }
    }
    Ok(entries)
}

/// An entry is a name, or a name with options. The name is the package's, or a checkout's path.
fn is_toolkit(sign: &ToolkitEntry, entry: &Value) -> bool {
    let name = entry.as_str().or(entry[0].as_str()).unwrap_or_default();
    let is_whole = |(start, found): (usize, &str)| {
        let (before, after) = (&name[..start], &name[start + found.len()..]);
        (before.is_empty() || before.ends_with('/'))
            && (after.is_empty() || after.starts_with(['/', '@']))
    };
    sign.names
        .iter()
        .any(|known| name.match_indices(known).any(is_whole))
}

pub fn without_entry(Entry { sign, .. }: &Entry, text: &str) -> Result<String> {
    jsonc::edit(text, |settings| {
        let entries = settings
            .array_value(&sign.list)
            .into_iter()
            .flat_map(|list| list.elements());
        for entry in entries.filter(|entry| {
            text::parse_jsonc(&entry.to_string()).is_ok_and(|entry| is_toolkit(sign, &entry))
        }) {
            entry.remove();
        }
    })
}
