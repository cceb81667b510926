//! Where a ticket stands: what it owes, and the next step.

use std::fmt;
use std::path::PathBuf;

use adlc_base::{Error, Result, Workspace, err, text};
use clap::ValueEnum;
use serde::Serialize;

use super::log::{self, Log};
use super::record::{Check, Fact, Outcome, digest};
use super::settings::Settings;
use super::work::{Content, Work};
use crate::config;
use crate::git::Git;
use crate::glob::Glob;
use crate::ticket::{self, FLAT, SHARDED, Store, Ticket, shards};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    /// It has run, and what it was about has changed.
    Stale,
    Owed,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Blocked,
    Open,
    Started,
    Frozen,
    Failing,
    /// Nothing is owed.
    Checked,
    Accepted,
    /// The main branch has it as completed.
    Merged,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Actor {
    Anyone,
    Person,
}

#[derive(Debug, Clone, Serialize)]
pub struct Step {
    pub who: Actor,
    pub command: String,
    /// What comes before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<String>,
}

impl Step {
    pub fn new(who: Actor, command: impl Into<String>) -> Self {
        Self {
            who,
            command: command.into(),
            first: None,
        }
    }

    fn after(first: impl Into<String>, command: &str) -> Self {
        Self {
            first: Some(first.into()),
            ..Self::new(Actor::Anyone, command)
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(first) = &self.first {
            write!(f, "{first}, then ")?;
        }
        let who = if self.who == Actor::Person {
            "a person runs"
        } else {
            "run"
        };
        write!(f, "{who} `{}`", self.command)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A ticket, its change and its evidence.
pub struct Proof<'a> {
    pub ticket: Ticket,
    pub work: Work<'a>,
    pub log: Log,
    pub settings: Settings,
    /// Where the log is. A replay records in none.
    pub file: Option<PathBuf>,
}

impl<'a> Proof<'a> {
    /// A branch owes what its base requires too, as CI will go by that.
    pub fn of(mut work: Work<'a>, ticket: Ticket) -> Result<Self> {
        let mut settings = Settings::parse(work.read(config::FILE)?)?;
        if work
            .edits
            .get(config::FILE)
            .is_some_and(|edit| edit.before.is_some())
            && let Ok(base) = Settings::parse(Git(work.project).read(&work.base, config::FILE)?)
        {
            settings.also_require(&base);
        }
        if let Some(results) = settings.results.as_deref().and_then(Glob::new) {
            work.leave_out(|path| path.ends_with(".xml") && results.matches(path));
        }
        let file = log::file(ticket.id());
        let log = Log::of_ticket(ticket.id(), work.read(&file)?)?;
        Ok(Self {
            file: Some(work.project.root.join(file)),
            log,
            ticket,
            work,
            settings,
        })
    }

    /// That of the ticket that is named, or else is active, or else is this branch's.
    pub fn here(project: &'a Workspace, base: Option<&str>, id: Option<&str>) -> Result<Self> {
        let (store, work) = (Store::require(project, None)?, Work::here(project, base)?);
        let active = ticket::active_id(project)?.and_then(|id| store.ticket(&id).cloned());
        let ticket = match id {
            Some(id) => Some(store.require_ticket(id)?),
            None if active.as_ref().is_some_and(|ticket| !ticket.is_completed()) => active,
            None => Self::tickets_in(&work)?.pop(),
        };
        let ticket = ticket.ok_or_else(|| {
            Error::new("no ticket is under way here").hint("run `adlc start TITLE`")
        })?;
        Self::of(work, ticket)
    }

    /// The tickets to whose logs a change adds, the latest to be started last.
    pub fn tickets_in(work: &Work) -> Result<Vec<Ticket>> {
        let mut tickets = Vec::new();
        for file in &work.logs {
            let log = Log::parse(&work.read(file)?.unwrap_or_default())?;
            let first = log
                .records
                .iter()
                .find(|record| log::file(&record.ticket) == *file);
            let first = first.ok_or_else(|| {
                err!("{file} has no record that adlc wrote")
                    .hint("restore it from git")
                    .refused()
            })?;
            let id = &first.ticket;
            let ticket = match &work.head {
                Some(commit) => Self::ticket_at(work, commit, id)?,
                None => {
                    Store::load(work.project, None)?.and_then(|store| store.ticket(id).cloned())
                }
            };
            let missing = || {
                err!("{file} is the evidence of ticket {id}, which is missing")
                    .hint("restore the ticket, or delete that file")
                    .refused()
            };
            tickets.push((first.at.clone(), ticket.ok_or_else(missing)?));
        }
        tickets.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(tickets.into_iter().map(|(_, ticket)| ticket).collect())
    }

    /// A ticket as one of the repository's commits has it.
    pub fn ticket_at(work: &Work, commit: &str, id: &str) -> Result<Option<Ticket>> {
        let (git, name) = (Git(work.project), shards::file_name(id));
        if let Some(json) = git.read(commit, &format!("{SHARDED}/{name}"))? {
            return shards::ticket(&name, Some(json.as_bytes())).map(Some);
        }
        let store = git
            .read(commit, FLAT)?
            .map(|json| Store::of_file(&json))
            .transpose()?;
        Ok(store.and_then(|store| store.ticket(id).cloned()))
    }

    /// That of `ticket` if it has a log. Other work gets a log that stays in this work tree, so that reviews remember.
    pub fn of_any(work: Work<'a>, ticket: Option<Ticket>) -> Result<Self> {
        let project = work.project;
        let ticket = match ticket.or(Self::tickets_in(&work)?.pop()) {
            Some(ticket) => ticket,
            None => {
                let name = Git(project).branch().unwrap_or("HEAD".into());
                Ticket::new(serde_json::json!({"id": name, "title": name}))?
            }
        };
        let mut proof = Self::of(work, ticket)?;
        let tracked = log::file(proof.ticket.id());
        let file = match project.root.join(&tracked).exists() {
            true => project.root.join(tracked),
            false => project
                .lasting_state()
                .join(tracked.trim_start_matches(".adlc/")),
        };
        proof.log = Log::read(project, proof.ticket.id(), &file)?;
        proof.file = Some(file);
        Ok(proof)
    }

    /// Whether it goes by `adlc check`, and not by what the ledger is told.
    pub fn is_started(&self) -> bool {
        self.log
            .facts()
            .any(|fact| matches!(fact, Fact::Start | Fact::Freeze(_)))
    }

    /// Whether its log is one that travels with the branch.
    pub fn is_tracked(&self) -> bool {
        self.file
            .as_ref()
            .is_some_and(|file| file.starts_with(self.work.project.root.join(log::FOLDER)))
    }

    pub fn record(&mut self, fact: Fact) -> Result<()> {
        let (project, id) = (self.work.project, self.ticket.id());
        match &self.file {
            Some(file) => self.log = Log::append(project, id, file, fact)?,
            None => self.log.add(id, fact),
        }
        Ok(())
    }

    /// Records a run of `check` on the change as it is, unless the log has just that.
    pub fn observe(&mut self, check: Check, outcome: Outcome) -> Result<()> {
        let outcome = Outcome {
            check: Some(check),
            inputs: self.inputs(check),
            ..outcome
        };
        let is_same = self.log.outcome(check).is_some_and(|old| {
            let texts = |outcome: &Outcome| {
                Vec::from_iter(
                    outcome
                        .problems
                        .iter()
                        .map(|problem| (problem.text.clone(), problem.minor)),
                )
            };
            (&old.inputs, &old.summary, &old.notes, &old.memory)
                == (
                    &outcome.inputs,
                    &outcome.summary,
                    &outcome.notes,
                    &outcome.memory,
                )
                && texts(old) == texts(&outcome)
        });
        if is_same {
            Ok(())
        } else {
            self.record(Fact::Check(outcome))
        }
    }

    /// From the freeze on, the ticket's own word no longer counts for this and for the scope.
    pub fn is_fix(&self) -> bool {
        self.log
            .freeze()
            .map_or(self.ticket.is_fix(), |freeze| freeze.fix)
    }

    pub fn scope(&self) -> Vec<Glob> {
        self.log
            .freeze()
            .map_or_else(|| self.ticket.scope(), |freeze| freeze.scope.clone())
    }

    pub fn spec_file(&self) -> String {
        format!(
            ".adlc/specs/{}.md",
            self.ticket.id().replace(['/', '\\'], "-")
        )
    }

    pub fn spec(&self) -> Result<Option<Content>> {
        Ok(self
            .work
            .read(&self.spec_file())?
            .map(|spec| Content::of(spec.as_bytes())))
    }

    /// Whether a person has approved the spec as it is.
    pub fn is_approved(&self) -> bool {
        let hash = self.spec().ok().flatten().map(|spec| spec.hash);
        self.log
            .facts()
            .any(|fact| matches!(fact, Fact::Approve { spec, .. } if Some(spec) == hash.as_ref()))
    }

    /// Whether the base has all of it. Its evidence is then of a change that is no longer to be told from the rest.
    pub fn is_merged(&self) -> bool {
        self.ticket.is_completed()
            && self.log.acceptance().is_some()
            && !self.work.logs.contains(&log::file(self.ticket.id()))
    }

    /// Whether a person has accepted the change as it is.
    pub fn is_accepted(&self) -> bool {
        let is_current = self
            .log
            .acceptance()
            .is_some_and(|(change, _)| change == self.work.digest());
        self.is_merged() || self.ticket.is_completed() && is_current
    }

    pub fn required(&self) -> Vec<Check> {
        let all = Check::value_variants().iter().copied();
        all.filter(|check| {
            self.settings.requires(*check) && !(*check == Check::Spec && self.is_fix())
        })
        .collect()
    }

    /// What runs the project's code rests on all of it. The rest is about the change alone.
    pub fn inputs(&self, check: Check) -> String {
        let freeze = || serde_json::to_string(&self.log.freeze()).unwrap_or_default();
        match check {
            Check::Rails | Check::Scope => digest(&format!(
                "{} {} {}",
                self.work.digest(),
                freeze(),
                self.log.foreign.len()
            )),
            Check::Spec => digest(&format!("{} {}", self.work.digest(), self.is_approved())),
            Check::Lint => self.work.tree(),
            Check::Tests => digest(&format!("{} {}", self.work.tree(), freeze())),
            Check::Mutation | Check::Review => self.work.digest().into(),
        }
    }

    pub fn status(&self, check: Check) -> Status {
        match self.log.outcome(check) {
            None => Status::Owed,
            Some(outcome) if !self.is_merged() && outcome.inputs != self.inputs(check) => {
                Status::Stale
            }
            Some(outcome)
                if outcome
                    .problems
                    .iter()
                    .any(|problem| self.log.blocks(problem)) =>
            {
                Status::Failed
            }
            Some(_) => Status::Passed,
        }
    }

    /// The checks that are required, and have not passed on the change as it is.
    pub fn owed(&self) -> Vec<(Check, Status)> {
        let all = self
            .required()
            .into_iter()
            .map(|check| (check, self.status(check)));
        all.filter(|(_, status)| *status != Status::Passed)
            .collect()
    }

    pub fn next(&self) -> (Stage, Step) {
        if self.is_accepted() {
            return (
                Stage::Accepted,
                Step::new(Actor::Anyone, "git push -u origin HEAD"),
            );
        }
        let stage = if self.log.freeze().is_some() {
            Stage::Frozen
        } else {
            Stage::Started
        };
        if self.required().contains(&Check::Spec) && !self.is_approved() {
            let mut step = Step::new(Actor::Person, "adlc approve");
            if !matches!(self.spec(), Ok(Some(_))) {
                step.first = Some(format!("write the spec {}", self.spec_file()));
            }
            return (stage, step);
        }
        if stage == Stage::Started {
            return (stage, Step::after("write a test that fails", "adlc freeze"));
        }
        let owed = self.owed();
        let failed: Vec<Check> = owed
            .iter()
            .filter(|(_, status)| *status == Status::Failed)
            .map(|(check, _)| *check)
            .collect();
        if !failed.is_empty() {
            (
                Stage::Failing,
                Step::after(
                    format!("mend what fails ({})", text::list(failed)),
                    "adlc check",
                ),
            )
        } else if self.log.outcome(Check::Tests).is_none() && !owed.is_empty() {
            (stage, Step::after("make the tests pass", "adlc check"))
        } else if !owed.is_empty() {
            (stage, Step::new(Actor::Anyone, "adlc check"))
        } else {
            (Stage::Checked, Step::new(Actor::Person, "adlc accept"))
        }
    }
}
