//! A tool call in canonical form, whichever agent made it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What agents commonly call each canonical argument.
const SPELLINGS: [(&str, &[&str]); 7] = [
    (
        "filePath",
        &[
            "file_path",
            "notebook_path",
            "absolute_path",
            "target_file",
            "path",
        ],
    ),
    ("content", &["file_text", "file_content", "contents"]),
    ("oldString", &["old_string", "old_str"]),
    ("newString", &["new_string", "new_str", "new_source"]),
    ("replaceAll", &["replace_all"]),
    ("command", &["cmd", "command_line"]),
    (
        "workdir",
        &["dir_path", "directory", "working_directory", "cwd"],
    ),
];
const PATCH_OPENING: &str = "*** Begin Patch";
const PATCH_HEADINGS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

/// A tool call in canonical form.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolCall {
    /// The agent's name for the tool.
    pub native: String,
    /// Its canonical names (`read`, `write`, `edit`, `bash`, ...), the closest first. A patch tool
    /// both edits and writes.
    pub canonical: Vec<String>,
    /// The arguments, as the agent spells them.
    pub args: Value,
    /// What the tool returned.
    pub result: Option<Value>,
    /// Pairs of the agent's name for an argument and the canonical one, where
    /// [`canonical_args`](Self::canonical_args) would not know it.
    pub spellings: Vec<(String, String)>,
    /// What is known of a tool that has no canonical name.
    pub conduct: ToolEffect,
    /// For an MCP server's tool, the server's name and the tool's own.
    pub mcp: Option<(String, String)>,
}

/// What a tool does to files. While rails are enforced, one of which nothing is known is denied
/// unless it names the paths that it changes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ToolEffect {
    /// It only looks at something.
    Reads,
    /// It steers the session, as a plan or a question does, and changes no file.
    Steers,
    /// It makes, enters or removes a git worktree, where the rails may not hold.
    Worktree,
    /// It has effects that its arguments do not show, as typing into a running program does.
    Opaque,
    /// Nothing is known.
    #[default]
    #[serde(other)]
    Unknown,
}

impl ToolCall {
    /// A call of `native`, whose canonical name is that in lower case.
    pub fn new(native: &str, args: Value) -> Self {
        Self {
            native: native.into(),
            canonical: vec![native.to_lowercase()],
            args,
            ..Self::default()
        }
    }

    /// Whether `name` is one of the tool's canonical names.
    pub fn is(&self, name: &str) -> bool {
        self.canonical.iter().any(|own| own == name)
    }

    /// The arguments under their canonical names: `filePath`, `content`, `oldString`, `newString`,
    /// `replaceAll` and `patchText` for files, and `command` and `workdir` for shells. All others,
    /// and those of other tools, keep their names.
    pub fn canonical_args(&self) -> Map<String, Value> {
        self.renamed().0
    }

    /// The agent's name for the argument of this call that has a canonical one.
    pub fn native_argument<'a>(&'a self, canonical: &'a str) -> &'a str {
        let pair = self
            .renamed()
            .1
            .into_iter()
            .find(|(_, own)| *own == canonical);
        pair.map_or(canonical, |(native, _)| native)
    }

    /// The canonical arguments, and the pair of names of each that was renamed.
    fn renamed(&self) -> (Map<String, Value>, Vec<(&str, &str)>) {
        let mut pairs = Vec::new();
        let mut args = match &self.args {
            Value::Object(args) => args.clone(),
            Value::String(text) => serde_json::from_str(text)
                .unwrap_or_else(|_| Map::from_iter([("input".to_owned(), self.args.clone())])),
            _ => Map::new(),
        };
        let is_shell = self.is("bash");
        let is_known = is_shell || ["read", "write", "edit"].iter().any(|name| self.is(name));
        let common = if is_known { &SPELLINGS[..] } else { &[] }.iter();
        let common = common.flat_map(|(canonical, natives)| {
            natives.iter().map(move |native| (*native, *canonical))
        });
        let own = self
            .spellings
            .iter()
            .map(|(native, canonical)| (native.as_str(), canonical.as_str()));
        let is_patch = |value: &Value| {
            value
                .as_str()
                .is_some_and(|text| text.trim_start().starts_with(PATCH_OPENING))
        };
        let patch = ["patch", "input", "command"]
            .into_iter()
            .find(|key| !is_shell && args.get(*key).is_some_and(is_patch));
        for (native, canonical) in patch
            .map(|key| (key, "patchText"))
            .into_iter()
            .chain(own)
            .chain(common)
        {
            if !args.contains_key(canonical)
                && let Some(value) = args.shift_remove(native)
            {
                args.insert(canonical.into(), value);
                pairs.push((native, canonical));
            }
        }
        (args, pairs)
    }
}

/// The files that a patch envelope adds, changes, deletes or moves to, as they are written in it.
pub fn patched_files(patch: &str) -> impl Iterator<Item = &str> {
    let heading = |line: &'_ str| {
        PATCH_HEADINGS
            .iter()
            .find(|heading| line.starts_with(**heading))
            .copied()
    };
    patch.lines().map(str::trim_start).filter_map(move |line| {
        let path = &line[heading(line)?.len()..];
        Some(path.strip_prefix(' ').unwrap_or(path)).filter(|path| !path.trim().is_empty())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_get_their_canonical_names() {
        let patch = "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch";
        for (tool, args, expected) in [
            (
                "write",
                json!({"path": "a", "file_text": "x"}),
                json!({"filePath": "a", "content": "x"}),
            ),
            (
                "edit",
                json!({"file_path": "a", "path": "b"}),
                json!({"filePath": "a", "path": "b"}),
            ),
            ("edit", json!(patch), json!({"patchText": patch})),
            (
                "edit",
                json!({"command": patch}),
                json!({"patchText": patch}),
            ),
            (
                "bash",
                json!({"command": patch, "dir_path": "d"}),
                json!({"command": patch, "workdir": "d"}),
            ),
            ("bash", json!(r#"{"cmd": "ls"}"#), json!({"command": "ls"})),
            ("grep", json!({"path": "src"}), json!({"path": "src"})),
        ] {
            assert_eq!(
                Value::Object(ToolCall::new(tool, args).canonical_args()),
                expected
            );
        }
    }
}
