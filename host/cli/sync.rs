//! `adlc sync`: makes the project match `adlc.toml` and `adlc.lock`, or says where it does not.

use std::collections::BTreeSet;

use adlc_agents::AdapterArgs;
use adlc_base::error::{Error, Result};
use adlc_base::paths::{LOCK, MANIFEST};
use adlc_base::text;
use adlc_base::transaction::{Before, Change};
use adlc_install::legacy::adopt;
use adlc_install::plan::Plan;
use adlc_install::records::lock::Selection;
use adlc_install::{Goal, State, applied};
use serde::Serialize;
use serde_json::json;

pub use super::options::access;
use super::options::{Target, Writing};
use super::verdict::Verdict;
use super::{planning, report, write};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, name each file that differs, and exit 2 if one does
    #[arg(long, conflicts_with_all = ["dry_run", "force"])]
    check: bool,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    writing: Writing,
}

#[derive(Serialize)]
struct Drift {
    path: String,
    state: &'static str,
}

pub fn run(
    Args {
        check,
        target,
        writing,
    }: Args,
    libraries: &AdapterArgs,
) -> Result<Verdict> {
    let mut state = target.open(libraries, Some(&writing).filter(|_| !check))?;
    let adoption = match (&state.manifest_text, adopt::their_lock(&state.workspace)) {
        (Some(_), _) => None,
        (None, Some(path)) if state.lock.sources.is_empty() => {
            Some(adopt::adopt(&state, &path, target.named(&state)?)?)
        }
        (None, _) => return Err(no_manifest(&state)),
    };
    state.inherited = adoption.as_ref().map_or_else(
        || applied::read(&state.workspace),
        |adoption| Some(adoption.claims.clone()),
    );
    let mut goal = Goal::as_recorded(&state, BTreeSet::new());
    let is_adopting = adoption.is_some();
    if let Some(adoption) = adoption {
        (goal.manifest, goal.fetched) = (adoption.manifest, adoption.fetched);
    }
    goal.cover_all(&state);
    if !target.agents.is_empty() && !is_adopting {
        goal.agents = target.named(&state)?.into_iter().collect();
    }
    goal.force = writing.force;

    let plan = settle(&state, &mut goal, check)?;
    if check {
        return Ok(report_drift(&state, &goal, &plan, writing.json));
    }
    write::apply_and_report(&state, &goal, &plan, &writing, |plan| {
        let skills = text::count(
            plan.lock
                .sources
                .values()
                .map(|source| source.skills.len())
                .sum(),
            "skill",
        );
        match plan.steps().len() {
            _ if is_adopting => {
                format!("Took over {skills} from `npx skills`; commit {MANIFEST} and {LOCK}")
            }
            0 => format!("In sync: {skills}"),
            changes => format!(
                "Synced {skills}: {}{}",
                text::count(changes, "change"),
                report::changes(&state, plan, &goal.sources)
            ),
        }
    })
}

pub fn no_manifest(state: &State) -> Error {
    let way_out = match (
        state.lock.sources.is_empty(),
        adopt::their_lock(&state.workspace),
    ) {
        (false, _) => {
            format!("restore it from version control, as {LOCK} alone does not say what you want")
        }
        (true, Some(_)) => format!(
            "`adlc sync{}` takes over what `npx skills` installed",
            state.workspace.flag()
        ),
        (true, None) => format!(
            "start with `adlc add SOURCE -a AGENT{}`",
            state.workspace.flag()
        ),
    };
    Error::new(format!("there is no {MANIFEST} here")).hint(way_out)
}

