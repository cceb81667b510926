//! `adlc lint`: what an author should fix before publishing skills, and a user should know before installing them.

use std::path::PathBuf;

use adlc_agents::AdapterArgs;
use adlc_base::{Result, Workspace, text};
use adlc_bundle::source::SourceSpec;
use adlc_lifecycle::{Access, Line};
use adlc_lint::{self, Report, Severity};
use serde_json::json;

use super::looking::{self, Part};
use super::verdict::Verdict;
use crate::ui::{self, sayln};

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a SKILL.md, or anything that `add` takes
    #[arg(default_value = ".")]
    source: PathBuf,
    #[command(flatten)]
    part: Part,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

pub fn access(_: &Line) -> Access {
    Access::Checks
}

/// A folder is checked as it stands, and its findings name files that open from here.
fn check(Args { source, part, .. }: &Args, libraries: &AdapterArgs) -> Result<Report> {
    let typed = source.to_string_lossy();
    let is_archive = source.is_file()
        && !typed.ends_with(".md")
        && SourceSpec::parse(&typed, &Workspace::project(".")).is_ok();
    let is_remote =
        !source.exists() && (typed.contains([':', '#']) || !typed.starts_with(['.', '/']));
    if !is_archive && !is_remote && part.path.is_none() && part.plugin.is_none() {
        return adlc_lint::check(source, part.full_depth);
    }
    let checkout = part.fetch(&looking::open(libraries)?, &typed)?.1.checkout;
    let mut report = adlc_lint::check(&checkout.base, part.full_depth)?;
    let root = format!("{}/", text::slashed(&checkout.root));
    for finding in &mut report.findings {
        finding.file = finding.file.replacen(&root, "", 1);
    }
    Ok(report)
}

pub fn run(args: &Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let Report { skills, findings } = check(args, libraries)?;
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
