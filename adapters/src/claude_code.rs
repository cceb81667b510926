//! Claude Code, as seen on 2.1.358.

use std::path::Path;

use adlc_adapter_api::kit::{Agent, Commands, Config, Field, Hazard, Hooks, Servers, protocol};
use adlc_adapter_api::{Checkup, Event, Finding, HookCall, Occurrence, Place, Scope, Syntax, Topic};

/// Past 10,000 characters from one handler, the model gets only the first 2 KB.
const LIMIT: usize = 9_900;
/// Where Claude Code notes which folders are trusted.
const STATE: &str = "~/.claude.json";
const TOOLS: &[(&str, &str)] = &[
    ("Read", "read"),
    ("Grep", "grep"),
    ("Glob", "glob"),
    ("Write", "write"),
    ("Edit", "edit"),
    ("Bash", "bash"),
    ("WebFetch", "webfetch"),
    ("WebSearch", "websearch"),
    ("Skill", "skill"),
];

const READ_ONLY: &[&str] = &[
    "--print",
    "--tools=Read,Grep,Glob",
    "--permission-mode=dontAsk",
    "--strict-mcp-config",
    "--no-session-persistence",
    r#"--settings={"disableAllHooks":true}"#,
];

crate::builtin!("claude-code", |id| {
    Agent::new(id, "Claude Code")
        .alias("claude")
        .verified_live("2.1.358")
        .home(["$CLAUDE_CONFIG_DIR", "~/.claude"])
        .launcher("claude", Some("2.0.20"))
        .skills(".claude/skills", "skills")
        .skill_call("/{name}")
        .commands(
            Commands::markdown(Place::new(".claude/commands", "commands"))
                .wrappers()
                .fields(&[Field::ArgumentHint, Field::DisableModelInvocation])
                .hazards(&[Hazard::EscapablePositional, Hazard::EscapableMention, Hazard::BangBacktick]),
        )
        .hooks(
            Hooks::new(Place::new(".claude/settings.json", "settings.json"), Config::json())
                .on(Event::SessionStart.named("SessionStart").limited_per_entry_to(LIMIT))
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").limited_per_entry_to(LIMIT).blocking())
                .on(Event::PreToolUse.named("PreToolUse").limited_per_entry_to(LIMIT).blocking())
                .on(Event::PostToolUse.named("PostToolUse").limited_per_entry_to(LIMIT))
                .on(Event::SessionEnd.named("SessionEnd"))
                .on(Event::Stop.named("Stop").blocking())
                .tools(TOOLS)
                .tools(&[("NotebookEdit", "edit"), ("MultiEdit", "edit"), ("Monitor", "bash"), ("Agent", "task")])
                .tools(crate::MCP_TOOLS)
                .reading_tools(&["ToolSearch", "ListAgents", "CronList", "TaskList", "TaskGet", "TaskOutput", "ListMcpResourcesTool"])
                .steering_tools(&["AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "TaskCreate", "TaskUpdate", "TaskStop"])
                .reading_tools(&["ReadMcpResourceTool"])
                .steering_tools(&["Workflow", "SendMessage", "ReportFindings", "ScheduleWakeup", "CronCreate", "CronDelete"])
                .worktree_tools(&["EnterWorktree", "ExitWorktree"])
                .notice_key("systemMessage")
                // The hook's own folder follows the model's `cd`.
                .project_variable("CLAUDE_PROJECT_DIR")
                .reader(read),
        )
        .mcp(Servers::json(".mcp.json"))
        .reviewer(&["CLAUDECODE"], |request| {
            let mut launch = request.piped_to("claude", READ_ONLY);
            // Otherwise `@path` in the reviewed text would attach that file.
            launch.env.insert("CLAUDE_CODE_DISABLE_ATTACHMENTS".into(), "1".into());
            Ok(launch)
        })
        .subagents(Place::new(".claude/agents", "agents"), |request| request.markdown_with_tools("md", TOOLS))
        .settings(Place::user(["$CLAUDE_CONFIG_DIR/.claude.json", STATE]), Syntax::Json)
        .settings(Place::new(".claude/settings.json", "settings.json"), Syntax::Json)
        .settings(Place::project(".claude/settings.local.json"), Syntax::Json)
        .diagnosis(|checkup| switched_off(checkup).into_iter().chain(distrust(checkup)).collect())
        .note(Topic::Hooks.project_note(
            "Start Claude Code in the project's root and trust the folder: from a subfolder it loads none of these hooks.",
        ))
});

fn read(call: &HookCall) -> Option<Occurrence> {
    (!is_another_agent(call) && !protocol::resumes_session(call)).then(|| call.read_common())
}

/// Copilot, Cursor and Devin run Claude Code's hooks as well as their own.
fn is_another_agent(call: &HookCall) -> bool {
    ["COPILOT_PROJECT_DIR", "CURSOR_PROJECT_DIR", "DEVIN_PROJECT_DIR"].iter().any(|name| call.env.contains_key(*name))
        || ["timestamp", "conversation_id"].iter().any(|key| call.payload.get(key).is_some())
}

/// A project cannot switch on what the user has switched off.
fn switched_off(checkup: &Checkup) -> Option<Finding> {
    [Scope::User, Scope::Project]
        .into_iter()
        .find_map(|scope| checkup.only(|file| file.scope == scope).switched_off("/disableAllHooks", true))
}

fn distrust(checkup: &Checkup) -> Option<Finding> {
    let mut projects =
        checkup.value(STATE, "/projects").and_then(|projects| projects.as_object()).into_iter().flatten();
    let is_trusted = projects
        .any(|(folder, state)| state["hasTrustDialogAccepted"] == true && Path::new(&checkup.root).starts_with(folder));
    (checkup.scope == Scope::Project && !is_trusted).then(|| {
        Finding::warning(
            "this folder is not trusted yet, so only `claude -p` runs its hooks",
            "start `claude` in the project's root and trust the folder",
        )
    })
}
