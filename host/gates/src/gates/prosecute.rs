//! Puts a branch's change before hostile reviewers, and records their verdict.

use std::fmt;

use adlc_base::{Result, Workspace, err, files, limits, text};
use adlc_lifecycle::changes::{Change, Later};
use adlc_lifecycle::evidence::PROSECUTION;
use adlc_lifecycle::{Access, Draft, Evidence, Git, Ledger, Ticket, findings};
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::gate::{Gate, Report};
use crate::model::{self, Live, Tier};
use crate::prosecution::{Finding, Record, Review, Status, diff, lenses};

/// Have hostile reviewers attack this branch; exit 0 is SHIP, and 2 is NO-SHIP
#[derive(clap::Args)]
pub struct Prosecute {
    /// What to compare with [default: the main branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Review what is not committed too, and record nothing
    #[arg(long)]
    uncommitted: bool,
    #[command(flatten)]
    model: model::Options,
}

#[derive(Serialize)]
pub struct Judgement {
    verdict: &'static str,
    /// A bound was reached before the review ran dry.
    incomplete: bool,
    base: String,
    head: String,
    model: String,
    parts: usize,
    rounds: usize,
    calls: usize,
    /// Those that stand, the gravest first.
    findings: Vec<Finding>,
    refuted: Vec<Finding>,
    /// `None` if nothing is to be recorded.
    #[serde(skip)]
    files: Option<Vec<String>>,
}

impl Gate for Prosecute {
    type Report = Judgement;
    const ACCESS: Access = Access::Runs;

    fn run(&self, context: &Context) -> Result<Judgement> {
        let (project, git) = (&context.project, Git(&context.project));
        let (base, head) = (git.merge_base(self.base.as_deref())?, git.commit("HEAD")?);
        let mut changes = git.changes(
            &base,
            if self.uncommitted {
                Later::WorkingTree
            } else {
                Later::Commit(&head)
            },
        )?;
        changes.retain(|change| {
            !change
                .paths()
                .all(|path| path.starts_with(".adlc/manifest.") || path == findings::FILE)
        });
        if changes.is_empty() {
            return Err(
                err!("nothing has changed since {base:.7}, so there is no verdict")
                    .hint("commit your work on a branch, or name another `--base`"),
            );
        }
        if let Some(file) = git
            .uncommitted()?
            .iter()
            .find(|file| !self.uncommitted && !file.starts_with(".adlc/"))
        {
            log::warn!("only commits are reviewed, and {file} is not committed");
        }
        // An hour of review is lost if its verdict cannot be recorded.
        let background = background(project, context.ticket()?.as_ref())?;
        let (live, lenses) = (Live::new(&self.model, context), lenses::all(project)?);
        let model = live.name(Tier::Frontier)?;

        let review = Review {
            ask: &|questions| live.ask_all(questions),
            lenses: &lenses,
            background: &background,
        };
        let (parts, mut record) = (diff::parts(git, &changes)?, Record::default());
        for (part, number) in parts.iter().zip(1..) {
            let heading = if parts.len() > 1 {
                format!(
                    "This is part {number} of {}. Others review the rest.\n",
                    parts.len()
                )
            } else {
                String::new()
            };
            review.try_part(&(heading + part), &mut record)?;
        }

        record
            .findings
            .sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        if !self.uncommitted {
            let lessons = record
                .findings
                .iter()
                .filter(|finding| !finding.file.is_empty());
            findings::append(project, &lessons.map(for_the_ledger).collect::<Vec<_>>())?;
        }
        let (findings, refuted): (Vec<_>, _) =
            record.findings.into_iter().partition(Finding::stands);
        let paths = changes
            .iter()
            .flat_map(Change::paths)
            .filter(|path| !path.starts_with(".adlc/"))
            .map(String::from);
        Ok(Judgement {
            verdict: if findings.is_empty() && !record.hit_a_bound {
                "SHIP"
            } else {
                "NO-SHIP"
            },
            incomplete: record.hit_a_bound,
            base,
            head,
            model,
            parts: parts.len(),
            rounds: record.rounds,
            calls: record.calls,
            findings,
            refuted,
            files: (!self.uncommitted).then(|| paths.collect()),
        })
    }
}

