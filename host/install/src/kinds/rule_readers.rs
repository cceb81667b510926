//! Which files of instructions each agent reads, and which of them may hold its rules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use adlc_adapter_api::{Place, RuleSupport, Scope};
use adlc_agents::Agent;
use adlc_base::{limits, paths, text};
use serde_json::Value;

use crate::goal::Context;
use crate::slots::block;

/// One agent that has rules. Its paths have their links followed.
pub struct Reader<'a> {
    pub agent: &'a Agent,
    pub support: &'a RuleSupport,
    /// Where its rules go: a folder, or a file that gets blocks. An error says why there is no such place.
    pub home: Result<Home, String>,
    /// The files and folders that it is sure to read once the plan is applied.
    pub reads: BTreeSet<PathBuf>,
    /// Those that it may read besides.
    pub may_read: BTreeSet<PathBuf>,
    pub folder: Option<PathBuf>,
    /// Lists of files as they are spelled, of each of which it reads the first that exists.
    groups: Vec<Vec<PathBuf>>,
    creates: Vec<PathBuf>,
}

#[derive(Clone)]
pub enum Home {
    Folder(PathBuf),
    File(PathBuf),
}

impl Home {
    pub fn path(&self) -> &PathBuf {
        let (Self::Folder(path) | Self::File(path)) = self;
        path
    }
}

/// The readers among `agents`, in the order in which they are to choose: those with the fewest ways first.
/// Only those that are `served` get a file made for them, and never one that hides the user's from any of them.
pub fn all<'a>(
    context: Context<'a>,
    agents: Vec<&'a Agent>,
    served: &BTreeSet<&str>,
) -> Vec<Reader<'a>> {
    let mut readers: Vec<Reader> = agents
        .into_iter()
        .filter_map(|agent| Reader::new(context, agent))
        .collect();
    readers.sort_by_key(|reader| {
        let (has_folder, by_import) = (reader.prefers_folder(), reader.support.by_import);
        let borrows = reader.support.other_folders.len();
        (has_folder, by_import && !has_folder, borrows, by_import)
    });
    let files = readers.iter().flat_map(Reader::files);
    let users: BTreeSet<PathBuf> = files
        .filter(|path| is_users(context, path))
        .cloned()
        .collect();

    let mut present = users.clone();
    for reader in readers
        .iter()
        .filter(|reader| !reader.prefers_folder() && served.contains(reader.agent.id.as_str()))
    {
        if reader
            .read_among(&present)
            .any(|path| reader.creates.contains(path))
        {
            continue;
        }
        let is_safe = |new: &&PathBuf| {
            let after: BTreeSet<PathBuf> = present.iter().chain([*new]).cloned().collect();
            let loses = |other: &Reader| {
                other
                    .read_among(&present)
                    .any(|old| other.read_among(&after).all(|path| path != old))
            };
            !readers.iter().any(loses) && reader.read_among(&after).any(|path| path == *new)
        };
        present.extend(reader.creates.iter().find(is_safe).cloned());
    }
    for reader in &mut readers {
        reader.settle(context, &present);
    }
    readers
}

/// Whether the file is there, and would be without adlc's blocks.
fn is_users(context: Context, path: &Path) -> bool {
    let was_empty = context
        .state
        .claims()
        .any(|lock| lock.empty_files.contains_key(&context.workspace.show(path)));
    path.exists()
        && (was_empty
            || path.is_symlink()
            || !read(path).is_some_and(|text| block::is_all_ours(&text)))
}

fn read(path: &Path) -> Option<String> {
    text::read(path, &limits::CONFIG_FILE).ok()?
}

