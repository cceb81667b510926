//! A bare repository in the cache, and the user's own `git` at work in it.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use adlc_base::process::{End, Job};
use adlc_base::text::{self, credentials, without_credentials};
use adlc_base::{Error, Result, err, limits, paths, platform, progress};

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
/// Everybody gets the committed tree and runs nothing, whatever their settings and the source's attributes.
const SETTINGS: [&str; 6] = [
    "core.symlinks=true",
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
    "maintenance.auto=false",
];
const ATTRIBUTES: &str = "* -text -filter -ident -working-tree-encoding\n";
/// How the name of a repository starts while git works in it.
const AT_WORK: &str = "work-";
/// What git says when a server wants to know who is asking.
const NEEDS_LOGIN: [&str; 5] = [
    "could not read Username",
    "could not read Password",
    "Authentication failed",
    "returned error: 403",
    "Repository not found",
];

pub struct Repository<'a> {
    pub path: PathBuf,
    pub url: &'a str,
    progress: &'a dyn Fn(&str),
}

/// The cache's folder for all that comes from `url`.
pub fn folder_of(url: &str) -> Result<PathBuf> {
    paths::cache_folder(Path::new("git").join(&text::sha256(without_credentials(url))[..16]))
}

/// Does `work` in the repository that the cache has under `name` for `url`, once others are done with that.
pub fn with<T>(
    url: &str,
    name: &str,
    verb: &str,
    work: impl FnOnce(&Repository) -> Result<T>,
) -> Result<T> {
    let (shown, folder) = (without_credentials(url), folder_of(url)?);
    let guard = platform::lock_handle(&folder)?;
    guard.lock()?;
    // The git of a killed adlc may still be writing, so each run works under a name of its own.
    for (left, _) in adlc_base::files::names(&folder)? {
        if left.starts_with(AT_WORK) {
            _ = std::fs::remove_dir_all(folder.join(left));
        }
    }
    let (sound, path) = (
        folder.join(name),
        folder.join(format!("{AT_WORK}{}", text::new_id())),
    );
    let is_new = text::if_present(fs_err::rename(&sound, &path))
        .map_err(paths::in_cache)?
        .is_none();
    let result = progress::during(&format!("{verb} {shown}"), |progress| {
        let repository = Repository {
            path: path.clone(),
            url,
            progress,
        };
        if is_new {
            repository.start("sha1")?;
        }
        work(&repository)
    });
    match result {
        Ok(_) => fs_err::rename(path, sound)?,
        Err(_) => _ = std::fs::remove_dir_all(path),
    }
    result.map_err(|error| {
        let hint = match &error.hint {
            Some(hint) => hint.clone(),
            None if NEEDS_LOGIN.iter().any(|sign| error.message.contains(sign)) => {
                "if it is private, give git a credential helper (for GitHub, `gh auth setup-git`) or use its SSH address; otherwise check the address".into()
            }
            None if shown.contains(".git/") || error.message.contains("does not appear to be a git repository") => {
                format!("check the address with `git ls-remote {shown}`; a folder within a repository goes in `--path DIR`")
            }
            None => format!("check the address and the ref with `git ls-remote {shown}`"),
        };
        error.within(format_args!("could not fetch {shown}")).hint(hint)
    })
}

impl Repository<'_> {
    fn start(&self, object_format: &str) -> Result<()> {
        text::if_present(fs_err::remove_dir_all(&self.path))?;
        fs_err::create_dir_all(self.path.join("info")).map_err(paths::in_cache)?;
        self.git([
            "init",
            "--bare",
            "--quiet",
            "--template=",
            &format!("--object-format={object_format}"),
        ])?;
        Ok(fs_err::write(
            self.path.join("info/attributes"),
            ATTRIBUTES,
        )?)
    }

    /// Fetches with `options` where the server has them, into a repository that hashes as the server's does.
    pub fn fetch(&self, options: &[&str], refspecs: &[&str]) -> Result<()> {
        let fetch = |options: &[&str]| {
            let usual = [
                "fetch",
                "--progress",
                "--no-tags",
                "--no-recurse-submodules",
            ];
            self.git([&usual, options, &["--", self.url], refspecs].concat())
        };
        let mut result = fetch(options);
        let says = |result: &Result<_>, sign| {
            result
                .as_ref()
                .is_err_and(|error| error.message.contains(sign))
        };
        if says(&result, "mismatched algorithms") {
            let is_usual = says(&result, "client sha1");
            self.start(if is_usual { "sha256" } else { "sha1" })?;
            result = fetch(options);
        }
        if says(&result, "does not support shallow") {
            result = fetch(&[]);
        }
        result.map(drop)
    }

    pub fn git(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<String> {
        let mut command = Command::new("git");
        command.current_dir(&self.path).arg("--git-dir=.");
        command
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments);
        // Its errors are told apart by their words.
        command
            .env("LANGUAGE", "en")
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
            keeps_all: false,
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
                    .filter(|line| !line.trim().is_empty() && !line.contains('\r'));
                Err(Error::new(
                    causes
                        .map(|line| line.trim_start_matches("fatal: ").trim())
                        .collect::<Vec<_>>()
                        .join("\n  "),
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
