//! Agents that get skills and commands but no hooks. All of this is from their docs and source.

use adlc_adapter_api::kit::{Agent, Commands, Field, Hazard};
use adlc_adapter_api::{Place, Topic};

use crate::builtin;

/// Markdown commands in `FOLDER/commands`, and in `commands` of the agent's user folder.
fn markdown(folder: &str) -> Commands {
    Commands::markdown(Place::new(&format!("{folder}/commands"), "commands"))
}

builtin!("generic", |id| {
    Agent::new(id, "Any other agent")
        .alias("universal")
        .skills(".agents/skills", ["$XDG_CONFIG_HOME/agents/skills", "~/.config/agents/skills"])
        .commands(Commands::markdown(Place::default()))
});

builtin!("amp", |id| {
    Agent::new(id, "Amp")
        .home(["$XDG_CONFIG_HOME/amp", "~/.config/amp"])
        .skills(".agents/skills", ["$XDG_CONFIG_HOME/agents/skills", "~/.config/agents/skills"])
});

builtin!("augment", |id| {
    Agent::new(id, "Augment")
        .alias("auggie")
        .home("~/.augment")
        .skills(".augment/skills", "skills")
        .skill_call("/{name}")
        .commands(
            markdown(".augment").fields(&[Field::ArgumentHint]).hazards(&[Hazard::ShellParameter, Hazard::Braces]),
        )
});

builtin!("bob", |id| Agent::new(id, "IBM Bob")
    .home("~/.bob")
    .skills(".bob/skills", "skills")
    .commands(markdown(".bob")));

builtin!("cline", |id| {
    Agent::new(id, "Cline")
        .home("~/.cline")
        .skill_call("/{name}")
        .commands(Commands::plain(Place::new(".clinerules/workflows", "~/Documents/Cline/Workflows")).without_dots())
});

builtin!("codebuddy", |id| {
    Agent::new(id, "CodeBuddy")
        .home(["$CODEBUDDY_CONFIG_DIR", "~/.codebuddy"])
        .skills(".codebuddy/skills", "skills")
        .skill_call("/{name}")
        .commands(
            markdown(".codebuddy")
                .fields(&[Field::ArgumentHint, Field::DisableModelInvocation])
                .hazards(&[Hazard::Positional, Hazard::BangBacktick]),
        )
});

builtin!("firebender", |id| {
    Agent::new(id, "Firebender")
        .home("~/.firebender")
        .skills(".agents/skills", "skills")
        .commands(markdown(".firebender").extension("mdc"))
});

builtin!("forge", |id| {
    Agent::new(id, "Forge")
        .alias("forgecode")
        .home(["$FORGE_CONFIG", "~/forge", "~/.forge"])
        .skills(".forge/skills", "~/.agents/skills")
        .commands(
            markdown(".forge")
                .placeholder("{{parameters}}")
                .fields(&[Field::Name])
                .without_dots()
                .hazards(&[Hazard::Handlebars]),
        )
});

builtin!("goose", |id| {
    Agent::new(id, "Goose")
        .home(["$XDG_CONFIG_HOME/goose", "~/.config/goose"])
        .commands(Commands::recipe(Place::new(".goose/recipes", "recipes")).call("goose run --recipe {name}"))
        .note(
            Topic::Commands.note("To call a recipe as `/name`, list it under `slash_commands` in Goose's config.yaml."),
        )
});

builtin!("junie", |id| {
    Agent::new(id, "Junie").home("~/.junie").skills(".junie/skills", "skills").commands(
        markdown(".junie")
            .placeholder("$prompt")
            .fields(&[Field::Line("allowPromptArgument: true")])
            .without_dots()
            .hazards(&[Hazard::NamedParameter]),
    )
});

builtin!("kilo", |id| {
    // Kilo Code is built on opencode, and has its live syntax.
    Agent::new(id, "Kilo Code")
        .alias("kilocode")
        .home(["~/.kilocode", "~/.kilo"])
        .skills(".kilo/skills", "~/.kilo/skills")
        .commands(
            Commands::markdown(Place::new(".kilo/commands", "~/.config/kilo/commands"))
                .former_folder(Place::project(".kilocode/workflows"))
                // A file `goal.md` breaks all commands.
                .reserved(&["goal"])
                .hazards(crate::opencode::HAZARDS),
        )
});

builtin!("kiro-cli", |id| {
    Agent::new(id, "Kiro CLI")
        .alias("kiro")
        .home(["$KIRO_HOME", "~/.kiro"])
        .skills(".kiro/skills", "skills")
        .skill_call("/{name}")
        .commands(Commands::plain(Place::new(".kiro/prompts", "prompts")).call("@{name}"))
});

builtin!("omp", |id| {
    Agent::new(id, "Oh My Pi")
        .home(["$PI_CODING_AGENT_DIR", "~/.omp/agent"])
        .program("omp")
        .skill_call("/skill:{name}")
        .commands(markdown(".omp").hazards(&[Hazard::ShellParameter, Hazard::Handlebars]))
});

builtin!("pi", |id| {
    Agent::new(id, "Pi")
        .home(["$PI_CODING_AGENT_DIR", "~/.pi/agent"])
        .skill_call("/skill:{name}")
        .commands(
            Commands::markdown(Place::new(".pi/prompts", "prompts"))
                .fields(&[Field::ArgumentHint])
                .hazards(&[Hazard::ShellParameter]),
        )
        .note(Topic::Commands.project_note("Trust this project in Pi: it reads a project's prompts only then."))
});

builtin!("qoder", |id| {
    Agent::new(id, "Qoder").home(["$QODER_CONFIG_DIR", "~/.qoder"]).skill_call("/{name}").commands(markdown(".qoder"))
});

builtin!("shai", |id| {
    Agent::new(id, "Shai")
        .home("~/.config/shai")
        .skills(".shai/skills", "skills")
        .commands(Commands::markdown(Place::project(".shai/commands")))
});
