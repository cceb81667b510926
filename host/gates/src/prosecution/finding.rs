//! One thing that a reviewer holds against a change.

use std::collections::BTreeSet;

use adlc_base::{Error, Result, text};
use adlc_lifecycle::findings;
use adlc_lifecycle::proof::{Problem, Severity, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lenses::ALL_LENSES;
use crate::cluster;

/// How far apart two reviewers may place one fault.
const NEAR_LINES: u64 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Confirmed,
    Unverified,
    Refuted,
    /// It was confirmed, and a later review has seen it gone.
    Fixed,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finding {
    /// What it is known by from one review to the next.
    pub key: String,
    pub severity: Severity,
    /// Empty where no file is at fault.
    pub file: String,
    pub line_start: u64,
    pub line_end: u64,
    pub title: String,
    /// What other reviewers called it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    pub body: String,
    pub evidence: String,
    pub recommendation: String,
    pub lens: String,
    pub status: Status,
    pub verifier: Option<Vote>,
    /// It says that a review did not run, and is not remembered.
    #[serde(skip)]
    pub is_failure: bool,
    /// An earlier review made it.
    #[serde(skip)]
    pub is_earlier: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Vote {
    pub real: bool,
    #[serde(default)]
    pub reason: Value,
    #[serde(default)]
    repro: Value,
    #[serde(default, skip_serializing)]
    pub number: Value,
    #[serde(default, skip_serializing)]
    pub same_as: Value,
    #[serde(default, skip_serializing)]
    pub fixed_in: Value,
}

impl Finding {
    /// Reads a reviewer's answer.
    pub fn all_in(lens: &str, answer: &Value) -> Result<Vec<Self>> {
        let list = answer.as_array().or(answer["findings"].as_array());
        let list = list.ok_or_else(|| {
            Error::new("the model's answer is of no use: it is not a list of findings")
        })?;
        list.iter().map(|fields| Self::read(lens, fields)).collect()
    }

    fn read(lens: &str, fields: &Value) -> Result<Self> {
        let text = |key: &str| fields[key].as_str().unwrap_or_default().trim().to_owned();
        let line = |key: &str| fields[key].as_u64().or_else(|| text(key).parse().ok());
        if text("title").is_empty() {
            return Err(Error::new(
                "the model's answer is of no use: a finding has no `title`",
            ));
        }
        Ok(Self {
            key: digest(&format!(
                "{} {:?} {}",
                text("file"),
                line("line_start"),
                text("title")
            )),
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
            lens: fields["lens"]
                .as_str()
                .filter(|_| lens == ALL_LENSES)
                .unwrap_or(lens)
                .into(),
            also: Vec::new(),
            is_failure: false,
            is_earlier: false,
            status: Status::Unverified,
            verifier: None,
        })
    }

    pub fn of_failure(lens: &str, error: &Error) -> Self {
        let fields =
            json!({"title": format!("The {lens} review did not run"), "evidence": error.in_full()});
        Self {
            is_failure: true,
            ..Self::read(lens, &fields).expect("it has a title")
        }
    }

    pub fn stands(&self) -> bool {
        matches!(self.status, Status::Confirmed | Status::Unverified)
    }

    fn is_near(&self, other: &Self) -> bool {
        self.line_start.abs_diff(other.line_start) <= NEAR_LINES
    }

    fn quotes_as(&self, other: &Self) -> bool {
        !self.evidence.is_empty()
            && self
                .evidence
                .split_whitespace()
                .eq(other.evidence.split_whitespace())
    }

    /// Whether `other` says the same in much the same words. Lines may have moved since an earlier review.
    pub fn is_repeated_by(&self, other: &Self) -> bool {
        let theirs = BTreeSet::from_iter(cluster::words(&other.title));
        let is_alike = |title: &String| {
            let ours = BTreeSet::from_iter(cluster::words(title));
            let is_reworded = ours.len() > 2
                && ours.intersection(&theirs).count() * 2 > ours.union(&theirs).count();
            is_reworded
                || text::excerpt(title, 600).eq_ignore_ascii_case(&text::excerpt(&other.title, 600))
        };
        self.file == other.file
            && (self.is_near(other) || self.is_earlier && self.quotes_as(other))
            && [&self.title].into_iter().chain(&self.also).any(is_alike)
    }

    /// Whether `other` points at the same code, whatever it calls the fault.
    pub fn shares_place_with(&self, other: &Self) -> bool {
        let has_same_lines = self.line_start > 0
            && self.line_start <= other.line_end.max(other.line_start)
            && other.line_start <= self.line_end.max(self.line_start);
        let has_same_evidence = self.quotes_as(other);
        !self.file.is_empty()
            && self.file == other.file
            && (self.is_near(other) && (has_same_lines || has_same_evidence)
                || self.is_earlier && has_same_evidence)
    }

    /// Takes in another report of the same fault. Its title is kept, in case it was not quite the same.
    pub fn absorb(&mut self, other: &Self) {
        self.severity = self.severity.max(other.severity);
        if !self.is_repeated_by(other) {
            self.also.push(other.title.clone());
        }
    }

    /// What a verifier is shown.
    pub fn charge(&self, number: usize) -> Value {
        let Self {
            severity,
            file,
            line_start,
            line_end,
            title,
            also,
            body,
            evidence,
            is_earlier,
            ..
        } = self;
        json!({
            "number": number, "severity": severity, "file": file, "line_start": line_start, "line_end": line_end, "title": title, "also_called": also,
            "body": body, "evidence": evidence, "from_an_earlier_review": is_earlier,
        })
    }

    pub fn headline(&self) -> String {
        let place = if self.file.is_empty() {
            String::new()
        } else {
            format!("{}:{}: ", text::excerpt(&self.file, 300), self.line_start)
        };
        format!("{place}{}", text::excerpt(&self.title, 300))
    }

    /// As it may be committed: short, and with nothing like a secret.
    pub fn fit(&self) -> Self {
        let [title, body, evidence, recommendation] = [
            &self.title,
            &self.body,
            &self.evidence,
            &self.recommendation,
        ]
        .map(|text| findings::fit(text));
        let also = self.also.iter().map(|title| findings::fit(title)).collect();
        Self {
            title,
            body,
            evidence,
            recommendation,
            also,
            verifier: None,
            ..self.clone()
        }
    }

    /// `least` is the severity from which a finding blocks.
    pub fn problem(&self, least: Severity) -> Problem {
        let status = if self.status == Status::Confirmed {
            "confirmed"
        } else {
            "unverified"
        };
        let reason = self
            .verifier
            .as_ref()
            .and_then(|vote| vote.reason.as_str())
            .unwrap_or_default();
        let parts = [
            ("Also called", &*self.also.join("; ")),
            ("Why", &self.body),
            ("Evidence", &self.evidence),
            ("Verifier", reason),
            ("Fix", &self.recommendation),
        ];
        let lines = parts
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(label, text)| format!("{label}: {}", text::excerpt(text, 2000)));
        Problem {
            text: format!(
                "{} [{}, {}, {status}]",
                self.headline(),
                self.severity,
                text::excerpt(&self.lens, 40)
            ),
            detail: lines.collect::<Vec<_>>().join("\n"),
            key: (!self.is_failure).then(|| self.key.clone()),
            number: None,
            minor: self.severity < least && !self.is_failure,
        }
    }
}
