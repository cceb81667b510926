//! OpenHands, from its docs and the code of its SDK 1.58.2.

use adlc_adapter_api::kit::{Agent, Config, Hooks, protocol};
use adlc_adapter_api::{Envelope, Event, EventSupport, HookCall, Occurrence, Place, Reply, Topic};
use serde_json::json;

crate::builtin!("openhands", |id| {
    // A `hooks` key hides the events beside it, and an event that is spelled in two ways is an error.
    let config = Config::json().bare_or_wrapped().events_in_any_case().unmarked();
    Agent::new(id, "OpenHands")
        .home("~/.openhands")
        .launcher("openhands", None)
        .hooks(
            Hooks::new(Place::new(".openhands/hooks.json", "hooks.json"), config)
                .on(Event::SessionStart.named("session_start").with_context())
                .on(Event::UserPromptSubmit.named("user_prompt_submit").with_context().blocking())
                .on(Event::PreToolUse.named("pre_tool_use").blocking())
                .on(Event::PostToolUse.named("post_tool_use"))
                .on(Event::SessionEnd.named("session_end"))
                .on(Event::Stop.named("stop").blocking())
                .tools(&[("terminal", "bash"), ("apply_patch", "edit"), ("apply_patch", "write")])
                .tools(&[("read_file", "read"), ("write_file", "write"), ("list_directory", "list")])
                .project_variable("OPENHANDS_PROJECT_DIR")
                .reader(read)
                .replier(reply),
        )
        .note(
            Topic::Hooks.note("Where a project has .openhands/hooks.json, OpenHands ignores ~/.openhands/hooks.json."),
        )
});

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    occurrence.prompt = call.text("message").map(String::from);
    occurrence.cwd = call.text("working_dir").map(String::from);
    if let Some(tool) = occurrence.tool.as_mut().filter(|tool| tool.native == "file_editor") {
        let canonical = match tool.args["command"].as_str() {
            Some("view") => "read",
            Some("create") => "write",
            _ => "edit",
        };
        tool.canonical = vec![canonical.into()];
    }
    Some(occurrence)
}

fn reply(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Deny(reason) => Envelope::print(json!({"decision": "deny", "reason": reason})),
        _ => protocol::top_level_context(support, reply),
    }
}
