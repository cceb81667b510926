//! pi, as seen on 1.10.0. It has no command hooks, so a generated extension calls the dispatcher.

use std::path::Path;

use adlc_adapter_api::kit::{Agent, Commands, Field, Hazard};
use adlc_adapter_api::{Checkup, Event, Finding, Place, Scope, Syntax, Topic};

use crate::plugins;

const TRUST: &str = "trust.json";

crate::builtin!("pi", |id| {
    let extension = Place::new(".pi/extensions/adlc-agents-events.ts", "extensions/adlc-agents-events.ts");
    Agent::new(id, "Pi")
        .verified_live("1.10.0")
        .render(2)
        .home(["$PI_CODING_AGENT_DIR", "~/.pi/agent"])
        .launcher("pi", None)
        .skill_call("/skill:{name}")
        .commands(
            Commands::markdown(Place::new(".pi/prompts", "prompts"))
                .fields(&[Field::ArgumentHint])
                .hazards(&[Hazard::ShellParameter]),
        )
        .hooks(
            plugins::hooks(extension, plugins::PI)
                .on(Event::SessionStart.named("input").with_context())
                .on(Event::UserPromptSubmit.named("input").with_context().blocking())
                .on(Event::PreToolUse.named("tool_call").blocking())
                .on(Event::PostToolUse.named("tool_result").with_context())
                .on(Event::SessionEnd.named("session_shutdown"))
                .on(Event::Stop.named("agent_before_settle").blocking())
                .tools(&[("bash", "bash"), ("powershell", "bash"), ("find", "glob"), ("ls", "list")])
                .reading_tools(&["tool_search"]),
        )
        .settings(Place::user(TRUST), Syntax::Json)
        .settings(Place::user("settings.json"), Syntax::Json)
        .diagnosis(|checkup| Vec::from_iter(distrust(checkup)))
        .note(Topic::Skills.project_note(
            "Start Pi in the project's root and trust the folder: otherwise it loads no project skills, prompts or hooks.",
        ))
});

/// The saved decision for the closest folder counts, and with none, the user's default.
fn distrust(checkup: &Checkup) -> Option<Finding> {
    let saved = checkup.file(TRUST).and_then(|file| {
        Path::new(&checkup.root).ancestors().find_map(|folder| file.value[folder.to_str()?].as_bool())
    });
    let by_default = checkup.value("settings.json", "/defaultProjectTrust").is_some_and(|value| value == "always");
    if checkup.scope == Scope::User || saved.unwrap_or(by_default) {
        return None;
    }
    Some(Finding::warning(
        "this folder is not trusted, so Pi loads none of its hooks and skills",
        "start `pi` in the project's root and trust the folder",
    ))
}
