//! `adlc mcp list`: each server, where it is from and which agents have it.

use std::collections::{BTreeMap, BTreeSet};

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{MANIFEST, Result, Workspace, text};
use adlc_install::State;
use adlc_install::kinds::server::{self, Wanted};
use serde::Serialize;
use serde_json::json;

use crate::cli::offer::summary;
use crate::cli::verdict::Verdict;
use crate::ui::{self, sayln};

#[derive(clap::Args)]
pub struct Args {
    /// Use your own folders instead of the project's
    #[arg(short, long)]
    global: bool,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    name: String,
    /// With none, it is the manifest's own.
    source: Option<String>,
    runs: String,
    /// The variables that each user must set.
    variables: BTreeSet<String>,
    agents: Vec<String>,
    /// The agents that should have it and do not, each with the reason.
    left_out: BTreeMap<String, String>,
}

pub fn run(args: &Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let state = State::open(
        Workspace::find(args.global)?,
        Registry::load(libraries)?,
        false,
    )?;
    let rows = rows(&state)?;
    if args.json {
        ui::json(&json!({"servers": rows}));
    } else if rows.is_empty() {
        sayln!(
            "No servers are here. Start with `adlc mcp add{} NAME -- COMMAND`.",
            state.workspace.flag()
        );
    } else {
        let cells = |row: &Row| {
            [
                row.name.clone(),
                row.source.clone().unwrap_or(MANIFEST.into()),
                text::list(&row.agents),
                summary(&row.runs),
            ]
        };
        ui::listing(["SERVER", "FROM", "AGENTS", "RUNS"], rows.iter().map(cells));
        for Row { name, left_out, .. } in &rows {
            for (agent, reason) in left_out {
                sayln!("{name} is not on {agent}: {reason}");
            }
        }
    }
    Ok(Verdict::Done)
}

fn rows(state: &State) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (name, wanted) in server::wanted(&state.manifest, &state.lock) {
        let (mut agents, mut left_out) = (Vec::new(), BTreeMap::new());
        for id in &wanted.agents {
            match absence(state, &name, &wanted, id)? {
                Some(reason) => _ = left_out.insert(id.clone(), reason),
                None => agents.push(id.clone()),
            }
        }
        if wanted.source.is_none() || !wanted.agents.is_empty() {
            let variables = wanted
                .server
                .variables()
                .into_iter()
                .map(String::from)
                .collect();
            rows.push(Row {
                name,
                runs: wanted.server.summary(),
                variables,
                source: wanted.source,
                agents,
                left_out,
            });
        }
    }
    Ok(rows)
}

/// Why the lock has no entry of this server for the agent, if it has none.
fn absence(state: &State, name: &str, wanted: &Wanted, id: &String) -> Result<Option<String>> {
    let Some(agent) = state.registry.get(id) else {
        return Ok(Some("it has no adapter".into()));
    };
    let mut files = agent.servers.iter().flat_map(|servers| &servers.files);
    if files.all(|file| state.workspace.locate(file, agent).is_none()) {
        return Ok(Some(agent.lacks("server")));
    }
    if let Err(reason) = wanted.entry(agent, state.workspace.scope)? {
        return Ok(Some(reason));
    }
    let is_placed = state
        .lock
        .servers
        .values()
        .any(|placed| placed.agents.contains(id) && placed.entries.contains_key(name));
    Ok((!is_placed).then(|| {
        format!(
            "a server of yours has its name, or `adlc sync{}` is due",
            state.workspace.flag()
        )
    }))
}
