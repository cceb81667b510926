//! Gives each agent the plugins' subagents, and as skills those of their commands that it could
//! not call otherwise.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use adlc_adapter_api::kit::Hazard;
use adlc_adapter_api::{SkillRequest, SubagentRequest};

use super::catalog::{Catalog, Standalone};
use super::manifest::Commands;
use super::plan::{Existing, Plan};
use super::{Context, Unmanaged, commands, unmanaged};
use crate::error::Result;
use crate::marker::{self, Marker, Owner};
use crate::registry::Agent;
use crate::source::discovery::SKILL_FILE;

impl Standalone<'_> {
    pub(super) fn marker(&self, name: &str) -> Marker {
        Marker { source: self.address.clone(), skill: Some(name.to_owned()), ..Marker::default() }
    }

    pub(super) fn is_for(&self, context: Context, agent: &Agent) -> bool {
        self.agents.contains(&agent.id.as_str()) && !context.is_skills_only(&agent.id)
    }

    /// Whether the agent reads a file for this command, given that it sees no skill of its name.
    pub(super) fn has_command_on(&self, context: Context, agent: &Agent) -> bool {
        agent.commands.as_ref().is_some_and(|support| {
            (support.unwanted_because.is_none() || support.unwanted_only_beside_skill)
                && (agent.needs_commands_folder() || context.site.locate(&support.folder, agent).is_some())
        })
    }

    /// The agents for which this command becomes a skill, each with its skills folder.
    pub(super) fn skill_takers<'a>(&self, context: Context<'a>) -> Vec<(&'a Agent, PathBuf)> {
        let needs_skill = |agent: &&Agent| {
            let is_served = self.has_command_on(context, agent) && agent.commands.iter().all(|own| !own.needs_skill);
            self.is_for(context, agent) && self.source.commands() != Commands::Never && !is_served
        };
        let agents = self.agents.iter().filter_map(|id| context.state.registry.get(id)).filter(needs_skill);
        agents.filter_map(|agent| Some((agent, skills_folder(context, agent)?))).collect()
    }
}

pub(super) fn skills_folder(Context { site, .. }: Context, agent: &Agent) -> Option<PathBuf> {
    site.resolve(&site.locate(&agent.skills, agent)?).ok()
}

pub(super) fn plan(context: Context, catalog: &Catalog, plan: &mut Plan) -> Result<()> {
    let Context { site, goal, .. } = context;
    let mut files = command_skills(context, catalog, plan)?;
    for agent in context.covered() {
        files.extend(subagents(context, catalog, agent, plan)?);
    }
    for (path, wanted) in files.into_iter().filter(|(_, wanted)| wanted.is_none() || !goal.removes_only) {
        let existing = Existing::at(&path)?;
        plan.generated(site, path, existing, wanted, goal.force);
    }
    Ok(())
}

/// What each file should hold, or `None` if it should go.
type Files = BTreeMap<PathBuf, Option<String>>;

fn command_skills(context: Context, catalog: &Catalog, plan: &mut Plan) -> Result<Files> {
    let site = context.site;
    let folders: BTreeSet<PathBuf> = context.covered().filter_map(|agent| skills_folder(context, agent)).collect();
    let mut files = Files::new();
    for folder in &folders {
        let mut names: BTreeSet<String> = catalog.commands.keys().chain(&catalog.leaving_commands).cloned().collect();
        if context.goal.unmanaged == Unmanaged::Clear {
            names.extend(unmanaged::commands_in(folder));
        }
        // A skill that has taken a command's name takes its folder too.
        for name in names.iter().filter(|name| !catalog.skills.contains_key(*name)) {
            files.extend(unmanaged::command_files(&folder.join(name)).into_iter().map(|path| (path, None)));
        }
    }
    for (name, command) in &catalog.commands {
        for (agent, folder) in command.skill_takers(context).into_iter().filter(|(_, folder)| folders.contains(folder))
        {
            let (folder, marker) = (site.resolve(&folder.join(name))?, command.marker(name).to_string());
            // Agents that share the folder may run what a skill's text says to.
            let body = Hazard::BangBacktick.disarm(&command.file.body);
            let text = format!("{}\n<!-- {marker} -->\n\n{body}\n", command.prompt.skill_frontmatter(name));
            files.insert(folder.join(SKILL_FILE), marker::seal(text));

            let mut request = SkillRequest::default();
            (request.skill, request.marker) = (command.file.for_adapter(name, site.show(&folder)), marker);
            let is_ours = !folder.join(SKILL_FILE).exists() || unmanaged::is_command(&folder);
            for file in agent.skill_files(&request)?.into_iter().filter(|_| is_ours) {
                files.insert(site.resolve(&folder.join(file.name))?, Some(file.text));
            }
            if context.goal.agents.contains(&agent.id) && !command.has_command_on(context, agent) {
                let outcome = plan.outcome(&agent.id);
                outcome.commands.push(agent.skill_call.as_deref().unwrap_or("{name}").replace("{name}", name));
                outcome.commands_folder.get_or_insert_with(|| site.show(folder.parent().unwrap_or(&folder)));
            }
        }
    }
    Ok(files)
}

fn subagents(context: Context, catalog: &Catalog, agent: &Agent, plan: &mut Plan) -> Result<Files> {
    let Context { site, goal, .. } = context;
    let wanted: Vec<_> = catalog.subagents.iter().filter(|(_, subagent)| subagent.is_for(context, agent)).collect();
    let Some(folder) = agent.subagents.as_ref().and_then(|place| site.locate(place, agent)) else {
        let is_news = !wanted.is_empty() && !goal.fetched.is_empty();
        plan.dropped
            .extend(is_news.then(|| format!("the subagents on {}, as adlc knows no place for them there", agent.id)));
        return Ok(Files::new());
    };
    let clears = goal.unmanaged == Unmanaged::Clear;
    if catalog.subagents.is_empty() && catalog.leaving_subagents.is_empty() && !(clears && folder.is_dir()) {
        return Ok(Files::new());
    }
    let folder = site.resolve(&folder)?;
    let mut files = Files::new();
    for (file, existing) in commands::list(&folder)? {
        if let Owner::Adlc(Marker { skill: Some(name), .. }) | Owner::Edited(Marker { skill: Some(name), .. }) =
            &existing.owner
            && (clears || catalog.subagents.contains_key(name) || catalog.leaving_subagents.contains(name))
        {
            files.insert(folder.join(file), None);
        }
    }
    for (name, subagent) in wanted {
        let mut request = SubagentRequest::default();
        (request.name, request.description) = (name.clone(), subagent.file.description.clone());
        (request.prompt, request.tools) = (subagent.file.body.clone(), subagent.prompt.tools());
        request.marker = subagent.marker(name).to_string();
        let file = agent.subagent(&request)?;
        files.insert(folder.join(file.name), Some(file.text));
        let outcome = plan.outcome(&agent.id);
        outcome.subagents.push(name.clone());
        outcome.subagents_folder = Some(site.show(&folder));
    }
    Ok(files)
}
