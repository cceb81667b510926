//! `adlc update`: moves sources to the newest commit of their refs.

use std::collections::BTreeSet;

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{Result, Workspace, text};
use adlc_bundle::source::Pin;
use adlc_install::{Goal, State, applied};

use super::options::Writing;
pub use super::options::access;
use super::verdict::Verdict;
use super::{names, planning, report, sync, write};
use crate::ui::{self, sayln};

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

pub fn run(args: Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let mut state = State::open(
        Workspace::find(args.global)?,
        Registry::load(libraries)?,
        !args.writing.dry_run,
    )?;
    if state.manifest.is_empty() {
        return Err(sync::no_manifest(&state));
    }
    state.inherited = applied::read(&state.workspace);
    let mut chosen: BTreeSet<&str> = args
        .names
        .iter()
        .map(|name| names::source_behind(&state, name))
        .collect::<Result<_>>()?;
    if args.names.is_empty() {
        chosen.extend(state.manifest.sources.keys().map(String::as_str));
    }

    let mut goal = Goal::as_recorded(&state, BTreeSet::new());
    goal.cover_all(&state);
    goal.force = args.writing.force;
    let mut unreached = Vec::new();
    for name in chosen {
        let source = &state.manifest.sources[name];
        let fetched = source.fetch(&state.workspace, &Pin::default(), None);
        if let Err(error) = fetched.and_then(|bundle| goal.receive(&state, name, bundle)) {
            unreached.push(error.within(format_args!("source `{name}` is not updated")));
        }
    }
    goal.sources = goal.fetched.keys().cloned().collect();
    if goal.sources.is_empty() && !unreached.is_empty() && !args.writing.json {
        unreached.iter().for_each(ui::error);
        return Ok(Verdict::Incomplete);
    }

    let mut plan = planning::plan(&state, &goal)?;
    plan.failures.extend(unreached);
    let changes = report::changes(&state, &plan, &goal.sources);
    if args.writing.dry_run && !args.writing.json && !changes.is_empty() {
        sayln!("{}\n", changes.trim_start());
    }
    write::apply_and_report(&state, &goal, &plan, &args.writing, |plan| {
        let sources = text::list(goal.sources.iter());
        match (changes.is_empty(), plan.failures.is_empty()) {
            _ if sources.is_empty() => "No source to update".into(),
            (false, _) => format!(
                "Checked {}{changes}",
                text::count(goal.sources.len(), "source")
            ),
            (true, true) => format!("Up to date: {sources}"),
            (true, false) => format!("Nothing new from {sources}"),
        }
    })
}
