//! Qwen Code, as seen on 0.24.4.

use adlc_adapter_api::kit::{Agent, Commands, Config, Field, Hazard, Hooks, Servers, protocol};
use adlc_adapter_api::{Checkup, Event, Finding, HookCall, Occurrence, Place, Scope, Syntax, Topic};

use crate::gemini_cli::{self, TRUSTED_FOLDERS};

const SUBAGENT_TOOLS: &[(&str, &str)] = &[
    ("read_file", "read"),
    ("grep_search", "grep"),
    ("glob", "glob"),
    ("write_file", "write"),
    ("edit", "edit"),
    ("run_shell_command", "bash"),
    ("web_fetch", "webfetch"),
    ("skill", "skill"),
];

const WRITERS: &str = "--exclude-tools=edit,write_file,notebook_edit,run_shell_command,monitor,agent,enter_worktree";

crate::builtin!("qwen-code", |id| {
    Agent::new(id, "Qwen Code")
        .alias("qwen")
        .verified_live("0.24.4")
        .home(["$QWEN_HOME", "~/.qwen"])
        .launcher("qwen", None)
        .other_skills(Place::new(".qwen/skills", "skills"))
        .skill_call("/{name}")
        .commands(
            Commands::markdown(Place::new(".qwen/commands", "commands"))
                .placeholder("{{args}}")
                // Without the flag, the command would show a user-only skill to the model.
                .fields(&[Field::ArgumentHint, Field::DisableModelInvocation])
                .hazards(&[Hazard::BangBrace]),
        )
        .hooks(
            // A time-out under 1000 counts in seconds.
            Hooks::new(Place::new(".qwen/settings.json", "settings.json"), Config::json_with_comments())
                .on(Event::SessionStart.named("SessionStart").with_context())
                .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
                .on(Event::PreToolUse.named("PreToolUse").blocking())
                .on(Event::PostToolUse.named("PostToolUse").with_context())
                .on(Event::SessionEnd.named("SessionEnd"))
                .on(Event::Stop.named("Stop").blocking())
                .tools(&[("edit", "edit")])
                .tools(gemini_cli::TOOLS)
                .tools(&[("notebook_edit", "edit"), ("monitor", "bash"), ("agent", "task")])
                .tools(crate::MCP_TOOLS)
                .reading_tools(&[
                    "list_agents",
                    "get_goal",
                    "tool_search",
                    "cron_list",
                    "read_mcp_resource",
                    "zoom_image",
                    "display_image",
                ])
                .steering_tools(&[
                    "todo_write",
                    "update_goal",
                    "propose_goal",
                    "ask_user_question",
                    "enter_plan_mode",
                    "exit_plan_mode",
                ])
                .steering_tools(&[
                    "cron_create",
                    "cron_delete",
                    "loop_wakeup",
                    "report_findings",
                    "send_message",
                    "task_stop",
                ])
                // The call inside `tool_call` comes to the hook under its own name.
                .steering_tools(&["tool_call", "record_artifact"])
                .worktree_tools(&["enter_worktree", "exit_worktree"])
                .notice_key("systemMessage")
                .project_variable("QWEN_PROJECT_DIR")
                .reader(read)
                .replier(protocol::deny_decision),
        )
        .mcp(Servers::json(".qwen/settings.json").with("timeout", gemini_cli::TOOL_MILLISECONDS))
        // Plan mode alone yields to a project's own permissions, which safe mode leaves unread.
        .reviewer(&["QWEN_CODE"], |request| {
            Ok(gemini_cli::without_mentions(
                request.piped_to("qwen", &["--safe-mode", "--approval-mode=plan", WRITERS]),
            ))
        })
        .subagents(Place::new(".qwen/agents", "agents"), |request| request.markdown_with_tools("md", SUBAGENT_TOOLS))
        .settings(Place::user(["$QWEN_CODE_TRUSTED_FOLDERS_PATH", TRUSTED_FOLDERS]), Syntax::JsonWithComments)
        .settings(Place::new(".qwen/settings.json", "settings.json"), Syntax::JsonWithComments)
        .diagnosis(|checkup| {
            checkup.switched_off("/disableAllHooks", true).into_iter().chain(distrust(checkup)).collect()
        })
        .note(Topic::Skills.project_note(
            "Start Qwen Code in the project's root: from a subfolder it loads no project skills or hooks.",
        ))
});

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    match call.text("submitted_prompt") {
        Some(typed) => occurrence.prompt = Some(typed.to_owned()),
        // The event comes again, with no prompt, after every tool result.
        None if call.event == Event::UserPromptSubmit && call.text("prompt") == Some("") => return None,
        None => {}
    }
    Some(occurrence)
}

fn distrust(checkup: &Checkup) -> Option<Finding> {
    let is_trusted = gemini_cli::asks_for_trust(checkup) != Some(true) || gemini_cli::trust_rule(checkup) == Some(true);
    (checkup.scope == Scope::Project && !is_trusted).then(|| {
        Finding::warning(
            "this folder is not trusted, and Qwen Code runs its hooks only in one that is",
            "start `qwen` in the project's root and trust the folder",
        )
    })
}
