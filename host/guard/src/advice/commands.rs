//! Warns when one of the lifecycle's commands is called out of turn.

use adlc_base::Workspace;
use adlc_lifecycle::{Ledger, Phase, Progress, prompts, ticket};

pub fn out_of_turn(project: &Workspace, prompt: &str) -> Option<String> {
    let (name, _) = prompts::called(prompt)?;
    let earlier = match name {
        "adlc-decompose" => Phase::P1,
        "adlc-prosecute" => Phase::P2,
        _ => return None,
    };
    let active = ticket::active_id(project).ok().flatten();
    let progress = Progress::of(project, &Ledger::of(project), active.as_deref()).ok()?;
    let lacks = progress.lacks(earlier).ok()?.into_iter();
    let missing: Vec<&str> = lacks.map(|(evidence, _)| evidence.kind()).collect();
    if missing.is_empty() {
        return None;
    }
    Some(format!(
        "`{name}` comes after {earlier:?}, whose evidence is missing: {}.",
        missing.join(", ")
    ))
}
