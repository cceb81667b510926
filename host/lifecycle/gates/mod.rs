//! The gates. Each is one module with its flags and its report, registered in the list at the end.
//!
//! They share `--json`, `--record`, `--ticket` and `--tickets`, and their exit statuses: 0 for a
//! pass, 2 for a failure, and 1 when the gate could not run.

mod asking;
mod behavior_diff;
pub mod build_gate;
mod coldstart;
mod flail_detector;
mod hollow_test;
mod lesson_foundry;
mod lesson_lint;
mod merge_forecast;
mod model_ratchet;
mod model_router;
mod parallax;
mod preflight;
mod premortem;
mod prosecute;
mod rails_guard;
mod rails_guard_ci;
mod rejection_mining;
mod review_calibration;
mod skill_rot;
mod spec_lint;
mod ticket_prune;

use std::fmt::Display;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use self::asking::Asking;
use super::Project;
use super::ledger::{Draft, Ledger};
use super::ticket::{self, Store, Ticket};
use crate::error::{Error, Result};
use crate::registry::search::Named;
use crate::ui;

pub const NOT_BUILT: [&str; 2] = ["consensus-fix", "gate-fuzzing"];

/// A gate's own flags. Their doc comment is its help.
pub trait Gate: clap::Args {
    type Report: Report;

    fn run(&self, context: &Context) -> Result<Self::Report>;
}

/// Serialised under `--json`, and displayed otherwise.
pub trait Report: Serialize + Display {
    fn passed(&self) -> bool;

    /// What `--record` appends to the ledger after a pass. Each gets the ticket, unless it has one.
    fn evidence(&self) -> Vec<Draft>;

    /// A failure is recorded too, and without `--record`.
    fn is_always_recorded(&self) -> bool {
        false
    }

    /// With `--record`, a failure is recorded too, so that it ends an earlier pass.
    fn records_failure(&self) -> bool {
        false
    }

    fn verdict(&self) -> &'static str {
        if self.passed() { "Passed" } else { "Failed" }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every gate")]
struct Shared {
    /// The ticket that this is for [default: the active one]
    #[arg(long, global = true, value_name = "ID")]
    ticket: Option<String>,
    /// The ticket store, if it is not in .adlc
    #[arg(long, global = true, value_name = "PATH")]
    tickets: Option<PathBuf>,
    /// Append a pass to the ledger, as evidence
    #[arg(long, global = true)]
    record: bool,
    /// Report in JSON
    #[arg(long, global = true)]
    json: bool,
}

/// What a gate is run in.
pub struct Context<'a> {
    pub project: Project,
    pub libraries: &'a Named,
    shared: &'a Shared,
}

impl Context<'_> {
    pub fn store(&self) -> Result<Store> {
        Store::require(&self.project, self.shared.tickets.as_deref())
    }

    /// The tickets that are not completed, without their edges to those that are.
    pub fn backlog(&self) -> Result<Store> {
        let store = self.store()?;
        let is_open = |id: &str| store.ticket(id).is_some_and(|ticket| !ticket.is_completed());
        let pruned = |ticket: &Ticket| match ticket.get("edges").as_array().filter(|_| !ticket.precedes().all(is_open))
        {
            Some(edges) => ticket.with(
                "edges",
                Some(edges.iter().filter(|edge| edge["to"].as_str().is_some_and(is_open)).cloned().collect()),
            ),
            None => ticket.clone(),
        };
        let open: Vec<Ticket> = store.tickets.iter().filter(|ticket| !ticket.is_completed()).map(pruned).collect();
        if open.is_empty() {
            Err(Error::new("no ticket is open").hint("see `adlc ticket create --help`"))
        } else {
            Store::new(open)
        }
    }

    /// The id that `--ticket` gives, or else the active ticket's.
    pub fn ticket_id(&self) -> Result<Option<String>> {
        self.shared.ticket.clone().map_or_else(|| ticket::active_id(&self.project), |id| Ok(Some(id)))
    }

    pub fn ticket(&self) -> Result<Option<Ticket>> {
        self.ticket_id()?.map(|id| self.store()?.require_ticket(&id)).transpose()
    }

    /// For a gate that takes the ticket as an operand, and cannot run without one.
    pub fn named_ticket(&self, id: Option<&str>) -> Result<Ticket> {
        let ticket = id.map_or_else(|| self.ticket(), |id| self.store()?.require_ticket(id).map(Some))?;
        ticket.ok_or_else(|| Error::new("no ticket is active").hint("name one"))
    }
}

