//! Asks a model, with no key of our own: through the session that called us, through one of the
//! user's agents, or through the user.

pub mod answer;
mod bridge;
mod headless;
mod question;

use std::sync::OnceLock;
use std::time::Duration;

use adlc_agents::AdapterArgs;
use adlc_base::{Error, Result, Workspace, err, limits, progress, text};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::bridge::Bridge;
pub use self::bridge::VARIABLE as BRIDGE_VARIABLE;
use self::headless::Headless;
pub use self::headless::{AGENT_VARIABLE, REVIEWER_VARIABLE};
pub use self::question::{Question, Tier};
use crate::context::Host;

/// How many calls run at once: the lenses of one round. Each call may be a whole agent.
const AT_ONCE: usize = 6;

#[derive(clap::Args)]
pub struct Options {
    /// The agent to ask, headless and read-only [default: $ADLC_AGENT, or the calling one]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The time limit of each call to the model
    #[arg(
        long,
        value_name = "SECONDS",
        default_value = "300",
        env = "ADLC_MODEL_TIMEOUT",
        hide_env_values = true
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

/// Why a gate has no report.
pub enum Pause {
    /// The user is to put these to a model.
    Prompts(Vec<String>),
    Error(Error),
}

impl From<Error> for Pause {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

enum Backend {
    Bridge(Bridge),
    Headless(Box<Headless>),
}

pub enum Model<'a> {
    Live(Live<'a>),
    /// The user is the model. This has their answer, if they have come back with it.
    Manual(Option<String>),
}

pub struct Live<'a> {
    options: &'a Options,
    project: &'a Workspace,
    host: &'a dyn Host,
    /// A gate may have nothing to ask, and then needs no agent.
    backend: OnceLock<Result<Backend>>,
}

impl<'a> Live<'a> {
    pub fn new(options: &'a Options, project: &'a Workspace, host: &'a dyn Host) -> Self {
        Self {
            options,
            project,
            host,
            backend: OnceLock::new(),
        }
    }

    fn backend(&self) -> Result<&Backend> {
        self.backend
            .get_or_init(|| Backend::find(self.options.agent.as_deref(), self.host.adapters()))
            .as_ref()
            .map_err(Error::clone)
    }

    /// Who answers, as the ledger has it.
    pub fn name(&self, tier: Tier) -> Result<String> {
        let name = self.backend()?.name();
        Ok(tier
            .model()
            .map_or(name.to_owned(), |model| format!("{name}: {model}")))
    }

    /// Asks in parallel. An answer that is late, empty or not given is an error in its place.
    pub fn ask_all(&self, questions: &[Question]) -> Result<Vec<Result<String>>> {
        if questions.is_empty() {
            return Ok(Vec::new());
        }
        let backend = self.backend()?;
        let timeout = Duration::from_secs(self.options.timeout.into());
        let ask = |question: &Question| {
            limits::PROMPT
                .check(question.text.len())
                .map_err(|error| error.within("the prompt"))?;
            let answer = match backend {
                Backend::Bridge(bridge) => bridge.ask(self.host, question, timeout),
                Backend::Headless(agent) => {
                    // Agents that start at the same moment can trip over each other's set-up.
                    agent
                        .ask(self.project, question, timeout)
                        .or_else(|_| agent.ask(self.project, question, timeout))
                }
            };
            let answer = answer?.ok_or_else(|| {
                err!(
                    "{} did not answer within {} seconds",
                    backend.name(),
                    timeout.as_secs()
                )
                .hint("raise `--timeout`")
            })?;
            Some(answer)
                .filter(|answer| !answer.trim().is_empty())
                .ok_or_else(|| err!("{} gave an empty answer", backend.name()))
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(AT_ONCE.min(questions.len()))
            .build()
            .map_err(Error::new)?;
        let title = format!(
            "Asking {} {}",
            backend.name(),
            text::count(questions.len(), "question")
        );
        let answers = progress::during(&title, |_| {
            pool.install(|| questions.par_iter().with_max_len(1).map(ask).collect())
        });
        adlc_base::process::check_interrupt()?;
        Ok(answers)
    }
}

impl Backend {
    fn find(agent: Option<&str>, libraries: &AdapterArgs) -> Result<Self> {
        if agent.is_none()
            && let Some(bridge) = Bridge::open()
        {
            return Ok(Self::Bridge(bridge));
        }
        Ok(Self::Headless(Box::new(Headless::find(agent, libraries)?)))
    }

    fn name(&self) -> &str {
        match self {
            Self::Bridge(_) => "the session's model",
            Self::Headless(agent) => agent.id(),
        }
    }
}

/// Says who would be asked, and asks nothing.
pub fn probe(agent: Option<&str>, libraries: &AdapterArgs) -> Result<String> {
    Backend::find(agent, libraries).map(|backend| format!("{} would be asked", backend.name()))
}

impl Model<'_> {
    pub fn is_manual(&self) -> bool {
        matches!(self, Self::Manual(_))
    }

    pub fn has_verdict(&self) -> bool {
        matches!(self, Self::Manual(Some(_)))
    }

    pub fn name(&self, tier: Tier) -> Result<String> {
        if let Self::Live(live) = self {
            live.name(tier)
        } else {
            Ok("prompt-only".into())
        }
    }

    pub fn ask<T: DeserializeOwned>(&self, question: Question) -> Result<T, Pause> {
        Ok(self.ask_each(vec![question])?.remove(0))
    }

    /// By hand, several questions are answered with one JSON list.
    pub fn ask_each<T: DeserializeOwned>(&self, questions: Vec<Question>) -> Result<Vec<T>, Pause> {
        let answers = match self {
            Self::Live(live) => live.ask_all(&questions)?,
            Self::Manual(None) => {
                return Err(Pause::Prompts(
                    questions
                        .into_iter()
                        .map(|question| question.text)
                        .collect(),
                ));
            }
            Self::Manual(Some(verdict)) if questions.len() == 1 => vec![Ok(verdict.clone())],
            Self::Manual(Some(verdict)) => {
                let list = answer::parse::<Vec<Value>>(verdict)
                    .ok()
                    .filter(|list| list.len() == questions.len());
                let list = list.ok_or_else(|| {
                    err!(
                        "the verdict must be a JSON list of {} answers, one for each prompt",
                        questions.len()
                    )
                })?;
                list.iter().map(|answer| Ok(answer.to_string())).collect()
            }
        };
        Ok(answers
            .into_iter()
            .map(|answer| answer::parse(&answer?))
            .collect::<Result<_>>()?)
    }

    /// Asks `first`, whose answers are prose, and then the question that `then` makes of them.
    pub fn ask_about<T: DeserializeOwned>(
        &self,
        first: Vec<Question>,
        then: impl FnOnce(Vec<String>) -> Question,
    ) -> Result<T, Pause> {
        let answers = match self {
            Self::Live(live) => live.ask_all(&first)?.into_iter().collect::<Result<_>>()?,
            Self::Manual(_) => (1..=first.len())
                .map(|number| format!("[Put the answer to prompt {number} here]"))
                .collect(),
        };
        self.ask(then(answers)).map_err(|pause| match pause {
            Pause::Prompts(last) => Pause::Prompts(
                first
                    .into_iter()
                    .map(|question| question.text)
                    .chain(last)
                    .collect(),
            ),
            error => error,
        })
    }
}
