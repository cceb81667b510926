//! The facts that a ticket's log holds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::glob::Glob;

/// In the order in which they run, the cheapest first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    /// The frozen tests are untouched, and no check is switched off
    Rails,
    /// Nothing outside the ticket's scope has changed
    Scope,
    /// A feature has a spec that can be checked, and that a person has approved
    Spec,
    /// The lint command passes
    Lint,
    /// The frozen tests fail on the base's code, and all pass now
    Tests,
    /// The tests notice when the changed lines are broken
    Mutation,
    /// Hostile reviewers find nothing
    Review,
}

/// The gravest is last.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Low,
    Medium,
    High,
    Critical,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Fact {
    Start,
    Freeze(Freeze),
    Check(Outcome),
    /// A person has approved the spec with this hash.
    Approve {
        spec: String,
        decision: Decision,
    },
    Waive {
        problem: Problem,
        decision: Decision,
    },
    /// A person has accepted the change with this digest.
    Accept {
        change: String,
        decision: Decision,
    },
    /// One of a later release.
    #[serde(other)]
    Unknown,
}

impl Fact {
    pub fn decision(&self) -> Option<&Decision> {
        match self {
            Self::Approve { decision, .. }
            | Self::Waive { decision, .. }
            | Self::Accept { decision, .. } => Some(decision),
            Self::Freeze(freeze) => freeze.amendment.as_ref(),
            _ => None,
        }
    }
}

/// What only a person may do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    /// Their name, as git has it.
    pub by: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// It was made outside a terminal while a tool call ran, so a script of the agent's may have made it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub during_call: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Freeze {
    /// By a file's path, or for a part of a file by `path#part`.
    pub pins: BTreeMap<String, Pin>,
    pub command: String,
    pub scope: Vec<Glob>,
    pub fix: bool,
    pub red: Red,
    /// Why no test need fail on the base's code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub green: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub amendment: Option<Decision>,
}

impl Freeze {
    /// The names of what is frozen otherwise than in `earlier`.
    pub fn differences<'a>(&'a self, earlier: &'a Self) -> Vec<&'a str> {
        let keys: BTreeSet<&String> = self.pins.keys().chain(earlier.pins.keys()).collect();
        let hash = |freeze: &'a Self, key| freeze.pins.get(key).map(|pin| &pin.hash);
        let pins = keys
            .into_iter()
            .filter(|key| hash(self, *key) != hash(earlier, *key));
        let others = [
            (self.command != earlier.command, "the test command"),
            (self.scope != earlier.scope, "the scope"),
            (self.fix != earlier.fix, "whether it is a fix"),
            (
                self.green != earlier.green,
                "whether a test must fail first",
            ),
        ];
        pins.map(String::as_str)
            .chain(
                others
                    .into_iter()
                    .filter(|(differs, _)| *differs)
                    .map(|(_, name)| name),
            )
            .collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// `None` for what has been deleted.
    pub hash: Option<String>,
    /// The same for the base's version.
    pub base: Option<String>,
    /// A digest of the lines that differ between the two, which is what a rebase keeps.
    pub patch: String,
}

/// How the frozen tests fail on the base's code.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Red {
    /// By their runner's names for them.
    pub failed: BTreeSet<String>,
    /// Those that do not even build or load, by their names in the source.
    pub unloaded: BTreeSet<String>,
    /// The command fails, and names no test.
    pub by_status: bool,
}

impl Red {
    pub fn is_empty(&self) -> bool {
        self.failed.is_empty() && self.unloaded.is_empty() && !self.by_status
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.failed.iter().chain(&self.unloaded)
    }

    /// The names for people, where a test that never ran says so.
    pub fn described(&self) -> Vec<String> {
        let unloaded = self.unloaded.iter();
        let unloaded = unloaded.map(|name| format!("{name} (does not build or load)"));
        self.failed.iter().cloned().chain(unloaded).collect()
    }
}

/// What one run of a check found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outcome {
    pub check: Option<Check>,
    /// A digest of all that it rests on.
    pub inputs: String,
    pub summary: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    /// What a reviewer should know besides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The highest number that a problem has had, so that none is given twice.
    pub last_number: u32,
    /// What the check keeps for its next run.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub memory: Value,
    /// The end of what a command printed, which may hold anything and so is never stored.
    #[serde(skip)]
    pub output: String,
}

impl Outcome {
    pub fn new(summary: impl Into<String>, problems: Vec<Problem>) -> Self {
        Self {
            summary: summary.into(),
            problems,
            ..Self::default()
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Problem {
    pub text: String,
    /// More lines, such as a diff.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// What it is known by from run to run. Only one that has a key can be waived.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// What people know it by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<u32>,
    /// It is shown, and blocks nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub minor: bool,
}

impl Problem {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// The same, which a person may waive for as long as it is about `subject`.
    pub fn waivable(self, subject: &str) -> Self {
        Self {
            key: Some(digest(subject)),
            ..self
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            Some(number) => write!(f, "[{number}] {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

/// A hash that is short enough to read past.
pub fn digest(text: &str) -> String {
    format!("{:.32}", adlc_base::text::sha256(text))
}
