//! Every adapter behind one look-up.

mod agent;
pub mod contract;

pub use agent::Agent;

use adlc_adapters::Builtin;

use crate::error::{self, Error, Result};

pub struct Registry {
    /// Sorted by id.
    pub agents: Vec<Agent>,
}

impl Registry {
    pub fn load() -> Result<Self> {
        let mut agents = inventory::iter::<Builtin>().map(Agent::builtin).collect::<Result<Vec<_>>>()?;
        agents.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Self { agents })
    }

    /// The agent with this id or alias.
    pub fn get(&self, name: &str) -> Option<&Agent> {
        let by_alias = || self.agents.iter().find(|agent| agent.aliases.iter().any(|alias| alias == name));
        self.agents.iter().find(|agent| agent.id == name).or_else(by_alias)
    }

    pub fn require(&self, name: &str) -> Result<&Agent> {
        self.get(name).ok_or_else(|| {
            let nearest = error::nearest(name, self.agents.iter().map(|agent| agent.id.as_str()));
            let hint = nearest.map(|nearest| nearest + " ").unwrap_or_default() + "`adlc agents` lists them all";
            Error::new(format!("unknown agent `{name}`")).hint(hint)
        })
    }
}

/// Loads one agent and no other, for the hook path.
pub fn load_one(id: &str) -> Result<Agent> {
    let builtin = inventory::iter::<Builtin>().find(|builtin| builtin.id == id);
    Agent::builtin(builtin.ok_or_else(|| Error::new(format!("no adapter for the agent `{id}`")))?)
}
