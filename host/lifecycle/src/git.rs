//! Asks the user's `git` about the project's own repository.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use adlc_base::files::{self, Listing};
use adlc_base::{Result, Workspace, err, paths};

/// The names of a main branch, and those that it may have where there is neither.
const MAIN_NAMES: [[&str; 2]; 2] = [["main", "master"], ["trunk", "develop"]];
const ORIGINS_HEAD: &str = "refs/remotes/origin/HEAD";

#[derive(Clone, Copy)]
pub struct Git<'a>(pub &'a Workspace);

impl Git<'_> {
    /// Runs in the project's root, leaves the index alone, and quotes no path for being non-ASCII.
    pub fn command(self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.0.root).stdin(Stdio::null());
        command.args(["--no-optional-locks", "-c", "core.quotePath=false"]);
        command
    }

    pub fn bytes(self, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        let mut command = self.command();
        adlc_base::process::announce(command.args(arguments));
        let output = command.output();
        let output =
            output.map_err(|cause| err!("git does not start: {cause}").hint("install git"))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let verb = arguments
            .first()
            .map(|verb| verb.as_ref().to_string_lossy())
            .unwrap_or_default();
        Err(err!(
            "`git {verb}` failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))
    }

    /// What it prints, less the final line end.
    pub fn text(self, arguments: &[impl AsRef<OsStr>]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?)
            .trim_end_matches('\n')
            .to_owned())
    }

    /// The fields that a command prints under `-z`.
    pub fn fields(self, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<String>> {
        Ok(String::from_utf8_lossy(&self.bytes(arguments)?)
            .split_terminator('\0')
            .map(String::from)
            .collect())
    }

    /// The bytes of each object, in order.
    pub fn blobs(self, objects: &[&str]) -> Result<Vec<Vec<u8>>> {
        if objects.is_empty() {
            return Ok(Vec::new());
        }
        let mut names = tempfile::tempfile()?;
        names.write_all(
            objects
                .iter()
                .flat_map(|object| [object, "\n"])
                .collect::<String>()
                .as_bytes(),
        )?;
        names.rewind()?;
        let output = self
            .command()
            .args(["cat-file", "--batch=%(objectsize)"])
            .stdin(names)
            .output()?;
        let mut rest = &output.stdout[..];
        let mut next = || {
            let (size, body) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            let (blob, after) =
                body.split_at_checked(str::from_utf8(size).ok()?.trim().parse().ok()?)?;
            rest = after.get(1..)?;
            Some(blob.to_vec())
        };
        objects
            .iter()
            .map(|object| next().ok_or_else(|| err!("git cannot read the object {object}")))
            .collect()
    }

    /// The files at or below `paths` in a commit.
    pub fn files_at(self, commit: &str, paths: &[&str]) -> Result<Listing> {
        let records = self.fields(&[&["ls-tree", "-r", "-z", commit, "--"], paths].concat())?;
        let entries = records.iter().filter_map(|record| record.split_once('\t'));
        let (plain, others): (Vec<_>, Vec<_>) =
            entries.partition(|(header, _)| header.starts_with("100"));
        let objects: Vec<&str> = plain
            .iter()
            .filter_map(|(header, _)| header.rsplit(' ').next())
            .collect();
        let plain = plain
            .iter()
            .zip(self.blobs(&objects)?)
            .map(|((_, path), bytes)| (path.to_string(), Some(bytes)));
        Ok(plain
            .chain(others.iter().map(|(_, path)| (path.to_string(), None)))
            .collect())
    }

    /// The files that each of the last `most` commits changed.
    pub fn history(self, most: usize) -> Result<Vec<Vec<String>>> {
        // No path starts with a slash, so one marks the start of a commit.
        let log = [
            "log",
            "--format=tformat:/",
            "--name-only",
            "--no-renames",
            "--no-show-signature",
            "--relative",
            "-z",
            &format!("--max-count={most}"),
        ];
        let fields = self.fields(&log)?;
        let commits = fields.split(|field| field == "/").skip(1);
        Ok(commits
            .map(|files| {
                files
                    .iter()
                    .map(|file| file.trim_start_matches('\n').to_owned())
                    .collect()
            })
            .collect())
    }

    /// The files that `commit` changed, or as a merge, brought in.
    pub fn files_of(self, commit: &str) -> Result<Vec<String>> {
        self.fields(&[
            "show",
            "--format=",
            "--name-only",
            "--first-parent",
            "--relative",
            "--no-show-signature",
            "-z",
            commit,
        ])
    }

    /// The commit that a user's `revision` names. Only that may go into other commands.
    pub fn commit(self, revision: &str) -> Result<String> {
        let found = self.text(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]);
        found.or_else(|_| {
            self.text(&["rev-parse", "--git-dir"])
                .map_err(|error| error.hint("run this in a git repository"))?;
            Err(err!("`{revision}` names no commit here").hint("check the name, or fetch it first"))
        })
    }

    /// Where HEAD left `base`, or with none given, the main branch.
    pub fn merge_base(self, base: Option<&str>) -> Result<String> {
        let head = self.commit("HEAD")?;
        match base {
            Some(base) => self.common_commit(&head, &[self.commit(base)?], base),
            None => self.fork_point(&head),
        }
    }

    /// The latest commit that `head` shares with any copy of the main branch, since some may be behind.
    pub fn fork_point(self, head: &str) -> Result<String> {
        let branches = self.main_branches();
        if branches.is_empty() {
            return Err(
                err!("there is no branch {}", MAIN_NAMES.concat().join(", "))
                    .hint("name one with `--base REF`"),
            );
        }
        self.common_commit(head, &branches, "the main branch")
    }

    fn common_commit(self, head: &str, others: &[String], name: &str) -> Result<String> {
        let arguments: Vec<&str> = ["merge-base", head]
            .into_iter()
            .chain(others.iter().map(String::as_str))
            .collect();
        self.text(&arguments).map_err(|_| {
            err!("HEAD and {name} have no commit in common")
                .hint("in a shallow clone, run `git fetch --unshallow`")
        })
    }

    /// The refs of the main branch, here and in the remotes.
    pub fn main_branches(self) -> Vec<String> {
        let refs = |name: &str| {
            ["heads", "remotes/origin", "remotes/upstream"]
                .map(|place| format!("refs/{place}/{name}"))
        };
        let [usual, rare] = MAIN_NAMES.map(|names| names.map(refs).concat());
        let ask = [
            "for-each-ref",
            "--format=%(refname) %(symref)",
            ORIGINS_HEAD,
        ]
        .map(String::from);
        let listed = self
            .text(&[&ask[..], &usual, &rare].concat())
            .unwrap_or_default();
        let listed: Vec<(&str, &str)> = listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .collect();
        let present = |names: &[String]| {
            Vec::from_iter(
                names
                    .iter()
                    .filter(|name| listed.iter().any(|(own, _)| own == name))
                    .cloned(),
            )
        };
        let mut found = present(&usual);
        // A clone of a checkout has that one's branch for its origin's HEAD.
        if let Some((_, target)) = listed.iter().find(|(name, _)| *name == ORIGINS_HEAD)
            && !found.iter().any(|own| own == target)
            && (found.is_empty() || rare.iter().any(|own| own == target))
        {
            found.push(target.to_string());
        }
        if found.is_empty() {
            present(&rare)
        } else {
            found
        }
    }

    /// Whether all that HEAD has beyond the main branch comes after `commit`.
    pub fn is_before_branch(self, commit: &str) -> bool {
        self.merge_base(None).map_or(true, |fork| {
            self.bytes(&["merge-base", "--is-ancestor", commit, &fork])
                .is_ok()
        })
    }

    /// `None` if HEAD is detached.
    pub fn branch(self) -> Option<String> {
        self.text(&["branch", "--show-current"])
            .ok()
            .filter(|name| !name.is_empty())
    }

    pub fn is_on_main(self) -> bool {
        self.branch().is_none_or(|name| {
            self.main_branches()
                .iter()
                .any(|main| main.rsplit('/').next() == Some(&name))
        })
    }

    /// The newest `most` refs below `namespaces` that the main branch has not merged, each with its commit.
    pub fn unmerged(self, namespaces: &[&str], most: usize) -> Vec<(String, String)> {
        let mut arguments = Vec::from(
            [
                "for-each-ref",
                "--format=%(refname:short) %(objectname)",
                "--sort=-committerdate",
            ]
            .map(String::from),
        );
        arguments.push(format!("--count={most}"));
        arguments.extend(
            self.main_branches()
                .iter()
                .map(|main| format!("--no-merged={main}")),
        );
        arguments.extend(namespaces.iter().map(ToString::to_string));
        let listed = self.text(&arguments).unwrap_or_default();
        let refs = listed.lines().filter_map(|line| line.split_once(' '));
        refs.map(|(name, commit)| (name.into(), commit.into()))
            .collect()
    }

    /// The text of a file in a commit.
    pub fn read(self, commit: &str, path: &str) -> Result<Option<String>> {
        let bytes = self.files_at(commit, &[path])?.remove(path).flatten();
        bytes
            .map(|bytes| adlc_base::text::decode(&bytes).map_err(|error| error.within(path)))
            .transpose()
    }

    /// How git's paths from the top of the work tree start, for the project's files.
    pub fn prefix(self) -> String {
        let top = paths::work_tree(&self.0.root).unwrap_or(&self.0.root);
        let inner = Workspace::project(top).show(&self.0.root);
        if inner.is_empty() { inner } else { inner + "/" }
    }

    /// The files that are not as HEAD has them, untracked ones included, relative to the project.
    /// What a killed write has left is swept away instead.
    pub fn uncommitted(self) -> Result<Vec<String>> {
        let prefix = self.prefix();
        let lines = self.fields(&[
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignored=matching",
            "--",
            ".",
        ])?;
        let mut paths = Vec::new();
        for line in &lines {
            let Some(path) = line.get(3..).and_then(|path| path.strip_prefix(&prefix)) else {
                continue;
            };
            if files::is_temp_file(path.rsplit('/').next().unwrap_or(path)) {
                files::sweep(&self.0.root.join(path));
            } else if !line.starts_with("!!") {
                paths.push(path.to_owned());
            }
        }
        Ok(paths)
    }
}
