//! Lenses accuse, and verifiers try to disprove.
//!
//! It fails closed. An answer that cannot be used is itself a finding that stands.

use adlc_base::{Result, files};
use adlc_lifecycle::prompts;
use serde::Deserialize;
use serde_json::Value;

use super::diff::Diff;
use super::finding::{Finding, Status, Vote};
use super::lenses::Lens;
use crate::model::{Live, Model, Pause, Question, Tier, answer};

/// Up to so many changed lines, one reviewer takes all the lenses, and there are four calls at most.
const SMALL: usize = 40;
/// How many rounds and how many verifying calls in each, for a small change and for a part of a larger one.
const SMALL_BOUNDS: (usize, usize) = (1, 3);
const LARGE_BOUNDS: (usize, usize) = (2, 10);
const BY_HAND: &str = r#"No verifier follows you, so check each finding yourself before you give it. Give the list as {"findings": [...], "fixed": []}. If there is a block tagged `open-findings`, `fixed` has the number of each one that the diff shows to be gone."#;

pub struct Hearing<'a> {
    pub lenses: &'a [Lens],
    /// What the change is meant to do, and what is known of it, each with a name.
    pub brief: &'a [(&'static str, String)],
    pub diff: &'a Diff,
    /// An earlier review has seen the rest of the change.
    pub is_sequel: bool,
    pub findings: Vec<Finding>,
    /// The keys of those that a person has waived.
    pub waived: &'a [String],
    pub rounds: usize,
    pub calls: usize,
}

