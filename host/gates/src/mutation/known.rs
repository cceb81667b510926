//! What became of the mutants of an earlier run, for as long as that holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use adlc_base::{Result, files, limits};
use adlc_lifecycle::proof::{Work, digest};
use serde::{Deserialize, Serialize};

use crate::syntax;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Killed,
    Survived,
    /// It does not compile, and so says nothing about the tests.
    Invalid,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fate {
    pub status: Status,
    pub timed_out: bool,
    /// The new tests that failed.
    pub killers: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Known {
    /// A digest of the base and the command.
    ground: String,
    files: BTreeMap<String, Option<String>>,
    pub fates: BTreeMap<String, Fate>,
    #[serde(skip)]
    path: PathBuf,
}

impl Known {
    pub fn of(work: &Work, command: &str) -> Self {
        let mut known = Self {
            ground: digest(&format!("{} {command}", work.ground())),
            files: work
                .edits
                .iter()
                .map(|(path, edit)| (path.clone(), edit.hashes()[1].clone()))
                .collect(),
            fates: BTreeMap::new(),
            path: work.project.lasting_state().join("mutants-known.json"),
        };
        let Ok(Some(mut old)) = files::read_json::<Self>(&known.path, &limits::DOCUMENT) else {
            return known;
        };
        // A new file of tests may kill a survivor, and brings none of the dead back.
        let is_kept =
            |(path, hash): (&String, &Option<String>)| known.files.get(path) == Some(hash);
        let is_harmless = |path: &String| {
            old.files.contains_key(path)
                || syntax::is_test(path) && work.edits[path].before.is_none()
        };
        if old.ground == known.ground
            && old.files.iter().all(is_kept)
            && known.files.keys().all(is_harmless)
        {
            let is_same = old.files == known.files;
            old.fates
                .retain(|_, fate| is_same || fate.status != Status::Survived);
            known.fates = old.fates;
        }
        known
    }

    pub fn save(&self) -> Result<()> {
        files::replace(&self.path, files::pretty(self))
    }
}
