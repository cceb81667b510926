//! One review, from what the last one left to its verdict.

use std::collections::BTreeMap;
use std::fmt;

use adlc_base::{Result, text};
use adlc_lifecycle::findings;
use adlc_lifecycle::proof::{Check, Outcome, Problem, Proof, digest};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::diff::{Diff, Seen};
use super::finding::{Finding, Status};
use super::hearing::Hearing;
use super::{brief, lenses};
use crate::model::{Model, Pause, Tier};

/// What one review leaves to the next.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    /// A digest of the team's lenses. With others, all is looked at again.
    lenses: String,
    seen: BTreeMap<String, Seen>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Judgement {
    pub verdict: &'static str,
    /// A reviewer gave no answer that could be used.
    pub incomplete: bool,
    pub base: String,
    pub head: String,
    pub model: String,
    parts: usize,
    pub rounds: usize,
    pub calls: usize,
    /// Those that stand, the gravest first.
    pub findings: Vec<Finding>,
    refuted: Vec<Finding>,
    fixed: Vec<Finding>,
    /// The same as `findings`, with their numbers once they are recorded.
    problems: Vec<Problem>,
    waived: Vec<Problem>,
    #[serde(skip)]
    outcome: Outcome,
}

impl Judgement {
    pub fn of(proof: &Proof, model: &Model) -> Result<Self, Pause> {
        let (work, least) = (&proof.work, proof.settings.block_severity);
        let (lenses, brief) = (lenses::all(work.project)?, brief::of(proof)?);
        let mut memory = proof
            .log
            .outcome(Check::Review)
            .and_then(|outcome| Memory::deserialize(&outcome.memory).ok())
            .unwrap_or_default();
        memory
            .findings
            .iter_mut()
            .for_each(|finding| finding.is_earlier = true);
        let own_lenses = digest(
            &lenses
                .iter()
                .flat_map(|lens| &lens.charters)
                .cloned()
                .collect::<String>(),
        );
        let blocks = |finding: &Finding| proof.log.blocks(&finding.problem(least));

        let mut diff = Diff::of(work, &memory.seen)?;
        let mut is_sequel = !memory.seen.is_empty();
        // On the same change a confirmed finding settles it. Without one, a second opinion is what was asked for.
        let is_settled = memory
            .findings
            .iter()
            .any(|finding| finding.status == Status::Confirmed && blocks(finding));
        if is_sequel && (diff.parts.is_empty() || memory.lenses != own_lenses) && !is_settled {
            (diff, is_sequel) = (Diff::of(work, &BTreeMap::new())?, false);
        }
        let name = model.name(Tier::Frontier)?;
        let waived: Vec<String> = proof
            .log
            .waivers()
            .filter_map(|(problem, _)| problem.key.clone())
            .collect();
        let mut hearing = Hearing {
            lenses: &lenses,
            brief: &brief,
            diff: &diff,
            is_sequel,
            findings: memory.findings,
            waived: &waived,
            rounds: 0,
            calls: 0,
        };
        if !diff.parts.is_empty() {
            hearing.hold(model)?;
        }

        let Hearing {
            mut findings,
            rounds,
            calls,
            ..
        } = hearing;
        findings.retain(|finding| !finding.key.is_empty());
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let mut with = |status| {
            findings
                .extract_if(.., |finding| finding.status == status)
                .collect::<Vec<_>>()
        };
        let (refuted, fixed) = (with(Status::Refuted), with(Status::Fixed));
        let incomplete = findings.iter().any(|finding| finding.is_failure);
        let verdict = if findings.iter().any(blocks) {
            "NO-SHIP"
        } else {
            "SHIP"
        };
        let kept: Vec<Finding> = findings.iter().map(Finding::fit).collect();
        let problems = kept.iter().map(|finding| finding.problem(least)).collect();
        let memory = Memory {
            lenses: own_lenses,
            seen: if incomplete { memory.seen } else { diff.seen },
            findings: kept
                .into_iter()
                .filter(|finding| !finding.is_failure)
                .collect(),
        };
        let who = if model.is_manual() {
            "a model whose answer a person gave"
        } else {
            &name
        };
        let summary = format!("{} by {who}", text::count(findings.len(), "finding"));
        let mut judgement = Self {
            verdict,
            incomplete,
            base: work.base.clone(),
            head: adlc_lifecycle::Git(work.project).commit("HEAD")?,
            model: name.clone(),
            parts: diff.parts.len(),
            rounds,
            calls,
            findings,
            refuted,
            fixed,
            problems: Vec::new(),
            waived: Vec::new(),
            outcome: Outcome {
                memory: json!(memory),
                ..Outcome::new(summary, problems)
            },
        };
        judgement.number(proof);
        Ok(judgement)
    }

