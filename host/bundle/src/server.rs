//! An MCP server, whichever dialect or manifest it comes from.

use std::collections::{BTreeMap, BTreeSet};

use adlc_adapter_api::Piece;
use adlc_base::name::folder_name;
use adlc_base::{Result, bail, text};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::dialect::Dialect;

/// What stands for the plugin's folder, its data and the project until `adlc mcp run` starts the
/// server. No agent or shell expands these.
pub const ROOT: &str = "@PLUGIN_ROOT@";
pub const DATA: &str = "@PLUGIN_DATA@";
pub const PROJECT: &str = "@PROJECT_DIR@";

/// The first is adlc's own server, and OpenCode 2 has the others as keys beside its servers.
const RESERVED_NAMES: [&str; 3] = ["adlc", "servers", "timeout"];

/// Its values name variables as those of the [adapter's server](adlc_adapter_api::Server) do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Server {
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    pub cwd: Option<String>,
    pub url: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sse: bool,
    #[serde(skip_serializing_if = "Dialect::is_claude")]
    pub dialect: Dialect,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// The fields that only the dialect's own agent reads, as a JSON object.
    pub native: Option<String>,
}

/// Whether a variable or a header looks like a secret that is written out.
pub fn is_secret(name: &str, value: &str) -> bool {
    const WORDS: [&str; 6] = ["token", "secret", "password", "key", "auth", "credential"];
    !value.contains("${") && WORDS.iter().any(|word| name.to_lowercase().contains(word))
}

impl Server {
    /// The name under which every agent takes a server.
    pub fn safe_name(name: &str) -> Result<String> {
        let safe = folder_name(&name.replace(|c: char| !c.is_ascii() || c == '.', "-"));
        if safe.is_empty() || RESERVED_NAMES.contains(&safe.as_str()) {
            bail!("`{name}` cannot be the name of a server");
        }
        Ok(safe)
    }

    pub fn check(&self) -> Result<()> {
        let is_web = |url: &str| {
            ["https://", "http://", "${"]
                .iter()
                .any(|start| url.starts_with(start))
        };
        match (self.command.as_deref().map(str::trim), &self.url) {
            (None | Some(""), None) => bail!("it has neither a `command` nor a `url`"),
            (Some(_), Some(_)) => bail!("it has both a `command` and a `url`"),
            (Some(_), None) if !self.headers.is_empty() || self.sse => {
                bail!("`headers` and `sse` are for a server with a `url`")
            }
            (None, Some(url)) if url.is_empty() => bail!("its `url` is empty"),
            (None, Some(url)) if !is_web(url) => bail!("its `url` is not an HTTP one"),
            (None, Some(_)) if self.needs_launcher() => {
                bail!("a remote server cannot use the plugin's folders")
            }
            (None, Some(_)) if !self.args.is_empty() || !self.env.is_empty() => {
                bail!("`args` and `env` are for a server with a `command`")
            }
            _ => {}
        }
        // Such an agent also reads other agents' files, so no file is safe for this.
        for (key, value) in self.env.iter().chain(&self.headers) {
            if Piece::fixed_texts(value)
                .iter()
                .any(|text| text.trim_start().starts_with('!'))
            {
                bail!("its `{key}` opens with `!`, which some agents run as a command");
            }
        }
        if self.values().any(|value| value.contains('\0')) {
            bail!("it holds a zero byte");
        }
        Ok(())
    }

    pub fn values(&self) -> impl Iterator<Item = &String> {
        let words = self
            .command
            .iter()
            .chain(&self.args)
            .chain(&self.cwd)
            .chain(&self.url);
        words.chain(self.env.values()).chain(self.headers.values())
    }

    /// The variables that it needs, and has no default for.
    pub fn variables(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        for piece in self.values().flat_map(|value| Piece::split(value)) {
            if let Piece::Variable(name, None) = piece {
                names.insert(name);
            }
        }
        names
    }

    pub fn native_fields(&self) -> Map<String, Value> {
        self.native
            .iter()
            .flat_map(|json| text::parse_json(json))
            .next()
            .unwrap_or_default()
    }

    pub fn needs_files(&self) -> bool {
        self.values()
            .any(|value| value.contains(ROOT) || value.contains(DATA))
    }

    /// Whether it names a folder, which a committed file cannot spell for every clone.
    pub fn needs_launcher(&self) -> bool {
        self.needs_files()
            || self.cwd.is_some()
            || self.values().any(|value| value.contains(PROJECT))
    }

    /// What it runs or calls, on one line.
    pub fn summary(&self) -> String {
        let is_plain = |word: &str| !word.is_empty() && !word.contains(char::is_whitespace);
        let words = self.command.iter().chain(&self.args).chain(&self.url);
        let words: Vec<String> = words
            .map(|word| {
                if is_plain(word) {
                    word.clone()
                } else {
                    text::quoted(word)
                }
            })
            .collect();
        words.join(" ")
    }
}
