//! The record of a change to the tickets, from which one that was killed is finished or undone.

use std::path::{Path, PathBuf};

use adlc_base::files::{self, FileLock};
use adlc_base::{Error, Result, Transaction, Workspace, limits, paths, text};
use serde::{Deserialize, Serialize};

use crate::ledger::{Draft, Entry, Ledger};

const FOLDER: &str = ".adlc/ticket-transactions";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Journal {
    version: u32,
    id: String,
    pub edits: Vec<Edit>,
    pub evidence: Option<Draft>,
}

/// One file's bytes, in hex. `None` is no file.
#[derive(Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    before: Option<String>,
    after: Option<String>,
}

impl Edit {
    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "create",
            (_, None) => "delete",
            _ => "change",
        }
    }
}

pub fn lock(project: &Workspace) -> Result<FileLock> {
    FileLock::take(&project.state("tickets.lock"))
}

fn unfinished(project: &Workspace) -> Result<Vec<PathBuf>> {
    let folder = project.root.join(FOLDER);
    let names = files::names(&folder)?.into_iter();
    Ok(names.map(|(name, _)| folder.join(name)).collect())
}

/// Fails if a change was cut short. The caller holds the lock.
pub fn check_settled(project: &Workspace) -> Result<()> {
    let Some(path) = unfinished(project)?.pop() else {
        return Ok(());
    };
    Err(Error::refusal(format!(
        "a change to the tickets was cut short, and left {}",
        project.show(&path)
    ))
    .hint(
        "finish it with `adlc ticket store recover --write`, or undo it with `--rollback` as well",
    ))
}

/// Waits for a change that is under way.
pub fn await_others(project: &Workspace) -> Result<()> {
    if unfinished(project)?.is_empty() {
        return Ok(());
    }
    let _lock = lock(project)?;
    check_settled(project)
}

fn current(path: &Path) -> Result<Option<String>> {
    Ok(text::read_bytes(path, &limits::TICKETS)
        .map_err(|error| error.within(path.display()))?
        .map(hex::encode))
}

impl Journal {
    pub(super) fn new() -> Self {
        Self {
            version: VERSION,
            id: text::new_id(),
            edits: Vec::new(),
            evidence: None,
        }
    }

    /// The journals of changes that were cut short. `store` is the one place outside `.adlc/` that they may touch.
    pub fn left_behind(project: &Workspace, store: &Path) -> Result<Vec<Self>> {
        let read = |path: PathBuf| {
            let is_ours = |edit: &Edit| {
                let path = project.root.join(&edit.path);
                let is_below = |folder: &Path| {
                    path.strip_prefix(folder)
                        .is_ok_and(|rest| rest == "" || paths::stays_below(&text::slashed(rest)))
                };
                is_below(&project.folder()) || is_below(store)
            };
            let journal: Option<Self> = files::read_json(&path, &limits::SOURCE_BYTES)
                .ok()
                .flatten();
            let journal = journal
                .filter(|journal| journal.version == VERSION && journal.path(project) == path);
            journal.filter(|journal| journal.edits.iter().all(is_ours)).ok_or_else(|| {
                Error::refusal(format!("{} is not a journal that this adlc wrote for this store", project.show(&path)))
                    .hint("recover with the program that wrote it, or restore the tickets from git and delete it")
            })
        };
        unfinished(project)?.into_iter().map(read).collect()
    }

    fn path(&self, project: &Workspace) -> PathBuf {
        project.root.join(FOLDER).join(format!("{}.json", self.id))
    }

    pub fn put(&mut self, project: &Workspace, path: &Path, bytes: Option<&[u8]>) -> Result<()> {
        let (before, after) = (current(path)?, bytes.map(hex::encode));
        if before != after {
            self.edits.push(Edit {
                path: project.show(path),
                before,
                after,
            });
        }
        Ok(())
    }

    /// The caller holds the lock.
    pub fn commit(&self, project: &Workspace) -> Result<()> {
        files::replace(&self.path(project), files::pretty(self))?;
        self.finish(project)
            .or_else(|error| self.undo(project).and(Err(error)))
    }

    fn is_recorded(&self, project: &Workspace) -> Result<bool> {
        let is_it = |entry: &Entry| entry.get("data")["transactionId"] == self.id;
        Ok(!Ledger::of(project).entries(is_it)?.is_empty())
    }

    pub fn finish(&self, project: &Workspace) -> Result<()> {
        self.move_to(project, |edit| &edit.after)?;
        if let Some(mut draft) = self.evidence.clone()
            && !self.is_recorded(project)?
        {
            draft.data.get_or_insert_default()["transactionId"] = self.id.as_str().into();
            Ledger::of(project).append(draft)?;
        }
        self.close(project)
    }

    pub fn undo(&self, project: &Workspace) -> Result<()> {
        if self.evidence.is_some() && self.is_recorded(project).unwrap_or(false) {
            return Err(Error::refusal(
                "the change is in the ledger already, so it can only be finished",
            ));
        }
        self.move_to(project, |edit| &edit.before)?;
        for edit in &self.edits {
            if edit.path.ends_with(super::shards::MARKER) && edit.before.is_none() {
                _ = std::fs::remove_dir(project.root.join(&edit.path).with_file_name(""));
            }
        }
        self.close(project)
    }

    /// Gives each file the bytes that `goal` picks, unless somebody else has changed one.
    fn move_to(&self, project: &Workspace, goal: fn(&Edit) -> &Option<String>) -> Result<()> {
        let mut transaction = Transaction::default();
        for edit in &self.edits {
            let path = project.root.join(&edit.path);
            let now = current(&path)?;
            if now != edit.before && now != edit.after {
                return Err(Error::refusal(format!(
                    "{} was edited while it was being changed",
                    edit.path
                ))
                .hint(format!(
                    "keep the version that you want, and delete {FOLDER}"
                )));
            }
            let bytes = goal(edit)
                .as_ref()
                .map(hex::decode)
                .transpose()
                .map_err(Error::new)?;
            transaction.put(&path, bytes.as_deref())?;
        }
        transaction.apply(project, &project.state("tickets.stage"))
    }

    fn close(&self, project: &Workspace) -> Result<()> {
        files::put(&self.path(project), None)?;
        _ = std::fs::remove_dir(project.root.join(FOLDER));
        Ok(())
    }
}
