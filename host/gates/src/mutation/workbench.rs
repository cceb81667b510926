//! Puts mutated text in place of the user's for a while.
//!
//! The originals are set down first, inside git's own folder where `git clean` does not reach. An
//! interrupt unwinds to the restoring. After a kill, the next run restores.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use adlc_base::{Error, Result, Transaction, Workspace, bail, err, files, limits, process, text};
use adlc_lifecycle::Git;
use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

#[derive(Serialize, Deserialize)]
struct Planted {
    path: PathBuf,
    original: String,
    mutated: String,
}

pub struct Workbench<'a> {
    project: &'a Workspace,
    /// The folder for what one run leaves to the next.
    pub folder: PathBuf,
    _turn: File,
}

impl<'a> Workbench<'a> {
    /// Restores what a killed run left, and then insists on a clean tree.
    pub fn open(project: &'a Workspace) -> Result<Self> {
        let folder = Git(project)
            .text(&["rev-parse", "--absolute-git-dir"])
            .map_err(|error| error.hint("run this in a git repository"))?;
        let folder = PathBuf::from(folder).join("adlc");
        fs_err::create_dir_all(&folder)?;
        let turn = File::from(fs_err::File::create(folder.join("mutants.lock"))?);
        turn.try_lock().map_err(|_| {
            Error::new("another adlc is mutating this work tree").hint("wait for it to end")
        })?;
        let bench = Self {
            project,
            folder,
            _turn: turn,
        };
        process::unwind_on_interrupt()?;

        let left = files::read_json::<Vec<Planted>>(&bench.journal(), &limits::LEDGER);
        if let Some(left) = left.map_err(|error| error.within(bench.journal().display()))? {
            bench.restore(&left)?;
            log::info!(
                "Restored {}, which a killed run had left mutated",
                text::count(left.len(), "file")
            );
        }
        if let Some(file) = Git(project)
            .uncommitted()?
            .iter()
            .find(|file| !file.starts_with(".adlc/") && !file.contains("__pycache__/"))
        {
            return Err(err!("the tree is not clean: {file} is not committed")
                .hint("commit or stash your work first"));
        }
        Ok(bench)
    }

    fn journal(&self) -> PathBuf {
        self.folder.join("mutants.json")
    }

    /// Runs `work` while each file, given with its original text, holds the mutated one.
    pub fn with<T>(
        &self,
        files: &[(&str, &str, &str)],
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let planted = |(path, original, mutated): &(&str, &str, &str)| Planted {
            path: self.project.root.join(path),
            original: (*original).into(),
            mutated: (*mutated).into(),
        };
        let planted: Vec<Planted> = files.iter().map(planted).collect();
        if let Some(file) = planted.iter().find(|file| {
            !std::fs::read(&file.path).is_ok_and(|now| now == file.original.as_bytes())
        }) {
            bail!(
                "{} has changed during this run",
                self.project.show(&file.path)
            );
        }
        files::replace(&self.journal(), files::pretty(&planted))?;
        let result = self
            .plant(&planted)
            .and_then(|()| Error::instead_of_panic(work));
        self.restore(&planted)?;
        result
    }

    fn plant(&self, planted: &[Planted]) -> Result<()> {
        const SECOND: Duration = Duration::from_secs(1);
        let (mut transaction, mut fresh) = (Transaction::default(), Vec::new());
        for file in planted {
            transaction.put(&file.path, Some(file.mutated.as_bytes()))?;
            if fs_err::metadata(&file.path)?
                .modified()?
                .elapsed()
                .is_ok_and(|age| age < SECOND)
            {
                fresh.push(&file.path);
            }
        }
        transaction.apply(self.project, &self.folder.join("stage"))?;
        // Python takes a file of the same size and second for the one that it has cached.
        for path in fresh {
            File::options()
                .write(true)
                .open(path)?
                .set_modified(SystemTime::now() + SECOND)?;
        }
        Ok(())
    }

    fn restore(&self, planted: &[Planted]) -> Result<()> {
        let mut transaction = Transaction::default();
        let mut tangled = Vec::new();
        for file in planted {
            let Some(now) = text::read_bytes(&file.path, &limits::DOCUMENT)? else {
                continue;
            };
            match str::from_utf8(&now)
                .ok()
                .and_then(|now| file.without_mutants(now))
            {
                Some(restored) => transaction.put(&file.path, Some(restored.as_bytes()))?,
                None => {
                    let backup = file.path.with_added_extension("adlc-original");
                    transaction.put(&backup, Some(file.original.as_bytes()))?;
                    tangled.push(self.project.show(&file.path));
                }
            }
        }
        transaction.put(&self.journal(), None)?;
        transaction.apply(self.project, &self.folder.join("stage"))?;
        if tangled.is_empty() {
            return Ok(());
        }
        Err(err!(
            "{} was edited where it held a mutant, and is left as it is",
            tangled.join(", ")
        )
        .hint("compare it with the .adlc-original beside it"))
    }
}

impl Planted {
    /// Keeps what somebody has changed meanwhile. `None` if that touches a mutant.
    fn without_mutants(&self, now: &str) -> Option<String> {
        let [original, mutated, mut lines] = [&self.original, &self.mutated, now]
            .map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
        let mutants = TextDiff::from_slices(&mutated, &original).ops().to_vec();
        let since = TextDiff::from_slices(&mutated, &lines).ops().to_vec();
        let from_original = TextDiff::from_slices(&original, &lines).ops().to_vec();
        let place = |ops: &[similar::DiffOp], range: std::ops::Range<usize>| {
            let kept = ops.iter().find(|op| {
                op.tag() == DiffTag::Equal
                    && op.old_range().start <= range.start
                    && range.end <= op.old_range().end
            })?;
            let start = kept.new_range().start + range.start - kept.old_range().start;
            Some(start..start + range.len())
        };
        for mutant in mutants.iter().rev().filter(|op| op.tag() != DiffTag::Equal) {
            match place(&since, mutant.old_range()) {
                Some(range) if now != self.original => {
                    _ = lines.splice(range, original[mutant.new_range()].iter().copied())
                }
                _ => _ = place(&from_original, mutant.new_range())?,
            }
        }
        Some(if now == self.mutated {
            self.original.clone()
        } else {
            lines.concat()
        })
    }
}
