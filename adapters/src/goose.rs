//! Goose, from its docs and source.

use adlc_adapter_api::kit::{Agent, Commands, Config, Hooks, protocol};
use adlc_adapter_api::{Event, HookCall, Occurrence, Place, Topic};

/// Goose takes each folder there for a plugin, and needs no manifest to load its hooks.
const PROJECT_PLUGIN: &str = ".agents/plugins/adlc-goose";
/// Under the same name, it would be hidden by a project's.
const USER_PLUGIN: &str = "~/.agents/plugins/adlc-goose-global";

crate::builtin!("goose", |id| {
    let [project, user] = [PROJECT_PLUGIN, USER_PLUGIN].map(|plugin| format!("{plugin}/hooks/hooks.json"));
    Agent::new(id, "Goose")
        .launcher("goose", None)
        .home(["$XDG_CONFIG_HOME/goose", "~/.config/goose"])
        .commands(Commands::recipe(Place::new(".goose/recipes", "recipes")).call("goose run --recipe {name}"))
        .hooks(
            Hooks::new(Place::new(&project, user.as_str()), Config::json().unmarked())
                .on(Event::SessionStart.named("SessionStart"))
                .on(Event::UserPromptSubmit.named("UserPromptSubmit"))
                .on(Event::PreToolUse.named("PreToolUse").blocking())
                .on(Event::PostToolUse.named("PostToolUse"))
                .on(Event::SessionEnd.named("SessionEnd"))
                .on(Event::Stop.named("Stop").blocking())
                // Releases differ in whether a tool's name has its extension's in front.
                .tools(&[("shell", "bash"), ("tree", "list"), ("delegate", "task")])
                .tools(&[("developer__shell", "bash"), ("developer__tree", "list")])
                .tools(&[("developer__write", "write"), ("developer__edit", "edit")])
                .arguments(&[("before", "oldString"), ("after", "newString")])
                .reader(read)
                .replier(protocol::block_decision),
        )
        .note(
            Topic::Commands.note("To call a recipe as `/name`, list it under `slash_commands` in Goose's config.yaml."),
        )
        .note(Topic::Hooks.note("Goose runs the scripts of hooks, but passes no hook's text to the model."))
});

fn read(call: &HookCall) -> Option<Occurrence> {
    let mut occurrence = call.read_common();
    occurrence.prompt = call.text("message").map(String::from);
    occurrence.cwd = call.text("working_dir").map(String::from);
    // Only tool events say where the session is, and Goose's own folder may be elsewhere.
    let project = call.env.get("PLUGIN_ROOT").and_then(|plugin| plugin.strip_suffix(PROJECT_PLUGIN));
    occurrence.project_folder = project.map(String::from).or_else(|| occurrence.cwd.clone());
    Some(occurrence)
}
