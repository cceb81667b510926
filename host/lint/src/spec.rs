//! A SKILL.md against the Agent Skills specification, and the scripts that its frontmatter names.

use std::path::Path;

use adlc_base::{Tree, limits};
use adlc_bundle::{frontmatter, skill};
use adlc_hooks::run;
use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use crate::finding::{FileReport, Rule, with_nearest};

const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 1024;
const LONGEST_COMPATIBILITY: usize = 500;
const ADVISED_LINES: usize = 500;

const FIELDS: [&str; 7] = [
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
    "scripts",
];
/// Fields that some agent gives a meaning to.
const EXTENSIONS: &str = "agent argument-hint arguments context disable-model-invocation disallowed-tools effort hooks \
    model paths shell user-invocable when_to_use";
const SCRIPT_VARIANTS: [&str; 3] = ["sh", "ps", "py"];

/// What is wrong with `name` as a skill's name, as the end of a sentence about it.
pub fn name_fault(name: &str) -> Option<String> {
    if !name
        .chars()
        .all(|character| matches!(character, 'a'..='z' | '0'..='9' | '-'))
    {
        Some("may have only a-z, 0-9 and hyphens".into())
    } else if !name.is_empty() && name.split('-').any(str::is_empty) {
        Some("has a hyphen at an end, or two in a row".into())
    } else {
        length_fault(name, LONGEST_NAME)
    }
}

/// The valid name that is nearest to `name`, unless that would lose letters.
pub fn valid_name(name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    let words: Vec<&str> = lower
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let joined: String = words.join("-").chars().take(LONGEST_NAME).collect();
    Some(joined.trim_end_matches('-').to_owned()).filter(|name| name_fault(name).is_none())
}

fn length_fault(text: &str, longest: usize) -> Option<String> {
    if text.trim().is_empty() {
        return Some("is empty".into());
    }
    let length = text.chars().count();
    (length > longest).then(|| format!("has {length} characters, and the most is {longest}"))
}

pub fn check(text: &str, folder: &Path, tree: &Tree, report: &mut FileReport) {
    let length = text.lines().count();
    if length > ADVISED_LINES {
        let advice = format!(
            "the file has {length} lines; keep it to {ADVISED_LINES} and move detail to `references/`"
        );
        report.add(ADVISED_LINES + 1, Rule::LONG_SKILL, advice);
    }
    let Some(fields) = Fields::read(text, report) else {
        return;
    };
    for (key, rule) in [("name", Rule::NAME), ("description", Rule::DESCRIPTION)] {
        if !fields.values.contains_key(key) {
            report.add(1, rule, format!("the frontmatter has no `{key}`"));
        }
    }
    for (key, value) in &fields.values {
        let line = fields.line(&[key]);
        let mut require = |rule, fault: Option<String>| {
            if let Some(fault) = fault {
                report.add(line, rule, format!("`{key}` {fault}"));
            }
        };
        match (key.as_str(), value) {
            ("name", Value::String(name)) => check_name(name, line, folder, report),
            ("name", _) => require(Rule::NAME, text_fault(value, LONGEST_NAME)),
            ("description", _) => {
                require(Rule::DESCRIPTION, text_fault(value, LONGEST_DESCRIPTION))
            }
            ("compatibility", _) => {
                require(Rule::FIELD_VALUE, text_fault(value, LONGEST_COMPATIBILITY))
            }
            ("allowed-tools", Value::Array(tools)) if tools.iter().all(Value::is_string) => {}
            ("license" | "allowed-tools", _) => require(Rule::FIELD_VALUE, type_fault(value)),
            ("metadata", Value::Object(entries)) => check_metadata(entries, &fields, report),
            ("scripts", Value::Object(entries)) => {
                check_scripts(entries, &fields, folder, tree, report)
            }
            ("metadata" | "scripts", _) => {
                require(Rule::FIELD_VALUE, Some("must map keys to text".into()))
            }
            _ if EXTENSIONS.split_whitespace().any(|known| known == key) => {}
            _ => {
                let known = FIELDS.into_iter().chain(EXTENSIONS.split_whitespace());
                // A field of the author's own is more common than a slip, so only a near miss is one.
                let near = known.filter(|known| strsim::damerau_levenshtein(known, key) <= 2);
                let message =
                    format!("`{key}` is not a known field, and your own belong under `metadata`");
                report.add(line, Rule::UNKNOWN_FIELD, with_nearest(message, key, near));
            }
        }
    }
}

