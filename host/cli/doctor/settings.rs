//! Reads the files that an adapter names, and asks it whether they let hooks run.

use std::collections::BTreeSet;
use std::path::Path;

use adlc_adapter_api::{
    Checkup, Finding, HookEntry, Scope, Settings, SettingsFile, Severity, Syntax,
};
use adlc_base::{Error, Result, limits, text};
use adlc_install::State;
use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::report::{AgentReport, Check};
use super::subject::{AgentUnderTest, Scripts};

/// Each of the workspace's own settings that keeps one of the agents from running its hooks, with the file's name.
pub fn hooks_switched_off(state: &State, agents: &BTreeSet<String>) -> Vec<(String, Finding)> {
    let mut found = Vec::new();
    for agent in agents.iter().filter_map(|id| state.registry.get(id)) {
        let subject = AgentUnderTest {
            workspace: &state.workspace,
            agent,
            table: state.table.as_ref(),
            scripts: Scripts::Skip,
        };
        let entries = subject.wiring().unwrap_or_default().entries;
        if entries.is_empty() {
            continue;
        }
        let checkup = gather(subject, &entries, &mut AgentReport::default())
            .only(|file| file.scope == state.workspace.scope);
        for finding in agent.diagnose(&checkup).unwrap_or_default() {
            let file = checkup
                .files
                .iter()
                .find(|file| finding.message.contains(&file.shown));
            if let (Some(file), Severity::Error) = (file, finding.severity) {
                found.push((file.shown.clone(), finding));
            }
        }
    }
    found
}

/// The files that decide, as far as they can be read.
fn gather(subject: AgentUnderTest, entries: &[HookEntry], report: &mut AgentReport) -> Checkup {
    let AgentUnderTest {
        workspace, agent, ..
    } = subject;
    let mut checkup = Checkup::default();
    checkup.scope = workspace.scope;
    checkup.root = workspace.root.display().to_string();
    checkup.entries = entries.to_vec();
    checkup.work_tree =
        adlc_base::paths::work_tree(&workspace.root).map(|top| top.display().to_string());
    checkup.env = adlc_base::process::environment();

    for scope in subject.scopes() {
        for Settings {
            file: place,
            syntax,
            ..
        } in &agent.settings
        {
            let Some(path) = scope.locate(place, agent) else {
                continue;
            };
            let name = if scope.scope == Scope::Project {
                place.project.as_ref()
            } else {
                place.user.0.last()
            };
            let mut file = SettingsFile::default();
            file.scope = scope.scope;
            file.name = name.cloned().unwrap_or_default();
            file.path = path.display().to_string();
            file.shown = scope.show(&path);
            match read(&path, *syntax) {
                Ok(None) => {}
                Ok(Some(content)) => {
                    (file.text, file.value) = content;
                    checkup.files.push(file);
                }
                // The check of the config has said so in its own words.
                Err(_)
                    if agent.hook_files(workspace).contains(&path)
                        && report.has_findings(Check::Config) => {}
                Err(cause) => report.fail(Check::Settings, Error::syntax(&file.shown, cause)),
            }
        }
    }
    checkup
}

pub fn check(
    subject: AgentUnderTest,
    entries: &[HookEntry],
    report: &mut AgentReport,
) -> Result<()> {
    let agent = subject.agent;
    for finding in agent.diagnose(&gather(subject, entries, report))? {
        report.note(Check::Settings, finding);
    }
    if !agent.can("diagnose") {
        report.leave_unchecked(
            Check::Settings,
            "whether a switch or a lack of trust holds hooks back",
        );
    } else if !report.has_findings(Check::Settings) {
        report.pass(
            Check::Settings,
            "no switch or lack of trust that adlc knows of holds hooks back",
        );
    }
    Ok(())
}

fn read(path: &Path, syntax: Syntax) -> Result<Option<(String, Value)>> {
    let Some(text) = text::read(path, &limits::CONFIG_FILE)? else {
        return Ok(None);
    };
    let value = match syntax {
        _ if text.trim().is_empty() => Value::Null,
        Syntax::Json => text::parse_json(&text)?,
        Syntax::JsonWithComments => parse_commented_json(&text)?,
        Syntax::Toml => toml_edit::de::from_str(&text).map_err(|error| {
            adlc_adapter_api::Error::at(
                &text,
                error.span().map_or(0, |span| span.start),
                error.message(),
            )
        })?,
        _ => Value::Null,
    };
    Ok(Some((text, value)))
}

/// Parses JSON with comments, and none of the other liberties of adlc's own files.
fn parse_commented_json(text: &str) -> Result<Value> {
    let value = text::parse_jsonc(text)?;
    let strict = ParseOptions {
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_loose_object_property_names: false,
        ..ParseOptions::default()
    };
    jsonc_parser::parse_to_value(text, &strict).map_err(Error::new)?;
    Ok(value)
}
