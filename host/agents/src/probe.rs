//! Tries a library in a child process first, so that one which crashes, hangs or exits on loading
//! costs only itself.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use adlc_base::process::{End, Job};
use adlc_base::{Error, Result};

use crate::agent::Rejection;
use crate::{Agent, search};

const TIMEOUT: Duration = Duration::from_secs(10);
/// What the child prints last, since a library can also exit with status 0.
pub const LOADED: &str = "adlc: loaded";
/// The child's status for an adapter that loads, but describes itself wrongly or not at all.
pub const BROKE_CONTRACT: u8 = 2;

pub fn load(path: &Path) -> Result<Agent, Rejection> {
    if search::is_data(path) {
        return Agent::open(path);
    }
    let reject = |cause: String, broke_contract| Rejection {
        error: Error::new(cause).within(path.display()),
        broke_contract,
    };
    let output = std::env::current_exe().and_then(|adlc| {
        let mut command = Command::new(adlc);
        command.args(["adapters", "probe", "--"]).arg(path);
        Job::new(command, TIMEOUT, 1 << 20).run()
    });
    let output = output.map_err(|error| reject(error.to_string(), false))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let prefix = format!("error: {}: ", path.display());
    match (
        output.end,
        stderr
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix(&prefix)),
    ) {
        (End::Exited(status), _)
            if status.success() && output.stdout.trim_ascii_end().ends_with(LOADED.as_bytes()) =>
        {
            Agent::open(path)
        }
        (End::Exited(status), Some(cause)) => Err(reject(
            cause.into(),
            status.code() == Some(BROKE_CONTRACT.into()),
        )),
        (End::Exited(status), None) => Err(reject(
            format!("it ended the process while loading ({status})"),
            false,
        )),
        _ => Err(reject(
            format!("it did not load within {} seconds", TIMEOUT.as_secs()),
            false,
        )),
    }
}
