//! Reads what the Node tool adlc-agents-cli left in a project, so that it can be taken over.

use std::collections::BTreeSet;

use adlc_adapter_api::FoundEntry;
use adlc_base::limits::LONGEST_TIMEOUT;
use adlc_base::transaction::Change;
use adlc_base::{Owner, Result, SKILLS, Workspace, paths};
use adlc_bundle::events::DEFAULT_TIMEOUT;
use adlc_bundle::{Handler, matcher};
use adlc_hooks::Row;

use crate::plan::Plan;
use crate::slots::file::Existing;

const DISPATCHER: &str = ".agents/dispatcher.mjs";
const DISPATCHER_HEADINGS: [&str; 2] = [
    "// ADLC agents-cli event dispatcher.",
    "// ADLC skills-cli event dispatcher.",
];

/// Whether the Node tool wrote a marked file: its markers have no digest.
pub fn wrote(existing: &Existing) -> bool {
    existing
        .text()
        .is_some_and(|text| !text.contains("; digest: "))
}

/// A command file's name without its extension, which may be a double one.
pub fn command_name(file_name: &str) -> &str {
    let stem = file_name
        .rsplit_once('.')
        .map_or(file_name, |(stem, _)| stem);
    stem.strip_suffix(".prompt").unwrap_or(stem)
}

/// Its markers name neither the skill nor the prefix, so they are read from the file's name.
pub fn complete_marker(file_name: &str, owner: &mut Owner, skills: &BTreeSet<&str>) {
    let Owner::Adlc(marker) = owner else { return };
    let name = command_name(file_name);
    if marker.skill.is_some() {
        return;
    }
    let after_prefix = name
        .match_indices(['.', '-'])
        .map(|(at, _)| (Some(&name[..at]), &name[at + 1..]));
    if let Some((prefix, skill)) = [(None, name)]
        .into_iter()
        .chain(after_prefix)
        .find(|(_, skill)| skills.contains(skill))
    {
        marker.prefix = prefix.map(String::from);
        marker.skill = Some(skill.to_owned());
    }
}

/// The handler behind `node .agents/dispatcher.mjs EVENT SKILL SKILLS_DIR TIMEOUT [ENVELOPE]`.
pub fn row(entry: &FoundEntry, agent: &str) -> Option<Row> {
    let words = shlex::split(&entry.command)?;
    let mut words = words
        .iter()
        .skip_while(|word| !word.ends_with("dispatcher.mjs"))
        .skip(1);
    let event = words.next()?.parse().ok()?;
    let skill = words.next()?.clone();
    let skills_dir = words.next();
    let timeout = words
        .next()
        .and_then(|word| word.parse().ok())
        .unwrap_or(DEFAULT_TIMEOUT)
        .min(LONGEST_TIMEOUT);
    let matcher = entry
        .matcher
        .clone()
        .filter(|pattern| !matcher::matches_all(pattern));
    let folder = skills_dir
        .filter(|dir| *dir != SKILLS && paths::stays_below(dir))
        .map(|dir| format!("{dir}/{skill}"));
    Some(Row {
        handler: Handler::of_skill(event, skill, matcher, timeout),
        folder,
        agents: vec![agent.to_owned()],
    })
}

pub fn has_dispatcher(workspace: &Workspace) -> bool {
    workspace.root.join(DISPATCHER).exists()
}

pub fn remove_dispatcher(workspace: &Workspace, plan: &mut Plan) -> Result<()> {
    let path = workspace.resolve(&workspace.root.join(DISPATCHER))?;
    let is_theirs = |text: &str| {
        text.lines().take(2).any(|line| {
            DISPATCHER_HEADINGS
                .iter()
                .any(|heading| line.starts_with(heading))
        })
    };
    let existing = Existing::at(&path)?;
    if existing.text().is_some_and(is_theirs) {
        plan.transaction.push(path, existing.before, Change::Remove);
    }
    Ok(())
}
