//! Works out the rows of the handler table.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use adlc_adapter_api::{Event, Nesting, Scope};
use adlc_agents::Agent;
use adlc_bundle::{Kind, SkillFile};
use adlc_hooks::nested::{self, Found};
use adlc_hooks::plugin::folders;
use adlc_hooks::{OwnRow, Row, Run, Table, parts};

use crate::catalog::Catalog;
use crate::goal::{Context, Unmanaged};
use crate::plan::Plan;
use crate::records::lock::Lock;
use crate::slots::entry::HookFile;

/// The rows for the handlers that the lock has.
pub fn managed_rows(context: Context, lock: &Lock) -> Vec<Row> {
    let Context {
        state,
        workspace,
        goal,
    } = context;
    let mut rows = Vec::new();
    for (name, source) in goal
        .manifest
        .sources
        .iter()
        .filter(|(_, source)| source.has_events())
    {
        let Some(locked) = lock.source(name) else {
            continue;
        };
        for handler in locked
            .events
            .iter()
            .chain(locked.plugin.iter().flat_map(|plugin| &plugin.hooks))
        {
            let (folder, wanted_by) = match handler.command {
                Some(_) => (
                    Some(folders::kept(name)),
                    source.agents.iter().map(String::as_str).collect(),
                ),
                None => (None, source.agents_for(&handler.skill)),
            };
            let mut agents = Vec::new();
            for id in wanted_by
                .into_iter()
                .filter(|id| !context.is_skills_only(id))
            {
                let Some(agent) = state.registry.get(id) else {
                    // With its adapter missing here, the agent keeps what a teammate's gave it.
                    let mut old_rows = state.table.iter().flat_map(|table| table.rows_for(id));
                    if old_rows.any(|row| row.handler == *handler) {
                        agents.push(id.to_owned());
                    }
                    continue;
                };
                if handler.manner.background && handler.manner.dialect.is_of(agent) {
                    continue;
                }
                if agent.event(handler.event).is_some()
                    && !HookFile::all(workspace, agent).is_empty()
                {
                    agents.push(id.to_owned());
                }
            }
            if !agents.is_empty() {
                agents.sort();
                rows.push(Row {
                    handler: handler.clone(),
                    folder,
                    agents,
                });
            }
        }
    }
    rows
}

/// This user's table: how the handlers of `lock` differ from the `team`'s. A handler runs only where that takes no
/// change to a file of the team's.
pub fn personal(context: Context, team: &Table, lock: &Lock) -> Table {
    let mut personal = Table::new(context.workspace.scope);
    let rows = managed_rows(context, lock);
    personal.hides = team
        .handlers
        .iter()
        .filter(|row| !rows.contains(row))
        .cloned()
        .collect();
    for mut row in rows.into_iter().filter(|row| !team.handlers.contains(row)) {
        let event = row.handler.event;
        row.agents.retain(|id| {
            context.state.registry.get(id).is_some_and(|agent| {
                let carrier = agent.event(event).and_then(|support| support.carrier);
                let needed = BTreeSet::from_iter(carrier.into_iter().chain([event]));
                agent.personal_hook_file(context.workspace).is_some()
                    || needed.is_subset(&team.events(agent))
            })
        });
        if !row.agents.is_empty() {
            personal.handlers.push(row);
        }
    }
    personal.set_version();
    personal
}

/// The tables of the projects around this one, if this one has the agent.
pub fn around(context: Context, agent: &Agent) -> Vec<Found> {
    let mut shared = context
        .goal
        .manifest
        .sources
        .values()
        .filter(|source| !source.is_personal);
    if context.is_skills_only(&agent.id) || !shared.any(|source| source.agents.contains(&agent.id))
    {
        return Vec::new();
    }
    nested::around(context.workspace, agent)
}

/// The rows for the hooks that the lock has for their own agents alone.
pub fn own_rows(context: Context, lock: &Lock) -> Vec<OwnRow> {
    let mut rows = Vec::new();
    for (name, source) in context
        .goal
        .manifest
        .sources
        .iter()
        .filter(|(_, source)| source.has_events())
    {
        let plugin = lock.source(name).and_then(|locked| locked.plugin.as_ref());
        for hook in plugin.iter().flat_map(|plugin| &plugin.own_hooks) {
            let mut agents = context.agents(&source.agents);
            agents.retain(|agent| {
                hook.dialect.is_of(agent) && agent.hook_files(context.workspace).len() == 1
            });
            if !agents.is_empty() {
                let agents = agents.iter().map(|agent| agent.id.clone()).collect();
                rows.push(OwnRow {
                    source: name.clone(),
                    hook: hook.clone(),
                    agents,
                });
            }
        }
    }
    rows
}

