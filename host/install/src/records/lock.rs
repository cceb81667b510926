//! `adlc.lock`: what the team got, and so also what is adlc's to replace or delete.

use std::collections::{BTreeMap, BTreeSet};

use adlc_base::name::folder_name;
use adlc_base::{Error, Result, error, text};
use adlc_bundle::source::{Embedded, EntryPin, Origin, Pin};
use adlc_bundle::spelling::Spellings;
use adlc_bundle::{Dialect, Handler, Kind, OwnHook, Package, Server};
use serde::{Deserialize, Serialize};

use super::base::Base;
use super::manifest::Source;
use super::toml_file;

/// Any new key raises it: an older adlc would drop the key, and with it a claim to some file.
/// A lock has the lowest version that can hold it.
const VERSION: u32 = 2;
/// Goes up whenever the same skills give some agent other hook entries or plugins. A lock has the
/// highest `render` of the agents that have hooks there.
pub const RENDER: u32 = 2;
const KEYS: &str = "sources extends servers source ref path commit tag digest agents copy borrowed events selection skills plugin";
pub(crate) const PERSONAL_HEADER: &str =
    "# Written by adlc, for adlc.local.toml. Git ignores this file.\n";
pub(crate) const HEADER: &str = "# Written by adlc. Commit it, and edit adlc.toml instead.\n";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Lock {
    version: u32,
    pub render: u32,
    #[serde(default)]
    pub extends: Option<Base>,
    #[serde(default)]
    pub sources: BTreeMap<String, Locked>,
    /// The text of settings files that held nothing before our hooks, such as `{}`. They get it
    /// back, where a file that we made is deleted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub empty_files: BTreeMap<String, String>,
    /// By file, the MCP servers that adlc put there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub servers: BTreeMap<String, PlacedServers>,
}

/// Agents reject or warn of a marker in a server's entry, so the lock says which entries are ours.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct PlacedServers {
    /// The agents that they are for.
    pub agents: BTreeSet<String>,
    /// The list was there before them, and stays after them.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keeps_list: bool,
    /// The digest of each entry.
    pub entries: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Locked {
    pub source: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub path: Option<String>,
    /// The plugin that was asked of its marketplace.
    pub plugin_name: Option<String>,
    /// A local folder has none.
    pub commit: Option<String>,
    /// The release that a range came to.
    pub tag: Option<String>,
    /// The submodules and large files that came with the commit.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    /// An archive or an index has this instead.
    pub digest: Option<String>,
    /// It is a folder in this repository that was read whole, so whatever it has beyond this is new.
    /// An older adlc may drop this key, which claims nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub followed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub personal: bool,
    /// The checkout that was read in its place.
    pub link: Option<String>,
    pub agents: BTreeSet<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub copy: bool,
    /// Folders and links that held one of these skills before adlc came. They are used, and never
    /// replaced or deleted.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub borrowed: BTreeSet<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Handler>,
    /// The folder that was named for commands, by agent.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub commands_dirs: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Selection::is_everything")]
    pub selection: Selection,
    /// The hash of each skill's files.
    pub skills: BTreeMap<String, String>,
    pub plugin: Option<LockedPlugin>,
    /// Where that plugin was fetched, if the marketplace has it elsewhere.
    pub entry: Option<EntryPin>,
    /// The names that were given to artefacts because another source has their own.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub renamed: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub servers: BTreeMap<String, Server>,
}

/// What was asked of a source when it was read. While the manifest asks the same, the lock answers
/// for the source, and `sync` need not fetch it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Selection {
    skills: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub exclude: BTreeSet<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub full_depth: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    no_events: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct LockedPlugin {
    /// Of the files that are kept.
    pub hash: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<Handler>,
    /// Each name with its file among them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub commands: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub subagents: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub rules: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub own_hooks: Vec<OwnHook>,
    /// The files that the agent of their dialect gets as they were written.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub as_written: BTreeMap<String, Dialect>,
    #[serde(skip_serializing_if = "Spellings::is_empty")]
    pub spellings: Spellings,
    /// Its subagents go to exactly the agents that can keep them to their tools, and not to those that
    /// adlc 1.0 gave them to. It is set only where that differs.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub strict_subagents: bool,
}

