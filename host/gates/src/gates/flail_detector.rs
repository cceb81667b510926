//! Spots a stuck session, by the edits that the hooks have counted and by its log.

use std::fmt;
use std::path::{Path, PathBuf};

use adlc_base::{Error, Result, Workspace, bail, files, limits, paths, text};
use adlc_lifecycle::handoff::{NOTES, SessionId};
use adlc_lifecycle::{Access, Draft, Evidence, Glob};
use regex_lite::Regex;
use serde::Serialize;
use serde_json::{Value, json};

use crate::cluster::tally;
use crate::context::Context;
use crate::gate::{Gate, Report};
use crate::syntax;

const CHURN_EDITS: usize = 3;
const SHORTEST_SIGNATURE: usize = 5;
const ERROR_WORDS: [&str; 5] = ["error", "exception", "failed", "cannot", "enoent"];

/// Fail if a session shows churn, work out of scope or repeated errors
#[derive(clap::Args)]
pub struct FlailDetector {
    /// Plain text or JSON lines. Its edits count only where no hook has counted any
    log: Option<PathBuf>,
    /// The session whose edits count [default: the last that made one]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// What may be edited [default: with counted edits, the ticket's scope]
    #[arg(long, value_name = "GLOB")]
    scope: Vec<String>,
    /// An error that comes this often is a signal
    #[arg(long, value_name = "N", default_value = "2")]
    max_repeat: std::num::NonZeroUsize,
    /// A longer log is a signal
    #[arg(long, value_name = "N")]
    max_bytes: Option<usize>,
    /// How many tokens the session has used
    #[arg(long, value_name = "N", requires = "budget")]
    spent_tokens: Option<u64>,
    /// How many it may use
    #[arg(long, value_name = "N", requires = "spent_tokens")]
    budget: Option<u64>,
}

#[derive(Serialize)]
struct Signal {
    #[serde(rename = "type")]
    kind: &'static str,
    detail: String,
}

#[derive(Serialize)]
pub struct Diagnosis {
    verdict: &'static str,
    signals: Vec<Signal>,
    bytes: usize,
    #[serde(rename = "editsFrom")]
    edits_from: &'static str,
    recommendation: Option<&'static str>,
}

impl Gate for FlailDetector {
    type Report = Diagnosis;
    const ACCESS: Access = Access::Checks;

    fn run(&self, context: &Context) -> Result<Diagnosis> {
        let project = &context.project;
        // A log holds whatever programs have printed, so a stray byte is no fault.
        let bytes = self
            .log
            .as_ref()
            .map(|log| text::argument_bytes(log, &limits::LEDGER))
            .transpose()?
            .unwrap_or_default();
        let mut log = Log::read(&encoding_rs::UTF_8.decode(&bytes).0);
        let mut scope = Glob::all(&self.scope);
        let counted = counted_edits(project, self.session.as_deref())?;
        let edits_from = if counted.is_some() { "hooks" } else { "log" };
        match (counted, &self.log) {
            (Some(edits), _) => {
                log.edits = edits;
                if scope.is_empty() {
                    scope.extend(context.ticket()?.iter().flat_map(|ticket| ticket.scope()));
                }
            }
            (None, Some(path)) if bytes.trim_ascii().is_empty() => {
                bail!("{} is empty, so there is nothing to judge", path.display())
            }
            (None, Some(_)) => {}
            (None, None) => {
                return Err(Error::new(
                    "the hooks have counted no edit here, so there is nothing to judge",
                )
                .hint("name a session's log"));
            }
        }
        let mut signals = Vec::new();
        let mut note = |kind, detail| signals.push(Signal { kind, detail });
        for (signature, count) in tally(log.error_signatures())
            .into_iter()
            .filter(|(_, count)| *count >= self.max_repeat.get())
        {
            note(
                "repeated-error",
                format!("{count} times: {}", text::excerpt(&signature, 200)),
            );
        }
        for (path, count) in tally(log.edits.iter().map(|path| from_root(project, path))) {
            let is_free = self.scope.is_empty()
                && (syntax::is_test(&path)
                    || path.starts_with(".adlc/")
                    || Path::new(&path).is_absolute());
            if !is_free && !scope.is_empty() && !scope.iter().any(|glob| glob.matches(&path)) {
                note("scope-violation", format!("{path} is outside the scope"));
            }
            if count >= CHURN_EDITS {
                note("edit-churn", format!("{path} was edited {count} times"));
            }
        }
        if let Some(most) = self.max_bytes.filter(|most| bytes.len() > *most) {
            note(
                "size",
                format!("the log has {} bytes, over the {most} allowed", bytes.len()),
            );
        }
        if let Some((spent, budget)) = self
            .spent_tokens
            .zip(self.budget)
            .filter(|(spent, budget)| spent > budget)
        {
            note(
                "budget",
                format!("{spent} tokens are spent, over the budget of {budget}"),
            );
        }
        let advice = "End this session, add its dead ends to the ticket, and start a new one.";
        let (verdict, recommendation) = if signals.is_empty() {
            ("clean", None)
        } else {
            ("flail", Some(advice))
        };
        Ok(Diagnosis {
            verdict,
            signals,
            bytes: bytes.len(),
            edits_from,
            recommendation,
        })
    }
}

