//! Codex CLI, as seen on 0.177.3.

use adlc_adapter_api::kit::{Agent, Commands, Config, Field, Hazard, Hooks, protocol, quote};
use adlc_adapter_api::{Event, File, HookEntry, Place, SkillRequest, SubagentRequest, Topic};
use serde_json::{Value, json};

crate::builtin!("codex", |id| {
    Agent::new(id, "Codex")
        .verified_live("0.177.3")
        .home(["$CODEX_HOME", "~/.codex"])
        .skill_call("${name}")
        .files_in_skills(hide_user_invoked_skill)
        .commands(
            Commands::markdown(Place::user("prompts"))
                .wrappers()
                .call("/prompts:{name}")
                .fields(&[Field::ArgumentHint])
                .hazards(&[Hazard::Positional])
                .unwanted_because("Codex no longer reads command files"),
        )
        .hooks(
            Hooks::new(Place::new(".codex/config.toml", "config.toml"), Config::toml().handler(handler))
                .on(Event::SessionStart.named("SessionStart").with_context())
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
                .on(Event::PreToolUse.named("PreToolUse").with_context().blocking())
                .on(Event::PostToolUse.named("PostToolUse").with_context())
                .on(Event::SessionEnd.named("SessionEnd"))
                .on(Event::Stop.named("Stop").blocking())
                .tools(&[("apply_patch", "edit"), ("apply_patch", "write"), ("collaborationspawn_agent", "task")])
                .reader(|call| (!protocol::resumes_session(call)).then(|| call.read_common())),
        )
        .subagents(Place::new(".codex/agents", "agents"), subagent)
        .note(Topic::Subagents.note("Codex cannot limit a subagent's tools: each has those of its parent."))
        .note(Topic::Hooks.project_note("Trust this project when Codex asks: it reads .codex/config.toml only then."))
        .note(
            Topic::Hooks.note(
                "Start `codex` once and approve the adlc hooks. Until then, `codex exec` skips them without a word.",
            ),
        )
});

fn handler(entry: &HookEntry) -> Value {
    // Codex warns at every start of a SessionEnd time-out over 3 seconds.
    let timeout = if entry.event == Event::SessionEnd { 3 } else { entry.timeout_seconds };
    let mut handler = json!({"type": "command", "command": entry.shell, "timeout": timeout});
    if !matches!(entry.event, Event::SessionEnd | Event::Stop) {
        // Lifts the cap of 10 KB, past which Codex cuts out the middle of the context.
        handler["additionalContextLimit"] = 0.into();
    }
    handler
}

fn subagent(SubagentRequest { name, description, prompt, marker, .. }: &SubagentRequest) -> File {
    let (title, description, prompt) = (quote::string(name), quote::string(description), quote::toml_block(prompt));
    File::new(
        format!("{name}.toml"),
        format!("# {marker}\nname = {title}\ndescription = {description}\ndeveloper_instructions = {prompt}\n"),
    )
}

/// Codex ignores `disable-model-invocation` and reads this file instead.
fn hide_user_invoked_skill(SkillRequest { skill, marker, .. }: &SkillRequest) -> Vec<File> {
    let policy =
        || File::new("agents/openai.yaml", format!("# {marker}\npolicy:\n  allow_implicit_invocation: false\n"));
    Vec::from_iter(skill.user_invoked.then(policy))
}
