//! Asks the user's `git` about the project's own repository.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use adlc_base::files::{self, Listing};
use adlc_base::{Result, Workspace, err, paths};

const USUAL_BASES: [&str; 4] = ["main", "master", "origin/main", "origin/master"];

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
        let tip = match base {
            Some(base) => self.commit(base)?,
            None => USUAL_BASES
                .iter()
                .find_map(|name| self.commit(name).ok())
                .ok_or_else(|| {
                    err!("there is no branch {}", USUAL_BASES.join(", "))
                        .hint("name one with `--base REF`")
                })?,
        };
        self.text(&["merge-base", &tip, &head]).map_err(|_| {
            err!(
                "HEAD and {} have no commit in common",
                base.unwrap_or("the main branch")
            )
            .hint("in a shallow clone, run `git fetch --unshallow`")
        })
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
