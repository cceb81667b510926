//! The phases, and the evidence that the ledger must hold for each to have ended.

use serde::Serialize;
use serde_json::Value;

use super::Project;
use super::changes::{Change, Later};
use super::git::Git;
use super::ledger::{self, Entry, Ledger};
use super::packet::ACCEPTANCE;
use super::ticket::Store;
use crate::error::Result;
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Triage
    P0,
    /// Interrogate
    P1,
    /// Decompose
    P2,
    /// Rail
    P3,
    /// Build
    P4,
    /// Prosecute
    P5,
    /// Integrate
    P6,
    /// Distill
    P7,
}

/// Evidence that a phase still lacks.
#[derive(Debug, Serialize)]
pub struct Lack {
    pub kind: &'static str,
    pub reason: String,
    /// The command that gives it.
    pub command: String,
}

impl Phase {
    pub fn evidence(self) -> &'static [&'static str] {
        match self {
            Self::P0 => &["coldstart"],
            Self::P1 => &["spec-lint", "premortem", "spec-approval"],
            Self::P2 => &["coldstart", "merge-forecast"],
            Self::P3 => &["rails-red", "hollow-test", "rails-frozen"],
            Self::P4 => &["p4-build", "rails-check", "flail-check"],
            Self::P5 => &["p5-complete"],
            Self::P6 => &["p5-complete", ACCEPTANCE],
            Self::P7 => &["lesson-foundry", "rejection-mining", "skill-rot"],
        }
    }

    pub fn needs_ticket(self) -> bool {
        !matches!(self, Self::P2 | Self::P7)
    }

    pub fn newest<'e>(self, entries: &'e [Entry], kind: &str, ticket: Option<&str>) -> Option<&'e Entry> {
        let is_relevant = |entry: &Entry| !self.needs_ticket() || ticket.is_none() || entry.text("ticket") == ticket;
        entries.iter().rfind(|entry| entry.kind() == kind && is_relevant(entry))
    }

    /// Judged by the newest entry of each kind.
    pub fn lacks(self, project: &Project, ledger: &Ledger, ticket: Option<&str>) -> Result<Vec<Lack>> {
        let entries = ledger.entries()?;
        let mut lacks = Vec::new();
        for &kind in self.evidence() {
            let reason = match self.newest(&entries, kind, ticket) {
                None => Some("not recorded".into()),
                Some(entry) if self == Self::P0 => {
                    let hash = Store::require(project, None)?.require_ticket(ticket.unwrap_or_default())?.hash();
                    coldstart_fault(entry.get("data"), &hash).map(String::from)
                }
                Some(entry) if entry.get("data")["passed"] == false => Some("its last run failed".into()),
                Some(entry) if self == Self::P1 => spec_fault(project, entry),
                Some(entry) if kind == "rails-check" => changed_file(project, &entry.get("data")["railFiles"]),
                Some(entry) if kind == "p5-complete" => {
                    let is_overturned = self
                        .newest(&entries, "prosecution", ticket)
                        .is_some_and(|last| last.get("data")["passed"] == false);
                    is_overturned
                        .then(|| "the last prosecution said NO-SHIP".into())
                        .or_else(|| changed_file(project, entry.get("files")))
                        .or_else(|| unreviewed_file(project, entry))
                }
                Some(entry) if kind == ACCEPTANCE => {
                    let review = self.newest(&entries, "p5-complete", ticket);
                    (review.and_then(|review| review.text("ts")) > entry.text("ts"))
                        .then(|| "it is older than the last review".into())
                }
                Some(_) => None,
            };
            lacks.extend(reason.map(|reason| Lack { kind, reason, command: command_for(kind, ticket) }));
        }
        Ok(lacks)
    }
}

fn coldstart_fault(data: &Value, ticket_hash: &str) -> Option<&'static str> {
    let verdict = data["verdict"].as_str().filter(|_| data["gaps"].is_null());
    let verdict = verdict.map(|verdict| text::parse_json::<Value>(verdict).unwrap_or_default());
    let answer = verdict.as_ref().unwrap_or(data);
    let hash = answer.get("ticketHash").unwrap_or(&data["ticketHash"]);
    match answer["gaps"].as_array() {
        None => Some("its verdict is not JSON with a list of `gaps`"),
        Some(gaps) if !gaps.is_empty() => Some("it found gaps"),
        Some(_) => (hash != ticket_hash).then_some("it is not for the ticket as that now stands"),
    }
}

fn spec_fault(project: &Project, entry: &Entry) -> Option<String> {
    let data = entry.get("data");
    if entry.kind() == "spec-approval" {
        if data.get("verdict").is_some_and(|verdict| verdict != "approved") {
            return Some("its verdict is not `approved`".into());
        }
        if data.get("unresolved").is_some_and(|unresolved| unresolved != 0) {
            return Some("it leaves questions unresolved".into());
        }
    }
    changed_file(project, entry.get("files"))
}

fn unreviewed_file(project: &Project, review: &Entry) -> Option<String> {
    let git = Git(project);
    let changes = git.changes(&git.commit(review.get("data")["head"].as_str()?).ok()?, Later::Commit("HEAD")).ok()?;
    let path = changes.iter().flat_map(Change::paths).find(|path| !path.starts_with(".adlc/"))?;
    Some(format!("{path} has been committed since"))
}

fn changed_file(project: &Project, hashes: &Value) -> Option<String> {
    let mut files = hashes.as_object()?.iter();
    let (changed, _) = files.find(|(path, hash)| hash.as_str() != ledger::hash_of(project, path).as_deref())?;
    Some(format!("{changed} has changed since"))
}

fn command_for(kind: &str, ticket: Option<&str>) -> String {
    let id = ticket.map(text::quoted);
    let flag = id.as_ref().map(|id| format!(" --ticket {id}")).unwrap_or_default();
    match kind {
        "coldstart" => format!("adlc coldstart {}", id.as_deref().unwrap_or("--all")),
        "spec-lint" | "premortem" => format!("adlc {kind} SPEC --record{flag}"),
        "spec-approval" => "/adlc-approve-spec".into(),
        "hollow-test" => format!("adlc hollow-test --test-cmd CMD --record{flag}"),
        "rails-check" => format!("adlc rails-guard --record{flag}"),
        "flail-check" => format!("adlc flail-detector LOG --record{flag}"),
        "p5-complete" => format!("adlc prosecute{flag}"),
        ACCEPTANCE => format!("only a person, in their own terminal: adlc gate-manifest record {kind}{flag}"),
        "lesson-foundry" => "adlc lesson-foundry --gate --record".into(),
        "merge-forecast" | "rejection-mining" | "skill-rot" => format!("adlc {kind} --record"),
        _ => format!("adlc gate-manifest record {kind}{flag}"),
    }
}
