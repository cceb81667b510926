//! Mistral Vibe's record of trust.

use std::path::Path;

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{Checkup, Finding, Scope};

const TRUST: &str = "trusted_folders.toml";

pub fn extend(agent: Agent) -> Agent {
    agent.diagnosis(|checkup| Vec::from_iter(distrust(checkup)))
}

/// The decision for the closest folder counts.
fn distrust(checkup: &Checkup) -> Option<Finding> {
    let lists = |key: &str, folder: &Path| {
        let folders = checkup.value(TRUST, key).and_then(|list| list.as_array());
        folders.is_some_and(|folders| {
            folders
                .iter()
                .any(|listed| listed.as_str() == folder.to_str())
        })
    };
    let mut folders = Path::new(&checkup.root).ancestors();
    let closest = folders.find(|folder| lists("/trusted", folder) || lists("/untrusted", folder));
    if checkup.scope == Scope::User || closest.is_some_and(|folder| lists("/trusted", folder)) {
        return None;
    }
    Some(Finding::warning(
        "this folder is not trusted, so Vibe loads none of its hooks and skills",
        "start `vibe` in the project's root and trust the folder",
    ))
}
