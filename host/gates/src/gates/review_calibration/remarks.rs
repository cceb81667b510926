//! Reads the findings in whatever a reviewer has printed.

use regex_lite::Regex;
use serde_json::Value;

use crate::model::answer;

pub struct Remark {
    pub file: String,
    pub line: usize,
    pub text: String,
    /// A command that is to fail because of the defect.
    pub repro: Option<String>,
}

/// JSON findings, or else the lines of text that hold a `path:line`.
pub fn of(output: &str) -> Vec<Remark> {
    if let Ok(json) = answer::parse::<Value>(output)
        && let Some(findings) = json.as_array().or(json["findings"].as_array())
    {
        return findings.iter().map(of_json).collect();
    }
    output.lines().filter_map(of_line).collect()
}

fn of_json(finding: &Value) -> Remark {
    let texts = [
        "title",
        "description",
        "desc",
        "message",
        "body",
        "evidence",
    ]
    .iter()
    .filter_map(|key| finding[key].as_str());
    let line = ["line", "line_start"].iter().find_map(|key| {
        finding[key]
            .as_u64()
            .or(finding[key].as_str()?.parse().ok())
    });
    Remark {
        file: finding["file"]
            .as_str()
            .or(finding["path"].as_str())
            .unwrap_or_default()
            .into(),
        line: line.unwrap_or_default() as usize,
        text: texts.collect::<Vec<_>>().join("\n"),
        repro: finding["repro"]
            .as_str()
            .filter(|command| !command.trim().is_empty())
            .map(String::from),
    }
}

pub fn of_line(line: &str) -> Option<Remark> {
    thread_local!(static PLACE: Regex = Regex::new(r#"([^\s:`'"(*]+\.\w+):(\d+)"#).expect("it is valid"));
    let place = PLACE.with(|pattern| pattern.captures(line))?;
    Some(Remark {
        file: place[1].into(),
        line: place[2].parse().ok()?,
        text: line.trim().into(),
        repro: None,
    })
}
