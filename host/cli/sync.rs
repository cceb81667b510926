//! `adlc sync`: makes the project match `adlc.toml` and `adlc.lock`, or says where it does not.

use std::collections::BTreeSet;

use adlc_agents::AdapterArgs;
use adlc_base::transaction::{Before, Change};
use adlc_base::{Error, LOCK, MANIFEST, Result, err, text};
use adlc_install::legacy::adopt;
use adlc_install::records::lock::Selection;
use adlc_install::{Goal, Locked, Plan, State, applied};
use serde::Serialize;
use serde_json::json;

pub use super::options::access;
use super::options::{Target, Writing};
use super::verdict::Verdict;
use super::{planning, report, write};
use crate::ui::{self, sayln};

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

pub fn run(args: Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let mut state = args
        .target
        .open(libraries, (!args.check).then_some(&args.writing))?;
    let adoption = match (&state.manifest_text, adopt::their_lock(&state.workspace)) {
        (Some(_), _) => None,
        (None, Some(path)) if state.lock.sources.is_empty() => {
            Some(adopt::adopt(&state, &path, args.target.named(&state)?)?)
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
        goal.manifest = adoption.manifest;
        for (name, bundle) in adoption.fetched {
            goal.receive(&state, &name, bundle)?;
        }
    }
    goal.cover_all(&state);
    if !args.target.agents.is_empty() && !is_adopting {
        goal.agents = args.target.named(&state)?.into_iter().collect();
    }
    goal.force = args.writing.force;

    let plan = settle(&state, &mut goal, args.check)?;
    if args.check {
        return Ok(report_drift(&state, &goal, &plan, args.writing.json));
    }
    write::apply_and_report(&state, &goal, &plan, &args.writing, |plan| {
        let counts = plan.lock.sources.values().map(|source| source.skills.len());
        let skills = text::count(counts.sum(), "skill");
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
    let flag = state.workspace.flag();
    let way_out = if !state.lock.sources.is_empty() {
        format!("restore it from version control, as {LOCK} alone does not say what you want")
    } else if adopt::their_lock(&state.workspace).is_some() {
        format!("`adlc sync{flag}` takes over what `npx skills` installed")
    } else {
        format!("start with `adlc add SOURCE -a AGENT{flag}`")
    };
    err!("there is no {MANIFEST} here").hint(way_out)
}

/// Plans the goal, fetching only the sources that the lock and the disk cannot answer for.
fn settle(state: &State, goal: &mut Goal, is_check: bool) -> Result<Plan> {
    for (name, source) in goal.manifest.sources.clone() {
        let locked = state.lock.current(&name, &source);
        let is_reselected = locked.is_none_or(|locked| locked.selection != Selection::of(&source));
        if is_reselected && !goal.fetched.contains_key(&name) {
            fetch(state, goal, &name)?;
        }
    }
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
    let locked = state.lock.current(name, source);
    let pin = locked.map(Locked::pin).unwrap_or_default();
    let bundle = source.fetch(&state.workspace, &pin, None).map_err(|error| {
        let hint = error.hint.iter().cloned().chain(pin.commit.as_ref().map(|_| {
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
    if locked.is_some() && source.embedded().is_none() {
        goal.pinned.insert(name.to_owned());
    }
    goal.receive(state, name, bundle)
}

fn report_drift(state: &State, goal: &Goal, plan: &Plan, as_json: bool) -> Verdict {
    let drift = drift(state, plan);
    if goal.fetched.is_empty() {
        plan.warnings.iter().for_each(ui::warn);
    }
    plan.failures.iter().for_each(ui::error);
    if as_json {
        ui::json(&json!({"in_sync": drift.is_empty(), "drift": drift, "warnings": plan.warnings}));
    } else if drift.is_empty() {
        sayln!("In sync with {MANIFEST} and {LOCK}");
    } else {
        for Drift { path, state } in drift.iter() {
            sayln!("{state:9} {path}");
        }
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
        let state = conflict.reason.word();
        if conflict.files.is_empty() {
            note(conflict.path.clone(), state);
        }
        for path in &conflict.files {
            note(path.clone(), state);
        }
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
