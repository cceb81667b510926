//! Writes entries as TOML, and takes whole lines of it out again.

use std::ops::Range;

use serde_json::Value;

use super::splice::newline;
use super::tree::Node;
use crate::quote;

pub(super) fn inline(value: &Value) -> String {
    match value {
        Value::Object(members) => {
            let members: Vec<String> = members
                .iter()
                .map(|(key, value)| member(key, value))
                .collect();
            format!("{{ {} }}", members.join(", "))
        }
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(inline).collect::<Vec<_>>().join(", ")
        ),
        Value::String(text) => quote::string(text),
        scalar => scalar.to_string(),
    }
}

pub(super) fn member(key: &str, value: &Value) -> String {
    format!("{} = {}", toml_edit::Key::new(key), inline(value))
}

/// Adds `table` to the array of tables at `path`, at the end of the file and after a blank line.
/// A file that ends without a line break still does afterwards.
pub(super) fn append_table(text: &mut String, path: &[&str], table: &Value) {
    append_lines(text, &lines(path, table));
}

/// Does as [`append_table`], for the plain table `header`.
pub(super) fn append_named_table(text: &mut String, header: &str, table: &Value) {
    let members = table
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| member(key, value));
    append_lines(
        text,
        &[format!("[{header}]")]
            .into_iter()
            .chain(members)
            .collect::<Vec<_>>(),
    );
}

fn append_lines(text: &mut String, lines: &[String]) {
    let newline = newline(text);
    let block = lines.join(newline);
    if text.is_empty() {
        text.extend([&block, newline]);
    } else if text.ends_with('\n') {
        text.extend([newline, &block, newline]);
    } else {
        text.extend([newline, newline, &block]);
    }
}

fn lines(path: &[&str], table: &Value) -> Vec<String> {
    let keys: Vec<String> = path
        .iter()
        .map(|key| toml_edit::Key::new(*key).to_string())
        .collect();
    let mut own = vec![format!("[[{}]]", keys.join("."))];
    let mut nested = Vec::new();
    for (key, value) in table.as_object().into_iter().flatten() {
        match value {
            Value::Array(tables) if tables.first().is_some_and(Value::is_object) => {
                nested.extend(
                    tables
                        .iter()
                        .flat_map(|table| lines(&[path, &[key]].concat(), table)),
                );
            }
            _ => own.push(member(key, value)),
        }
    }
    own.extend(nested);
    own
}

/// Where the header and the lines of a table are, or the one line of a value.
pub(super) fn spans(node: &Node) -> Vec<Range<usize>> {
    let mut all = Vec::from_iter((!node.span.is_empty()).then(|| node.span.clone()));
    if node.brackets().is_none() {
        all.extend(node.children.iter().flat_map(spans));
    }
    all
}

/// Takes out the lines on which `spans` stand, the blank ones between them, and one before. A comment at
/// the end of one of them stays.
pub(super) fn remove_lines(text: &mut String, mut spans: Vec<Range<usize>>) {
    spans.sort_by_key(|span| span.start);
    let ended_with_break = text.ends_with('\n');
    let mut next_line = None;
    for span in spans.iter().rev() {
        let start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
        let end = text[span.end..]
            .find('\n')
            .map_or(text.len(), |end| span.end + end + 1);
        let end = next_line
            .filter(|next| *next > end && text[end..*next].trim().is_empty())
            .unwrap_or(end);
        let comment = text[span.end..end].find('#');
        text.replace_range(start..comment.map_or(end, |comment| span.end + comment), "");
        next_line = Some(start);
    }
    if let Some(start) = next_line {
        let previous_start = text[..start.saturating_sub(1)]
            .rfind('\n')
            .map_or(0, |end| end + 1);
        if matches!(&text[previous_start..start], "\n" | "\r\n") {
            text.replace_range(previous_start..start, "");
        }
    }
    if !ended_with_break && text.ends_with('\n') {
        text.truncate(text.len() - if text.ends_with("\r\n") { 2 } else { 1 });
    }
}
