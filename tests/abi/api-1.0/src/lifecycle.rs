use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{File, Place};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolDefinition {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

impl ToolDefinition {
    pub fn new(name: &str, description: &str, schema: Value) -> Self {
        Self { name: name.into(), description: description.into(), schema }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct McpSupport {
    pub file: Place,
    pub hides: Vec<Place>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ServerRequest {
    pub text: String,
    pub is_wanted: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Registered {
    #[serde(deserialize_with = "Option::deserialize")]
    pub text: Option<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
}

impl Registered {
    pub fn keep(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), warnings: Vec::new() }
    }

    pub fn delete() -> Self {
        Self { text: None, warnings: Vec::new() }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolkitEntry {
    pub file: Place,
    pub list: String,
    pub names: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HeadlessRequest {
    pub prompt: String,
    pub model: Option<String>,
    pub scratch: String,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Headless {
    pub program: String,
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub files: Vec<File>,
    pub stdin: String,
}

impl HeadlessRequest {
    pub fn piped_to(&self, program: &str, arguments: &[&str]) -> Headless {
        let model = self.model.iter().map(|model| format!("--model={model}"));
        let arguments = arguments.iter().map(|word| (*word).to_owned()).chain(model).collect();
        Headless { program: program.into(), arguments, stdin: self.prompt.clone(), ..Headless::default() }
    }
}
