//! How a source differs from one lock to the next.

use std::collections::BTreeMap;

use adlc_bundle::Kind;
use serde::Serialize;

use super::lock::{Lock, Locked};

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
    /// Its hooks, or its plugin's files.
    pub hooks_changed: bool,
}

impl SourceChange {
    /// One for each of `names` that either lock has.
    pub fn between<'n>(
        old: &Lock,
        new: &Lock,
        names: impl IntoIterator<Item = &'n String>,
    ) -> Vec<Self> {
        let change = |name: &String| {
            let (old, new) = (old.sources.get(name), new.sources.get(name));
            let source = new.or(old)?.source.clone();
            let none = Locked::default();
            Some(Self::of(
                name.clone(),
                source,
                old.unwrap_or(&none),
                new.unwrap_or(&none),
            ))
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
            hooks_changed: old.events != new.events || old.plugin != new.plugin,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.from == self.to
            && self.added.is_empty()
            && self.changed.is_empty()
            && self.removed.is_empty()
            && !self.hooks_changed
    }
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
