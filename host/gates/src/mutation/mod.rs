//! Picks mutants from a project's sources, and plants them so that they always come out again.

mod workbench;

use std::collections::{BTreeMap, BTreeSet};

use adlc_base::{Error, Result, Workspace, limits, paths, text};

pub use self::workbench::Workbench;
use crate::syntax::Language;
use crate::syntax::mutants::{self, Mutant};

pub struct Source {
    /// Its path from the project's root.
    pub path: String,
    pub language: Language,
    /// Exactly as it is on disk, since it goes back.
    pub text: String,
    /// A first one for each line comes before any line's second.
    pub mutants: Vec<Mutant>,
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
        let mut by_line: BTreeMap<usize, Vec<Mutant>> = BTreeMap::new();
        for mutant in mutants::of(language, &text)
            .into_iter()
            .filter(|mutant| lines.is_none_or(|lines| lines.contains(&mutant.line)))
        {
            by_line.entry(mutant.line).or_default().push(mutant);
        }
        Ok(Some(Self {
            path: path.into(),
            language,
            text,
            mutants: in_turns(by_line.into_values()),
        }))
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

/// The mutants of all `sources`, which take turns, so that any budget is shared among them.
pub fn shared_out(sources: &[Source]) -> Vec<(&Source, &Mutant)> {
    in_turns(sources.iter().map(|source| {
        source
            .mutants
            .iter()
            .map(|mutant| (source, mutant))
            .collect()
    }))
}

fn in_turns<T>(groups: impl IntoIterator<Item = Vec<T>>) -> Vec<T> {
    let mut ranked: Vec<(usize, T)> = groups
        .into_iter()
        .flat_map(|group| group.into_iter().enumerate())
        .collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}
