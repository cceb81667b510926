//! Kimi Code CLI, as seen on 2.1.0. It has hooks only in the user's config.

use adlc_adapter_api::kit::{Agent, Config, Hooks, protocol};
use adlc_adapter_api::{Event, HookCall, Occurrence, Place};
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
        .verified_live("2.1.0")
        .render(2)
        .program("kimi")
        .launcher("kimi", None)
        .skill_call("/skill:{name}")
        .hooks(
            Hooks::new(Place::user("config.toml"), config)
                .on(Event::SessionStart.named("SessionStart").carried_by(Event::UserPromptSubmit))
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
                .on(Event::PreToolUse.named("PreToolUse").blocking())
                .on(Event::PostToolUse.named("PostToolUse").carried_by(Event::UserPromptSubmit))
                .on(Event::SessionEnd.named("SessionEnd"))
                .on(Event::Stop.named("Stop").blocking())
                .tools(&[("ReadMediaFile", "read"), ("FetchURL", "webfetch"), ("Agent", "task")])
                .tools(&[("AgentSwarm", "task")])
                .tools(crate::MCP_TOOLS)
                .reading_tools(&["TaskList", "TaskOutput", "CronList", "GetGoal", "WaitFor"])
                .steering_tools(&["TodoList", "TaskStop", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode"])
                .steering_tools(&["CronCreate", "CronDelete", "CreateGoal", "UpdateGoal", "SetGoalBudget"])
                .reader(read)
                .replier(protocol::plain_text),
        )
});

fn read(call: &HookCall) -> Option<Occurrence> {
    if protocol::resumes_session(call) {
        return None;
    }
    let mut occurrence = call.read_common();
    occurrence.project_folder.clone_from(&occurrence.cwd);
    // A prompt is a list of texts and images.
    if let Some(parts) = call.payload["prompt"].as_array() {
        let texts: Vec<&str> = parts.iter().filter_map(|part| part["text"].as_str()).collect();
        occurrence.prompt = Some(texts.join("\n"));
    }
    Some(occurrence)
}
