//! The second half of `init` and `remove`, for agents that read hooks only from the user's settings.

use std::collections::BTreeSet;

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{Result, Workspace};
use adlc_install::{Plan, State, user_guard};

use super::options::Writing;
use super::{planning, preview};
use crate::ui;

/// Offers the entries for those of `agents` that need them.
pub fn offer(
    project: &State,
    agents: &[String],
    writing: &Writing,
    libraries: &AdapterArgs,
) -> Result<()> {
    let mut accepted = BTreeSet::new();
    for agent in agents
        .iter()
        .filter_map(|id| project.registry.get(id))
        .filter(|agent| agent.has_only_user_hooks())
    {
        let question = format!(
            "{} reads hooks only from your own settings. Add the guard there? It does nothing outside adlc projects",
            agent.name
        );
        if user_guard::is_installed(agent)
            || writing.yes
            || writing.may_ask() && ui::confirm(&question)?
        {
            accepted.insert(agent.id.clone());
        } else {
            ui::warn(format_args!(
                "{}; `adlc init -a {} -y` adds it",
                user_guard::absence(agent),
                agent.id
            ));
        }
    }
    change(project, accepted, true, writing, libraries)
}

/// Takes the entries out for the agents that `plan` has taken off the lifecycle, unless another project has them.
pub fn withdraw(
    project: &State,
    plan: &Plan,
    writing: &Writing,
    libraries: &AdapterArgs,
) -> Result<()> {
    let has_left = |id: &&String| {
        !plan.builtin_agents.contains(*id)
            && project
                .registry
                .get(id)
                .is_some_and(|agent| agent.has_only_user_hooks())
    };
    let agents = project
        .table
        .iter()
        .flat_map(|table| table.builtin.keys())
        .filter(has_left);
    change(
        project,
        agents.cloned().collect(),
        false,
        writing,
        libraries,
    )
}

fn change(
    project: &State,
    agents: BTreeSet<String>,
    is_wanted: bool,
    writing: &Writing,
    libraries: &AdapterArgs,
) -> Result<()> {
    if agents.is_empty() {
        return Ok(());
    }
    let user = State::open(
        Workspace::user()?,
        Registry::load(libraries)?,
        !writing.dry_run,
    )?;
    let goal = user_guard::goal(&user, &project.workspace.root, agents, is_wanted);
    let before = user.table.as_ref().map(|table| table.guarded.clone());
    if !is_wanted && before.unwrap_or_default() == goal.guarded {
        return Ok(());
    }
    let plan = planning::plan(&user, &goal)?;
    plan.warnings.iter().for_each(ui::warn);
    if !writing.dry_run {
        plan.apply(&user.workspace)?;
    } else if !writing.json {
        preview::print(&user.workspace, &plan);
        return Ok(());
    }
    for step in plan.steps() {
        ui::note(format_args!(
            "In your own settings: {} {}",
            step.verb(),
            user.workspace.show(&step.path)
        ));
    }
    Ok(())
}
