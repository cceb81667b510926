//! Writes a plugin's command as a skill, for the agents that could not call it otherwise.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adlc_adapter_api::kit::Hazard;
use adlc_agents::Agent;
use adlc_base::{Marker, Result, SKILL_FILE, marker};
use adlc_bundle::Kind;

use crate::catalog::{Catalog, Installed};
use crate::goal::{Context, Unmanaged};
use crate::legacy::unmanaged;
use crate::plan::Plan;
use crate::records::manifest::Commands;

/// Whether the agent reads a file for a command, given that it sees no skill of its name.
pub fn reads_commands(context: Context, agent: &Agent) -> bool {
    let Some(support) = &agent.commands else {
        return false;
    };
    let has_folder =
        agent.needs_commands_folder() || context.workspace.locate(&support.folder, agent).is_some();
    has_folder && (support.unwanted_because.is_none() || support.unwanted_only_beside_skill)
}

/// The agents for which this command becomes a skill, each with its skills folder.
pub fn takers<'a>(context: Context<'a>, command: &Installed) -> Vec<(&'a Agent, PathBuf)> {
    let mut takers = Vec::new();
    for agent in command
        .agents
        .iter()
        .filter_map(|id| context.state.registry.get(id))
    {
        let is_served =
            reads_commands(context, agent) && agent.commands.iter().all(|own| !own.needs_skill);
        if command.is_for(context, agent)
            && context.goal.manifest.commands(command.source) != Commands::Never
            && !is_served
        {
            takers.extend(context.skills_folder(agent).map(|folder| (agent, folder)));
        }
    }
    takers
}

/// Notes that the agent calls a command as the skill of its name in the folder `skills`.
pub fn report(context: Context, agent: &Agent, name: &str, skills: &Path, plan: &mut Plan) {
    let file = skills.join(name).join(SKILL_FILE);
    plan.gives(&agent.id, Kind::Command, name, file);
    if context.goal.agents.contains(&agent.id) {
        let call = agent.skill_call.as_deref().unwrap_or("{name}");
        let outcome = plan.outcome(&agent.id);
        outcome.commands.push(call.replace("{name}", name));
        outcome
            .commands_folder
            .get_or_insert(context.workspace.show(skills));
    }
}

pub fn plan(context: Context, catalog: &Catalog, plan: &mut Plan) -> Result<()> {
    let Context {
        workspace, goal, ..
    } = context;
    let folders: BTreeSet<PathBuf> = context
        .covered()
        .filter_map(|agent| context.skills_folder(agent))
        .collect();
    // What each file should hold, or `None` if it should go.
    let mut files = BTreeMap::new();
    for folder in &folders {
        let mut names: Vec<String> = catalog
            .decided(Kind::Command)
            .into_iter()
            .map(String::from)
            .collect();
        if goal.unmanaged == Unmanaged::Clear {
            names.extend(unmanaged::commands_in(folder));
        }
        // A skill that has taken a command's name takes its folder too.
        for name in names.iter().filter(|name| catalog.skill(name).is_none()) {
            let written = unmanaged::command_files(&folder.join(name));
            files.extend(written.into_iter().map(|path| (path, None)));
        }
    }
    for (name, command) in catalog.of(Kind::Command) {
        for (agent, skills) in takers(context, command) {
            if !folders.contains(&skills) {
                continue;
            }
            let folder = workspace.resolve(&skills.join(name))?;
            let marker = Marker::of(&command.address, Some(name)).to_string();
            let frontmatter = command
                .prompt
                .as_ref()
                .map(|prompt| prompt.skill_frontmatter(name));
            // Agents that share the folder may run what a skill's text says to.
            let body = Hazard::BangBacktick.disarm(&command.file.body);
            let text = format!(
                "{}\n<!-- {marker} -->\n\n{body}\n",
                frontmatter.unwrap_or_default()
            );
            files.insert(folder.join(SKILL_FILE), marker::seal(text));

            if !folder.join(SKILL_FILE).exists() || unmanaged::is_command(&folder) {
                let skill = command.file.for_adapter(name, workspace.show(&folder));
                for file in agent.skill_files(skill, marker)? {
                    files.insert(workspace.resolve(&folder.join(file.name))?, Some(file.text));
                }
            }
            if !reads_commands(context, agent) {
                report(context, agent, name, &skills, plan);
            }
        }
    }
    plan.settle_files(context, files)
}
