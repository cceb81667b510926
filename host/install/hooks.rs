//! Writes the handler table, and one entry in each agent's config for each event that it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use adlc_adapter_api::{Event, Feature, HookEntry, MergeRequest, Scope, Teardown};

use super::catalog::Catalog;
use super::lock::Lock;
use super::plan::{Before, Change, Existing, Plan};
use super::{Context, Unmanaged, former, plugins, scripts};
use crate::bundle::skill::SkillFile;
use crate::error::{Error, Result};
use crate::hook::action::Action;
use crate::hook::table::{self, Row, Table};
use crate::hook::{entry, parts};
use crate::marker::{self, Marker, Owner};
use crate::registry::{self, Agent};
use crate::site::Site;
use crate::{limits, text};

/// Why an agent cannot be guarded, and what follows from that.
pub const NO_GUARD: &str = "no hook there can refuse a tool call, so it can change frozen files, and only \
    `adlc rails-guard-ci` will catch that";

/// One of an agent's hook files.
struct Config {
    /// Before any link is followed.
    place: PathBuf,
    path: PathBuf,
    shown: String,
    text: Option<String>,
    /// The file without our entries, if it has any.
    teardown: Option<Teardown>,
}

impl Config {
    /// The current files first, then those of earlier tools.
    fn all(site: &Site, agent: &Agent) -> Vec<PathBuf> {
        let former = agent.hooks.iter().flat_map(|hooks| &hooks.former_files);
        agent.hook_files(site).into_iter().chain(former.filter_map(|place| site.locate(place, agent))).collect()
    }

    fn read(site: &Site, agent: &Agent, path: &std::path::Path) -> Result<Self> {
        let shown = site.show(path);
        let bytes = text::read_bytes(path, &limits::CONFIG_FILE).map_err(|error| error.within(&shown))?;
        // The file goes back byte for byte, so it is not decoded as one that we only read would be.
        let text = bytes.map(String::from_utf8).transpose().map_err(|_| {
            Error::new(format!("{shown}: the encoding is not UTF-8, so {} cannot read it either", agent.name))
                .hint("save the file as UTF-8")
        })?;
        let is_generated = agent.generates_hook_files();
        let may_be_ours =
            |text: &&str| if is_generated { marker::owner(text) != Owner::User } else { text.contains("adlc") };
        let teardown = text.as_deref().filter(may_be_ours).map(|text| agent.teardown(&shown, site.scope, text));
        let teardown = teardown.transpose()?.filter(|teardown| teardown.text != text);
        Ok(Self { place: path.to_owned(), path: site.resolve(path)?, shown, text, teardown })
    }
}

pub(super) fn has_entries(site: &Site, agent: &Agent) -> bool {
    let has_ours = |path: &PathBuf| match Config::read(site, agent, path) {
        Ok(config) => config.teardown.is_some(),
        // Counting the agent in lets the command report what is wrong with the file.
        Err(_) => text::read(path, &limits::CONFIG_FILE).is_ok_and(|text| {
            text.is_some_and(|text| ["_adlc_", "adlc_marker", "exec adlc hook "].iter().any(|sign| text.contains(sign)))
        }),
    };
    Config::all(site, agent).iter().any(has_ours)
}

