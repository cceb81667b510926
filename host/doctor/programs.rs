//! The two programs that a hook involves: the agent, and the `adlc` that it finds.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use adlc_adapter_api::{Finding, Launcher};
use regex_lite::Regex;
use semver::Version;

use super::chart::{Chart, Check};
use crate::error::{Error, Result};
use crate::hook::entry;
use crate::process::{End, Job};
use crate::registry::Agent;

const VERSION_TIMEOUT: Duration = Duration::from_secs(10);

/// Another program of the name is never started: there is no telling what it would do.
pub fn check_adlc(chart: &mut Chart) -> Result<()> {
    let this = std::env::current_exe()?;
    let put_first = format!("put {} first on PATH", this.parent().unwrap_or(&this).display());
    let found = entry::find_adlc()
        .ok_or_else(|| Error::new("hooks cannot find `adlc`, so none of them runs").hint(entry::how_to_install()))?;
    if fs_err::canonicalize(&found)? != fs_err::canonicalize(&this)? {
        let theirs = fs_err::read(&found)?;
        if is_our_launcher(&theirs) {
            let mend = "run `npm rebuild --global adlc-agents-cli` with scripts allowed, or put the native binary first on PATH";
            chart.note(
                Check::Adlc,
                Finding::warning(
                    format!("hooks start adlc through Node, at {}, which slows every call", found.display()),
                    mend,
                ),
            );
            return Ok(());
        }
        if theirs != fs_err::read(&this)? {
            let what =
                if is_node_script(&theirs) { "a Node program of the same name" } else { "another program or release" };
            return Err(Error::new(format!("hooks find {}, which is not this adlc but {what}", found.display()))
                .hint(format!("uninstall it, or {put_first}")));
        }
    }
    chart.pass(Check::Adlc, format!("hooks find this adlc at {}", found.display()));
    Ok(())
}

/// The npm package's bin where its install script has not run, or a package manager's shim for that.
fn is_our_launcher(program: &[u8]) -> bool {
    let signs = ["adlc-agents-cli launcher", "adlc-agents-cli/bin/adlc", r"adlc-agents-cli\bin\adlc"];
    program.len() < 10_000 && str::from_utf8(program).is_ok_and(|text| signs.iter().any(|sign| text.contains(sign)))
}

fn is_node_script(program: &[u8]) -> bool {
    let first_line = program.split(|byte| *byte == b'\n').next().unwrap_or_default();
    first_line.starts_with(b"#!") && String::from_utf8_lossy(first_line).contains("node")
}

pub fn check_agent(agent: &Agent, chart: &mut Chart) -> Result<()> {
    let name = &agent.name;
    let absent = |why: String| Finding::warning(why, format!("install {name}, unless only others use it here"));
    let Some(Launcher { program, oldest, .. }) = &agent.launcher else {
        if !agent.home.0.is_empty() && !agent.is_detected() {
            chart.note(Check::Agent, absent(format!("{name} does not seem to be installed")));
        }
        return Ok(());
    };
    let Ok(path) = which::which(program) else {
        chart.note(Check::Agent, absent(format!("{name} does not seem to be installed: `{program}` is not on PATH")));
        return Ok(());
    };
    let Some(oldest) = oldest else {
        chart.pass(Check::Agent, format!("{name} is at {}", path.display()));
        return Ok(());
    };
    let oldest = Version::parse(oldest).map_err(|error| agent.fault(format_args!("its oldest release: {error}")))?;
    match release_of(&path) {
        Some(release) if release >= oldest => chart.pass(Check::Agent, format!("{name} {release} is new enough")),
        Some(release) => {
            return Err(
                Error::new(format!("{name} {release} is too old")).hint(format!("update {name} to {oldest} or later"))
            );
        }
        None => chart.note(
            Check::Agent,
            Finding::warning(
                format!("`{program} --version` gave no release"),
                format!("see that {name} starts, and is {oldest} or later"),
            ),
        ),
    }
    Ok(())
}

/// The first three numbers that `--version` prints, so that a preview counts as its release.
fn release_of(program: &Path) -> Option<Version> {
    let mut command = Command::new(program);
    // Started in the project, an agent might load its settings and plugins.
    let empty = tempfile::tempdir().ok()?;
    command.arg("--version").current_dir(&empty);
    let job = Job {
        command,
        stdin: Vec::new(),
        timeout: VERSION_TIMEOUT,
        stdout_limit: 1 << 16,
        own_group: true,
        watch: &|_| {},
    };
    let output = job.run().ok().filter(|output| matches!(output.end, End::Exited(status) if status.success()))?;
    let numbers = Regex::new(r"\d+\.\d+\.\d+").expect("the pattern is valid");
    numbers.find(&String::from_utf8_lossy(&output.stdout))?.as_str().parse().ok()
}
