//! What a command wants of a workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adlc_agents::Agent;
use adlc_base::{Marker, Result, Workspace};
use adlc_bundle::{Bundle, LeftOut};

use crate::records::lock::{Lock, Locked};
use crate::records::manifest::Manifest;
use crate::slots::file::{self, Files};
use crate::state::State;

/// What a command wants, and how far it may reach to get it.
pub struct Goal {
    pub manifest: Manifest,
    /// The sources whose skills are looked at. One that the manifest lacks is taken out.
    pub sources: BTreeSet<String>,
    /// The content of those that were fetched, as [`Goal::receive`] has made it. The others stay as they are locked.
    pub fetched: BTreeMap<String, Bundle>,
    /// Those of them that were fetched as they are locked, and must have the locked hashes.
    pub pinned: BTreeSet<String>,
    /// Skills that the lock lacks, and that it is to get from a pinned source all the same.
    pub unhashed: BTreeSet<String>,
    /// Skills that stay as they are locked, whatever their folder has now.
    pub held: BTreeSet<String>,
    /// The command is run as a habit, so a plan that changes nothing needs no report.
    pub is_routine: bool,
    /// The team's lock is not written.
    pub is_frozen: bool,
    /// What the command was asked for, and has made no source of.
    pub left_out: Vec<LeftOut>,
    /// The agents whose folders are looked at.
    pub agents: BTreeSet<String>,
    pub unmanaged: Unmanaged,
    /// The plan only takes things out.
    pub removes_only: bool,
    /// The commands folder of an agent that has none of its own, where no source names one.
    pub commands_dir: Option<String>,
    pub force: bool,
    /// What the user's table gets as [`Table::guarded`].
    pub guarded: BTreeMap<String, BTreeSet<String>>,
}

/// What becomes of the commands and hooks of skills that no source accounts for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unmanaged {
    Leave,
    Generate,
    Clear,
}

impl Goal {
    /// Everything as the records have it, for `agents`.
    pub fn as_recorded(state: &State, mut agents: BTreeSet<String>) -> Self {
        agents.extend(state.predecessors(&agents));
        Self {
            guarded: state
                .table
                .as_ref()
                .map(|table| table.guarded.clone())
                .unwrap_or_default(),
            manifest: state.manifest.clone(),
            sources: state.installed_sources(),
            fetched: BTreeMap::new(),
            pinned: BTreeSet::new(),
            unhashed: BTreeSet::new(),
            held: BTreeSet::new(),
            is_routine: false,
            is_frozen: false,
            left_out: Vec::new(),
            agents,
            unmanaged: Unmanaged::Leave,
            removes_only: false,
            commands_dir: None,
            force: false,
        }
    }

    /// Widens the goal to every source and agent that the manifest or a lock names.
    pub fn cover_all(&mut self, state: &State) {
        let claimed = || state.claims().flat_map(|lock| &lock.sources);
        self.sources = self
            .manifest
            .sources
            .keys()
            .chain(claimed().map(|(name, _)| name))
            .cloned()
            .collect();
        self.agents = self.manifest.agents();
        self.agents
            .extend(state.claims().flat_map(Lock::agents).cloned());
        self.agents.extend(state.predecessors(&self.agents));
    }
}

/// What every part of the planning needs.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub state: &'a State,
    pub workspace: &'a Workspace,
    pub goal: &'a Goal,
}

impl<'a> Context<'a> {
    /// The covered agents that have an adapter.
    pub fn covered(self) -> impl Iterator<Item = &'a Agent> {
        self.goal
            .agents
            .iter()
            .filter_map(move |id| self.state.registry.get(id))
    }

    /// What the goal's sources had installed, by every record.
    pub fn claims(self) -> impl Iterator<Item = &'a Locked> {
        let sources = self.state.claims().flat_map(|lock| &lock.sources);
        sources
            .filter(|(name, _)| self.goal.sources.contains(*name))
            .map(|(_, locked)| locked)
    }

    /// Whether there is such a source, and the manifest is to have it.
    pub fn is_wanted(self, source: Option<&str>) -> bool {
        source.is_some_and(|name| self.goal.manifest.sources.contains_key(name))
    }

    /// The agent's skills folder, with links followed.
    pub fn skills_folder(self, agent: &Agent) -> Option<PathBuf> {
        self.workspace
            .resolve(&self.workspace.locate(&agent.skills, agent)?)
            .ok()
    }

    /// The registered agents among `ids` that get more than skills.
    pub fn agents<'i>(self, ids: impl IntoIterator<Item = &'i String>) -> Vec<&'a Agent> {
        let ids = ids.into_iter().filter(|id| !self.is_skills_only(id));
        ids.filter_map(|id| self.state.registry.get(id)).collect()
    }

    /// Whether all that adlc generated goes, whichever source it is from.
    pub fn clears(self) -> bool {
        self.goal.unmanaged == Unmanaged::Clear
    }

    /// Has the generated files of these names in `folder` go, unless `files` already wants them.
    pub fn unwant(self, folder: &Path, names: &BTreeSet<&str>, files: &mut Files) -> Result<()> {
        for (file, existing) in file::list(folder)? {
            if let Some(Marker {
                skill: Some(name), ..
            }) = existing.owner.marker()
                && (self.clears() || names.contains(name.as_str()))
            {
                files.entry(folder.join(file)).or_default();
            }
        }
        Ok(())
    }

    pub fn is_skills_only(self, agent: &str) -> bool {
        self.goal.manifest.skills_only.contains(agent)
    }
}