pub(super) fn plan(context: Context, catalog: &Catalog, lock: &mut Lock, plan: &mut Plan) -> Result<Table> {
    let Context { state, site, goal } = context;
    let mut table = Table::new(site.scope);
    table.handlers = managed_rows(context, lock, plan);
    table.lifecycle = lifecycle_agents(context, plan);
    table.guarded.clone_from(&goal.guarded);
    table.guarded.retain(|id, _| goal.unmanaged != Unmanaged::Clear || !goal.agents.contains(id));

    let mut configs = Vec::new();
    for agent in context.covered() {
        let needs_hooks = table.serves(&agent.id) || has_entries(site, agent);
        let paths = Config::all(site, agent).into_iter().filter(|_| needs_hooks);
        configs.push((agent, paths.map(|path| Config::read(site, agent, &path)).collect::<Result<Vec<_>>>()?));
    }
    let former_rows = configs.iter().flat_map(|(agent, configs)| {
        let entries = configs.iter().flat_map(|config| &config.teardown).flat_map(|teardown| &teardown.removed);
        entries.filter_map(|entry| former::row(entry, &agent.id))
    });
    let old_rows = state.table.iter().flat_map(|table| table.handlers.clone());
    table.handlers.extend(unmanaged_rows(context, catalog, lock, old_rows.chain(former_rows)));
    if !goal.removes_only {
        scripts::review(context, catalog, &table, plan);
    }

    table.parts = state.table.iter().flat_map(|table| table.parts.clone()).collect();
    table.parts.retain(|id, _| context.covered().all(|agent| agent.id != *id));
    for (agent, _) in &configs {
        let counts = count_parts(context, catalog, &table, agent);
        table.parts.extend((!counts.is_empty()).then(|| (agent.id.clone(), counts)));
    }
    // The table goes first: it must have the Node tool's handlers before their entries are gone.
    if state.table.as_ref() != Some(&table) {
        plan.record(site, &site.root.join(table::FILE), table.agents().next().map(|_| table.to_json()))?;
    }
    for (agent, configs) in configs {
        let entries = entry::all(agent, &table)?;
        let current = agent.hook_files(site).into_iter().filter(|_| goal.removes_only);
        plan.prune.extend(current.filter_map(|path| site.resolve(path.parent()?).ok()));
        for config in configs {
            let is_its = |entry: &&HookEntry| agent.hook_file(site, entry.event).as_ref() == Some(&config.place);
            let own: Vec<HookEntry> = entries.iter().filter(is_its).cloned().collect();
            if own.is_empty() {
                let was_empty = lock.empty_files.remove(&config.shown);
                unwire(context, agent, config, was_empty, plan)?;
            } else {
                let text = config.text.clone().unwrap_or_default();
                let request = merge_request(site.scope, text, own, table.lifecycle.contains_key(&agent.id));
                wire(context, agent, config, &request, lock, plan)?;
            }
        }
        if entries.is_empty() {
            agent.hook_files(site).iter().for_each(|path| _ = lock.empty_files.remove(&site.show(path)));
        }
    }

    let still_calls_node = |agent: &Agent| {
        let mut texts =
            Config::all(site, agent).into_iter().filter_map(|path| text::read(&path, &limits::CONFIG_FILE).ok()?);
        !goal.agents.contains(&agent.id) && texts.any(|text| text.contains("dispatcher.mjs"))
    };
    if former::has_dispatcher(site) && !state.registry.agents.iter().any(still_calls_node) {
        former::remove_dispatcher(site, plan)?;
    }
    Ok(table)
}

fn managed_rows(context: Context, lock: &Lock, plan: &mut Plan) -> Vec<Row> {
    let Context { state, site, goal } = context;
    let mut rows = Vec::new();
    let mut undeliverable: BTreeMap<Vec<Event>, Vec<&str>> = BTreeMap::new();
    let mut missed: BTreeMap<&str, BTreeSet<Event>> = BTreeMap::new();
    for (name, source) in goal.manifest.sources.iter().filter(|(_, source)| source.has_events()) {
        let Some(locked) = lock.sources.get(name) else { continue };
        for handler in locked.events.iter().chain(locked.plugin.iter().flat_map(|plugin| &plugin.hooks)) {
            let (folder, wanted_by) = match handler.command {
                Some(_) => (Some(plugins::folder(name)), source.agents.iter().map(String::as_str).collect()),
                None => (None, source.agents_for(&handler.skill)),
            };
            let mut agents = Vec::new();
            for id in wanted_by.into_iter().filter(|id| !context.is_skills_only(id)) {
                let can_deliver = match state.registry.get(id) {
                    Some(agent) => agent.event(handler.event).is_some() && !Config::all(site, agent).is_empty(),
                    // With its adapter missing here, the agent keeps what a teammate's gave it.
                    None => state.table.iter().flat_map(|table| table.rows_for(id)).any(|row| row.handler == *handler),
                };
                if can_deliver {
                    agents.push(id.to_owned());
                } else if goal.fetched.contains_key(name) && state.registry.get(id).is_some() {
                    missed.entry(id).or_default().insert(handler.event);
                }
            }
            agents.sort();
            rows.extend((!agents.is_empty()).then(|| Row { handler: handler.clone(), folder, agents }));
        }
    }
    for (id, events) in missed {
        undeliverable.entry(events.into_iter().collect()).or_default().push(id);
    }
    for (events, agents) in undeliverable {
        let events: Vec<&str> = events.iter().map(|event| event.as_str()).collect();
        plan.warnings.push(format!("adlc has no way to hook {} on {}", events.join(", "), agents.join(", ")));
    }
    rows
}

