//! Agents whose docs give their hooks Claude Code's events and payloads: CodeBuddy, Qoder and Droid.

use adlc_adapter_api::kit::{Agent, Config, Field, Hazard, Hooks, protocol};
use adlc_adapter_api::{Event, Place, Topic};

use crate::{builtin, markdown_commands};

const TOOLS: &[(&str, &str)] = &[("MultiEdit", "edit"), ("NotebookEdit", "edit"), ("LS", "list"), ("Agent", "task")];

builtin!("codebuddy", |id| {
    Agent::new(id, "CodeBuddy")
        .home(["$CODEBUDDY_CONFIG_DIR", "~/.codebuddy"])
        .skills(".codebuddy/skills", "skills")
        .skill_call("/{name}")
        .commands(
            markdown_commands(".codebuddy")
                .fields(&[Field::ArgumentHint, Field::DisableModelInvocation])
                .hazards(&[Hazard::Positional, Hazard::BangBacktick]),
        )
        .hooks(
            hooks(Place::new(".codebuddy/settings.json", "settings.json"), Config::json())
                .tools(&[("PowerShell", "bash")])
                .project_variable("CODEBUDDY_PROJECT_DIR")
                // Its docs deprecate the `block` decision.
                .replier(protocol::refusal_by_status),
        )
        .note(Topic::Hooks.note("Restart CodeBuddy, or review the new hooks in its `/hooks` menu."))
});

builtin!("qoder", |id| {
    Agent::new(id, "Qoder")
        .home(["$QODER_CONFIG_DIR", "~/.qoder"])
        .skill_call("/{name}")
        .commands(markdown_commands(".qoder"))
        .hooks(
            hooks(Place::new(".qoder/settings.json", "settings.json"), Config::json())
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
        .home("~/.factory")
        .skills(".factory/skills", "skills")
        .skill_call("/{name}")
        // Droid executes a command file that opens with `#!`. Ours open with their frontmatter.
        .commands(markdown_commands(".factory").fields(&[Field::ArgumentHint]))
        .hooks(
            hooks(Place::new(".factory/hooks.json", "hooks.json"), Config::json().bare())
                .tools(&[("Execute", "bash"), ("Create", "write"), ("FetchUrl", "webfetch")])
                .tools(&[("ApplyPatch", "edit"), ("ApplyPatch", "write")])
                .project_variable("FACTORY_PROJECT_DIR"),
        )
        .note(Topic::Hooks.note(
            "Move any hooks in Droid's settings.json to hooks.json: it reads them only while that file is absent.",
        ))
});

fn hooks(file: Place, config: Config) -> Hooks {
    Hooks::new(file, config.unmarked())
        .on(Event::SessionStart.named("SessionStart").with_context())
        .on(Event::UserPromptSubmit.named("UserPromptSubmit").with_context().blocking())
        .on(Event::PreToolUse.named("PreToolUse").blocking())
        .on(Event::PostToolUse.named("PostToolUse").with_context())
        .on(Event::SessionEnd.named("SessionEnd"))
        .on(Event::Stop.named("Stop").blocking())
        .tools(TOOLS)
        .steering_tools(&["AskUserQuestion", "EnterPlanMode", "ExitPlanMode"])
}
