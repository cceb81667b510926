//! Finds a project's tickets, and checks that together they make sense.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::{Ticket, flat, journal, shards};
use crate::error::{Error, Result, nearest};
use crate::lifecycle::files::{self, Listing};
use crate::lifecycle::{Project, canonical, variable};
use crate::{limits, text};

pub const FLAT: &str = ".adlc/tickets.json";
pub const SHARDED: &str = ".adlc/tickets";

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    Flat,
    Sharded,
}

#[derive(Debug, Clone)]
pub struct Location {
    pub path: PathBuf,
    pub layout: Layout,
}

impl Location {
    /// Where the store is, or a new one would go. Of two stores, the flat one is taken.
    pub fn of(project: &Project, given: Option<&Path>) -> Self {
        let named = || variable("ADLC_TICKET_STORE").or(variable("ADLC_TICKETS")).map(|path| project.root.join(path));
        let usual = || Some(project.root.join(FLAT)).filter(|flat| flat.symlink_metadata().is_ok());
        let path = given.and_then(|given| std::path::absolute(given).ok()).or_else(named).or_else(usual);
        let path = path.unwrap_or_else(|| project.root.join(SHARDED));
        let is_flat = path.extension().is_some_and(|extension| extension == "json") || path.is_file();
        Self { layout: if is_flat { Layout::Flat } else { Layout::Sharded }, path }
    }

    pub fn exists(&self) -> bool {
        self.path.symlink_metadata().is_ok()
    }

    pub(super) fn read(&self, project: &Project) -> Result<Store> {
        let store = match self.layout {
            Layout::Flat => text::read(&self.path, &limits::TICKETS)
                .and_then(|json| Store::of_file(&json.ok_or_else(|| Error::new("it is a link to nothing"))?)),
            Layout::Sharded => files::list(&self.path, &limits::TICKETS).and_then(|folder| Store::of_folder(&folder)),
        };
        store.map_err(|error| self.blame(project, error))
    }

    /// One ticket. Of a sharded store, this reads only the marker and that ticket's file.
    pub(super) fn read_one(&self, project: &Project, id: &str) -> Result<Option<Ticket>> {
        if self.layout == Layout::Flat {
            return Ok(self.read(project)?.tickets.into_iter().find(|ticket| ticket.id() == id));
        }
        let entry = |name: &str| -> Result<Option<Option<Vec<u8>>>> {
            let path = self.path.join(name);
            match text::if_present(path.symlink_metadata())? {
                Some(metadata) if !metadata.is_file() => Ok(Some(None)),
                _ => Ok(text::read_bytes(&path, &limits::TICKETS)?.map(Some)),
            }
        };
        let read = || {
            shards::STORE.check_marker(entry(shards::MARKER)?.as_ref().map(Option::as_deref))?;
            let name = shards::file_name(id);
            entry(&name)?.map(|bytes| shards::ticket(&name, bytes.as_deref())).transpose()
        };
        read().map_err(|error| self.blame(project, error))
    }

    fn blame(&self, project: &Project, error: Error) -> Error {
        let hint =
            error.hint.clone().unwrap_or("mend it or restore it from git; `adlc ticket doctor` checks it".into());
        error.within(project.show(&self.path)).hint(hint).refused()
    }
}

/// Either kind of store, loaded whole and checked.
#[derive(Debug, Clone, Default)]
pub struct Store {
    /// In the order of their ids.
    pub tickets: Vec<Ticket>,
}

impl Store {
    pub fn new(mut tickets: Vec<Ticket>) -> Result<Self> {
        tickets.sort_by(|a, b| a.id().cmp(b.id()));
        if let Some(pair) = tickets.windows(2).find(|pair| pair[0].id() == pair[1].id()) {
            return Err(Error::refusal(format!("duplicate id: two tickets are called {}", pair[0].id())));
        }
        let store = Self { tickets };
        store.waves()?;
        Ok(store)
    }

    pub fn of_file(json: &str) -> Result<Self> {
        Self::new(flat::tickets(json)?)
    }

    pub fn of_folder(folder: &Listing) -> Result<Self> {
        Self::new(shards::STORE.tickets(folder)?)
    }

    /// `None` if there is no store. `given` overrides the usual places and the environment.
    pub fn load(project: &Project, given: Option<&Path>) -> Result<Option<Self>> {
        journal::await_others(project)?;
        Self::load_settled(project, &Location::of(project, given))
    }

    /// As [`load`](Self::load), when no change can be under way.
    pub(super) fn load_settled(project: &Project, location: &Location) -> Result<Option<Self>> {
        if location.path == project.root.join(FLAT) && location.exists() && project.root.join(SHARDED).exists() {
            return Err(Error::refusal(format!("there are two ticket stores, {FLAT} and {SHARDED}/"))
                .hint("move the one that is out of date away"));
        }
        location.exists().then(|| location.read(project)).transpose()
    }

    pub fn require(project: &Project, given: Option<&Path>) -> Result<Self> {
        Self::load(project, given)?.ok_or_else(|| {
            Error::new(format!("there is no ticket store at {}", project.show(&Location::of(project, given).path)))
                .hint("run `adlc init`, or `adlc ticket create --title TEXT --write`")
        })
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.tickets.binary_search_by(|ticket| ticket.id().cmp(id)).ok()
    }

    pub fn ticket(&self, id: &str) -> Option<&Ticket> {
        Some(&self.tickets[self.position(id)?])
    }

    pub fn require_ticket(&self, id: &str) -> Result<Ticket> {
        self.ticket(id).cloned().ok_or_else(|| {
            let near = nearest(id, self.tickets.iter().map(Ticket::id));
            Error::refusal(format!("there is no ticket {id}")).hint(near.unwrap_or("see `adlc ticket list`".into()))
        })
    }

    pub fn hash(&self) -> String {
        let pairs: Value = self.tickets.iter().map(|ticket| vec![ticket.id().to_owned(), ticket.hash()]).collect();
        text::sha256(format!("adlc:active-store:v1\0{}", canonical::sorted(&pairs)))
    }

    /// For each ticket, the positions of those that wait for it.
    pub fn successors(&self) -> Result<Vec<Vec<usize>>> {
        let of = |ticket: &Ticket| {
            let dangling = |to| Error::refusal(format!("ticket {} has an edge to {to}, which is missing", ticket.id()));
            ticket.precedes().map(|to| self.position(to).ok_or_else(|| dangling(to))).collect()
        };
        self.tickets.iter().map(of).collect()
    }

    /// For each ticket, the length of the longest run of tickets that must come before it.
    pub fn waves(&self) -> Result<Vec<usize>> {
        let successors = self.successors()?;
        let mut waiting = vec![0usize; successors.len()];
        successors.iter().flatten().for_each(|&next| waiting[next] += 1);
        let mut ready: VecDeque<usize> = (0..waiting.len()).filter(|&index| waiting[index] == 0).collect();
        let mut waves = vec![0; waiting.len()];
        while let Some(done) = ready.pop_front() {
            for &next in &successors[done] {
                waves[next] = waves[next].max(waves[done] + 1);
                waiting[next] -= 1;
                ready.extend((waiting[next] == 0).then_some(next));
            }
        }
        let stuck = self.tickets.iter().zip(waiting).filter(|(_, waiting)| *waiting > 0);
        match stuck.map(|(ticket, _)| ticket.id()).take(10).collect::<Vec<_>>() {
            stuck if stuck.is_empty() => Ok(waves),
            stuck => Err(Error::refusal(format!("a cycle of edges holds up {}", stuck.join(", ")))),
        }
    }
}
