//! The plugins that a repository lists. Reading the list fetches none of them.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use adlc_base::{Error, Result, bail, err, error, tree};
use serde_json::Value;

use crate::json::Json;

const FILES: [&str; 7] = [
    CLAUDE_FILE,
    ".agents/plugins/marketplace.json",
    ".agents/plugins/api_marketplace.json",
    ".cursor-plugin/marketplace.json",
    "marketplace.json",
    ".plugin/marketplace.json",
    ".github/plugin/marketplace.json",
];
pub(crate) const CLAUDE_FILE: &str = ".claude-plugin/marketplace.json";

#[derive(Default)]
pub struct Marketplace {
    pub entries: Vec<Entry>,
    /// Old names, each with its new one, or null for a plugin that was withdrawn.
    renames: Value,
    /// The lists that do not parse.
    pub faults: Vec<Error>,
}

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub description: String,
    pub place: Place,
    pub(crate) json: Json,
}

/// Where an entry's plugin is.
#[derive(Clone)]
pub enum Place {
    Folder(PathBuf),
    Git {
        url: String,
        revision: Option<String>,
        path: Option<String>,
    },
    Npm {
        package: String,
        version: Option<String>,
        registry: Option<String>,
    },
    Archive {
        url: String,
        sha256: Option<String>,
    },
    /// Why adlc does not install it.
    Refused(String),
}

impl Marketplace {
    /// That of the source at `base`. It is read once, since each of its plugins is a source of its own.
    pub fn of(base: &Path) -> Arc<Self> {
        static READ: Mutex<BTreeMap<PathBuf, Arc<Marketplace>>> = Mutex::new(BTreeMap::new());
        let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = read.entry(base.to_owned());
        entry.or_insert_with(|| Self::read(base).into()).clone()
    }

    /// Of two entries with one name, that of the earlier file counts.
    fn read(base: &Path) -> Self {
        let mut marketplace = Self::default();
        for name in FILES {
            let file = match Json::read(base, name) {
                Ok(Some(file)) => file,
                Ok(None) => continue,
                Err(error) => {
                    marketplace.faults.push(Error::syntax(name, error));
                    continue;
                }
            };
            let plugin_root = file.value()["metadata"]["pluginRoot"]
                .as_str()
                .unwrap_or_default();
            let known: HashSet<String> = marketplace
                .entries
                .iter()
                .map(|entry| entry.name.clone())
                .collect();
            for json in file.get("plugins").items() {
                let name = json.text("name").unwrap_or_default().to_owned();
                if !known.contains(&name) {
                    marketplace.entries.push(Entry {
                        name,
                        description: json.text("description").unwrap_or_default().into(),
                        place: Place::of(json.value(), base, plugin_root)
                            .unwrap_or_else(|cause| Place::Refused(cause.message)),
                        json,
                    });
                }
            }
            if marketplace.renames.is_null() {
                marketplace.renames = file.value()["renames"].clone();
            }
        }
        marketplace
    }

    /// The entry of this name, or the one that it was renamed to.
    pub fn find(&self, asked: &str) -> Result<&Entry> {
        let mut names = vec![asked];
        while let Some(name) = names.last() {
            if let Some(entry) = self.entries.iter().find(|entry| entry.name == *name) {
                return Ok(entry);
            }
            match self.renames.get(*name) {
                Some(Value::String(new)) if names.contains(&new.as_str()) => {
                    bail!("its marketplace renames `{asked}` in a circle")
                }
                Some(Value::String(new)) => names.push(new),
                Some(_) => bail!("its marketplace has withdrawn the plugin `{asked}`"),
                None => break,
            }
        }
        if let Some(fault) = self.faults.first() {
            return Err(fault.clone());
        }
        if self.entries.is_empty() {
            return Err(Error::new("it has no marketplace").hint("leave out `--plugin`"));
        }
        let nearest = error::nearest(asked, self.entries.iter().map(|entry| entry.name.as_str()));
        Err(err!("its marketplace has no plugin `{asked}`")
            .hint(nearest.unwrap_or_else(|| "`--list` shows them".into())))
    }
}

impl Entry {
    pub fn folder(&self) -> Option<&Path> {
        match &self.place {
            Place::Folder(folder) => Some(folder),
            _ => None,
        }
    }

    /// The words under which its marketplace files it.
    pub fn keywords(&self) -> String {
        let fields = ["category", "keywords", "tags"].map(|key| self.json.get(key));
        let words = fields
            .iter()
            .flat_map(Json::items)
            .filter_map(|word| word.value().as_str().map(String::from));
        words.collect::<Vec<_>>().join(" ")
    }

    /// What kind of place it has, in a word.
    pub fn kind(&self) -> &'static str {
        match self.place {
            Place::Folder(_) => "here",
            Place::Git { .. } => "git",
            Place::Npm { .. } => "npm",
            Place::Archive { .. } => "archive",
            Place::Refused(_) => "refused",
        }
    }
}

impl Place {
    fn of(entry: &Value, base: &Path, plugin_root: &str) -> Result<Self> {
        let source = &entry["source"];
        let field = |key: &str| source[key].as_str().map(String::from);
        let required = |key: &str| field(key).ok_or_else(|| err!("its source has no `{key}`"));
        let folder = |path: &str| {
            // Vendors differ on whether `pluginRoot` goes before a path that starts with `./`.
            let found = tree::inside(&base.join(plugin_root).join(path), base)
                .or_else(|_| tree::inside(&base.join(path), base));
            found
                .map(Self::Folder)
                .map_err(|cause| err!("its folder `{path}` {cause}"))
        };
        if entry["policy"]["installation"] == "NOT_AVAILABLE" {
            bail!("its marketplace marks it as not available");
        }
        if let Some(path) = source.as_str() {
            return folder(path);
        }
        let git = |url| Self::Git {
            url,
            revision: field("sha").or(field("ref")),
            path: field("path"),
        };
        match source["source"].as_str().unwrap_or("local") {
            "local" => folder(&required("path")?),
            "url" | "git-subdir" if matches!(required("url")?.as_str(), "." | "./") => {
                folder(&field("path").unwrap_or_default())
            }
            "url" | "git-subdir" | "git" => required("url").map(git),
            "github" => required("repo").map(git),
            "npm" => Ok(Self::Npm {
                package: required("package")?,
                version: field("version"),
                registry: field("registry"),
            }),
            "archive" => Ok(Self::Archive {
                url: required("url")?,
                sha256: field("sha256"),
            }),
            "command" => bail!("its source is a command, which adlc never runs"),
            other => bail!("its source is of the unknown kind `{other}`"),
        }
    }
}
