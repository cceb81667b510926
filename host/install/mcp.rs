//! Registers `adlc mcp` with the agents that run the lifecycle, and takes it out for those that have left.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Context;
use super::lock::Lock;
use super::plan::Plan;
use crate::error::Result;
use crate::hook::table::Table;
use crate::registry::Agent;

pub(super) fn plan(context: Context, table: &Table, lock: &mut Lock, plan: &mut Plan) -> Result<()> {
    let Context { state, site, .. } = context;
    let file_of = |agent: &Agent| site.locate(&agent.mcp.as_ref()?.file, agent);
    let was_served = |agent: &&Agent| {
        state.table.iter().chain([table]).any(|table| table.lifecycle.contains_key(&agent.id))
            || state
                .claims()
                .flat_map(|lock| lock.sources.values())
                .any(|source| source.is_lifecycle() && source.agents.contains(&agent.id))
    };
    let files: BTreeMap<PathBuf, &Agent> =
        context.covered().filter(was_served).filter_map(|agent| Some((file_of(agent)?, agent))).collect();

    for (path, agent) in files {
        let users: Vec<&Agent> = table
            .lifecycle
            .keys()
            .filter_map(|id| state.registry.get(id))
            .filter(|user| file_of(user).as_ref() == Some(&path))
            .collect();
        let (shown, is_wanted) = (site.show(&path), !users.is_empty());
        for hidden in users
            .iter()
            .flat_map(|user| user.mcp.iter().flat_map(|mcp| &mcp.hides).filter_map(|place| site.locate(place, user)))
        {
            if hidden.exists() && !path.exists() {
                plan.warnings.push(format!(
                    "{} is not read once {shown} is there: move its servers into that",
                    site.show(&hidden)
                ));
            }
        }
        let mut warnings = Vec::new();
        plan.amend(site, &path, |old| {
            if old.is_none() && !is_wanted {
                return Ok(None);
            }
            let registered = agent.register_server(&shown, old.unwrap_or_default(), is_wanted)?;
            warnings = registered.warnings;
            let Some(new) = registered.text else {
                // The hooks may have left this file just now, and their note of it with them.
                return Ok(lock.empty_files.remove(&shown).or(state.lock.empty_files.get(&shown).cloned()));
            };
            if let Some(old) = old.filter(|old| is_wanted && *old != new)
                && agent.register_server(&shown, &new, false)?.text.is_none()
            {
                lock.empty_files.insert(shown.clone(), old.into());
            }
            Ok(Some(new))
        })?;
        plan.warnings.extend(warnings.iter().map(|warning| format!("{shown}: {warning}")));
    }
    Ok(())
}
