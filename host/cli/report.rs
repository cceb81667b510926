//! What a writing command says when it is done.

use adlc_adapter_api::Event;
use serde::Serialize;
use serde_json::{Value, json};

use super::diff;
use crate::hook::entry;
use crate::install::plan::{Conflict, Outcome, Plan, Reason, Step};
use crate::install::{Goal, State};
use crate::registry::Agent;
use crate::ui;

pub const ADLC_NOT_FOUND: &str =
    "hooks cannot find `adlc`, so they will not run: put it on PATH, or in ~/.cargo/bin or ~/.local/bin";

pub fn json(state: &State, plan: &Plan, dry_run: bool) {
    #[derive(Serialize)]
    struct AgentReport<'a> {
        id: &'a str,
        #[serde(flatten)]
        outcome: &'a Outcome,
    }
    let change = |step: &Step| {
        let mut change = json!({"action": step.verb(), "path": state.site.show(&step.path)});
        if dry_run {
            change["diff"] = diff::of(&state.site, step).into();
        }
        change
    };
    ui::json(&json!({
        "dry_run": dry_run,
        "changes": plan.steps.iter().map(change).collect::<Vec<Value>>(),
        "agents": plan.agents.iter().map(|(id, outcome)| AgentReport { id, outcome }).collect::<Vec<_>>(),
        "kept": plan.kept,
        "overwritten": plan.overwritten,
        "scripts": plan.scripts,
        "warnings": plan.warnings,
        "failures": plan.failures.iter().map(|failure| &failure.message).collect::<Vec<_>>(),
    }));
}

pub fn agents(state: &State, goal: &Goal, plan: &Plan) {
    for (id, outcome) in &plan.agents {
        let Some(agent) = state.registry.get(id) else { continue };
        let mut lines = if goal.removes_only { Vec::new() } else { installed(agent, outcome) };
        lines.extend(outcome.notes.iter().map(|note| ("note", note.clone())));
        block(id, &lines);
    }
    if !goal.removes_only
        && plan.agents.values().any(|outcome| !outcome.events.is_empty())
        && entry::find_adlc().is_none()
    {
        ui::warn(ADLC_NOT_FOUND);
    }
}

/// A heading with labelled lines under it, or nothing if there are none.
pub fn block(heading: &str, lines: &[(&str, String)]) {
    if !lines.is_empty() {
        ui::say(format_args!("\n{heading}"));
    }
    for (label, line) in lines {
        ui::say(format_args!("  {label:9} {line}"));
    }
}

pub fn event_list(events: impl IntoIterator<Item = Event>) -> String {
    events.into_iter().map(Event::as_str).collect::<Vec<_>>().join(", ")
}

fn installed(agent: &Agent, outcome: &Outcome) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    if let (Some(first), Some(folder)) = (outcome.skills.first(), &outcome.skills_folder) {
        let call = match &agent.skill_call {
            _ if !outcome.commands.is_empty() => String::new(),
            Some(call) => format!("; call one as {}", call.replace("{name}", first)),
            None => "; ask for one by name".into(),
        };
        lines.push(("skills", format!("{} in {folder}{call}", outcome.skills.len())));
    }
    if let (Some(first), Some(folder)) = (outcome.commands.first(), &outcome.commands_folder) {
        lines.push(("commands", format!("{} in {folder}; call one as {first}", outcome.commands.len())));
    }
    if let Some(file) = &outcome.hook_file {
        lines.push(("hooks", format!("{} in {file}", event_list(outcome.events.iter().copied()))));
    }
    lines
}

pub fn why(conflict: &Conflict) -> &'static str {
    match conflict.reason {
        Reason::Edited => "it was edited",
        Reason::Unmanaged => "adlc did not write it",
    }
}

pub fn conflicts(plan: &Plan) {
    for conflict in &plan.overwritten {
        ui::say(format_args!("overwrote {} ({})", conflict.path, why(conflict)));
    }
    for conflict in &plan.kept {
        ui::say(format_args!("kept {} ({})", conflict.path, why(conflict)));
    }
    if !plan.kept.is_empty() {
        ui::note("hint: `--force` overwrites or deletes what was kept");
    }
}
