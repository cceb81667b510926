//! Asks an installed agent which release it is.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use adlc_base::process::{End, Job};
use regex_lite::Regex;
use semver::Version;

const TIMEOUT: Duration = Duration::from_secs(10);

/// The first three numbers that `--version` prints, so that a preview counts as its release.
pub fn of(program: &Path) -> Option<Version> {
    let mut command = Command::new(program);
    // Started in the project, an agent might load its settings and plugins.
    let empty = tempfile::tempdir().ok()?;
    command.arg("--version").current_dir(&empty);
    let job = Job::new(command, TIMEOUT, 1 << 16);
    let output = job
        .run()
        .ok()
        .filter(|output| matches!(output.end, End::Exited(status) if status.success()))?;
    let numbers = Regex::new(r"\d+\.\d+\.\d+").expect("the pattern is valid");
    numbers
        .find(&String::from_utf8_lossy(&output.stdout))?
        .as_str()
        .parse()
        .ok()
}
