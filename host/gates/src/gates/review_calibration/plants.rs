//! The defects that are planted for a reviewer to find.

use std::collections::BTreeMap;
use std::path::Path;

use adlc_base::{Error, Result, Workspace, err, limits, text};
use serde::{Deserialize, Serialize};

use crate::mutation::{self, Source, Workbench};
use crate::syntax::mutants;

/// The operators whose mutants look like a person's slip.
const SLIPS: [&str; 8] = [
    "invert-comparison",
    "logic-swap",
    "bool-flip",
    "off-by-one",
    "null-return",
    "negate-guard-subclause",
    "array-literal-shrink",
    "ternary-swap",
];

/// One line changed, so that all others keep their numbers.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plant {
    pub file: String,
    pub line: usize,
    pub original: String,
    pub mutated: String,
    #[serde(default)]
    pub category: String,
    #[serde(default)]
    pub defect: String,
}

impl Plant {
    pub fn description(&self) -> String {
        format!(
            "The line should be `{}`, and is wrongly `{}`. {}",
            self.original, self.mutated, self.defect
        )
    }
}

pub fn generate(sources: &[Source], most: usize) -> Vec<Plant> {
    let mut plants: Vec<Plant> = Vec::new();
    let mut candidates = mutation::shared_out(sources);
    candidates.retain(|(_, mutant)| SLIPS.contains(&mutant.operator));
    for (source, mutant) in candidates {
        let (original, mutated) = mutant.lines(&source.text);
        let is_free = plants
            .iter()
            .all(|plant| plant.file != source.path || plant.line != mutant.line);
        let parses = || {
            !mutants::breaks_syntax(
                source.language,
                &source.text,
                &mutant.applied_to(&source.text),
            )
        };
        if plants.len() < most && is_free && !original.contains('\n') && parses() {
            plants.push(Plant {
                file: source.path.clone(),
                line: mutant.line,
                original,
                mutated,
                category: mutant.operator.into(),
                defect: String::new(),
            });
        }
    }
    plants
}

pub fn read(path: &Path) -> Result<Vec<Plant>> {
    text::parse_jsonc(&text::read_argument(path, &limits::DOCUMENT)?)
        .map_err(|cause| Error::syntax(path.display(), cause))
}

pub fn with<T>(
    project: &Workspace,
    bench: &Workbench,
    plants: &[Plant],
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let mut texts: BTreeMap<&str, (String, String)> = BTreeMap::new();
    for plant in plants {
        let original = mutation::exact_text(project, &plant.file)?;
        let (_, mutated) = texts
            .entry(&plant.file)
            .or_insert((original.clone(), original));
        let mut lines: Vec<String> = mutated.split_inclusive('\n').map(String::from).collect();
        let line = plant
            .line
            .checked_sub(1)
            .and_then(|index| lines.get_mut(index));
        let line = line.filter(|line| {
            line.trim() == plant.original.trim() && !plant.mutated.trim().contains('\n')
        });
        let line = line.ok_or_else(|| {
            err!(
                "{}:{} is not `{}`, or its plant is not one line",
                plant.file,
                plant.line,
                plant.original
            )
        })?;
        *line = line.replacen(plant.original.trim(), plant.mutated.trim(), 1);
        *mutated = lines.concat();
    }
    bench.with(
        &texts
            .iter()
            .map(|(file, (original, mutated))| (*file, &**original, &**mutated))
            .collect::<Vec<_>>(),
        work,
    )
}
