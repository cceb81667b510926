//! `adlc run`: what evidence a phase still lacks.

use std::path::PathBuf;

use serde_json::json;

use super::Verdict;
use crate::error::{Error, Result};
use crate::lifecycle::ledger::Ledger;
use crate::lifecycle::phase::Phase;
use crate::lifecycle::{Project, packet, ticket};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    phase: Phase,
    /// The ticket whose evidence counts [default: the active one]
    #[arg(long, value_name = "ID")]
    ticket: Option<String>,
    /// The ledger's folder [default: .adlc]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// For p6, also write the packet of evidence here
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Verdict> {
    let (project, phase) = (Project::here()?, args.phase);
    let mut ticket = args.ticket.clone();
    if ticket.is_none() && phase.needs_ticket() {
        let missing = || Error::new(format!("{phase:?} is judged for one ticket")).hint("name it with `--ticket ID`");
        ticket = Some(ticket::active_id(&project)?.ok_or_else(missing)?);
    }
    let ledger = Ledger::in_folder(&project, args.dir.clone());
    let lacks = phase.lacks(&project, &ledger, ticket.as_deref())?;
    let packet =
        ticket.as_ref().filter(|_| phase == Phase::P6).map(|id| packet::render(&project, &ledger, id)).transpose()?;
    if let Some(path) = &args.out {
        packet::save(packet.as_ref().ok_or_else(|| Error::new("only p6 has a packet for `--out`"))?, path)?;
    }
    packet.iter().filter(|_| !args.json).for_each(ui::say);
    if args.json {
        let missing: Vec<&str> = lacks.iter().map(|lack| lack.kind).collect();
        let (ok, required) = (lacks.is_empty(), phase.evidence());
        ui::json(
            &json!({"ok": ok, "phase": phase, "ticket": ticket, "required": required, "missing": missing, "details": lacks, "packet": packet}),
        );
    } else if lacks.is_empty() {
        ui::say(format_args!("{phase:?} has its evidence: {}", phase.evidence().join(", ")));
    } else {
        ui::say(format_args!("{phase:?} lacks evidence:"));
        for lack in &lacks {
            ui::say(format_args!("  {}: {}\n    {}", lack.kind, lack.reason, lack.command));
        }
    }
    Ok(Verdict::of_check(lacks.is_empty()))
}
