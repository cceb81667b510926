//! Points a reviewer, such as a newer model, at the files where a fault would cost most.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use adlc_base::{Result, Workspace, bail, err, progress, text};
use adlc_lifecycle::findings::{self, Finding};
use adlc_lifecycle::{Access, Draft, Git};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::review_calibration::remarks;
use crate::cluster::tally;
use crate::context::Context;
use crate::gate::{Gate, Report};
use crate::syntax::{self, LANGUAGES, Language, imports};
use crate::user_command;

/// Rank source files by churn and importers, and have the top ones reviewed
#[derive(clap::Args)]
pub struct ModelRatchet {
    /// How many files to take
    #[arg(long, value_name = "N", default_value = "10")]
    top: std::num::NonZeroUsize,
    /// How many commits of history to read
    #[arg(long, value_name = "N", default_value = "1000")]
    churn_limit: usize,
    /// Run this for each {file}, and append what it finds to the findings; it must exit 0 or 2
    #[arg(long, value_name = "CMD")]
    review_cmd: Option<String>,
    /// Only rank
    #[arg(long)]
    dry_run: bool,
    /// The time limit of each review
    #[arg(long, value_name = "MS", default_value = "1800000")]
    timeout_ms: u64,
}

#[derive(Serialize)]
struct Hotspot {
    file: String,
    commits: usize,
    importers: usize,
    score: usize,
    /// `None` if it was not reviewed.
    findings: Option<usize>,
}

#[derive(Serialize)]
pub struct Ranking {
    files: Vec<Hotspot>,
}

impl Gate for ModelRatchet {
    type Report = Ranking;
    const ACCESS: Access = Access::Writes(&[]);

    fn run(&self, Context { project, .. }: &Context) -> Result<Ranking> {
        let git = Git(project);
        git.commit("HEAD")?;
        let tracked: BTreeSet<String> = git
            .fields(&["ls-files", "-z"])?
            .into_iter()
            .filter(|file| project.root.join(file).is_file())
            .collect();
        let is_foreign = |file: &str| {
            file.split('/')
                .any(|part| ["node_modules", "vendor"].contains(&part) || part.starts_with('.'))
        };
        let sources: Vec<&String> = tracked
            .iter()
            .filter(|file| {
                Language::of(file).is_some() && !syntax::is_test(file) && !is_foreign(file)
            })
            .collect();
        if sources.is_empty() {
            bail!("git tracks no source in {LANGUAGES} here");
        }
        let history = git.history(self.churn_limit)?;
        let commits = tally(history.iter().flatten().map(String::as_str));
        let imports_of = |file: &&String| imports::of(project, file, &tracked);
        let imported: Vec<&str> = sources.par_iter().flat_map_iter(imports_of).collect();
        let importers = tally(imported);
        let hotspot = |file: &String| {
            let [commits, importers] = [&commits, &importers]
                .map(|counts| counts.get(file.as_str()).copied().unwrap_or(0));
            Hotspot {
                file: file.clone(),
                commits,
                importers,
                score: commits * (1 + importers),
                findings: None,
            }
        };
        let mut files: Vec<Hotspot> = sources.into_iter().map(hotspot).collect();
        files.sort_by_key(|hotspot| std::cmp::Reverse(hotspot.score));
        files.truncate(self.top.get());
        if let Some(command) = self.review_cmd.as_ref()
            && !self.dry_run
        {
            for hotspot in &mut files {
                hotspot.findings = Some(self.review(project, command, &hotspot.file)?);
            }
        }
        Ok(Ranking { files })
    }
}

impl ModelRatchet {
    fn review(&self, project: &Workspace, command: &str, file: &str) -> Result<usize> {
        let operand = if file.starts_with('-') {
            format!("./{file}")
        } else {
            file.into()
        };
        let line = user_command::filled(command, "file", &operand);
        let ran = progress::during(&format!("Reviewing {file}"), |_| {
            user_command::run(project, &line, Duration::from_millis(self.timeout_ms))
        })?;
        if !matches!(ran.code, Some(0 | 2)) {
            return Err(
                err!("on {file}, the reviewer {}", ran.failure()).hint("it must exit 0 or 2")
            );
        }
        let finding = |line: &str| {
            let (item, place) = (line.trim().strip_prefix("- "), remarks::of_line(line));
            let desc = findings::fit(item.or(place.as_ref().map(|_| line))?);
            // A name with a space in it is only half seen.
            let (file, line) = place.map_or((file.into(), 1), |place| {
                (
                    if file.ends_with(&place.file) {
                        file.into()
                    } else {
                        place.file
                    },
                    place.line as u64,
                )
            });
            let [tool, category, severity, verdict] =
                ["model-ratchet", "ratchet", "medium", "open"].map(String::from);
            (!desc.is_empty()).then(|| Finding {
                ts: String::new(),
                tool,
                file: findings::fit(&file),
                line,
                category,
                severity,
                desc,
                verdict,
                change: None,
            })
        };
        let found: Vec<Finding> = ran.stdout.lines().filter_map(finding).collect();
        findings::append(project, &found).map(|()| found.len())
    }
}

impl Report for Ranking {
    fn passed(&self) -> bool {
        true
    }

    fn evidence(&self) -> Vec<Draft> {
        vec![Draft::new("model-ratchet", json!(self))]
    }
}

impl fmt::Display for Ranking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for hotspot in &self.files {
            let commits = text::count(hotspot.commits, "commit");
            let importers = text::count(hotspot.importers, "importer");
            let findings = match hotspot.findings {
                Some(count) => text::count(count, "finding"),
                None => "not reviewed".into(),
            };
            let Hotspot { score, file, .. } = hotspot;
            writeln!(f, "{score:6}  {file}: {commits}, {importers}, {findings}")?;
        }
        Ok(())
    }
}
