//! A copy of the active ticket, for a work tree or a branch whose store lacks it.
//!
//! A work tree that has no pointer of its own goes by the one that it was made under.

use std::path::PathBuf;
use std::time::SystemTime;

use adlc_base::{Result, WorkTree, Workspace, files, limits};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields::Ticket;
use super::paths::POINTER;
use super::store::Location;

const KEPT: &str = "ticket.json";
const INHERITED: &str = "inherited.json";

pub struct Kept;

impl Kept {
    pub fn write(project: &Workspace, ticket: &Ticket) -> Result<()> {
        if Self::read(project, ticket.id()).as_ref() == Some(ticket) {
            return Ok(());
        }
        files::replace(&project.lasting_state().join(KEPT), files::pretty(ticket))
    }

    pub fn clear(project: &Workspace) -> Result<()> {
        files::put(&project.lasting_state().join(KEPT), None)
    }

    pub fn read(project: &Workspace, id: &str) -> Option<Ticket> {
        let stored =
            files::read_json(&project.lasting_state().join(KEPT), &limits::TICKETS).ok()??;
        Ticket::new(stored).ok().filter(|ticket| ticket.id() == id)
    }
}

/// The pointer and its ticket, as they were when a work tree was made. Both are null if there was none.
#[derive(Default, Serialize, Deserialize)]
pub struct Inherited {
    pub pointer: Value,
    pub ticket: Value,
}

impl Inherited {
    pub fn of(project: &Workspace) -> Option<Self> {
        let tree = WorkTree::around(&project.root).filter(WorkTree::is_linked)?;
        let inherited = Self::stored(project).or_else(|| {
            // No hook saw where the command ran, so that is taken to be the work tree around this one, or else the main one.
            let twins = project.twins();
            let around = twins
                .iter()
                .filter(|(other, _)| tree.top.starts_with(&other.top));
            let main = twins.iter().find(|(other, _)| !other.is_linked());
            let (_, maker) = around.max_by_key(|(other, _)| &other.top).or(main)?;
            Self::offered_by(maker, tree.made()?)
        });
        inherited.filter(|inherited| !inherited.pointer.is_null())
    }

    /// Stores what each new work tree inherits, before a pointer changes. `is_maker` says that they were made in `project`.
    pub fn settle(project: &Workspace, is_maker: bool) -> Result<()> {
        for (tree, twin) in project.twins() {
            if let Some(made) = tree.made().filter(|_| !path(&twin).exists()) {
                let own = Self::offered_by(project, made).filter(|_| is_maker);
                files::replace(
                    &path(&twin),
                    files::pretty(&own.or_else(|| Self::of(&twin)).unwrap_or_default()),
                )?;
            }
        }
        Ok(())
    }

    /// Has a work tree inherit nothing from now on.
    pub fn give_up(project: &Workspace) -> Result<()> {
        if WorkTree::around(&project.root).is_some_and(|tree| tree.is_linked()) {
            files::replace(&path(project), files::pretty(&Self::default()))?;
        }
        Ok(())
    }

    fn stored(project: &Workspace) -> Option<Self> {
        files::read_json(&path(project), &limits::TICKETS).ok()?
    }

    /// What was active in `project` at the time `made`, and still is.
    fn offered_by(project: &Workspace, made: SystemTime) -> Option<Self> {
        let file = project.root.join(POINTER);
        let Ok(metadata) = file.metadata() else {
            let is_older = WorkTree::around(&project.root)?.made()? <= made;
            return Self::stored(project).filter(|stored| is_older && !stored.pointer.is_null());
        };
        if metadata.modified().ok()? > made {
            return None;
        }
        let pointer: Value = files::read_json(&file, &limits::RECORD).ok()??;
        let id = pointer["id"].as_str()?;
        let ticket = Location::of(project, None)
            .read_one(project, id)
            .ok()
            .flatten()
            .or_else(|| Kept::read(project, id))?;
        Some(Self {
            ticket: serde_json::to_value(ticket).ok()?,
            pointer,
        })
    }
}

fn path(project: &Workspace) -> PathBuf {
    project.lasting_state().join(INHERITED)
}
