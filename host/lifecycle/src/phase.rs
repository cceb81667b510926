//! The phases, and the evidence that the ledger must hold for each to have ended.

use std::collections::BTreeSet;

use adlc_base::{Result, Workspace};
use serde::Serialize;

use crate::evidence::{self, Evidence, Lack, PROSECUTION};
use crate::ledger::{Entry, Ledger};
use crate::proof::{Check, Proof, Status, log};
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
            Self::P6 => &[Build, RailsCheck, FlailCheck, Review, Acceptance],
            Self::P7 => &[LessonFoundry, RejectionMining, SkillRot],
        }
    }

    pub fn needs_ticket(self) -> bool {
        !matches!(self, Self::P2 | Self::P7)
    }
}

/// How far a ticket has come: by what adlc has observed if it has a log, and else by the ledger.
pub struct Progress<'a> {
    project: &'a Workspace,
    /// The ticket that it is for. With none, anyone's evidence counts.
    ticket: Option<&'a str>,
    entries: Vec<Entry>,
    pub proof: Option<Proof<'a>>,
}

impl<'a> Progress<'a> {
    pub fn of(project: &'a Workspace, ledger: &Ledger, ticket: Option<&'a str>) -> Result<Self> {
        let logged = ticket.filter(|id| project.root.join(log::file(id)).exists());
        Ok(Self {
            project,
            ticket,
            proof: logged
                .map(|id| Proof::here(project, None, Some(id)))
                .transpose()?
                .filter(Proof::is_started),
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
            let observed = self
                .proof
                .as_ref()
                .and_then(|proof| observed(proof, evidence));
            let lack = match self.newest(phase, evidence.kind()) {
                _ if let Some(lack) = observed => lack,
                None if evidence == Evidence::Review
                    && self.newest(phase, PROSECUTION).is_some() =>
                {
                    Some(Lack::Failed("the last prosecution said NO-SHIP"))
                }
                None => Some(Lack::Missing),
                Some(entry) if phase == Phase::P0 => {
                    let ticket = Store::require(self.project, None)?
                        .require_ticket(self.ticket.unwrap_or_default())?;
                    evidence::judge_triage(entry.get("data"), &ticket)
                }
                Some(entry)
                    if evidence == Evidence::MergeForecast
                        && let Some(id) = self.unforecast(entry)? =>
                {
                    Some(Lack::Stale(format!("it is from before ticket {id}")))
                }
                Some(entry) => evidence.judge(self.project, entry, |kind| self.newest(phase, kind)),
            };
            if let Some(lack) = lack {
                lacks.push((evidence, lack));
            }
        }
        Ok(lacks)
    }

    /// The command that gives a piece of evidence.
    pub fn command(&self, evidence: Evidence) -> String {
        match evidence {
            _ if self.proof.is_none() => evidence.command(self.ticket),
            Evidence::RailsRed | Evidence::RailsFrozen => "adlc freeze".into(),
            Evidence::SpecApproval => "only a person, in their own terminal: adlc approve".into(),
            Evidence::Acceptance => "only a person, in their own terminal: adlc accept".into(),
            _ if evidence.check().is_some() => "adlc check".into(),
            _ => evidence.command(self.ticket),
        }
    }

    /// An open ticket that a forecast has not seen.
    fn unforecast(&self, forecast: &Entry) -> Result<Option<String>> {
        let Some(waves) = forecast.get("data")["waves"].as_array() else {
            return Ok(None);
        };
        let seen: BTreeSet<&str> = waves
            .iter()
            .chain([&forecast.get("data")["merged"]])
            .filter_map(|wave| wave.as_array())
            .flatten()
            .filter_map(|id| id.as_str())
            .collect();
        let tickets = Store::load(self.project, None)?.unwrap_or_default().tickets;
        let mut open = tickets
            .iter()
            .filter(|ticket| !ticket.is_completed())
            .map(|ticket| ticket.id());
        Ok(open
            .find(|id| !seen.contains(id) && self.ticket.is_none_or(|own| own == *id))
            .map(String::from))
    }
}

/// What a ticket's log has to say of a piece of evidence. `None` if that is left to the ledger.
fn observed(proof: &Proof, evidence: Evidence) -> Option<Option<Lack>> {
    let lack_of = |check: Check| match proof.status(check) {
        _ if !proof.required().contains(&check) => None,
        Status::Passed => None,
        Status::Owed => Some(Lack::Missing),
        Status::Failed => Some(Lack::Failed("its last run failed")),
        Status::Stale => Some(Lack::Stale(
            "the change is no longer the one that was checked".into(),
        )),
    };
    let unless = |is_there: bool| (!is_there).then_some(Lack::Missing);
    Some(match evidence {
        Evidence::Coldstart | Evidence::Premortem | Evidence::MergeForecast if proof.is_fix() => {
            None
        }
        Evidence::FlailCheck => None,
        Evidence::SpecLint | Evidence::SpecApproval if proof.is_approved() => None,
        Evidence::RailsRed | Evidence::RailsFrozen => unless(proof.log.freeze().is_some()),
        Evidence::Build => lack_of(Check::Tests).or(lack_of(Check::Lint)),
        Evidence::RailsCheck => lack_of(Check::Rails).or(lack_of(Check::Scope)),
        Evidence::Acceptance => unless(proof.is_accepted()),
        _ => lack_of(evidence.check()?),
    })
}
