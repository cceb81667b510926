//! The folder whose `.adlc/` holds the lifecycle's state.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::glob::Glob;
use crate::error::Result;
use crate::{site, text};

const STATE: &str = ".adlc";

#[derive(Debug, Clone)]
pub struct Project {
    /// With no links in it.
    pub root: PathBuf,
}

impl Project {
    /// The nearest folder with an `.adlc/`, from `start` up to the top of its git work tree.
    pub fn around(start: &Path) -> Option<Self> {
        let start = start.canonicalize().ok()?;
        let nearest = start.ancestors().find(|folder| folder.join(STATE).is_dir() || folder.join(".git").exists())?;
        nearest.join(STATE).is_dir().then(|| Self { root: nearest.to_owned() })
    }

    /// The project around the current folder, else the top of the work tree, else that folder.
    pub fn here() -> Result<Self> {
        let current = fs_err::canonicalize(".")?;
        let top = || site::work_tree(&current).unwrap_or(&current).to_owned();
        Ok(Self::around(&current).unwrap_or_else(|| Self { root: top() }))
    }

    /// `.adlc/` itself, which may not exist yet.
    pub fn folder(&self) -> PathBuf {
        self.root.join(STATE)
    }

    /// A path below `.adlc/`.
    pub fn state(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// The files at or below `folder` that git would not ignore, from the root and in order.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let mut walk = ignore::WalkBuilder::new(self.root.join(folder));
        walk.hidden(false).ignore(false).require_git(false).filter_entry(|entry| entry.file_name() != ".git");
        let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
        let mut files: Vec<String> = files.map(|entry| self.show(entry.path())).collect();
        files.sort();
        files
    }

    /// Those of the [`files`](Self::files) that any of `globs` matches.
    pub fn files_matching(&self, globs: &[Glob]) -> BTreeSet<String> {
        let stems: BTreeSet<&str> =
            globs.iter().map(Glob::stem).filter(|stem| !stem.split('/').any(|part| part == "..")).collect();
        let files = stems.into_iter().flat_map(|stem| self.files(stem));
        files.filter(|file| globs.iter().any(|glob| glob.matches(file))).collect()
    }

    /// A path that was typed in the current folder, as [`show`](Self::show) gives it.
    pub fn show_typed(&self, typed: &Path) -> Result<String> {
        let parent = typed.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Ok(self.show(&match typed.file_name() {
            Some(name) => site::follow_links(parent)?.join(name),
            None => site::follow_links(typed)?,
        }))
    }

    /// Relative to the root, if it is inside, and with `/`.
    pub fn show(&self, path: &Path) -> String {
        text::slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }
}
