//! Takes over what `npx skills` installed, from its lock. adlc reads that file and never writes it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adlc_adapter_api::Scope;
use serde::Deserialize;

use super::State;
use super::lock::{Lock, Locked};
use super::manifest::{Manifest, Source, include};
use super::unmanaged::SKILLS_LOCK;
use crate::bundle::Bundle;
use crate::bundle::tree::Tree;
use crate::error::{Error, Result};
use crate::name::folder_name;
use crate::registry::Agent;
use crate::site::{self, SKILLS, Site};
use crate::source::{Origin, Spelling};
use crate::{limits, text, ui};

/// JavaScript's `localeCompare` puts these first, in this order, and then digits and letters.
const COLLATION: &str = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

#[derive(Deserialize)]
struct TheirLock {
    skills: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    source: String,
    source_url: Option<String>,
    source_type: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    #[serde(alias = "skillFolderHash")]
    computed_hash: Option<String>,
}

pub struct Adoption {
    pub manifest: Manifest,
    pub fetched: BTreeMap<String, Bundle>,
    /// What is on disk, as if adlc had put it there.
    pub claims: Lock,
}

pub fn their_lock(site: &Site) -> Option<PathBuf> {
    let path = match site.scope {
        Scope::Project => site.root.join(SKILLS_LOCK),
        Scope::User => site::variable("XDG_STATE_HOME")
            .map_or_else(|| site.records(), |state| state.join("skills"))
            .join(".skill-lock.json"),
    };
    path.exists().then_some(path)
}

pub fn adopt(state: &State, path: &Path, named_agents: Vec<String>) -> Result<Adoption> {
    let shown = state.site.show(path);
    let json = text::read(path, &limits::CONFIG_FILE).and_then(|json| text::parse_jsonc(&json.unwrap_or_default()));
    let TheirLock { skills } = json.map_err(|cause| Error::syntax(&shown, cause))?;
    let skills: BTreeMap<String, Entry> = skills.into_iter().map(|(name, entry)| (folder_name(&name), entry)).collect();

    let mut adoption = Adoption { manifest: Manifest::default(), fetched: BTreeMap::new(), claims: Lock::default() };
    let agents = choose_agents(state, named_agents, &skills, &mut adoption.manifest);
    let mut groups: Vec<(Spelling, Vec<String>)> = Vec::new();
    for (skill, entry) in skills.iter().filter(|(skill, _)| !skill.is_empty()) {
        match entry.spelling() {
            Ok(spelling) => match groups.iter_mut().find(|(other, _)| other.origin == spelling.origin) {
                Some((_, names)) => include(names, skill.clone()),
                None => groups.push((spelling, vec![skill.clone()])),
            },
            Err(error) => ui::warn(format_args!("{shown}: `{skill}` stays unmanaged: {error}")),
        }
    }

    for (Spelling { origin, secret_url, .. }, names) in groups {
        let name = origin.free_name(&state.site, |name| !adoption.manifest.sources.contains_key(name));
        let Origin { address, reference, subpath: path } = origin;
        let mut source = Source { source: address, reference, path, agents: agents.clone(), ..Source::default() };
        let mut bundle = source.fetch(&state.site, None, secret_url.as_deref())?;
        if !names.iter().all(|skill| bundle.offers(skill)) {
            source.full_depth = Some(true);
            bundle = source.fetch(&state.site, bundle.checkout.commit.as_deref(), secret_url.as_deref())?;
        }
        let (names, gone): (Vec<_>, Vec<_>) = names.into_iter().partition(|skill| bundle.offers(skill));
        for skill in gone {
            ui::warn(format_args!("{shown}: `{skill}` stays unmanaged: {} no longer has it", source.source));
        }
        let hashes = names.iter().map(|skill| (skill.clone(), claim(state, &agents, skill, &skills[skill])));
        let claims = Locked { agents: agents.iter().cloned().collect(), skills: hashes.collect(), ..Locked::default() };
        if !names.is_empty() {
            adoption.claims.sources.insert(name.clone(), claims);
            adoption.manifest.sources.insert(name.clone(), Source { skills: Some(names), ..source });
            adoption.fetched.insert(name, bundle);
        }
    }
    if adoption.fetched.is_empty() {
        return Err(
            Error::new(format!("{shown} has no skill that adlc can take over")).hint("start with `adlc add SOURCE`")
        );
    }
    Ok(adoption)
}

impl Entry {
    fn spelling(&self) -> Result<Spelling> {
        let address = match self.source_type.as_deref() {
            None | Some("github" | "local") => &self.source,
            Some("git" | "gitlab") => self.source_url.as_ref().unwrap_or(&self.source),
            Some(other) => return Err(Error::new(format!("adlc does not fetch `{other}` sources"))),
        };
        let mut spelling = Spelling::stored(address)?;
        spelling.origin.reference = self.reference.clone().or(spelling.origin.reference);
        Ok(spelling)
    }
}

/// Their lock names no agents, so it is those that show signs of use here, or else on this machine.
fn choose_agents(
    state: &State,
    named: Vec<String>,
    skills: &BTreeMap<String, Entry>,
    manifest: &mut Manifest,
) -> Vec<String> {
    if !named.is_empty() {
        return named;
    }
    let site = &state.site;
    let ids = |wanted: &dyn Fn(&Agent) -> bool| -> BTreeSet<String> {
        let found = state.registry.agents.iter().filter(|agent| wanted(agent));
        found.filter_map(|agent| state.registry.current_id(&agent.id)).map(String::from).collect()
    };
    let mut agents = state.agents_in_use();
    agents.extend(ids(&|agent| {
        let own = site.locate(&agent.skills, agent).filter(|folder| *folder != site.root.join(SKILLS));
        own.is_some_and(|folder| skills.keys().any(|skill| folder.join(skill).exists()))
    }));
    if agents.is_empty() {
        agents = ids(&Agent::is_detected);
    }
    if agents.is_empty() {
        agents = ids(&Agent::needs_commands_folder);
    }
    manifest.skills_only = &agents & &ids(&Agent::needs_commands_folder);
    agents.into_iter().collect()
}

/// Our hash of the installed skill, if theirs shows that nobody has edited it.
fn claim(state: &State, agents: &[String], skill: &str, entry: &Entry) -> String {
    let site = &state.site;
    let own =
        agents.iter().filter_map(|id| state.registry.get(id)).filter_map(|agent| site.locate(&agent.skills, agent));
    let unedited = [site.root.join(SKILLS)].into_iter().chain(own).find_map(|folder| {
        let mut tree = Tree::installed(&folder.join(skill)).ok()?;
        (Some(their_hash(&folder.join(skill), &tree)?) == entry.computed_hash).then(|| tree.hash().ok())?
    });
    unedited.unwrap_or_default()
}

fn their_hash(folder: &Path, tree: &Tree) -> Option<String> {
    let rank = |c: char| COLLATION.find(c).map_or(0x100 + u32::from(c.to_ascii_lowercase()), |index| index as u32);
    let mut paths: Vec<String> = tree.paths().map(text::slashed).collect();
    paths.sort_by_cached_key(|path| {
        (path.chars().map(rank).collect::<Vec<_>>(), path.chars().map(char::is_uppercase).collect::<Vec<_>>())
    });
    let mut bytes = Vec::new();
    for path in paths {
        bytes.extend(path.as_bytes());
        bytes.extend(text::read_bytes(&folder.join(path), &limits::CONFIG_FILE).ok()??);
    }
    Some(text::sha256(bytes))
}
