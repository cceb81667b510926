//! What the gates that learn have in common: strangers' words in files that agents will read.

use adlc_adapter_api::kit::Hazard;
use adlc_base::text;
use adlc_lifecycle::findings;
use serde::Deserialize;

use crate::model::{Model, Pause, Question, Tier};

pub const FOLDER: &str = ".adlc/lessons";
const MOST_QUOTES: usize = 5;
const TASK: &str = r#"Reviewers have made each of these remarks about one project's code. State the one rule behind them, as an
instruction of a sentence or two that would have prevented them all. Name no file and no person.

Answer with JSON alone: {"rule": "..."}"#;

/// One line of Markdown that shows `remark`, and that no agent expands or runs.
pub fn inert(remark: &str) -> String {
    let visible: String = findings::fit(remark)
        .chars()
        .filter(|c| !adlc_lint::is_invisible(*c))
        .collect();
    Hazard::BangBrace
        .disarm(&text::markdown_literal(&visible))
        .replace('$', "\\$")
        .replace('@', "\\@")
}

/// A list of the first few distinct remarks.
pub fn quotes(remarks: &[&str]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in remarks
        .iter()
        .map(|remark| format!("- \"{}\"\n", inert(remark)))
    {
        if lines.len() == MOST_QUOTES {
            break;
        }
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.concat()
}

/// Has a model put each group of remarks into one rule.
pub fn rules(model: &Model, groups: &[&[&str]]) -> Result<Vec<String>, Pause> {
    #[derive(Deserialize)]
    struct Answer {
        rule: String,
    }
    let questions = groups
        .iter()
        .map(|remarks| Question::new(Tier::Mid, TASK).about("remarks", &quotes(remarks)));
    let rules: Vec<String> = model
        .ask_each::<Answer>(questions.collect())?
        .into_iter()
        .map(|answer| answer.rule)
        .collect();
    if rules.iter().any(|rule| rule.trim().is_empty()) {
        return Err(adlc_base::error::Error::new(
            "the model's answer is of no use: its `rule` is empty",
        )
        .into());
    }
    Ok(rules)
}
