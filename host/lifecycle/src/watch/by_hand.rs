//! What people and the guard ask of a snapshot, besides a look.

use std::path::{Path, PathBuf};

use adlc_base::{Error, Result, Workspace, files};
use serde::Serialize;

use super::blame::Moment;
use super::content::Content;
use super::snapshot::Snapshot;

/// A rail that is not as it was frozen.
#[derive(Serialize)]
pub struct Difference {
    pub path: String,
    /// `changed`, `added` or `deleted`.
    pub state: &'static str,
    /// The file that has its frozen bytes.
    #[serde(skip)]
    pub frozen: Option<PathBuf>,
}

/// The rails that are not as they were frozen, where the guard undoes changes and has left these.
pub fn unsettled(project: &Workspace) -> Result<Vec<Difference>> {
    if !Snapshot::exists(project) {
        return Ok(Vec::new());
    }
    let mut snapshot = Snapshot::open(project)?;
    if !snapshot.record.terms.undoes || !crate::ticket::is_enforcing(project) {
        return Ok(Vec::new());
    }
    snapshot.look(Moment::ByHand)?;
    Ok(snapshot.differences())
}

/// Runs `change`, by which a command that an agent may run writes the guard's own files, and has that stand.
pub fn lawfully<T>(project: &Workspace, change: impl FnOnce() -> Result<T>) -> Result<T> {
    if !Snapshot::exists(project) {
        return change();
    }
    let mut snapshot = Snapshot::open(project)?;
    snapshot.look(Moment::ByHand)?;
    let mut files = snapshot.record.files.iter();
    if let Some((path, _)) = files.find(|(_, file)| !file.role.is_rail() && file.change.is_some()) {
        return Err(Error::refusal(format!(
            "a tool call that is still running has changed {path}"
        ))
        .hint("run this by itself"));
    }
    let result = change()?;
    for (path, now) in snapshot.scan(false)? {
        if let Some(file) = snapshot
            .record
            .files
            .get_mut(&path)
            .filter(|file| !file.role.is_rail())
        {
            file.note(now, &[]);
            file.accept();
        } else if let Some(file) = snapshot.record.files.get_mut(&path) {
            file.stamp = Default::default();
        }
    }
    snapshot.save()?;
    Ok(result)
}

/// Whether some agent's tool call has begun in this work tree, and not ended.
pub fn is_call_running(project: &Workspace) -> bool {
    Snapshot::exists(project) && Snapshot::open(project).is_ok_and(|snapshot| snapshot.has_call(""))
}

impl Snapshot {
    /// As of the last look.
    pub fn differences(&self) -> Vec<Difference> {
        let rails = self
            .record
            .files
            .iter()
            .filter(|(_, file)| file.role.is_rail() && file.change.is_some());
        rails
            .map(|(path, file)| Difference {
                path: path.clone(),
                state: match (&file.content, file.now()) {
                    (Content::Nothing, _) => "added",
                    (_, Content::Nothing) => "deleted",
                    _ => "changed",
                },
                frozen: self.store.file(&file.content),
            })
            .collect()
    }

    /// The rails' files, and the guard's own, that were there when they were frozen.
    pub fn files(&self) -> impl Iterator<Item = (&Path, bool)> {
        let present = self
            .record
            .files
            .iter()
            .filter(|(_, file)| file.content != Content::Nothing);
        present.map(|(path, file)| (Path::new(path), file.role.is_rail()))
    }

    /// Whether the file at a rail's path is there or missing, or has other bytes, against how it was frozen.
    pub fn is_changed(&self, path: &str) -> bool {
        let file = self.project.root.join(path);
        match self
            .record
            .files
            .get(path)
            .map(|known| (known.role.is_rail(), &known.content))
        {
            Some((true, Content::File(hash, _))) => {
                !file.is_file()
                    || files::hash_into(&file, std::io::sink()).is_ok_and(|now| now != *hash)
            }
            Some((true, Content::Nothing)) => file.is_file(),
            _ => false,
        }
    }

    /// Gives those rails their frozen bytes. Returns the folder that has what they held.
    pub fn restore(&mut self, paths: &[&str]) -> Result<Option<PathBuf>> {
        let chosen = self
            .record
            .files
            .iter()
            .filter(|(path, _)| paths.contains(&path.as_str()));
        let wanted = chosen
            .map(|(path, file)| (path.clone(), file.content.clone()))
            .collect();
        let mut saved = None;
        self.put_back(wanted, &mut saved)?;
        self.save()?;
        Ok(saved)
    }

    /// Takes those rails as they are for frozen.
    pub fn accept(&mut self, paths: &[&str]) -> Result<()> {
        for (path, file) in &mut self.record.files {
            if paths.contains(&path.as_str()) {
                file.accept();
                self.record.undone.retain(|(own, _)| own != path);
            }
        }
        self.is_dirty = true;
        self.save()
    }

    /// Whether a call of a session that starts so is running.
    pub fn has_call(&self, session: &str) -> bool {
        self.progress
            .calls
            .iter()
            .any(|call| call.starts_with(session))
    }

    /// Makes way for a ticket that is started or stopped. If a running call's script may have asked for that, the
    /// snapshot stays for that call's end, and goes with any other hook call.
    pub fn release(&mut self, is_person: bool) -> Result<()> {
        if is_person || self.progress.calls.is_empty() || !self.record.terms.undoes {
            return self.clear();
        }
        self.progress.calls.clear();
        self.save()
    }
}
