//! Mistral Vibe, from its docs and the code of 3.0.3.

use adlc_adapter_api::kit::{Agent, Config, Hooks};
use adlc_adapter_api::{Envelope, Event, Place, Reply, Topic};
use serde_json::json;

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
];

crate::builtin!("mistral-vibe", |id| {
    let config = Config::toml()
        .single_list("type")
        .named()
        .unmarked()
        .handler(|entry| json!({"command": entry.shell, "timeout": entry.timeout_seconds}));
    Agent::new(id, "Mistral Vibe")
        .alias("vibe")
        .home(["$VIBE_HOME", "~/.vibe"])
        .skill_call("/{name}")
        .hooks(
            Hooks::new(Place::new(".vibe/hooks.toml", "hooks.toml"), config)
                .on(Event::PreToolUse.named("pre_tool").blocking())
                .on(Event::PostToolUse.named("post_tool").with_context())
                .on(Event::Stop.named("post_agent").blocking())
                .tools(TOOLS)
                // Any status but 0 counts as the hook's failure, which lets the call through.
                .replier(|_, reply| match reply {
                    Reply::Context(text) => {
                        Envelope::print(json!({"hook_specific_output": {"additional_context": text}}))
                    }
                    Reply::Deny(reason) => Envelope::print(json!({"decision": "deny", "reason": reason})),
                    _ => Envelope::silent(),
                }),
        )
        .note(Topic::Skills.project_note("Trust this folder in Vibe: it loads a project's skills and hooks only then."))
});
