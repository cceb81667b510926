//! Hostile review as a loop: lenses accuse, a verifier tries to refute, until nothing new stands.
//!
//! It fails closed. An answer that cannot be used is itself a finding that stands.

pub mod diff;
pub mod lenses;

use std::fmt;

use adlc_base::{Error, Result, files};
use adlc_lifecycle::prompts;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::lenses::Lens;
use crate::model::{Question, Tier, answer};

const MOST_ROUNDS: usize = 4;
const DRY_ROUNDS: usize = 2;
/// The cap on verifying calls. With five lenses in every round, that makes 40 calls.
const MOST_VERIFICATIONS: usize = 20;

/// Asks all the questions, and gives each one's answer or failure.
pub type Ask<'a> = &'a dyn Fn(&[Question]) -> Result<Vec<Result<String>>>;

/// The gravest is last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Confirmed,
    Unverified,
    Refuted,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub severity: Severity,
    /// Empty where a review has failed, and no file is at fault.
    pub file: String,
    pub line_start: u64,
    pub line_end: u64,
    pub title: String,
    pub body: String,
    pub evidence: String,
    pub recommendation: String,
    pub lens: String,
    pub status: Status,
    pub verifier: Option<Vote>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Vote {
    real: bool,
    #[serde(default)]
    pub reason: Value,
    #[serde(default)]
    repro: Value,
}

impl Finding {
    fn read(lens: &str, fields: &Value) -> Result<Self> {
        let text = |key: &str| fields[key].as_str().unwrap_or_default().trim().to_owned();
        let line = |key: &str| fields[key].as_u64().or_else(|| text(key).parse().ok());
        if text("title").is_empty() {
            return Err(Error::new(
                "the model's answer is of no use: a finding has no `title`",
            ));
        }
        Ok(Self {
            severity: match &*text("severity").to_lowercase() {
                "low" => Severity::Low,
                "medium" => Severity::Medium,
                "critical" => Severity::Critical,
                _ => Severity::High,
            },
            file: text("file").trim_start_matches("./").into(),
            line_start: line("line_start").or(line("line")).unwrap_or(0),
            line_end: line("line_end").unwrap_or(0),
            title: text("title"),
            body: text("body"),
            evidence: text("evidence"),
            recommendation: text("recommendation"),
            lens: lens.into(),
            status: Status::Unverified,
            verifier: None,
        })
    }

    fn of_failure(lens: &str, error: &Error) -> Self {
        let fields =
            json!({"title": format!("The {lens} review did not run"), "evidence": error.in_full()});
        Self::read(lens, &fields).expect("it has a title")
    }

    fn key(&self) -> (&str, u64, u64, String) {
        (
            &self.file,
            self.line_start,
            self.line_end,
            self.title
                .to_lowercase()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    pub fn stands(&self) -> bool {
        self.status != Status::Refuted
    }

    /// What the verifier is shown.
    fn charge(&self) -> String {
        let Self {
            severity,
            file,
            line_start,
            line_end,
            title,
            body,
            evidence,
            ..
        } = self;
        files::pretty(
            &json!({"severity": severity, "file": file, "line_start": line_start, "line_end": line_end, "title": title, "body": body, "evidence": evidence}),
        )
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// What every part of one change is tried with.
pub struct Review<'a> {
    pub ask: Ask<'a>,
    pub lenses: &'a [Lens],
    /// What the change is meant to do, each with a name for it.
    pub background: &'a [(&'static str, String)],
}

#[derive(Default)]
pub struct Record {
    pub findings: Vec<Finding>,
    pub rounds: usize,
    pub calls: usize,
    pub hit_a_bound: bool,
}

impl Record {
    /// Returns the finding's position if it is new. If not, the graver severity counts.
    fn add(&mut self, finding: Finding) -> Option<usize> {
        if let Some(known) = self
            .findings
            .iter_mut()
            .find(|known| known.key() == finding.key())
        {
            known.severity = known.severity.max(finding.severity);
            return None;
        }
        self.findings.push(finding);
        Some(self.findings.len() - 1)
    }
}

impl Review<'_> {
    /// Adds one part of the diff to `record`. The bounds are each part's own.
    pub fn try_part(&self, diff: &str, record: &mut Record) -> Result<()> {
        let mut calls_left = MOST_VERIFICATIONS + MOST_ROUNDS * self.lenses.len();
        let mut dry_rounds = 0;
        for _ in 0..MOST_ROUNDS {
            if dry_rounds >= DRY_ROUNDS || calls_left < self.lenses.len() {
                break;
            }
            let left = calls_left - self.lenses.len();
            let (mut charges, has_failure) = self.accuse(diff, record)?;
            let is_over_budget = charges.len() > left;
            charges.truncate(left);
            self.verify(diff, &charges, record)?;
            calls_left = left - charges.len();
            record.rounds += 1;
            record.calls += self.lenses.len() + charges.len();
            // A refuted finding leaves a round dry, or rewording one would use up the rounds.
            let is_dry = !has_failure
                && !is_over_budget
                && charges
                    .iter()
                    .all(|&charge| !record.findings[charge].stands());
            dry_rounds = if is_dry { dry_rounds + 1 } else { 0 };
        }
        record.hit_a_bound |= dry_rounds < DRY_ROUNDS;
        Ok(())
    }

