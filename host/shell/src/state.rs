//! What is known of the shell as a command is followed.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use brush_parser::ast::FunctionBody;

use crate::Effect;

/// One way that the shell may stand at some point of the command.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ShellState {
    /// The current folder, while that can be told.
    pub folder: Option<PathBuf>,
    pub earlier_folders: Vec<Option<PathBuf>>,
    /// Those whose values are known, the numbered ones included.
    pub variables: BTreeMap<String, String>,
}

/// What has been learnt from the command so far.
#[derive(Default)]
pub struct Shell {
    pub root: PathBuf,
    pub effects: Vec<Effect>,
    pub runs_programs: bool,
    pub functions: HashMap<String, FunctionBody>,
    /// Scripts that `trap` has put off.
    pub traps: Vec<String>,
    /// How the shell stood at each `break`, `continue` and `return`.
    pub jumps: Vec<ShellState>,
    pub made_folders: Vec<PathBuf>,
    /// Files that were written, with their text if that is known.
    pub written: HashMap<PathBuf, Option<String>>,
    /// Links that the command makes, each with its target.
    pub links: Vec<(PathBuf, PathBuf)>,
    /// Copies that the command makes, each with its original, which may hold links.
    pub copies: Vec<(PathBuf, PathBuf)>,
    /// The rules of expansion were changed, as by `shopt` or `IFS`.
    pub has_odd_rules: bool,
    pub depth: usize,
    pub steps: usize,
}
