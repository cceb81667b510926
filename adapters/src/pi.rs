//! pi's extension, and its record of trust.

use std::path::Path;

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{Checkup, Finding, Scope};

use crate::plugins;

const TRUST: &str = "trust.json";

pub fn extend(agent: Agent) -> Agent {
    plugins::extend(agent, plugins::PI).diagnosis(|checkup| Vec::from_iter(distrust(checkup)))
}

/// The saved decision for the closest folder counts, and with none, the user's default.
fn distrust(checkup: &Checkup) -> Option<Finding> {
    let saved = checkup.file(TRUST).and_then(|file| {
        Path::new(&checkup.root)
            .ancestors()
            .find_map(|folder| file.value[folder.to_str()?].as_bool())
    });
    let by_default = checkup
        .value("settings.json", "/defaultProjectTrust")
        .is_some_and(|value| value == "always");
    if checkup.scope == Scope::User || saved.unwrap_or(by_default) {
        return None;
    }
    Some(Finding::warning(
        "this folder is not trusted, so Pi loads none of its hooks and skills",
        "start `pi` in the project's root and trust the folder",
    ))
}
