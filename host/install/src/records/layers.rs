//! The manifests that hold in a project, and the one that they come to.
//!
//! From the weakest: the project around this one, the bases, `adlc.toml` and `adlc.local.toml`. A command
//! changes the whole, and each of the last two files is given its part of that change.

use std::collections::BTreeMap;

use adlc_agents::Registry;
use adlc_base::paths::PERSONAL_MANIFEST;
use adlc_base::{Error, LOCK, MANIFEST, Result, Workspace, err, limits, text};
use adlc_bundle::source::Origin;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::allow::AllowList;
use super::base::{Base, Version};
use super::lock::Lock;
use super::manifest::{ALL, Manifest, Source};
use super::toml_file::{self, MANIFEST_VERSION, fields};

const HEADER: &str = "# The skills that adlc installs here. Edit it freely: comments are kept.";
const PERSONAL_HEADER: &str = "# What adlc installs here for you alone. Git ignores this file.";
/// The keys that a base gives to the manifest which extends it. Its others hold by themselves.
const INHERITED: [&str; 6] = [
    "agents",
    "commands",
    "gitignore",
    "skills-only",
    "sources",
    "mcp",
];
const LISTS: [&str; 2] = ["sources", "mcp"];

type Fields = Map<String, Value>;

#[derive(Default)]
pub struct Layers {
    pub base: Option<Base>,
    /// The text of `adlc.toml`.
    pub text: Option<String>,
    pub personal_text: Option<String>,
    /// Where `adlc search` looks.
    pub marketplaces: Vec<Origin>,
    /// A source must be on every one of these.
    allow_lists: Vec<AllowList>,
    inherited: Fields,
    own: Fields,
}

/// `adlc.local.toml`.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Personal {
    #[serde(skip_serializing)]
    version: u32,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    sources: BTreeMap<String, Source>,
    /// By source, the checkout that stands in for it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    links: BTreeMap<String, String>,
}

/// The text of one of a workspace's records.
pub fn read(workspace: &Workspace, name: &str) -> Result<Option<String>> {
    let path = workspace.resolve(&workspace.records().join(name))?;
    text::read(&path, &limits::CONFIG_FILE).map_err(|error| error.within(workspace.show(&path)))
}

/// The name that a personal source goes by once the team has taken its own.
pub fn personal_name(name: &str) -> String {
    format!("{name}-local")
}

impl Layers {
    pub fn read(
        workspace: &Workspace,
        registry: &Registry,
        locked: Option<&Base>,
        version: Version,
    ) -> Result<Self> {
        let extends = Self::extended(workspace)?;
        let base = extends.map(|origin| Base::read(workspace, origin, locked, version));
        Self::on(base.transpose()?, workspace, registry)
    }

    /// The layers of a workspace whose manifest extends `base`.
    pub fn on(base: Option<Base>, workspace: &Workspace, registry: &Registry) -> Result<Self> {
        let mut layers = Self {
            text: read(workspace, MANIFEST)?,
            personal_text: read(workspace, PERSONAL_MANIFEST)?,
            ..Self::default()
        };
        let text = layers.text.clone().unwrap_or_default();
        let own: Manifest = toml_file::parse_manifest(MANIFEST, &text)?;
        layers.own = toml_file::parse_manifest(MANIFEST, &text)?;
        for base in Vec::from_iter(base.iter().flat_map(Base::chain))
            .into_iter()
            .rev()
        {
            layers
                .inherit(base)
                .map_err(|error| error.within(base.shown()))?;
        }
        layers.base = base;
        layers.take_lists(&own, MANIFEST, Ok)?;
        if let Some(parent) = workspace.parent() {
            let shown = parent.root.join(MANIFEST);
            let shown =
                text::slashed(&pathdiff::diff_paths(&shown, &workspace.root).unwrap_or(shown));
            layers
                .nest_in(&parent, registry, &shown)
                .map_err(|error| error.within(format_args!("the project of {shown}")))?;
        }
        Ok(layers)
    }

