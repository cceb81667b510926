//! What a plugin's manifest, and its entry in a marketplace, say of its components.

use std::path::{Path, PathBuf};

use adlc_base::{Error, Result, bail, text};

use super::layout::{self, AGENT_PLUGINS, Layout};
use crate::dialect::Dialect;
use crate::json::Json;
use crate::left_out::LeftOut;

pub struct Manifest {
    pub folder: PathBuf,
    pub layout: &'static Layout,
    file: Option<Json>,
    entry: Option<Json>,
}

impl Manifest {
    /// Those in `folder`, the leading one first. Only that one must parse.
    pub fn all(folder: &Path) -> Result<Vec<Self>> {
        let mut manifests = Vec::new();
        for layout in &layout::ALL {
            let Some(name) = layout
                .manifests
                .iter()
                .find(|name| folder.join(name).exists())
            else {
                continue;
            };
            let file = match Json::read(folder, name) {
                _ if folder.join(name).is_dir() => None,
                Ok(file) => file,
                // Programs of every kind have a file of this name.
                Err(_) if !manifests.is_empty() || *name == "plugin.json" => continue,
                Err(cause) => return Err(Error::syntax(name, cause)),
            };
            let schema = file
                .as_ref()
                .and_then(|file| file.text("$schema")?.strip_prefix(AGENT_PLUGINS.0));
            if *name == "plugin.json"
                && schema.is_some() != (layout.dialect == Dialect::AgentPlugins)
            {
                continue;
            }
            if manifests.is_empty() && schema.is_some_and(|version| version != AGENT_PLUGINS.1) {
                bail!("{name} is for a version of Agent Plugins that this adlc does not know");
            }
            manifests.push(Self {
                file,
                ..Self::absent(folder.to_owned(), layout)
            });
        }
        Ok(manifests)
    }

    pub fn absent(folder: PathBuf, layout: &'static Layout) -> Self {
        Self {
            folder,
            layout,
            file: None,
            entry: None,
        }
    }

    pub fn add_entry(&mut self, entry: &Json) {
        self.entry = Some(entry.clone());
    }

    pub fn dialect(&self) -> Dialect {
        self.layout.dialect
    }

    pub fn has_file(&self) -> bool {
        self.file.is_some()
    }

    pub fn name(&self) -> Option<&str> {
        self.file
            .iter()
            .chain(&self.entry)
            .find_map(|json| json.text("name"))
    }

    /// The field `key`, from each of the two that has it. An empty one is not an absent one.
    pub fn fields(&self, key: &str) -> Vec<Json> {
        let for_codex = self
            .file
            .iter()
            .map(|file| file.get("extensions").get("com.openai"));
        let all = self
            .file
            .iter()
            .chain(&self.entry)
            .cloned()
            .chain(for_codex);
        all.map(|json| json.get(key))
            .filter(|field| !field.value().is_null())
            .collect()
    }

    /// The paths that the field `key` names.
    pub fn paths(&self, key: &str) -> Vec<String> {
        texts(&self.fields(key))
    }

    pub fn entry_paths(&self, key: &str) -> Vec<String> {
        texts(&Vec::from_iter(
            self.entry.iter().map(|entry| entry.get(key)),
        ))
    }

    /// The paths that are there of a place, which may be a glob.
    pub fn expand(&self, place: &str) -> Vec<String> {
        if self.folder.join(place).symlink_metadata().is_ok() {
            return vec![place.into()];
        }
        if !place.contains('*') || place.contains("..") {
            return Vec::new();
        }
        let folder = glob::Pattern::escape(&self.folder.to_string_lossy());
        let found = glob::glob(&format!("{folder}/{place}"))
            .into_iter()
            .flatten()
            .flatten();
        found
            .filter_map(|path| Some(text::slashed(path.strip_prefix(&self.folder).ok()?)))
            .collect()
    }

    /// The configs of one kind: those that the field `key` holds or names, and those in `usual` places, each once.
    pub fn configs(
        &self,
        key: &str,
        usual: &[&str],
        kind: &'static str,
        left_out: &mut Vec<LeftOut>,
    ) -> Vec<Json> {
        let (mut configs, mut names) = (Vec::new(), Vec::new());
        for item in self.fields(key).iter().flat_map(Json::items) {
            match item.value().as_str() {
                Some(path) if self.expand(path).is_empty() => {
                    left_out.push(item.left_out(kind, path, "the file is missing"))
                }
                Some(path) => names.extend(self.expand(path)),
                None => configs.push(item),
            }
        }
        names.extend(usual.iter().flat_map(|place| self.expand(place)));
        let mut seen = Vec::new();
        for name in names.iter().map(|name| name.trim_start_matches("./")) {
            if !seen.contains(&name) {
                seen.push(name);
                match Json::read(&self.folder, name) {
                    Ok(file) => configs.extend(file),
                    Err(cause) => left_out.push(LeftOut::new(kind, name, cause).in_file(name)),
                }
            }
        }
        configs
    }
}

fn texts(fields: &[Json]) -> Vec<String> {
    let items = fields.iter().flat_map(Json::items);
    items
        .filter_map(|item| item.value().as_str().map(String::from))
        .collect()
}
