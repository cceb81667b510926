//! Whether the agent can read each of its skills, and finds no other under the same name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adlc_adapter_api::Finding;

use super::chart::{Chart, Check};
use super::{Patient, some_of, sync};
use crate::bundle::skill::SkillFile;
use crate::bundle::tree::Tree;
use crate::install::{State, unmanaged};
use crate::name::folder_name;
use crate::text;

pub fn check(patient: Patient, state: &State, chart: &mut Chart) {
    let Patient { site, agent, .. } = patient;
    let Some(folder) = site.locate(&agent.skills, agent) else { return };
    let is_given = |skill: &str, source: &str| {
        state.manifest.sources.get(source).is_some_and(|source| source.agents_for(skill).contains(&agent.id.as_str()))
    };
    let locked = state.lock.sources.iter();
    let ours: BTreeMap<&String, &String> =
        locked.flat_map(|(name, source)| source.skills.iter().filter(|(skill, _)| is_given(skill, name))).collect();

    let unreadable = ours.keys().map(|skill| folder.join(skill)).filter(|path| SkillFile::read(path).is_err());
    let unreadable: Vec<String> = unreadable.map(|path| site.show(&path)).collect();
    if !unreadable.is_empty() {
        let message = format!("no skill can be read at {}", some_of(&unreadable));
        chart.note(Check::Skills, Finding::error(message, sync(site)));
    }

    for (name, rival) in visible_skills(patient) {
        let Some(locked_hash) = ours.get(&name) else { continue };
        let own = folder.join(&name);
        let Ok(real) = own.canonicalize() else { continue };
        let differs = || hash(&rival).is_none_or(|theirs| theirs != **locked_hash && Some(theirs) != hash(&own));
        if rival.canonicalize().is_ok_and(|rival| rival != real) && differs() {
            let rival = site.show(&rival);
            let message = format!("{rival} is another skill named `{name}`, which {} may load instead", agent.name);
            chart.note(Check::Skills, Finding::warning(message, format!("rename or delete {rival}")));
        }
    }
    if !ours.is_empty() && !chart.has_findings(Check::Skills) {
        let skills = text::count(ours.len(), "skill");
        chart.pass(Check::Skills, format!("{skills} in {}, none shadowed", site.show(&folder)));
    }
}

/// Every skill that the agent sees, under its folder's name and under the one in its frontmatter.
fn visible_skills(patient: Patient) -> Vec<(String, PathBuf)> {
    let agent = patient.agent;
    let mut skills = Vec::new();
    for site in patient.scopes() {
        let folders = agent.other_skills.iter().chain([&agent.skills]).filter_map(|place| site.locate(place, agent));
        for (name, path) in folders.flat_map(|folder| unmanaged::skills_in(&folder)) {
            let title = SkillFile::read(&path).ok().and_then(|file| file.name).map(|title| folder_name(&title));
            skills.extend(title.filter(|title| *title != name).map(|title| (title, path.clone())));
            skills.push((name, path));
        }
    }
    skills
}

fn hash(skill: &Path) -> Option<String> {
    Tree::installed(skill).and_then(|mut tree| tree.hash()).ok()
}