/// The specification's text asks for ASCII, and its validator takes letters of any script.
fn check_name(name: &str, line: usize, folder: &Path, report: &mut FileReport) {
    let normal: String = name.nfkc().collect();
    let is_foreign_letter = |c: char| !c.is_ascii() && c.is_alphanumeric() && !c.is_uppercase();
    if let Some(fault) = name_fault(&normal.replace(is_foreign_letter, "a")) {
        let advice = valid_name(name)
            .map(|valid| format!("; try `{valid}`"))
            .unwrap_or_default();
        report.add(
            line,
            Rule::NAME,
            format!("the name {name:?} {fault}{advice}"),
        );
        return;
    }
    if !name.is_ascii() {
        report.add(
            line,
            Rule::PORTABILITY,
            format!("the name `{name}` is not ASCII, and some agents skip such a skill"),
        );
    }
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    if folder_name.nfkc().ne(normal.chars()) {
        // The folder of a repository is called whatever its clone was.
        let rule = if folder.join(".git").exists() {
            Rule::PORTABILITY
        } else {
            Rule::NAME_FOLDER
        };
        report.add(
            line,
            rule,
            format!("the name `{name}` is not that of its folder, `{folder_name}`"),
        );
    }
}

fn check_metadata(entries: &Map<String, Value>, fields: &Fields, report: &mut FileReport) {
    // Installers define `internal` as a flag.
    for (key, value) in entries
        .iter()
        .filter(|(key, value)| !(*key == "internal" && value.is_boolean()))
    {
        if let Some(fault) = type_fault(value) {
            report.add(
                fields.line(&["metadata", key]),
                Rule::FIELD_VALUE,
                format!("`metadata.{key}` {fault}"),
            );
        }
    }
}

fn check_scripts(
    entries: &Map<String, Value>,
    fields: &Fields,
    folder: &Path,
    tree: &Tree,
    report: &mut FileReport,
) {
    for (variant, value) in entries {
        let line = fields.line(&["scripts", variant]);
        if !SCRIPT_VARIANTS.contains(&variant.as_str()) {
            report.add(
                line,
                Rule::UNKNOWN_FIELD,
                format!("`scripts.{variant}` is never run; use `sh`, `ps` or `py`"),
            );
        }
        if let Some(fault) = type_fault(value) {
            report.add(
                line,
                Rule::FIELD_VALUE,
                format!("`scripts.{variant}` {fault}"),
            );
        } else if let Some(Err(cause)) = value
            .as_str()
            .map(|command| run::locate(command, folder, Some(tree)))
        {
            report.add(line, Rule::MISSING_SCRIPT, cause);
        }
    }
}

fn text_fault(value: &Value, longest: usize) -> Option<String> {
    type_fault(value).or_else(|| length_fault(value.as_str()?, longest))
}

fn type_fault(value: &Value) -> Option<String> {
    let fault = match value {
        Value::String(_) => return None,
        Value::Null => "is empty",
        Value::Bool(_) | Value::Number(_) => "must be text; put it in quotes",
        Value::Array(_) => "must be text, not a list",
        Value::Object(_) => "must be text, not a map",
    };
    Some(fault.into())
}

struct Fields<'a> {
    values: Map<String, Value>,
    yaml: &'a str,
    first_line: usize,
}

impl<'a> Fields<'a> {
    /// Goes on past what `add` would mend, so that one fault does not hide the rest.
    fn read(text: &'a str, report: &mut FileReport) -> Option<Self> {
        let trimmed = text.trim_start();
        let skipped = &text[..text.len() - trimmed.len()];
        let (yaml, _) = skill::split(trimmed)
            .map_err(|cause| report.add(1, Rule::FRONTMATTER, cause))
            .ok()?;
        if !skipped.is_empty() {
            report.add(
                1,
                Rule::FRONTMATTER,
                "the file must open with `---`, with no space or blank line before it",
            );
        }
        limits::FRONTMATTER
            .check(yaml.len())
            .map_err(|cause| report.add(1, Rule::FRONTMATTER, cause))
            .ok()?;
        let first_line = skipped.matches('\n').count() + 2;
        if let Some(index) = yaml.lines().position(|line| line.contains("---")) {
            report.add(
                first_line + index,
                Rule::PORTABILITY,
                "some readers end the frontmatter at this `---`",
            );
        }
        let values = frontmatter::as_written(yaml).map_or_else(
            |(index, cause)| {
                report.add(
                    first_line + index,
                    Rule::FRONTMATTER,
                    format!("the frontmatter is not valid YAML: {cause}"),
                );
                let mut repaired = yaml.to_owned();
                frontmatter::parse(&mut repaired, first_line, &mut Vec::new()).ok()?;
                frontmatter::as_written(&repaired).ok()
            },
            Some,
        )?;
        Some(Self {
            values,
            yaml,
            first_line,
        })
    }

    /// The line of the innermost key of `path` that opens one.
    fn line(&self, path: &[&str]) -> usize {
        let mut lines = self.yaml.lines().zip(self.first_line..);
        let found = path.iter().enumerate().map_while(|(depth, key)| {
            lines.find(|(line, _)| {
                let entry = if depth == 0 { line } else { line.trim_start() };
                entry.split_once(':').is_some_and(|(written, _)| {
                    written.trim_end().trim_matches(['"', '\'']) == *key
                })
            })
        });
        found.last().map_or(self.first_line, |(_, number)| number)
    }
}
