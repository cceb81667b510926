//! Finds open tickets whose work has shipped.

use std::fmt;

use adlc_base::{Result, text};
use adlc_lifecycle::ticket;
use adlc_lifecycle::ticket::change::Editor;
use adlc_lifecycle::{Access, Draft, Git, Line};
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::gate::{Gate, Report};
use crate::shipping::{History, Shipping};

/// Find open tickets whose work has shipped
#[derive(clap::Args)]
pub struct TicketPrune {
    /// Where shipped work is
    #[arg(long, value_name = "REF", default_value = "HEAD")]
    base_ref: String,
    /// Archive them, or in a flat store complete them, unless they have rails
    #[arg(long)]
    write: bool,
}

#[derive(Clone, Serialize)]
struct Noted {
    id: String,
    reason: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pruning {
    stale: Vec<Noted>,
    pruned: Vec<String>,
    /// Stale, and with rails, which only an administrator may end.
    needs_ceremony: Vec<Noted>,
    /// Stale, and the store refused to let them go.
    kept: Vec<Noted>,
    /// Their files have changed, which other work may have done.
    uncertain: Vec<Noted>,
}

impl Gate for TicketPrune {
    type Report = Pruning;
    const ACCESS: Access = Access::Writes(&[]);

    fn access(line: &Line) -> Access {
        if line.may_write() {
            Access::ChangesGuard
        } else {
            Self::ACCESS
        }
    }

    fn run(&self, context: &Context) -> Result<Pruning> {
        let (project, store) = (&context.project, context.store()?);
        let history = History::at(Git(project), &self.base_ref)?;
        let active = ticket::active_id(project)?;
        let given = context.shared.tickets.as_deref();
        let (mut pruning, mut shipped) = (Pruning::default(), Vec::new());
        // A ticket can go only after those whose edges point to it.
        for ticket in store
            .graph()?
            .order()
            .into_iter()
            .map(|index| &store.tickets[index])
        {
            let id = ticket.id();
            let noted = |reason: &str| Noted {
                id: id.into(),
                reason: reason.into(),
            };
            let reason = match history.of(ticket) {
                _ if ticket.is_completed() || active.as_deref() == Some(id) => continue,
                Shipping::Open => continue,
                Shipping::Touched => {
                    pruning.uncertain.push(noted(
                        "all of its scope has changed, but no commit names it",
                    ));
                    continue;
                }
                Shipping::Shipped(reason) => reason,
            };
            pruning.stale.push(noted(&reason));
            if !ticket.rails().is_empty() {
                pruning.needs_ceremony.push(noted(&format!(
                    "on the base branch, run `adlc ticket complete {} --write --authorize`",
                    text::quoted(id)
                )));
            } else {
                shipped.push((id, reason));
            }
        }
        if self.write && !shipped.is_empty() {
            let (change, kept) = Editor::open(project, given, true, true)?.retire(&shipped)?;
            change.commit()?;
            let gone = shipped.iter().filter(|(id, _)| !kept.contains_key(*id));
            pruning.pruned = gone.map(|(id, _)| id.to_string()).collect();
            pruning.kept = kept
                .into_iter()
                .map(|(id, reason)| Noted { id, reason })
                .collect();
        }
        Ok(pruning)
    }
}

impl Report for Pruning {
    fn passed(&self) -> bool {
        true
    }

    fn evidence(&self) -> Vec<Draft> {
        let data = json!({"stale": self.stale.len(), "pruned": self.pruned});
        vec![Draft::new("ticket-prune", data)]
    }
}

impl fmt::Display for Pruning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, list) in [
            ("shipped", &self.stale),
            ("has rails", &self.needs_ceremony),
            ("kept", &self.kept),
            ("check by hand", &self.uncertain),
        ] {
            for Noted { id, reason } in list.iter() {
                writeln!(f, "{id}: {label}: {reason}")?;
            }
        }
        let waiting =
            self.stale.len() - self.pruned.len() - self.needs_ceremony.len() - self.kept.len();
        let hint = if waiting > 0 {
            format!(" `--write` prunes {waiting}.")
        } else {
            String::new()
        };
        write!(
            f,
            "{} shipped, {} pruned.{hint}",
            text::count(self.stale.len(), "ticket"),
            self.pruned.len()
        )
    }
}
