//! Tells what git has brought by moving HEAD from what was edited, committed or picked.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Seek, SeekFrom};

use adlc_base::{Result, WorkTree, Workspace};

use crate::git::Git;

const UNDER_WAY: [&str; 5] = [
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
];

/// Whether a merge, a rebase or their like waits to be finished.
pub fn is_under_way(tree: &WorkTree) -> bool {
    UNDER_WAY.iter().any(|name| tree.own.join(name).exists())
}

/// What git has to say of some files.
#[derive(Default)]
pub struct Account {
    /// The two letters of `git status`, for each that is not as HEAD has it.
    states: BTreeMap<String, String>,
    /// Those that came with another commit. `None` if git keeps no log that tells.
    brought: Option<BTreeSet<String>>,
    /// Those that a new commit has changed.
    pub committed: BTreeSet<String>,
    /// Where HEAD was.
    start: Option<String>,
}

impl Account {
    /// For `paths`, since the log had the length `since`.
    pub fn of(project: &Workspace, tree: &WorkTree, since: u64, paths: &[&str]) -> Result<Self> {
        let git = Git(project);
        let mut account = Self::default();
        let prefix = git.prefix();
        for some in paths.chunks(200) {
            let status = [
                "--literal-pathspecs",
                "status",
                "--porcelain",
                "-z",
                "--no-renames",
                "-uall",
                "--ignored",
                "--",
            ];
            for line in git.fields(&[&status, some].concat())? {
                let path = line[3..].strip_prefix(&prefix).unwrap_or_default();
                account.states.insert(path.into(), line[..2].into());
            }
        }
        let Ok(mut file) = std::fs::File::open(tree.log()) else {
            if git.commit("HEAD").is_err() {
                account.brought = Some(BTreeSet::new());
            }
            return Ok(account);
        };
        let mut log = Vec::new();
        file.seek(SeekFrom::Start(since))?;
        file.read_to_end(&mut log)?;
        let changed = |range: String| {
            git.fields(&[
                "diff",
                "--name-only",
                "--no-renames",
                "--relative",
                "-z",
                "--end-of-options",
                &range,
                "--",
            ])
            .unwrap_or_default()
        };
        let mut brought = BTreeSet::new();
        for line in String::from_utf8_lossy(&log).lines() {
            let (commits, message) = line.split_once('\t').unwrap_or((line, ""));
            let [old, new, ..] = commits.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            account.start.get_or_insert(old.into());
            let action = message.split(": ").next().unwrap_or_default();
            match action.split(' ').next().unwrap_or_default() {
                _ if action == "commit (merge)" => {
                    brought.extend(changed(format!("{old}...{new}^2")))
                }
                "commit" | "cherry-pick" | "revert" | "am" => {
                    account.committed.extend(changed(format!("{old}..{new}")))
                }
                // The steps of a rebase make one's own commits again, on what its start has brought.
                _ if action.ends_with(')') && !action.ends_with("(start)") => {}
                _ => brought.extend(changed(format!("{old}..{new}"))),
            }
        }
        if let (Some(start), false) = (&account.start, brought.is_empty()) {
            let in_all = BTreeSet::from_iter(changed(format!("{start}..HEAD")));
            brought.retain(|path| in_all.contains(path) && !account.committed.contains(path));
        }
        account.brought = Some(brought);
        Ok(account)
    }

    /// Whether the file is as it is because git has moved to another commit.
    pub fn has_brought(&self, path: &str) -> bool {
        !self.states.contains_key(path)
            && self
                .brought
                .as_ref()
                .is_none_or(|brought| brought.contains(path))
    }

    /// Whether the next commit would have the file as it is now, and the last has it otherwise.
    pub fn is_staged(&self, path: &str) -> bool {
        self.states
            .get(path)
            .is_some_and(|state| state.ends_with(' '))
    }

    pub fn has_conflict(&self) -> bool {
        self.states
            .values()
            .any(|state| state.contains('U') || state == "AA" || state == "DD")
    }

    /// Whether the commit that HEAD has left had the bytes of `file` at `path`.
    pub fn had(&self, project: &Workspace, path: &str, file: &std::path::Path) -> bool {
        let git = Git(project);
        let committed = self.start.as_ref().and_then(|start| {
            git.text(&[
                "rev-parse",
                "--verify",
                "--end-of-options",
                &format!("{start}:./{path}"),
            ])
            .ok()
        });
        committed.is_some()
            && committed
                == git
                    .text(&["hash-object", "--path", path, "--", &file.to_string_lossy()])
                    .ok()
    }
}
