//! A workspace's records as a command finds them.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::Path;

use adlc_agents::{Agent, Registry};
use adlc_base::transaction::{PENDING, STAGE};
use adlc_base::{LOCK, MANIFEST, Result, Workspace, limits, platform, text};
use adlc_hooks::Table;

use crate::records::lock::{self, Lock};
use crate::records::manifest::Manifest;
use crate::slots::{entry, file};

pub struct State {
    pub workspace: Workspace,
    pub registry: Registry,
    pub manifest: Manifest,
    pub manifest_text: Option<String>,
    pub lock: Lock,
    /// The lock that an interrupted run was about to write. What it names may be on disk, and is ours.
    pub pending: Option<Lock>,
    /// Another record of what is ours, which the command has brought in: see `applied` and `adopt`.
    pub inherited: Option<Lock>,
    pub table: Option<Table>,
    /// The lock on the workspace, which ends with the command.
    held: Option<File>,
}

impl State {
    /// Reads the records, first waiting for any other adlc if `exclusive`.
    pub fn open(workspace: Workspace, registry: Registry, exclusive: bool) -> Result<Self> {
        let held = if exclusive {
            Some(lock_folder(&workspace.root)?)
        } else {
            None
        };
        let read = |path: &Path| {
            text::read(path, &limits::CONFIG_FILE)
                .map_err(|error| error.within(workspace.show(path)))
        };
        let read_lock = |path: &Path| {
            read(path)?
                .map(|text| Lock::parse(&workspace.show(path), &text))
                .transpose()
        };
        let stage = workspace.root.join(STAGE);
        let manifest_text = read(&workspace.resolve(&workspace.records().join(MANIFEST))?)?;
        let state = Self {
            manifest: manifest_text
                .as_deref()
                .map(|text| Manifest::parse(text, &registry))
                .transpose()?
                .unwrap_or_default(),
            manifest_text,
            lock: read_lock(&workspace.resolve(&workspace.records().join(LOCK))?)?
                .unwrap_or_default(),
            pending: read_lock(&stage.join(PENDING))?,
            inherited: None,
            table: Table::read(&workspace.root)?,
            held,
            workspace,
            registry,
        };
        // What an interrupted run left is only of use while it claims more than the lock does.
        if state.held.is_some()
            && state
                .pending
                .as_ref()
                .is_none_or(|pending| *pending == state.lock)
        {
            _ = std::fs::remove_dir_all(stage);
        }
        Ok(state)
    }

    /// Every record of what adlc put here.
    pub fn claims(&self) -> impl Iterator<Item = &Lock> {
        [&self.lock]
            .into_iter()
            .chain(&self.pending)
            .chain(&self.inherited)
    }

    /// The sources that are both wanted and installed.
    pub fn installed_sources(&self) -> BTreeSet<String> {
        self.manifest
            .sources
            .keys()
            .filter(|name| self.lock.sources.contains_key(*name))
            .cloned()
            .collect()
    }

    /// The agents that the records name, or whose folders hold something of ours.
    pub fn agents_in_use(&self) -> BTreeSet<String> {
        let mut agents = self.manifest.agents();
        agents.extend(self.claims().flat_map(Lock::agents).cloned());
        agents.extend(self.table.iter().flat_map(Table::agents).cloned());
        for agent in &self.registry.agents {
            if !agents.contains(&agent.id) && self.has_files_for(agent) {
                agents.insert(agent.id.clone());
            }
        }
        agents
            .iter()
            .map(|id| self.registry.current_id(id).unwrap_or(id).to_owned())
            .collect()
    }

    fn has_files_for(&self, agent: &Agent) -> bool {
        let folders = agent.command_folders(&self.workspace);
        entry::has_ours(&self.workspace, agent)
            || folders.iter().any(|folder| file::has_ours(folder))
    }

    /// The retired agents whose place one of `agents` has taken, and whose files may still be here.
    pub fn predecessors(&self, agents: &BTreeSet<String>) -> Vec<String> {
        let is_succeeded = |agent: &&Agent| {
            agent
                .successor
                .as_ref()
                .is_some_and(|id| agents.contains(id))
        };
        let is_here = |agent: &&Agent| {
            self.claims()
                .flat_map(|lock| lock.sources.values())
                .any(|source| source.agents.contains(&agent.id))
                || self.has_files_for(agent)
        };
        self.registry
            .agents
            .iter()
            .filter(is_succeeded)
            .filter(is_here)
            .map(|agent| agent.id.clone())
            .collect()
    }

    /// The lock's `render` for a workspace with this table: the lowest that says what its agents have.
    pub fn render_of(&self, table: Option<&Table>) -> u32 {
        let agents = table
            .into_iter()
            .flat_map(Table::agents)
            .filter_map(|id| self.registry.get(id));
        agents.map(|agent| agent.render).fold(1, u32::max)
    }

    /// What to say if another release of adlc generated the files here.
    pub fn render_mismatch(&self) -> Option<String> {
        let theirs = self.lock.render;
        let ours = if theirs > lock::RENDER {
            lock::RENDER
        } else {
            self.render_of(self.table.as_ref()).max(theirs)
        };
        let way_out = if theirs > ours {
            "install the latest adlc"
        } else {
            "run `adlc upgrade` and commit the result"
        };
        (theirs != ours && !self.lock.sources.is_empty()).then(|| {
            format!("another release of adlc wrote the commands and hooks here (render version {theirs}, not {ours}); {way_out}")
        })
    }
}

fn lock_folder(root: &Path) -> Result<File> {
    let handle = platform::lock_handle(root)?;
    match handle.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            log::info!("Waiting for another adlc to finish here");
            handle.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error.into()),
    }
    Ok(handle)
}
