//! Runs the lints that were made of findings.

use std::fmt;
use std::path::{Path, PathBuf};

use adlc_base::{Error, Result, Workspace, limits, text};
use adlc_lifecycle::{Access, Draft, Glob, glob};
use rayon::prelude::*;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::context::Context;
use crate::gate::{Gate, Report};
use crate::lessons;

pub const ENDING: &str = ".lint.json";

/// Fail if the project has what a lesson's lint forbids
#[derive(clap::Args)]
pub struct LessonLint {
    /// Lints, or folders of them [default: .adlc/lessons]
    paths: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct Lint {
    pub name: String,
    /// A regular expression, tried on each line.
    pub pattern: String,
    pub paths: Vec<String>,
    pub message: String,
}

impl Lint {
    pub fn read(path: &Path) -> Result<(Self, Regex)> {
        let damaged = |cause: &dyn fmt::Display| Error::syntax(path.display(), cause);
        let lint: Self = text::parse_jsonc(&text::read_argument(path, &limits::CONFIG_FILE)?)
            .map_err(|cause| damaged(&cause))?;
        let pattern = Regex::new(&lint.pattern)
            .map_err(|cause| damaged(&format_args!("`pattern`: {cause}")))?;
        if lint.pattern.is_empty() || Glob::all(&lint.paths).is_empty() {
            return Err(damaged(&"`pattern` and `paths` must not be empty"));
        }
        Ok((lint, pattern))
    }
}

#[derive(Serialize)]
struct Hit {
    lint: String,
    file: String,
    line: usize,
    message: String,
}

#[derive(Serialize)]
pub struct Hits {
    lints: usize,
    hits: Vec<Hit>,
}

impl Gate for LessonLint {
    type Report = Hits;
    const ACCESS: Access = Access::Writes(&[]);

    fn run(&self, Context { project, .. }: &Context) -> Result<Hits> {
        let mut lints = Vec::new();
        for path in &self.paths {
            lints.extend(if path.is_dir() {
                lints_in(path)?
            } else {
                vec![path.clone()]
            });
        }
        if self.paths.is_empty() {
            lints = lints_in(&project.root.join(lessons::FOLDER))?;
        }
        let mut hits = Vec::new();
        for path in &lints {
            let (lint, pattern) = Lint::read(path)?;
            hits.extend(apply(project, &lint, &pattern));
        }
        let lints = lints.len();
        Ok(Hits { lints, hits })
    }
}

fn lints_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = text::if_present(fs_err::read_dir(folder))?
        .into_iter()
        .flatten();
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.to_string_lossy().ends_with(ENDING));
    paths.sort();
    Ok(paths)
}

fn apply(project: &Workspace, lint: &Lint, pattern: &Regex) -> Vec<Hit> {
    let search = |file: String| {
        let bytes = text::read_bytes(&project.root.join(&file), &limits::SOURCE_FILE)
            .ok()
            .flatten()
            .unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let lines = text
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.contains('\0') && pattern.is_match(line));
        lines
            .map(|(_, line)| Hit {
                lint: lint.name.clone(),
                file: file.clone(),
                line,
                message: lint.message.clone(),
            })
            .collect::<Vec<_>>()
    };
    // The ledgers and the lints themselves quote what is looked for.
    let files = glob::files_matching(project, &Glob::all(&lint.paths)).into_par_iter();
    files
        .filter(|file| !file.starts_with(".adlc/") && !file.ends_with(ENDING))
        .flat_map_iter(search)
        .collect()
}

impl Report for Hits {
    fn passed(&self) -> bool {
        self.hits.is_empty()
    }

    fn evidence(&self) -> Vec<Draft> {
        vec![Draft::new("lesson-lint", json!({"lints": self.lints}))]
    }
}

impl fmt::Display for Hits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for hit in &self.hits {
            writeln!(
                f,
                "{}:{}: {} [{}]",
                hit.file, hit.line, hit.message, hit.lint
            )?;
        }
        let hits = text::count(self.hits.len(), "hit");
        let lints = text::count(self.lints, "lint");
        write!(f, "{}: {hits} from {lints}.", self.verdict())
    }
}
