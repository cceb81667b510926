//! The phases, and the evidence that the ledger must hold for each to have ended.

use adlc_base::{Result, Workspace};
use serde::Serialize;

use crate::evidence::{self, Evidence, Lack};
use crate::ledger::{Entry, Ledger};
use crate::ticket::Store;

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

impl Phase {
    pub fn evidence(self) -> &'static [Evidence] {
        use Evidence::*;
        match self {
            Self::P0 => &[Coldstart],
            Self::P1 => &[SpecLint, Premortem, SpecApproval],
            Self::P2 => &[Coldstart, MergeForecast],
            Self::P3 => &[RailsRed, HollowTest, RailsFrozen],
            Self::P4 => &[Build, RailsCheck, FlailCheck],
            Self::P5 => &[Review],
            Self::P6 => &[Review, Acceptance],
            Self::P7 => &[LessonFoundry, RejectionMining, SkillRot],
        }
    }

    pub fn needs_ticket(self) -> bool {
        !matches!(self, Self::P2 | Self::P7)
    }
}

/// How far a ticket has come, going by the ledger.
pub struct Progress<'a> {
    project: &'a Workspace,
    /// The ticket that it is for. With none, anyone's evidence counts.
    ticket: Option<&'a str>,
    entries: Vec<Entry>,
}

impl<'a> Progress<'a> {
    pub fn of(project: &'a Workspace, ledger: &Ledger, ticket: Option<&'a str>) -> Result<Self> {
        Ok(Self {
            project,
            ticket,
            entries: ledger.newest_by(|entry| {
                Some((entry.kind().to_owned(), entry.text("ticket") == ticket))
            })?,
        })
    }

    /// The newest entry of a kind that counts for `phase`.
    pub fn newest(&self, phase: Phase, kind: &str) -> Option<&Entry> {
        let is_anyones = !phase.needs_ticket() || self.ticket.is_none();
        self.entries.iter().rfind(|entry| {
            entry.kind() == kind && (is_anyones || entry.text("ticket") == self.ticket)
        })
    }

    /// The evidence that `phase` still needs.
    pub fn lacks(&self, phase: Phase) -> Result<Vec<(Evidence, Lack)>> {
        let mut lacks = Vec::new();
        for &evidence in phase.evidence() {
            let lack = match self.newest(phase, evidence.kind()) {
                None => Some(Lack::Missing),
                Some(entry) if phase == Phase::P0 => {
                    let ticket = Store::require(self.project, None)?
                        .require_ticket(self.ticket.unwrap_or_default())?;
                    evidence::judge_triage(entry.get("data"), &ticket.hash())
                }
                Some(entry) => evidence.judge(self.project, entry, |kind| self.newest(phase, kind)),
            };
            if let Some(lack) = lack {
                lacks.push((evidence, lack));
            }
        }
        Ok(lacks)
    }
}
