//! Puts a branch's change before hostile reviewers, and records their verdict.

use std::fmt;

use adlc_base::err;
use adlc_lifecycle::access::Reserved;
use adlc_lifecycle::evidence::PROSECUTION;
use adlc_lifecycle::proof::{Proof, Work};
use adlc_lifecycle::{Access, Draft, Evidence, Git, Line, findings};
use serde::Serialize;
use serde_json::json;

use crate::asking::ModelGate;
use crate::context::Context;
use crate::gate::Report;
use crate::model::{Model, Pause};
use crate::prosecution::Judgement;

/// Have hostile reviewers attack this branch; exit 0 is SHIP, and 2 is NO-SHIP
#[derive(clap::Args)]
pub struct Prosecute {
    /// What to compare with [default: the main branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Review what is not committed too, and record nothing
    #[arg(long)]
    uncommitted: bool,
}

#[derive(Serialize)]
pub struct Prosecution {
    #[serde(flatten)]
    judgement: Judgement,
    /// It was of all that the branch has beyond the main one.
    whole: bool,
    /// `None` if nothing is to be recorded.
    #[serde(skip)]
    files: Option<Vec<String>>,
}

impl ModelGate for Prosecute {
    type Report = Prosecution;
    const ACCESS: Access = Access::Runs;

    fn access(line: &Line) -> Access {
        // Whoever gives the answer could give any.
        if line.has(&["--record-verdict"]) {
            Access::Reserved(Reserved::ReviewVerdict)
        } else {
            Self::ACCESS
        }
    }

    fn run(&self, context: &Context, model: &Model) -> Result<Prosecution, Pause> {
        let (project, git) = (&context.project, Git(&context.project));
        let (base, head) = (git.merge_base(self.base.as_deref())?, git.commit("HEAD")?);
        let work = Work::since(project, base, (!self.uncommitted).then_some(head))?;
        if work.changes.is_empty() {
            let error = err!(
                "nothing has changed since {:.7}, so there is no verdict",
                work.base
            );
            return Err(error
                .hint("commit your work on a branch, or name another `--base`")
                .into());
        }
        if let Some(file) = git
            .uncommitted()?
            .iter()
            .find(|file| !self.uncommitted && !file.starts_with(".adlc/"))
        {
            log::warn!("only commits are reviewed, and {file} is not committed");
        }
        let whole = git.is_before_branch(&work.base);
        if !whole && !self.uncommitted {
            log::warn!("this is a review of part of the branch, and so is no evidence for it");
        }
        let paths = work.edits.keys().filter(|path| !path.starts_with(".adlc/"));
        let files = (!self.uncommitted).then(|| paths.cloned().collect());
        let mut proof = Proof::of_any(work, context.ticket()?)?;
        if self.uncommitted {
            proof.log = Default::default();
        }
        let mut judgement = Judgement::of(&proof, model)?;
        // A review of a part adds its findings, and must not put a verdict on the whole out of date.
        if !self.uncommitted && (whole || !judgement.findings.is_empty()) {
            judgement.record(&mut proof)?;
        }
        Ok(Prosecution {
            judgement,
            whole,
            files,
        })
    }
}

impl Report for Prosecution {
    fn passed(&self) -> bool {
        self.judgement.verdict == "SHIP"
    }

    fn is_always_recorded(&self) -> bool {
        true
    }

    fn evidence(&self) -> Vec<Draft> {
        let Some(files) = self.files.as_ref().filter(|_| self.whole || !self.passed()) else {
            return Vec::new();
        };
        let Judgement {
            verdict,
            incomplete,
            base,
            head,
            model,
            rounds,
            calls,
            findings,
            ..
        } = &self.judgement;
        let findings: Vec<_> = findings
            .iter()
            .map(|found| json!({"file": findings::fit(&found.file), "line": found.line_start, "severity": found.severity, "title": findings::fit(&found.title)}))
            .collect();
        let data = json!({"verdict": verdict, "incomplete": incomplete, "base": base, "head": head, "model": model, "rounds": rounds, "calls": calls, "findings": findings});
        let complete = self.passed().then(|| Draft {
            files: files.clone(),
            ..Draft::new(
                Evidence::Review.kind(),
                json!({"verdict": verdict, "base": base, "head": head}),
            )
        });
        [Draft::new(PROSECUTION, data)]
            .into_iter()
            .chain(complete)
            .collect()
    }
}

impl fmt::Display for Prosecution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.judgement.fmt(f)
    }
}
