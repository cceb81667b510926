//! Gemini CLI, as seen on 0.72.0, and Tabnine CLI, which its docs show to be built on it.

use adlc_adapter_api::kit::{Agent, Commands, Config, Hazard, Hooks, protocol};
use adlc_adapter_api::{Event, HookCall, Occurrence, Place, Topic};

pub(crate) const TOOLS: &[(&str, &str)] = &[
    ("read_file", "read"),
    ("write_file", "write"),
    ("replace", "edit"),
    ("run_shell_command", "bash"),
    ("grep_search", "grep"),
    ("glob", "glob"),
    ("list_directory", "list"),
    ("web_fetch", "webfetch"),
    ("google_web_search", "websearch"),
    ("activate_skill", "skill"),
    ("invoke_agent", "task"),
];

crate::builtin!("gemini-cli", |id| {
    Agent::new(id, "Gemini CLI")
        .alias("gemini")
        .verified_live("0.72.0")
        .home(["$GEMINI_CLI_HOME/.gemini", "~/.gemini"])
        .skills(".agents/skills", ["$GEMINI_CLI_HOME/.agents/skills", "~/.agents/skills"])
        .skill_call("/{name}")
        .commands(commands(".gemini/commands").unwanted_beside_skill("a command named like a skill takes `/name` from both"))
        .hooks(hooks(".gemini/settings.json").project_variable("GEMINI_PROJECT_DIR"))
        .subagents(Place::new(".gemini/agents", "agents"), |request| request.markdown_with_tools("md", TOOLS))
        .note(Topic::Subagents.project_note("Acknowledge the subagents when Gemini CLI asks: it hides them until then."))
        .note(Topic::Skills.project_note(
            "Start Gemini CLI in the project's root and trust the folder: otherwise it loads no project skills or hooks.",
        ))
});

crate::builtin!("tabnine-cli", |id| {
    Agent::new(id, "Tabnine CLI")
        .alias("tabnine")
        .home("~/.tabnine/agent")
        .skills(".tabnine/agent/skills", "skills")
        .commands(commands(".tabnine/agent/commands"))
        .hooks(hooks(".tabnine/agent/settings.json").project_variable("TABNINE_PROJECT_DIR"))
});

fn commands(folder: &str) -> Commands {
    Commands::toml(Place::new(folder, "commands")).hazards(&[Hazard::BangBrace])
}

fn hooks(file: &str) -> Hooks {
    Hooks::new(Place::new(file, "settings.json"), Config::json_with_comments().milliseconds())
        .on(Event::SessionStart.named("SessionStart").with_context())
        .on(Event::UserPromptSubmit.named("BeforeAgent").with_context().blocking())
        .on(Event::PreToolUse.named("BeforeTool").blocking())
        // The result and the context together are cut near 64 KB.
        .on(Event::PostToolUse.named("AfterTool").limited_to(50_000))
        .on(Event::SessionEnd.named("SessionEnd"))
        .on(Event::Stop.named("AfterAgent").blocking())
        .tools(TOOLS)
        .reader(read)
        .replier(protocol::deny_decision)
}

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    // Headless, the session's context is glued to the front of the first prompt.
    if let Some(prompt) = &mut occurrence.prompt
        && prompt.starts_with("<hook_context>")
        && let Some((_, typed)) = prompt.split_once("</hook_context>")
    {
        *prompt = typed.trim_start().to_owned();
    }
    // Quitting the terminal interface ends the session three times.
    occurrence.may_repeat = call.event == Event::SessionEnd;
    Some(occurrence)
}
