//! Reads findings off the plan that would bring one agent up to date.

use std::collections::BTreeMap;

use adlc_adapter_api::Finding;
use adlc_base::transaction::{Before, Change};
use adlc_base::{LOCK, MANIFEST, paths, text};
use adlc_install::slots::Reason;
use adlc_install::{Plan, State};

use super::report::{AgentReport, Check, sync};
use super::subject::AgentUnderTest;

/// What is wrong for all agents alike, and needs no plan to be seen.
pub fn check_records(state: &State, common: &mut AgentReport) {
    for name in state
        .manifest
        .sources
        .keys()
        .filter(|name| !state.lock.sources.contains_key(*name))
    {
        let message = format!("the source `{name}` is in {MANIFEST}, but is not installed");
        common.note(
            Check::Records,
            Finding::error(message, sync(&state.workspace)),
        );
    }
    if let Some(mismatch) = state.render_mismatch() {
        let (cause, way_out) = mismatch.rsplit_once("; ").unwrap_or((&mismatch, ""));
        common.note(Check::Records, Finding::warning(cause, way_out));
    }
}

pub fn check(
    AgentUnderTest {
        workspace, agent, ..
    }: AgentUnderTest,
    plan: &Plan,
    report: &mut AgentReport,
    common: &mut AgentReport,
) {
    let records = [
        workspace.root.join(paths::HANDLER_TABLE),
        workspace.records().join(LOCK),
        workspace.records().join(MANIFEST),
    ];
    let hook_files: Vec<_> = agent
        .hook_files(workspace)
        .iter()
        .filter_map(|path| workspace.resolve(path).ok())
        .collect();
    let mut files: BTreeMap<Drift, Vec<String>> = BTreeMap::new();
    for step in plan.steps() {
        let drift = match (&step.before, &step.change) {
            (_, Change::Remove) => Drift::LeftOver,
            (Before::Nothing, _) => Drift::Missing,
            (_, Change::Link { .. }) => Drift::NotLinked,
            _ => Drift::Outdated,
        };
        let shown = workspace.show(&step.path);
        if records.iter().any(|record| {
            workspace
                .resolve(record)
                .is_ok_and(|record| record == step.path)
        }) {
            common.note(
                Check::Records,
                Finding::error(drift.describe(&[shown]), sync(workspace)),
            );
        } else if !hook_files.contains(&step.path) || !report.has_findings(Check::Config) {
            files.entry(drift).or_default().push(shown);
        }
    }
    for (drift, paths) in files {
        let rate = if matches!(drift, Drift::Missing | Drift::NotLinked) {
            Finding::error
        } else {
            Finding::warning
        };
        report.note(Check::Files, rate(drift.describe(&paths), sync(workspace)));
    }

    let skills_folder = plan
        .agents
        .get(&agent.id)
        .and_then(|outcome| outcome.skills_folder.as_ref());
    for kept in plan.kept.iter().filter(|kept| {
        hook_files
            .iter()
            .all(|file| workspace.show(file) != kept.path)
    }) {
        let is_skill = kept.path.rsplit_once('/').map(|(folder, _)| folder)
            == skills_folder.map(String::as_str);
        let fix = format!("move it away and {}", sync(workspace));
        let finding = match kept.reason {
            Reason::Edited => Finding::warning(
                format!("{} was edited, so adlc leaves it as it is", kept.path),
                fix,
            ),
            Reason::Unmanaged if is_skill => {
                Finding::error(format!("{} stands in the skill's place", kept.path), fix)
            }
            Reason::Unmanaged => Finding::warning(
                format!("{} stands in the place of adlc's file", kept.path),
                fix,
            ),
        };
        report.note(Check::Files, finding);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Drift {
    Missing,
    NotLinked,
    Outdated,
    LeftOver,
}

impl Drift {
    fn describe(self, paths: &[String]) -> String {
        let state = match self {
            Self::Missing => "missing",
            Self::NotLinked => "not linked",
            Self::Outdated => "out of date",
            Self::LeftOver => "left over",
        };
        match paths {
            [path] => format!("{path} is {state}"),
            _ => format!(
                "{} are {state}: {}",
                text::count(paths.len(), "file"),
                super::report::some_of(paths)
            ),
        }
    }
}
