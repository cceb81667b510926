//! The keys of `.adlc/config.json` that say how a change is checked.

use std::num::NonZeroU32;

use adlc_base::{Error, Result};
use clap::ValueEnum;
use serde::Deserialize;

use super::record::{Check, Severity};
use crate::config;

/// They are read apart from the guard's, so that a slip in one denies no tool call.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
pub struct Settings {
    pub test: Option<String>,
    pub lint: Option<String>,
    /// A glob of the JUnit files that the test command writes.
    pub results: Option<String>,
    require: Option<Vec<Check>>,
    /// CI fails a pull request that has no ticket.
    pub require_ticket: bool,
    pub test_seconds: Option<NonZeroU32>,
    pub mutation_seconds: Option<NonZeroU32>,
    /// A finding below this blocks nothing.
    pub block_severity: Severity,
}

impl Settings {
    pub fn parse(json: Option<String>) -> Result<Self> {
        let mut settings: Self = config::parse(&json.unwrap_or_default())
            .map_err(|cause| Error::syntax(config::FILE, cause))?;
        for text in [
            &mut settings.test,
            &mut settings.lint,
            &mut settings.results,
        ] {
            text.take_if(|text| text.trim().is_empty());
        }
        Ok(settings)
    }

    pub fn requires(&self, check: Check) -> bool {
        match &self.require {
            Some(checks) => checks.contains(&check),
            None => check != Check::Lint || self.lint.is_some(),
        }
    }

    /// Has all owed that `other` requires, too.
    pub fn also_require(&mut self, other: &Self) {
        let all = Check::value_variants().iter().copied();
        self.require = Some(
            all.filter(|check| self.requires(*check) || other.requires(*check))
                .collect(),
        );
        self.lint = self.lint.take().or(other.lint.clone());
        self.block_severity = self.block_severity.min(other.block_severity);
    }
}
