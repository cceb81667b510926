//! Devin for Terminal, from its docs.

use adlc_adapter_api::kit::{Agent, Config, Hooks, protocol};
use adlc_adapter_api::{Event, Place};

crate::builtin!("devin", |id| {
    Agent::new(id, "Devin")
        .home(["$XDG_CONFIG_HOME/devin", "$APPDATA/devin", "~/.config/devin"])
        .skills(".devin/skills", "skills")
        .skill_call("/{name}")
        .hooks(
            Hooks::new(
                Place::new(".devin/hooks.v1.json", "config.json"),
                Config::json_with_comments().bare_in_project(),
            )
            .on(Event::SessionStart.named("SessionStart").with_context())
            .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
            .on(Event::PreToolUse.named("PreToolUse").blocking())
            .on(Event::PostToolUse.named("PostToolUse"))
            .on(Event::SessionEnd.named("SessionEnd"))
            .on(Event::Stop.named("Stop").blocking())
            .tools(&[("exec", "bash")])
            .project_variable("DEVIN_PROJECT_DIR")
            .replier(protocol::block_decision),
        )
});
