//! Where a session stands against its limits.

use adlc_base::{Result, Workspace, err};
use serde_json::Value;

use super::lockout::{self, Code, Lockout};
use super::records::DenyRecord;
use super::{SessionId, SessionUsage};
use crate::config::Band;
use crate::evidence::BYPASS;
use crate::ledger::{Draft, Ledger};
use crate::ticket::Ticket;

/// The switch that lets a high-risk ticket be built in a session that is over its limit.
pub const BYPASS_VARIABLE: &str = "ADLC_BUILD_GATE_BYPASS";

/// A session at one tool call.
#[derive(Debug, Default)]
pub struct HandoffStatus {
    pub usage: SessionUsage,
    /// What the model and the user are told on the call at which a limit is reached.
    pub warning: Option<String>,
    pub lockout: Option<Lockout>,
}

/// Counts one tool call, reads included, and writes the deny record if the limit is reached.
pub fn count_call(
    project: &Workspace,
    session: Option<&SessionId>,
    band: Band,
    ticket: Option<&str>,
) -> HandoffStatus {
    let Some(id) = session else {
        return status(project, None, ticket);
    };
    // A checkout that cannot be written to has no count, and nothing in it can be changed either.
    let usage = SessionUsage::after_call(project, id).unwrap_or_default();
    let lockout = if band.deny_calls.is_some_and(|most| usage.calls >= most)
        && let Err(error) = DenyRecord::open(project, id, ticket)
    {
        let cause =
            format!("this session is worn out, and its handoff record cannot be written ({error})");
        Some(Lockout {
            code: Code::D1,
            cause,
            steps: None,
        })
    } else {
        lockout::check(project, session, ticket).err()
    };
    HandoffStatus {
        usage,
        warning: warning(usage.calls, band),
        lockout,
    }
}

fn warning(calls: u64, band: Band) -> Option<String> {
    if calls != band.warn_calls && calls != band.handoff_calls() {
        return None;
    }
    let lockout = band
        .deny_calls
        .map(|most| format!(" From call {most} on, it can only read."))
        .unwrap_or_default();
    Some(format!(
        "This session has made {calls} tool calls, and its context is wearing out. Finish the present step, write \
         down where the work stands, and hand off to a new session.{lockout}"
    ))
}

/// Does as [`count_call`], but counts and writes nothing.
pub fn status(
    project: &Workspace,
    session: Option<&SessionId>,
    ticket: Option<&str>,
) -> HandoffStatus {
    let usage = session
        .map(|id| SessionUsage::of(project, id))
        .unwrap_or_default();
    HandoffStatus {
        usage,
        warning: None,
        lockout: lockout::check(project, session, ticket).err(),
    }
}

/// Records an override of the build gate, which counts only once it is in the ledger.
pub fn record_bypass(
    project: &Workspace,
    ticket: &Ticket,
    mut signals: Value,
    reason: Option<&str>,
) -> Result<()> {
    signals["risk"] = ticket.high_risk().into();
    signals["reason"] = reason.unwrap_or(BYPASS_VARIABLE).into();
    let entry =
        Ledger::of(project).append(Draft::new(BYPASS, signals).for_ticket(Some(ticket.id())));
    entry
        .map(drop)
        .map_err(|error| err!("The override could not be recorded: {}.", error.in_full()))
}
