//! Checks that each acceptance criterion of a spec says how it is verified.

use std::fmt;
use std::path::PathBuf;

use adlc_base::{err, limits, text};
use adlc_lifecycle::proof::{Log, log};
use adlc_lifecycle::{Access, Draft, Evidence};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::asking::ModelGate;
use crate::context::Context;
use crate::criteria::{self, Criterion, Status};
use crate::gate::Report;
use crate::model::{Model, Pause, Question, Tier};

const TASK: &str = r#"Each of these acceptance criteria names a way to verify it. Find those whose way proves nothing: it
would pass whether or not the behaviour is there, it checks something else, or it is too vague to carry out.

Answer with JSON alone: {"vacuous": [{"line": 12, "reason": "..."}]}. The list is empty if all of them hold."#;

/// Fail if a criterion of a spec does not say how it is checked
#[derive(clap::Args)]
pub struct SpecLint {
    /// The spec, in Markdown
    spec: PathBuf,
    /// Also have a model find criteria whose check proves nothing
    #[arg(long)]
    llm: bool,
}

#[derive(Serialize)]
pub struct Lint {
    file: String,
    total: usize,
    verified: usize,
    wishes: usize,
    criteria: Vec<Criterion>,
}

#[derive(Deserialize)]
struct Answer {
    vacuous: Vec<Vacuous>,
}

#[derive(Deserialize)]
struct Vacuous {
    line: usize,
    #[serde(default)]
    reason: String,
}

impl ModelGate for SpecLint {
    type Report = Lint;
    const ACCESS: Access = Access::Checks;

    fn run(&self, context: &Context, model: &Model) -> Result<Lint, Pause> {
        let mut criteria = criteria::of(&text::read_argument(&self.spec, &limits::PROMPT)?);
        let verified = |criteria: &[Criterion]| {
            criteria
                .iter()
                .filter(|criterion| criterion.status == Status::Verified)
                .count()
        };
        if self.llm && verified(&criteria) > 0 || model.is_manual() {
            let claims = criteria
                .iter()
                .filter(|criterion| criterion.status == Status::Verified);
            let claims: String = claims
                .map(|criterion| format!("line {}: {}\n", criterion.line, criterion.text))
                .collect();
            let answer: Answer =
                model.ask(Question::new(Tier::Cheap, TASK).about("criteria", &claims))?;
            for Vacuous { line, reason } in answer.vacuous {
                let criterion = criteria.iter_mut().find(|criterion| criterion.line == line);
                let criterion = criterion.ok_or_else(|| {
                    err!("the model's answer is of no use: line {line} has no criterion")
                })?;
                criterion.status = Status::Wish;
                criterion.reason =
                    format!("its check proves nothing: {}", text::excerpt(&reason, 300));
            }
        }
        // A spec comes before its tests, so only from the freeze on must they be there.
        let is_frozen = context.ticket().ok().flatten().is_some_and(|ticket| {
            Log::read(
                &context.project,
                ticket.id(),
                &context.project.root.join(log::file(ticket.id())),
            )
            .is_ok_and(|log| log.freeze().is_some())
        });
        for criterion in &mut criteria {
            match criterion.missing_test(&context.project) {
                Some(reason) if is_frozen => {
                    (criterion.status, criterion.reason) = (Status::Wish, reason)
                }
                Some(reason) => ::log::info!(
                    "line {}: {reason} yet; `adlc check` will demand it",
                    criterion.line
                ),
                None => {}
            }
        }
        let (total, verified) = (criteria.len(), verified(&criteria));
        Ok(Lint {
            file: context.project.show_typed(&self.spec)?,
            total,
            verified,
            wishes: total - verified,
            criteria,
        })
    }
}

impl Report for Lint {
    fn passed(&self) -> bool {
        self.total > 0 && self.wishes == 0
    }

    fn evidence(&self) -> Vec<Draft> {
        vec![
            Draft::new(
                Evidence::SpecLint.kind(),
                json!({"verified": self.verified, "wishes": self.wishes}),
            )
            .of_file(&self.file),
        ]
    }
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Criterion {
            line, text, reason, ..
        } in self
            .criteria
            .iter()
            .filter(|criterion| criterion.status == Status::Wish)
        {
            writeln!(
                f,
                "{}:{line}: WISH, as {reason}: {}",
                self.file,
                text::excerpt(text, 200)
            )?;
        }
        match self.total {
            0 => write!(
                f,
                "Failed: {} has no criteria. List them under a heading such as \"Acceptance criteria\".",
                self.file
            ),
            total => write!(
                f,
                "{}: {} of {total} criteria say how they are checked.",
                self.verdict(),
                self.verified
            ),
        }
    }
}