    fn question(&self, task: &str, diff: &str) -> Question {
        let question = self.background.iter().fold(
            Question::new(Tier::Frontier, task),
            |question, (name, text)| question.about(name, text),
        );
        question.about("diff", diff).reading()
    }

    /// Returns the positions of the new findings, and whether a lens has newly failed.
    fn accuse(&self, diff: &str, record: &mut Record) -> Result<(Vec<usize>, bool)> {
        let known = record
            .findings
            .iter()
            .filter(|finding| !finding.file.is_empty());
        let known: String = known
            .map(|finding| {
                format!(
                    "{}:{}: {}\n",
                    finding.file, finding.line_start, finding.title
                )
            })
            .collect();
        let question = |lens: &Lens| {
            let question = self.question(&lens.task, diff);
            let question = lens.charter.iter().fold(question, |question, charter| {
                question.about("charter", charter)
            });
            if known.is_empty() {
                question
            } else {
                question.about("already-reported", &known)
            }
        };
        let answers = (self.ask)(&self.lenses.iter().map(question).collect::<Vec<_>>())?;
        let (mut charges, mut has_failure) = (Vec::new(), false);
        for (lens, answer) in self.lenses.iter().zip(answers) {
            match answer.and_then(|answer| findings_in(&lens.name, &answer)) {
                Ok(findings) => charges.extend(
                    findings
                        .into_iter()
                        .filter_map(|finding| record.add(finding)),
                ),
                Err(error) => {
                    has_failure |= record
                        .add(Finding::of_failure(&lens.name, &error))
                        .is_some()
                }
            }
        }
        // If the budget runs out, the gravest have been heard.
        charges.sort_by_key(|&charge| std::cmp::Reverse(record.findings[charge].severity));
        Ok((charges, has_failure))
    }

    fn verify(&self, diff: &str, charges: &[usize], record: &mut Record) -> Result<()> {
        let task = prompts::subagent("prosecutor-verifier");
        let question = |&charge: &usize| {
            self.question(task, diff)
                .about("finding", &record.findings[charge].charge())
        };
        let answers = (self.ask)(&charges.iter().map(question).collect::<Vec<_>>())?;
        for (&charge, answer) in charges.iter().zip(answers) {
            let finding = &mut record.findings[charge];
            let vote = answer
                .and_then(|answer| answer::parse::<Value>(&answer))
                .ok()
                .filter(Value::is_object);
            finding.verifier = vote.and_then(|vote| Vote::deserialize(vote).ok());
            finding.status = match &finding.verifier {
                Some(vote) if vote.real => Status::Confirmed,
                Some(_) => Status::Refuted,
                None => Status::Unverified,
            };
        }
        Ok(())
    }
}

fn findings_in(lens: &str, answer: &str) -> Result<Vec<Finding>> {
    let json: Value = answer::parse(answer)?;
    let list = json.as_array().or(json["findings"].as_array());
    let list = list.ok_or_else(|| {
        Error::new("the model's answer is of no use: it is not a list of findings")
    })?;
    list.iter()
        .map(|fields| Finding::read(lens, fields))
        .collect()
}
