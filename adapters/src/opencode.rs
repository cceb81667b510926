//! OpenCode, as seen on 1.19.5 and 2.2.5, and Kilo Code 7.7.9, which is built on OpenCode 1.

use adlc_adapter_api::kit::{Agent, Commands, Hazard, Hooks};
use adlc_adapter_api::{
    Conduct, Error, Event, File, Headless, HeadlessRequest, HookCall, Occurrence, Place, Result, SubagentRequest,
};
use serde_json::{Map, Value, json};

use crate::plugins;

/// Quoting a mention adds backticks, so the shell syntax is disarmed last.
const HAZARDS: &[Hazard] = &[Hazard::Positional, Hazard::Mention, Hazard::BangBacktick];
const TOOLKIT: &[&str] = &["@adlc/opencode", "plugins/adlc-opencode"];

crate::builtin!("opencode", |id| {
    Agent::new(id, "opencode")
        .verified_live("1.19.5")
        .verified_live("2.2.5")
        .render(2)
        .home(["$XDG_CONFIG_HOME/opencode", "~/.config/opencode"])
        .launcher("opencode", Some("1.18.0"))
        .other_skills(Place::new(".opencode/skills", "skills"))
        .other_skills(Place::project(".opencode/skill"))
        .other_skills(Place::new(".claude/skills", "~/.claude/skills"))
        .skill_call("/{name}")
        .commands(
            Commands::markdown(Place::new(".opencode/commands", "commands"))
                .former_folder(Place::project(".opencode/command"))
                .wrappers()
                .wrapping_user_invoked_skills()
                .hazards(HAZARDS),
        )
        .hooks(
            hooks(Place::new(".opencode/plugin/adlc-agents-events.ts", "plugin/adlc-agents-events.ts"))
                .former_file(".opencode/plugin/adlc-skills-events.ts")
                // From here on, the names are those of release 2.
                .tools(&[("shell", "bash"), ("patch", "edit"), ("patch", "write"), ("subagent", "task")])
                .reading_tools(&["opencode_models", "opencode_worktree_list"])
                .reading_tools(&["opencode_list_mcp_resources", "opencode_read_mcp_resource"])
                // The code in `execute` has no files, and each tool that it calls comes to the hook.
                .steering_tools(&["execute", "opencode_session_rename"])
                .worktree_tools(&["opencode_session_move", "opencode_worktree_create", "opencode_worktree_remove"]),
        )
        .capability("plugin_tools")
        .toolkit_entry("opencode.json", "plugin", TOOLKIT)
        .toolkit_entry("opencode.jsonc", "plugin", TOOLKIT)
        .toolkit_entry(".opencode/opencode.json", "plugin", TOOLKIT)
        .toolkit_entry(".opencode/opencode.jsonc", "plugin", TOOLKIT)
        .reviewer(&["OPENCODE"], read_only)
        .capability("headless_by_release")
        .subagents(Place::new(".opencode/agents", "agents"), subagent)
});

crate::builtin!("kilo", |id| {
    Agent::new(id, "Kilo Code")
        .alias("kilocode")
        .verified_live("7.7.9")
        .render(2)
        .home(["~/.kilocode", "~/.kilo"])
        .program("kilo")
        .launcher("kilo", None)
        .skills(".kilo/skills", "~/.kilo/skills")
        .commands(
            Commands::markdown(Place::new(".kilo/commands", "~/.config/kilo/commands"))
                .former_folder(Place::project(".kilocode/workflows"))
                // A file `goal.md` breaks all commands.
                .reserved(&["goal"])
                .hazards(HAZARDS),
        )
        .hooks(
            hooks(Place::new(
                ".kilo/plugin/adlc-agents-events.ts",
                ["$XDG_CONFIG_HOME/kilo/plugin/adlc-agents-events.ts", "~/.config/kilo/plugin/adlc-agents-events.ts"],
            ))
            .reader(read_kilo)
            .reading_tools(&["board_read", "cron_list", "kilo_local_recall"])
            .steering_tools(&["board_post", "cron_create", "cron_delete", "goal", "link_pr", "suggest"])
            .steering_tools(&["schedule_wakeup", "cancel_wakeup"]),
        )
        .capability("plugin_tools")
});

/// `background_process` is a shell when it is given a command. Otherwise it looks at a process, or stops one.
fn read_kilo(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = plugins::read(call)?;
    if let Some(tool) = occurrence.tool.as_mut().filter(|tool| tool.native == "background_process") {
        if tool.args.get("command").is_some() {
            tool.canonical = vec!["bash".into()];
        } else {
            tool.conduct = Conduct::Steers;
        }
    }
    Some(occurrence)
}

fn hooks(file: Place) -> Hooks {
    plugins::hooks(file, plugins::OPENCODE)
        .on(Event::SessionStart.named("chat.message").with_context())
        .on(Event::UserPromptSubmit.named("chat.message").with_context().blocking())
        .on(Event::PreToolUse.named("tool.execute.before").blocking())
        .on(Event::PostToolUse.named("tool.execute.after").with_context())
        .on(Event::SessionEnd.named("dispose"))
        .on(Event::Stop.named("session.idle").blocking())
        .tools(&[
            ("edit", "edit"),
            ("write", "write"),
            ("bash", "bash"),
            ("apply_patch", "edit"),
            ("apply_patch", "write"),
        ])
        .steering_tools(&["plan_enter", "plan_exit", "invalid"])
}

/// Only an agent's own permissions outrank the project's, so one is made up under a name that the
/// project cannot know.
fn read_only(request: &HeadlessRequest) -> Result<Headless> {
    const VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
    let unique: String =
        request.scratch.rsplit(['/', '\\']).take(1).flat_map(str::chars).filter(char::is_ascii_alphanumeric).collect();
    let name = format!("adlc-reviewer-{unique}");
    let mut config: Map<String, Value> = serde_json::from_str(request.env.get(VARIABLE).map_or("{}", String::as_str))
        .map_err(|error| Error::new(format!("{VARIABLE}: {error}")))?;
    let permission = json!({"*": "deny", "read": "allow", "grep": "allow", "glob": "allow"});
    config.insert(
        "agent".into(),
        json!({&name: {"mode": "all", "description": "Reviews for adlc", "permission": permission}}),
    );
    // Release 2 has no `--pure`, and its background service would not see the variable.
    let is_first = request.release.as_ref().is_none_or(|release| release.starts_with("1."));
    let apart = if is_first { "--pure" } else { "--standalone" };
    let mut launch = request.piped_to("opencode", &["run", apart, "--title=adlc reviewer", &format!("--agent={name}")]);
    launch.env.insert(VARIABLE.into(), Value::Object(config).to_string());
    Ok(launch)
}

fn subagent(request: &SubagentRequest) -> File {
    // One permission covers every tool that changes a file.
    let same =
        ["read", "grep", "glob", "list", "edit", "bash", "webfetch", "websearch", "skill"].map(|tool| (tool, tool));
    let permission = request.native_tools(&[&same[..], &[("edit", "write")]].concat()).map(|tools| {
        let allowed: String = tools.iter().map(|tool| format!("  {tool}: allow\n")).collect();
        format!("permission:\n  \"*\": deny\n{allowed}")
    });
    request.markdown("md", &format!("mode: subagent\n{}", permission.unwrap_or_default()))
}