    /// What the workspace's own manifest extends.
    pub fn extended(workspace: &Workspace) -> Result<Option<Origin>> {
        let own: Manifest =
            toml_file::parse_manifest(MANIFEST, &read(workspace, MANIFEST)?.unwrap_or_default())?;
        own.extends.map(|extends| extends.origin()).transpose()
    }

    fn inherit(&mut self, base: &Base) -> Result<()> {
        let manifest: Manifest = toml_file::parse_manifest(MANIFEST, &base.text)?;
        let mut given: Fields = toml_file::parse_manifest(MANIFEST, &base.text)?;
        given.retain(|key, _| INHERITED.contains(&key.as_str()));
        for (name, source) in manifest
            .sources
            .iter()
            .filter(|(_, source)| !source.source.is_empty())
        {
            let named = source.spec()?.origin;
            let origin = base.locate(named.clone())?;
            if origin != named {
                let entry = &mut given["sources"][name];
                entry["source"] = origin.address.into();
                entry["ref"] = origin.reference.into();
                entry["path"] = origin.subpath.into();
            }
        }
        drop_nulls(&mut given);
        overlay(&mut self.inherited, given);
        self.take_lists(&manifest, &base.shown(), |origin| base.locate(origin))
    }

    fn take_lists(
        &mut self,
        manifest: &Manifest,
        owner: &str,
        locate: impl Fn(Origin) -> Result<Origin>,
    ) -> Result<()> {
        if let Some(patterns) = manifest.allow.clone() {
            self.allow_lists.push(AllowList {
                owner: owner.into(),
                patterns,
            });
        }
        for address in &manifest.marketplaces {
            let source = Source {
                source: address.clone(),
                ..Source::default()
            };
            self.marketplaces.push(locate(source.spec()?.origin)?);
        }
        Ok(())
    }

    /// Takes on the policy of the project around this one, and its agents where this one names none.
    fn nest_in(&mut self, parent: &Workspace, registry: &Registry, shown: &str) -> Result<()> {
        let lock = read(parent, LOCK)?.and_then(|text| Lock::parse(LOCK, &text).ok());
        let mut theirs = Self::read(
            parent,
            registry,
            lock.unwrap_or_default().extends.as_ref(),
            Version::Locked,
        )?;
        theirs.personal_text = None;
        let manifest = theirs.manifest(registry)?;
        for mut list in theirs.allow_lists {
            if list.owner == MANIFEST {
                list.owner = shown.into();
            }
            self.allow_lists.push(list);
        }
        self.marketplaces.extend(
            theirs
                .marketplaces
                .into_iter()
                .filter(|origin| origin.folder(parent).is_none()),
        );

        let whole = self.whole();
        let sources = Vec::from_iter(entries(&whole, "sources").map(|(_, source)| source));
        let agents = manifest
            .usual_agents
            .clone()
            .unwrap_or_else(|| Vec::from_iter(manifest.agents()));
        if !agents.is_empty()
            && (sources.is_empty() || sources.iter().any(|source| source["agents"].is_null()))
        {
            self.inherited.entry("agents").or_insert(agents.into());
        }
        for (key, value) in fields(&manifest)? {
            if ["commands", "gitignore"].contains(&key.as_str()) && !value.is_null() {
                self.inherited.entry(key).or_insert(value);
            }
        }
        Ok(())
    }

    fn whole(&self) -> Fields {
        let mut whole = self.inherited.clone();
        overlay(&mut whole, self.own.clone());
        whole
    }

