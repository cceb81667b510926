//! The `@path` by which a file of instructions takes in another.

use std::path::Path;

use adlc_adapter_api::kit::Hazard;
use adlc_base::text;

use super::rule_readers::Home;

/// The line that takes `target` in, where it stands in `home`.
pub fn import_line(home: &Home, target: &Path) -> String {
    let folder = match home {
        Home::Folder(folder) => folder,
        Home::File(file) => file.parent().unwrap_or(file),
    };
    let path =
        text::slashed(&pathdiff::diff_paths(target, folder).unwrap_or_else(|| target.into()));
    if path.starts_with("../") {
        format!("@{path}")
    } else {
        format!("@./{path}")
    }
}

/// Makes code of each `@word` outside code, which agents would take for a file to take in.
pub fn without_imports(text: &str) -> String {
    let mut fence: Option<String> = None;
    let mut lines = Vec::new();
    for line in text.lines() {
        let start = line.trim_start();
        let marks: String = start
            .chars()
            .take_while(|c| "`~".contains(*c) && start.starts_with(*c))
            .collect();
        let is_code = fence.is_some() || marks.len() >= 3 && !start[marks.len()..].contains('`');
        match &fence {
            Some(open) if marks.starts_with(open.as_str()) && start.trim_end() == marks => {
                fence = None
            }
            None if is_code => fence = Some(marks),
            _ => {}
        }
        let spans: Vec<&str> = line.split('`').collect();
        let span = |(index, span): (usize, &&str)| {
            let is_quoted = is_code || index % 2 == 1 && index + 1 < spans.len();
            if is_quoted {
                span.to_string()
            } else {
                Hazard::Mention.disarm(span)
            }
        };
        lines.push(
            spans
                .iter()
                .enumerate()
                .map(span)
                .collect::<Vec<_>>()
                .join("`"),
        );
    }
    // An open fence would swallow what the user writes after the rule.
    lines.extend(fence);
    lines.join("\n")
}
