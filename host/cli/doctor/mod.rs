//! `adlc doctor`: what would keep an agent from its skills and hooks, and how to fix it.

mod checks;
mod config;
mod drift;
mod guard;
mod handlers;
mod mcp;
mod nesting;
mod programs;
mod report;
mod servers;
mod settings;
mod skills;
mod subject;
mod trial;

use adlc_adapter_api::Severity;
use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{Result, Workspace, text};
use adlc_install::Goal;
use adlc_lifecycle::{Access, Line};
use serde::Serialize;
use serde_json::json;

use self::checks::Report;
use self::report::{AgentReport, Found};
pub use self::settings::hooks_switched_off;
use self::subject::Scripts;
use super::options::Target;
use super::report::block;
use super::verdict::Verdict;
use crate::ui::{self, sayln};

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
    agent_report: &'a AgentReport,
}

pub fn access(_: &Line) -> Access {
    Access::Runs
}

pub fn run(
    Args {
        target,
        run_scripts,
        json,
    }: &Args,
    libraries: &AdapterArgs,
) -> Result<Verdict> {
    let workspace = Workspace::find(target.global)?;
    let report = examine(
        target,
        &workspace,
        libraries,
        if *run_scripts {
            Scripts::Run
        } else {
            Scripts::Skip
        },
    )?;
    let errors = report.count(Severity::Error);
    let warnings = report.count(Severity::Warning);
    if *json {
        let agents: Vec<AgentChart> = report
            .agents
            .iter()
            .map(|(id, agent_report)| AgentChart { id, agent_report })
            .collect();
        ui::json(
            &json!({"scope": workspace.scope, "error_count": errors, "warning_count": warnings, "common": report.common, "agents": agents}),
        );
    } else if report.agents.is_empty() && report.common.findings.is_empty() {
        sayln!(
            "No agent is in use here. Start with `adlc add SOURCE -a AGENT{}`.",
            workspace.flag()
        );
    } else {
        print("adlc", &report.common);
        for (id, agent_report) in report.agents.iter() {
            print(id, agent_report);
        }
        sayln!(
            "\n{}, {}, in the files and in adlc's own answers. No agent's session was started.",
            text::count(errors, "error"),
            text::count(warnings, "warning")
        );
    }
    Ok(if errors == 0 {
        Verdict::Done
    } else {
        Verdict::Failed
    })
}

fn examine(
    target: &Target,
    workspace: &Workspace,
    libraries: &AdapterArgs,
    scripts: Scripts,
) -> Result<Report> {
    match target.open(libraries, None) {
        Ok(state) => {
            let mut goal = Goal::as_recorded(&state, target.named_or_in_use(&state)?);
            goal.commands_dir = target.stored_commands_dir(workspace)?;
            Ok(Report::of(&state, goal, scripts))
        }
        Err(cause) => {
            let registry = Registry::load(libraries)?;
            let names = target.agents.iter().filter(|name| *name != "*");
            let named = names
                .map(|name| Ok(registry.require(name)?.id.clone()))
                .collect::<Result<_>>()?;
            Ok(Report::without_records(
                workspace, &registry, cause, named, scripts,
            ))
        }
    }
}

fn print(heading: &str, agent_report: &AgentReport) {
    let mut lines: Vec<_> = agent_report
        .basis
        .iter()
        .map(|basis| ("basis", basis.message.clone()))
        .collect();
    lines.extend(
        agent_report
            .passed
            .iter()
            .map(|passed| ("ok", passed.message.clone())),
    );
    lines.extend(
        agent_report
            .unchecked
            .iter()
            .map(|unchecked| ("unchecked", unchecked.message.clone())),
    );
    for Found { finding, .. } in &agent_report.findings {
        let label = if finding.severity == Severity::Error {
            "error"
        } else {
            "warning"
        };
        lines.extend([
            (label, finding.message.clone()),
            ("  fix", finding.mend.clone()),
        ]);
    }
    block(heading, &lines);
}
