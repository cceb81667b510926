//! Warns when one of the lifecycle's commands is called out of turn, or is not the one that shipped.

use adlc_adapter_api::Scope;

use super::Session;
use crate::install::{commands, plugins};
use crate::lifecycle::ledger::Ledger;
use crate::lifecycle::phase::Phase;
use crate::marker::{self, Owner};
use crate::prompts;
use crate::registry::Agent;
use crate::site::Site;
use crate::source::discovery::SKILL_FILE;
use crate::{limits, text};

/// Each command with the phase that should be over before it.
const PREDECESSORS: [(&str, Phase); 2] = [("adlc-decompose", Phase::P1), ("adlc-prosecute", Phase::P2)];

pub fn check(session: &Session, agent: &Agent, prompt: &str) -> Vec<String> {
    let called = prompt.split_whitespace().next().and_then(|word| word.strip_prefix(['/', '$']));
    let Some((name, shipped)) = called.and_then(|name| Some((name, prompts::command(name)?))) else {
        return Vec::new();
    };
    out_of_turn(session, name).into_iter().chain(altered(session, agent, name, shipped)).collect()
}

fn out_of_turn(session: &Session, name: &str) -> Option<String> {
    let (_, phase) = PREDECESSORS.iter().find(|(command, _)| *command == name)?;
    let entries = Ledger::of(&session.project).entries().ok()?;
    let is_there = |kind: &&str| entries.iter().any(|entry| entry.kind() == *kind);
    let missing: Vec<&str> = phase.evidence().iter().copied().filter(|kind| !is_there(kind)).collect();
    (!missing.is_empty())
        .then(|| format!("`{name}` comes after {phase:?}, whose evidence is missing: {}.", missing.join(", ")))
}

fn altered(session: &Session, agent: &Agent, name: &str, shipped: &str) -> Option<String> {
    let site = Site { scope: Scope::Project, root: session.project.root.clone() };
    let read = |path: &std::path::Path| text::read(path, &limits::SKILL_FILE).ok().flatten();
    let kept = site.root.join(plugins::folder(prompts::NAME)).join(format!("commands/{name}.md"));
    let folders = commands::own_folders(&site, agent).into_iter();
    let files = folders.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    let files = files.filter(|path| path.file_prefix().is_some_and(|prefix| prefix == name));
    let mut rendered = files.chain(site.locate(&agent.skills, agent).map(|folder| folder.join(name).join(SKILL_FILE)));
    let path = rendered.find(|path| read(path).is_some_and(|text| !matches!(marker::owner(&text), Owner::Adlc(_))));
    let path = path.or(Some(kept).filter(|path| read(path).is_some_and(|text| !marker::same_text(&text, shipped))))?;
    Some(format!("{} differs from the prompt that adlc ships. `adlc init --force` restores it.", site.show(&path)))
}
