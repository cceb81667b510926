//! The hash-chained record of which gates have passed.

use std::path::PathBuf;

use serde_json::Value;

use super::Project;
use crate::error::Result;

/// An entry before it has its place in the chain.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub gate: String,
    pub ticket: Option<String>,
    pub data: Option<Value>,
    /// Paths from the project's root, whose hashes go into the entry.
    pub files: Vec<String>,
}

impl Draft {
    pub fn new(gate: &str, data: Value) -> Self {
        Self { gate: gate.into(), data: Some(data), ..Self::default() }
    }
}

pub struct Ledger {
    folder: PathBuf,
}

impl Ledger {
    pub fn of(project: &Project) -> Self {
        Self { folder: project.folder() }
    }

    /// Verifies the chain, and appends to it. Returns the entry as it was stored.
    pub fn append(&self, _draft: Draft) -> Result<Value> {
        todo!()
    }
}
