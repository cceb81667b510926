//! `adlc status`: what each agent has, read off the plan that would bring it up to date.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use adlc_adapter_api::{Event, Feature};
use serde::Serialize;
use serde_json::json;

use super::options::Target;
use super::{Verdict, report};
use crate::error::Result;
use crate::hook::entry;
use crate::install::plan::{Plan, Reason};
use crate::install::{self, Goal, State, commands, unmanaged, user_guard};
use crate::lifecycle::Project;
use crate::lifecycle::config::Config;
use crate::lifecycle::glob::{self, Glob};
use crate::lifecycle::ticket::{Active, Ticket};
use crate::marker::Owner;
use crate::registry::Agent;
use crate::registry::search::Named;
use crate::{text, ui};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct AgentStatus {
    id: String,
    skills_only: bool,
    skills_folder: Option<String>,
    skills: Ownership,
    commands: Ownership,
    events: Vec<Event>,
    hook_file: Option<String>,
    /// The config has the entries that those events need.
    hooks_current: bool,
    /// Where the agent has the lifecycle, whether a hook can hold it to the rails.
    #[serde(skip_serializing_if = "Option::is_none")]
    guard: Option<Guard>,
}

#[derive(Serialize)]
struct Guard {
    is_on: bool,
    message: String,
}

impl Guard {
    fn of(agent: &Agent, plan: &Plan) -> Self {
        let off = |message| Self { is_on: false, message };
        if !agent.has(Feature::Guard) {
            return off(format!("{} cannot be guarded: {}", agent.name, install::hooks::NO_GUARD));
        }
        if !plan.lifecycle_agents.contains(&agent.id) {
            return off(format!("off, as its hooks were removed; `adlc init -a {}` puts them back", agent.id));
        }
        if agent.has_only_user_hooks() && !user_guard::is_installed(agent) {
            return off(format!("{}; `adlc init -a {} -y` adds it", user_guard::absence(agent), agent.id));
        }
        if agent.has_only_user_hooks() {
            return Self { is_on: true, message: "on, by an entry in your own settings".into() };
        }
        if !plan.agents[&agent.id].events.contains(&Event::PreToolUse) {
            return off("off, as a file of yours is in its hook's place; `adlc doctor` says which".into());
        }
        Self { is_on: true, message: "on".into() }
    }
}

/// Names, by whose they are.
#[derive(Default, Serialize)]
struct Ownership {
    ours: Vec<String>,
    edited: Vec<String>,
    unmanaged: Vec<String>,
}

pub fn run(Args { target, json }: &Args, libraries: &Named) -> Result<Verdict> {
    let state = target.open(libraries, None)?;
    let mut goal = Goal::as_recorded(&state, target.named_or_in_use(&state)?);
    goal.commands_dir = target.stored_commands_dir(&state.site)?;
    let plan = install::plan(&state, &goal)?;
    let agents = goal.agents.iter().filter_map(|id| state.registry.get(id));
    let agents: Vec<AgentStatus> = agents.map(|agent| survey(&state, &goal, &plan, agent)).collect::<Result<_>>()?;
    let outdated: Vec<String> = plan.steps.iter().map(|step| state.site.show(&step.path)).collect();
    let adlc = entry::find_adlc();

    let lifecycle = Project::around(Path::new(".")).filter(|_| !target.global).map(|project| Lifecycle::of(&project));

    plan.warnings.iter().for_each(ui::warn);
    if *json {
        let adlc = adlc.map(|path| path.display().to_string());
        ui::json(
            &json!({"scope": state.site.scope, "agents": agents, "outdated": outdated, "adlc": adlc, "warnings": plan.warnings, "lifecycle": lifecycle}),
        );
        return Ok(Verdict::Done);
    }
    ui::say(adlc.map_or(format!("adlc was not found: {}", report::adlc_not_found()), |path| {
        format!("Hooks find adlc at {}", path.display())
    }));
    agents.iter().for_each(print);
    lifecycle.iter().for_each(Lifecycle::print);
    if goal.agents.is_empty() {
        ui::say(format_args!("No agent is in use here. Start with `adlc add SOURCE -a AGENT{}`.", state.site.flag()));
    } else if !outdated.is_empty() && state.render_mismatch().is_none() {
        let files = text::count(outdated.len(), "file");
        ui::say(format_args!("\n{files} out of date; `adlc upgrade{} --dry-run` shows how.", state.site.flag()));
    }
    Ok(Verdict::Done)
}

