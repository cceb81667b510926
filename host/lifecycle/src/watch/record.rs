//! What is known of the frozen files from one hook call to the next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::content::{Content, Stamp};
use super::folders::Folder;
use crate::glob::Glob;

/// What is to be watched.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub ticket: String,
    pub rails: Vec<Glob>,
    /// What a call changes is put back, and not only reported.
    pub undoes: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    pub terms: Terms,
    /// The rails, with links followed.
    pub globs: Vec<Glob>,
    pub files: BTreeMap<String, Frozen>,
    /// The folders that had frozen files in or below them.
    pub near: Vec<Folder>,
    /// In how many files the other folders are listed.
    pub slices: usize,
    /// The contents that were undone, which no checkout may bring back.
    pub undone: Vec<(String, Content)>,
    /// Frozen contents that were in no commit when git took them away, and so may come back from a stash.
    pub shelved: Vec<(String, Content)>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Frozen {
    pub content: Content,
    pub stamp: Stamp,
    #[serde(skip_serializing_if = "Role::is_rail")]
    pub role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Box<Change>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Rail,
    /// One of the guard's own files. A person changes those freely.
    Own,
    /// The same, but an agent keeps its own settings there too.
    Settings,
    /// A ticket's log, to which `freeze` and `check` add during a call.
    Evidence,
}

impl Role {
    pub fn is_rail(&self) -> bool {
        *self == Self::Rail
    }
}

/// How a file is that is not as it was frozen.
#[derive(Serialize, Deserialize)]
pub struct Change {
    pub now: Content,
    /// How it was before those calls, which is a person's version if there is one.
    pub before: Content,
    /// The calls that were running when it changed.
    pub suspects: Vec<String>,
    pub is_told: bool,
}

impl Frozen {
    pub fn now(&self) -> &Content {
        self.change
            .as_ref()
            .map_or(&self.content, |change| &change.now)
    }

    /// Takes the file as it is now for the frozen one.
    pub fn accept(&mut self) {
        if let Some(change) = self.change.take() {
            self.content = change.now;
        }
    }

    /// Notes that it has become `now` while `calls` ran.
    pub fn note(&mut self, now: Content, calls: &[String]) {
        let (before, mut suspects) = match self.change.take() {
            Some(change) if !change.suspects.is_empty() && !calls.is_empty() => {
                (change.before, change.suspects)
            }
            Some(change) => (change.now, Vec::new()),
            None => (self.content.clone(), Vec::new()),
        };
        suspects.extend_from_slice(calls);
        if now == before {
            suspects.clear();
        }
        if now != self.content {
            self.change = Some(Box::new(Change {
                now,
                before,
                suspects,
                is_told: false,
            }));
        }
    }
}

/// What changes with every hook call, and so has a small file of its own.
#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The calls that have begun and not ended.
    pub calls: Vec<String>,
    /// The slice of folders that is next to be looked at.
    pub slice: usize,
    /// How much of git's log of HEAD has been accounted for.
    pub moves: u64,
}
