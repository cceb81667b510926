//! Works out what a shell command would change, without running it.
//!
//! [`walk`] follows the grammar, [`expand`] turns words into arguments, and [`programs`] knows what
//! each program does with them.

mod call;
mod code;
mod expand;
mod files;
mod find;
mod git;
mod options;
mod programs;
mod quoted;
mod sed;
mod walk;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use brush_parser::ast::FunctionBody;

use super::{Project, variable};
use crate::limits;

/// Up to this nesting, parsing is quick and needs little stack.
const SHALLOW: usize = 6;
const DEEPEST: usize = 10_000;
const STACK_PER_LEVEL: usize = 64 * 1024;
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    /// The file at this path is created or changed, or the folder is made.
    Write(PathBuf),
    /// This path and all that is below it may be changed.
    WriteTree(PathBuf),
    /// This path and all that is below it is removed or moved away. A link at its end is not followed.
    Remove(PathBuf),
    /// A program whose ways are not known is given this path.
    Passed { program: String, path: PathBuf },
    /// `adlc` is run with these arguments.
    Adlc(Vec<Arg>),
    /// Something is or may be written, and it cannot be told where. The text says why.
    Unknowable(String),
}

/// An argument's text. `None` is one that is only known when the command runs.
pub type Arg = Option<String>;

#[derive(Debug, Default)]
pub struct Analysis {
    /// Paths are absolute, and may still hold `..` and links.
    pub effects: Vec<Effect>,
    /// Every part is known to change nothing, leaving aside the calls of `adlc`.
    pub is_read_only: bool,
}

impl Analysis {
    /// What this and another command do together.
    pub fn and(mut self, other: Self) -> Self {
        self.effects.extend(other.effects);
        self.is_read_only &= other.is_read_only;
        self
    }

    pub fn unknowable(reason: String) -> Self {
        Self { effects: vec![Effect::Unknowable(reason)], is_read_only: false }
    }
}

/// One way that the shell may stand at some point of the command.
#[derive(Debug, Clone, Default, PartialEq)]
struct World {
    /// `None` once it cannot be told.
    folder: Option<PathBuf>,
    earlier_folders: Vec<Option<PathBuf>>,
    /// Those whose values are known, the numbered ones included.
    variables: BTreeMap<String, String>,
}

/// What has been learnt from the command so far.
#[derive(Default)]
struct Shell {
    root: PathBuf,
    effects: Vec<Effect>,
    runs_programs: bool,
    functions: HashMap<String, FunctionBody>,
    /// Scripts that `trap` has put off.
    traps: Vec<String>,
    /// How the shell stood at each `break`, `continue` and `return`.
    jumps: Vec<World>,
    made_folders: Vec<PathBuf>,
    /// Files that were written, with their text if that is known.
    written: HashMap<PathBuf, Option<String>>,
    /// Links that the command makes, each with its target.
    links: Vec<(PathBuf, PathBuf)>,
    /// Copies that the command makes, each with its original, which may hold links.
    copies: Vec<(PathBuf, PathBuf)>,
    /// The rules of expansion were changed, as by `shopt` or `IFS`.
    has_odd_rules: bool,
    depth: usize,
    steps: usize,
}

/// `folder` is where the command starts.
pub fn analyse(command: &str, folder: &Path, project: &Project) -> Analysis {
    if let Err(error) = limits::SHELL_COMMAND.check(command.len()) {
        return Analysis::unknowable(format!("it is {error}"));
    }
    let (script, folder, root, nesting) =
        (command.to_owned(), folder.to_owned(), project.root.clone(), nesting(command));
    let work = move || {
        let mut variables: BTreeMap<_, _> =
            ["HOME", "TMPDIR", "USER"].iter().filter_map(|&name| Some((name.to_owned(), variable(name)?))).collect();
        variables.extend(["RANDOM", "$", "!"].map(|name| (name.to_owned(), "0".to_owned())));
        let mut shell = Shell { root, ..Shell::default() };
        shell.whole_script(&script, World { folder: Some(folder), variables, ..World::default() });
        let is_read_only = !shell.runs_programs && shell.effects.iter().all(|effect| matches!(effect, Effect::Adlc(_)));
        Analysis { effects: shell.effects, is_read_only }
    };
    if nesting <= SHALLOW {
        return work();
    }
    // The parser recurses and backtracks, and a crash or a timeout of the hook would let the command through.
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().stack_size((nesting + 128) * STACK_PER_LEVEL);
    let is_started = nesting <= DEEPEST && thread.spawn(move || _ = sender.send(work())).is_ok();
    let analysis = is_started.then(|| receiver.recv_timeout(PATIENCE).ok()).flatten();
    analysis.unwrap_or_else(|| Analysis::unknowable("it is nested too deeply to be followed".into()))
}

/// No less than how deeply the command's parts are nested.
fn nesting(command: &str) -> usize {
    let is_opener = |word: &&str| matches!(*word, "if" | "while" | "until" | "for" | "case" | "coproc" | "!");
    let keywords = command.split(|c: char| c.is_whitespace() || ";&|(){}".contains(c)).filter(is_opener).count();
    // A closing bracket may be quoted, so only the opening ones are counted, but for the likes of `f()`.
    let brackets = command.matches(['(', '{']).count() - command.matches("()").count();
    keywords + brackets
}
