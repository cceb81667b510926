//! Tells the user and the model which rails are in force.

use adlc_base::{Workspace, text};
use adlc_lifecycle::proof::{Stage, board, log};
use adlc_lifecycle::{Git, Glob};

use crate::denial::Denial;
use crate::session::Session;

const MOST_TICKETS: usize = 10;
const MOST_ITEMS: usize = 40;
const LONGEST_ITEM: usize = 200;

/// What the user is told at a session's start.
pub fn status(session: &Session) -> Vec<String> {
    let Session {
        project,
        active,
        config,
        damage,
        ..
    } = session;
    let mut lines = vec![match &active.ticket {
        Ok(Some(ticket)) => {
            let id = text::excerpt(ticket.id(), LONGEST_ITEM);
            let rails = text::count(ticket.rails().len(), "rail");
            match active.is_enforced {
                true => format!("Ticket {id}: {rails}, enforced."),
                false if ticket.rails().is_empty() => {
                    format!("Ticket {id}: no test is frozen yet.")
                }
                false => format!(
                    "Ticket {id}: {rails}, NOT enforced. `adlc ticket start {} --enforce` does it.",
                    text::quoted(&id)
                ),
            }
        }
        Ok(None) => "No ticket is active, so no rails are enforced.".into(),
        Err(cause) if active.is_enforced => Denial::Unresolved(cause.clone()).to_string(),
        Err(cause) => cause.in_full(),
    }];
    lines.extend(damage.as_ref().map(|damage| damage.in_full()));
    if config.advisory_hooks {
        lines.push("Rails are advisory: a write to one is only warned of.".into());
    }
    if !config.ungated_tools.is_empty() {
        lines.push(format!(
            "These tools are not gated: {}.",
            config.ungated_tools.join(", ")
        ));
    }
    if let Some(changes) = Git(project)
        .uncommitted()
        .ok()
        .filter(|changes| !changes.is_empty())
    {
        lines.push(format!(
            "The tree is dirty: {} not committed.",
            text::count(changes.len(), "file")
        ));
    }
    lines
}

/// What the model is told at a session's start, in a project that takes its changes through `adlc start`.
pub fn tickets(session: &Session) -> Option<String> {
    let project = &session.project;
    let has_evidence = |project: &Workspace| project.root.join(log::FOLDER).exists();
    if !has_evidence(project)
        && !session
            .twins()
            .iter()
            .any(|twin| has_evidence(&twin.project))
    {
        return None;
    }
    let rows = board::rows(project, &["refs/heads"]).ok()?;
    let open = rows
        .iter()
        .filter(|row| row.state != Stage::Merged)
        .take(MOST_TICKETS);
    let lines: String = open
        .map(|row| format!("\n{}", text::excerpt(&row.to_string(), 400)))
        .collect();
    (!lines.is_empty())
        .then(|| format!("adlc: where the tickets stand, as `adlc next` has it:{lines}"))
}

/// What the model is told on each turn and across a compaction.
pub fn rails(session: &Session) -> Option<String> {
    if let (true, Err(cause)) = (session.active.is_enforced, &session.active.ticket) {
        return Some(format!("adlc: {}", Denial::Unresolved(cause.clone())));
    }
    let ticket = session.enforced()?;
    let scope = Some(ticket.scope()).filter(|scope| !scope.is_empty());
    Some(format!(
        "adlc: you are building ticket {}. Its rails are frozen: read them, and never change, move or delete them.\n\
         Rails: {}{}",
        literal(ticket.id()),
        list(&ticket.rails()),
        scope
            .map(|scope| format!(
                "\nScope, which your changes should stay within: {}",
                list(&scope)
            ))
            .unwrap_or_default()
    ))
}

pub fn tool_note(session: &Session) -> Option<String> {
    let ticket = session.enforced()?;
    Some(format!(
        "Ticket {} has frozen these paths, so writes to them are refused: {}",
        literal(ticket.id()),
        list(&ticket.rails())
    ))
}

fn list(globs: &[Glob]) -> String {
    let mut items: Vec<String> = globs
        .iter()
        .take(MOST_ITEMS)
        .map(|glob| literal(glob.as_str()))
        .collect();
    if globs.len() > MOST_ITEMS {
        items.push(format!("and {} more", globs.len() - MOST_ITEMS));
    }
    if items.is_empty() {
        "none".into()
    } else {
        items.join(", ")
    }
}

/// Puts an item in quotes, so that it cannot pass for an instruction.
fn literal(item: &str) -> String {
    serde_json::Value::from(text::excerpt(item, LONGEST_ITEM)).to_string()
}
