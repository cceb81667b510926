//! `adlc next`: where each ticket stands, and its next command.

use adlc_base::{Result, Workspace, text};
use adlc_lifecycle::proof::{Stage, board};
use adlc_lifecycle::{Access, Line};
use serde_json::json;

use super::verdict::Verdict;
use crate::ui::{self, sayln};

/// More merged tickets than this are only counted.
const MOST_MERGED: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

pub fn access(_: &Line) -> Access {
    Access::Reads
}

pub fn run(args: &Args) -> Result<Verdict> {
    let rows = board::rows(&Workspace::here()?, &["refs/heads", "refs/remotes"])?;
    if args.json {
        ui::json(&json!({"tickets": rows}));
        return Ok(Verdict::Done);
    }
    let (merged, open): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.state == Stage::Merged);
    open.iter().for_each(ui::say);
    if merged.len() > MOST_MERGED {
        sayln!("{} are merged.", text::count(merged.len(), "ticket"));
    } else {
        merged.iter().for_each(ui::say);
    }
    if open.is_empty() {
        sayln!("No ticket is open. Next: run `adlc start TITLE`, with `--fix` for a small change");
    }
    Ok(Verdict::Done)
}
