//! Finds the paths that a tool call names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adlc_adapter_api::patched_files;
use serde_json::{Map, Value};

use crate::site;

/// What a key says of the path that it holds. Where keys differ, the later kind counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    File,
    Either,
    Folder,
}

#[derive(Debug)]
pub struct Target {
    written: String,
    claim: Claim,
}

impl Target {
    /// The paths that a tool may take it for: as it is, trimmed, and with `~` expanded.
    pub fn spellings(&self, folder: &Path) -> Vec<PathBuf> {
        let trimmed = self.written.trim();
        let in_home = trimmed.strip_prefix("~/").and_then(|rest| Some(site::home().ok()?.join(rest)));
        let mut paths: Vec<_> = [folder.join(&self.written), folder.join(trimmed)].into_iter().chain(in_home).collect();
        paths.dedup();
        paths
    }

    /// In doubt it is a folder, which takes in more.
    pub fn is_file(&self, path: &Path) -> bool {
        if self.claim == Claim::Folder || self.written.trim_end().ends_with('/') {
            return false;
        }
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default().trim_end();
        let looks_like_one = !extension.is_empty() && extension.chars().all(|c| c.is_ascii_alphanumeric());
        path.metadata().map_or(self.claim == Claim::File && looks_like_one, |metadata| !metadata.is_dir())
    }
}

/// `looks_deep` adds the `target` keys, at any depth, and the paths below them.
pub fn of(args: &Map<String, Value>, looks_deep: bool) -> Vec<Target> {
    let mut found = Found::default();
    found.add_path_keys(args);
    for (key, value) in args {
        match (plain(key).as_str(), value) {
            ("files" | "filepaths", list) => found.add_list(list, Claim::File),
            ("edits" | "paths", list) => found.add_list(list, Claim::Either),
            ("patch" | "input" | "patchtext", Value::String(patch)) => {
                patched_files(patch).for_each(|path| found.add(path, Claim::File))
            }
            _ => {}
        }
        if looks_deep {
            found.add_targets(key, value, None);
        }
    }
    // These alone do not say what a tool changes, but beside a path they are one more.
    for (key, value) in args.iter().filter(|_| !found.0.is_empty()).collect::<Vec<_>>() {
        if ["source", "destination", "destinationpath", "dest", "newpath", "oldpath"].contains(&plain(key).as_str()) {
            found.add_list(value, Claim::Either);
        }
    }
    found.0.into_iter().map(|(written, claim)| Target { written, claim }).collect()
}

/// Agents differ in case and underscores.
fn plain(key: &str) -> String {
    key.replace('_', "").to_lowercase()
}

fn path_claim(key: &str) -> Option<Claim> {
    match plain(key).as_str() {
        "filepath" | "file" | "notebookpath" => Some(Claim::File),
        "path" => Some(Claim::Either),
        _ => None,
    }
}

#[derive(Default)]
struct Found(BTreeMap<String, Claim>);

impl Found {
    fn add(&mut self, path: &str, claim: Claim) {
        if !path.trim().is_empty() {
            let known = self.0.entry(path.into()).or_insert(claim);
            *known = claim.max(*known);
        }
    }

    fn add_path_keys(&mut self, fields: &Map<String, Value>) {
        for (key, value) in fields {
            path_claim(key).into_iter().for_each(|claim| self.add_list(value, claim));
        }
    }

    fn add_list(&mut self, value: &Value, claim: Claim) {
        match value {
            Value::String(path) => self.add(path, claim),
            Value::Object(fields) => self.add_path_keys(fields),
            Value::Array(items) => items.iter().for_each(|item| self.add_list(item, claim)),
            _ => {}
        }
    }

    /// `above` is the claim of the `target` key that this is below, if any.
    fn add_targets(&mut self, key: &str, value: &Value, above: Option<Claim>) {
        let own = match plain(key).as_str() {
            "target" | "targetpath" => Some(Claim::Either),
            "targetfile" => Some(Claim::File),
            "targetdir" | "targetdirectory" => Some(Claim::Folder),
            _ => None,
        };
        let nested = || Some(if above? == Claim::Folder { path_claim(key).and(above)? } else { path_claim(key)? });
        match value {
            Value::String(path) => own.or_else(nested).into_iter().for_each(|claim| self.add(path, claim)),
            Value::Array(items) => items.iter().for_each(|item| self.add_targets(key, item, above)),
            Value::Object(fields) => fields.iter().for_each(|(key, value)| self.add_targets(key, value, own.or(above))),
            _ => {}
        }
    }
}
