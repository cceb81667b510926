//! Finds the installed source or skill that the user names.

use std::collections::BTreeSet;

use adlc_base::name::folder_name;
use adlc_base::text::without_credentials;
use adlc_base::{Error, Result, err, error};
use adlc_bundle::Kind;
use adlc_bundle::source::SourceSpec;
use adlc_install::{Locked, State};

pub fn sources(state: &State) -> BTreeSet<&str> {
    let locked = state.claims().flat_map(|lock| lock.sources.keys());
    state
        .manifest
        .sources
        .keys()
        .chain(locked)
        .map(String::as_str)
        .collect()
}

/// A source goes by its name in the manifest, or by any spelling that `add` takes.
pub fn find_source<'s>(state: &'s State, typed: &str) -> Option<&'s str> {
    if let Some(name) = sources(state).take(typed) {
        return Some(name);
    }
    let spelled = SourceSpec::parse(typed, &state.workspace)
        .or_else(|_| SourceSpec::stored(typed))
        .ok()?
        .origin;
    let locked = state.claims().flat_map(|lock| &lock.sources);
    let mut found = locked
        .filter(|(_, locked)| locked.source == spelled.address && locked.path == spelled.subpath);
    // An address stands for no one of its marketplace's plugins.
    let (first, _) = found.next()?;
    found.all(|(other, _)| other == first).then_some(first)
}

/// The wanted source that has this name, or a skill of this name.
pub fn source_behind<'s>(state: &'s State, typed: &str) -> Result<&'s str> {
    let found =
        find_source(state, typed).or_else(|| state.lock.source_of(Kind::ALL, &folder_name(typed)));
    found
        .filter(|name| state.manifest.sources.contains_key(*name))
        .ok_or_else(|| unknown(state, typed))
}

pub fn unknown(state: &State, typed: &str) -> Error {
    let components = state.lock.sources.values().flat_map(Locked::artefacts);
    let known = sources(state)
        .into_iter()
        .chain(components.map(|(_, name)| name));
    let hint = error::nearest(typed, known)
        .unwrap_or_else(|| format!("`adlc list{}` shows what is", state.workspace.flag()));
    err!(
        "no source or skill named `{}` is installed",
        without_credentials(typed)
    )
    .hint(hint)
}
