//! IBM Bob, from its docs as other tools quote them.

use adlc_adapter_api::kit::{Agent, Config, Hooks, protocol};
use adlc_adapter_api::{Event, HookCall, Occurrence, Place, ToolCall};

crate::builtin!("bob", |id| {
    // One unknown key voids all of a file's hooks.
    let config = Config::json().unmarked();
    Agent::new(id, "IBM Bob")
        .home("~/.bob")
        .launcher("bob", None)
        .skills(".bob/skills", "skills")
        .commands(crate::markdown_commands(".bob"))
        .hooks(
            Hooks::new(Place::new(".bob/settings.json", "settings/settings.json"), config)
                .on(Event::SessionStart.named("SessionStart").with_context())
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
                .on(Event::PreToolUse.named("PreToolUse").blocking())
                .on(Event::PostToolUse.named("PostToolUse"))
                .on(Event::Stop.named("Stop"))
                .tools(&[("execute_command", "bash"), ("read_file", "read"), ("list_files", "list")])
                .tools(&[("write_file", "write"), ("apply_diff", "edit"), ("insert_content", "edit")])
                .tools(&[("search_and_replace", "edit"), ("office_edit", "edit"), ("use_skill", "skill")])
                .reader(read)
                .replier(protocol::plain_text),
        )
});

/// The docs say `tool`, `input` and `output`, while Bob 2.0.2 is reported to send the common names.
fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    if let (None, Some(native)) = (&occurrence.tool, call.text("tool")) {
        let mut tool = ToolCall::new(native, call.payload["input"].clone());
        tool.result = call.payload.get("output").cloned();
        occurrence.tool = Some(tool);
    }
    Some(occurrence)
}
