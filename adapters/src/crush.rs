//! Crush, from its docs and source.

use adlc_adapter_api::kit::{Agent, Commands, Config, Hazard, Hooks, protocol};
use adlc_adapter_api::{Envelope, Event, EventSupport, Place, Reply};
use serde_json::json;

crate::builtin!("crush", |id| {
    let config = Config::json()
        .flat()
        .events_in_any_case()
        .unmarked()
        .handler(|entry| json!({"command": entry.shell, "timeout": entry.timeout_seconds}));
    Agent::new(id, "Crush")
        .launcher("crush", None)
        .home(["$XDG_CONFIG_HOME/crush", "~/.config/crush"])
        .skills(".agents/skills", ["$CRUSH_SKILLS_DIR", "~/.agents/skills"])
        // With a placeholder, Crush would ask for its value at every call.
        .commands(Commands::plain(Place::new(".crush/commands", "commands")).hazards(&[Hazard::UppercaseParameter]))
        .hooks(
            Hooks::new(Place::new("crush.json", "crush.json"), config)
                .on(Event::PreToolUse.named("PreToolUse").with_context().blocking())
                .tools(&[("view", "read"), ("multiedit", "edit"), ("download", "write"), ("ls", "list")])
                .tools(&[("agent", "task"), ("fetch", "webfetch")])
                .arguments(&[("working_dir", "workdir")])
                .project_variable("CRUSH_PROJECT_DIR")
                .replier(reply),
        )
});

fn reply(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        // No decision goes with it: an `allow` would skip the user's permission prompt.
        Reply::Context(text) => Envelope::print(json!({"context": text})),
        _ => protocol::deny_decision(support, reply),
    }
}
