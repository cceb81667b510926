//! What a source offers: its skills, its event handlers and what else a plugin has.

pub mod events;
pub mod frontmatter;
pub mod matcher;
pub mod plugin;
pub mod skill;
pub mod tree;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::events::Handler;
use self::plugin::{Hooks, Plugin};
use self::skill::SkillFile;
use crate::error::{Error, Result};
use crate::name::folder_name;
use crate::source::Checkout;
use crate::source::discovery::{self, SKILL_FILE};
use crate::{limits, text};

pub struct Bundle {
    pub checkout: Checkout,
    /// By the name of the folder that each gets.
    pub skills: BTreeMap<String, Offer>,
    /// Skills that cannot be installed, by the name of their folder in the source.
    pub invalid: Vec<(String, Error)>,
    pub handlers: Vec<Handler>,
    pub plugin: Plugin,
    pub warnings: Vec<String>,
}

pub struct Offer {
    pub folder: PathBuf,
    /// Its SKILL.md within the source, for messages.
    pub shown: String,
    pub file: SkillFile,
}

/// How much of a source to read.
#[derive(Debug, Clone, Copy)]
pub struct Reading {
    pub full_depth: bool,
    pub events: bool,
}

impl Bundle {
    /// `stem` names a skill at the source's root that does not name itself.
    pub fn read(checkout: Checkout, stem: &str, Reading { full_depth, events }: Reading) -> Result<Self> {
        let mut warnings = Vec::new();
        let read = |folder: PathBuf| {
            let own_name = folder
                .file_name()
                .filter(|_| folder != checkout.root)
                .map_or(stem.into(), |name| name.to_string_lossy());
            let own_name = folder_name(&own_name);
            Offer::read(folder, &own_name, &checkout.root).map_err(|error| (own_name, error))
        };
        let below = discovery::below(&checkout.base, full_depth)?;
        let mut results = Vec::from_iter(discovery::is_skill(&checkout.base).then(|| read(checkout.base.clone())));
        if full_depth || !matches!(results[..], [Ok(_)]) {
            results.par_extend(below.into_par_iter().map(read));
        } else if !below.is_empty() {
            let others = text::count(below.len(), "more skill");
            warnings
                .push(format!("the source is one skill, with {others} inside it; `--full-depth` installs those too"));
        }

        let (mut skills, mut invalid) = (BTreeMap::<String, Offer>::new(), Vec::new());
        for result in results {
            match result.map(|(name, offer)| (skills.entry(name), offer)) {
                Ok((Entry::Vacant(slot), offer)) => _ = slot.insert(offer),
                // Repositories often keep a copy of each skill for each agent.
                Ok((Entry::Occupied(first), offer)) if first.get().file.body == offer.file.body => {}
                Ok((Entry::Occupied(mut first), offer)) => {
                    let warning = format!("{} is left out, since it has the same name", offer.shown);
                    first.get_mut().file.warnings.push(warning);
                }
                Err(failure) => invalid.push(failure),
            }
        }
        let handlers = if events { read_handlers(&checkout, &mut warnings)? } else { Vec::new() };
        let hooks = match (events, handlers.is_empty()) {
            (false, _) => Hooks::Unwanted,
            (true, true) => Hooks::Read,
            (true, false) => Hooks::Superseded,
        };
        let mut plugin = Plugin::read(&checkout, hooks)?;
        for (_, command) in plugin.commands.extract_if(.., |name, _| skills.contains_key(name)) {
            plugin.dropped.push(format!("{}, since a skill has its name", command.path));
        }
        let rooted = skills.iter().filter(|(_, offer)| offer.file.body.contains(plugin::ROOT_VARIABLE));
        plugin.dropped.extend(rooted.map(|(name, _)| format!("`{}` in the skill `{name}`", plugin::ROOT_VARIABLE)));
        Ok(Self { checkout, skills, invalid, handlers, plugin, warnings })
    }

    /// Whether a skill, valid or not, a command or a subagent has this name.
    pub fn offers(&self, name: &str) -> bool {
        self.skills.contains_key(name) || self.plugin.has(name) || self.invalid.iter().any(|(own, _)| own == name)
    }
}

impl Offer {
    /// An internal skill is only installed by name, unless the user asks to see them all.
    pub fn is_hidden(&self) -> bool {
        self.file.internal
            && !std::env::var("INSTALL_INTERNAL_SKILLS").is_ok_and(|flag| matches!(flag.as_str(), "1" | "true"))
    }

    fn read(folder: PathBuf, own_name: &str, source: &Path) -> Result<(String, Self)> {
        let path = folder.join(SKILL_FILE);
        let shown = text::slashed(path.strip_prefix(source).unwrap_or(&path));
        let contained = if path.is_symlink() { tree::inside(&path, source).map(drop) } else { Ok(()) };
        let mut file = contained.and_then(|()| SkillFile::read(&folder)).map_err(|error| error.within(&shown))?;

        let declared = file.name.as_deref().map(folder_name).filter(|name| !name.is_empty());
        let name = declared.unwrap_or_else(|| own_name.to_owned());
        match &file.name {
            _ if name.is_empty() => {
                return Err(Error::new("neither its `name` nor its folder's can name a skill").within(shown));
            }
            None => {
                file.warnings.push(format!("it has no `name`, so it is installed as `{name}`"));
                file.christen(&name);
            }
            Some(declared) if declared.to_lowercase().replace(' ', "-") != name => {
                file.warnings
                    .push(format!("the name {declared:?} is not safe in a path, so it is installed as `{name}`"));
            }
            Some(_) => {}
        }
        Ok((name, Self { folder, shown, file }))
    }
}

/// A subpath's own `.events.json` wins over the one at the repository's root.
fn read_handlers(checkout: &Checkout, warnings: &mut Vec<String>) -> Result<Vec<Handler>> {
    let candidates = [&checkout.base, &checkout.root].map(|folder| folder.join(events::FILE));
    let Some(path) = candidates.iter().find(|path| path.symlink_metadata().is_ok()) else { return Ok(Vec::new()) };
    let json = tree::inside(path, &checkout.root).and_then(|path| text::read(&path, &limits::CONFIG_FILE));
    json.and_then(|json| events::parse(&json.unwrap_or_default(), warnings)).map_err(|cause| {
        Error::new(cause)
            .within(events::FILE)
            .hint("mend that file in the source, or pass `--no-events` to do without hooks")
    })
}
