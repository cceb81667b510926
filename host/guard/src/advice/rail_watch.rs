//! Notices a rail that changed in spite of the guard, as through a formatter or a script.
//!
//! It is never put back: the change may be the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use adlc_base::{files, limits, text};
use adlc_lifecycle::{Git, Ticket, glob, ledger};
use serde::{Deserialize, Serialize};

use crate::session::Session;

const MOST_NAMED: usize = 10;

type Snapshot = BTreeMap<String, Seen>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Seen {
    /// While the size and time stay, the file is not read again.
    stamp: Option<(u64, SystemTime)>,
    hash: Option<String>,
}

struct Watch<'a> {
    session: &'a Session,
    ticket: &'a Ticket,
    path: PathBuf,
}

impl<'a> Watch<'a> {
    fn of(session: &'a Session) -> Option<Self> {
        let ticket = session
            .enforced()
            .filter(|ticket| !ticket.rails().is_empty())?;
        Some(Self {
            session,
            ticket,
            path: session.file(&format!("rails-{:.12}.json", ticket.hash())),
        })
    }

    /// Returns the last snapshot, if there was one, and the one that has replaced it.
    fn look(&self) -> (Option<Snapshot>, Snapshot) {
        let project = &self.session.project;
        let before: Option<Snapshot> = files::read_json(&self.path, &limits::CONFIG_FILE)
            .ok()
            .flatten();
        let see = |file: String| {
            let metadata = project.root.join(&file).metadata();
            let stamp = metadata
                .and_then(|metadata| Ok((metadata.len(), metadata.modified()?)))
                .ok();
            let known = before
                .as_ref()
                .and_then(|before| before.get(&file))
                .filter(|seen| seen.stamp == stamp);
            let seen = known.cloned().unwrap_or_else(|| Seen {
                stamp,
                hash: ledger::hash_of(project, &file),
            });
            (file, seen)
        };
        let now: Snapshot = glob::files_matching(project, &self.ticket.rails())
            .into_iter()
            .map(see)
            .collect();
        if before.as_ref() != Some(&now) {
            _ = files::replace(&self.path, files::pretty(&now));
        }
        (before, now)
    }
}

/// Records the rails' contents as they are now.
pub fn take_snapshot(session: &Session) {
    if let Some(watch) = Watch::of(session) {
        watch.look();
    }
}

/// Records the rails' contents, unless this session already has a snapshot.
pub fn ensure_snapshot(session: &Session) {
    if let Some(watch) = Watch::of(session)
        && !watch.path.exists()
    {
        watch.look();
    }
}

/// Names the rails that have changed since the last look, or with none yet, since the last commit.
pub fn changes(session: &Session) -> Option<String> {
    let watch = Watch::of(session)?;
    let changed: BTreeSet<String> = match watch.look() {
        (Some(before), now) => {
            let differs = |file: &&String| {
                before.get(*file).map(|seen| &seen.hash) != now.get(*file).map(|seen| &seen.hash)
            };
            before
                .keys()
                .chain(now.keys())
                .filter(differs)
                .cloned()
                .collect()
        }
        (None, _) => {
            let rails = watch.ticket.rails();
            Git(&session.project)
                .uncommitted()
                .ok()?
                .into_iter()
                .filter(|file| rails.iter().any(|rail| rail.matches(file)))
                .collect()
        }
    };
    if changed.is_empty() {
        return None;
    }
    let mut named: Vec<String> = changed
        .iter()
        .take(MOST_NAMED)
        .map(|file| format!("`{}`", text::excerpt(file, 200)))
        .collect();
    if changed.len() > MOST_NAMED {
        named.push(format!("and {} more", changed.len() - MOST_NAMED));
    }
    Some(format!(
        "A rail of ticket {} has changed: {}. adlc has not put it back, as the change may be the user's. If a \
             command of this session made it, say so: the commit-time gate will refuse it.",
        text::excerpt(watch.ticket.id(), 200),
        named.join(", ")
    ))
}
