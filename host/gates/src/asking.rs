//! What the gates that ask a model have in common.

use std::fmt;
use std::path::PathBuf;

use adlc_base::{Result, limits, text};
use adlc_lifecycle::{Access, Draft, Line};
use serde::Serialize;

use crate::context::Context;
use crate::gate::{Gate, Report};
use crate::model::{self, Live, Model, Pause};

pub trait ModelGate: clap::Args {
    type Report: Report;
    /// What the gate may change, leaving aside `--write`, `--record` and commands that it is given.
    const ACCESS: Access;

    /// Its access where that depends on its flags.
    fn access(_: &Line) -> Access {
        Self::ACCESS
    }

    fn run(&self, context: &Context, model: &Model) -> Result<Self::Report, Pause>;
}

#[derive(clap::Args)]
pub struct Asking<G: ModelGate> {
    #[command(flatten)]
    gate: G,
    #[command(flatten)]
    options: model::Options,
    /// Print the prompts, and ask nobody
    #[arg(long, conflicts_with = "agent")]
    prompt_only: bool,
    /// Score this answer to the last prompt, and record it; - is standard input
    #[arg(long, value_name = "FILE", requires = "prompt_only")]
    record_verdict: Option<PathBuf>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Asked<R> {
    Prompts {
        prompts: Vec<String>,
    },
    Scored {
        #[serde(flatten)]
        report: R,
        /// The answer, if it was given by hand.
        #[serde(skip)]
        verdict: Option<String>,
    },
}

impl<G: ModelGate> Gate for Asking<G> {
    type Report = Asked<G::Report>;
    const ACCESS: Access = G::ACCESS;

    fn access(line: &Line) -> Access {
        G::access(line)
    }

    fn run(&self, context: &Context) -> Result<Self::Report> {
        let verdict = self
            .record_verdict
            .as_ref()
            .map(|path| text::read_argument(path, &limits::PROMPT))
            .transpose()?;
        let model = if self.prompt_only {
            Model::Manual(verdict.clone())
        } else {
            Model::Live(Live::new(&self.options, &context.project, context.host))
        };
        match self.gate.run(context, &model) {
            Ok(report) => Ok(Asked::Scored { report, verdict }),
            Err(Pause::Prompts(prompts)) => Ok(Asked::Prompts { prompts }),
            Err(Pause::Error(error)) => Err(error),
        }
    }
}

impl<R: Report> Report for Asked<R> {
    fn passed(&self) -> bool {
        !matches!(self, Self::Scored { report, .. } if !report.passed())
    }

    fn is_always_recorded(&self) -> bool {
        matches!(self, Self::Scored { report, verdict } if verdict.is_some() || report.is_always_recorded())
    }

    fn evidence(&self) -> Vec<Draft> {
        let Self::Scored { report, verdict } = self else {
            return Vec::new();
        };
        let mut evidence = report.evidence();
        for (data, verdict) in evidence
            .iter_mut()
            .filter_map(|draft| draft.data.as_mut().zip(verdict.as_deref()))
        {
            if data["verdict"].is_null() {
                data["verdict"] = verdict.into();
            }
        }
        evidence
    }
}

impl<R: Report> fmt::Display for Asked<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scored { report, .. } => report.fmt(f),
            Self::Prompts { prompts } => {
                prompts.iter().zip(1..).try_for_each(|(prompt, number)| {
                    writeln!(
                        f,
                        "--- prompt {number} of {} ---\n{prompt}\n",
                        prompts.len()
                    )
                })
            }
        }
    }
}
