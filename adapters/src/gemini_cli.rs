//! Gemini CLI, as seen on 0.72.0, and Tabnine CLI, which its docs show to be built on it.

use std::path::Path;

use adlc_adapter_api::kit::{Agent, Commands, Config, Hazard, Hooks, Servers, protocol};
use adlc_adapter_api::{
    Checkup, Event, File, Finding, Headless, HeadlessRequest, HookCall, Occurrence, Place, Result, Scope, Syntax, Topic,
};
use serde_json::Value;

pub(crate) const TRUSTED_FOLDERS: &str = "trustedFolders.json";
pub(crate) const TOOL_MILLISECONDS: u64 = 60 * 60 * 1000;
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
        .launcher("gemini", Some("0.26.0"))
        .skills(".agents/skills", ["$GEMINI_CLI_HOME/.agents/skills", "~/.agents/skills"])
        .other_skills(Place::new(".gemini/skills", "skills"))
        .skill_call("/{name}")
        .commands(commands(".gemini/commands").unwanted_beside_skill("a command named like a skill takes `/name` from both"))
        .hooks(hooks(".gemini/settings.json").project_variable("GEMINI_PROJECT_DIR"))
        .mcp(Servers::json(".gemini/settings.json").with("timeout", TOOL_MILLISECONDS))
        .reviewer(&["GEMINI_CLI"], read_only)
        .subagents(Place::new(".gemini/agents", "agents"), |request| request.markdown_with_tools("md", TOOLS))
        .settings(Place::user(["$GEMINI_CLI_TRUSTED_FOLDERS_PATH", TRUSTED_FOLDERS]), Syntax::JsonWithComments)
        .settings(Place::new(".gemini/settings.json", "settings.json"), Syntax::JsonWithComments)
        .diagnosis(|checkup| switches(checkup).chain(distrust(checkup)).collect())
        .note(Topic::Subagents.project_note("Acknowledge the subagents when Gemini CLI asks: it hides them until then."))
        .note(Topic::Skills.project_note(
            "Start Gemini CLI in the project's root and trust the folder: otherwise it loads no project skills or hooks.",
        ))
});

crate::builtin!("tabnine-cli", |id| {
    Agent::new(id, "Tabnine CLI")
        .alias("tabnine")
        .launcher("tabnine", None)
        .home("~/.tabnine/agent")
        .skills(".tabnine/agent/skills", "skills")
        .commands(commands(".tabnine/agent/commands"))
        .hooks(hooks(".tabnine/agent/settings.json").project_variable("TABNINE_PROJECT_DIR"))
        .settings(Place::new(".tabnine/agent/settings.json", "settings.json"), Syntax::JsonWithComments)
        .diagnosis(|checkup| switches(checkup).collect())
});

/// Plan mode would not do: headless, the model can leave it and write.
fn read_only(request: &HeadlessRequest) -> Result<Headless> {
    const POLICY: &str = r#"[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "grep_search", "glob", "list_directory"]
decision = "allow"
priority = 950
"#;
    let mut launch = request.piped_to("gemini", &[&format!("--policy={}/read-only.toml", request.scratch)]);
    launch.files.push(File::new("read-only.toml", POLICY));
    Ok(without_mentions(launch))
}

/// Any `@` in a prompt would attach a file, and shift the spaces around it. The backslash that stops this stays.
pub(crate) fn without_mentions(mut launch: Headless) -> Headless {
    if launch.stdin.contains('@') {
        launch.stdin = launch.stdin.replace('@', r"\@")
            + "\n\nA backslash has been put before each at-sign above. Read the text without it.";
    }
    launch
}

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
        .tools(&[("mcp_adlc_gate", "adlc_gate"), ("mcp_adlc_prosecute", "adlc_prosecute")])
        .reading_tools(&["read_many_files", "list_background_processes", "read_background_output"])
        .steering_tools(&[
            "write_todos",
            "update_topic",
            "ask_user",
            "complete_task",
            "enter_plan_mode",
            "exit_plan_mode",
        ])
        .notice_key("systemMessage")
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

fn switches(checkup: &Checkup) -> impl Iterator<Item = Finding> {
    // A hook with no name is listed by its command, and the lists of all scopes add up.
    let one_by_one = checkup.files.iter().filter_map(|file| {
        let mut listed = file.value["hooksConfig"]["disabled"].as_array()?.iter();
        let entry = listed.find_map(|command| checkup.entries.iter().find(|entry| *command == entry.shell))?;
        Some(Finding::error(
            format!("hooks are switched off for {} by `hooksConfig.disabled` in {}", entry.event, file.shown),
            "take adlc's command lines out of that list",
        ))
    });
    checkup.switched_off("/hooksConfig/enabled", false).into_iter().chain(one_by_one)
}

fn distrust(checkup: &Checkup) -> Option<Finding> {
    let is_trusted = match checkup.env.get("GEMINI_CLI_TRUST_WORKSPACE").map(String::as_str) {
        Some("true") => true,
        Some("false") => false,
        _ => asks_for_trust(checkup) == Some(false) || trust_rule(checkup) == Some(true),
    };
    (checkup.scope == Scope::Project && !is_trusted).then(|| {
        Finding::warning(
            "this folder is not trusted, so Gemini CLI loads none of its hooks and skills",
            "start `gemini` in the project's root and trust the folder",
        )
    })
}

/// Only the user's own settings can turn the question on or off.
pub(crate) fn asks_for_trust(checkup: &Checkup) -> Option<bool> {
    checkup.value("settings.json", "/security/folderTrust/enabled").and_then(Value::as_bool)
}

/// Whether the longest rule that covers the project trusts it.
pub(crate) fn trust_rule(checkup: &Checkup) -> Option<bool> {
    let covers = |(path, level): &(&String, &Value)| {
        let folder = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
        folder.is_some_and(|folder| Path::new(&checkup.root).starts_with(folder))
    };
    let rules = checkup.file(TRUSTED_FOLDERS)?.value.as_object()?;
    rules.iter().filter(covers).max_by_key(|(path, _)| path.len()).map(|(_, level)| level != "DO_NOT_TRUST")
}
