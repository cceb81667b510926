//! Finds what a ticket leaves out, by giving it to a model that knows nothing else.

use std::fmt;

use adlc_base::{files, text};
use adlc_lifecycle::access::LEDGER;
use adlc_lifecycle::ledger::Entry;
use adlc_lifecycle::{Access, Draft, Evidence, Ledger, Ticket};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::asking::ModelGate;
use crate::context::Context;
use crate::gate::Report;
use crate::model::{Model, Pause, Question, Tier};

const TASK: &str = r#"You are about to build this ticket. You will have the repository, and nobody to ask. List what only a
person could tell you and you could not do without: a data shape that is not defined, a contract that is missing, a
criterion that cannot be checked, a scope that could mean different work. What reading the repository would answer is
not a gap, and neither is a choice that any sensible answer would settle.

Answer with JSON alone: {"gaps": [{"what": "...", "why_blocking": "..."}]}. The list is empty if you could start now."#;

/// Fail if a model that knows nothing else could not build a ticket
#[derive(clap::Args)]
pub struct Coldstart {
    /// The ticket [default: the active one]
    id: Option<String>,
    /// Every open ticket
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Ask again, though the ledger has an answer for this ticket and model
    #[arg(long)]
    force: bool,
    /// How long such an answer holds
    #[arg(long, value_name = "DAYS", default_value = "30")]
    max_age: u32,
}

#[derive(Serialize, Deserialize)]
struct Gap {
    what: String,
    #[serde(default)]
    why_blocking: String,
}

#[derive(Deserialize)]
struct Answer {
    gaps: Vec<Gap>,
    #[serde(rename = "ticketHash")]
    ticket_hash: Option<String>,
}

#[derive(Serialize)]
struct Reading {
    id: String,
    pass: bool,
    gaps: Vec<Gap>,
    cached: bool,
    #[serde(skip)]
    hash: String,
}

#[derive(Serialize)]
pub struct Readings {
    ok: bool,
    results: Vec<Reading>,
    #[serde(skip)]
    model: String,
}

impl ModelGate for Coldstart {
    type Report = Readings;
    const ACCESS: Access = Access::Writes(LEDGER);

    fn run(&self, context: &Context, model: &Model) -> Result<Readings, Pause> {
        let tickets = if self.all {
            context.backlog()?.tickets
        } else {
            vec![context.named_ticket(self.id.as_deref())?]
        };
        let name = model.name(Tier::Cheap)?;
        let entries = if self.force || model.is_manual() {
            Vec::new()
        } else {
            Ledger::of(&context.project)
                .entries(|entry| entry.kind() == Evidence::Coldstart.kind())?
        };
        let known: Vec<Option<Answer>> = tickets
            .iter()
            .map(|ticket| self.earlier_answer(&entries, ticket, &name))
            .collect();

        let unknown = tickets
            .iter()
            .zip(&known)
            .filter(|(_, known)| known.is_none());
        let questions = unknown.map(|(ticket, _)| {
            Question::new(Tier::Cheap, TASK).about("ticket", &files::pretty(ticket))
        });
        let mut fresh = model.ask_each::<Answer>(questions.collect())?.into_iter();
        let mut results = Vec::new();
        for (ticket, known) in tickets.iter().zip(known) {
            let cached = known.is_some();
            let Answer { gaps, ticket_hash } = known
                .or_else(|| fresh.next())
                .expect("each question has its answer");
            if ticket_hash.is_some_and(|hash| hash != ticket.hash()) {
                return Err(adlc_base::err!(
                    "the answer's `ticketHash` is not that of {} as it now stands",
                    ticket.id()
                )
                .into());
            }
            results.push(Reading {
                id: ticket.id().into(),
                pass: gaps.is_empty(),
                gaps,
                cached,
                hash: ticket.hash(),
            });
        }
        Ok(Readings {
            ok: results.iter().all(|reading| reading.pass),
            results,
            model: name,
        })
    }
}

impl Coldstart {
    fn earlier_answer(&self, entries: &[Entry], ticket: &Ticket, model: &str) -> Option<Answer> {
        let hash = ticket.hash();
        let entry = entries.iter().rfind(|entry| {
            entry.kind() == Evidence::Coldstart.kind()
                && entry.get("data")["ticketHash"] == hash
                && entry.get("data")["model"] == model
        })?;
        let age =
            Timestamp::now().as_second() - entry.text("ts")?.parse::<Timestamp>().ok()?.as_second();
        if age < i64::from(self.max_age) * 24 * 60 * 60 {
            Answer::deserialize(entry.get("data")).ok()
        } else {
            None
        }
    }
}

impl Report for Readings {
    fn passed(&self) -> bool {
        self.ok
    }

    fn is_always_recorded(&self) -> bool {
        true
    }

    fn evidence(&self) -> Vec<Draft> {
        let draft = |reading: &Reading| {
            let data = json!({"ticketHash": reading.hash, "model": self.model, "gaps": reading.gaps, "passed": reading.pass});
            Draft::new(Evidence::Coldstart.kind(), data).for_ticket(Some(&reading.id))
        };
        let fresh = self.results.iter().filter(|reading| !reading.cached);
        fresh.map(draft).collect()
    }
}

impl fmt::Display for Readings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Reading {
            id, gaps, cached, ..
        } in &self.results
        {
            writeln!(
                f,
                "{id}: {}{}",
                text::count(gaps.len(), "gap"),
                if *cached {
                    ", as the ledger has it"
                } else {
                    ""
                }
            )?;
            for gap in gaps.iter() {
                writeln!(f, "  - {}\n    {}", gap.what, gap.why_blocking)?;
            }
        }
        write!(f, "{}.", self.verdict())
    }
}
