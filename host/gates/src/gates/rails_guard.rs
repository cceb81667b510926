//! Checks the working tree and the index against one ticket's rails.

use std::collections::BTreeSet;
use std::fmt;

use adlc_base::{Error, Result, text};
use adlc_lifecycle::changes::{Change, Later};
use adlc_lifecycle::proof::{Proof, Work};
use adlc_lifecycle::{
    Access, Draft, Evidence, Git, Glob, Ticket, glob, ledger, suppression, watch,
};
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::gate::{Gate, Report};
use crate::pins;

/// Fail if a rail has changed or a check was switched off, committed or not
#[derive(clap::Args)]
pub struct RailsGuard {
    /// What to compare with [default: the main branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// A rail, in place of the ticket's
    #[arg(long, value_name = "GLOB")]
    rails: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Violation {
    pub file: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
    #[serde(rename = "lineNo", skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    marker: Option<&'static str>,
    message: String,
}

impl Violation {
    pub fn new(kind: &'static str, file: &str, message: impl fmt::Display) -> Self {
        Self {
            file: file.into(),
            kind,
            line: None,
            marker: None,
            message: message.to_string(),
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}: {}{line}: {}", self.kind, self.file, self.message)
    }
}

/// The markers that `changes` add, and that none of `tickets` permits.
pub fn suppressions(git: Git, changes: &[Change], tickets: &[&Ticket]) -> Result<Vec<Violation>> {
    let mut violations = Vec::new();
    for rewrite in git.rewrites(changes)? {
        // Most files have no marker, and need no diff.
        if !suppression::may_have_marker(&rewrite.path, &rewrite.after) {
            continue;
        }
        for (number, line) in rewrite.added_lines() {
            violations.extend(suppression::markers(&rewrite.path, line, tickets).into_iter().map(|marker| {
                let message = format!("adds `{marker}`, which needs `allow-suppression: {marker}` in a ticket's body");
                Violation {
                    line: Some(number),
                    marker: Some(marker),
                    ..Violation::new("suppression", &rewrite.path, message)
                }
            }));
        }
    }
    Ok(violations)
}

/// What is not as `adlc freeze` has pinned it.
pub fn broken_pins(proof: &Proof, kind: &'static str) -> Result<Vec<Violation>> {
    let Some(freeze) = proof.log.freeze() else {
        return Ok(Vec::new());
    };
    let broken = pins::broken_pins(freeze, &pins::side_of(proof)?).into_iter();
    Ok(broken
        .map(|(key, verb)| Violation::new(kind, key, format!("{verb} since `adlc freeze`")))
        .collect())
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    tool: &'static str,
    base: String,
    ticket: Option<String>,
    rail_globs: Vec<Glob>,
    rails_diff_empty: bool,
    suppressions_clean: bool,
    passed: bool,
    violations: BTreeSet<Violation>,
    #[serde(skip)]
    rail_files: serde_json::Value,
    /// It looked at all of the branch, and at all of the ticket's rails.
    #[serde(skip)]
    is_whole: bool,
}

impl Gate for RailsGuard {
    type Report = Inspection;
    const ACCESS: Access = Access::Writes(&[]);

    fn run(&self, context: &Context) -> Result<Inspection> {
        let (project, ticket) = (&context.project, context.ticket()?);
        let rails = if self.rails.is_empty() {
            ticket.iter().flat_map(Ticket::rails).collect()
        } else {
            Glob::all(&self.rails)
        };
        if rails.is_empty() {
            return Err(Error::new("there are no rails to check")
                .hint("pass `--rails GLOB`, or `--ticket ID` of a ticket that has some"));
        }
        let git = Git(project);
        let base = git.merge_base(self.base.as_deref())?;
        let changes = [
            git.changes(&base, Later::WorkingTree)?,
            git.changes(&base, Later::Index)?,
        ]
        .concat();

        let mut violations: BTreeSet<Violation> =
            suppressions(git, &changes, &Vec::from_iter(&ticket))?
                .into_iter()
                .collect();
        let suppressions_clean = violations.is_empty();
        // What was frozen on this branch is held to its pins, since the base does not have it.
        let proof = ticket
            .as_ref()
            .and_then(|ticket| Proof::of(Work::here(project, None).ok()?, ticket.clone()).ok());
        violations.extend(
            proof
                .iter()
                .map(|proof| broken_pins(proof, "rail-edit"))
                .collect::<Result<Vec<_>>>()?
                .concat(),
        );
        let pinned = proof
            .iter()
            .filter_map(|proof| proof.log.freeze())
            .flat_map(|freeze| freeze.pins.keys());
        let pinned: BTreeSet<&str> = pinned.map(String::as_str).collect();
        let mut seen = pinned.clone();
        for (change, path) in changes
            .iter()
            .flat_map(|change| change.paths().map(move |path| (change, path)))
        {
            if !seen.insert(path) {
                continue;
            }
            if let Some(rail) = rails.iter().find(|rail| rail.matches(path)) {
                let message = format!("{}, and frozen by `{rail}`", change.verb());
                violations.insert(Violation::new("rail-edit", path, message));
            }
        }
        for rail in watch::unsettled(project)?
            .iter()
            .filter(|rail| !pinned.contains(&*rail.path))
        {
            if !seen.iter().any(|path| **path == rail.path)
                || !rails.iter().any(|own| own.matches(&rail.path))
            {
                let message = format!(
                    "{} since it was frozen; see `adlc rails status`",
                    rail.state
                );
                violations.insert(Violation::new("rail-edit", &rail.path, message));
            }
        }
        Ok(Inspection {
            tool: "rails-guard",
            is_whole: git.is_before_branch(&base)
                && ticket
                    .iter()
                    .flat_map(Ticket::rails)
                    .all(|own| rails.iter().any(|rail| rail.covers(&own))),
            base,
            ticket: ticket.map(|ticket| ticket.id().into()),
            rails_diff_empty: violations
                .iter()
                .all(|violation| violation.kind != "rail-edit"),
            suppressions_clean,
            passed: violations.is_empty(),
            violations,
            rail_files: glob::files_matching(project, &rails)
                .iter()
                .map(|file| (file, ledger::hash_of(project, file)))
                .collect(),
            rail_globs: rails,
        })
    }
}

impl Report for Inspection {
    fn passed(&self) -> bool {
        self.passed
    }

    fn evidence(&self) -> Vec<Draft> {
        if !self.is_whole {
            log::warn!(
                "a look at part of the branch, or at other rails than the ticket's, is no evidence"
            );
            return Vec::new();
        }
        let data =
            json!({"base": self.base, "railGlobs": self.rail_globs, "railFiles": self.rail_files});
        vec![Draft::new(Evidence::RailsCheck.kind(), data)]
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for violation in &self.violations {
            writeln!(f, "{violation}")?;
        }
        match self.violations.len() {
            0 => write!(
                f,
                "Passed: no rail has changed since {:.7} ({}).",
                self.base,
                glob::listed(&self.rail_globs)
            ),
            count => write!(
                f,
                "Failed: {} since {:.7}.",
                text::count(count, "violation"),
                self.base
            ),
        }
    }
}
