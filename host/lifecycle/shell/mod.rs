//! Works out what a shell command would change, without running it.

use std::path::{Path, PathBuf};

use super::Project;

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// The file at this path is created or changed, or the folder is made.
    Write(PathBuf),
    /// This path and all that is below it may be changed.
    WriteTree(PathBuf),
    /// This path and all that is below it is removed or moved away. A link at its end is not followed.
    Remove(PathBuf),
    /// A program whose ways are not known is given this path, or inline code spells it.
    Passed { program: String, path: PathBuf },
    /// `adlc` is run, in this folder and with these arguments. `None` is one that cannot be known.
    Adlc { folder: Option<PathBuf>, arguments: Vec<Option<String>> },
    /// Something is or may be written, and it cannot be told where. The text says why, and what
    /// to do instead.
    Unknowable(String),
}

#[derive(Debug, Default)]
pub struct Analysis {
    /// Paths are absolute, and may still hold `..` and links.
    pub effects: Vec<Effect>,
    /// Every part is known to change nothing, leaving aside the calls of `adlc`.
    pub is_read_only: bool,
}

/// `folder` is where the command starts.
pub fn analyse(_command: &str, _folder: &Path, _project: &Project) -> Analysis {
    todo!()
}
