//! Brings one agent's list of MCP servers to hold our entries, and keeps the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use adlc_adapter_api::ServerEdit;
use adlc_agents::Agent;
use adlc_base::{Result, text};
use adlc_bundle::Kind;
use serde_json::Value;

use crate::goal::Context;
use crate::plan::Plan;
use crate::records::lock::PlacedServers;
use crate::slots::{Found, Reason};

/// One server's entry in one file.
pub struct Entry {
    pub value: Value,
    pub agents: BTreeSet<String>,
}

fn digest(entry: &Value) -> String {
    let mut sorted = entry.clone();
    sorted.sort_all_objects();
    text::sha256(sorted.to_string())[..16].into()
}

/// Makes the file at `path` hold exactly these entries of ours, and returns the names of those that are written.
pub fn settle(
    context: Context,
    agent: &Agent,
    path: &Path,
    wanted: BTreeMap<String, Entry>,
    plan: &mut Plan,
) -> Result<Vec<String>> {
    let Context {
        state,
        workspace,
        goal,
    } = context;
    let shown = workspace.show(path);
    let edit = |text: &str, changes: BTreeMap<String, Option<Value>>, keeps_list| {
        let mut edit = ServerEdit::default();
        (edit.text, edit.changes, edit.keeps_list) = (text.into(), changes, keeps_list);
        agent.edit_servers(&shown, &edit)
    };
    let text = plan.text_of(workspace, path)?;
    let present = edit(&text, BTreeMap::new(), false)?
        .entries
        .unwrap_or_default();
    let claims: Vec<&PlacedServers> = state
        .claims()
        .filter_map(|lock| lock.servers.get(&shown))
        .collect();
    let mut placed = PlacedServers {
        keeps_list: claims.iter().any(|claim| claim.keeps_list),
        ..PlacedServers::default()
    };
    if claims.is_empty() {
        // A list that only adlc's own server has made is none of the user's.
        let bare = if agent.mcp.is_some() {
            agent.register_server(&shown, &text, false)?.text
        } else {
            Some(text)
        };
        placed.keeps_list = edit(&bare.unwrap_or_default(), BTreeMap::new(), false)?
            .entries
            .is_some();
    }

    let mut changes = BTreeMap::new();
    let claimed = claims.iter().flat_map(|claim| claim.entries.keys());
    for name in wanted.keys().chain(claimed).collect::<BTreeSet<_>>() {
        let (entry, now) = (wanted.get(name), present.get(name).map(digest));
        let ours: Vec<&String> = claims
            .iter()
            .filter_map(|claim| claim.entries.get(name))
            .collect();
        let new = entry.map(|entry| digest(&entry.value));
        let found = match &now {
            None => Found::Absent,
            Some(_) if now == new => Found::AsWanted,
            Some(now) if ours.contains(&now) => Found::Ours,
            Some(_) if ours.is_empty() => Found::Users(Reason::Unmanaged),
            Some(_) => Found::Users(Reason::Edited),
        };
        let part = format!("{shown} (server {name})");
        let changes_it = !(goal.removes_only && entry.is_some())
            && plan.may_change(part, found, entry.is_some(), goal.force);
        if changes_it {
            changes.insert(name.clone(), entry.map(|entry| entry.value.clone()));
        }
        let Some(entry) = entry else { continue };
        // An entry of the user's that is just like ours stays the user's.
        let recorded = if changes_it || found == Found::AsWanted && !ours.is_empty() {
            new
        } else {
            ours.first().map(ToString::to_string)
        };
        if let Some(digest) = recorded {
            placed.entries.insert(name.clone(), digest);
            placed.agents.extend(entry.agents.clone());
        }
        for id in &entry.agents {
            if found == Found::Users(Reason::Unmanaged) && !changes_it {
                plan.denies(id, Kind::Server, name, "a server of yours has its name");
            } else if goal.agents.contains(id) {
                plan.gives(id, Kind::Server, name, path.into());
                let outcome = plan.outcome(id);
                outcome.servers.push(name.clone());
                outcome.servers_file = Some(shown.clone());
            }
        }
    }

    let mut removals: BTreeMap<String, Option<Value>> = placed
        .entries
        .keys()
        .map(|name| (name.clone(), None))
        .collect();
    removals.extend(changes.keys().map(|name| (name.clone(), None)));
    plan.settle_entries(
        workspace,
        path,
        !placed.entries.is_empty(),
        |text, is_wanted| {
            let changes = if is_wanted { &changes } else { &removals };
            Ok(edit(text, changes.clone(), placed.keeps_list)?
                .text
                .filter(|new| !new.is_empty() || !is_wanted))
        },
    )?;
    if placed.entries.is_empty() {
        plan.sweep(goal, workspace.resolve(path)?.parent().unwrap_or(path));
        plan.lock.servers.remove(&shown);
    } else {
        plan.lock.servers.insert(shown.clone(), placed);
    }
    Ok(changes
        .into_iter()
        .filter(|(_, entry)| entry.is_some())
        .map(|(name, _)| name)
        .collect())
}
