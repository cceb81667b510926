//! Kimi Code CLI, from its docs and source.

use adlc_adapter_api::kit::{Agent, Config, Hooks, protocol};
use adlc_adapter_api::{Event, HookCall, Occurrence, Place, Topic};
use serde_json::json;

const LONGEST_TIMEOUT: u64 = 600;

crate::builtin!("kimi", |id| {
    // An unknown key, or a longer time-out, keeps the whole config from loading.
    let config = Config::toml()
        .single_list("event")
        .unmarked()
        .handler(|entry| json!({"command": entry.shell, "timeout": entry.timeout_seconds.min(LONGEST_TIMEOUT)}));
    Agent::new(id, "Kimi Code CLI")
        .alias("kimi-code-cli")
        .alias("kimi-cli")
        .home(["$KIMI_CODE_HOME", "~/.kimi-code"])
        .program("kimi")
        .skill_call("/skill:{name}")
        .hooks(
            Hooks::new(Place::user("config.toml"), config)
                .on(Event::SessionStart.named("SessionStart"))
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
                .on(Event::PreToolUse.named("PreToolUse").blocking())
                .on(Event::PostToolUse.named("PostToolUse"))
                .on(Event::SessionEnd.named("SessionEnd"))
                .on(Event::Stop.named("Stop").blocking())
                .tools(&[("ReadMediaFile", "read"), ("FetchURL", "webfetch"), ("Agent", "task")])
                .reader(read)
                .replier(protocol::plain_text),
        )
        .note(Topic::Hooks.note("Kimi passes a hook's text to the model only with a prompt, not at session start."))
});

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    // A prompt is a list of texts and images.
    if let Some(parts) = call.payload["prompt"].as_array() {
        let texts: Vec<&str> = parts.iter().filter_map(|part| part["text"].as_str()).collect();
        occurrence.prompt = Some(texts.join("\n"));
    }
    Some(occurrence)
}
