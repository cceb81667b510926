//! Agents with Claude Code's events and payloads: CodeBuddy as seen on 2.163.0, Droid as seen on
//! 0.225.2, and Qoder and Trae from their docs.

use adlc_adapter_api::kit::{Agent, Config, Field, Hazard, Hooks, protocol};
use adlc_adapter_api::{Event, Feature, Place, Topic};

use crate::{builtin, markdown_commands};

const NO_PROMPT: &str = "`droid exec` runs no hook on a prompt, and the terminal interface needs an account";
const TOOLS: &[(&str, &str)] = &[("MultiEdit", "edit"), ("NotebookEdit", "edit"), ("LS", "list"), ("Agent", "task")];

builtin!("codebuddy", |id| {
    Agent::new(id, "CodeBuddy")
        .verified_live("2.163.0")
        .lacking(Feature::SessionEnd, "the headless program runs no hook at its end")
        .launcher("codebuddy", None)
        .home(["$CODEBUDDY_CONFIG_DIR", "~/.codebuddy"])
        .skills(".codebuddy/skills", "skills")
        .skill_call("/{name}")
        .commands(
            markdown_commands(".codebuddy").fields(&[Field::ArgumentHint, Field::DisableModelInvocation]).hazards(&[
                Hazard::Positional,
                Hazard::Mention,
                Hazard::BangBacktick,
            ]),
        )
        .hooks(
            hooks(Place::new(".codebuddy/settings.json", "settings.json"), Config::json())
                .on(Event::SessionEnd.named("SessionEnd"))
                .tools(&[("PowerShell", "bash"), ("Monitor", "bash")])
                .reading_tools(&["ToolSearch", "TaskGet", "TaskList", "TaskOutput", "CronList", "WaitForMcpServers"])
                .steering_tools(&["TaskCreate", "TaskUpdate", "TaskStop", "SendMessage", "CronCreate", "CronDelete"])
                .steering_tools(&["PushNotification", "ReportFindings", "TeamCreate", "TeamDelete", "Workflow"])
                // The call inside comes to the hook under its own name.
                .steering_tools(&["DeferExecuteTool"])
                .worktree_tools(&["EnterWorktree", "LeaveWorktree"])
                .opaque_tools(&["ImageGen", "VideoGen"])
                .project_variable("CODEBUDDY_PROJECT_DIR")
                // Its docs deprecate the `block` decision.
                .replier(protocol::refusal_by_status),
        )
        .note(Topic::Hooks.note("Restart CodeBuddy, or review the new hooks in its `/hooks` menu."))
        .note(Topic::Hooks.note("Where several hooks give text on one event, CodeBuddy keeps only the last one's."))
});

builtin!("qoder", |id| {
    Agent::new(id, "Qoder")
        .launcher("qodercli", None)
        .home(["$QODER_CONFIG_DIR", "~/.qoder"])
        .skill_call("/{name}")
        .commands(markdown_commands(".qoder"))
        .hooks(
            hooks(Place::new(".qoder/settings.json", "settings.json"), Config::json())
                .on(Event::SessionEnd.named("SessionEnd"))
                // Its editor has other names than its CLI.
                .tools(&[("run_in_terminal", "bash"), ("read_file", "read"), ("search_replace", "edit")])
                .tools(&[("create_file", "write"), ("delete_file", "write")])
                .tools(&[("grep_code", "grep"), ("search_file", "glob"), ("list_dir", "list")])
                .project_variable("QODER_PROJECT_DIR")
                .replier(protocol::refusal_by_status),
        )
});

builtin!("droid", |id| {
    Agent::new(id, "Droid")
        .alias("factory")
        .verified_live("0.225.2")
        .lacking(Feature::PromptContext, NO_PROMPT)
        .lacking(Feature::BlockPrompt, NO_PROMPT)
        .launcher("droid", None)
        .home("~/.factory")
        .skills(".factory/skills", "skills")
        .skill_call("/{name}")
        // Droid executes a command file that opens with `#!`. Ours open with their frontmatter.
        .commands(markdown_commands(".factory").fields(&[Field::ArgumentHint]))
        .hooks(
            hooks(Place::new(".factory/hooks.json", "hooks.json"), Config::json().bare())
                .on(Event::SessionEnd.named("SessionEnd"))
                .reading_tools(&["ToolSearch", "TaskOutput"])
                .steering_tools(&["TaskStop", "Loop", "AskUser", "ExitSpecMode"])
                // These act on the user's other services, and on no file here.
                .steering_tools(&["ConnectorSearch", "slack_post_file"])
                .opaque_tools(&["GenerateImage", "GenerateDroid"])
                .tools(&[("Execute", "bash"), ("Create", "write"), ("FetchUrl", "webfetch")])
                .tools(&[("ApplyPatch", "edit"), ("ApplyPatch", "write")])
                .project_variable("FACTORY_PROJECT_DIR"),
        )
        .note(Topic::Hooks.note(
            "Move any hooks in Droid's settings.json to hooks.json: it reads them only while that file is absent.",
        ))
});

builtin!("trae", |id| {
    Agent::new(id, "Trae")
        .render(2)
        .home("~/.trae")
        .skills(".trae/skills", "skills")
        .commands(markdown_commands(".trae").without_placeholder())
        .hooks(
            hooks(Place::new(".trae/hooks.json", "hooks.json"), Config::json().version(1))
                .tools(&[("RunCommand", "bash")])
                .project_variable("TRAE_PROJECT_DIR"),
        )
        .note(Topic::Hooks.note("Trust this folder in Trae, and switch the hooks on under Settings > Hooks."))
});

fn hooks(file: Place, config: Config) -> Hooks {
    Hooks::new(file, config.unmarked())
        .on(Event::SessionStart.named("SessionStart").with_context())
        .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
        .on(Event::PreToolUse.named("PreToolUse").blocking())
        .on(Event::PostToolUse.named("PostToolUse").with_context())
        .on(Event::Stop.named("Stop").blocking())
        .tools(TOOLS)
        .tools(crate::MCP_TOOLS)
        .reader(|call| (!protocol::resumes_session(call)).then(|| call.read_common()))
        .steering_tools(&["AskUserQuestion", "EnterPlanMode", "ExitPlanMode"])
}
