//! The folder whose `.adlc/` holds the lifecycle's state.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::text;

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
        let top = || current.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&current).to_owned();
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

    /// Relative to the root, if it is inside, and with `/`.
    pub fn show(&self, path: &Path) -> String {
        text::slashed(path.strip_prefix(&self.root).unwrap_or(path))
    }
}
