//! A ticket's file of evidence, which has one record on each line.
//!
//! A record is sealed with a hash. That needs no key, so it stops no forger, as CI's replay does. It tells what adlc
//! wrote from what was typed.

use adlc_base::files::{self, FileLock};
use adlc_base::{Error, Result, Workspace, limits, text};
use serde::Deserialize;
use serde_json::{Value, json};

use super::record::{Check, Decision, Fact, Freeze, Outcome, Problem, digest};
use crate::canonical;
use crate::stamps::{now, slug};

pub const FOLDER: &str = ".adlc/evidence";
/// Two clones that add to one log both keep their lines.
const ATTRIBUTES: &str = "*.jsonl merge=union\n";

/// The file of a ticket's log, from the project's root.
pub fn file(id: &str) -> String {
    match slug(id, 60, "ticket") {
        name if name == id => format!("{FOLDER}/{name}.jsonl"),
        name => format!("{FOLDER}/{name}--{:.8}.jsonl", digest(id)),
    }
}

pub fn is_file(path: &str) -> bool {
    path.strip_prefix(FOLDER)
        .is_some_and(|name| name.starts_with('/') && name.ends_with(".jsonl"))
}

#[derive(Debug, Clone, Deserialize)]
pub struct Record {
    pub ticket: String,
    pub at: String,
    #[serde(flatten)]
    pub fact: Fact,
    pub seal: String,
    #[serde(skip)]
    line: String,
}

#[derive(Debug, Clone, Default)]
pub struct Log {
    /// The oldest is first.
    pub records: Vec<Record>,
    /// The lines that adlc did not write as they are. They count for nothing.
    pub foreign: Vec<String>,
}

fn seal(record: &Value) -> String {
    digest(&format!("adlc:evidence:v1\0{}", canonical::sorted(record)))
}

