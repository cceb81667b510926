//! Warns when one of the lifecycle's commands is called out of turn.

use adlc_base::Workspace;
use adlc_lifecycle::{Ledger, Phase, Progress, prompts};

pub fn out_of_turn(project: &Workspace, prompt: &str) -> Option<String> {
    let (name, _) = prompts::called(prompt)?;
    let earlier = match name {
        "adlc-decompose" => Phase::P1,
        "adlc-prosecute" => Phase::P2,
        _ => return None,
    };
    let progress = Progress::of(project, &Ledger::of(project), None).ok()?;
    let kinds = earlier.evidence().iter().map(|evidence| evidence.kind());
    let missing: Vec<&str> = kinds
        .filter(|kind| progress.newest(earlier, kind).is_none())
        .collect();
    if missing.is_empty() {
        return None;
    }
    Some(format!(
        "`{name}` comes after {earlier:?}, whose evidence is missing: {}.",
        missing.join(", ")
    ))
}
