//! `adlc upgrade`: regenerates commands and hooks from the installed skills. It fetches nothing.

use adlc_agents::AdapterArgs;
use adlc_base::{Result, text};
use adlc_install::records::manifest::include;
use adlc_install::{Goal, Unmanaged};

pub use super::options::access;
use super::options::{self, Target, Writing};
use super::verdict::Verdict;
use super::write;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    writing: Writing,
}

pub fn run(Args { target, writing }: Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let state = target.open(libraries, Some(&writing))?;
    let mut goal = Goal::as_recorded(&state, target.named_or_in_use(&state)?);
    if goal.agents.is_empty() {
        return Err(options::no_agents(&state));
    }
    goal.unmanaged = Unmanaged::Generate;
    goal.commands_dir = target.stored_commands_dir(&state.workspace)?;
    goal.force = writing.force;

    let known = state.manifest.agents();
    for id in target.named(&state)? {
        goal.manifest.skills_only.remove(&id);
        if let Some(usual) = goal
            .manifest
            .usual_agents
            .as_mut()
            .filter(|_| !known.contains(&id))
        {
            include(usual, id.clone());
        }
        let servers = goal
            .manifest
            .mcp
            .values_mut()
            .filter(|_| !known.contains(&id));
        for agents in servers.filter_map(|server| server.agents.as_mut()) {
            include(agents, id.clone());
        }
        // An agent that is new here joins every source, so that the manifest says what is there.
        for source in goal.manifest.sources.values_mut() {
            if !known.contains(&id) && !source.agents.contains(&id) {
                source.agents.push(id.clone());
            }
            if goal.commands_dir.is_some() && state.registry.require(&id)?.needs_commands_folder() {
                source
                    .per_agent
                    .entry(id.clone())
                    .or_default()
                    .commands_dir
                    .clone_from(&goal.commands_dir);
            }
        }
    }
    goal.manifest.tidy();
    write::carry_out(&state, &goal, &writing, |plan| match plan.steps().len() {
        0 => "Commands and hooks are up to date".into(),
        changes => format!(
            "Regenerated commands and hooks: {}",
            text::count(changes, "change")
        ),
    })
}
