//! GitHub Copilot CLI, as seen on 1.0.102. Prompt files are for its editors, and from their docs.

use std::path::Path;

use adlc_adapter_api::kit::{Agent, Commands, Config, Field, Hazard, Hooks, Servers, protocol};
use adlc_adapter_api::{
    Checkup, Envelope, Event, EventSupport, Finding, HookCall, Occurrence, Place, Reply, Sample, Scope, SettingsFile,
    Syntax, Topic,
};
use serde_json::{Value, json};

const PROJECT_HOOKS: &str = ".github/hooks/adlc-agents.json";
const USER_HOOKS: &str = "hooks/adlc-agents.json";
/// Where Copilot notes which folders are trusted.
const STATE: &str = "config.json";
/// A subagent's file names groups of tools.
const SUBAGENT_TOOLS: &[(&str, &str)] = &[
    ("read", "read"),
    ("search", "grep"),
    ("search", "glob"),
    ("edit", "write"),
    ("edit", "edit"),
    ("execute", "bash"),
    ("web", "webfetch"),
    ("web", "websearch"),
];

crate::builtin!("github-copilot", |id| {
    let config = Config::json().flat().version(1).handler(|entry| {
        json!({"type": "command", "bash": entry.shell, "powershell": entry.powershell, "timeoutSec": entry.timeout_seconds})
    });
    Agent::new(id, "GitHub Copilot")
        .alias("copilot")
        .verified_live("1.0.102")
        .home(["$COPILOT_HOME", "~/.copilot"])
        .launcher("copilot", Some("1.0.11"))
        .other_skills(Place::new(".github/skills", "skills"))
        .other_skills(Place::project(".claude/skills"))
        .skill_call("/{name}")
        .commands(
            Commands::markdown(Place::project(".github/prompts"))
                .extension("prompt.md")
                .wrappers()
                .needing_skill()
                .placeholder("${input:args}")
                .fields(&[Field::ArgumentHint])
                .hazards(&[Hazard::EditorVariable]),
        )
        .hooks(
            Hooks::new(Place::new(PROJECT_HOOKS, USER_HOOKS), config)
                .former_file(".github/hooks/adlc-skills.json")
                .on(Event::SessionStart.named("sessionStart").with_context())
                .on(Event::UserPromptSubmit.named("userPromptSubmitted").with_context().blocking())
                .on(Event::PreToolUse.named("preToolUse").with_context().blocking())
                // All hooks together are cut at about 10 KB.
                .on(Event::PostToolUse.named("postToolUse").limited_to(9_900))
                .on(Event::SessionEnd.named("sessionEnd"))
                .on(Event::Stop.named("agentStop").blocking())
                .tools(&[("view", "read"), ("create", "write"), ("edit", "edit"), ("bash", "bash"), ("rg", "grep")])
                .tools(&[("apply_patch", "edit"), ("apply_patch", "write"), ("powershell", "bash")])
                .tools(&[("adlc-gate", "adlc_gate"), ("adlc-prosecute", "adlc_prosecute")])
                .tools(&[("web_fetch", "webfetch"), ("web_search", "websearch")])
                .reading_tools(&[
                    "read_bash",
                    "list_bash",
                    "read_agent",
                    "list_agents",
                    "fetch_copilot_cli_documentation",
                ])
                .steering_tools(&["stop_bash", "sql", "session_store_sql", "write_agent", "ask_user", "report_intent"])
                .steering_tools(&["task_complete", "exit_plan_mode"])
                .project_variable("COPILOT_PROJECT_DIR")
                .reader(read)
                .sampler(sample)
                .replier(reply),
        )
        .mcp(Servers::json(".mcp.json").hiding(".github/mcp.json"))
        .reviewer(&["COPILOT_CLI"], |request| {
            Ok(request.piped_to("copilot", &["--silent", "--no-ask-user", "--available-tools=view,grep,glob,rg"]))
        })
        .subagents(Place::new(".github/agents", "agents"), |request| {
            request.markdown_with_tools("agent.md", SUBAGENT_TOOLS)
        })
        .settings(Place::user(STATE), Syntax::JsonWithComments)
        .settings(Place::new(PROJECT_HOOKS, USER_HOOKS), Syntax::Json)
        .settings(Place::project(".claude/settings.json"), Syntax::JsonWithComments)
        .settings(Place::new(".github/copilot/settings.json", "settings.json"), Syntax::JsonWithComments)
        .settings(Place::project(".github/copilot/settings.local.json"), Syntax::JsonWithComments)
        .diagnosis(|checkup| switched_off(checkup).into_iter().chain(distrust(checkup)).collect())
        .note(Topic::Commands.note("Only Copilot's editors read these commands. In its CLI, every skill is `/name`."))
        .note(Topic::Hooks.project_note(
            "Trust this folder when Copilot asks. Until then, `copilot -p` skips the project's hooks without a word.",
        ))
});

fn read(call: &HookCall) -> Option<Occurrence> {
    // A subagent's task is not the user's prompt, and its end is not the turn's.
    let is_subagent_turn = !call.event.has_tool() && call.payload.get("parentAgentId").is_some();
    (!is_subagent_turn).then(|| call.read_common())
}

fn reply(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Context(text) => Envelope::print(json!({"additionalContext": text})),
        Reply::Deny(reason) if support.event == Event::PreToolUse => {
            Envelope::print(json!({"permissionDecision": "deny", "permissionDecisionReason": reason}))
        }
        _ => protocol::block_decision(support, reply),
    }
}

fn sample(sample: Sample) -> Value {
    let arguments =
        [("path", "filePath"), ("file_text", "content"), ("old_str", "oldString"), ("new_str", "newString")];
    let mut payload = sample.spelled(&arguments).common_payload();
    if let Some(fields) = payload.as_object_mut() {
        for (native, common) in [
            ("sessionId", "session_id"),
            ("toolName", "tool_name"),
            ("toolArgs", "tool_input"),
            ("toolResult", "tool_response"),
        ] {
            let value = fields.remove(common);
            fields.extend(value.map(|value| (native.to_owned(), value)));
        }
    }
    payload
}

/// The user's switch does not reach a project's hooks.
fn switched_off(checkup: &Checkup) -> Option<Finding> {
    let reaches = |file: &SettingsFile| file.scope == checkup.scope;
    checkup.only(reaches).switched_off("/disableAllHooks", true)
}

fn distrust(checkup: &Checkup) -> Option<Finding> {
    let folders = checkup.value(STATE, "/trustedFolders").and_then(Value::as_array).into_iter().flatten();
    let is_trusted = folders.filter_map(Value::as_str).any(|folder| Path::new(&checkup.root).starts_with(folder));
    (checkup.scope == Scope::Project && !is_trusted).then(|| {
        Finding::warning(
            "this folder is not trusted, so `copilot -p` skips its hooks",
            "start `copilot` in the project and trust the folder for future sessions",
        )
    })
}
