//! Finds out whether an agent's calls are the lifecycle's business.

use std::path::Path;

use adlc_adapter_api::Scope;

use crate::hook::table::Table;
use crate::install::lock::Lock;
use crate::lifecycle::session::Session;
use crate::lifecycle::{Project, ticket};
use crate::prompts;
use crate::registry::Agent;
use crate::site::{LOCK, Site};
use crate::{limits, text};

/// `found` is the agent's table with its folder. Without one the lock answers, so that the loss of
/// a generated file does not lift the rails.
pub fn session(agent: &Agent, start: &Path, found: Option<(&Path, &Table)>, id: Option<&str>) -> Option<Session> {
    let (project, hook_files) = match found {
        Some((_, table)) if !table.lifecycle.contains_key(&agent.id) => return None,
        Some((root, table)) => (Project::around(root)?, table.guard_files()),
        None => {
            let project = Project::around(start).filter(|project| is_locked(project, &agent.id))?;
            let files = agent.guard_files(&Site { scope: Scope::Project, root: project.root.clone() });
            (project, files)
        }
    };
    Some(Session::new(project, id, hook_files))
}

/// Whether a call that cannot be judged must be denied. It asks nothing of the adapter.
pub fn fails_closed(agent: &str, start: &Path) -> bool {
    Project::around(start).filter(ticket::is_enforcing).is_some_and(|project| match Table::read(&project.root) {
        Ok(Some(table)) => table.lifecycle.contains_key(agent),
        _ => is_locked(&project, agent),
    })
}

fn is_locked(project: &Project, agent: &str) -> bool {
    let text = text::read(&project.root.join(LOCK), &limits::CONFIG_FILE).ok().flatten();
    text.is_some_and(|text| match Lock::parse(LOCK, &text) {
        Ok(lock) => lock.sources.values().any(|source| source.is_lifecycle() && source.agents.contains(agent)),
        Err(_) => text.contains(prompts::ADDRESS),
    })
}