impl LockedPlugin {
    /// Its prompts of one kind by name, each with its file.
    pub fn prompts(&self, kind: Kind) -> &BTreeMap<String, String> {
        match kind {
            Kind::Command => &self.commands,
            Kind::Subagent => &self.subagents,
            _ => &self.rules,
        }
    }

    pub fn prompts_mut(&mut self, kind: Kind) -> &mut BTreeMap<String, String> {
        match kind {
            Kind::Command => &mut self.commands,
            Kind::Subagent => &mut self.subagents,
            _ => &mut self.rules,
        }
    }

    fn fits_version_1(&self) -> bool {
        self.hooks.iter().all(|hook| hook.manner.is_usual())
            && self.rules.is_empty()
            && self.own_hooks.is_empty()
            && self.as_written.is_empty()
            && self.spellings.is_empty()
            && !self.strict_subagents
    }
}

impl Selection {
    pub fn of(source: &Source) -> Self {
        let excluded = source
            .per_agent
            .values()
            .flat_map(|overrides| &overrides.exclude)
            .chain(&source.exclude);
        Self {
            skills: source
                .skills
                .as_ref()
                .map(|skills| skills.iter().cloned().collect()),
            exclude: excluded
                .filter(|skill| source.agents_for(skill).is_empty())
                .cloned()
                .collect(),
            full_depth: source.full_depth == Some(true),
            no_events: !source.has_events(),
        }
    }

    fn is_everything(&self) -> bool {
        *self == Self::default()
    }
}

impl Default for Lock {
    fn default() -> Self {
        Self {
            version: 1,
            servers: BTreeMap::new(),
            render: 1,
            extends: None,
            sources: BTreeMap::new(),
            empty_files: BTreeMap::new(),
        }
    }
}

impl Lock {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Ok(Self::parse_with_slips(name, text)?.0)
    }

    /// The second value says of each key that is one of ours but for a slip, which that is.
    pub fn parse_with_slips(name: &str, text: &str) -> Result<(Self, Vec<String>)> {
        let (mut lock, unknown): (Self, _) = toml_file::parse_leniently(name, text, VERSION)?;
        let slips = unknown
            .iter()
            .filter_map(|key| error::misspelt(key, KEYS.split(' ')));
        let mut next = lock.extends.as_mut();
        while let Some(base) = next {
            base.text = text::tidy(&base.text);
            next = base.extends.as_deref_mut();
        }
        // These names become paths that are deleted.
        let names = lock.sources.values().flat_map(Locked::artefacts);
        let unsafe_name = names
            .map(|(_, name)| name)
            .find(|name| name.is_empty() || folder_name(name) != *name);
        match unsafe_name {
            Some(skill) => Err(Error::syntax(
                name,
                format!("`{skill}` is not the name of a skill"),
            )),
            None => Ok((lock, slips.collect())),
        }
    }

    /// The team's lock and this user's, which were read as one. `team` answers for a source that is linked.
    pub fn split(&self, team: &Self, is_personal_file: impl Fn(&str) -> bool) -> (Self, Self) {
        let (mut shared, mut personal) = (self.clone(), Self::default());
        let is_private = |_: &String, locked: &mut Locked| locked.personal || locked.link.is_some();
        personal.sources = shared.sources.extract_if(.., is_private).collect();
        personal.empty_files = shared
            .empty_files
            .extract_if(.., |file, _| is_personal_file(file))
            .collect();
        for (name, _) in personal
            .sources
            .iter()
            .filter(|(_, locked)| !locked.personal)
        {
            shared.sources.extend(
                team.source(name)
                    .map(|locked| (name.clone(), locked.clone())),
            );
        }
        shared.set_version();
        personal.set_version();
        (shared, personal)
    }

    /// Whether the two differ in no more than what is true of one clone, or of one release of adlc.
    pub fn has_pins_of(&self, other: &Self) -> bool {
        let pins = |lock: &Self| {
            let mut sources = lock.sources.clone();
            sources
                .values_mut()
                .for_each(|locked| locked.borrowed.clear());
            let servers = lock.servers.values().map(|placed| placed.entries.clone());
            (lock.extends.clone(), sources, Vec::from_iter(servers))
        };
        pins(self) == pins(other)
    }

    pub fn set_version(&mut self) {
        let fits_version_1 = self.extends.is_none()
            && self.servers.is_empty()
            && self.sources.values().all(Locked::fits_version_1);
        self.version = if fits_version_1 { 1 } else { VERSION };
    }

    /// The agents that it has anything for.
    pub fn agents(&self) -> impl Iterator<Item = &String> {
        let served = self.servers.values().flat_map(|placed| &placed.agents);
        self.sources
            .values()
            .flat_map(|source| &source.agents)
            .chain(served)
    }

    /// The file's text, or `None` if there is nothing to record.
    pub fn render(&self) -> Result<Option<String>> {
        if self.extends.is_none()
            && self.sources.is_empty()
            && self.empty_files.is_empty()
            && self.servers.is_empty()
        {
            return Ok(None);
        }
        Ok(Some(format!("{HEADER}{}", toml_file::write(self)?)))
    }

    pub fn source(&self, name: &str) -> Option<&Locked> {
        self.sources.get(name)
    }

    /// The record of a source, if it is for the address, ref and path that are now wanted.
    pub fn current(&self, name: &str, source: &Source) -> Option<&Locked> {
        self.source(name).filter(|locked| locked.is_of(source))
    }

    /// The source that has an artefact of this name, and of one of these kinds.
    pub fn source_of(&self, kinds: &[Kind], name: &str) -> Option<&str> {
        let find = |kind: &Kind| {
            self.sources
                .iter()
                .find(|(_, source)| source.has(*kind, name))
        };
        kinds.iter().find_map(find).map(|(name, _)| name.as_str())
    }
}

