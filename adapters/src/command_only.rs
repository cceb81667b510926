//! Agents that get skills and commands but no hooks. All of this is from their docs and source.

use adlc_adapter_api::Place;
use adlc_adapter_api::kit::{Agent, Commands, Field, Hazard};

use crate::{builtin, markdown_commands};

builtin!("generic", |id| {
    Agent::new(id, "Any other agent")
        .alias("universal")
        .skills(".agents/skills", ["$XDG_CONFIG_HOME/agents/skills", "~/.config/agents/skills"])
        .commands(Commands::markdown(Place::default()))
});

builtin!("amp", |id| {
    Agent::new(id, "Amp")
        .launcher("amp", None)
        .home(["$XDG_CONFIG_HOME/amp", "~/.config/amp"])
        .skills(".agents/skills", ["$XDG_CONFIG_HOME/agents/skills", "~/.config/agents/skills"])
});

builtin!("continue", |id| {
    Agent::new(id, "Continue").launcher("cn", None).home("~/.continue").skills(".continue/skills", "skills").commands(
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
        .launcher("forge", None)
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

builtin!("omp", |id| {
    Agent::new(id, "Oh My Pi")
        .home(["$PI_CODING_AGENT_DIR", "~/.omp/agent"])
        .program("omp")
        .launcher("omp", None)
        .skill_call("/skill:{name}")
        .commands(markdown_commands(".omp").hazards(&[Hazard::ShellParameter, Hazard::Handlebars]))
});

builtin!("roo", |id| {
    Agent::new(id, "Roo Code")
        .alias("roo-code")
        .home("~/.roo")
        .skills(".roo/skills", "skills")
        .commands(markdown_commands(".roo").without_placeholder().fields(&[Field::ArgumentHint]))
});

builtin!("shai", |id| {
    // It has no launcher here, as `shai --version` downloads and saves a config.
    Agent::new(id, "Shai")
        .home("~/.config/shai")
        .skills(".shai/skills", "skills")
        .commands(Commands::markdown(Place::project(".shai/commands")))
});
