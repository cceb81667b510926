//! Agents that get skills and commands but no hooks. All of this is from their docs and source.

use adlc_adapter_api::kit::{Agent, Commands, Field, Hazard};
use adlc_adapter_api::{Place, Topic};

use crate::{builtin, markdown_commands};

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

builtin!("antigravity", |id| {
    Agent::new(id, "Antigravity")
        .alias("antigravity-cli")
        .home(["~/.gemini/antigravity-cli", "~/.gemini/antigravity"])
        .program("agy")
        .skills(".agents/skills", "skills")
        .skill_call("/{name}")
        .commands(
            Commands::markdown(Place::project(".agents/workflows")).without_placeholder().hazards(&[Hazard::Turbo]),
        )
});

builtin!("continue", |id| {
    Agent::new(id, "Continue").home("~/.continue").skills(".continue/skills", "skills").commands(
        Commands::markdown(Place::new(".continue/prompts", "prompts"))
            .without_placeholder()
            .fields(&[Field::Name, Field::Line("invokable: true")]),
    )
});

builtin!("firebender", |id| {
    Agent::new(id, "Firebender")
        .home("~/.firebender")
        .skills(".agents/skills", "skills")
        .commands(markdown_commands(".firebender").extension("mdc"))
});

builtin!("forge", |id| {
    Agent::new(id, "Forge")
        .alias("forgecode")
        .home(["$FORGE_CONFIG", "~/forge", "~/.forge"])
        .skills(".forge/skills", "~/.agents/skills")
        .commands(
            markdown_commands(".forge")
                .placeholder("{{parameters}}")
                .fields(&[Field::Name])
                .without_dots()
                .hazards(&[Hazard::Handlebars]),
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

builtin!("omp", |id| {
    Agent::new(id, "Oh My Pi")
        .home(["$PI_CODING_AGENT_DIR", "~/.omp/agent"])
        .program("omp")
        .skill_call("/skill:{name}")
        .commands(markdown_commands(".omp").hazards(&[Hazard::ShellParameter, Hazard::Handlebars]))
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

builtin!("roo", |id| {
    Agent::new(id, "Roo Code")
        .alias("roo-code")
        .home("~/.roo")
        .skills(".roo/skills", "skills")
        .commands(markdown_commands(".roo").without_placeholder().fields(&[Field::ArgumentHint]))
});

builtin!("shai", |id| {
    Agent::new(id, "Shai")
        .home("~/.config/shai")
        .skills(".shai/skills", "skills")
        .commands(Commands::markdown(Place::project(".shai/commands")))
});

builtin!("trae", |id| {
    Agent::new(id, "Trae")
        .home("~/.trae")
        .skills(".trae/skills", "skills")
        .commands(markdown_commands(".trae").without_placeholder())
});
