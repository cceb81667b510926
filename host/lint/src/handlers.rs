//! `.events.json`. Where `add` stops at the first fault or passes one over, this names each by its line.

use std::collections::BTreeMap;
use std::path::PathBuf;

use adlc_adapter_api::Event;
use adlc_base::Error;
use adlc_base::limits::LONGEST_TIMEOUT;
use adlc_base::name::folder_name;
use adlc_bundle::events::{self, DEFAULT_TIMEOUT};
use adlc_bundle::{Handler, SkillFile, matcher};
use adlc_hooks::Run;
use jsonc_parser::ast::{Object, Value};

use crate::finding::{FileReport, Rule, with_nearest};
use crate::markdown::Lines;

/// A `description` is only for people who read the file.
const FIELDS: [&str; 4] = ["skill", "matcher", "timeout", "description"];

/// A skill as `add` sees it.
pub struct Skill {
    pub name: String,
    pub folder: PathBuf,
    /// `None` if it cannot be installed.
    pub file: Option<SkillFile>,
}

/// Checks the file against `skills`, which are by the name that each is installed as.
pub fn check(json: &str, skills: &BTreeMap<&str, &Skill>, report: &mut FileReport) {
    let parse = || {
        jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default())
            .map_err(Error::new)
    };
    let root = match events::check_shape(json).and_then(|()| parse()) {
        Ok(parsed) => parsed.value,
        Err(error) => return report.add_error(Rule::EVENTS_SYNTAX, &error),
    };
    let Some(events) = root
        .as_ref()
        .and_then(|root| root.as_object()?.get_object("events"))
    else {
        return;
    };
    let lines = Lines::of(json);
    for property in &events.properties {
        let name = property.name.as_str();
        let event = name.parse::<Event>().ok();
        if event.is_none() {
            let known = Event::ALL.iter().map(|event| event.as_str());
            let message = with_nearest(format!("`{name}` is not an event"), name, known);
            report.add(lines.at(property.range.start), Rule::UNKNOWN_EVENT, message);
        }
        let entries = property
            .value
            .as_array()
            .map_or(std::slice::from_ref(&property.value), |list| &list.elements);
        for entry in entries.iter().filter_map(Value::as_object) {
            check_handler(entry, event, skills, &lines, report);
        }
    }
}

fn check_handler(
    entry: &Object,
    event: Option<Event>,
    skills: &BTreeMap<&str, &Skill>,
    lines: &Lines,
    report: &mut FileReport,
) {
    for field in &entry.properties {
        let line = lines.at(field.range.start);
        match (field.name.as_str(), &field.value) {
            ("skill", Value::StringLit(name)) => {
                let name = &*name.value;
                match (skills.get(folder_name(name).as_str()), event) {
                    (None, _) => {
                        let message = format!("there is no skill `{name}` here");
                        report.add(
                            line,
                            Rule::UNKNOWN_SKILL,
                            with_nearest(message, name, skills.keys().copied()),
                        );
                    }
                    (Some(skill), Some(event)) if is_idle(skill, event) => {
                        report.add(
                            line,
                            Rule::IDLE_HANDLER,
                            format!("`{name}` has no script, so it does nothing on {event}"),
                        );
                    }
                    _ => {}
                }
            }
            ("matcher", Value::StringLit(pattern)) if !matcher::matches_all(&pattern.value) => {
                if let Err(cause) = matcher::compile(&pattern.value) {
                    report.add(line, Rule::MATCHER, cause);
                }
            }
            ("timeout", Value::NumberLit(seconds))
                if seconds.value.parse().is_ok_and(is_out_of_range) =>
            {
                report.add(
                    line,
                    Rule::TIMEOUT,
                    format!("a timeout is in seconds, above 0 and at most {LONGEST_TIMEOUT}"),
                );
            }
            (key, _) if !FIELDS.contains(&key) => {
                report.add(
                    line,
                    Rule::UNKNOWN_FIELD,
                    with_nearest(format!("a handler has no `{key}`"), key, FIELDS),
                );
            }
            _ => {}
        }
    }
}

fn is_out_of_range(seconds: f64) -> bool {
    seconds <= 0.0 || seconds > LONGEST_TIMEOUT as f64
}

fn is_idle(skill: &Skill, event: Event) -> bool {
    let handler = Handler::of_skill(event, skill.name.clone(), None, DEFAULT_TIMEOUT);
    skill
        .file
        .as_ref()
        .is_some_and(|file| matches!(Run::of(&handler, file, &skill.folder, None), (None, None)))
}
