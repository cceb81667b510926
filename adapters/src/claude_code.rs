//! What keeps Claude Code from running hooks.

use std::path::Path;

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{Checkup, Finding, Scope};

/// Where Claude Code notes which folders are trusted.
const STATE: &str = "~/.claude.json";

pub fn extend(agent: Agent) -> Agent {
    agent.diagnosis(|checkup| {
        switched_off(checkup)
            .into_iter()
            .chain(distrust(checkup))
            .collect()
    })
}

/// A project cannot switch on what the user has switched off.
fn switched_off(checkup: &Checkup) -> Option<Finding> {
    [Scope::User, Scope::Project].into_iter().find_map(|scope| {
        checkup
            .only(|file| file.scope == scope)
            .switched_off("/disableAllHooks", true)
    })
}

fn distrust(checkup: &Checkup) -> Option<Finding> {
    let mut projects = checkup
        .value(STATE, "/projects")
        .and_then(|projects| projects.as_object())
        .into_iter()
        .flatten();
    let is_trusted = projects.any(|(folder, state)| {
        state["hasTrustDialogAccepted"] == true && Path::new(&checkup.root).starts_with(folder)
    });
    if checkup.scope == Scope::User || is_trusted {
        return None;
    }
    Some(Finding::warning(
        "this folder is not trusted yet, so only `claude -p` runs its hooks",
        "start `claude` in the project's root and trust the folder",
    ))
}
