//! A source's address, and its files on disk.

use std::path::{Path, PathBuf};

use adlc_adapter_api::Scope;
use adlc_base::name::folder_name;
use adlc_base::text::slashed;
use adlc_base::{Result, Workspace, bail, err, paths};

use super::embedded::Embedded;
use super::git;

pub(super) const GITHUB: &str = "github.com";

/// A source as it is stored. It holds no credential, and nothing that is true of one machine only
/// unless the source itself is.
#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    /// `owner/repo` on GitHub, a git URL, a path that starts with `.`, `~` or the root, or an embedded source's.
    pub address: String,
    pub reference: Option<String>,
    pub subpath: Option<String>,
}

/// A source on disk.
pub struct Checkout {
    /// Nothing outside this folder is read.
    pub root: PathBuf,
    /// Where to look for skills: the root, or the subpath below it.
    pub base: PathBuf,
    pub commit: Option<String>,
}

impl Origin {
    /// The last part of the address, which names the source and a skill at its root.
    pub fn stem(&self, workspace: &Workspace) -> String {
        let local = self.folder(workspace).and_then(|folder| {
            Some(
                paths::follow_links(&folder)
                    .ok()?
                    .file_name()?
                    .to_str()?
                    .to_owned(),
            )
        });
        let address = local.unwrap_or_else(|| self.address.clone());
        address
            .trim_end_matches('/')
            .trim_end_matches(".git")
            .rsplit(['/', ':'])
            .find(|part| !part.is_empty())
            .unwrap_or("source")
            .to_owned()
    }

    /// A name for this source in the manifest, numbered if need be.
    pub fn free_name(&self, workspace: &Workspace, is_free: impl Fn(&str) -> bool) -> String {
        let stem = Some(folder_name(&self.stem(workspace)))
            .filter(|stem| !stem.is_empty())
            .unwrap_or_else(|| "source".into());
        let mut names = [stem.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}")));
        names
            .find(|name| Embedded::named(name).is_none() && is_free(name))
            .unwrap_or(stem.clone())
    }

    fn folder(&self, workspace: &Workspace) -> Option<PathBuf> {
        is_path(&self.address).then(|| workspace.expand(&self.address).ok())?
    }

    /// Brings the source to disk, at `commit` if one is given. `url` overrides the address for
    /// this one fetch, as it may hold a credential.
    pub fn fetch(
        &self,
        workspace: &Workspace,
        commit: Option<&str>,
        url: Option<&str>,
    ) -> Result<Checkout> {
        let revision = commit.or(self.reference.as_deref());
        let (root, commit) = match (self.folder(workspace), revision) {
            _ if let Some(embedded) = Embedded::at(&self.address) => (embedded.unpack()?, None),
            (Some(folder), _) if !folder.is_dir() => {
                return Err(
                    err!("{} is not a folder", self.address).hint("check the source's path")
                );
            }
            (Some(folder), None) => (fs_err::canonicalize(folder)?, None),
            (folder, _) => {
                let url = folder
                    .map(|folder| slashed(&folder))
                    .or(url.map(String::from));
                let (root, commit) =
                    git::fetch(&url.unwrap_or_else(|| clone_url(&self.address)), revision)?;
                (root, Some(commit))
            }
        };
        let subpath = self.subpath.as_deref().unwrap_or_default();
        let base = paths::follow_links(&root.join(subpath))?;
        if !base.starts_with(&root) {
            bail!("the path `{subpath}` leads out of {}", self.address);
        }
        if !base.is_dir() {
            return Err(err!("{} has no folder `{subpath}`", self.address)
                .hint("check the path and the ref"));
        }
        Ok(Checkout { root, base, commit })
    }
}

/// How to store a local folder. One that shares a parent with the project is likely to move with
/// it; one that does not is named without naming the user's home.
pub(super) fn local_address(folder: &Path, workspace: &Workspace) -> String {
    let shared = folder
        .ancestors()
        .find(|ancestor| workspace.root.starts_with(ancestor));
    let home = paths::home()
        .and_then(|home| paths::follow_links(&home))
        .ok();
    let below_home = home
        .as_ref()
        .and_then(|home| folder.strip_prefix(home).ok());
    let is_near = workspace.scope == Scope::Project
        && shared.is_some_and(|shared| {
            shared.parent().is_some()
                && (below_home.is_none()
                    || home.as_ref().is_some_and(|home| shared.starts_with(home)))
        });
    match (pathdiff::diff_paths(folder, &workspace.root), below_home) {
        (Some(relative), _) if is_near && relative.starts_with("..") => slashed(&relative),
        (Some(relative), _) if is_near => format!("./{}", slashed(&relative)),
        (_, Some(rest)) => format!("~/{}", slashed(rest)),
        _ => slashed(folder),
    }
}

pub(super) fn is_path(address: &str) -> bool {
    matches!(address, "." | "..")
        || ["./", "../", "~/", "/", ".\\", "..\\", "\\\\"]
            .iter()
            .any(|start| address.starts_with(start))
        || matches!(address.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic())
}

/// What git is given for a stored address.
pub(super) fn clone_url(address: &str) -> String {
    if address.contains(':') {
        address.to_owned()
    } else {
        format!("https://{GITHUB}/{address}.git")
    }
}
