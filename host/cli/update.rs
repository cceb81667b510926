//! `adlc update`: moves sources, and the base manifest, to the newest commit or release of their refs.

use std::collections::BTreeSet;

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{Error, Result, Workspace, text};
use adlc_bundle::source::{Origin, Pin};
use adlc_install::fetching::side_by_side;
use adlc_install::records::manifest::Extends;
use adlc_install::{Goal, Plan, State, applied};

use super::options::Writing;
pub use super::options::access;
use super::report::BASE;
use super::verdict::Verdict;
use super::{names, planning, report, sync, write};
use crate::ui::{self, sayln};

#[derive(clap::Args)]
pub struct Args {
    /// Sources, skills that stand for their sources, or `extends` for the base [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Follow this branch, tag, commit or range from now on; '' is the default branch
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Use your own folders instead of the project's
    #[arg(short, long)]
    global: bool,
    #[command(flatten)]
    writing: Writing,
}

pub fn run(mut args: Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let mut state = State::open(
        Workspace::find(args.global)?,
        Registry::load(libraries)?,
        !args.writing.dry_run,
    )?;
    if state.manifest.is_empty() && state.layers.base.is_none() {
        return Err(sync::no_manifest(&state));
    }
    state.inherited.extend(applied::read(&state.workspace));
    let takes_all = args.names.is_empty();
    if args.reference.is_some() && args.names.len() != 1 {
        return Err(
            Error::new("`--ref` is for one source").hint("run `adlc update NAME --ref REF`")
        );
    }
    let reference = args
        .reference
        .clone()
        .map(|reference| Some(reference).filter(|reference| !reference.is_empty()));
    let names_base = args
        .names
        .extract_if(.., |name| is_base(&state, name))
        .count()
        > 0;
    let mut extends = state.manifest.extends.clone();
    let mut unreached = Vec::new();
    if takes_all || names_base {
        match update_base(&mut state, reference.clone()) {
            Ok(new) => extends = new,
            Err(error) => unreached.push(error),
        }
    }
    let mut chosen: BTreeSet<&str> = args
        .names
        .iter()
        .map(|name| names::source_behind(&state, name))
        .collect::<Result<_>>()?;
    if takes_all {
        chosen.extend(state.manifest.sources.keys().map(String::as_str));
    }

    let mut goal = Goal::as_recorded(&state, BTreeSet::new());
    goal.manifest.extends = extends;
    goal.cover_all(&state);
    (goal.force, goal.is_routine) = (args.writing.force, true);
    let chosen = Vec::from_iter(chosen);
    for name in &chosen {
        if let (Some(source), Some(reference)) = (goal.manifest.sources.get_mut(*name), &reference)
        {
            source.set_origin(Origin {
                reference: reference.clone(),
                ..source.spec()?.origin
            });
        }
        if state.manifest.sources[*name].link.is_some() {
            ui::warn(format_args!(
                "`{name}` is read from your checkout, and its pin stays; `adlc remove --link {name}` ends that"
            ));
        }
    }
    let bundles = side_by_side(&chosen, |name| goal.fetch(&state, name, &Pin::default()));
    for (name, bundle) in chosen.into_iter().zip(bundles) {
        if let Err(error) = bundle.and_then(|bundle| goal.receive(&state, name, bundle)) {
            let error = error.within(format_args!("source `{name}` is not updated"));
            if reference.is_some() {
                return Err(error);
            }
            unreached.push(error);
        }
    }
    // Another base may ask for anything, of any source.
    let mut plan = if state.layers.base != state.lock.extends {
        planning::fetch_and_plan(&state, &mut goal, false)?
    } else {
        goal.sources = goal.fetched.keys().cloned().collect();
        if goal.sources.is_empty() && !unreached.is_empty() && !args.writing.json {
            unreached.iter().for_each(ui::error);
            return Ok(Verdict::Incomplete);
        }
        planning::plan(&state, &goal)?
    };
    plan.failures.extend(unreached);
    look_up_commits(&state, &mut plan);
    let changes = report::changes(&state, &plan, &goal.sources);
    if args.writing.dry_run && !args.writing.json && !changes.is_empty() {
        sayln!("{}\n", changes.trim_start());
    }
    write::apply_and_report(&state, &goal, &plan, &args.writing, |plan| {
        let sources = text::list(
            goal.sources
                .iter()
                .map(String::as_str)
                .chain(names_base.then_some("the base")),
        );
        match (changes.is_empty(), plan.failures.is_empty()) {
            (false, _) => format!(
                "Checked {}{changes}",
                text::count(goal.sources.len(), "source")
            ),
            _ if sources.is_empty() => "No source to update".into(),
            (true, true) => format!("Up to date: {sources}"),
            (true, false) => format!("Nothing new from {sources}"),
        }
    })
}

fn is_base(state: &State, typed: &str) -> bool {
    let is_named = state
        .layers
        .base
        .as_ref()
        .is_some_and(|base| typed == BASE || typed == base.source);
    is_named && !state.manifest.sources.contains_key(typed)
}

/// Returns what the manifest is then to extend.
fn update_base(state: &mut State, reference: Option<Option<String>>) -> Result<Option<Extends>> {
    let Some(mut extends) = state.manifest.extends.clone() else {
        return Ok(None);
    };
    if let Some(reference) = reference {
        extends = extends.at(reference)?;
    }
    state.update_base(extends.origin()?)?;
    Ok(Some(extends))
}

/// The list only informs, so a history that cannot be read is left out.
fn look_up_commits(state: &State, plan: &mut Plan) {
    let mut moves = Vec::new();
    for (name, new) in &plan.lock.sources {
        let old = state
            .lock
            .source(name)
            .filter(|old| old.source == new.source);
        moves.extend(old.map(|old| (name.as_str(), new.origin(), &old.commit, &new.commit)));
    }
    if let (Some(old), Some(new)) = (&state.lock.extends, &plan.lock.extends) {
        moves.push((BASE, new.origin(), &old.commit, &new.commit));
    }
    moves.retain(|(_, _, old, new)| old != new);
    let found = side_by_side(&moves, |(name, origin, old, new)| {
        let commits = origin.commits_between(&state.workspace, old.as_ref()?, new.as_ref()?);
        Some((
            name.to_string(),
            commits.inspect_err(|error| ui::detail(error)).ok()?,
        ))
    });
    plan.commits = found.into_iter().flatten().collect();
}
