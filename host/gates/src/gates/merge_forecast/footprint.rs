//! What each ticket would touch, and which tickets have anything to do with one another.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use adlc_base::Workspace;
use adlc_lifecycle::{Glob, Ticket};
use rayon::prelude::*;

use crate::syntax::{self, imports};

/// A commit of more files is a sweep, and says nothing of which belong together.
const LARGEST_COMMIT: usize = 50;

pub struct Footprint<'f> {
    scope: Vec<Glob>,
    rails: Vec<Glob>,
    files: BTreeSet<&'f str>,
    imports: BTreeSet<&'f str>,
    /// Places where only one name may stand, each with the names that the ticket has there.
    slots: BTreeMap<String, BTreeSet<String>>,
}

impl<'f> Footprint<'f> {
    pub fn all(project: &Workspace, tickets: &[Ticket], all: &'f BTreeSet<String>) -> Vec<Self> {
        let matching = |glob: &Glob| {
            let near = all
                .range(glob.stem().to_owned()..)
                .take_while(|file| file.starts_with(glob.stem()));
            near.map(String::as_str)
                .filter(|file| glob.matches(file))
                .collect::<Vec<_>>()
        };
        let files: Vec<BTreeSet<&str>> = tickets
            .par_iter()
            .map(|ticket| ticket.scope().iter().flat_map(matching).collect())
            .collect();
        let touched: BTreeSet<&str> = files.iter().flatten().copied().collect();
        let imported: HashMap<&str, Vec<&str>> = touched
            .par_iter()
            .map(|file| (*file, imports::of(project, file, all).into_iter().collect()))
            .collect();
        let footprint = |(ticket, files): (&Ticket, BTreeSet<&'f str>)| {
            let (scope, mut slots) = (ticket.scope(), BTreeMap::<String, BTreeSet<String>>::new());
            for (slot, name) in scope
                .iter()
                .map(Glob::as_str)
                .chain(files.iter().copied())
                .flat_map(slots_of)
            {
                slots.entry(slot).or_default().insert(name);
            }
            Self {
                imports: files
                    .iter()
                    .flat_map(|file| &imported[file])
                    .copied()
                    .collect(),
                rails: ticket.rails(),
                scope,
                files,
                slots,
            }
        };
        tickets.iter().zip(files).map(footprint).collect()
    }

    pub fn against(&self, other: &Self, history: &History) -> (f64, &'static str) {
        let overlaps = |ours: &Glob| other.scope.iter().any(|theirs| ours.may_overlap(theirs));
        let collides = |(slot, names): (&String, &BTreeSet<String>)| {
            other.slots.get(slot).is_some_and(|theirs| theirs != names)
        };
        if self.scope.iter().any(overlaps) || !self.files.is_disjoint(&other.files) {
            (1.0, "scope-overlap")
        } else if self.freezes_work_of(other) || other.freezes_work_of(self) {
            (1.0, "rail-clash")
        } else if self.rails.iter().any(|ours| {
            other
                .rails
                .iter()
                .any(|theirs| ours.may_overlap(theirs) && (ours != theirs || is_of_tests(ours)))
        }) {
            (0.9, "shared-rail")
        } else if self.slots.iter().any(collides) {
            (0.8, "namespace-collision")
        } else if !self.imports.is_disjoint(&other.files) || !other.imports.is_disjoint(&self.files)
        {
            (0.6, "import-radius")
        } else {
            let score = history.coupling(&self.files, &other.files) / 2.0;
            (score, if score > 0.0 { "co-change" } else { "none" })
        }
    }

    fn freezes_work_of(&self, other: &Self) -> bool {
        self.rails
            .iter()
            .any(|rail| other.scope.iter().any(|glob| rail.may_overlap(glob)))
    }
}

/// Each ticket must add to its tests, while two may well keep to one contract.
fn is_of_tests(rail: &Glob) -> bool {
    syntax::is_test(rail.as_str()) || syntax::is_test(&format!("{rail}/"))
}

/// Finds the tickets that one could collide with, without a look at all the others.
#[derive(Default)]
pub struct Neighbours<'f> {
    /// By the text before the first wildcard of a glob.
    by_start: BTreeMap<&'f str, Vec<usize>>,
    /// By a file that they change or import, or a slot.
    by_file: HashMap<&'f str, Vec<usize>>,
    by_import: HashMap<&'f str, Vec<usize>>,
    by_slot: HashMap<&'f str, Vec<usize>>,
}

fn starts<'g>(footprint: &'g Footprint) -> impl Iterator<Item = &'g str> {
    footprint
        .scope
        .iter()
        .chain(&footprint.rails)
        .filter_map(|glob| glob.as_str().split('*').next())
}