impl Locked {
    pub fn is_embedded(&self) -> bool {
        Embedded::at(&self.source).is_some()
    }

    /// Whether it was copied from a folder that has no versions.
    pub fn is_folder(&self) -> bool {
        self.pin() == Pin::default() && !self.is_embedded() && self.link.is_none()
    }

    pub fn has(&self, kind: Kind, name: &str) -> bool {
        match kind {
            Kind::Skill => self.skills.contains_key(name),
            Kind::Server => self.servers.contains_key(name),
            _ => self
                .plugin
                .as_ref()
                .is_some_and(|plugin| plugin.prompts(kind).contains_key(name)),
        }
    }

    /// The names of its artefacts of one kind.
    pub fn names(&self, kind: Kind) -> Vec<&String> {
        match kind {
            Kind::Skill => self.skills.keys().collect(),
            Kind::Server => self.servers.keys().collect(),
            _ => self
                .plugin
                .iter()
                .flat_map(|plugin| plugin.prompts(kind).keys())
                .collect(),
        }
    }

    pub fn artefacts(&self) -> impl Iterator<Item = (Kind, &str)> {
        Kind::ALL.iter().flat_map(|kind| {
            self.names(*kind)
                .into_iter()
                .map(|name| (*kind, name.as_str()))
        })
    }

    /// What its source calls a skill, which may have been renamed here.
    pub fn own_name(&self, skill: &str, package: &Package) -> String {
        let is_it =
            |own: &&String| self.renamed.contains(skill) && skill.ends_with(&format!("-{own}"));
        let own = package
            .skills()
            .into_keys()
            .filter(is_it)
            .max_by_key(|own| own.len());
        own.map_or(skill, String::as_str).into()
    }

    pub fn pin(&self) -> Pin {
        Pin {
            commit: self.commit.clone(),
            tag: self.tag.clone(),
            parts: self.parts.clone(),
            digest: self.digest.clone(),
            entry: self.entry.clone(),
        }
    }

    fn fits_version_1(&self) -> bool {
        self.plugin_name.is_none()
            && self.tag.is_none()
            && self.parts.is_empty()
            && self.digest.is_none()
            && self.renamed.is_empty()
            && self.servers.is_empty()
            && self.plugin.iter().all(LockedPlugin::fits_version_1)
    }

    /// Whether this is the record of that address, ref and path.
    pub fn is_of(&self, source: &Source) -> bool {
        source.spec().is_ok_and(|spec| spec.origin == self.origin()) && self.link == source.link
    }

    pub fn origin(&self) -> Origin {
        Origin {
            address: self.source.clone(),
            reference: self.reference.clone(),
            subpath: self.path.clone(),
            plugin: self.plugin_name.clone(),
        }
    }
}
