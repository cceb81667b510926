//! Names `adlc mcp` in an agent's list of MCP servers, and takes it out again.

use serde_json::{Value, json};

use super::Syntax;
use super::document::Document;
use super::tree::{Kind, Node};
use crate::{McpSupport, Place, Registered, Result, ServerRequest};

const NAME: &str = "adlc";
/// An empty one says that the list was the user's before our entry, and stays after it. Agents
/// reject or warn of a key of our own.
const SPARES_LIST: &str = "env";

/// The MCP half of an [`Agent`](crate::kit::Agent).
#[must_use]
pub struct Servers {
    pub(in crate::kit) support: McpSupport,
    syntax: Syntax,
    list: &'static str,
    entry: Value,
}

impl Servers {
    /// Servers under `mcpServers` in the project's JSON file at `path`.
    pub fn json(path: &str) -> Self {
        let support = McpSupport { file: Place::project(path), hides: Vec::new() };
        Self { support, syntax: Syntax::Json, list: "mcpServers", entry: json!({"command": NAME, "args": ["mcp"]}) }
    }

    /// Servers under `mcp_servers` in the project's TOML file at `path`.
    pub fn toml(path: &str) -> Self {
        Self { syntax: Syntax::Toml, list: "mcp_servers", ..Self::json(path) }
    }

    /// Adds a field to the entry, such as a time limit that a long review fits in.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.entry[key] = value.into();
        self
    }

    /// Adds to [`McpSupport::hides`].
    pub fn hiding(mut self, path: &str) -> Self {
        self.support.hides.push(Place::project(path));
        self
    }

    pub(in crate::kit) fn register(&self, request: &ServerRequest) -> Result<Registered> {
        let mut document = Document::parse(self.syntax, &request.text)?;
        let list = document.root().get(self.list);
        let unchanged = |warnings| Ok(Registered { text: Some(request.text.clone()), warnings });
        match list.and_then(|list| list.get(NAME)) {
            None if request.is_wanted => {
                let mut entry = self.entry.clone();
                if list.is_some_and(|list| list.children.is_empty() && list.brackets().is_some())
                    && entry.get(SPARES_LIST).is_none()
                {
                    entry[SPARES_LIST] = json!({});
                }
                document.add_named(self.list, NAME, &entry)?;
                Ok(Registered { text: Some(document.into_text()), warnings: Vec::new() })
            }
            Some(entry) if request.is_wanted && !runs_adlc(entry) => {
                unchanged(vec![format!("its server `{NAME}` does not run `adlc mcp`")])
            }
            Some(entry) if !request.is_wanted && self.is_unedited(entry) => {
                let spares_list = entry.get(SPARES_LIST).is_some();
                let keys: Vec<&str> =
                    self.entry.as_object().into_iter().flat_map(|entry| entry.keys()).map(String::as_str).collect();
                document.remove_named(self.list, NAME, &keys, spares_list)?;
                Ok(Registered {
                    text: (!document.is_hollow(&[])).then(|| document.into_remains()),
                    warnings: Vec::new(),
                })
            }
            _ => unchanged(Vec::new()),
        }
    }

    fn is_unedited(&self, entry: &Node) -> bool {
        let is_ours = |field: &Node| {
            let own = field.key.as_deref().and_then(|key| self.entry.get(key));
            let size = own.map_or(0, |own| {
                own.as_array().map(Vec::len).or(own.as_object().map(|fields| fields.len())).unwrap_or(0)
            });
            (own.is_some() || field.key.as_deref() == Some(SPARES_LIST)) && field.children.len() == size
        };
        entry.text("command") == Some(NAME) && runs_adlc(entry) && entry.children.iter().all(is_ours)
    }
}

fn runs_adlc(entry: &Node) -> bool {
    entry.get("args").is_some_and(|args| args.children.iter().any(|word| word.kind == Kind::Text("mcp".into())))
}
