//! How a source differs from one lock to the next.

use std::collections::BTreeMap;

use adlc_bundle::source::Commit;
use adlc_bundle::{Handler, Kind, OwnHook};
use serde::Serialize;

use crate::plan::{FileChange, Plan};
use crate::records::lock::{Lock, Locked};

#[derive(Serialize)]
pub struct SourceChange {
    pub name: String,
    pub source: String,
    /// Commits. A local folder has none.
    pub from: Option<String>,
    pub to: Option<String>,
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
    /// Its hooks, or a file that one of them reaches.
    pub hooks_changed: bool,
    pub plugin_changed: bool,
    /// The release that its range has come to.
    pub tag: Option<String>,
    /// Those between the two, if the command has looked them up.
    pub commits: Vec<Commit>,
    pub files: Vec<FileChange>,
}

impl SourceChange {
    /// One for each of `names` that the lock has before or after the plan.
    pub fn all<'n>(
        before: &Lock,
        plan: &Plan,
        names: impl IntoIterator<Item = &'n String>,
    ) -> Vec<Self> {
        let change = |name: &String| {
            let (old, new) = (before.source(name), plan.lock.source(name));
            let (source, none) = (new.or(old)?.source.clone(), Locked::default());
            let mut change = Self::of(
                name.clone(),
                source,
                old.unwrap_or(&none),
                new.unwrap_or(&none),
            );
            let is_its = |owner: &String| {
                owner == name || new.is_some_and(|new| new.skills.contains_key(owner))
            };
            change.hooks_changed |= plan
                .scripts
                .iter()
                .any(|script| script.kind == "hook" && is_its(&script.skill));
            change.files = plan.files.get(name).cloned().unwrap_or_default();
            change.commits = plan.commits.get(name).cloned().unwrap_or_default();
            Some(change)
        };
        names.into_iter().filter_map(change).collect()
    }

    fn of(name: String, source: String, old: &Locked, new: &Locked) -> Self {
        let (before, after) = (contents(old), contents(new));
        let only_in = |one: &BTreeMap<String, String>, other: &BTreeMap<String, String>| {
            one.keys()
                .filter(|name| !other.contains_key(*name))
                .cloned()
                .collect()
        };
        let changed = after
            .iter()
            .filter(|(name, hash)| before.get(*name).is_some_and(|old| old != *hash));
        Self {
            name,
            source,
            from: old.commit.clone(),
            to: new.commit.clone(),
            added: only_in(&after, &before),
            changed: changed.map(|(name, _)| name.clone()).collect(),
            removed: only_in(&before, &after),
            hooks_changed: hooks(old) != hooks(new),
            plugin_changed: old.plugin != new.plugin,
            tag: new.tag.clone(),
            commits: Vec::new(),
            files: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.from == self.to
            && self.added.is_empty()
            && self.changed.is_empty()
            && self.removed.is_empty()
            && !self.hooks_changed
            && !self.plugin_changed
    }
}

fn hooks(locked: &Locked) -> (Vec<&Handler>, Vec<&OwnHook>) {
    let handlers = locked.plugin.iter().flat_map(|plugin| &plugin.hooks);
    let own = locked.plugin.iter().flat_map(|plugin| &plugin.own_hooks);
    (
        locked.events.iter().chain(handlers).collect(),
        own.collect(),
    )
}

/// Each artefact, with what changes when it does. A prompt has no hash but its plugin's.
fn contents(locked: &Locked) -> BTreeMap<String, String> {
    let content = |(kind, name): (Kind, &str)| match kind {
        Kind::Skill => (name.into(), locked.skills[name].clone()),
        Kind::Server => (
            format!("{name} (server)"),
            format!("{:?}", locked.servers[name]),
        ),
        _ => (format!("{name} ({})", kind.word()), String::new()),
    };
    locked.artefacts().map(content).collect()
}
