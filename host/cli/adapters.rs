//! `adlc adapters`: the code behind the agents.

use serde_json::json;

use super::Verdict;
use crate::error::Result;
use crate::registry::{Registry, contract};
use crate::ui;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List every adapter
    List {
        /// Report in JSON
        #[arg(long)]
        json: bool,
    },
    /// Run the contract suite on an adapter; exit 2 if a rule fails
    Check { id: String },
}

pub fn run(command: Command) -> Result<Verdict> {
    let registry = Registry::load()?;
    match command {
        Command::List { json: true } => {
            let adapters =
                registry.agents.iter().map(|agent| json!({"id": agent.id, "version": agent.version, "builtin": true}));
            ui::json(&adapters.collect::<Vec<_>>());
        }
        Command::List { json: false } => {
            let rows = registry.agents.iter().map(|agent| [agent.id.clone(), agent.version.clone(), "built-in".into()]);
            ui::table(&[["ID", "VERSION", "FROM"].map(String::from)].into_iter().chain(rows).collect::<Vec<_>>());
        }
        Command::Check { id } => {
            let results = contract::check(registry.require(&id)?);
            for (rule, result) in &results {
                ui::say(
                    result.as_ref().map_or_else(|cause| format!("FAIL  {rule}: {cause}"), |()| format!("ok    {rule}")),
                );
            }
            if results.iter().any(|(_, result)| result.is_err()) {
                return Ok(Verdict::Failed);
            }
        }
    }
    Ok(Verdict::Done)
}
