//! Runs a command line that the user gave a gate, such as their tests.

use std::ffi::OsString;
use std::time::Duration;

use adlc_base::process::{self, End, Job};
use adlc_base::{Error, Result, Workspace, limits, platform, text};
use adlc_lifecycle::ledger::key;

pub const GIT_VARIABLES: [&str; 3] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];
const SHOWN_LINES: usize = 40;

pub struct Ran {
    /// `None` if it was cut off, or died of a signal.
    pub code: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a line in a shell, at the project's root.
pub fn run(project: &Workspace, line: &str, timeout: Duration) -> Result<Ran> {
    run_with(project, line, timeout, &[], &|_| {})
}

/// The same with more variables. `show` is given the latest line of output.
pub fn run_with(
    project: &Workspace,
    line: &str,
    timeout: Duration,
    variables: &[(&str, OsString)],
    show: &dyn Fn(&str),
) -> Result<Ran> {
    if line.trim().is_empty() {
        return Err(Error::new("the command is empty"));
    }
    process::unwind_on_interrupt()?;
    let mut command = platform::shell(line);
    // Bytecode of a mutant could outlive it.
    command
        .current_dir(&project.root)
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .envs(variables.iter().cloned());
    // A git hook sets git's, and a test that runs git must not reach the user's repository through them.
    for name in [crate::model::BRIDGE_VARIABLE, key::VARIABLE]
        .iter()
        .chain(&GIT_VARIABLES)
    {
        command.env_remove(name);
    }
    let plain =
        |bytes: &[u8]| anstream::adapter::strip_str(&String::from_utf8_lossy(bytes)).to_string();
    let watch = |bytes: &[u8]| {
        if let Some(line) = plain(bytes).lines().rfind(|line| !line.trim().is_empty()) {
            show(&text::excerpt(line, 70));
        }
    };
    let output = Job {
        keeps_all: true,
        watch: &watch,
        ..Job::new(command, timeout, limits::DOCUMENT.most)
    }
    .run()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| plain(bytes));
    let code = if let End::Exited(status) = output.end {
        status.code()
    } else {
        None
    };
    Ok(Ran {
        code,
        timed_out: matches!(output.end, End::TimedOut),
        stdout,
        stderr,
    })
}

/// `template` with `value`, as one word, in place of `{name}`, be that in quotes or not.
pub fn filled(template: &str, name: &str, value: &str) -> String {
    let (placeholder, word) = (format!("{{{name}}}"), text::quoted(value));
    let mut pieces = template.split(&placeholder);
    let mut line = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let open_quote = ["", "'", "\""]
            .into_iter()
            .find(|quote| shlex::split(&format!("{line}{quote}")).is_some())
            .unwrap_or_default();
        line.extend([open_quote, &word, open_quote, piece]);
    }
    line
}

impl Ran {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    pub fn says(&self, sign: &str) -> bool {
        self.stdout.contains(sign) || self.stderr.contains(sign)
    }

    /// The last lines of each stream.
    pub fn tail(&self) -> String {
        let mut tail = Vec::new();
        for stream in [&self.stdout, &self.stderr] {
            let lines: Vec<&str> = stream.trim().lines().collect();
            tail.extend(
                lines[lines.len().saturating_sub(SHOWN_LINES)..]
                    .iter()
                    .map(|line| &line[..line.floor_char_boundary(300)]),
            );
        }
        tail.join("\n")
    }

    /// How it ended, with its last words.
    pub fn failure(&self) -> String {
        let end = match self.code {
            Some(code) => format!("exited {code}"),
            None if self.timed_out => "ran out of time".into(),
            None => "was killed".into(),
        };
        let said = if self.stderr.trim().is_empty() {
            &self.stdout
        } else {
            &self.stderr
        };
        text::last_lines(said).map_or(end.clone(), |words| format!("{end}: {words}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_one_word() {
        let value = "a b'\"$(x) {file}";
        for template in ["run {file}", "run '{file}'", "run \"{file}\""] {
            assert_eq!(
                shlex::split(&filled(template, "file", value)).unwrap(),
                ["run", value]
            );
        }
        assert_eq!(
            shlex::split(&filled("run \"see {file}\" {file}", "file", value)).unwrap(),
            ["run", &format!("see {value}"), value]
        );
    }
}
