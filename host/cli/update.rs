//! `adlc update`: moves sources to the newest commit of their refs.

use std::collections::BTreeSet;

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::error::Result;
use adlc_base::text;
use adlc_base::workspace::Workspace;
use adlc_install::{Goal, State, applied};

use super::options::Writing;
pub use super::options::access;
use super::verdict::Verdict;
use super::{names, planning, report, sync, write};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Sources, or skills that stand for their sources [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Use your own folders instead of the project's
    #[arg(short, long)]
    global: bool,
    #[command(flatten)]
    writing: Writing,
}

pub fn run(
    Args {
        names,
        global,
        writing,
    }: Args,
    libraries: &AdapterArgs,
) -> Result<Verdict> {
    let mut state = State::open(
        Workspace::find(global)?,
        Registry::load(libraries)?,
        !writing.dry_run,
    )?;
    if state.manifest.sources.is_empty() {
        return Err(sync::no_manifest(&state));
    }
    state.inherited = applied::read(&state.workspace);
    let mut chosen: BTreeSet<&str> = names
        .iter()
        .map(|name| names::source_behind(&state, name))
        .collect::<Result<_>>()?;
    if names.is_empty() {
        chosen.extend(state.manifest.sources.keys().map(String::as_str));
    }

    let mut goal = Goal::as_recorded(&state, BTreeSet::new());
    goal.cover_all(&state);
    goal.force = writing.force;
    let mut unreached = Vec::new();
    for (name, source) in state
        .manifest
        .sources
        .iter()
        .filter(|(name, _)| chosen.contains(name.as_str()))
    {
        match source.fetch(&state.workspace, None, None) {
            Ok(bundle) => _ = goal.fetched.insert(name.clone(), bundle),
            Err(error) => {
                unreached.push(error.within(format_args!("source `{name}` is not updated")))
            }
        }
    }
    goal.sources = goal.fetched.keys().cloned().collect();
    if goal.sources.is_empty() && !writing.json {
        unreached.iter().for_each(ui::error);
        return Ok(Verdict::Incomplete);
    }

    let mut plan = planning::plan(&state, &goal)?;
    plan.failures.extend(unreached);
    let changes = report::changes(&state, &plan, &goal.sources);
    if writing.dry_run && !writing.json && !changes.is_empty() {
        ui::say(format_args!("{}\n", changes.trim_start()));
    }
    write::apply_and_report(&state, &goal, &plan, &writing, |plan| {
        let sources = goal
            .sources
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        match (changes.is_empty(), plan.failures.is_empty()) {
            (false, _) => format!(
                "Checked {}{changes}",
                text::count(goal.sources.len(), "source")
            ),
            (true, true) => format!("Up to date: {sources}"),
            (true, false) => format!("Nothing new from {sources}"),
        }
    })
}
