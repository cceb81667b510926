//! A value in one of a source's JSON files, which can say on what line it stands.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use adlc_base::{Error, Result, err, limits, text, tree};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use crate::left_out::LeftOut;

#[derive(Clone, Default)]
pub struct Json {
    file: Arc<File>,
    /// The keys and indices that lead to the value.
    route: Vec<String>,
}

#[derive(Default)]
struct File {
    name: String,
    text: String,
    value: Value,
}

impl Json {
    /// Reads `name` in `folder`, which may also be YAML. `None` if it is not there. The caller names it in an error.
    pub fn read(folder: &Path, name: &str) -> Result<Option<Self>> {
        let path = folder.join(name);
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let text =
            text::read(&tree::inside(&path, folder)?, &limits::CONFIG_FILE)?.unwrap_or_default();
        let value = if name.ends_with(".yml") {
            let fields = crate::frontmatter::as_written(&text);
            fields
                .map_err(|(index, cause)| err!("line {}: {cause}", index + 1))?
                .into()
        } else {
            text::parse_jsonc(&text).map_err(line_first)?
        };
        let name = name.trim_start_matches("./").into();
        Ok(Some(Self {
            file: Arc::new(File { name, text, value }),
            route: Vec::new(),
        }))
    }

    pub fn file_name(&self) -> &str {
        &self.file.name
    }

    /// Null if there is none here.
    pub fn value(&self) -> &Value {
        let step = |value, key: &String| match (value, key.parse::<usize>()) {
            (list @ &Value::Array(_), Ok(index)) => &list[index],
            (value, _) => &value[key],
        };
        self.route.iter().fold(&self.file.value, step)
    }

    pub fn get(&self, key: impl Display) -> Self {
        let mut inner = self.clone();
        inner.route.push(key.to_string());
        inner
    }

    /// The field `key` if there is one, and otherwise this.
    pub fn unwrapped(&self, key: &str) -> Self {
        if self.value()[key].is_null() {
            self.clone()
        } else {
            self.get(key)
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.value()[key].as_str()
    }

    /// The values of a field that holds one or a list.
    pub fn items(&self) -> Vec<Self> {
        match self.value() {
            Value::Null => Vec::new(),
            Value::Array(items) => (0..items.len()).map(|index| self.get(index)).collect(),
            _ => vec![self.clone()],
        }
    }

    pub fn members(&self) -> Vec<(String, Self)> {
        let keys = self
            .value()
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.keys());
        keys.map(|key| (key.clone(), self.get(key))).collect()
    }

    pub fn left_out(
        &self,
        kind: &'static str,
        name: impl Display,
        reason: impl Display,
    ) -> LeftOut {
        LeftOut {
            file: Some(self.file.name.clone()),
            line: self.line(),
            ..LeftOut::new(kind, name, reason)
        }
    }

    fn line(&self) -> Option<usize> {
        let text = &self.file.text;
        let root = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
            .ok()?
            .value?;
        let mut node = &root;
        for key in &self.route {
            node = match node {
                ast::Value::Object(object) => &object.get(key)?.value,
                ast::Value::Array(array) => array.elements.get(key.parse::<usize>().ok()?)?,
                _ => return None,
            };
        }
        Some(text[..node.start()].matches('\n').count() + 1)
    }
}

/// The parser ends its message with the place, where adlc's open with it.
fn line_first(error: Error) -> Error {
    match error.message.rsplit_once(" on line ") {
        Some((cause, place)) => err!("line {}: {cause}", place.replace(" column", ", column")),
        None => error,
    }
}
