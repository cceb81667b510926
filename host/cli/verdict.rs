//! A command's exit status.

use std::process::ExitCode;

use adlc_base::error::Kind;
use adlc_base::{Error, Result};

use crate::ui;

/// How a command that ran to its end went.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verdict {
    Done,
    /// Some of the work could not be done.
    Incomplete,
    /// A check found something wrong.
    Failed,
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        Self::from(match verdict {
            Verdict::Done => 0,
            Verdict::Incomplete => 1,
            Verdict::Failed => 2,
        })
    }
}

impl Verdict {
    pub fn of_check(passed: bool) -> Self {
        if passed { Self::Done } else { Self::Failed }
    }

    pub fn of_refusal(error: Error) -> Result<Self> {
        if error.kind != Kind::Refusal {
            return Err(error);
        }
        ui::error(&error);
        Ok(Self::Failed)
    }
}