/// The ticket, and the spec that was approved for it.
fn background(project: &Workspace, ticket: Option<&Ticket>) -> Result<Vec<(&'static str, String)>> {
    let id = ticket.map(Ticket::id);
    let approval = Ledger::of(project).newest_by(|entry| {
        (entry.kind() == Evidence::SpecApproval.kind() && entry.text("ticket") == id).then_some(())
    })?;
    let Some(ticket) = ticket else {
        return Ok(Vec::new());
    };
    let paths = approval
        .first()
        .and_then(|entry| entry.get("files").as_object())
        .into_iter()
        .flat_map(|files| files.keys());
    let inside = paths
        .filter_map(|path| project.root.join(path).canonicalize().ok())
        .filter(|path| path.starts_with(&project.root));
    let specs = inside
        .filter_map(|path| text::read(&path, &limits::SKILL_FILE).ok()?)
        .map(|spec| ("spec", spec));
    Ok([("ticket", files::pretty(ticket))]
        .into_iter()
        .chain(specs)
        .collect())
}

fn for_the_ledger(finding: &Finding) -> findings::Finding {
    findings::Finding {
        ts: String::new(),
        tool: "prosecutor".into(),
        file: findings::fit(&finding.file),
        line: finding.line_start,
        category: findings::fit(&finding.lens),
        severity: finding.severity.to_string(),
        desc: findings::fit(&finding.title),
        verdict: match finding.status {
            Status::Confirmed => "open",
            Status::Unverified => "unverified",
            Status::Refuted => "killed",
        }
        .into(),
    }
}

impl Report for Judgement {
    fn passed(&self) -> bool {
        self.verdict == "SHIP"
    }

    fn is_always_recorded(&self) -> bool {
        true
    }

    fn evidence(&self) -> Vec<Draft> {
        let Self {
            verdict,
            incomplete,
            base,
            head,
            model,
            rounds,
            calls,
            files: Some(files),
            ..
        } = self
        else {
            return Vec::new();
        };
        let findings: Vec<_> = self.findings.iter().map(for_the_ledger).map(|found| json!({"file": found.file, "line": found.line, "severity": found.severity, "title": found.desc})).collect();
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

impl fmt::Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Finding {
            severity,
            file,
            line_start,
            title,
            body,
            evidence,
            recommendation,
            lens,
            status,
            verifier,
            ..
        } in &self.findings
        {
            let place = if file.is_empty() {
                String::new()
            } else {
                format!("{}:{line_start}: ", text::excerpt(file, 300))
            };
            let status = if *status == Status::Confirmed {
                "confirmed"
            } else {
                "unverified"
            };
            writeln!(
                f,
                "{place}{} [{severity}, {lens}, {status}]",
                text::excerpt(title, 300)
            )?;
            let reason = verifier
                .as_ref()
                .and_then(|vote| vote.reason.as_str())
                .unwrap_or_default();
            for (label, text) in [
                ("Why", &**body),
                ("Evidence", evidence),
                ("Verifier", reason),
                ("Fix", recommendation),
            ] {
                if !text.is_empty() {
                    writeln!(f, "  {label}: {}", text::excerpt(text, 2000))?;
                }
            }
        }
        let incomplete = if self.incomplete {
            " (INCOMPLETE: a bound was reached before the review ran dry)"
        } else {
            ""
        };
        let rounds = text::count(self.rounds, "round");
        let calls = text::count(self.calls, "call");
        write!(
            f,
            "Verdict: {}{incomplete}. {} standing, {} refuted, after {rounds} and {calls}.",
            self.verdict,
            self.findings.len(),
            self.refuted.len()
        )
    }
}
