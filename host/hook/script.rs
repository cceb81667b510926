//! Runs a skill's script and reads its verdict.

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

impl Script {
    pub fn run(&self, project: &Path, stdin: &[u8]) -> Result<Reply> {
        let Output { end, stdout, stderr } = self.start(project, stdin)?;
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
        match end {
            End::Exited(status) if status.success() && stdout.is_empty() => Ok(Reply::Nothing),
            End::Exited(status) if status.success() => Ok(Reply::Context(stdout)),
            // Some agents go on after a refusal that gives no reason.
            End::Exited(status) if status.code() == Some(BLOCK) && stderr.is_empty() => {
                Ok(Reply::Deny(format!("Blocked by the `{}` hook.", self.skill)))
            }
            End::Exited(status) if status.code() == Some(BLOCK) => Ok(Reply::Deny(stderr)),
            End::Exited(status) => Err(Error::new(format!("its script failed ({status}) {stderr}").trim_end())),
            End::TimedOut => Err(Error::new(format!("its script timed out after {} s and was stopped", self.timeout))),
            End::Flooded => {
                let notice = format!(
                    "the output of the `{}` hook was dropped: {}",
                    self.skill,
                    limits::SCRIPT_OUTPUT.exceeded()
                );
                crate::ui::warn(&notice);
                Ok(Reply::Context(format!("[adlc: {notice}]")))
            }
        }
    }

    fn start(&self, project: &Path, stdin: &[u8]) -> Result<Output> {
        for interpreter in self.interpreters {
            let mut command = Command::new(interpreter[0]);
            command
                .args(&interpreter[1..])
                .arg(self.skill_folder.join(&self.file))
                .args(&self.arguments)
                .current_dir(project);
            command.env("ADLC_PROJECT_DIR", project).env("ADLC_SKILL_DIR", &self.skill_folder);
            let job = Job {
                command,
                stdin: stdin.to_vec(),
                timeout: Duration::from_secs(self.timeout.min(super::LONGEST_TIMEOUT)),
                stdout_limit: limits::SCRIPT_OUTPUT.most,
                own_group: true,
                watch: &|_| {},
            };
            match job.run() {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                result => return Ok(result?),
            }
        }
        Err(Error::new(format!("its script needs `{}`, which is not on PATH", self.interpreters[0][0])))
    }
}