fn lifecycle_agents(context: Context, plan: &mut Plan) -> BTreeMap<String, Vec<String>> {
    let Context { state, site, goal } = context;
    let mut served = BTreeMap::new();
    let mut unguarded = Vec::new();
    let sources = goal.manifest.sources.values().filter(|source| source.is_lifecycle() && source.has_events());
    for id in sources
        .flat_map(|source| &source.agents)
        .filter(|id| site.scope == Scope::Project && !context.is_skills_only(id))
    {
        let Some(agent) = state.registry.get(id) else {
            served.extend(state.table.iter().filter_map(|table| Some((id.clone(), table.lifecycle.get(id)?.clone()))));
            continue;
        };
        if agent.has_only_user_hooks() || !agent.hook_files(site).is_empty() {
            served.insert(id.clone(), agent.guard_files(site));
        }
        if !agent.has(Feature::Guard) {
            unguarded.push(id.as_str());
        }
    }
    if !unguarded.is_empty() && goal.fetched.contains_key(crate::prompts::NAME) {
        plan.warnings.push(format!("{} cannot be guarded: {NO_GUARD}", unguarded.join(", ")));
    }
    served
}

/// The handlers that no source accounts for, and that stay.
fn unmanaged_rows(context: Context, catalog: &Catalog, lock: &Lock, found: impl Iterator<Item = Row>) -> Vec<Row> {
    let Context { site, goal, .. } = context;
    let mut rows: Vec<Row> = Vec::new();
    for mut row in found {
        let skill = &row.handler.skill;
        let is_wanted = |source: &str| goal.manifest.sources.contains_key(source);
        let is_managed = match row.handler.command {
            Some(_) => goal.sources.contains(skill) || lock.sources.contains_key(skill) && is_wanted(skill),
            None => catalog.decides(skill) || lock.source_of(skill).is_some_and(is_wanted),
        };
        let is_gone =
            goal.unmanaged == Unmanaged::Generate && !row.skill_folder(&site.root).is_ok_and(|folder| folder.is_dir());
        let is_cleared = |id: &String| goal.unmanaged == Unmanaged::Clear && goal.agents.contains(id);
        row.agents.retain(|id| !is_cleared(id) && !context.is_skills_only(id));
        if is_managed || is_gone || row.agents.is_empty() {
            continue;
        }
        match rows.iter_mut().find(|other| other.handler == row.handler && other.folder == row.folder) {
            Some(same) => {
                same.agents = BTreeSet::from_iter(same.agents.drain(..).chain(row.agents)).into_iter().collect()
            }
            None => rows.push(row),
        }
    }
    rows
}

