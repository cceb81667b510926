//! Assumes that the project has failed, and asks why.

use std::fmt;
use std::path::PathBuf;

use adlc_base::{Error, err, files, limits, text};
use adlc_lifecycle::{Access, Draft, Evidence};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::asking::ModelGate;
use crate::context::Context;
use crate::gate::Report;
use crate::model::{Model, Pause, Question, Tier};

const TASK: &str = r#"It is some months from now. What this spec describes was built, and it has failed badly. Explain why, in 5
to 10 causes. Tie each to something that the spec says or leaves out; a risk that any project has is of no use.

Answer with JSON alone:
{"causes": [{"cause": "...", "earliest_signal": "the first sign of it", "prevention": "what would have stopped it",
"interrogation_question": "what to ask the spec's author today"}]}"#;
const TITLE: &str = "# Premortem of ";

/// Have a model explain why the project will have failed
#[derive(clap::Args)]
pub struct Premortem {
    /// The spec
    spec: PathBuf,
    /// How able a model to ask
    #[arg(long, value_enum, default_value = "frontier")]
    tier: Tier,
    /// Also write the report here
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Cause {
    cause: String,
    #[serde(default)]
    earliest_signal: String,
    #[serde(default)]
    prevention: String,
    #[serde(default, alias = "question")]
    interrogation_question: String,
}

#[derive(Serialize, Deserialize)]
pub struct Causes {
    causes: Vec<Cause>,
    #[serde(skip)]
    spec: String,
}

impl ModelGate for Premortem {
    type Report = Causes;
    const ACCESS: Access = Access::Writes(&[]);

    fn run(&self, context: &Context, model: &Model) -> Result<Causes, Pause> {
        let spec = text::read_argument(&self.spec, &limits::PROMPT)?;
        if spec.trim().is_empty() {
            return Err(err!("{} is empty", self.spec.display()).into());
        }
        if let Some(path) = &self.out {
            files::check_report(path, TITLE)?;
        }
        let mut report: Causes = model.ask(Question::new(self.tier, TASK).about("spec", &spec))?;
        if report.causes.is_empty()
            || report
                .causes
                .iter()
                .any(|cause| cause.cause.trim().is_empty())
        {
            return Err(Error::new("the model's answer is of no use: it names no cause").into());
        }
        report.spec = context.project.show_typed(&self.spec)?;
        if let Some(path) = &self.out {
            files::replace(path, report.to_string())?;
        }
        Ok(report)
    }
}

impl Report for Causes {
    fn passed(&self) -> bool {
        true
    }

    fn evidence(&self) -> Vec<Draft> {
        vec![Draft::new(Evidence::Premortem.kind(), json!(self)).of_file(&self.spec)]
    }
}

impl fmt::Display for Causes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{TITLE}{}", self.spec)?;
        for (cause, number) in self.causes.iter().zip(1..) {
            let [cause, sign, prevention, question] = [
                &cause.cause,
                &cause.earliest_signal,
                &cause.prevention,
                &cause.interrogation_question,
            ]
            .map(|text| text::excerpt(text, 2000));
            writeln!(
                f,
                "\n## {number}. {cause}\n\n- First sign: {sign}\n- Prevention: {prevention}\n- Ask now: {question}"
            )?;
        }
        Ok(())
    }
}
