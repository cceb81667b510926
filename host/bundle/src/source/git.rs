//! Fetches with the user's own `git`, so that their credentials, SSH set-up and proxies apply.
//!
//! The cache has a bare repository for each URL, and beside it one folder for each commit that was
//! asked for. Such a folder appears whole and never changes, so it is used without the network.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use adlc_base::process::{End, Job};
use adlc_base::text::{self, credentials, without_credentials};
use adlc_base::{Error, Result, bail, err, limits, paths, platform, progress};

const TIMEOUT: Duration = Duration::from_secs(300);
/// Variables that are set inside a git hook, where they would point git at the user's repository.
const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
];
/// Everybody gets the committed bytes, whatever their settings and the source's attributes.
const ATTRIBUTES: &str = "* -text -filter -ident -working-tree-encoding\n";

/// Returns the folder that holds `revision`, or the default branch, and its commit.
pub fn fetch(url: &str, revision: Option<&str>) -> Result<(PathBuf, String)> {
    let shown = without_credentials(url);
    let folder = paths::cache()?
        .join("git")
        .join(&text::sha256(&shown)[..16]);
    fs_err::create_dir_all(&folder)?;
    let folder = fs_err::canonicalize(folder)?;
    let revision = revision.unwrap_or("HEAD");
    if revision.starts_with(['-', '+', '^']) || revision.contains([':', '*']) {
        bail!("`{revision}` is not the name of a branch, tag or commit");
    }
    if is_commit(revision) && revision.len() >= 40 && folder.join(revision).is_dir() {
        return Ok((folder.join(revision), revision.to_owned()));
    }

    let guard = platform::lock_handle(&folder)?;
    guard.lock()?;
    let commit = progress::during(&format!("Fetching {shown}"), |progress| {
        let repository = Repository {
            path: folder.join("repository"),
            url,
            progress,
        };
        let commit = repository.download(revision)?;
        if !folder.join(&commit).is_dir() {
            repository.check_out(&commit, &folder)?;
        }
        Ok(commit)
    });
    let commit = commit.map_err(|error: Error| {
        let hint = error.hint.clone().unwrap_or_else(|| {
            format!("check the address and the ref with `git ls-remote {shown}`")
        });
        error
            .within(format_args!("could not fetch {shown}"))
            .hint(hint)
    })?;
    Ok((folder.join(&commit), commit))
}

fn is_commit(revision: &str) -> bool {
    revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

struct Repository<'a> {
    path: PathBuf,
    url: &'a str,
    progress: &'a dyn Fn(&str),
}

impl Repository<'_> {
    fn download(&self, revision: &str) -> Result<String> {
        // The flag is gone while git works: a repository without it was interrupted, and may hold
        // git's lock files.
        let sound = self.path.join("adlc-sound");
        if text::if_present(fs_err::remove_file(&sound))?.is_none() {
            text::if_present(fs_err::remove_dir_all(&self.path))?;
            fs_err::create_dir_all(self.path.join("info"))?;
            self.git(["init", "--bare", "--quiet", "--template="])?;
            fs_err::write(self.path.join("info/attributes"), ATTRIBUTES)?;
        }
        let fetch = [
            "fetch",
            "--progress",
            "--no-tags",
            "--no-recurse-submodules",
        ];
        let refspec = format!("+{revision}:refs/adlc/latest");
        let commit = match self.git([&fetch[..], &["--depth=1", "--", self.url, &refspec]].concat())
        {
            Ok(_) => self.git(["rev-parse", "--verify", "refs/adlc/latest^{commit}"])?,
            // No server hands out a commit by a short name, and some not by its full one.
            Err(_) if is_commit(revision) => {
                let all = [
                    "--depth=2147483647",
                    "--",
                    self.url,
                    "+refs/heads/*:refs/heads/*",
                    "+refs/tags/*:refs/tags/*",
                ];
                self.git([&fetch[..], &all].concat())?;
                let found = self.git(["rev-parse", "--verify", &format!("{revision}^{{commit}}")]);
                found.map_err(|_| err!("it has no commit {revision}"))?
            }
            Err(error) => return Err(error),
        };
        fs_err::write(sound, "")?;
        Ok(commit.trim().to_owned())
    }

    fn check_out(&self, commit: &str, folder: &Path) -> Result<()> {
        let listing = self.git(["ls-tree", "-r", "--long", commit])?;
        let sizes = listing
            .lines()
            .filter_map(|line| line.split_whitespace().nth(3)?.parse::<u64>().ok());
        limits::SOURCE_BYTES.check(sizes.sum::<u64>())?;

        let partial = folder.join("partial");
        text::if_present(fs_err::remove_dir_all(&partial))?;
        for leftover in ["index", "index.lock"] {
            text::if_present(fs_err::remove_file(self.path.join(leftover)))?;
        }
        fs_err::create_dir(&partial)?;
        let arguments = ["read-tree", "--reset", "-u", commit].map(OsStr::new);
        self.git(
            [
                &[OsStr::new("--work-tree"), partial.as_os_str()],
                &arguments[..],
            ]
            .concat(),
        )?;
        Ok(fs_err::rename(partial, folder.join(commit))?)
    }

    fn git(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
        let mut command = Command::new("git");
        command
            .current_dir(&self.path)
            .args(["--git-dir=.", "-c", "maintenance.auto=false"])
            .args(arguments);
        command
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        let watch = |bytes: &[u8]| {
            let lines = String::from_utf8_lossy(bytes);
            if let Some(line) = lines.split(['\r', '\n']).rfind(|line| line.contains('%')) {
                (self.progress)(&self.redact(line));
            }
        };
        // ssh may need the terminal for a passphrase, so git stays in our process group.
        let job = Job {
            command,
            stdin: Vec::new(),
            timeout: TIMEOUT,
            stdout_limit: 256 << 20,
            own_group: false,
            watch: &watch,
        };
        let output = job.run().map_err(|error| match error.kind() {
            ErrorKind::NotFound => Error::new("git is not on PATH").hint("install git"),
            _ => error.into(),
        })?;
        match output.end {
            End::Exited(status) if status.success() => {
                Ok(String::from_utf8_lossy(&output.stdout).into_owned())
            }
            End::Exited(_) => {
                let stderr = self.redact(&String::from_utf8_lossy(&output.stderr));
                let causes = stderr
                    .lines()
                    .take_while(|line| !line.is_empty())
                    .filter(|line| !line.contains('\r'));
                Err(Error::new(
                    causes
                        .map(|line| line.trim_start_matches("fatal: "))
                        .collect::<Vec<_>>()
                        .join("; "),
                ))
            }
            End::TimedOut => Err(err!("git took more than {} seconds", TIMEOUT.as_secs())),
            End::Flooded => Err(limits::SOURCE_BYTES.exceeded()),
        }
    }

    fn redact(&self, text: &str) -> String {
        let secrets = credentials(self.url)
            .into_iter()
            .flat_map(|secret| secret.split(':'))
            .filter(|part| !part.is_empty());
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}
