//! What `sync --check` finds, and how to mend each.

use adlc_base::transaction::{Before, Change};
use adlc_base::{LOCK, MANIFEST};
use adlc_install::{Goal, Plan, State};
use serde::Serialize;
use serde_json::json;

use super::verdict::Verdict;
use super::{doctor, report};
use crate::ui::{self, sayln};

#[derive(Serialize)]
struct Drift {
    path: String,
    state: &'static str,
}

pub fn report(state: &State, goal: &Goal, plan: &Plan, as_json: bool) -> Verdict {
    let (mut drift, mut hints) = (of_files(state, plan), Vec::new());
    let flag = state.workspace.flag();
    if plan.kept.is_empty() && !drift.is_empty() {
        hints.push(format!("`adlc sync{flag}` fixes this"));
    }
    let clashes: Vec<String> = plan
        .kept
        .iter()
        .filter_map(|kept| report::way_out_of_clash(state, plan, kept))
        .collect();
    if clashes.len() < plan.kept.len() {
        hints.push(format!(
            "`adlc sync{flag} --force` fixes this, and discards the edits"
        ));
    }
    hints.extend(clashes);
    for (path, finding) in doctor::hooks_switched_off(state, &goal.agents) {
        drift.push(Drift {
            path,
            state: "hooks-off",
        });
        hints.push(format!("{}; {}", finding.message, finding.mend));
    }

    if goal.fetched.is_empty() || plan.steps().is_empty() {
        plan.warnings.iter().for_each(ui::warn);
    }
    plan.failures.iter().for_each(ui::error);
    if as_json {
        ui::json(
            &json!({"in_sync": drift.is_empty(), "drift": drift, "hints": hints, "warnings": plan.warnings}),
        );
    } else if drift.is_empty() {
        sayln!("In sync with {MANIFEST} and {LOCK}");
    } else {
        for Drift { path, state } in &drift {
            sayln!("{state:9} {path}");
        }
        for hint in hints {
            ui::note(format_args!("hint: {hint}"));
        }
    }
    match (drift.is_empty(), plan.failures.is_empty()) {
        (false, _) => Verdict::Failed,
        (true, false) => Verdict::Incomplete,
        (true, true) => Verdict::Done,
    }
}

fn of_files(State { workspace, .. }: &State, plan: &Plan) -> Vec<Drift> {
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
    for conflict in plan.kept.iter().chain(&plan.merged) {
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