    pub fn manifest(&self, registry: &Registry) -> Result<Manifest> {
        let mut whole = self.whole();
        for list in LISTS {
            // That is how a manifest does without what its base has.
            let is_dropped = |name: &str, entry: &Value| {
                let is_stub = ["source", "command", "url"]
                    .iter()
                    .all(|key| entry[key].is_null());
                entry["agents"] == json!([])
                    && (is_stub || entry_of(&self.inherited, list, name).is_some())
            };
            if let Some(Value::Object(entries)) = whole.get_mut(list) {
                entries.retain(|name, entry| !is_dropped(name, entry));
            }
        }
        let mut manifest: Manifest =
            serde_json::from_value(whole.clone().into()).map_err(Error::of_parser)?;
        let usual = manifest.usual_agents.clone();
        let complete = |file: &str, name: &str, source: &mut Source, has_agents: bool| {
            if source.source.is_empty() {
                return Err(err!("{file}: source `{name}`: `source` is missing")
                    .hint("give it one, or take the table out"));
            }
            if !has_agents {
                source.agents = usual.clone().ok_or_else(|| {
                    err!("{file}: source `{name}`: `agents` is missing").hint(format!(
                        "give it a list, or put one for all sources at the top of {MANIFEST}"
                    ))
                })?;
            }
            Ok(())
        };
        for (name, source) in &mut manifest.sources {
            complete(MANIFEST, name, source, has_agents(&whole, name))?;
        }

        let personal: Personal = toml_file::parse_manifest(
            PERSONAL_MANIFEST,
            self.personal_text.as_deref().unwrap_or_default(),
        )?;
        for (mut name, mut source) in personal.sources {
            let has_agents = !source.agents.is_empty();
            complete(PERSONAL_MANIFEST, &name, &mut source, has_agents)?;
            source.is_personal = true;
            if manifest.sources.contains_key(&name) {
                name = personal_name(&name);
            }
            manifest.sources.insert(name, source);
        }
        for (name, link) in personal.links {
            if let Some(source) = manifest.sources.get_mut(&name) {
                source.link = Some(link);
            }
        }
        manifest.normalised(registry)
    }

    pub fn check_allowed(&self, origin: &Origin, workspace: &Workspace) -> Result<()> {
        self.allow_lists
            .iter()
            .try_for_each(|list| list.check(origin, workspace))
    }

    /// The files that the change from `before` to `after` is to, each with its text, or `None` if it has no more
    /// reason to exist.
    pub fn render(
        &self,
        before: &Manifest,
        after: &Manifest,
        removes: bool,
    ) -> Result<Vec<(&'static str, Option<String>)>> {
        let mut files = Vec::new();
        let (old, mut new) = (self.own_part(before)?, self.own_part(after)?);
        let is_empty = new
            .keys()
            .all(|key| key == "version" || key == "skills-only");
        if old != new || is_empty && removes {
            match (needs_version_2(&old), needs_version_2(&new)) {
                (_, true) => new["version"] = MANIFEST_VERSION.into(),
                (true, false) => new["version"] = 1.into(),
                (false, false) => {}
            }
            files.push((
                MANIFEST,
                edit(self.text.as_deref(), HEADER, &old, &new, is_empty)?,
            ));
        }
        let (old, new) = (Personal::of(before), Personal::of(after));
        if old != new {
            let saved = self.personal_text.as_deref();
            let is_empty = new == Personal::default();
            // The file's own names count, where one has given way to the team's.
            let mut old: Personal =
                toml_file::parse_manifest(PERSONAL_MANIFEST, saved.unwrap_or_default())?;
            old.sources.extend(
                Personal::of(before)
                    .sources
                    .into_iter()
                    .filter(|(name, _)| old.sources.contains_key(name))
                    .collect::<Vec<_>>(),
            );
            files.push((
                PERSONAL_MANIFEST,
                edit(
                    saved,
                    PERSONAL_HEADER,
                    &fields(&old)?,
                    &fields(&new)?,
                    is_empty,
                )?,
            ));
        }
        Ok(files)
    }

    /// What `adlc.toml` must say for the whole to be `manifest`.
    fn own_part(&self, manifest: &Manifest) -> Result<Fields> {
        let mut shared = manifest.clone();
        shared.sources.retain(|_, source| !source.is_personal);
        let mut part = fields(&shared)?;
        drop_nulls(&mut part);
        let whole = self.whole();
        for (name, source) in &shared.sources {
            if !has_agents(&whole, name) && Some(&source.agents) == shared.usual_agents.as_ref() {
                part["sources"][name]["agents"] = Value::Null;
            }
        }
        for list in LISTS {
            for (name, _) in entries(&self.inherited, list) {
                let own = &mut part.entry(list).or_insert(json!({}))[name];
                if own.is_null() {
                    *own = self.inherited[list][name].clone();
                    own["agents"] = json!([]);
                }
            }
        }
        drop_nulls(&mut part);
        subtract(&mut part, &self.inherited)?;
        part.retain(|_, value| *value != json!({}));
        Ok(part)
    }
}

