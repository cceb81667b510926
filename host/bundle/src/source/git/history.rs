//! The commits between two of a repository's.

use adlc_base::Result;
use serde::Serialize;

use super::repository;

/// How far back each of the two is followed.
const DEPTH: &str = "--depth=200";

#[derive(Debug, Clone, Serialize)]
pub struct Commit {
    pub id: String,
    pub subject: String,
    /// It is left behind, as in a rollback.
    pub is_undone: bool,
}

/// Those that only one of the two has, newest first.
pub fn between(url: &str, old: &str, new: &str) -> Result<Vec<Commit>> {
    // A repository of its own, since it has no trees.
    let log = repository::with(url, "history", "Reading the history of", |repository| {
        let options = [DEPTH, "--filter=tree:0"];
        let all = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
        repository
            .fetch(&options, &[old, new])
            .or_else(|_| repository.fetch(&options, &all))?;
        repository.git([
            "log",
            "--left-right",
            "--no-show-signature",
            "--format=%m%H %s",
            &format!("{old}...{new}"),
            "--",
        ])
    })?;
    let commit = |line: &str| {
        let (id, subject) = line.get(1..)?.split_once(' ')?;
        Some(Commit {
            id: id.into(),
            subject: subject.into(),
            is_undone: line.starts_with('<'),
        })
    };
    Ok(log.lines().filter_map(commit).collect())
}