/// The events for which the agent needs more than one entry to pass all the context on.
fn count_parts(
    Context { site, .. }: Context,
    catalog: &Catalog,
    table: &Table,
    agent: &Agent,
) -> BTreeMap<Event, usize> {
    let action = |row: &Row| {
        let folder = row.skill_folder(&site.root).ok()?;
        match catalog.skills.get(&row.handler.skill) {
            _ if row.handler.command.is_some() => Action::of_plugin(&row.handler, &folder),
            Some(installed) => Action::of(&row.handler, &installed.file, &folder, installed.incoming.as_deref()).0,
            None => Action::of(&row.handler, &SkillFile::read(&folder).ok()?, &folder, None).0,
        }
    };
    let supports = agent.hooks.iter().flat_map(|hooks| &hooks.events).filter(|support| support.limit_per_entry);
    let counts = supports.map(|support| {
        let actions = table.rows_for(&agent.id).filter(|row| row.handler.event == support.event).filter_map(action);
        (support.event, parts::divide(actions.collect(), support, table.lifecycle.contains_key(&agent.id)).len())
    });
    counts.filter(|(_, count)| *count > 1).collect()
}

fn wire(
    context: Context,
    agent: &Agent,
    config: Config,
    request: &MergeRequest,
    lock: &mut Lock,
    plan: &mut Plan,
) -> Result<()> {
    let Context { site, goal, .. } = context;
    let Config { place, path, shown, text, teardown } = config;
    let events: BTreeSet<Event> = request.entries.iter().map(|entry| entry.event).collect();
    let is_generated = agent.generates_hook_files();
    let merged = agent.merge_hooks(&shown, request)?;
    plan.warnings.extend(merged.warnings.iter().map(|warning| format!("{shown}: {warning}")));

    let mut is_wired = true;
    if is_generated {
        let existing = Existing::at(&path)?;
        is_wired = plan.generated(site, path, existing, Some(merged.text), goal.force && !goal.removes_only);
    } else if text.as_ref() != Some(&merged.text) {
        let undone = agent.teardown(&shown, site.scope, &merged.text)?;
        if let (Some(text), None, None) = (&text, teardown, undone.text) {
            lock.empty_files.insert(shown.clone(), text.clone());
        }
        plan.push(path, text.map_or(Before::Nothing, |text| Before::File(text.into())), Change::Write(merged.text));
    }
    if let Some(library) =
        agent.library.as_ref().filter(|path| registry::library_for_hook(&agent.id).as_ref() != Some(path))
    {
        plan.warnings
            .push(format!("hooks will not load {0} until you run `adlc adapters install {0}`", library.display()));
    }
    if is_wired {
        let outcome = plan.outcome(&agent.id);
        outcome.events = outcome.events.iter().copied().chain(events).collect::<BTreeSet<_>>().into_iter().collect();
        // Where each event has a file, their folder stands for them.
        let folder = place.parent().filter(|_| agent.hook_files(site).len() > 1);
        outcome.hook_file = Some(folder.map_or(shown, |folder| site.show(folder)));
    }
    Ok(())
}

pub fn merge_request(scope: Scope, text: String, entries: Vec<HookEntry>, has_lifecycle: bool) -> MergeRequest {
    let mut request = MergeRequest::default();
    request.has_lifecycle = has_lifecycle;
    request.tools = has_lifecycle.then(crate::prompts::tools::definitions).unwrap_or_default();
    (request.scope, request.text, request.entries) = (scope, text, entries);
    request.marker = Marker { source: "adlc-events".into(), ..Marker::default() }.to_string();
    request.install_folders = entry::INSTALL_FOLDERS.map(String::from).into();
    request.missing_notice = entry::MISSING_NOTICE.into();
    request
}

/// `was_empty` is what the file held before our entries, if that was nothing of substance.
fn unwire(
    Context { site, goal, .. }: Context,
    agent: &Agent,
    config: Config,
    was_empty: Option<String>,
    plan: &mut Plan,
) -> Result<()> {
    let (Some(text), Some(teardown)) = (config.text, config.teardown) else { return Ok(()) };
    if agent.generates_hook_files() {
        let existing = Existing::at(&config.path)?;
        plan.generated(site, config.path, existing, None, goal.force);
    } else {
        plan.push(
            config.path,
            Before::File(text.into()),
            teardown.text.or(was_empty).map_or(Change::Remove, Change::Write),
        );
    }
    Ok(())
}