impl Hearing<'_> {
    pub fn hold(&mut self, model: &Model) -> Result<(), Pause> {
        let joined = [Lens::joined(self.lenses)];
        let parts: Vec<String> = (0..self.diff.parts.len())
            .map(|index| self.part(index))
            .collect();
        let Model::Live(live) = model else {
            return self.by_hand(model, &joined[0], &parts);
        };
        let is_small = parts.len() == 1 && self.diff.size <= SMALL;
        let (lenses, (rounds, verifiers)) = if is_small {
            (&joined[..], SMALL_BOUNDS)
        } else {
            (self.lenses, LARGE_BOUNDS)
        };
        let mut earlier = self.due_again();
        for (index, part) in parts.iter().enumerate() {
            // An earlier finding is heard beside the last part that has its file, or else the very last.
            let comes_later = |charge: &usize| {
                parts[index + 1..]
                    .iter()
                    .any(|later| later.contains(&self.findings[*charge].file))
            };
            let is_here = |charge: &mut usize| {
                !comes_later(charge)
                    && (index + 1 == parts.len() || part.contains(&self.findings[*charge].file))
            };
            let mut again: Vec<usize> = earlier.extract_if(.., is_here).collect();
            for _ in 0..rounds {
                let new = self.accuse(live, lenses, part)?;
                self.verify(
                    live,
                    part,
                    &[&new[..], &std::mem::take(&mut again)].concat(),
                    verifiers,
                )?;
                self.rounds += 1;
                // Where one fault was found, there may be another.
                if new.iter().all(|&charge| !self.findings[charge].stands()) {
                    break;
                }
            }
        }
        Ok(())
    }

    fn part(&self, index: usize) -> String {
        let (mut heading, count) = (String::new(), self.diff.parts.len());
        if self.is_sequel {
            heading +=
                "This is only what has changed since an earlier review, shown against the base.\n";
        }
        if count > 1 {
            heading += &format!(
                "This is part {} of {count}. Others review the rest.\n",
                index + 1
            );
        }
        heading + &self.diff.parts[index]
    }

    /// The earlier findings that the new work may have fixed, or that were never verified.
    fn due_again(&self) -> Vec<usize> {
        let has_code = self
            .diff
            .files
            .iter()
            .any(|file| !adlc_lifecycle::proof::Work::is_prose(file));
        let is_due = |finding: &Finding| {
            finding.status == Status::Unverified
                || self.is_sequel && (has_code || self.diff.files.contains(&finding.file))
        };
        (0..self.findings.len())
            .filter(|&index| {
                is_due(&self.findings[index]) && !self.waived.contains(&self.findings[index].key)
            })
            .collect()
    }

    fn question(&self, task: &str, diff: &str) -> Question {
        let question = self.brief.iter().fold(
            Question::new(Tier::Frontier, task),
            |question, (name, text)| question.about(name, text),
        );
        question.about("diff", diff).reading()
    }

    /// The findings so far, but for `others`, each with its number.
    fn listed(&self, others: &[usize]) -> String {
        let known = self.findings.iter().enumerate().filter(|(index, finding)| {
            !finding.is_failure && finding.status != Status::Fixed && !others.contains(index)
        });
        known
            .map(|(index, finding)| format!("{}. {}\n", index + 1, finding.headline()))
            .collect()
    }

    fn accusation(&self, lens: &Lens, task: &str, diff: &str) -> Question {
        let question = lens
            .charters
            .iter()
            .fold(self.question(task, diff), |question, charter| {
                question.about("charter", charter)
            });
        match self.listed(&[]) {
            known if known.is_empty() => question,
            known => question.about("already-reported", &known),
        }
    }

    /// Adds one reviewer's findings, and returns the positions of those that are new.
    fn add(&mut self, findings: Vec<Finding>) -> Vec<usize> {
        // What one reviewer reports apart is apart, even on one line.
        let (others, mut taken) = (self.findings.len(), Vec::new());
        for finding in findings {
            let is_open = |index: &usize| self.findings[*index].status != Status::Fixed;
            let repeated = (0..self.findings.len()).filter(is_open).find(|&index| {
                self.findings[index].is_repeated_by(&finding)
                    && (index < others || self.findings[index].title == finding.title)
            });
            let is_its_place = |index: &usize| {
                let known = &self.findings[*index];
                // A waiver is for what the person read, and for nothing graver.
                let is_graver =
                    self.waived.contains(&known.key) && finding.severity > known.severity;
                known.stands()
                    && !is_graver
                    && !taken.contains(index)
                    && known.shares_place_with(&finding)
            };
            match repeated.or_else(|| (0..others).find(is_its_place)) {
                Some(index) => {
                    self.findings[index].absorb(&finding);
                    taken.push(index);
                }
                None => self.findings.push(finding),
            }
        }
        (others..self.findings.len()).collect()
    }

    fn accuse(&mut self, live: &Live, lenses: &[Lens], diff: &str) -> Result<Vec<usize>> {
        let answers = live.ask_all(
            &lenses
                .iter()
                .map(|lens| self.accusation(lens, &lens.task, diff))
                .collect::<Vec<_>>(),
        )?;
        self.calls += answers.len();
        let mut charges = Vec::new();
        for (lens, answer) in lenses.iter().zip(answers) {
            let findings =
                answer.and_then(|answer| Finding::all_in(&lens.name, &answer::parse(&answer)?));
            match findings {
                Ok(findings) => charges.extend(self.add(findings)),
                Err(error) => self.findings.push(Finding::of_failure(&lens.name, &error)),
            }
        }
        Ok(charges)
    }

    /// Each charge has a verifier to itself, as long as there are `most` or fewer.
    fn verify(&mut self, live: &Live, diff: &str, charges: &[usize], most: usize) -> Result<()> {
        let batches: Vec<&[usize]> = charges
            .chunks(charges.len().div_ceil(most).max(1))
            .collect();
        let question = |batch: &&[usize]| {
            let charges: String = batch
                .iter()
                .map(|&charge| files::pretty(&self.findings[charge].charge(charge + 1)))
                .collect();
            let question = self
                .question(prompts::subagent("prosecutor-verifier"), diff)
                .about("finding", &charges);
            match self.listed(batch) {
                others if others.is_empty() => question,
                others => question.about("other-findings", &others),
            }
        };
        let answers = live.ask_all(&batches.iter().map(question).collect::<Vec<_>>())?;
        self.calls += answers.len();
        for (batch, answer) in batches.into_iter().zip(answers) {
            let votes = match answer.and_then(|answer| answer::parse(&answer)) {
                Ok(Value::Array(votes)) => votes,
                Ok(vote) => vec![vote],
                Err(_) => Vec::new(),
            };
            let votes: Vec<Vote> = votes
                .iter()
                .filter(|vote| vote.is_object())
                .filter_map(|vote| Vote::deserialize(vote).ok())
                .collect();
            for &charge in batch {
                // A vote that names none of several clears none.
                let is_its = |vote: &&Vote| {
                    vote.number == charge + 1
                        || vote.number.is_null() && (batch.len() == 1 || vote.real)
                };
                if let Some(vote) = votes.iter().find(is_its) {
                    self.count(charge, vote.clone());
                }
            }
        }
        Ok(())
    }

    fn count(&mut self, charge: usize, vote: Vote) {
        let twin = vote
            .same_as
            .as_u64()
            .and_then(|number| (number as usize).checked_sub(1))
            .filter(|twin| *twin < charge);
        let twin = twin.filter(|&twin| {
            self.findings[twin].stands() && !self.waived.contains(&self.findings[twin].key)
        });
        let finding = self.findings[charge].clone();
        let status = match twin {
            Some(twin) if vote.real && !finding.is_earlier => {
                self.findings[twin].absorb(&finding);
                self.findings[twin].status = Status::Confirmed;
                self.findings[charge].key.clear();
                Status::Refuted
            }
            _ if vote.real => Status::Confirmed,
            _ if finding.status != Status::Confirmed => Status::Refuted,
            // A second opinion on the same code is no fix.
            _ if self
                .diff
                .files
                .iter()
                .any(|file| *file == finding.file || vote.fixed_in == *file) =>
            {
                Status::Fixed
            }
            _ => return,
        };
        (self.findings[charge].status, self.findings[charge].verifier) = (status, Some(vote));
    }

    /// One prompt for each part, whose answer is the last word.
    fn by_hand(&mut self, model: &Model, lens: &Lens, parts: &[String]) -> Result<(), Pause> {
        let open = self.due_again();
        let charges: String = open
            .iter()
            .map(|&charge| files::pretty(&self.findings[charge].charge(charge + 1)))
            .collect();
        let question = |part: &String| {
            let question = self.accusation(lens, &format!("{}\n{BY_HAND}", lens.task), part);
            if open.is_empty() {
                question
            } else {
                question.about("open-findings", &charges)
            }
        };
        for answer in model.ask_each::<Value>(parts.iter().map(question).collect())? {
            for &charge in open.iter().filter(|&&charge| {
                answer["fixed"]
                    .as_array()
                    .is_some_and(|fixed| fixed.contains(&(charge + 1).into()))
            }) {
                self.findings[charge].status = Status::Fixed;
            }
            for charge in self.add(Finding::all_in(&lens.name, &answer)?) {
                self.findings[charge].status = Status::Confirmed;
            }
            (self.rounds, self.calls) = (1, self.calls + 1);
        }
        Ok(())
    }
}
