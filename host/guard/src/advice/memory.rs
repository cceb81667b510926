//! What advice remembers from one hook call to the next. Calls made at once may lose a little of it.

use std::path::PathBuf;

use adlc_adapter_api::Event;
use adlc_base::{files, limits};
use serde::{Deserialize, Serialize};

use crate::session::Session;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// The file of each recent edit, oldest first.
    pub edits: Vec<String>,
    /// The subjects of warnings that are given once.
    warned_of: Vec<String>,
    /// Context from an event that could not carry it to the model.
    unheard: Vec<String>,
    /// The same, where the turn must not end before the model has heard it.
    pub urgent: Vec<String>,
    /// The length of git's log of HEAD when the commits were last audited.
    pub audited: Option<u64>,
    /// The briefing of the session's start, until its first prompt.
    briefed: Option<String>,
}

pub struct Memory {
    path: PathBuf,
    stored: Notes,
    pub notes: Notes,
}

impl Memory {
    pub fn of(session: &Session) -> Self {
        let path = session.file(adlc_lifecycle::handoff::NOTES);
        let stored: Notes = files::read_json(&path, &limits::CONFIG_FILE)
            .ok()
            .flatten()
            .unwrap_or_default();
        Self {
            path,
            notes: stored.clone(),
            stored,
        }
    }

    /// Whether this is the first time that `subject` comes up.
    pub fn is_news(&mut self, subject: String) -> bool {
        let is_new = !self.notes.warned_of.contains(&subject);
        if is_new {
            self.notes.warned_of.push(subject);
        }
        is_new
    }

    /// The briefing, unless this is the first prompt after a start that gave it.
    pub fn brief_once(&mut self, event: Event, briefing: Option<String>) -> Option<String> {
        let briefing = briefing?;
        if event == Event::SessionStart {
            self.notes.briefed = Some(briefing.clone());
        } else if self.notes.briefed.take().as_ref() == Some(&briefing) {
            return None;
        }
        Some(briefing)
    }

    /// Holds `context` back until an event comes that the model hears.
    pub fn relay(&mut self, context: &mut Vec<String>, is_heard: bool) {
        self.notes.unheard.append(context);
        if is_heard {
            *context = std::mem::take(&mut self.notes.unheard);
        }
    }

    pub fn save(self) {
        if self.notes != self.stored {
            _ = files::replace(&self.path, files::pretty(&self.notes));
        }
    }
}