#[derive(clap::Args)]
pub struct Invocation<G: Gate> {
    #[command(flatten)]
    gate: G,
    #[command(flatten)]
    shared: Shared,
}

impl<G: Gate> Invocation<G> {
    fn run(&self, libraries: &Named) -> Result<bool> {
        let context = Context { project: Project::here()?, libraries, shared: &self.shared };
        let report = self.gate.run(&context)?;
        if self.shared.json {
            ui::json(&report);
        } else {
            ui::say(report.to_string().trim_end());
        }
        if report.is_always_recorded() || self.shared.record && (report.passed() || report.records_failure()) {
            record(&context, &report)?;
        }
        Ok(report.passed())
    }
}

fn record(context: &Context, report: &impl Report) -> Result<()> {
    let evidence = report.evidence();
    if evidence.is_empty() && !report.is_always_recorded() {
        return Err(Error::new("this run gave no evidence to record"));
    }
    for mut draft in evidence {
        draft.ticket = draft.ticket.map_or_else(|| context.ticket_id(), |id| Ok(Some(id)))?;
        if let Some(Value::Object(data)) = &mut draft.data {
            data.entry("passed").or_insert(report.passed().into());
        }
        ui::note(format_args!("Recording `{}`", draft.gate));
        Ledger::of(&context.project).append(draft)?;
    }
    Ok(())
}

fn fraction(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number))
        .ok_or_else(|| Error::new("it must be a number from 0 to 1"))
}

fn positive(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|number: &f64| *number > 0.0 && number.is_finite())
        .ok_or_else(|| Error::new("it must be a number above 0"))
}

pub fn not_built(name: &str) -> Error {
    Error::new(format!("{name} is not built into adlc, so it has not run"))
}

pub fn names() -> Vec<String> {
    let commands = <Command as clap::Subcommand>::augment_subcommands(clap::Command::new("adlc"));
    commands.get_subcommands().map(|gate| gate.get_name().to_owned()).collect()
}

macro_rules! gates {
    ($($module:ident::$gate:ident $(as $wrapper:ident)?,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($gate(Invocation<gates!(@type $module::$gate $(, $wrapper)?)>),)*
        }

        impl Command {
            /// Says whether the gate passed.
            pub fn run(&self, libraries: &Named) -> Result<bool> {
                match self {
                    $(Self::$gate(invocation) => invocation.run(libraries),)*
                }
            }
        }
    };
    (@type $gate:ty) => { $gate };
    (@type $gate:ty, $wrapper:ident) => { $wrapper<$gate> };
}

gates! {
    preflight::Preflight,
    coldstart::Coldstart as Asking,
    parallax::Parallax as Asking,
    premortem::Premortem as Asking,
    spec_lint::SpecLint as Asking,
    merge_forecast::MergeForecast,
    model_router::ModelRouter,
    hollow_test::HollowTest,
    rails_guard::RailsGuard,
    rails_guard_ci::RailsGuardCi,
    build_gate::BuildGate,
    flail_detector::FlailDetector,
    prosecute::Prosecute,
    behavior_diff::BehaviorDiff,
    review_calibration::ReviewCalibration as Asking,
    lesson_foundry::LessonFoundry as Asking,
    lesson_lint::LessonLint,
    rejection_mining::RejectionMining as Asking,
    skill_rot::SkillRot,
    model_ratchet::ModelRatchet,
    ticket_prune::TicketPrune,
}
