//! What keeps Copilot CLI from running hooks.

use std::path::Path;

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{Checkup, Finding, Scope, SettingsFile};
use serde_json::Value;

/// Where Copilot notes which folders are trusted.
const STATE: &str = "config.json";
const ARGUMENTS: &[(&str, &str)] = &[
    ("path", "filePath"),
    ("file_text", "content"),
    ("old_str", "oldString"),
    ("new_str", "newString"),
];

pub fn extend(agent: Agent) -> Agent {
    agent
        .map_hooks(|hooks| hooks.sampler(|sample| sample.spelled(ARGUMENTS).common_payload()))
        .diagnosis(|checkup| {
            switched_off(checkup)
                .into_iter()
                .chain(distrust(checkup))
                .collect()
        })
}

/// The user's switch does not reach a project's hooks.
fn switched_off(checkup: &Checkup) -> Option<Finding> {
    let reaches = |file: &SettingsFile| file.scope == checkup.scope;
    checkup.only(reaches).switched_off("/disableAllHooks", true)
}

fn distrust(checkup: &Checkup) -> Option<Finding> {
    let folders = checkup
        .value(STATE, "/trustedFolders")
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    let is_trusted = folders
        .filter_map(Value::as_str)
        .any(|folder| Path::new(&checkup.root).starts_with(folder));
    if checkup.scope == Scope::User || is_trusted {
        return None;
    }
    Some(Finding::warning(
        "this folder is not trusted, so `copilot -p` skips its hooks",
        "start `copilot` in the project and trust the folder for future sessions",
    ))
}
