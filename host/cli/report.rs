//! What a writing command says when it is done.

use std::collections::BTreeSet;

use adlc_agents::{Agent, entry};
use adlc_base::text;
use adlc_base::transaction::Step;
use adlc_install::plan::{Conflict, Outcome};
use adlc_install::records::changes::SourceChange;
use adlc_install::slots::Reason;
use adlc_install::{Goal, Plan, State};
use serde::Serialize;
use serde_json::{Value, json};

use super::{diff, tally};
use crate::ui::{self, sayln};

pub fn adlc_not_found() -> String {
    format!(
        "hooks cannot find `adlc`, so they will not run: {}",
        entry::how_to_install()
    )
}

pub fn json(state: &State, goal: &Goal, plan: &Plan, dry_run: bool) {
    #[derive(Serialize)]
    struct AgentReport<'a> {
        id: &'a str,
        #[serde(flatten)]
        outcome: &'a Outcome,
    }
    let change = |step: &Step| {
        let mut change = json!({"action": step.verb(), "path": state.workspace.show(&step.path)});
        if dry_run {
            change["diff"] = diff::of(&state.workspace, step).into();
        }
        change
    };
    ui::json(&json!({
        "dry_run": dry_run,
        "changes": plan.steps().iter().map(change).collect::<Vec<Value>>(),
        "sources": SourceChange::between(&state.lock, &plan.lock, &goal.sources),
        "agents": plan.agents.iter().map(|(id, outcome)| AgentReport { id, outcome }).collect::<Vec<_>>(),
        "kept": plan.kept,
        "overwritten": plan.overwritten,
        "scripts": plan.scripts,
        "offered": plan.offered,
        "left_out": plan.left_out,
        "losses": plan.losses,
        "not_carried_over": tally::sentences(&plan.left_out, &plan.losses),
        "warnings": plan.warnings,
        "failures": plan.failures.iter().map(|failure| json!({"message": failure.message, "hint": failure.hint})).collect::<Vec<_>>(),
    }));
}

pub fn agents(state: &State, goal: &Goal, plan: &Plan) {
    for (id, outcome) in &plan.agents {
        let Some(agent) = state.registry.get(id) else {
            continue;
        };
        let mut lines = if goal.removes_only {
            Vec::new()
        } else {
            installed(agent, outcome)
        };
        lines.extend(outcome.notes.iter().map(|note| ("note", note.clone())));
        block(id, &lines);
    }
    if !goal.removes_only
        && plan
            .agents
            .values()
            .any(|outcome| !outcome.events.is_empty())
        && entry::find_adlc().is_none()
    {
        ui::warn(adlc_not_found());
    }
}

/// A heading with labelled lines under it, or nothing if there are none.
pub fn block(heading: &str, lines: &[(&str, String)]) {
    if !lines.is_empty() {
        sayln!("\n{heading}");
    }
    for (label, line) in lines {
        sayln!("  {label:9} {line}");
    }
}

/// The words that follow a source's address to name its commit, if it has one.
pub fn at(commit: Option<&str>) -> String {
    commit.map_or(String::new(), |commit| format!(" at {commit:.7}"))
}

fn installed(agent: &Agent, outcome: &Outcome) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    if let (Some(first), Some(folder)) = (outcome.skills.first(), &outcome.skills_folder) {
        let call = match &agent.skill_call {
            _ if !outcome.commands.is_empty() => String::new(),
            Some(call) => format!("; call one as {}", call.replace("{name}", first)),
            None => "; ask for one by name".into(),
        };
        lines.push((
            "skills",
            format!("{} in {folder}{call}", outcome.skills.len()),
        ));
    }
    if let (Some(first), Some(folder)) = (outcome.commands.first(), &outcome.commands_folder) {
        lines.push((
            "commands",
            format!(
                "{} in {folder}; call one as {first}",
                outcome.commands.len()
            ),
        ));
    }
    if let Some(folder) = &outcome.subagents_folder {
        lines.push((
            "subagents",
            format!("{} in {folder}", outcome.subagents.len()),
        ));
    }
    if !outcome.rules.is_empty() {
        lines.push((
            "rules",
            format!(
                "{} in {}",
                outcome.rules.len(),
                text::list(&outcome.rule_places)
            ),
        ));
    }
    if let Some(file) = &outcome.servers_file {
        lines.push((
            "servers",
            format!("{} in {file}", text::list(&outcome.servers)),
        ));
    }
    if let Some(file) = &outcome.hook_file {
        lines.push((
            "hooks",
            format!("{} in {file}", text::list(&outcome.events)),
        ));
    }
    lines
}

/// What the plan changes in the lock, in lines to follow a headline. Empty if that is nothing.
pub fn changes(state: &State, plan: &Plan, sources: &BTreeSet<String>) -> String {
    let mut text = String::new();
    for change in SourceChange::between(&state.lock, &plan.lock, sources)
        .iter()
        .filter(|change| !change.is_empty())
    {
        let commits = match (&change.from, &change.to) {
            (Some(from), Some(to)) if from != to => format!(" from {from:.7} to {to:.7}"),
            (None, Some(to)) => format!(" at {to:.7}"),
            _ => String::new(),
        };
        text += &format!("\n\n{}: {}{commits}", change.name, change.source);
        for (verb, names) in [
            ("added", &change.added),
            ("changed", &change.changed),
            ("removed", &change.removed),
        ] {
            text.extend(names.iter().map(|name| format!("\n  {verb:9} {name}")));
        }
        if change.hooks_changed {
            text += "\n  changed   its hooks or its plugin's files";
        }
    }
    text
}

pub fn why(conflict: &Conflict) -> &'static str {
    match conflict.reason {
        Reason::Edited => "it was edited",
        Reason::Unmanaged => "adlc did not write it",
    }
}

pub fn conflicts(plan: &Plan) {
    for conflict in &plan.overwritten {
        sayln!("overwrote {} ({})", conflict.path, why(conflict));
    }
    for conflict in &plan.kept {
        sayln!("kept {} ({})", conflict.path, why(conflict));
        for file in conflict.files.iter() {
            sayln!("  {file} differs from the source");
        }
    }
    if !plan.kept.is_empty() {
        ui::note("hint: `--force` overwrites or deletes what was kept");
    }
}
