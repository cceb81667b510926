//! The gates. Each is one file with its flags and its report, and one line in the list below.
//!
//! They share `--json`, `--record`, `--ticket` and `--tickets`, and their exit statuses: 0 for a
//! pass, 2 for a failure, and 1 when the gate could not run.

use std::fmt::Display;
use std::path::PathBuf;

use serde::Serialize;

use super::Project;
use super::ledger::{Draft, Ledger};
use super::ticket::{self, Store, Ticket};
use crate::error::{Error, Result};
use crate::ui;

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
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every gate")]
struct Shared {
    /// The ticket that this is for [default: the active one]
    #[arg(long, value_name = "ID")]
    ticket: Option<String>,
    /// The ticket store, if it is not in .adlc
    #[arg(long, value_name = "PATH")]
    tickets: Option<PathBuf>,
    /// Append a pass to the ledger, as evidence
    #[arg(long)]
    record: bool,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

/// What a gate is run in.
pub struct Context<'a> {
    pub project: Project,
    shared: &'a Shared,
}

impl Context<'_> {
    pub fn store(&self) -> Result<Store> {
        Store::require(&self.project, self.shared.tickets.as_deref())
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
    fn run(&self) -> Result<bool> {
        let context = Context { project: Project::here()?, shared: &self.shared };
        let report = self.gate.run(&context)?;
        if self.shared.json {
            ui::json(&report);
        } else {
            ui::say(report.to_string().trim_end());
        }
        if self.shared.record && report.passed() {
            record(&context, report.evidence())?;
        }
        Ok(report.passed())
    }
}

fn record(context: &Context, evidence: Vec<Draft>) -> Result<()> {
    if evidence.is_empty() {
        return Err(Error::new("this run gave no evidence to record"));
    }
    for mut draft in evidence {
        draft.ticket = draft.ticket.map_or_else(|| context.ticket_id(), |id| Ok(Some(id)))?;
        ui::note(format_args!("Recording `{}`", draft.gate));
        Ledger::of(&context.project).append(draft)?;
    }
    Ok(())
}

macro_rules! gates {
    ($($module:ident::$gate:ident,)*) => {
        $(pub mod $module;)*

        #[derive(clap::Subcommand)]
        pub enum Command {
            $($gate(Invocation<$module::$gate>),)*
        }

        impl Command {
            /// Says whether the gate passed.
            pub fn run(&self) -> Result<bool> {
                match *self {
                    $(Self::$gate(ref invocation) => invocation.run(),)*
                }
            }
        }
    };
}

gates! {
    rails_guard::RailsGuard,
    rails_guard_ci::RailsGuardCi,
    build_gate::BuildGate,
}
