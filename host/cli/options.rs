//! The flags that several commands share.

use std::collections::BTreeSet;

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{Error, Result, Workspace, paths};
use adlc_install::{Source, State};
use adlc_lifecycle::{Access, Line};

/// Which agents, and whose folders.
#[derive(clap::Args)]
pub struct Target {
    /// The agents to cover, or '*' for all [default: those in use]
    #[arg(short, long = "agent", value_name = "AGENT", num_args = 1.., value_delimiter = ',')]
    pub agents: Vec<String>,
    /// Use your own folders instead of the project's
    #[arg(short, long)]
    pub global: bool,
    /// The commands folder, which the agent `generic` needs
    #[arg(long, value_name = "DIR")]
    pub commands_dir: Option<String>,
}

#[derive(clap::Args)]
pub struct Writing {
    /// Ask no questions
    #[arg(short, long)]
    pub yes: bool,
    /// Print the plan with diffs, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Overwrite or delete what was edited or written by hand
    #[arg(long)]
    pub force: bool,
    /// Report in JSON
    #[arg(long)]
    pub json: bool,
}

impl Writing {
    pub fn may_ask(&self) -> bool {
        !self.yes && !self.json && crate::ui::is_interactive()
    }
}

impl Target {
    /// `writing` is `None` for a command that only reads.
    pub fn open(&self, libraries: &AdapterArgs, writing: Option<&Writing>) -> Result<State> {
        State::open(
            Workspace::find(self.global)?,
            Registry::load(libraries)?,
            writing.is_some_and(|writing| !writing.dry_run),
        )
    }

    /// The same, but with `is_here` the current folder is the project, whatever lies around it.
    pub fn open_at(
        &self,
        is_here: bool,
        libraries: &AdapterArgs,
        writing: Option<&Writing>,
    ) -> Result<State> {
        if !is_here || self.global {
            return self.open(libraries, writing);
        }
        State::open(
            Workspace::this_folder()?,
            Registry::load(libraries)?,
            writing.is_some_and(|writing| !writing.dry_run),
        )
    }

    /// `-a` takes a list, so in `-a AGENT NAME` it also takes the name. Gives such names back.
    pub fn take_trailing_names(&mut self, registry: &Registry) -> Vec<String> {
        let last_agent = self
            .agents
            .iter()
            .rposition(|name| name == "*" || registry.get(name).is_some());
        self.agents
            .split_off(last_agent.map_or(self.agents.len().min(1), |last| last + 1))
    }

    /// The ids that `-a` names, in its order.
    pub fn named(&self, state: &State) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for name in &self.agents {
            if name == "*" {
                let usable = state
                    .registry
                    .current()
                    .filter(|agent| self.commands_dir.is_some() || !agent.needs_commands_folder());
                ids.extend(usable.map(|agent| agent.id.clone()));
            } else {
                let agent = state.registry.require(name)?;
                ids.push(agent.successor.clone().unwrap_or_else(|| agent.id.clone()));
            }
        }
        Ok(ids)
    }

    pub fn named_or_in_use(&self, state: &State) -> Result<BTreeSet<String>> {
        if !self.agents.is_empty() {
            return Ok(self.named(state)?.into_iter().collect());
        }
        let mut agents = state.agents_in_use();
        let homeless = state
            .registry
            .agents
            .iter()
            .filter(|agent| self.commands_dir.is_some() && agent.needs_commands_folder());
        agents.extend(homeless.map(|agent| agent.id.clone()));
        Ok(agents)
    }

    /// `--commands-dir` as it is stored.
    pub fn stored_commands_dir(&self, workspace: &Workspace) -> Result<Option<String>> {
        let Some(typed) = &self.commands_dir else {
            return Ok(None);
        };
        let path = if typed.starts_with("~/") {
            workspace.expand(typed)?
        } else {
            typed.into()
        };
        let real = workspace.resolve(&paths::follow_links(&path)?)?;
        Ok(Some(
            Some(workspace.show(&real))
                .filter(|shown| !shown.is_empty())
                .unwrap_or_else(|| ".".into()),
        ))
    }
}

/// What a command that installs or removes may change.
pub fn access(line: &Line) -> Access {
    if line.has(&["--dry-run", "--check", "--list"]) {
        Access::Checks
    } else {
        Access::ChangesGuard
    }
}

/// The agents for a new source, where none is named.
pub fn usual_agents(state: &State) -> Vec<String> {
    if let Some(agents) = &state.manifest.usual_agents {
        return agents.clone();
    }
    let mut agents = state.agents_in_use();
    // An agent that only one user's own sources are for is not the team's.
    let (personal, shared): (Vec<_>, Vec<_>) = state
        .manifest
        .sources
        .values()
        .partition(|source| source.is_personal);
    let has =
        |sources: &[&Source], id: &String| sources.iter().any(|source| source.agents.contains(id));
    agents.retain(|id| shared.is_empty() || has(&shared, id) || !has(&personal, id));
    agents.into_iter().collect()
}

pub fn pick_agents(state: &State, writing: &Writing) -> Result<Vec<String>> {
    if !writing.may_ask() {
        return Err(no_agents(state));
    }
    let mut offered: Vec<(String, bool)> = state
        .registry
        .current()
        .map(|agent| (agent.id.clone(), agent.is_detected()))
        .collect();
    offered.sort_by_key(|(_, is_detected)| !is_detected);
    let picked: Vec<String> = crate::ui::pick("Install for which agents?", &offered)?
        .into_iter()
        .map(|index| offered[index].0.clone())
        .collect();
    if picked.is_empty() {
        Err(no_agents(state))
    } else {
        Ok(picked)
    }
}

pub fn no_agents(state: &State) -> Error {
    let detected = state.registry.current().filter(|agent| agent.is_detected());
    let flags: String = detected.map(|agent| format!(" -a {}", agent.id)).collect();
    let hint = if flags.is_empty() {
        "name one with `-a AGENT`".into()
    } else {
        format!("for those on this machine, add `{}`", flags.trim())
    };
    Error::new("no agent is in use here yet").hint(format!("{hint}; `adlc agents` lists them all"))
}
