//! What a gate is given: the project, the options of every gate, and the program around it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use adlc_agents::AdapterArgs;
use adlc_base::{Error, Result, Workspace};
use adlc_lifecycle::{Store, Ticket, ticket};
use serde_json::Value;

/// The program that runs a gate. It has the terminal, and knows what is installed.
pub trait Host: Sync {
    fn adapters(&self) -> &AdapterArgs;

    /// The skills that adlc has installed in the project, by name.
    fn installed_skills(&self, project: &Workspace) -> Result<BTreeMap<String, Origin>>;

    fn is_interactive(&self) -> bool;

    fn show_report(&self, text: &str, is_json: bool);

    /// Sends a line to the plugin that started this process.
    fn send(&self, line: &str);
}

/// Where an installed skill came from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Origin {
    BuiltIn,
    Source,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every gate")]
pub struct Shared {
    /// The ticket that this is for [default: the active one]
    #[arg(long, global = true, value_name = "ID")]
    ticket: Option<String>,
    /// The ticket store, if it is not in .adlc
    #[arg(long, global = true, value_name = "PATH")]
    pub tickets: Option<PathBuf>,
    /// Append a pass to the ledger, as evidence
    #[arg(long, global = true)]
    pub record: bool,
    /// Report in JSON
    #[arg(long, global = true)]
    pub json: bool,
}

/// What a gate is run in.
pub struct Context<'a> {
    pub project: Workspace,
    pub host: &'a dyn Host,
    pub shared: &'a Shared,
}

impl Context<'_> {
    pub fn store(&self) -> Result<Store> {
        Store::require(&self.project, self.shared.tickets.as_deref())
    }

    /// The tickets that are not completed, without their edges to those that are.
    pub fn backlog(&self) -> Result<Store> {
        self.backlog_without(&BTreeSet::new())
    }

    /// The same, where the `merged` ones count as completed.
    pub fn backlog_without(&self, merged: &BTreeSet<String>) -> Result<Store> {
        let store = self.store()?;
        let is_open = |id: &str| {
            !merged.contains(id)
                && store
                    .ticket(id)
                    .is_some_and(|ticket| !ticket.is_completed())
        };
        let pruned = |ticket: &Ticket| match ticket.get("edges").as_array() {
            Some(edges) if !ticket.precedes().all(is_open) => {
                let is_kept = |edge: &&Value| edge["to"].as_str().is_some_and(is_open);
                ticket.with(
                    "edges",
                    Some(edges.iter().filter(is_kept).cloned().collect()),
                )
            }
            _ => ticket.clone(),
        };
        let open: Vec<Ticket> = store
            .tickets
            .iter()
            .filter(|ticket| is_open(ticket.id()))
            .map(pruned)
            .collect();
        if open.is_empty() {
            Err(Error::new("no ticket is open").hint("see `adlc ticket create --help`"))
        } else {
            Store::new(open)
        }
    }

    /// The id that `--ticket` gives, or else the active ticket's.
    pub fn ticket_id(&self) -> Result<Option<String>> {
        self.shared
            .ticket
            .clone()
            .map_or_else(|| ticket::active_id(&self.project), |id| Ok(Some(id)))
    }

    pub fn ticket(&self) -> Result<Option<Ticket>> {
        self.ticket_id()?
            .map(|id| self.store()?.require_ticket(&id))
            .transpose()
    }

    /// The ticket of a gate that takes one as an operand, and cannot run without.
    pub fn named_ticket(&self, id: Option<&str>) -> Result<Ticket> {
        let ticket = id.map_or_else(
            || self.ticket(),
            |id| self.store()?.require_ticket(id).map(Some),
        )?;
        ticket.ok_or_else(|| Error::new("no ticket is active").hint("name one"))
    }
}
