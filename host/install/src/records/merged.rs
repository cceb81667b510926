//! Finds the pins that a merge has left in conflict, or has dropped from the lock.

use adlc_base::{LOCK, Workspace};
use adlc_bundle::source::Origin;

use super::lock::Lock;
use super::manifest::Manifest;
use crate::git;

/// How many versions of the lock to look through.
const HISTORY: &str = "--max-count=20";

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