/// Plans the goal, fetching only the sources that the lock and the disk cannot answer for.
fn settle(state: &State, goal: &mut Goal, is_check: bool) -> Result<Plan> {
    let is_reselected = |name: &&String| {
        let source = &goal.manifest.sources[*name];
        let locked = state
            .lock
            .sources
            .get(*name)
            .filter(|locked| locked.is_of(source));
        !goal.fetched.contains_key(*name)
            && locked.is_none_or(|locked| locked.selection != Selection::of(source))
    };
    let reselected: Vec<String> = goal
        .manifest
        .sources
        .keys()
        .filter(is_reselected)
        .cloned()
        .collect();
    reselected
        .iter()
        .try_for_each(|name| fetch(state, goal, name))?;
    let plan = planning::plan(state, goal)?;

    let mut has_more = false;
    for name in plan.missing_or_modified.keys() {
        match fetch(state, goal, name) {
            Ok(()) => has_more = true,
            // That there is drift is known by now. The source would only say in which files.
            Err(error) if is_check => ui::warn(error),
            Err(error) => return Err(error),
        }
    }
    if has_more {
        planning::plan(state, goal)
    } else {
        Ok(plan)
    }
}

fn fetch(state: &State, goal: &mut Goal, name: &str) -> Result<()> {
    let source = &goal.manifest.sources[name];
    let locked = state
        .lock
        .sources
        .get(name)
        .filter(|locked| locked.is_of(source));
    let commit = locked.and_then(|locked| locked.commit.as_deref());
    let bundle = source.fetch(&state.workspace, commit, None).map_err(|error| {
        let hint = error.hint.iter().cloned().chain(commit.map(|_| {
            format!(
                "if upstream has lost the locked commit, `adlc update {name}{}` moves to its newest",
                state.workspace.flag()
            )
        }));
        let hint = hint.collect::<Vec<_>>().join("; ");
        let error = error.within(format_args!("source `{name}`"));
        if hint.is_empty() { error } else { error.hint(hint) }
    })?;
    // The lifecycle's prompts are those of this adlc, whichever release locked them.
    goal.pinned.extend(
        locked
            .filter(|_| source.embedded().is_none())
            .map(|_| name.to_owned()),
    );
    goal.fetched.insert(name.to_owned(), bundle);
    Ok(())
}

fn report_drift(state: &State, goal: &Goal, plan: &Plan, as_json: bool) -> Verdict {
    let drift = drift(state, plan);
    plan.warnings
        .iter()
        .filter(|_| goal.fetched.is_empty())
        .for_each(ui::warn);
    plan.failures.iter().for_each(ui::error);
    if as_json {
        ui::json(&json!({"in_sync": drift.is_empty(), "drift": drift, "warnings": plan.warnings}));
    } else if drift.is_empty() {
        ui::say(format_args!("In sync with {MANIFEST} and {LOCK}"));
    } else {
        drift
            .iter()
            .for_each(|Drift { path, state }| ui::say(format_args!("{state:9} {path}")));
        let force = if plan.kept.is_empty() {
            ""
        } else {
            ", and with `--force` also discards the edits"
        };
        ui::note(format_args!(
            "hint: `adlc sync{}` fixes this{force}",
            state.workspace.flag()
        ));
    }
    match (drift.is_empty(), plan.failures.is_empty()) {
        (false, _) => Verdict::Failed,
        (true, false) => Verdict::Incomplete,
        (true, true) => Verdict::Done,
    }
}

fn drift(State { workspace, .. }: &State, plan: &Plan) -> Vec<Drift> {
    let mut drift = Vec::new();
    let mut note = |path: String, state| drift.push(Drift { path, state });
    for step in plan.steps() {
        let state = match (&step.before, &step.change) {
            (_, Change::Remove) => "unwanted",
            (Before::Nothing, _) => "missing",
            // What git makes of a link where `core.symlinks` is off is what was committed.
            (Before::LinkAsText, Change::Link { .. }) => continue,
            _ => "outdated",
        };
        note(workspace.show(&step.path), state);
    }
    for conflict in &plan.kept {
        let whole = std::slice::from_ref(&conflict.path)
            .iter()
            .filter(|_| conflict.files.is_empty());
        whole
            .chain(&conflict.files)
            .for_each(|path| note(path.clone(), conflict.reason.word()));
    }
    for path in plan.missing_or_modified.values().flatten() {
        note(
            workspace.show(path),
            if path.exists() { "edited" } else { "missing" },
        );
    }
    drift.sort_by(|a, b| a.path.cmp(&b.path));
    drift
}
