//! `adlc sync`: makes the project match `adlc.toml` and `adlc.lock`, or says where it does not.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;

use super::options::{Target, Writing};
use super::{Verdict, report, write};
use crate::error::{Error, Result};
use crate::install::lock::Selection;
use crate::install::plan::{Before, Change, Plan};
use crate::install::{self, Goal, State, adopt, applied};
use crate::registry::search::Named;
use crate::site::{LOCK, MANIFEST};
use crate::{text, ui};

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

pub fn run(Args { check, target, writing }: Args, libraries: &Named) -> Result<Verdict> {
    let mut state = target.open(libraries, Some(&writing).filter(|_| !check))?;
    let adoption = match (&state.manifest_text, adopt::their_lock(&state.site)) {
        (Some(_), _) => None,
        (None, Some(path)) if state.lock.sources.is_empty() => {
            Some(adopt::adopt(&state, &path, target.named(&state)?)?)
        }
        (None, _) => return Err(no_manifest(&state)),
    };
    state.inherited =
        adoption.as_ref().map_or_else(|| applied::read(&state.site), |adoption| Some(adoption.claims.clone()));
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
        let skills = text::count(plan.lock.sources.values().map(|source| source.skills.len()).sum(), "skill");
        match plan.steps.len() {
            _ if is_adopting => format!("Took over {skills} from `npx skills`; commit {MANIFEST} and {LOCK}"),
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
    let way_out = match (state.lock.sources.is_empty(), adopt::their_lock(&state.site)) {
        (false, _) => format!("restore it from version control, as {LOCK} alone does not say what you want"),
        (true, Some(_)) => format!("`adlc sync{}` takes over what `npx skills` installed", state.site.flag()),
        (true, None) => format!("start with `adlc add SOURCE -a AGENT{}`", state.site.flag()),
    };
    Error::new(format!("there is no {MANIFEST} here")).hint(way_out)
}

/// Plans the goal, fetching only the sources that the lock and the disk cannot answer for.
fn settle(state: &State, goal: &mut Goal, is_check: bool) -> Result<Plan> {
    let is_reselected = |name: &&String| {
        let source = &goal.manifest.sources[*name];
        let locked = state.lock.sources.get(*name).filter(|locked| source.is_from(locked));
        !goal.fetched.contains_key(*name) && locked.is_none_or(|locked| locked.selection != Selection::of(source))
    };
    let reselected: Vec<String> = goal.manifest.sources.keys().filter(is_reselected).cloned().collect();
    reselected.iter().try_for_each(|name| fetch(state, goal, name))?;
    let plan = install::plan(state, goal)?;

    let mut has_more = false;
    for name in plan.astray.keys() {
        match fetch(state, goal, name) {
            Ok(()) => has_more = true,
            // That there is drift is known by now. The source would only say in which files.
            Err(error) if is_check => ui::warn(error),
            Err(error) => return Err(error),
        }
    }
    if has_more { install::plan(state, goal) } else { Ok(plan) }
}

fn fetch(state: &State, goal: &mut Goal, name: &str) -> Result<()> {
    let source = &goal.manifest.sources[name];
    let locked = state.lock.sources.get(name).filter(|locked| source.is_from(locked));
    let commit = locked.and_then(|locked| locked.commit.as_deref());
    let bundle = source.fetch(&state.site, commit, None).map_err(|error| {
        let hint = error.hint.iter().cloned().chain(commit.map(|_| {
            format!(
                "if upstream has lost the locked commit, `adlc update {name}{}` moves to its newest",
                state.site.flag()
            )
        }));
        let hint = hint.collect::<Vec<_>>().join("; ");
        let error = error.within(format_args!("source `{name}`"));
        if hint.is_empty() { error } else { error.hint(hint) }
    })?;
    // The lifecycle's prompts are those of this adlc, whichever release locked them.
    goal.pinned.extend(locked.filter(|_| !source.is_lifecycle()).map(|_| name.to_owned()));
    goal.fetched.insert(name.to_owned(), bundle);
    Ok(())
}

fn report_drift(state: &State, goal: &Goal, plan: &Plan, as_json: bool) -> Verdict {
    let drift = drift(state, plan);
    plan.warnings.iter().filter(|_| goal.fetched.is_empty()).for_each(ui::warn);
    plan.failures.iter().for_each(ui::error);
    if as_json {
        ui::json(&json!({"in_sync": drift.is_empty(), "drift": drift, "warnings": plan.warnings}));
    } else if drift.is_empty() {
        ui::say(format_args!("In sync with {MANIFEST} and {LOCK}"));
    } else {
        drift.iter().for_each(|Drift { path, state }| ui::say(format_args!("{state:9} {path}")));
        let force = if plan.kept.is_empty() { "" } else { ", and with `--force` also discards the edits" };
        ui::note(format_args!("hint: `adlc sync{}` mends this{force}", state.site.flag()));
    }
    match (drift.is_empty(), plan.failures.is_empty()) {
        (false, _) => Verdict::Failed,
        (true, false) => Verdict::Incomplete,
        (true, true) => Verdict::Done,
    }
}

fn drift(State { site, .. }: &State, plan: &Plan) -> Vec<Drift> {
    let mut drift = Vec::new();
    let mut note = |path: String, state| drift.push(Drift { path, state });
    for step in &plan.steps {
        let state = match (&step.before, &step.change) {
            (_, Change::Remove) => "unwanted",
            (Before::Nothing, _) => "missing",
            // What git makes of a link where `core.symlinks` is off is what was committed.
            (Before::LinkAsText, Change::Link { .. }) => continue,
            _ => "outdated",
        };
        note(site.show(&step.path), state);
    }
    for conflict in &plan.kept {
        let whole = std::slice::from_ref(&conflict.path).iter().filter(|_| conflict.files.is_empty());
        whole.chain(&conflict.files).for_each(|path| note(path.clone(), conflict.reason.word()));
    }
    for path in plan.astray.values().flatten() {
        note(site.show(path), if path.exists() { "edited" } else { "missing" });
    }
    drift.sort_by(|a, b| a.path.cmp(&b.path));
    drift
}
