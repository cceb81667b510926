//! What every gate is, and how one is run and recorded.
//!
//! Gates share their exit statuses: 0 for a pass, 2 for a failure, and 1 when the gate could not run.

use std::fmt::Display;

use adlc_base::{Error, Result, Workspace};
use adlc_lifecycle::access::LEDGER;
use adlc_lifecycle::{Access, Draft, Evidence, Ledger, Line};
use serde::Serialize;
use serde_json::Value;

use crate::context::{Context, Host, Shared};

/// A gate's own flags. Their doc comment is its help.
pub trait Gate: clap::Args {
    type Report: Report;
    /// What the gate may change, leaving aside `--write`, `--record` and commands that it is given.
    const ACCESS: Access;

    /// Its access where that depends on its flags.
    fn access(_: &Line) -> Access {
        Self::ACCESS
    }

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
pub struct Invocation<G: Gate> {
    #[command(flatten)]
    gate: G,
    #[command(flatten)]
    shared: Shared,
}

impl<G: Gate> Invocation<G> {
    pub fn access(line: &Line) -> Access {
        let own = G::access(line);
        let lets_loose =
            |flag: &str| matches!(flag, "--write" | "--record") || flag.ends_with("cmd");
        match own {
            Access::Checks | Access::Writes(_) if line.flags().any(lets_loose) => Access::Runs,
            Access::Checks | Access::Writes([]) if line.has(&["--record-verdict"]) => {
                Access::Writes(LEDGER)
            }
            _ => own,
        }
    }

    pub fn run(&self, host: &dyn Host) -> Result<bool> {
        let context = Context {
            project: Workspace::here()?,
            host,
            shared: &self.shared,
        };
        let report = self.gate.run(&context)?;
        if self.shared.json {
            host.show_report(
                &serde_json::to_string_pretty(&report).map_err(Error::new)?,
                true,
            );
        } else {
            host.show_report(report.to_string().trim_end(), false);
        }
        if report.is_always_recorded()
            || self.shared.record && (report.passed() || report.records_failure())
        {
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
        if draft.ticket.is_none() {
            draft.ticket = context.ticket_id()?;
        }
        if let Some(Value::Object(data)) = &mut draft.data {
            data.entry("passed").or_insert(report.passed().into());
        }
        draft.change = Evidence::change_for(&context.project, &draft.gate);
        log::info!("Recording `{}`", draft.gate);
        Ledger::of(&context.project).append(draft)?;
    }
    Ok(())
}

pub fn fraction(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number))
        .ok_or_else(|| Error::new("it must be a number from 0 to 1"))
}

pub fn positive(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|number: &f64| *number > 0.0 && number.is_finite())
        .ok_or_else(|| Error::new("it must be a number above 0"))
}
