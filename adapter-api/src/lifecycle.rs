//! What the lifecycle needs of an agent besides its hooks: a way to offer it tools, and to ask it questions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{File, Place};

/// One of the lifecycle's tools. A plugin that offers it runs `adlc tool NAME JSON` for each call.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// Its name, to which agents add `adlc` in their own ways.
    pub name: String,
    /// What the model is told of it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

impl ToolDefinition {
    /// A tool with these three.
    pub fn new(name: &str, description: &str, schema: Value) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            schema,
        }
    }
}

/// Where an agent is told of MCP servers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct McpSupport {
    /// The file that lists them. It may be the one that holds the hooks, or be shared with another agent.
    pub file: Place,
    /// Files that the agent reads only while that one is absent.
    pub hides: Vec<Place>,
}

/// The input of [`Adapter::register_server`](crate::Adapter::register_server).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ServerRequest {
    /// The file as it stands; empty if there is none.
    pub text: String,
    /// Whether it must name the server `adlc`, which is the command `adlc mcp`, or must not.
    pub is_wanted: bool,
}

/// The result of [`Adapter::register_server`](crate::Adapter::register_server).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Registered {
    /// The file's new text, or `None` to delete it.
    #[serde(deserialize_with = "Option::deserialize")]
    pub text: Option<String>,
    /// What keeps the server from working, such as another of its name.
    #[serde(default)]
    pub warnings: Vec<String>,
}

impl Registered {
    /// Leaves `text`.
    pub fn keep(text: impl Into<String>) -> Self {
        Self {
            text: Some(text.into()),
            warnings: Vec::new(),
        }
    }

    /// Deletes the file, of which nothing is left.
    pub fn delete() -> Self {
        Self {
            text: None,
            warnings: Vec::new(),
        }
    }
}

/// How an agent's settings load the Node toolkit.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct ToolkitEntry {
    /// A JSON file.
    pub file: Place,
    /// The top-level key of a list, whose items are a name, or a name and options.
    pub list: String,
    /// The package's name, and the ends of the paths that stand for it.
    pub names: Vec<String>,
}

/// The input of [`Adapter::headless`](crate::Adapter::headless).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HeadlessRequest {
    /// It may be too long for an argument, and holds text that nobody has vouched for.
    pub prompt: String,
    /// The model that the user has named for this question, in the agent's own spelling.
    pub model: Option<String>,
    /// An empty folder outside the project, which gets [`Headless::files`].
    pub scratch: String,
    /// The environment that the agent will inherit.
    pub env: BTreeMap<String, String>,
    /// The agent's release, as semver, if the description has the capability `headless_by_release`.
    pub release: Option<String>,
}

/// How to start an agent so that it can change nothing, and prints only its answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Headless {
    /// Looked for on `PATH`, and started in the project's root.
    pub program: String,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// Variables to set.
    pub env: BTreeMap<String, String>,
    /// Files to write into [`HeadlessRequest::scratch`] first.
    pub files: Vec<File>,
    /// Its standard input.
    pub stdin: String,
}

impl HeadlessRequest {
    /// Starts `program` with the prompt on standard input, and any model after `--model`.
    pub fn piped_to(&self, program: &str, arguments: &[&str]) -> Headless {
        let model = self.model.iter().map(|model| format!("--model={model}"));
        let arguments = arguments
            .iter()
            .map(|word| (*word).to_owned())
            .chain(model)
            .collect();
        Headless {
            program: program.into(),
            arguments,
            stdin: self.prompt.clone(),
            ..Headless::default()
        }
    }
}
