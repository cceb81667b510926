use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const SPELLINGS: [(&str, &[&str]); 7] = [
    ("filePath", &["file_path", "notebook_path", "absolute_path", "target_file", "path"]),
    ("content", &["file_text", "file_content", "contents"]),
    ("oldString", &["old_string", "old_str"]),
    ("newString", &["new_string", "new_str", "new_source"]),
    ("replaceAll", &["replace_all"]),
    ("command", &["cmd", "command_line"]),
    ("workdir", &["dir_path", "directory", "working_directory", "cwd"]),
];
const PATCH_OPENING: &str = "*** Begin Patch";
const PATCH_HEADINGS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolCall {
    pub native: String,
    pub canonical: Vec<String>,
    pub args: Value,
    pub result: Option<Value>,
    pub spellings: Vec<(String, String)>,
    pub conduct: Conduct,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Conduct {
    Reads,
    Steers,
    #[default]
    #[serde(other)]
    Unknown,
}

impl ToolCall {
    pub fn new(native: &str, args: Value) -> Self {
        Self { native: native.into(), canonical: vec![native.to_lowercase()], args, ..Self::default() }
    }

    pub fn is(&self, name: &str) -> bool {
        self.canonical.iter().any(|own| own == name)
    }

    pub fn canonical_args(&self) -> Map<String, Value> {
        let mut args = match &self.args {
            Value::Object(args) => args.clone(),
            Value::String(text) => {
                serde_json::from_str(text).unwrap_or_else(|_| Map::from_iter([("input".to_owned(), self.args.clone())]))
            }
            _ => Map::new(),
        };
        let is_shell = self.is("bash");
        let is_known = is_shell || ["read", "write", "edit"].iter().any(|name| self.is(name));
        let common = SPELLINGS.iter().filter(|_| is_known);
        let common = common.flat_map(|(canonical, natives)| natives.iter().map(move |native| (*native, *canonical)));
        let own = self.spellings.iter().map(|(native, canonical)| (native.as_str(), canonical.as_str()));
        let is_patch = |value: &Value| value.as_str().is_some_and(|text| text.trim_start().starts_with(PATCH_OPENING));
        let patch =
            ["patch", "input", "command"].into_iter().find(|key| !is_shell && args.get(*key).is_some_and(is_patch));
        for (native, canonical) in patch.map(|key| (key, "patchText")).into_iter().chain(own).chain(common) {
            if !args.contains_key(canonical)
                && let Some(value) = args.shift_remove(native)
            {
                args.insert(canonical.into(), value);
            }
        }
        args
    }
}

pub fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    let heading = |line: &'_ str| PATCH_HEADINGS.iter().find(|heading| line.starts_with(**heading)).copied();
    patch.lines().map(str::trim_start).filter_map(move |line| {
        let path = &line[heading(line)?.len()..];
        Some(path.strip_prefix(' ').unwrap_or(path)).filter(|path| !path.trim().is_empty())
    })
}
