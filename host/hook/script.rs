//! Runs a handler's program and reads its verdict.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use adlc_adapter_api::Reply;

use super::action::Script;
use crate::error::{Error, Result};
use crate::limits;
use crate::process::{End, Job, Output};

/// The exit status by which a script refuses.
const BLOCK: i32 = 2;

pub enum Verdict {
    Printed(String),
    Refused(String),
    /// With a notice for the model.
    Flooded(String),
}

impl Script {
    pub fn run(&self, project: &Path, stdin: &[u8]) -> Result<Reply> {
        let prepare = |command: &mut Command| {
            command.arg(self.skill_folder.join(&self.file)).args(&self.arguments).current_dir(project);
            command.env("ADLC_PROJECT_DIR", project).env("ADLC_SKILL_DIR", &self.skill_folder);
        };
        Ok(match execute(&self.skill, self.interpreters, prepare, stdin, self.timeout)? {
            Verdict::Printed(text) if text.is_empty() => Reply::Nothing,
            Verdict::Printed(text) | Verdict::Flooded(text) => Reply::Context(text),
            Verdict::Refused(reason) => Reply::Deny(reason),
        })
    }
}

/// Some agents go on after a refusal that gives no reason.
pub fn bare_refusal(hook: &str) -> String {
    format!("Blocked by the `{hook}` hook.")
}

/// Runs the first of `interpreters` that is installed, after `prepare` has completed its command.
pub fn execute(
    hook: &str,
    interpreters: &[&[&str]],
    prepare: impl Fn(&mut Command),
    stdin: &[u8],
    seconds: u64,
) -> Result<Verdict> {
    let start = |interpreter: &&[&str]| {
        let mut command = Command::new(interpreter[0]);
        prepare(command.args(&interpreter[1..]));
        let job = Job {
            command,
            stdin: stdin.to_vec(),
            timeout: Duration::from_secs(seconds.min(crate::bundle::events::LONGEST_TIMEOUT)),
            stdout_limit: limits::SCRIPT_OUTPUT.most,
            own_group: true,
            watch: &|_| {},
        };
        Some(job.run()).filter(|result| !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound))
    };
    let missing = || Error::new(format!("its script needs `{}`, which is not on PATH", interpreters[0][0]));
    let Output { end, stdout, stderr } = interpreters.iter().find_map(start).ok_or_else(missing)??;
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
    match end {
        End::Exited(status) if status.success() => Ok(Verdict::Printed(stdout)),
        End::Exited(status) if status.code() == Some(BLOCK) => {
            Ok(Verdict::Refused(if stderr.is_empty() { bare_refusal(hook) } else { stderr }))
        }
        End::Exited(status) => Err(Error::new(format!("its script failed ({status}) {stderr}").trim_end())),
        End::TimedOut => Err(Error::new(format!("its script timed out after {seconds} s and was stopped"))),
        End::Flooded => {
            let notice = format!("the output of the `{hook}` hook was dropped: {}", limits::SCRIPT_OUTPUT.exceeded());
            crate::ui::warn(&notice);
            Ok(Verdict::Flooded(format!("[adlc: {notice}]")))
        }
    }
}