/// The agents that get an embedded source's hook, each with the files that could switch it off.
pub fn builtin_agents(context: Context) -> BTreeMap<String, Vec<String>> {
    let Context {
        state,
        workspace,
        goal,
    } = context;
    let mut served = BTreeMap::new();
    let sources = goal.manifest.sources.values();
    let sources = sources.filter(|source| source.embedded().is_some() && source.has_events());
    for id in sources.flat_map(|source| &source.agents) {
        let files = match state.registry.get(id) {
            _ if workspace.scope == Scope::User || context.is_skills_only(id) => None,
            Some(agent)
                if agent.hook_files(workspace).is_empty() && !agent.has_only_user_hooks() =>
            {
                None
            }
            Some(agent) => Some(agent.guard_files(workspace)),
            None => state
                .table
                .as_ref()
                .and_then(|table| table.builtin.get(id).cloned()),
        };
        served.extend(files.map(|files| (id.clone(), files)));
    }
    served
}

/// Those of the `found` rows that no source accounts for, and that stay.
pub fn unmanaged_rows(
    context: Context,
    catalog: &Catalog,
    lock: &Lock,
    found: Vec<Row>,
) -> Vec<Row> {
    let Context {
        workspace, goal, ..
    } = context;
    let decided = catalog.decided(Kind::Skill);
    let mut rows: Vec<Row> = Vec::new();
    for mut row in found {
        let name = row.handler.skill.as_str();
        let is_managed = match row.handler.command {
            Some(_) => {
                goal.sources.contains(name)
                    || lock.sources.contains_key(name) && context.is_wanted(Some(name))
            }
            None => {
                decided.contains(name) || context.is_wanted(lock.source_of(&[Kind::Skill], name))
            }
        };
        let is_gone = goal.unmanaged == Unmanaged::Generate
            && !row
                .skill_folder(&workspace.root)
                .is_ok_and(|folder| folder.is_dir());
        let is_cleared =
            |id: &String| goal.unmanaged == Unmanaged::Clear && goal.agents.contains(id);
        row.agents
            .retain(|id| !is_cleared(id) && !context.is_skills_only(id));
        if is_managed || is_gone || row.agents.is_empty() {
            continue;
        }
        match rows
            .iter_mut()
            .find(|other| other.handler == row.handler && other.folder == row.folder)
        {
            Some(same) => {
                same.agents.extend(row.agents);
                same.agents.sort();
                same.agents.dedup();
            }
            None => rows.push(row),
        }
    }
    rows
}

/// The events for which the agent needs more than one entry to pass all the context on.
pub fn count_parts(
    context: Context,
    catalog: &Catalog,
    plan: &Plan,
    table: &Table,
    agent: &Agent,
) -> BTreeMap<Event, usize> {
    let own_root = &context.workspace.root;
    let run = |(root, row): (&PathBuf, &Row)| {
        let Row { handler, .. } = row;
        let folder = row.skill_folder(root).ok()?;
        let incoming = plan.incoming.get(&handler.skill).map(Arc::as_ref);
        match catalog.skill(&handler.skill).filter(|_| root == own_root) {
            _ if handler.command.is_some() => Run::of_plugin(handler, &folder),
            Some(installed) => Run::of(handler, &installed.file, &folder, incoming).0,
            None => Run::of(handler, &SkillFile::read(&folder).ok()?, &folder, None).0,
        }
    };
    let mut around = around(context, agent);
    around.retain(|_| table.serves(&agent.id) && agent.nesting() != Nesting::Apart);
    let outer = around.iter().rev().map(|found| (&found.root, &found.table));
    let tables: Vec<_> = outer.chain([(own_root, table)]).collect();
    let mut counts = BTreeMap::new();
    for support in agent
        .hooks
        .iter()
        .flat_map(|hooks| &hooks.events)
        .filter(|support| support.limit_per_entry)
    {
        let rows = tables
            .iter()
            .flat_map(|(root, table)| table.rows_for(&agent.id).map(move |row| (*root, row)));
        let rows = rows.filter(|(_, row)| row.handler.event == support.event);
        let has_builtin = tables
            .iter()
            .any(|(_, table)| table.builtin.contains_key(&agent.id));
        let shares = parts::divide(rows.filter_map(run).collect(), support, has_builtin);
        if shares.len() > 1 {
            counts.insert(support.event, shares.len());
        }
    }
    counts
}