fn survey(state: &State, goal: &Goal, plan: &Plan, agent: &Agent) -> Result<AgentStatus> {
    let site = &state.site;
    let outcome = &plan.agents[&agent.id];
    let skills_folder = site.locate(&agent.skills, agent);
    let mut skills = Ownership::default();
    for (name, path) in skills_folder.iter().flat_map(|folder| unmanaged::skills_in(folder)) {
        let shown = site.show(&path);
        let is_in_the_way = plan.kept.iter().any(|kept| kept.path == shown && kept.reason == Reason::Unmanaged);
        match state.lock.source_of(&name) {
            Some(_) if plan.edited_skills.contains(&name) => skills.edited.push(name),
            Some(_) if !is_in_the_way => skills.ours.push(name),
            _ => skills.unmanaged.push(name),
        }
    }

    let mut commands = Ownership::default();
    let named = goal.manifest.sources.values().filter_map(|source| source.commands_dir(&agent.id));
    let given = goal.commands_dir.as_deref().filter(|_| agent.needs_commands_folder());
    let mut folders: BTreeSet<PathBuf> = named.chain(given).map(|dir| site.expand(dir)).collect::<Result<_>>()?;
    folders.extend(commands::own_folders(site, agent));
    for folder in folders {
        for (name, existing) in commands::list(&folder)? {
            match existing.owner {
                Owner::Adlc(_) => commands.ours.push(name),
                Owner::Edited(_) => commands.edited.push(name),
                Owner::User => commands.unmanaged.push(name),
            }
        }
    }

    let hook_path = outcome.hook_file.as_deref().map(|file| site.resolve(&site.expand(file)?)).transpose()?;
    let hooks_current = hook_path.is_none_or(|path| plan.steps.iter().all(|step| !step.path.starts_with(&path)));
    let has_lifecycle =
        goal.manifest.sources.values().any(|source| source.is_lifecycle() && source.agents.contains(&agent.id));
    let mut guard = has_lifecycle.then(|| Guard::of(agent, plan));
    if let Some(guard) = guard.as_mut().filter(|guard| guard.is_on && !hooks_current) {
        *guard = Guard { is_on: false, message: "may be off, as its hooks are out of date; run `adlc sync`".into() };
    }
    Ok(AgentStatus {
        guard,
        id: agent.id.clone(),
        skills_only: goal.manifest.skills_only.contains(&agent.id),
        skills_folder: skills_folder.map(|folder| site.show(&folder)),
        skills,
        commands,
        events: outcome.events.clone(),
        hook_file: outcome.hook_file.clone(),
        hooks_current,
    })
}

fn print(agent: &AgentStatus) {
    let hooks = match &agent.hook_file {
        None => "none".into(),
        Some(file) => {
            let place = if agent.hooks_current { "in" } else { "not all wired in" };
            format!("{} {place} {file}", report::event_list(agent.events.iter().copied()))
        }
    };
    let folder = agent.skills_folder.as_deref().unwrap_or("no folder");
    let mut lines = vec![
        ("skills", format!("{} in {folder}", agent.skills.summary("unmanaged"))),
        ("commands", agent.commands.summary("yours")),
        ("hooks", hooks),
    ];
    lines.extend(agent.guard.iter().map(|guard| ("guard", guard.message.clone())));
    report::block(&format!("{}{}", agent.id, if agent.skills_only { " (skills only)" } else { "" }), &lines);
}

#[derive(Serialize)]
struct Lifecycle {
    ticket: Option<String>,
    title: Option<String>,
    rails: Vec<Glob>,
    enforced: bool,
    advisory: bool,
    /// Why the rails cannot be told.
    unresolved: Option<String>,
}

impl Lifecycle {
    fn of(project: &Project) -> Self {
        let (active, config) = (Active::find(project), Config::load(project));
        let ticket = active.ticket();
        Self {
            ticket: ticket.map(|ticket| ticket.id().into()),
            title: ticket.map(|ticket| ticket.title().into()),
            rails: ticket.map(Ticket::rails).unwrap_or_default(),
            enforced: active.is_enforced && !matches!(active.ticket, Ok(None)),
            advisory: config.as_ref().is_ok_and(|config| config.advisory_hooks),
            unresolved: active.ticket.as_ref().err().or(config.as_ref().err()).map(|cause| cause.in_full()),
        }
    }

    fn print(&self) {
        let ticket = self.ticket.iter().zip(&self.title).map(|(id, title)| format!("{id}: {title}")).next();
        let force = match (self.enforced, self.advisory) {
            (false, _) => "not enforced",
            (true, true) => "advisory: a write is only warned of",
            (true, false) => "enforced",
        };
        let lines = [
            ("ticket", text::excerpt(&self.unresolved.clone().or(ticket).unwrap_or("none is active".into()), 400)),
            ("rails", format!("{} ({force})", glob::listed(&self.rails))),
        ];
        report::block("lifecycle", &lines);
    }
}

impl Ownership {
    fn summary(&self, others: &str) -> String {
        const NAMED: usize = 10;
        let mut parts = vec![format!("{} ours", self.ours.len())];
        for (names, label) in [(&self.edited, "edited"), (&self.unmanaged, others)] {
            if !names.is_empty() {
                let more = if names.len() > NAMED { ", …" } else { "" };
                parts.push(format!("{} {label} ({}{more})", names.len(), names[..names.len().min(NAMED)].join(", ")));
            }
        }
        parts.join(", ")
    }
}