    /// Whether the last review of a change broke off, so that another may say otherwise.
    pub fn has_broken_off(proof: &Proof) -> bool {
        let mut problems = proof
            .log
            .outcome(Check::Review)
            .into_iter()
            .flat_map(|outcome| &outcome.problems);
        problems.any(|problem| problem.key.is_none() || problem.text.ends_with("unverified]"))
    }

    fn number(&mut self, proof: &Proof) {
        let numbered = |finding: &Finding| {
            let known = proof
                .log
                .problems()
                .find(|problem| problem.key.as_ref() == Some(&finding.key));
            Problem {
                number: known.and_then(|problem| problem.number),
                ..finding.problem(proof.settings.block_severity)
            }
        };
        (self.waived, self.problems) = self
            .findings
            .iter()
            .map(numbered)
            .partition(|problem| proof.log.is_waived(problem));
    }

    /// Puts it in the ticket's log, and what is new in it in the ledger of findings.
    pub fn record(&mut self, proof: &mut Proof) -> Result<()> {
        let new = self
            .findings
            .iter()
            .chain(&self.refuted)
            .filter(|finding| !finding.is_earlier && !finding.file.is_empty());
        let entry = |finding: &Finding| findings::Finding {
            ts: String::new(),
            tool: "prosecutor".into(),
            file: findings::fit(&finding.file),
            line: finding.line_start,
            category: findings::fit(&finding.lens),
            severity: finding.severity.to_string(),
            desc: findings::fit(&finding.title),
            verdict: match finding.status {
                Status::Confirmed | Status::Fixed => "open",
                Status::Unverified => "unverified",
                Status::Refuted => "killed",
            }
            .into(),
            change: Some(findings::fit(proof.ticket.id())),
        };
        findings::append(proof.work.project, &new.map(entry).collect::<Vec<_>>())?;
        if self.calls > 0 || proof.status(Check::Review) == adlc_lifecycle::proof::Status::Stale {
            proof.observe(Check::Review, self.outcome.clone())?;
        }
        self.number(proof);
        Ok(())
    }
}

impl fmt::Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for problem in &self.problems {
            writeln!(
                f,
                "{problem}{}",
                if problem.minor {
                    ", which does not block"
                } else {
                    ""
                }
            )?;
            problem
                .detail
                .lines()
                .try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        self.waived
            .iter()
            .try_for_each(|problem| writeln!(f, "Waived: {problem}"))?;
        self.fixed
            .iter()
            .try_for_each(|finding| writeln!(f, "Fixed: {}", finding.headline()))?;
        let incomplete = if self.incomplete {
            " (INCOMPLETE: a reviewer gave no usable answer)"
        } else {
            ""
        };
        let effort = match self.calls {
            0 => "and nothing has changed since they were found".into(),
            calls => format!(
                "after {} and {}",
                text::count(self.rounds, "round"),
                text::count(calls, "call")
            ),
        };
        write!(
            f,
            "Verdict: {}{incomplete}. {} standing, {} refuted, {effort}.",
            self.verdict,
            self.problems.len(),
            self.refuted.len()
        )
    }
}
