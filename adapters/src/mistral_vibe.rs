//! Mistral Vibe, as seen on 3.0.3.

use std::path::Path;

use adlc_adapter_api::kit::{Agent, Config, Hooks};
use adlc_adapter_api::{Checkup, Envelope, Event, Finding, Place, Reply, Scope, Syntax, Topic};
use serde_json::json;

const TRUST: &str = "trusted_folders.toml";
/// Version 3 sends qualified names, and version 2 plain ones.
const TOOLS: &[(&str, &str)] = &[
    ("file_system.bash", "bash"),
    ("process.start", "bash"),
    ("file_system.read_file", "read"),
    ("read_file", "read"),
    ("file_system.write_file", "write"),
    ("write_file", "write"),
    ("file_system.edit", "edit"),
    ("file_system.search_replace", "edit"),
    ("search_replace", "edit"),
    ("skill.read", "skill"),
    ("subagent.spawn", "task"),
    ("web_fetch", "webfetch"),
    ("web_search", "websearch"),
    ("web_search.web_search", "websearch"),
];

crate::builtin!("mistral-vibe", |id| {
    let config = Config::toml()
        .single_list("type")
        .named()
        .unmarked()
        .handler(|entry| json!({"command": entry.shell, "timeout": entry.timeout_seconds}));
    Agent::new(id, "Mistral Vibe")
        .alias("vibe")
        .verified_live("3.0.3")
        .launcher("vibe", None)
        .home(["$VIBE_HOME", "~/.vibe"])
        .skill_call("/{name}")
        .hooks(
            Hooks::new(Place::new(".vibe/hooks.toml", "hooks.toml"), config)
                .on(Event::PreToolUse.named("pre_tool").blocking())
                .on(Event::PostToolUse.named("post_tool").with_context())
                .on(Event::Stop.named("post_agent").blocking())
                .tools(TOOLS)
                .reading_tools(&["process.list", "process.output", "agents.list_configs", "self.sleep"])
                // The scratchpad is in the session's own folder.
                .steering_tools(&["vibe.todo", "todo", "vibe.unified_harness_scratchpad", "process.stop"])
                .opaque_tools(&["process.write"])
                // Any status but 0 counts as the hook's failure, which lets the call through.
                .replier(|_, reply| match reply {
                    Reply::Context(text) => {
                        Envelope::print(json!({"hook_specific_output": {"additional_context": text}}))
                    }
                    Reply::Deny(reason) => Envelope::print(json!({"decision": "deny", "reason": reason})),
                    _ => Envelope::silent(),
                }),
        )
        .settings(Place::user(TRUST), Syntax::Toml)
        .diagnosis(|checkup| Vec::from_iter(distrust(checkup)))
        .note(Topic::Skills.project_note("Trust this folder in Vibe: it loads a project's skills and hooks only then."))
});

/// The decision for the closest folder counts.
fn distrust(checkup: &Checkup) -> Option<Finding> {
    let lists = |key: &str, folder: &Path| {
        let folders = checkup.value(TRUST, key).and_then(|list| list.as_array());
        folders.is_some_and(|folders| folders.iter().any(|listed| listed.as_str() == folder.to_str()))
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
