//! Makes a site match its manifest.
//!
//! A command states a [`Goal`]. [`plan`] compares that with the disk and writes nothing; `apply`
//! writes and decides nothing.

pub mod adopt;
pub mod applied;
pub mod apply;
mod catalog;
pub mod changes;
pub mod commands;
mod former;
pub mod hooks;
pub mod lock;
pub mod manifest;
mod mcp;
mod placement;
pub mod plan;
pub mod plugins;
mod scripts;
mod selection;
mod standalone;
mod state;
mod toml_file;
pub mod unmanaged;
pub mod user_guard;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adlc_adapter_api::Topic;
use rayon::prelude::*;

use self::lock::Lock;
use self::manifest::Manifest;
use self::plan::Plan;
pub use self::state::State;
use crate::bundle::Bundle;
use crate::error::{Error, Result};
use crate::hook::table::Table;
use crate::lint;
use crate::registry::Agent;
use crate::site::{LOCK, MANIFEST, SKILLS, Site};

/// What a command wants, and how far it may reach to get it.
pub struct Goal {
    pub manifest: Manifest,
    /// The sources whose skills are looked at. One that the manifest lacks is taken out.
    pub sources: BTreeSet<String>,
    /// The content of those that were fetched. The others stay as they are locked.
    pub fetched: BTreeMap<String, Bundle>,
    /// Those of them that were fetched as they are locked, and must have the locked hashes.
    pub pinned: BTreeSet<String>,
    /// The agents whose folders are looked at.
    pub agents: BTreeSet<String>,
    pub unmanaged: Unmanaged,
    /// Take things out, and mend nothing.
    pub removes_only: bool,
    /// The commands folder of an agent that has none of its own, where no source names one.
    pub commands_dir: Option<String>,
    pub force: bool,
    /// For the user's site: see [`Table::guarded`].
    pub guarded: BTreeMap<String, BTreeSet<String>>,
}

/// What becomes of the commands and hooks of skills that no source accounts for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unmanaged {
    Leave,
    Generate,
    Clear,
}

impl Goal {
    /// Everything as the records have it, for `agents`.
    pub fn as_recorded(state: &State, mut agents: BTreeSet<String>) -> Self {
        agents.extend(state.predecessors(&agents));
        Self {
            guarded: state.table.as_ref().map(|table: &Table| table.guarded.clone()).unwrap_or_default(),
            manifest: state.manifest.clone(),
            sources: state.installed_sources(),
            fetched: BTreeMap::new(),
            pinned: BTreeSet::new(),
            agents,
            unmanaged: Unmanaged::Leave,
            removes_only: false,
            commands_dir: None,
            force: false,
        }
    }

    /// Widens the goal to every source and agent that the manifest or a lock names.
    pub fn cover_all(&mut self, state: &State) {
        let claimed = || state.claims().flat_map(|lock| &lock.sources);
        self.sources = self.manifest.sources.keys().chain(claimed().map(|(name, _)| name)).cloned().collect();
        self.agents = self.manifest.agents();
        self.agents.extend(claimed().flat_map(|(_, locked)| locked.agents.clone()));
        self.agents.extend(state.predecessors(&self.agents));
    }
}

/// What every part of the planning needs.
#[derive(Clone, Copy)]
struct Context<'a> {
    state: &'a State,
    site: &'a Site,
    goal: &'a Goal,
}

impl<'a> Context<'a> {
    /// The covered agents that have an adapter.
    fn covered(self) -> impl Iterator<Item = &'a Agent> {
        self.goal.agents.iter().filter_map(move |id| self.state.registry.get(id))
    }

    fn is_skills_only(self, agent: &str) -> bool {
        self.goal.manifest.skills_only.contains(agent)
    }
}