impl<'a> Reader<'a> {
    fn new(context: Context, agent: &'a Agent) -> Option<Self> {
        let support = agent.rules.as_ref()?;
        let locate = |places: &[Place]| {
            places
                .iter()
                .filter_map(|place| context.workspace.locate(place, agent))
                .collect::<Vec<_>>()
        };
        let is_loaded = support.loader.is_none() || context.workspace.scope == Scope::Project;
        let folder = context
            .workspace
            .locate(&support.folder, agent)
            .filter(|_| is_loaded);
        let mut reader = Self {
            agent,
            support,
            home: Err(agent.lacks("rule")),
            reads: BTreeSet::new(),
            may_read: BTreeSet::new(),
            folder: folder.and_then(|folder| context.workspace.resolve(&folder).ok()),
            groups: support.files.iter().map(|group| locate(group)).collect(),
            creates: locate(&support.creates),
        };
        if let (Some(names), Some(usual)) = (
            named_in_settings(context, agent, support),
            reader.creates.first(),
        ) {
            reader.creates = names
                .iter()
                .map(|name| usual.with_file_name(name))
                .collect();
            reader.groups = reader
                .creates
                .iter()
                .map(|path| vec![path.clone()])
                .collect();
        }
        Some(reader)
    }

    /// Every file that it might read, as that is spelled.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.groups.iter().flatten()
    }

    fn prefers_folder(&self) -> bool {
        self.folder.is_some() && self.support.loader.is_none()
    }

    fn read_among<'r>(
        &'r self,
        present: &'r BTreeSet<PathBuf>,
    ) -> impl Iterator<Item = &'r PathBuf> {
        self.groups
            .iter()
            .filter_map(|group| group.iter().find(|path| present.contains(*path)))
    }

    fn settle(&mut self, context: Context, present: &BTreeSet<PathBuf>) {
        let workspace = context.workspace;
        let locate = |places: &[Place]| {
            places
                .iter()
                .filter_map(|place| workspace.locate(place, self.agent))
                .collect::<Vec<_>>()
        };
        let real = |path: &PathBuf| paths::follow_links(path).ok();
        let unsure = locate(&self.support.unsure);
        let (maybe, mut sure): (Vec<PathBuf>, Vec<PathBuf>) = self
            .read_among(present)
            .cloned()
            .partition(|path| unsure.contains(path));
        sure.sort_by_key(|path| {
            self.creates
                .iter()
                .position(|own| own == path)
                .unwrap_or(usize::MAX)
        });

        let file = |paths: &[PathBuf]| {
            paths
                .iter()
                .find_map(|path| workspace.resolve(path).ok())
                .map(Home::File)
        };
        let folder = self.folder.clone().map(Home::Folder);
        let home = if self.prefers_folder() {
            folder
        } else {
            file(&sure).or(folder).or(file(&maybe))
        };
        if let Some(home) = home {
            self.home = Ok(home);
        } else if let Some(first) = self.creates.first() {
            let first = workspace.show(first);
            self.home = Err(format!(
                "a new {first} would hide a file of yours from another agent; make one yourself, and run `adlc sync`"
            ));
        }
        let imported = sure
            .iter()
            .filter(|_| self.support.imports)
            .flat_map(|file| imports(file));
        let folders = locate(&self.support.other_folders)
            .into_iter()
            .chain(self.folder.clone());
        self.reads = sure
            .iter()
            .cloned()
            .chain(imported)
            .chain(folders)
            .filter_map(|path| real(&path))
            .collect();
        self.may_read = maybe.iter().filter_map(real).collect();
    }
}

/// The files that the user's own text takes in by `@path`.
fn imports(file: &Path) -> Vec<PathBuf> {
    let text = read(file).unwrap_or_default();
    let named = text
        .split_whitespace()
        .filter_map(|word| word.strip_prefix('@'));
    named
        .map(|path| {
            file.with_file_name("")
                .join(path.trim_end_matches(['.', ',']))
        })
        .collect()
}

/// The names that the agent's settings in this workspace give its files of instructions.
fn named_in_settings(
    context: Context,
    agent: &Agent,
    support: &RuleSupport,
) -> Option<Vec<String>> {
    let pointer = support.names_setting.as_ref()?;
    let files = agent
        .settings
        .iter()
        .rev()
        .filter_map(|settings| context.workspace.locate(&settings.file, agent));
    let mut values = files.filter_map(|path| {
        text::parse_jsonc::<Value>(&read(&path)?)
            .ok()?
            .pointer(pointer)
            .cloned()
    });
    let mut names: Vec<String> = match values.next()? {
        Value::String(name) => vec![name],
        list => serde_json::from_value(list).ok()?,
    };
    names.retain(|name| name.ends_with(".md") && paths::stays_below(name));
    (!names.is_empty()).then_some(names)
}
