//! Everything that a command would change, worked out before anything is.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adlc_adapter_api::{Event, File};
use serde::Serialize;

use super::lock::Lock;
use crate::bundle::tree::Tree;
use crate::error::{Error, Result};
use crate::marker::{self, Owner};
use crate::site::Site;
use crate::{limits, text};

#[derive(Default)]
pub struct Plan {
    /// In the order of applying them. The records come last.
    pub steps: Vec<Step>,
    /// Folders to delete if they end up empty, with their parents likewise.
    pub prune: BTreeSet<PathBuf>,
    /// Folders that stay even so.
    pub spared: BTreeSet<PathBuf>,
    /// The lock once the plan is applied.
    pub lock: Lock,
    /// Its text if it is new, to be set down as pending before the first step.
    pub lock_text: Option<String>,
    /// The user's work that stands in the way, and stays.
    pub kept: Vec<Conflict>,
    /// The user's work that `--force` discards.
    pub overwritten: Vec<Conflict>,
    /// The locked skills whose files are not as locked.
    pub edited_skills: BTreeSet<String>,
    /// By source, the folders that are missing or not as locked, where that source was not fetched.
    pub astray: BTreeMap<String, Vec<PathBuf>>,
    pub warnings: Vec<String>,
    /// The parts of plugins that are not carried over.
    pub dropped: Vec<String>,
    /// Skills that are left out. The rest is applied, and the command exits 1.
    pub failures: Vec<Error>,
    /// New or changed scripts that hooks will run.
    pub scripts: Vec<Script>,
    /// The agents that run the lifecycle once the plan is applied.
    pub lifecycle_agents: BTreeSet<String>,
    /// What each covered agent ends up with.
    pub agents: BTreeMap<String, Outcome>,
}

pub struct Step {
    /// With no links in its folders.
    pub path: PathBuf,
    pub before: Before,
    pub change: Change,
}

pub enum Before {
    Nothing,
    File(Vec<u8>),
    /// What git makes of a link when `core.symlinks` is off.
    LinkAsText,
    /// A folder or a link.
    Other,
}

pub enum Change {
    Write(String),
    /// A skill's files, and those that agents need beside them.
    Skill(Arc<Tree>, Vec<File>),
    /// Where links cannot be made, `fallback` is copied.
    Link {
        target: PathBuf,
        fallback: Arc<Tree>,
    },
    Remove,
}

#[derive(Debug, Clone, Serialize)]
pub struct Conflict {
    pub path: String,
    pub reason: Reason,
    /// For a folder, the files in it that are not as the source has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// adlc wrote it, and somebody has changed it.
    Edited,
    /// adlc did not write it.
    Unmanaged,
}

#[derive(Debug, Serialize)]
pub struct Script {
    pub event: Event,
    pub skill: String,
    pub command: String,
    pub text: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub skills: Vec<String>,
    pub skills_folder: Option<String>,
    /// How a user calls each command.
    pub commands: Vec<String>,
    pub commands_folder: Option<String>,
    pub subagents: Vec<String>,
    pub subagents_folder: Option<String>,
    pub events: Vec<Event>,
    pub hook_file: Option<String>,
    pub notes: Vec<String>,
}

impl Reason {
    pub fn word(self) -> &'static str {
        match self {
            Self::Edited => "edited",
            Self::Unmanaged => "unmanaged",
        }
    }
}

impl Step {
    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.change) {
            (_, Change::Remove) => "remove",
            (_, Change::Link { .. }) => "link",
            (Before::Nothing, _) => "create",
            _ => "update",
        }
    }
}

/// What stands at the path of a generated file.
pub struct Existing {
    pub before: Before,
    pub owner: Owner,
}

impl Existing {
    /// Whatever cannot be read as text is the user's, and so is a link.
    pub fn at(path: &Path) -> Result<Option<Self>> {
        let Some(metadata) = text::if_present(fs_err::symlink_metadata(path))? else { return Ok(None) };
        let bytes = metadata.is_file().then(|| text::read_bytes(path, &limits::CONFIG_FILE).ok()?).flatten();
        let owner = bytes.as_deref().and_then(|bytes| str::from_utf8(bytes).ok()).map_or(Owner::User, marker::owner);
        Ok(Some(Self { before: bytes.map_or(Before::Other, Before::File), owner }))
    }

