//! Where adapter libraries are looked for. A library runs with the user's rights, so no folder
//! here depends on the current one: checking out a project never gets its code loaded.

use std::env;
use std::env::consts::{DLL_EXTENSION, DLL_PREFIX};
use std::path::PathBuf;

use crate::error::Result;
use crate::site;

pub const PATH_VARIABLE: &str = "ADLC_ADAPTER_PATH";

/// The libraries that the command line names.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Adapter libraries")]
pub struct Named {
    /// Load this adapter library too
    #[arg(id = "adapter", long = "adapter", value_name = "FILE", global = true, display_order = 900)]
    pub files: Vec<PathBuf>,
    /// Let a library named here replace the built-in adapter with its id
    #[arg(long, global = true, display_order = 900)]
    pub replace_builtin: bool,
}

/// A file that may be an adapter.
pub struct Candidate {
    pub path: PathBuf,
    pub may_replace_builtin: bool,
}

/// The name by which a hook call finds an agent's library without opening any other.
pub fn file_name(id: &str) -> String {
    format!("{DLL_PREFIX}adlc_adapter_{}.{DLL_EXTENSION}", id.replace('-', "_"))
}

/// Where `adapters install` puts a library.
pub fn user_folder(replaces_builtin: bool) -> Result<PathBuf> {
    let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = data.map_or_else(|| site::home().map(|home| home.join(".local/share")), Ok)?.join("adlc/adapters");
    Ok(if replaces_builtin { folder.join("replacements") } else { folder })
}

pub fn path_entries() -> Vec<PathBuf> {
    let entries = env::var_os(PATH_VARIABLE).map(|list| env::split_paths(&list).collect::<Vec<_>>());
    entries.into_iter().flatten().filter(|folder| !folder.as_os_str().is_empty()).collect()
}

/// In the order in which they win, each with whether its libraries may replace built-ins.
fn folders() -> impl Iterator<Item = (PathBuf, bool)> {
    let users = [false, true].into_iter().filter_map(|replaces| Some((user_folder(replaces).ok()?, replaces)));
    path_entries().into_iter().map(|folder| (folder, false)).chain(users).filter(|(folder, _)| folder.is_absolute())
}

/// Of two libraries with one id, the earlier wins.
pub fn all(named: &Named) -> Vec<Candidate> {
    let absolute = named.files.iter().map(|file| std::path::absolute(file).unwrap_or_default());
    let mut found: Vec<Candidate> =
        absolute.map(|path| Candidate { path, may_replace_builtin: named.replace_builtin }).collect();
    for (folder, may_replace_builtin) in folders() {
        let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut libraries: Vec<PathBuf> =
            files.filter(|path| path.extension().is_some_and(|extension| extension == DLL_EXTENSION)).collect();
        libraries.sort();
        libraries.retain(|path| found.iter().all(|earlier| earlier.path != *path));
        found.extend(libraries.into_iter().map(|path| Candidate { path, may_replace_builtin }));
    }
    found
}

/// The library that a hook call for `id` opens.
pub fn for_hook(id: &str, is_builtin: bool) -> Option<PathBuf> {
    let eligible = folders().filter(|(_, may_replace)| *may_replace || !is_builtin);
    eligible.map(|(folder, _)| folder.join(file_name(id))).find(|path| path.is_file())
}
