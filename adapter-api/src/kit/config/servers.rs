//! Names `adlc mcp` in an agent's list of MCP servers, and takes it out again.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::document::{Document, Syntax};
use super::tree::{Kind, Node};
use crate::{McpSupport, Place, Registered, Result, ServerRequest};

const NAME: &str = "adlc";
/// An empty one says that the list was the user's before our entry, and stays after it. Agents
/// reject or warn of a key of our own.
const SPARES_LIST: &str = "env";

/// Where an agent is told of MCP servers.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Servers {
    /// The file that lists them.
    file: Place,
    /// Files that the agent reads only while that one is absent.
    hides: Vec<Place>,
    /// Servers stand under `mcpServers` in JSON, and under `mcp_servers` in TOML.
    syntax: Syntax,
    /// More fields for adlc's own server, such as a time limit that a long review fits in.
    fields: Map<String, Value>,
}

impl Servers {
    /// Servers under `mcpServers` in the project's JSON file at `path`.
    pub fn json(path: &str) -> Self {
        Self {
            file: Place::project(path),
            ..Self::default()
        }
    }

    /// Servers under `mcp_servers` in the project's TOML file at `path`.
    pub fn toml(path: &str) -> Self {
        Self {
            syntax: Syntax::Toml,
            ..Self::json(path)
        }
    }

    /// Adds a field to the entry, such as a time limit that a long review fits in.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(key.into(), value.into());
        self
    }

    /// Adds to [`McpSupport::hides`].
    pub fn hiding(mut self, path: &str) -> Self {
        self.hides.push(Place::project(path));
        self
    }

    pub(in crate::kit) fn support(&self) -> McpSupport {
        McpSupport {
            file: self.file.clone(),
            hides: self.hides.clone(),
        }
    }

    pub(in crate::kit) fn register(&self, request: &ServerRequest) -> Result<Registered> {
        let mut ours = Map::from_iter([
            ("command".into(), json!(NAME)),
            ("args".into(), json!(["mcp"])),
        ]);
        ours.extend(self.fields.clone());
        let key = if self.syntax == Syntax::Toml {
            "mcp_servers"
        } else {
            "mcpServers"
        };
        let mut document = Document::parse(self.syntax, &request.text)?;
        let list = document.root().get(key);
        let mut registered = Registered::keep(&request.text);
        match list.and_then(|list| list.get(NAME)) {
            None if request.is_wanted => {
                if list.is_some_and(|list| list.children.is_empty() && list.brackets().is_some()) {
                    ours.entry(SPARES_LIST).or_insert(json!({}));
                }
                document.add_named(key, NAME, &ours.into())?;
                registered.text = Some(document.into_text());
            }
            Some(entry) if request.is_wanted && !runs_adlc(entry) => {
                registered
                    .warnings
                    .push(format!("its server `{NAME}` does not run `adlc mcp`"));
            }
            Some(entry) if !request.is_wanted && is_unedited(entry, &ours) => {
                let spares_list = entry.get(SPARES_LIST).is_some();
                let keys: Vec<&str> = ours.keys().map(String::as_str).collect();
                document.remove_named(key, NAME, &keys, spares_list)?;
                registered.text = (!document.is_hollow(&[])).then(|| document.into_remains());
            }
            _ => {}
        }
        Ok(registered)
    }
}

fn is_unedited(entry: &Node, ours: &Map<String, Value>) -> bool {
    let is_ours = |field: &Node| match field.key.as_ref().and_then(|key| ours.get(key)) {
        Some(Value::Array(items)) => field.children.len() == items.len(),
        Some(Value::Object(fields)) => field.children.len() == fields.len(),
        Some(_) => field.children.is_empty(),
        None => field.key.as_deref() == Some(SPARES_LIST) && field.children.is_empty(),
    };
    entry.text("command") == Some(NAME) && runs_adlc(entry) && entry.children.iter().all(is_ours)
}

fn runs_adlc(entry: &Node) -> bool {
    entry.get("args").is_some_and(|args| {
        args.children
            .iter()
            .any(|word| word.kind == Kind::Text("mcp".into()))
    })
}
