//! The unchained ledger of what reviews have found, from which lessons are drawn.

use std::sync::LazyLock;

use adlc_base::files::{self, FileLock};
use adlc_base::{Error, Result, Workspace, err, limits, text};
use regex_lite::Regex;
use serde::Serialize;
use serde_json::Value;

use crate::stamps::now;

pub const FILE: &str = ".adlc/findings.jsonl";
pub const DESC_MOST: usize = 600;
const ENTRY_MOST: usize = 4000;

/// The ledger may be committed, so what looks like a credential stays out of it.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY",
        r"\b(AKIA|ASIA)[0-9A-Z]{16}\b",
        r"\b(gh[pousr]_|github_pat_|glpat-|npm_|sk-|[sr]k_live_|AIza)[\w-]{20,}",
        r"\bxox[abprs]-[\w-]{10,}",
        r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
        r"(?i:\bbearer +[\w.~+/-]{20,})",
        r"://[^\s/:@]+:[^\s/@]{6,}@",
        r#"(?i:(password|passwd|secret|token|api[_-]?key)\w*["']? *[:=] *["']?([a-z+/_-]*\d[\w+/-]{11,}|[\w+/-]{11,}\d))"#,
    ];
    Regex::new(&shapes.join("|")).expect("the shapes are valid")
});

#[derive(Debug, Clone, Default, Serialize, clap::Args)]
pub struct Finding {
    #[arg(skip)]
    pub ts: String,
    /// What found it
    #[arg(long, default_value = "prosecutor")]
    pub tool: String,
    /// Where it was found
    #[arg(long)]
    pub file: String,
    /// The line in that file
    #[arg(long, default_value_t = 1)]
    pub line: u64,
    /// Such as correctness, security or convention
    #[arg(long, default_value = "prosecution")]
    pub category: String,
    /// critical, high, medium or low
    #[arg(long, default_value = "medium")]
    pub severity: String,
    /// The general pattern, in one line of at most 600 characters
    #[arg(long)]
    pub desc: String,
    /// `killed` for one that was refuted
    #[arg(long, default_value = "open")]
    pub verdict: String,
    /// The ticket or branch that it was found in; a lesson counts each once
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<String>,
}

impl Finding {
    fn line(&self) -> Result<String> {
        let line = serde_json::to_string(&Self {
            ts: now(),
            ..self.clone()
        })
        .expect("its keys are strings");
        let texts = [
            &self.tool,
            &self.file,
            &self.category,
            &self.severity,
            &self.desc,
            &self.verdict,
        ];
        let fault = if self.desc.trim().is_empty() || self.desc.contains(['\n', '\r']) {
            "its `desc` must be one line of text".into()
        } else if self.desc.chars().count() > DESC_MOST {
            format!("its `desc` is over the limit of {DESC_MOST} characters")
        } else if line.chars().count() > ENTRY_MOST {
            format!("it is over the limit of {ENTRY_MOST} characters")
        } else if texts.iter().any(|text| SECRET.is_match(text)) {
            "it holds something shaped like a secret".to_owned()
        } else {
            return Ok(line + "\n");
        };
        Err(Error::refusal(format!("the finding is refused: {fault}"))
            .hint("describe the pattern, and quote no values"))
    }
}

/// `text` as the ledger will take it: one short line, with no secret in it.
pub fn fit(text: &str) -> String {
    text::excerpt(
        &SECRET.replace_all(&text::excerpt(text, ENTRY_MOST), "[redacted]"),
        DESC_MOST,
    )
}

/// Other tools write here too, so only `desc` must be as we would write it.
pub fn read(project: &Workspace) -> Result<Vec<Finding>> {
    let ledger = text::read(&project.root.join(FILE), &limits::LEDGER)
        .map_err(|error| error.within(FILE))?
        .unwrap_or_default();
    let read = |(line, number): (&str, usize)| {
        let damaged = |cause: &dyn std::fmt::Display| {
            err!("{FILE}, line {number}: {cause}").hint("fix or delete that line")
        };
        let fields: Value = text::parse_json(line).map_err(|_| damaged(&"it is not JSON"))?;
        let [file, category, desc, verdict] = ["file", "category", "desc", "verdict"]
            .map(|key| fields[key].as_str().unwrap_or_default().to_owned());
        if desc.trim().is_empty() {
            return Err(damaged(&"it has no `desc`"));
        }
        Ok(Finding {
            file,
            category,
            desc,
            verdict,
            change: fields["change"].as_str().map(String::from),
            ..Finding::default()
        })
    };
    ledger
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
        .map(read)
        .collect()
}

/// Appends all of them, or none.
pub fn append(project: &Workspace, findings: &[Finding]) -> Result<()> {
    let lines = findings
        .iter()
        .map(Finding::line)
        .collect::<Result<String>>()?;
    if lines.is_empty() {
        return Ok(());
    }
    let path = project.root.join(FILE);
    let _lock = FileLock::take(&path.with_added_extension("lock"))?;
    let before = text::read_bytes(&path, &limits::LEDGER)
        .map_err(|error| error.within(FILE))?
        .unwrap_or_default();
    if before.starts_with(&[0xff, 0xfe]) || before.starts_with(&[0xfe, 0xff]) {
        return Err(err!("{FILE} is in UTF-16").hint("save it as UTF-8"));
    }
    files::append_line(&path, &before[..], &lines)
}