/// The file of each recent edit of a session, as the hooks have noted them.
fn counted_edits(project: &Workspace, session: Option<&str>) -> Result<Option<Vec<String>>> {
    let own = session
        .map_or(Ok(SessionId::unnamed()), SessionId::new)?
        .file(project, NOTES);
    let mut notes = Vec::new();
    for entry in own
        .with_file_name("")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        if entry.path() == own
            || session.is_none() && entry.file_name().to_string_lossy().ends_with(NOTES)
        {
            notes.push((entry.metadata()?.modified()?, entry.path()));
        }
    }
    notes.sort();
    let edits_in = |path: &PathBuf| {
        serde_json::from_value::<Vec<String>>(
            files::read_json::<Value>(path, &limits::CONFIG_FILE).ok()??["edits"].take(),
        )
        .ok()
    };
    Ok(notes
        .iter()
        .rev()
        .filter_map(|(_, path)| edits_in(path))
        .find(|edits| !edits.is_empty()))
}

fn from_root(project: &Workspace, path: &str) -> String {
    project.show(&paths::normalised(&project.root.join(Path::new(path))))
}

#[derive(Default)]
struct Log {
    lines: Vec<String>,
    edits: Vec<String>,
}

impl Log {
    fn read(text: &str) -> Self {
        // A terminal's log redraws lines with a bare return.
        let lines: Vec<&str> = text
            .split(['\n', '\r'])
            .filter(|line| !line.trim().is_empty())
            .collect();
        let records: Vec<Value> = lines
            .iter()
            .filter_map(|line| serde_json::from_str(line).ok())
            .filter(Value::is_object)
            .collect();
        let mut log = Self::default();
        if records.len() * 2 > lines.len() {
            for record in records.iter() {
                log.add_record(record, false);
            }
        } else {
            log.lines = lines.into_iter().map(String::from).collect();
        }
        let edit = Regex::new(
            r#"(?x) ^\s*(?:Writing|Editing|Created)\s+(?:(?:to|file):?\s+)*["'`]?
                ( [^\s"'`]*/[^"'`]*?\.\w+(?:\.\w+)* | [^\s"'`]*(?:/|\w\.)[^\s"'`]*\w | [^\s"'`]+$ )
                | "file_path"\s*:\s*"([^"]+)""#,
        )
        .expect("it is valid");
        let could_be_edit = |line: &&String| {
            line.contains("file_path") || line.trim_start().starts_with(['W', 'E', 'C'])
        };
        let named = log
            .lines
            .iter()
            .filter(could_be_edit)
            .filter_map(|line| edit.captures(line))
            .filter_map(|found| found.get(1).or(found.get(2)));
        log.edits.extend(
            named
                .map(|path| path.as_str().trim_end_matches(['.', ',', ':']).to_owned())
                .collect::<Vec<_>>(),
        );
        log
    }

    fn add_record(&mut self, value: &Value, is_said: bool) {
        match value {
            Value::String(text) if is_said => self.lines.extend(text.lines().map(String::from)),
            Value::Array(items) => items.iter().for_each(|item| self.add_record(item, is_said)),
            // A tool's input names a file that it may only read, and its content is not the session's speech.
            Value::Object(_)
                if value["name"]
                    .as_str()
                    .is_some_and(|tool| tool.eq_ignore_ascii_case("read")) => {}
            Value::Object(_) if let Some(path) = value["file_path"].as_str() => {
                self.edits.push(path.into())
            }
            Value::Object(fields) => fields.iter().for_each(|(key, value)| {
                self.add_record(value, matches!(&**key, "content" | "text" | "message"))
            }),
            _ => {}
        }
    }

    /// Each error, less what differs from one input to the next.
    fn error_signatures(&self) -> impl Iterator<Item = String> {
        let success = Regex::new(r"\b(0|no) (failed|errors?)\b").expect("it is valid");
        let particulars =
            Regex::new(r#"\x1b\[[\d;]*m|"[^"]*"|\B'[^']*'|`[^`]*`|\S*[/\\]\S*|0x[0-9a-f]+|\d+"#)
                .expect("it is valid");
        let has_error = |line: &str| ERROR_WORDS.iter().any(|word| line.contains(word));
        let errors = self
            .lines
            .iter()
            .map(|line| line.to_lowercase())
            .filter(move |line| {
                has_error(line)
                    && has_error(&success.replace_all(line, ""))
                    && !line.ends_with("... ok")
            });
        let signatures = errors.map(move |line| {
            particulars
                .replace_all(&line, "")
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        });
        signatures.filter(|signature| {
            signature.len() >= SHORTEST_SIGNATURE
                && ERROR_WORDS.iter().any(|word| signature.contains(word))
        })
    }
}

impl Report for Diagnosis {
    fn passed(&self) -> bool {
        self.signals.is_empty()
    }

    fn evidence(&self) -> Vec<Draft> {
        let data = json!({"verdict": self.verdict, "bytes": self.bytes});
        vec![Draft::new(Evidence::FlailCheck.kind(), data)]
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for signal in &self.signals {
            writeln!(f, "{}: {}", signal.kind, signal.detail)?;
        }
        write!(
            f,
            "{}: {} of flail. {}",
            self.verdict(),
            text::count(self.signals.len(), "sign"),
            self.recommendation.unwrap_or_default()
        )
    }
}
