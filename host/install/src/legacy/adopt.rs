//! Takes over what `npx skills` installed, from its lock. adlc reads that file and never writes it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adlc_adapter_api::Scope;
use adlc_agents::Agent;
use adlc_base::name::folder_name;
use adlc_base::{Error, Result, SKILLS, Tree, Workspace, bail, err, limits, paths, text};
use adlc_bundle::Bundle;
use adlc_bundle::source::{Origin, Pin, SourceSpec};
use serde::Deserialize;

use super::unmanaged::SKILLS_LOCK;
use crate::State;
use crate::records::lock::{Lock, Locked};
use crate::records::manifest::{Manifest, Source, include};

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

pub fn their_lock(workspace: &Workspace) -> Option<PathBuf> {
    let path = match workspace.scope {
        Scope::Project => workspace.root.join(SKILLS_LOCK),
        Scope::User => paths::variable("XDG_STATE_HOME")
            .map_or_else(|| workspace.records(), |state| state.join("skills"))
            .join(".skill-lock.json"),
    };
    path.exists().then_some(path)
}

pub fn adopt(state: &State, path: &Path, named_agents: Vec<String>) -> Result<Adoption> {
    let shown = state.workspace.show(path);
    let json = text::read(path, &limits::CONFIG_FILE)
        .and_then(|json| text::parse_jsonc(&json.unwrap_or_default()));
    let TheirLock { skills } = json.map_err(|cause| Error::syntax(&shown, cause))?;
    let skills: BTreeMap<String, Entry> = skills
        .into_iter()
        .map(|(name, entry)| (folder_name(&name), entry))
        .collect();

    let mut adoption = Adoption {
        manifest: Manifest::default(),
        fetched: BTreeMap::new(),
        claims: Lock::default(),
    };
    let agents = choose_agents(state, named_agents, &skills, &mut adoption.manifest);
    let mut groups: Vec<(SourceSpec, Vec<String>)> = Vec::new();
    for (skill, entry) in skills.iter().filter(|(skill, _)| !skill.is_empty()) {
        match entry.spec() {
            Ok(spec) => match groups
                .iter_mut()
                .find(|(other, _)| other.origin == spec.origin)
            {
                Some((_, names)) => include(names, skill.clone()),
                None => groups.push((spec, vec![skill.clone()])),
            },
            Err(error) => log::warn!("{shown}: `{skill}` stays unmanaged: {error}"),
        }
    }

    for (
        SourceSpec {
            origin, secret_url, ..
        },
        names,
    ) in groups
    {
        let name = origin.free_name(&state.workspace, |name| {
            !adoption.manifest.sources.contains_key(name)
        });
        let Origin {
            address,
            reference,
            subpath: path,
            ..
        } = origin;
        let mut source = Source {
            source: address,
            reference,
            path,
            agents: agents.clone(),
            ..Source::default()
        };
        let mut bundle = source.fetch(&state.workspace, &Pin::default(), secret_url.as_deref())?;
        if !names.iter().all(|skill| bundle.package.offers(skill)) {
            source.full_depth = Some(true);
            bundle = source.fetch(
                &state.workspace,
                &bundle.checkout.pin,
                secret_url.as_deref(),
            )?;
        }
        let (names, gone): (Vec<_>, Vec<_>) = names
            .into_iter()
            .partition(|skill| bundle.package.offers(skill));
        for skill in gone {
            log::warn!(
                "{shown}: `{skill}` stays unmanaged: {} no longer has it",
                source.source
            );
        }
        let hashes = names
            .iter()
            .map(|skill| (skill.clone(), claim(state, &agents, skill, &skills[skill])));
        let claims = Locked {
            agents: agents.iter().cloned().collect(),
            skills: hashes.collect(),
            ..Locked::default()
        };
        if !names.is_empty() {
            adoption.claims.sources.insert(name.clone(), claims);
            adoption.manifest.sources.insert(
                name.clone(),
                Source {
                    skills: Some(names),
                    ..source
                },
            );
            adoption.fetched.insert(name, bundle);
        }
    }
    if adoption.fetched.is_empty() {
        return Err(err!("{shown} has no skill that adlc can take over")
            .hint("start with `adlc add SOURCE`"));
    }
    Ok(adoption)
}

impl Entry {
    fn spec(&self) -> Result<SourceSpec> {
        let address = match self.source_type.as_deref() {
            None | Some("github" | "local") => &self.source,
            Some("git" | "gitlab") => self.source_url.as_ref().unwrap_or(&self.source),
            Some(other) => {
                bail!("adlc does not fetch `{other}` sources");
            }
        };
        let mut spec = SourceSpec::stored(address)?;
        spec.origin.reference = self.reference.clone().or(spec.origin.reference);
        Ok(spec)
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
    let workspace = &state.workspace;
    let ids = |wanted: &dyn Fn(&Agent) -> bool| -> BTreeSet<String> {
        let found = state.registry.agents.iter().filter(|agent| wanted(agent));
        found
            .filter_map(|agent| state.registry.current_id(&agent.id))
            .map(String::from)
            .collect()
    };
    let mut agents = state.agents_in_use();
    agents.extend(ids(&|agent| {
        let own = workspace
            .locate(&agent.skills, agent)
            .filter(|folder| *folder != workspace.root.join(SKILLS));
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
    let workspace = &state.workspace;
    let own = agents
        .iter()
        .filter_map(|id| state.registry.get(id))
        .filter_map(|agent| workspace.locate(&agent.skills, agent));
    let unedited = [workspace.root.join(SKILLS)]
        .into_iter()
        .chain(own)
        .find_map(|folder| {
            let mut tree = Tree::installed(&folder.join(skill)).ok()?;
            (Some(their_hash(&folder.join(skill), &tree)?) == entry.computed_hash)
                .then(|| tree.hash().ok())?
        });
    unedited.unwrap_or_default()
}

fn their_hash(folder: &Path, tree: &Tree) -> Option<String> {
    let rank = |c: char| {
        COLLATION
            .find(c)
            .map_or(0x100 + u32::from(c.to_ascii_lowercase()), |index| {
                index as u32
            })
    };
    let mut paths: Vec<String> = tree.paths().map(text::slashed).collect();
    paths.sort_by_cached_key(|path| {
        (
            path.chars().map(rank).collect::<Vec<_>>(),
            path.chars().map(char::is_uppercase).collect::<Vec<_>>(),
        )
    });
    let mut bytes = Vec::new();
    for path in paths {
        bytes.extend(path.as_bytes());
        bytes.extend(text::read_bytes(&folder.join(path), &limits::CONFIG_FILE).ok()??);
    }
    Some(text::sha256(bytes))
}
