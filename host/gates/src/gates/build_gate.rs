//! Keeps risky work out of a worn session.

use std::fmt;
use std::path::PathBuf;

use adlc_base::process::is_on;
use adlc_base::{Result, limits, text};
use adlc_lifecycle::access::LEDGER;
use adlc_lifecycle::handoff::{BYPASS_VARIABLE, record_bypass};
use adlc_lifecycle::{Access, Draft};
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::gate::{Gate, Report};

/// Fail if a high-risk ticket would be built in a worn session
#[derive(clap::Args)]
pub struct BuildGate {
    /// The ticket [default: the active one]
    id: Option<String>,
    /// How many tool calls the session has made
    #[arg(long, value_name = "N")]
    depth: Option<u64>,
    /// How long the session's transcript is
    #[arg(long, value_name = "N")]
    session_bytes: Option<u64>,
    /// A transcript from which to take both
    #[arg(long, value_name = "FILE")]
    transcript: Option<PathBuf>,
    /// From this many calls on, a session is worn
    #[arg(long, value_name = "N", default_value = "40")]
    depth_threshold: u64,
    /// From this many bytes on, a session is worn
    #[arg(long, value_name = "N", default_value = "8388608")]
    bytes_threshold: u64,
    /// Why the gate is overridden, with ADLC_BUILD_GATE_BYPASS=1
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    ticket: String,
    /// Why the ticket is high risk, if it is.
    risk: Option<String>,
    depth: Option<u64>,
    session_bytes: Option<u64>,
    degraded: bool,
    overridden: bool,
    passed: bool,
    /// Why the override did not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    obstacle: Option<String>,
}

impl Gate for BuildGate {
    type Report = Ruling;
    const ACCESS: Access = Access::Writes(LEDGER);

    fn run(&self, context: &Context) -> Result<Ruling> {
        let ticket = context.named_ticket(self.id.as_deref())?;
        let transcript = self
            .transcript
            .as_ref()
            .map(|path| text::read_argument(path, &limits::LEDGER))
            .transpose()?;
        let depth = self.depth.or(transcript.as_deref().map(count_calls));
        let session_bytes = self
            .session_bytes
            .or(transcript.map(|text| text.len() as u64));
        let degraded =
            depth >= Some(self.depth_threshold) || session_bytes >= Some(self.bytes_threshold);
        let risk = ticket.high_risk();
        let is_closed = degraded && risk.is_some();
        let signals = json!({"depth": depth, "sessionBytes": session_bytes});
        let bypass = (is_closed && is_on(BYPASS_VARIABLE))
            .then(|| record_bypass(&context.project, &ticket, signals, self.reason.as_deref()));
        let overridden = matches!(bypass, Some(Ok(())));
        let obstacle = bypass.and_then(Result::err).map(|error| error.message);
        Ok(Ruling {
            ticket: ticket.id().into(),
            risk,
            depth,
            session_bytes,
            degraded,
            overridden,
            passed: !is_closed || overridden,
            obstacle,
        })
    }
}

fn count_calls(transcript: &str) -> u64 {
    let call = regex_lite::Regex::new(r#""type"\s*:\s*"(tool_use|tool_call|function_call)""#)
        .expect("it is valid");
    call.find_iter(transcript).count() as u64
}

impl Report for Ruling {
    fn passed(&self) -> bool {
        self.passed
    }

    fn evidence(&self) -> Vec<Draft> {
        vec![Draft::new("build-gate", json!(self)).for_ticket(Some(&self.ticket))]
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = &self.ticket;
        match (&self.risk, self.degraded) {
            (None, _) => write!(f, "Open: ticket {id} is not high risk."),
            (Some(_), false) => write!(
                f,
                "Open: ticket {id} is high risk, but nothing says that the session is worn."
            ),
            (Some(_), true) if self.overridden => {
                write!(f, "Overridden for ticket {id}, and the ledger says so.")
            }
            (Some(risk), true) => {
                writeln!(
                    f,
                    "Closed: ticket {id} is high risk, as {risk}, and the session is worn. Build it in a new one."
                )?;
                self.obstacle
                    .iter()
                    .try_for_each(|obstacle| f.write_str(obstacle))
            }
        }
    }
}
