//! `adlc lint`: what an author should fix before publishing skills.

use std::path::PathBuf;

use adlc_base::{Result, text};
use adlc_lifecycle::{Access, Line};
use adlc_lint::{self, Report, Severity};
use serde_json::json;

use super::verdict::Verdict;
use crate::ui::{self, sayln};

#[derive(clap::Args)]
pub struct Args {
    /// A repository of skills, a skill's folder or a SKILL.md
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Look for skills in every folder, as `add --full-depth` does
    #[arg(long)]
    full_depth: bool,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

pub fn access(_: &Line) -> Access {
    Access::Checks
}

pub fn run(args: &Args) -> Result<Verdict> {
    let Report { skills, findings } = adlc_lint::check(&args.path, args.full_depth)?;
    let errors = findings
        .iter()
        .filter(|finding| finding.rule.severity == Severity::Error)
        .count();
    let warnings = findings.len() - errors;
    if args.json {
        ui::json(
            &json!({"skills": skills, "error_count": errors, "warning_count": warnings, "findings": findings}),
        );
    } else {
        findings.iter().for_each(ui::say);
        let [skills, errors, warnings] =
            [(skills, "skill"), (errors, "error"), (warnings, "warning")]
                .map(|(number, noun)| text::count(number, noun));
        sayln!("Checked {skills}: {errors}, {warnings}.");
    }
    Ok(Verdict::of_check(errors == 0))
}