impl Personal {
    fn of(manifest: &Manifest) -> Self {
        let mut personal = Self::default();
        for (name, source) in &manifest.sources {
            if source.is_personal {
                personal.sources.insert(name.clone(), source.clone());
            }
            personal
                .links
                .extend(source.link.clone().map(|link| (name.clone(), link)));
        }
        personal
    }
}

fn edit(
    saved: Option<&str>,
    header: &str,
    old: &Fields,
    new: &Fields,
    is_empty: bool,
) -> Result<Option<String>> {
    let text = toml_file::edit(
        saved.unwrap_or(&format!("{header}\nversion = 1\n")),
        old,
        new,
    )?;
    let has_remarks = toml_file::comments(&text).any(|comment| comment != header);
    Ok((!is_empty || has_remarks).then_some(text))
}

fn entries<'f>(
    fields: &'f Fields,
    list: &str,
) -> impl Iterator<Item = (&'f String, &'f Value)> + use<'f> {
    fields
        .get(list)
        .and_then(Value::as_object)
        .into_iter()
        .flatten()
}

fn entry_of<'f>(fields: &'f Fields, list: &str, name: &str) -> Option<&'f Value> {
    fields.get(list)?.get(name)
}

fn has_agents(fields: &Fields, source: &str) -> bool {
    entry_of(fields, "sources", source).is_some_and(|entry| !entry["agents"].is_null())
}

fn needs_version_2(fields: &Fields) -> bool {
    let is_new = |source: &Value| {
        ["source", "agents"].iter().any(|key| source[key].is_null())
            || ["plugin", "exclude-servers"]
                .iter()
                .any(|key| !source[key].is_null())
            || source["commands"] == "needed"
    };
    fields
        .keys()
        .any(|key| !["version", "skills-only", "sources"].contains(&key.as_str()))
        || entries(fields, "sources").any(|(_, source)| is_new(source))
}

fn drop_nulls(fields: &mut Fields) {
    fields.retain(|_, value| !value.is_null());
    fields
        .values_mut()
        .filter_map(Value::as_object_mut)
        .for_each(drop_nulls);
}

/// Tables are joined key by key, and any other value is replaced.
fn overlay(weaker: &mut Fields, stronger: Fields) {
    for (key, value) in stronger {
        match (weaker.get_mut(&key), value) {
            (Some(Value::Object(inner)), Value::Object(value)) => overlay(inner, value),
            (_, value) => _ = weaker.insert(key, value),
        }
    }
}

/// The inverse of [`overlay`]: leaves what `whole` says beyond the `inherited`, and what undoes the rest of that.
fn subtract(whole: &mut Fields, inherited: &Fields) -> Result<()> {
    for (key, theirs) in inherited {
        let undoing = match theirs {
            _ if whole.contains_key(key) => Value::Null,
            Value::Object(_) => json!({}),
            Value::Array(_) if key == "skills" => json!([ALL]),
            Value::Array(_) => json!([]),
            Value::Bool(_) => json!(key == "events"),
            _ if key == "commands-dir" => theirs.clone(),
            _ => {
                return Err(err!(
                    "the base sets `{key}`, which can be given another value here, but not none"
                ));
            }
        };
        let own = whole.entry(key).or_insert(undoing);
        if let (Value::Object(own), Value::Object(theirs)) = (&mut *own, theirs) {
            subtract(own, theirs)?;
        }
        if *own == json!({}) || !own.is_object() && own == theirs {
            whole.shift_remove(key);
        }
    }
    Ok(())
}