impl<'f> Neighbours<'f> {
    pub fn among(footprints: &'f [Footprint]) -> Self {
        let mut this = Self::default();
        for (index, footprint) in footprints.iter().enumerate() {
            starts(footprint).for_each(|start| this.by_start.entry(start).or_default().push(index));
            footprint
                .files
                .iter()
                .for_each(|file| this.by_file.entry(file).or_default().push(index));
            footprint
                .imports
                .iter()
                .for_each(|file| this.by_import.entry(file).or_default().push(index));
            footprint
                .slots
                .keys()
                .for_each(|slot| this.by_slot.entry(slot).or_default().push(index));
        }
        this
    }

    pub fn of(&self, footprint: &Footprint, history: &History) -> BTreeSet<usize> {
        let mut lists: Vec<&Vec<usize>> = Vec::new();
        for start in starts(footprint) {
            lists.extend(
                start
                    .char_indices()
                    .filter_map(|(end, _)| self.by_start.get(&start[..end])),
            );
            lists.extend(
                self.by_start
                    .range(start..)
                    .take_while(|(other, _)| other.starts_with(start))
                    .map(|(_, list)| list),
            );
        }
        let commits: BTreeSet<usize> = footprint
            .files
            .iter()
            .filter_map(|file| history.of_file.get(*file))
            .flatten()
            .copied()
            .collect();
        let partners = commits
            .iter()
            .flat_map(|&commit| &history.commits[commit])
            .map(String::as_str);
        let files: BTreeSet<&str> = footprint
            .files
            .iter()
            .chain(&footprint.imports)
            .copied()
            .chain(partners)
            .collect();
        lists.extend(files.iter().filter_map(|file| self.by_file.get(file)));
        lists.extend(
            footprint
                .files
                .iter()
                .filter_map(|file| self.by_import.get(file)),
        );
        lists.extend(
            footprint
                .slots
                .keys()
                .filter_map(|slot| self.by_slot.get(slot.as_str())),
        );
        lists.sort_unstable_by_key(|list| (list.len(), list.first()));
        lists.dedup();
        lists.into_iter().flatten().copied().collect()
    }
}

/// A router allows one `[param]` folder in a parent, and a migration's number must be its own.
fn slots_of(path: &str) -> Vec<(String, String)> {
    let segments: Vec<&str> = path.split('/').collect();
    let slot = |index: usize| {
        let (parents, name) = (&segments[..index], segments[index]);
        let is_below = |folders: [&str; 2]| parents.iter().any(|parent| folders.contains(parent));
        let number = &name[..name
            .find(|c: char| !c.is_ascii_digit())
            .unwrap_or(name.len())];
        let (key, name) = match name.split_inclusive(']').next() {
            Some(parameter) if name.starts_with('[') && is_below(["app", "pages"]) => {
                ("[]", parameter)
            }
            _ if !number.is_empty() && is_below(["migrations", "drizzle"]) => (number, name),
            _ => return None,
        };
        Some((format!("{}/{key}", parents.join("/")), name.to_owned()))
    };
    (0..segments.len()).filter_map(slot).collect()
}

pub struct History {
    commits: Vec<Vec<String>>,
    /// For each file, the commits that changed it.
    of_file: HashMap<String, Vec<usize>>,
}

impl History {
    pub fn new(mut commits: Vec<Vec<String>>) -> Self {
        commits.retain(|files| files.len() <= LARGEST_COMMIT);
        let mut of_file: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, files) in commits.iter().enumerate() {
            for file in files.iter() {
                of_file.entry(file.clone()).or_default().push(index);
            }
        }
        Self { commits, of_file }
    }

    /// For the closest pair of files, the share of the rarer one's commits that changed both.
    fn coupling(&self, ours: &BTreeSet<&str>, theirs: &BTreeSet<&str>) -> f64 {
        let closest = |commits: &Vec<usize>| {
            let mut shared: HashMap<&str, usize> = HashMap::new();
            let partners = commits
                .iter()
                .flat_map(|&commit| &self.commits[commit])
                .filter(|file| theirs.contains(file.as_str()));
            partners.for_each(|file| *shared.entry(file).or_default() += 1);
            shared
                .into_iter()
                .map(|(file, count)| {
                    count as f64 / commits.len().min(self.of_file[file].len()) as f64
                })
                .fold(0.0, f64::max)
        };
        ours.iter()
            .filter_map(|file| self.of_file.get(*file))
            .map(closest)
            .fold(0.0, f64::max)
    }
}
