//! Runs a command line that the user gave a gate, such as their tests.

use std::time::Duration;

use adlc_base::process::{self, End, Job};
use adlc_base::{Error, Result, Workspace, limits, platform, text};

pub struct Ran {
    /// `None` if it was cut off, or died of a signal.
    pub code: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a line in a shell, at the project's root.
pub fn run(project: &Workspace, line: &str, timeout: Duration) -> Result<Ran> {
    if line.trim().is_empty() {
        return Err(Error::new("the command is empty"));
    }
    process::unwind_on_interrupt()?;
    let mut command = platform::shell(line);
    // Bytecode of a mutant could outlive it.
    command
        .current_dir(&project.root)
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env_remove(crate::model::BRIDGE_VARIABLE);
    let job = Job::new(command, timeout, limits::DOCUMENT.most);
    let output = job.run()?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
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
