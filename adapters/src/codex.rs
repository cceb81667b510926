//! Codex CLI, as seen on 0.177.3.

use adlc_adapter_api::kit::{Agent, Commands, Config, Field, Hazard, Hooks, Servers, protocol, quote};
use adlc_adapter_api::{
    Checkup, Event, File, Finding, HookEntry, Place, Sample, Scope, SettingsFile, SkillRequest, SubagentRequest,
    Syntax, Topic,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const PROJECT_CONFIG: &str = ".codex/config.toml";
const USER_CONFIG: &str = "config.toml";

const READ_ONLY: &[&str] = &[
    "exec",
    "--sandbox=read-only",
    "--ephemeral",
    "--disable=hooks",
    "--skip-git-repo-check",
    // A server runs outside the sandbox. An entry must have a command, even to be switched off.
    r#"--config=mcp_servers.adlc.command="adlc""#,
    "--config=mcp_servers.adlc.enabled=false",
];

crate::builtin!("codex", |id| {
    Agent::new(id, "Codex")
        .verified_live("0.177.3")
        .home(["$CODEX_HOME", "~/.codex"])
        .launcher("codex", Some("0.124.0"))
        .other_skills(Place::new(".codex/skills", "skills"))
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
            Hooks::new(Place::new(PROJECT_CONFIG, USER_CONFIG), Config::toml().handler(handler))
                .on(Event::SessionStart.named("SessionStart").with_context())
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
                .on(Event::PreToolUse.named("PreToolUse").with_context().blocking())
                .on(Event::PostToolUse.named("PostToolUse").with_context())
                .on(Event::SessionEnd.named("SessionEnd"))
                .on(Event::Stop.named("Stop").blocking())
                .tools(&[("apply_patch", "edit"), ("apply_patch", "write"), ("collaborationspawn_agent", "task")])
                // `Bash` is what 0.177.3 sends for the model's `exec_command`.
                .tools(&[("Bash", "bash"), ("exec_command", "bash"), ("shell_command", "bash")])
                .tools(crate::MCP_TOOLS)
                .tools(&[("spawn_agent", "task"), ("web_search", "websearch")])
                .reading_tools(&["view_image", "tool_search", "list_mcp_resources", "list_mcp_resource_templates"])
                .reading_tools(&["read_mcp_resource", "collaborationlist_agents", "collaborationwait_agent"])
                .steering_tools(&["update_plan", "request_user_input", "collaborationsend_message"])
                .steering_tools(&["collaborationfollowup_task", "collaborationinterrupt_agent"])
                .reading_tools(&["list_agent_models", "clockcurr_time", "clocksleep"])
                .steering_tools(&["request_user_input_async", "send_message_to_user_async"])
                .reading_by_shell()
                .notice_key("systemMessage")
                .sampler(sample)
                .reader(|call| (!protocol::resumes_session(call)).then(|| call.read_common())),
        )
        .mcp(servers())
        .reviewer(&["CODEX_THREAD_ID", "CODEX_SANDBOX"], |request| Ok(request.piped_to("codex", READ_ONLY)))
        .subagents(Place::new(".codex/agents", "agents"), subagent)
        .settings(Place::new(PROJECT_CONFIG, USER_CONFIG), Syntax::Toml)
        .diagnosis(diagnose)
        .note(Topic::Subagents.note("Codex cannot limit a subagent's tools: each has those of its parent."))
        .note(Topic::Hooks.project_note("Trust this project when Codex asks: it reads .codex/config.toml only then."))
        .note(
            Topic::Hooks.note(
                "Start `codex` once and approve the adlc hooks. Until then, `codex exec` skips them without a word.",
            ),
        )
});

fn servers() -> Servers {
    // Codex passes a server few variables, cuts a call off after a minute, and under `exec` cancels
    // any that is not approved beforehand. In return for that approval, the server runs no commands.
    let lifecycle = [
        "AGENT",
        "MANIFEST_KEY",
        "P4_ENFORCEMENT",
        "TICKET",
        "TICKET_STORE",
        "MODEL_CHEAP",
        "MODEL_MID",
        "MODEL_FRONTIER",
    ];
    let passed = lifecycle.map(|name| format!("ADLC_{name}")).into_iter().chain(["CODEX_HOME".into()]);
    Servers::toml(PROJECT_CONFIG)
        .with("env", json!({"ADLC_MCP_UNATTENDED": "1"}))
        .with("env_vars", Value::from_iter(passed))
        .with("tool_timeout_sec", 3600)
        .with("default_tools_approval_mode", "approve")
}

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

fn sample(mut sample: Sample) -> Value {
    if let (Some(patch), Some(tool)) = (sample.patch(), &mut sample.tool) {
        tool.args = json!({"command": patch});
    }
    sample.common_payload()
}

fn diagnose(checkup: &Checkup) -> Vec<Finding> {
    let mut findings = Vec::from_iter(checkup.switched_off("/features/hooks", false));
    let user = checkup.file(USER_CONFIG).map_or(&Value::Null, |file| &file.value);
    let mut folders = [&checkup.root].into_iter().chain(&checkup.work_tree);
    let trust = folders.find_map(|folder| user["projects"][folder]["trust_level"].as_str());
    if checkup.scope == Scope::Project && trust != Some("trusted") {
        findings.push(Finding::warning(
            format!("this project is not trusted, so Codex does not read {PROJECT_CONFIG}"),
            "start `codex` in the project and trust it",
        ));
    }

    let Some(config) = checkup.file(if checkup.scope == Scope::Project { PROJECT_CONFIG } else { USER_CONFIG }) else {
        return findings;
    };
    let (mut disabled, mut unapproved) = (Vec::new(), Vec::new());
    for entry in &checkup.entries {
        let Some((key, hash)) = identity(config, entry) else { continue };
        let state = &user["hooks"]["state"][key];
        if state["enabled"] == false {
            disabled.push(entry.event.as_str());
        } else if state["trusted_hash"] != hash {
            unapproved.push(entry.event.as_str());
        }
    }
    if !disabled.is_empty() {
        findings.push(Finding::error(
            format!("hooks are switched off for {}", disabled.join(", ")),
            "start `codex` and switch the adlc hooks on under `/hooks`",
        ));
    }
    if !unapproved.is_empty() {
        findings.push(Finding::warning(
            format!("hooks are not trusted as they now stand, so `codex exec` skips {}", unapproved.join(", ")),
            "start `codex` and approve the adlc hooks",
        ));
    }
    findings
}

/// The key under which Codex files its trust in an entry, which is the entry's position, and the
/// hash that it expects there.
fn identity(config: &SettingsFile, entry: &HookEntry) -> Option<(String, String)> {
    fn numbered(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
        list.as_array().into_iter().flatten().enumerate()
    }
    let is_ours = |handler: &Value| handler["command"].as_str().is_some_and(|command| entry.is_run_by(command));
    let mut groups = config.value["hooks"].as_object()?.values().flat_map(numbered);
    groups.find_map(|(group_index, group)| {
        let (index, handler) = numbered(&group["hooks"]).find(|(_, handler)| is_ours(handler))?;
        let mut hashed = json!({"async": false});
        for key in ["type", "command", "timeout", "async", "statusMessage", "additionalContextLimit"] {
            if let Some(value) = handler.get(key) {
                hashed[key] = value.clone();
            }
        }
        let mut identity = json!({"event_name": entry.event, "hooks": [hashed]});
        identity.sort_all_objects();
        let hash = hex::encode(Sha256::digest(identity.to_string()));
        Some((format!("{}:{}:{group_index}:{index}", config.path, entry.event), format!("sha256:{hash}")))
    })
}
