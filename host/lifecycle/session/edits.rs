//! After an edit, warns of flailing, of leaving the ticket's scope, and of silencing a check.

use std::path::Path;

use adlc_adapter_api::ToolCall;

use super::Session;
use super::memory::Memory;
use crate::lifecycle::{guard, suppression};
use crate::text;

const FLAIL_EDITS: usize = 3;
const FLAIL_WINDOW: usize = 200;

pub fn review(session: &Session, call: &ToolCall, folder: &Path, memory: &mut Memory) -> Vec<String> {
    let mut warnings = Vec::new();
    let added = added_lines(call);
    for file in guard::edited_files(call, folder).iter().map(|path| session.project.show(path)) {
        let edits = &mut memory.notes.edits;
        edits.push(file.clone());
        edits.drain(..edits.len().saturating_sub(FLAIL_WINDOW));
        let count = edits.iter().filter(|edited| **edited == file).count();
        let shown = text::excerpt(&file, 200);
        if count >= FLAIL_EDITS && memory.is_news(format!("flail {file}")) {
            warnings.push(format!("`{shown}` has been edited {count} times, which may be flail. If it is not getting better, step back and find the cause."));
        }
        let Some(ticket) = session.enforced() else { continue };
        let (scope, id) = (ticket.scope(), text::excerpt(ticket.id(), 200));
        let is_outside = !scope.is_empty() && !scope.iter().any(|glob| glob.matches(&file));
        if is_outside && !Path::new(&file).is_absolute() && memory.is_news(format!("scope {file}")) {
            warnings.push(format!("`{shown}` is outside the scope of ticket {id}."));
        }
        let markers = added.iter().flat_map(|line| suppression::markers(&file, line, &[ticket]));
        for marker in markers.filter(|marker| memory.is_news(format!("{marker} {file}"))) {
            warnings.push(format!(
                "`{shown}` now has the suppression marker `{marker}`, which the commit-time gate refuses."
            ));
        }
    }
    warnings
}

fn added_lines(call: &ToolCall) -> Vec<String> {
    let args = call.canonical_args();
    let lines = |key: &str| args.get(key).and_then(|text| text.as_str()).unwrap_or_default().lines();
    let patched = lines("patchText").filter_map(|line| line.strip_prefix('+'));
    let replaced = lines("newString").filter(|line| !lines("oldString").any(|old| old == *line));
    lines("content").chain(replaced).chain(patched).map(String::from).collect()
}