impl Log {
    pub fn parse(text: &str) -> Result<Self> {
        let mut log = Self::default();
        let is_conflict_marker = |line: &str| line.starts_with(['<', '=', '>', '|']);
        for line in text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !is_conflict_marker(line))
        {
            let mut fields: Value = text::parse_json(line).unwrap_or_default();
            if let Some(version @ 2..) = fields["version"].as_u64() {
                return Err(Error::too_new(FOLDER, version as u32));
            }
            let record = Record::deserialize(&fields).ok();
            fields.as_object_mut().map(|fields| fields.remove("seal"));
            match record.filter(|record| record.seal == seal(&fields)) {
                Some(record) if log.records.iter().any(|known| known.seal == record.seal) => {}
                Some(record) => log.records.push(Record {
                    line: line.into(),
                    ..record
                }),
                None => log.foreign.push(line.into()),
            }
        }
        log.records.sort_by(|a, b| a.at.cmp(&b.at));
        Ok(log)
    }

    /// The same, where only the records of the ticket `id` count.
    pub fn of_ticket(id: &str, text: Option<String>) -> Result<Self> {
        let mut log = Self::parse(&text.unwrap_or_default())?;
        let others = log.records.extract_if(.., |record| record.ticket != id);
        log.foreign.extend(others.map(|record| record.line));
        Ok(log)
    }

    pub fn read(project: &Workspace, id: &str, file: &std::path::Path) -> Result<Self> {
        let text =
            text::read(file, &limits::TICKETS).map_err(|error| error.within(project.show(file)))?;
        Self::of_ticket(id, text)
    }

    /// Adds to the log in `file`, as it is by now, and returns it.
    pub fn append(
        project: &Workspace,
        id: &str,
        file: &std::path::Path,
        fact: Fact,
    ) -> Result<Self> {
        let _lock = FileLock::take(&project.lasting_state().join("evidence.lock"))?;
        let mut log = Self::read(project, id, file)?;
        log.add(id, fact);
        let attributes = file.with_file_name(".gitattributes");
        if !attributes.exists() {
            files::replace(&attributes, ATTRIBUTES)?;
        }
        let lines = log
            .foreign
            .iter()
            .chain(log.records.iter().map(|record| &record.line));
        files::replace(
            file,
            lines.flat_map(|line| [line, "\n"]).collect::<String>(),
        )?;
        Ok(log)
    }

    /// A check's outcome takes the place of its last one, whose problems keep their numbers.
    pub fn add(&mut self, id: &str, mut fact: Fact) {
        if let Fact::Check(outcome) = &mut fact {
            outcome.last_number = self
                .outcomes()
                .map(|old| old.last_number)
                .max()
                .unwrap_or(0);
            for problem in outcome
                .problems
                .iter_mut()
                .filter(|problem| problem.key.is_some())
            {
                let known = self.problems().find(|old| old.key == problem.key);
                problem.number = known.and_then(|old| old.number).or_else(|| {
                    outcome.last_number += 1;
                    Some(outcome.last_number)
                });
            }
            outcome
                .check
                .into_iter()
                .for_each(|check| self.forget(check));
        }
        // A record comes after those that it has seen, even where another machine's clock is ahead.
        let at = self
            .records
            .last()
            .map(|last| last.at.clone())
            .unwrap_or_default()
            .max(now());
        let mut fields = json!({"version": 1, "ticket": id, "at": at});
        if let (Some(fields), Value::Object(own)) = (fields.as_object_mut(), json!(fact)) {
            fields.extend(own);
        }
        let seal = seal(&fields);
        fields["seal"] = seal.clone().into();
        self.records.push(Record {
            ticket: id.into(),
            at,
            fact,
            seal,
            line: fields.to_string(),
        });
    }

    pub fn forget(&mut self, check: Check) {
        self.records
            .retain(|record| !matches!(&record.fact, Fact::Check(old) if old.check == Some(check)));
    }

    pub fn facts(&self) -> impl DoubleEndedIterator<Item = &Fact> {
        self.records.iter().map(|record| &record.fact)
    }

    pub fn freezes(&self) -> impl DoubleEndedIterator<Item = &Freeze> {
        self.facts().filter_map(|fact| match fact {
            Fact::Freeze(freeze) => Some(freeze),
            _ => None,
        })
    }

    pub fn freeze(&self) -> Option<&Freeze> {
        self.freezes().next_back()
    }

    fn outcomes(&self) -> impl DoubleEndedIterator<Item = &Outcome> {
        self.facts().filter_map(|fact| match fact {
            Fact::Check(outcome) => Some(outcome),
            _ => None,
        })
    }

    pub fn outcome(&self, check: Check) -> Option<&Outcome> {
        self.outcomes()
            .rfind(|outcome| outcome.check == Some(check))
    }

    pub fn waivers(&self) -> impl Iterator<Item = (&Problem, &Decision)> {
        self.facts().filter_map(|fact| match fact {
            Fact::Waive { problem, decision } => Some((problem, decision)),
            _ => None,
        })
    }

    /// Those of the newest runs, and then those that were waived.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        let found = self.outcomes().rev().flat_map(|outcome| &outcome.problems);
        found.chain(self.waivers().map(|(problem, _)| problem))
    }

    pub fn is_waived(&self, problem: &Problem) -> bool {
        problem.key.is_some() && self.waivers().any(|(waived, _)| waived.key == problem.key)
    }

    pub fn blocks(&self, problem: &Problem) -> bool {
        !problem.minor && !self.is_waived(problem)
    }

    /// The digest of the change that was last accepted, and by whom.
    pub fn acceptance(&self) -> Option<(&str, &Decision)> {
        self.facts().rev().find_map(|fact| match fact {
            Fact::Accept { change, decision } => Some((change.as_str(), decision)),
            _ => None,
        })
    }

    /// Whether an agent may make `later` of this: no freeze is lost, and people's decisions are the same.
    pub fn may_become(&self, later: &Self) -> bool {
        let has =
            |log: &Self, record: &Record| log.records.iter().any(|own| own.seal == record.seal);
        let mut lasting = self
            .records
            .iter()
            .filter(|record| !matches!(record.fact, Fact::Check(_)));
        let mut decided = later
            .records
            .iter()
            .filter(|record| record.fact.decision().is_some());
        lasting.all(|record| has(later, record))
            && decided.all(|record| has(self, record))
            && later.foreign.iter().all(|line| self.foreign.contains(line))
    }
}
