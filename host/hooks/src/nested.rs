//! The tables of the projects around a folder, and what an agent's config there must hold to reach them all.

use std::path::{Path, PathBuf};

use adlc_adapter_api::{HookEntry, NativeHook, Nesting, Scope};
use adlc_agents::Agent;
use adlc_base::{Result, Workspace, paths};

use crate::table::Table;

/// A table that serves the calling agent, and the folder that it is for.
pub struct Found {
    pub root: PathBuf,
    pub table: Table,
    /// All of it is this user's own, so it says nothing about the guard.
    pub is_personal: bool,
}

impl Found {
    /// The table in `root`, with this user's own handlers.
    pub fn at(root: &Path, scope: Scope, agent: &Agent) -> Result<Option<Self>> {
        let serves = |table: &Table| table.scope == scope && table.serves(&agent.id);
        let shared = Table::read(root)?.filter(serves);
        let is_personal = shared.is_none();
        let mut table = shared.unwrap_or_else(|| Table::new(scope));
        if scope == Scope::Project
            && let Some(personal) = Table::read_personal(root)?
        {
            table.join(&personal);
        }
        Ok((!is_personal || serves(&table)).then(|| Self {
            root: root.into(),
            table,
            is_personal,
        }))
    }

    /// Those that a call from `start` is for, from the nearest outwards. Outside a repository a folder above may
    /// be anybody's, so there it is the nearest alone.
    pub fn all(start: &Path, agent: &Agent) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for folder in paths::upwards(start) {
            if !all.is_empty()
                && (agent.nesting() == Nesting::Apart || paths::work_tree(folder).is_none())
            {
                break;
            }
            all.extend(Self::at(folder, Scope::Project, agent)?);
        }
        Ok(all)
    }
}

/// The team's tables that serve the agent in the projects around this one, from the nearest outwards.
pub fn around(workspace: &Workspace, agent: &Agent) -> Vec<Found> {
    let mut all = Vec::new();
    for root in paths::upwards(&workspace.root).skip(1) {
        if workspace.scope == Scope::Project
            && paths::work_tree(root).is_some()
            && let Ok(Some(table)) = Table::read(root)
            && table.scope == Scope::Project
            && table.serves(&agent.id)
        {
            all.push(Found {
                root: root.into(),
                table,
                is_personal: false,
            });
        }
    }
    all
}

/// What one agent's hook config must hold.
#[derive(Default)]
pub struct Wiring {
    pub entries: Vec<HookEntry>,
    pub native: Vec<NativeHook>,
    pub has_builtin: bool,
}

impl Wiring {
    /// For a workspace with this table, and these `around` it.
    pub fn of(table: &Table, around: &[Found], agent: &Agent) -> Result<Self> {
        let mut wiring = Self {
            entries: table.entries(agent)?,
            native: table.native(agent)?,
            has_builtin: table.builtin.contains_key(&agent.id),
        };
        for Found { table, .. } in around {
            let outer = Self::of(table, &[], agent)?;
            match agent.nesting() {
                Nesting::Outer | Nesting::Apart => {}
                Nesting::Both => wiring.entries.retain(|entry| {
                    outer
                        .entries
                        .iter()
                        .all(|other| other.arguments != entry.arguments)
                }),
                _ => {
                    wiring.entries.retain(|entry| {
                        outer
                            .entries
                            .iter()
                            .all(|other| other.arguments != entry.arguments)
                    });
                    wiring.entries.extend(outer.entries);
                    wiring
                        .entries
                        .sort_by(|a, b| (a.event, &a.arguments).cmp(&(b.event, &b.arguments)));
                    wiring.native.retain(|hook| !outer.native.contains(hook));
                    wiring.native.extend(outer.native);
                    wiring.has_builtin |= outer.has_builtin;
                }
            }
        }
        Ok(wiring)
    }
}
