//! Joins the two sides of a merge in the manifest and the lock, and finds the pins that one has dropped.

use adlc_base::{LOCK, MANIFEST, Workspace, text};
use adlc_bundle::source::Origin;
use serde_json::Value;
use toml_edit::{DocumentMut, Table};

use super::lock::Lock;
use super::manifest::Manifest;
use super::toml_file;
use crate::git;

/// How many versions of the lock to look through.
const HISTORY: &str = "--max-count=20";

/// A manifest in conflict, with the tables that each side has added. `None` if they differ in anything else, which
/// is for a person to settle.
pub fn join_manifest(workspace: &Workspace, conflicted: &str) -> Option<String> {
    let [ours, theirs] = text::sides(conflicted)?;
    // Only the version that they started from tells a table that one has added from one that the other has deleted.
    let stage = |number: u8| {
        let name = format!(":{number}:./{MANIFEST}");
        git::run(workspace, &["cat-file", "blob", &name], String::new())
    };
    stage(2).and(stage(3))?;
    let parse = |text: &str| toml_edit::de::from_str::<Value>(text).ok();
    let (start, mut own, mut other) = (
        parse(&stage(1).unwrap_or_default())?,
        parse(&ours)?,
        parse(&theirs)?,
    );
    let document: DocumentMut = theirs.parse().ok()?;
    let mut joined = ours.clone();
    for list in ["sources", "mcp"] {
        let [mut own, mut other] = [&mut own, &mut other]
            .map(|side| side[list].take().as_object().cloned().unwrap_or_default());
        let is_new = |name: &String| start[list][name].is_null();
        for name in other
            .keys()
            .filter(|name| is_new(name) && !own.contains_key(*name))
        {
            let mut tables = Table::new();
            tables.set_implicit(true);
            tables.insert(name, document[list][name].as_table()?.clone().into());
            let mut added = DocumentMut::new();
            added.insert(list, tables.into());
            joined = format!(
                "{}\n\n{}",
                joined.trim_end(),
                added.to_string().trim_start()
            );
        }
        own.retain(|name, _| !is_new(name) || other.contains_key(name));
        other.retain(|name, _| !is_new(name) || own.contains_key(name));
        if own != other {
            return None;
        }
    }
    let has_comment = |comment| toml_file::comments(&joined).any(|kept| kept == comment);
    if own != other || parse(&joined).is_none() || !toml_file::comments(&theirs).all(has_comment) {
        return None;
    }
    if ours.contains("\r\n") {
        joined = joined.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    Some(joined)
}

/// One lock with the pins of both sides, and the sources on which they differ. Git may have mixed those line by line,
/// so only their pins can be trusted.
pub fn join(
    workspace: &Workspace,
    manifest: &Manifest,
    ours: &Lock,
    theirs: &Lock,
) -> (Lock, Vec<String>) {
    let (mut lock, mut disputed) = (ours.clone(), Vec::new());
    for (name, other) in &theirs.sources {
        let own = lock
            .sources
            .entry(name.clone())
            .or_insert_with(|| other.clone());
        let Some(source) = manifest.sources.get(name).filter(|_| own != other) else {
            continue;
        };
        disputed.push(name.clone());
        if other.is_of(source)
            && (!own.is_of(source)
                || is_later(workspace, &own.origin(), &own.commit, &other.commit))
        {
            own.clone_from(other);
        }
    }
    for (file, placed) in &theirs.servers {
        let own = lock
            .servers
            .entry(file.clone())
            .or_insert_with(|| placed.clone());
        own.entries.extend(placed.entries.clone());
    }
    lock.empty_files.extend(theirs.empty_files.clone());
    lock.render = ours.render.max(theirs.render);
    (lock, disputed)
}

/// Whether the `other` commit has all that ours has. Where neither has the other, ours stays.
pub fn is_later(
    workspace: &Workspace,
    origin: &Origin,
    own: &Option<String>,
    other: &Option<String>,
) -> bool {
    let (Some(own), Some(other)) = (own, other) else {
        return false;
    };
    if own == other {
        return false;
    }
    let commits = origin
        .commits_between(workspace, own, other)
        .unwrap_or_default();
    let is_later = !commits.is_empty() && commits.iter().all(|commit| !commit.is_undone);
    let kept = if is_later { other } else { own };
    log::info!(
        "{} was locked at {own:.7} and at {other:.7}; {kept:.7} is kept",
        origin.address
    );
    is_later
}

/// The last few locks of this branch, and of one that is being merged into it.
pub fn earlier(workspace: &Workspace) -> impl Iterator<Item = Lock> {
    let heads = ["HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD"];
    let path = format!(
        "./{}",
        workspace
            .show(&workspace.records().join(LOCK))
            .trim_start_matches("~/")
    );
    let arguments = [
        &[
            "rev-list",
            "--ignore-missing",
            "--full-history",
            "--date-order",
            HISTORY,
        ],
        &heads[..],
        &["--", &path],
    ]
    .concat();
    let commits = git::run(workspace, &arguments, String::new()).unwrap_or_default();
    let commits: Vec<String> = commits.lines().map(String::from).collect();
    commits.into_iter().filter_map(move |commit| {
        let text = git::run(
            workspace,
            &["cat-file", "blob", &format!("{commit}:{path}")],
            String::new(),
        )?;
        Lock::parse(LOCK, &text).ok()
    })
}