pub fn plan(state: &State, goal: &Goal) -> Result<Plan> {
    let site = &state.site;
    let context = Context { state, site, goal };
    let mut plan = Plan::default();
    for id in &goal.agents {
        match state.registry.require(id) {
            Ok(_) => _ = plan.outcome(id),
            Err(error) => plan.warnings.push(missing_adapter(id, &error)),
        }
    }
    let named = state.registry.unloaded.iter().filter(|unloaded| unloaded.is_named);
    plan.warnings.extend(named.map(|unloaded| unloaded.error.to_string()));
    plan.warnings.extend(state.render_mismatch().into_iter().chain(goal.manifest.stray_agents()));

    let mut lock = state.lock.clone();
    lock.empty_files.extend(state.pending.iter().flat_map(|pending| pending.empty_files.clone()));
    let selected = selection::select(context, &mut lock, &mut plan)?;
    let mut catalog = placement::place(context, selected.skills, &mut lock, &mut plan)?;
    plugins::place(context, selected.plugins, &lock, &mut catalog, &mut plan)?;
    let incoming: Vec<_> =
        catalog.skills.iter().filter_map(|(name, skill)| Some((name, skill.incoming.as_ref()?))).collect();
    plan.warnings.par_extend(incoming.into_par_iter().flat_map_iter(|(name, tree)| lint::install_warnings(name, tree)));
    standalone::plan(context, &catalog, &mut plan)?;
    commands::plan(context, &catalog, &lock, &mut plan)?;
    let table = hooks::plan(context, &catalog, &mut lock, &mut plan)?;
    mcp::plan(context, &table, &mut lock, &mut plan)?;
    add_notes(context, &mut plan);
    plan.lifecycle_agents = table.lifecycle.keys().cloned().collect();

    let is_left_stale =
        |agent: &Agent| agent.render > lock.render && (goal.removes_only || !goal.agents.contains(&agent.id));
    let keeps_other_release =
        lock.render > lock::RENDER || table.agents().filter_map(|id| state.registry.get(id)).any(is_left_stale);
    if !keeps_other_release || regenerates_everything(goal, &lock) {
        lock.render = state.render_of(Some(&table));
    }
    if goal.manifest != state.manifest || goal.manifest.sources.is_empty() && goal.removes_only {
        let text = goal.manifest.render(&state.manifest, state.manifest_text.as_deref())?;
        plan.record(site, &site.records().join(MANIFEST), text)?;
    }
    if lock != state.lock {
        plan.lock_text = lock.render()?;
        plan.record(site, &site.records().join(LOCK), plan.lock_text.clone())?;
    }
    if goal.removes_only {
        plan.prune.insert(site.skills()?);
    }
    if !plan.prune.is_empty() {
        plan.spared = link_targets(context);
    }
    plan.lock = lock;
    plan.check(site)?;
    Ok(plan)
}

pub fn missing_adapter(id: &str, error: &Error) -> String {
    format!("the files of `{id}` are left as they are: {error}; {}", error.hint.as_deref().unwrap_or_default())
}

fn regenerates_everything(goal: &Goal, lock: &Lock) -> bool {
    let covers =
        |(name, source): (_, &lock::Locked)| goal.sources.contains(name) && source.agents.is_subset(&goal.agents);
    !goal.removes_only && lock.sources.iter().all(covers)
}

/// The folders that the user's links point at. Pruning one would leave its link dangling.
fn link_targets(Context { state, site, .. }: Context) -> BTreeSet<PathBuf> {
    let places =
        state.registry.agents.iter().flat_map(|agent| agent.places().filter_map(|place| site.locate(place, agent)));
    let paths: BTreeSet<PathBuf> = places.chain([site.root.join(SKILLS)]).collect();
    let folders: BTreeSet<&Path> = paths.iter().flat_map(|path| path.ancestors()).collect();
    folders.into_iter().filter(|folder| folder.is_symlink()).filter_map(|link| link.canonicalize().ok()).collect()
}

/// The trust steps and caveats that apply to what each agent got.
fn add_notes(context: Context, plan: &mut Plan) {
    for agent in context.covered().filter(|_| !context.goal.removes_only) {
        let outcome = plan.outcome(&agent.id);
        for note in agent.notes.iter().filter(|note| note.scope.is_none_or(|scope| scope == context.site.scope)) {
            let applies = match note.topic {
                Topic::Commands => !outcome.commands.is_empty(),
                Topic::Hooks => !outcome.events.is_empty(),
                Topic::Subagents => !outcome.subagents.is_empty(),
                _ => !outcome.skills.is_empty(),
            };
            outcome.notes.extend(applies.then(|| note.text.clone()));
        }
    }
}
