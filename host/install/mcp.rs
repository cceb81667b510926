//! Registers `adlc mcp` with the agents that run the lifecycle, and takes it out for those that have left.

use std::collections::BTreeMap;
use std::path::PathBuf;

use adlc_adapter_api::ServerRequest;

use super::Context;
use super::lock::Lock;
use super::plan::Plan;
use crate::error::Result;
use crate::hook::table::Table;
use crate::registry::{Agent, contract};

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
        let edit = |text: &str, is_wanted| {
            let mut request = ServerRequest::default();
            (request.text, request.is_wanted) = (text.into(), is_wanted);
            Ok::<_, crate::error::Error>(
                agent.adapter.register_server(&request).map_err(|error| agent.failed_on(&shown, error))?.text,
            )
        };
        plan.amend(site, &path, |old| {
            let new = if old.is_some() || is_wanted { edit(old.unwrap_or_default(), is_wanted)? } else { None };
            match (old, &new) {
                (_, None) => {
                    return Ok(lock
                        .empty_files
                        .remove(&shown)
                        .or(state.lock.empty_files.get(&shown).cloned())
                        .filter(|_| old.is_some()));
                }
                (Some(old), Some(new)) if old != new && is_wanted && edit(new, false)?.is_none() => {
                    lock.empty_files.insert(shown.clone(), old.into());
                }
                _ => {}
            }
            new.iter()
                .filter(|new| Some(new.as_str()) != old)
                .try_for_each(|new| contract::check_syntax(&shown, new))
                .map_err(|error| agent.fault(format_args!("it made {error}")))?;
            Ok(new)
        })?;
    }
    Ok(())
}
