//! Tickets: what is to be built, and which files are frozen meanwhile.

use std::path::Path;

use serde_json::{Map, Value};

use super::Project;
use super::glob::Glob;
use crate::error::Result;

/// A valid ticket, with every field that it was stored with.
#[derive(Debug, Clone, PartialEq)]
pub struct Ticket(Map<String, Value>);

impl Ticket {
    pub fn fields(&self) -> &Map<String, Value> {
        &self.0
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.0.get(field)?.as_str()
    }

    pub fn id(&self) -> &str {
        self.text("id").unwrap_or_default()
    }

    pub fn title(&self) -> &str {
        self.text("title").unwrap_or_default()
    }

    pub fn rails(&self) -> Vec<Glob> {
        self.globs("rails")
    }

    pub fn scope(&self) -> Vec<Glob> {
        self.globs("scope")
    }

    fn globs(&self, field: &str) -> Vec<Glob> {
        Glob::all(self.0.get(field).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str))
    }

    pub fn is_completed(&self) -> bool {
        self.0.get("completed").is_some_and(|completed| *completed == true)
    }

    pub fn hash(&self) -> String {
        crate::text::sha256(format!("adlc:ticket:v1\0{}", super::canonical::sorted(&self.0.clone().into())))
    }

    /// Why this ticket must be kept out of a worn session, if it must.
    pub fn high_risk(&self) -> Option<String> {
        todo!()
    }
}

/// Either kind of store, loaded whole and checked.
pub struct Store {
    /// In the order of their ids.
    pub tickets: Vec<Ticket>,
}

impl Store {
    /// Whether the project has a store, sound or not. It reads nothing.
    pub fn exists(_project: &Project) -> bool {
        todo!()
    }

    /// `None` if there is no store. `location` overrides the usual places and the environment.
    pub fn load(_project: &Project, _location: Option<&Path>) -> Result<Option<Self>> {
        todo!()
    }

    pub fn require(_project: &Project, _location: Option<&Path>) -> Result<Self> {
        todo!()
    }

    pub fn require_ticket(&self, _id: &str) -> Result<Ticket> {
        todo!()
    }
}

/// The ticket that `ADLC_TICKET` or the pointer names. It is an error if they disagree.
pub fn active_id(_project: &Project) -> Result<Option<String>> {
    todo!()
}

/// The active ticket, as the guard needs it on every call.
pub struct Active {
    /// `ADLC_P4_ENFORCEMENT=1`, or the pointer says so, or a pointer that will not parse may have.
    pub is_enforced: bool,
    /// `None` if no ticket is named or there is no store. An error is an unresolved rail set, and
    /// names the cause and the repair.
    pub ticket: Result<Option<Ticket>>,
}

impl Active {
    pub fn find(_project: &Project) -> Self {
        todo!()
    }
}
