//! `adlc doctor`: what would keep an agent from its skills and hooks, and how to mend it.

use adlc_adapter_api::Severity;
use serde::Serialize;
use serde_json::json;

use super::options::Target;
use super::{Verdict, report};
use crate::doctor::chart::{Chart, Found};
use crate::doctor::{Report, Scripts};
use crate::error::Result;
use crate::install::Goal;
use crate::registry::Registry;
use crate::registry::search::Named;
use crate::site::Site;
use crate::{text, ui};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Also run skills' scripts and plugins' commands, with sample payloads
    #[arg(long)]
    run_scripts: bool,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct AgentChart<'a> {
    id: &'a str,
    #[serde(flatten)]
    chart: &'a Chart,
}

pub fn run(Args { target, run_scripts, json }: &Args, libraries: &Named) -> Result<Verdict> {
    let site = Site::find(target.global)?;
    let report = examine(target, &site, libraries, if *run_scripts { Scripts::Run } else { Scripts::Skip })?;
    let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
    if *json {
        let agents: Vec<AgentChart> = report.agents.iter().map(|(id, chart)| AgentChart { id, chart }).collect();
        ui::json(
            &json!({"scope": site.scope, "error_count": errors, "warning_count": warnings, "common": report.common, "agents": agents}),
        );
    } else if report.agents.is_empty() && report.common.findings.is_empty() {
        ui::say(format_args!("No agent is in use here. Start with `adlc add SOURCE -a AGENT{}`.", site.flag()));
    } else {
        print("adlc", &report.common);
        report.agents.iter().for_each(|(id, chart)| print(id, chart));
        ui::say(format_args!(
            "\n{}, {}, in the files and in adlc's own answers. No agent's session was started.",
            text::count(errors, "error"),
            text::count(warnings, "warning")
        ));
    }
    Ok(if errors == 0 { Verdict::Done } else { Verdict::Failed })
}

fn examine(target: &Target, site: &Site, libraries: &Named, scripts: Scripts) -> Result<Report> {
    match target.open(libraries, None) {
        Ok(state) => {
            let mut goal = Goal::as_recorded(&state, target.named_or_in_use(&state)?);
            goal.commands_dir = target.stored_commands_dir(site)?;
            Ok(Report::of(&state, goal, scripts))
        }
        Err(cause) => {
            let registry = Registry::load(libraries)?;
            let names = target.agents.iter().filter(|name| *name != "*");
            let named = names.map(|name| Ok(registry.require(name)?.id.clone())).collect::<Result<_>>()?;
            Ok(Report::without_records(site, &registry, cause, named, scripts))
        }
    }
}

fn print(heading: &str, chart: &Chart) {
    let mut lines: Vec<_> = chart.basis.iter().map(|basis| ("basis", basis.message.clone())).collect();
    lines.extend(chart.passed.iter().map(|passed| ("ok", passed.message.clone())));
    lines.extend(chart.unchecked.iter().map(|unchecked| ("unchecked", unchecked.message.clone())));
    for Found { finding, .. } in &chart.findings {
        let label = if finding.severity == Severity::Error { "error" } else { "warning" };
        lines.extend([(label, finding.message.clone()), ("  mend", finding.mend.clone())]);
    }
    report::block(heading, &lines);
}
