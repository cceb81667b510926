//! Gives each agent a file for each subagent, and clears away the rest of ours.

use std::collections::BTreeMap;

use adlc_adapter_api::{File, SubagentRequest};
use adlc_agents::Agent;
use adlc_base::{Marker, Result};
use adlc_bundle::{Kind, Prompt};

use crate::catalog::{Catalog, Installed};
use crate::goal::{Context, Unmanaged};
use crate::plan::Plan;
use crate::slots::file::{self, Existing};

pub fn plan(context: Context, catalog: &Catalog, plan: &mut Plan) -> Result<()> {
    let Context {
        workspace, goal, ..
    } = context;
    let decided = catalog.decided(Kind::Subagent);
    let clears = goal.unmanaged == Unmanaged::Clear;
    // What each file should hold, or `None` if it should go.
    let mut files = BTreeMap::new();
    for agent in context.covered() {
        let mut wanted = catalog
            .of(Kind::Subagent)
            .filter(|(_, subagent)| subagent.is_for(context, agent));
        let Some(folder) = agent
            .subagents
            .as_ref()
            .and_then(|place| workspace.locate(place, agent))
        else {
            if wanted.next().is_some() && !goal.fetched.is_empty() {
                plan.dropped.push(format!(
                    "the subagents on {}, as adlc knows no place for them there",
                    agent.id
                ));
            }
            continue;
        };
        if decided.is_empty() && !(clears && folder.is_dir()) {
            continue;
        }
        let folder = workspace.resolve(&folder)?;
        for (file, existing) in file::list(&folder)? {
            if let Some(Marker {
                skill: Some(name), ..
            }) = existing.owner.marker()
                && (clears || decided.contains(name.as_str()))
            {
                files.insert(folder.join(file), None);
            }
        }
        for (name, subagent) in wanted {
            let file = render(name, subagent, agent)?;
            files.insert(folder.join(file.name), Some(file.text));
            let outcome = plan.outcome(&agent.id);
            outcome.subagents.push(name.clone());
            outcome.subagents_folder = Some(workspace.show(&folder));
        }
    }
    for (path, wanted) in files {
        plan.settle_file(context, path.clone(), Existing::at(&path)?, wanted);
    }
    Ok(())
}

fn render(name: &str, subagent: &Installed, agent: &Agent) -> Result<File> {
    let mut request = SubagentRequest::default();
    request.name = name.into();
    request.description.clone_from(&subagent.file.description);
    request.prompt.clone_from(&subagent.file.body);
    request.tools = subagent.prompt.as_ref().and_then(Prompt::tools);
    request.marker = Marker::of(&subagent.address, Some(name)).to_string();
    agent.subagent(&request)
}
