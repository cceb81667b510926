//! Registers `adlc mcp` with the agents that get an embedded source's tools, and takes it out for the rest.

use std::collections::BTreeMap;
use std::path::PathBuf;

use adlc_agents::Agent;
use adlc_base::Result;
use adlc_hooks::Table;

use crate::goal::Context;
use crate::plan::Plan;

pub fn plan(context: Context, table: &Table, plan: &mut Plan) -> Result<()> {
    let Context {
        state, workspace, ..
    } = context;
    let file_of = |agent: &Agent| workspace.locate(&agent.mcp.as_ref()?.file, agent);
    let is_concerned = |agent: &&Agent| {
        let mut sources = state.claims().flat_map(|lock| lock.sources.values());
        state
            .table
            .iter()
            .chain([table])
            .any(|table| table.builtin.contains_key(&agent.id))
            || sources.any(|source| source.is_embedded() && source.agents.contains(&agent.id))
    };
    let agents = context.covered().filter(is_concerned);
    let files: BTreeMap<PathBuf, &Agent> = agents
        .filter_map(|agent| Some((file_of(agent)?, agent)))
        .collect();

    for (path, agent) in files {
        let shown = workspace.show(&path);
        let mut is_wanted = false;
        let served = table.builtin.keys().filter_map(|id| state.registry.get(id));
        for reader in served.filter(|reader| file_of(reader).as_ref() == Some(&path)) {
            is_wanted = true;
            let hides = reader.mcp.iter().flat_map(|mcp| &mcp.hides);
            for hidden in hides.filter_map(|place| workspace.locate(place, reader)) {
                if hidden.exists() && !path.exists() {
                    let hidden = workspace.show(&hidden);
                    plan.warnings.push(format!(
                        "{hidden} is not read once {shown} is there: move its servers into that"
                    ));
                }
            }
        }
        let mut warnings = Vec::new();
        plan.settle_entries(workspace, &path, is_wanted, |text, is_wanted| {
            let registered = agent.register_server(&shown, text, is_wanted)?;
            warnings.extend(registered.warnings);
            Ok(registered.text)
        })?;
        plan.warnings
            .extend(warnings.iter().map(|warning| format!("{shown}: {warning}")));
    }
    Ok(())
}
