//! Junie, from its docs.

use adlc_adapter_api::kit::{Agent, Config, Field, Hazard, Hooks, protocol};
use adlc_adapter_api::{Event, HookCall, Occurrence, Place, Topic};

crate::builtin!("junie", |id| {
    Agent::new(id, "Junie")
        .render(2)
        .home("~/.junie")
        .launcher("junie", None)
        .skills(".junie/skills", "skills")
        .commands(
            crate::markdown_commands(".junie")
                .placeholder("$prompt")
                .fields(&[Field::Line("allowPromptArgument: true")])
                .without_dots()
                .hazards(&[Hazard::NamedParameter]),
        )
        .hooks(
            // Junie ignores the hooks in a project's config.
            Hooks::new(Place::user("config.json"), Config::json().unmarked())
                .on(Event::SessionStart.named("SessionStart").carried_by(Event::UserPromptSubmit))
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
                .on(Event::PreToolUse.named("PreToolUse").with_context().blocking())
                .on(Event::SessionEnd.named("SessionEnd"))
                .on(Event::Stop.named("Stop").blocking())
                // Which tools there are depends on the model.
                .tools(&[("powershell", "bash"), ("open", "read"), ("grep_search", "grep"), ("glob_search", "glob")])
                .tools(&[("apply_patch", "edit"), ("apply_patch", "write")])
                .reader(read)
                .replier(protocol::top_level_context),
        )
        .note(Topic::Hooks.note("Hooks need the Early Access release of Junie CLI."))
});

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    // `cwd` is Junie's user folder.
    occurrence.cwd = None;
    occurrence.project_folder = call.text("project_path").map(String::from);
    Some(occurrence)
}
