//! Cursor, from its docs.

use adlc_adapter_api::kit::{Agent, Commands, Config, Hazard, Hooks};
use adlc_adapter_api::{Envelope, Event, EventSupport, Place, Reply, Topic};
use serde_json::json;

crate::builtin!("cursor", |id| {
    let config = Config::json()
        .flat()
        .version(1)
        .handler(|entry| json!({"command": entry.shell, "timeout": entry.timeout_seconds}));
    Agent::new(id, "Cursor")
        .home("~/.cursor")
        .program("cursor-agent")
        .other_skills(Place::new(".cursor/skills", "~/.agents/skills"))
        .skills(".agents/skills", "skills")
        .skill_call("/{name}")
        .commands(
            Commands::markdown(Place::new(".cursor/commands", "commands")).wrappers().hazards(&[Hazard::Positional]),
        )
        .hooks(
            Hooks::new(Place::new(".cursor/hooks.json", "hooks.json"), config)
                .on(Event::SessionStart.named("sessionStart").with_context())
                .on(Event::UserPromptSubmit.named("beforeSubmitPrompt").blocking())
                .on(Event::PreToolUse.named("preToolUse").blocking())
                .on(Event::PostToolUse.named("postToolUse").with_context())
                .on(Event::SessionEnd.named("sessionEnd"))
                .on(Event::Stop.named("stop").blocking())
                .tools(&[("Shell", "bash"), ("Write", "write"), ("Write", "edit"), ("Delete", "write")])
                .project_variable("CURSOR_PROJECT_DIR")
                .replier(reply),
        )
        .note(Topic::Hooks.project_note("Trust this workspace in Cursor: it runs a project's hooks only then."))
});

fn reply(support: &EventSupport, reply: &Reply) -> Envelope {
    match (reply, support.event) {
        (Reply::Context(text), _) => Envelope::print(json!({"additional_context": text})),
        (Reply::Deny(reason), Event::UserPromptSubmit) => {
            Envelope::print(json!({"continue": false, "user_message": reason}))
        }
        (Reply::Deny(reason), Event::Stop) => Envelope::print(json!({"followup_message": reason})),
        (Reply::Deny(reason), _) => {
            Envelope::print(json!({"permission": "deny", "agent_message": reason, "user_message": reason}))
        }
        _ => Envelope::silent(),
    }
}
