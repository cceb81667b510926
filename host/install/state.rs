//! A site's records as a command finds them.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::Path;

use super::lock::{self, Lock};
use super::manifest::Manifest;
use super::{apply, commands, hooks};
use crate::error::Result;
use crate::hook::table::Table;
use crate::registry::{Agent, Registry};
use crate::site::{LOCK, MANIFEST, Site};
use crate::{limits, platform, text, ui};

pub struct State {
    pub site: Site,
    pub registry: Registry,
    pub manifest: Manifest,
    pub manifest_text: Option<String>,
    pub lock: Lock,
    /// The lock that an interrupted run was about to write. What it names may be on disk, and is ours.
    pub pending: Option<Lock>,
    /// Another record of what is ours, which the command has brought in: see `applied` and `adopt`.
    pub inherited: Option<Lock>,
    pub table: Option<Table>,
    /// Held until the command ends.
    turn: Option<File>,
}

impl State {
    /// Reads the records, first waiting for any other adlc if `exclusive`.
    pub fn open(site: Site, registry: Registry, exclusive: bool) -> Result<Self> {
        let turn = exclusive.then(|| take_turn(&site.root)).transpose()?;
        let read = |path: &Path| text::read(path, &limits::CONFIG_FILE).map_err(|error| error.within(site.show(path)));
        let read_lock = |path: &Path| read(path)?.map(|text| Lock::parse(&site.show(path), &text)).transpose();
        let manifest_text = read(&site.resolve(&site.records().join(MANIFEST))?)?;
        let state = Self {
            manifest: manifest_text
                .as_deref()
                .map(|text| Manifest::parse(text, &registry))
                .transpose()?
                .unwrap_or_default(),
            manifest_text,
            lock: read_lock(&site.resolve(&site.records().join(LOCK))?)?.unwrap_or_default(),
            pending: read_lock(&apply::pending_lock(&site))?,
            inherited: None,
            table: Table::read(&site.root)?,
            turn,
            site,
            registry,
        };
        // What an interrupted run left is only of use while it claims more than the lock does.
        if state.turn.is_some() && state.pending.as_ref().is_none_or(|pending| *pending == state.lock) {
            apply::discard_stage(&state.site);
        }
        Ok(state)
    }

    /// Every record of what adlc put here.
    pub fn claims(&self) -> impl Iterator<Item = &Lock> {
        [&self.lock].into_iter().chain(&self.pending).chain(&self.inherited)
    }

    /// The sources that are both wanted and installed.
    pub fn installed_sources(&self) -> BTreeSet<String> {
        self.manifest.sources.keys().filter(|name| self.lock.sources.contains_key(*name)).cloned().collect()
    }

    /// The agents that the records name, or whose folders hold something of ours.
    pub fn agents_in_use(&self) -> BTreeSet<String> {
        let mut agents = self.manifest.agents();
        agents.extend(self.claims().flat_map(|lock| lock.sources.values()).flat_map(|source| source.agents.clone()));
        agents.extend(self.table.iter().flat_map(Table::agents).cloned());
        for agent in &self.registry.agents {
            if !agents.contains(&agent.id)
                && (hooks::has_entries(&self.site, agent) || commands::has_ours(&self.site, agent))
            {
                agents.insert(agent.id.clone());
            }
        }
        agents.iter().map(|id| self.registry.current_id(id).unwrap_or(id).to_owned()).collect()
    }

    /// The retired agents whose place one of `agents` has taken, and whose files may still be here.
    pub fn predecessors(&self, agents: &BTreeSet<String>) -> Vec<String> {
        let is_succeeded = |agent: &&Agent| agent.successor.as_ref().is_some_and(|id| agents.contains(id));
        let is_here = |agent: &&Agent| {
            self.claims().flat_map(|lock| lock.sources.values()).any(|source| source.agents.contains(&agent.id))
                || hooks::has_entries(&self.site, agent)
                || commands::has_ours(&self.site, agent)
        };
        self.registry.agents.iter().filter(is_succeeded).filter(is_here).map(|agent| agent.id.clone()).collect()
    }

    /// The lock's `render` for a site with this table: the lowest that says what its agents have.
    pub fn render_of(&self, table: Option<&Table>) -> u32 {
        let agents = table.into_iter().flat_map(Table::agents).filter_map(|id| self.registry.get(id));
        agents.map(|agent| agent.render).fold(1, u32::max)
    }

    /// What to say if another release of adlc generated the files here.
    pub fn render_mismatch(&self) -> Option<String> {
        let theirs = self.lock.render;
        let ours = if theirs > lock::RENDER { lock::RENDER } else { self.render_of(self.table.as_ref()).max(theirs) };
        let way_out =
            if theirs > ours { "install the latest adlc" } else { "run `adlc upgrade` and commit the result" };
        (theirs != ours && !self.lock.sources.is_empty()).then(|| {
            format!("another release of adlc wrote the commands and hooks here (render version {theirs}, not {ours}); {way_out}")
        })
    }
}

fn take_turn(root: &Path) -> Result<File> {
    let handle = platform::lock_handle(root)?;
    match handle.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            ui::note("Waiting for another adlc to finish here");
            handle.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error.into()),
    }
    Ok(handle)
}
