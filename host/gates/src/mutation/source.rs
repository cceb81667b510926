//! The sources that are to be mutated, and the order in which their mutants are tried.

use std::collections::{BTreeMap, BTreeSet};

use adlc_base::{Error, Result, Workspace, limits, paths, text};
use adlc_lifecycle::proof::{Edit, Work};

use crate::syntax::Language;
use crate::syntax::mutants::{self, Mutant};

pub struct Source {
    /// Its path from the project's root.
    pub path: String,
    pub language: Language,
    /// Exactly as it is on disk, since it goes back.
    pub text: String,
    pub mutants: Vec<Mutant>,
    /// Those of the chosen lines that have behaviour.
    pub code: BTreeSet<usize>,
}

impl Source {
    /// `None` for a file in another language. With `lines`, only those are mutated.
    pub fn read(
        project: &Workspace,
        path: &str,
        lines: Option<&BTreeSet<usize>>,
    ) -> Result<Option<Self>> {
        let Some(language) = Language::of(path) else {
            return Ok(None);
        };
        let text = exact_text(project, path)?;
        let mutants::Found { mutants, code } = mutants::of(language, &text, lines);
        Ok(Some(Self {
            path: path.into(),
            language,
            text,
            mutants,
            code,
        }))
    }

    /// The lines that a change adds to the files for which `is_source` holds.
    pub fn all_in(work: &Work, is_source: impl Fn(&str) -> bool) -> Vec<Self> {
        let mut sources = Vec::new();
        for (path, edit) in work
            .edits
            .iter()
            .filter(|(path, edit)| edit.after.is_some() && is_source(path))
        {
            let edit = Edit {
                before: work.before_renaming(path).cloned(),
                after: edit.after.clone(),
            };
            let lines = edit
                .added_lines()
                .into_iter()
                .map(|(number, _)| number)
                .collect();
            match Self::read(work.project, path, Some(&lines)) {
                Ok(source) => sources.extend(source),
                Err(error) => log::warn!("{error}, so it is not mutated"),
            }
        }
        sources
    }
}

pub fn exact_text(project: &Workspace, path: &str) -> Result<String> {
    let read = || {
        let real = paths::follow_links(&project.root.join(path))?;
        if !real.starts_with(&project.root) {
            return Err(Error::new("it is outside the project"));
        }
        let bytes = text::read_bytes(&real, &limits::SOURCE_FILE)?
            .ok_or_else(|| Error::new("no such file"))?;
        String::from_utf8(bytes).map_err(|_| Error::new("the encoding is not UTF-8"))
    };
    read().map_err(|error| error.within(path))
}

/// Each function has one before any has two. So has each branch within a function, and each line within a branch.
pub fn shared_out(sources: &[Source]) -> Vec<(&Source, &Mutant)> {
    let by_file = sources.iter().map(|source| {
        let mut ranked: Vec<(usize, &Mutant)> = Vec::new();
        for function in grouped(&source.mutants, |mutant| mutant.function) {
            let branches = grouped(function, |mutant| mutant.branch).into_iter();
            let branches =
                branches.map(|branch| ranked_in_turns(grouped(branch, |mutant| mutant.line)));
            // No line has its second before every line of the function has had its first.
            let mut all = in_turns(branches);
            all.sort_by_key(|(turn_on_line, _)| *turn_on_line);
            ranked.extend(all.into_iter().map(|(_, mutant)| mutant).enumerate());
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked
            .into_iter()
            .map(|(rank, mutant)| (rank, source, mutant))
            .collect()
    });
    let mut all = in_turns(by_file);
    all.sort_by_key(|(rank, _, mutant)| (mutant.is_minor, *rank));
    all.into_iter()
        .map(|(_, source, mutant)| (source, mutant))
        .collect()
}

fn grouped<'m>(
    mutants: impl IntoIterator<Item = &'m Mutant>,
    key: impl Fn(&Mutant) -> usize,
) -> Vec<Vec<&'m Mutant>> {
    let mut groups: BTreeMap<usize, Vec<&Mutant>> = BTreeMap::new();
    for mutant in mutants {
        groups.entry(key(mutant)).or_default().push(mutant);
    }
    groups.into_values().collect()
}

/// The first of each group, then the second of each, and so on, each with its place in its group.
fn ranked_in_turns<T>(groups: impl IntoIterator<Item = Vec<T>>) -> Vec<(usize, T)> {
    let mut ranked: Vec<(usize, T)> = groups
        .into_iter()
        .flat_map(|group| group.into_iter().enumerate())
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked
}

fn in_turns<T>(groups: impl IntoIterator<Item = Vec<T>>) -> Vec<T> {
    ranked_in_turns(groups)
        .into_iter()
        .map(|(_, item)| item)
        .collect()
}