    pub fn text(&self) -> Option<&str> {
        match &self.before {
            Before::File(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }
}

impl Plan {
    pub fn outcome(&mut self, agent: &str) -> &mut Outcome {
        self.agents.entry(agent.to_owned()).or_default()
    }

    /// Takes over what was planned for one skill on another thread.
    pub fn absorb(&mut self, other: Self) {
        self.steps.extend(other.steps);
        self.prune.extend(other.prune);
        self.kept.extend(other.kept);
        self.overwritten.extend(other.overwritten);
        self.edited_skills.extend(other.edited_skills);
        self.warnings.extend(other.warnings);
        for (source, paths) in other.astray {
            self.astray.entry(source).or_default().extend(paths);
        }
    }

    pub fn astray(&mut self, source: &str, path: &Path) {
        self.astray.entry(source.to_owned()).or_default().push(path.to_owned());
    }

    /// Says of the folder that was just kept which of its files `change` would have altered.
    pub fn name_differences(&mut self, site: &Site, folder: &Path, change: &Change) {
        if let (Some(kept), Change::Skill(wanted, _) | Change::Link { fallback: wanted, .. }) =
            (self.kept.last_mut(), change)
            && let Ok(mut found) = Tree::installed(folder)
            && found.hash().is_ok()
        {
            kept.files = found.differences(wanted).into_iter().map(|path| site.show(&folder.join(path))).collect();
        }
    }

    pub fn push(&mut self, path: PathBuf, before: Before, change: Change) {
        if matches!(change, Change::Remove) {
            self.prune.extend(path.parent().map(Path::to_owned));
        }
        self.steps.push(Step { path, before, change });
    }

    /// Records that the user's work is in the way, and says whether to go ahead all the same.
    pub fn overrule(&mut self, path: String, reason: Reason, force: bool) -> bool {
        if force { &mut self.overwritten } else { &mut self.kept }.push(Conflict { path, reason, files: Vec::new() });
        force
    }

    /// Makes a file that carries a marker hold `wanted`, or go. Says whether it then is as wanted.
    pub fn generated(
        &mut self,
        site: &Site,
        path: PathBuf,
        existing: Option<Existing>,
        wanted: Option<String>,
        force: bool,
    ) -> bool {
        let Some(existing) = existing else {
            self.steps.extend(wanted.map(|text| Step { path, before: Before::Nothing, change: Change::Write(text) }));
            return true;
        };
        let go_ahead = match (&existing.owner, &wanted) {
            (_, Some(text)) if existing.text().is_some_and(|old| marker::same_text(old, text)) => return true,
            (Owner::User, None) => return true,
            (Owner::Adlc(_), _) => true,
            (Owner::Edited(_), _) => self.overrule(site.show(&path), Reason::Edited, force),
            (Owner::User, Some(_)) => self.overrule(site.show(&path), Reason::Unmanaged, force && !path.is_dir()),
        };
        if go_ahead {
            self.push(path, existing.before, wanted.map_or(Change::Remove, Change::Write));
        }
        go_ahead
    }

    /// Makes a file that is wholly adlc's hold `wanted`, or go.
    pub fn record(&mut self, site: &Site, path: &Path, wanted: Option<String>) -> Result<()> {
        let path = site.resolve(path)?;
        let existing = Existing::at(&path)?;
        match (existing, wanted) {
            (None, None) => {}
            (Some(old), Some(new)) if old.text().is_some_and(|old| marker::same_text(old, &new)) => {}
            (old, new) => self.push(
                path,
                old.map_or(Before::Nothing, |old| old.before),
                new.map_or(Change::Remove, Change::Write),
            ),
        }
        Ok(())
    }

    /// Edits one of the user's files, after whatever is already planned for it. With `None`, it goes.
    pub fn amend(
        &mut self,
        site: &Site,
        path: &Path,
        edit: impl FnOnce(Option<&str>) -> Result<Option<String>>,
    ) -> Result<()> {
        let (shown, path) = (site.show(path), site.resolve(path)?);
        let bytes = text::read_bytes(&path, &limits::CONFIG_FILE).map_err(|error| error.within(&shown))?;
        let not_text = |_| Error::new(format!("{shown}: the encoding is not UTF-8")).hint("save the file as UTF-8");
        let saved = bytes.map(String::from_utf8).transpose().map_err(not_text)?;
        let planned = self.steps.iter().position(|step| step.path == path).map(|index| self.steps.remove(index).change);
        let new = edit(match &planned {
            Some(Change::Write(text)) => Some(text),
            Some(_) => None,
            None => saved.as_deref(),
        })?;
        if new != saved {
            self.push(
                path,
                saved.map_or(Before::Nothing, |saved| Before::File(saved.into())),
                new.map_or(Change::Remove, Change::Write),
            );
        }
        Ok(())
    }

    /// Finds what would make applying fail half way.
    pub fn check(&self, site: &Site) -> Result<()> {
        let (mut paths, mut parents) = (HashSet::new(), HashSet::new());
        for Step { path, .. } in &self.steps {
            if !paths.insert(path.as_os_str()) {
                return Err(Error::new(format!("{} would be written twice", site.show(path)))
                    .hint("two agents share it through a link: give each its own, or install for one of them"));
            }
            let is_new_parent = path.parent().is_some_and(|parent| parents.insert(parent.as_os_str()));
            let nearest = path.ancestors().skip(1).filter(|_| is_new_parent).find(|folder| folder.exists());
            if let Some(file) = nearest.filter(|nearest| !nearest.is_dir()) {
                return Err(Error::new(format!("{} is a file, where a folder is needed", site.show(file)))
                    .hint("move it away, or leave out the agent that needs the folder"));
            }
        }
        Ok(())
    }
}
