//! The hash-chained record of which gates have passed.

pub mod chain;
mod entry;
mod file;
pub mod key;
pub mod repair;
pub mod segments;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adlc_base::files::{self, FileLock};
use adlc_base::{Error, Result, Workspace, bail, platform, text};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use self::chain::Scrutiny;
pub use self::entry::Entry;
pub use self::file::File;
pub use self::key::Key;
use self::segments::{LINEAGE, ROOT};
pub use self::segments::{Segments, Verification};
use crate::git::Git;
use crate::stamps::{now, slug};

pub const FILE: &str = ".adlc/manifest.jsonl";
pub const SEGMENTS: &str = ".adlc/manifest.d";

/// An entry before it has its place in the chain.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Draft {
    pub gate: String,
    pub ticket: Option<String>,
    pub data: Option<Value>,
    /// Paths from the project's root, whose hashes go into the entry.
    pub files: Vec<String>,
    /// The digest of the change that it is about, if it holds only for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<String>,
}

impl Draft {
    pub fn new(gate: &str, data: Value) -> Self {
        Self {
            gate: gate.into(),
            data: Some(data),
            ..Self::default()
        }
    }

    pub fn for_ticket(self, id: Option<&str>) -> Self {
        Self {
            ticket: id.map(String::from),
            ..self
        }
    }

    /// The evidence holds while this file stays as it is. Standard input is no file.
    pub fn of_file(self, path: &str) -> Self {
        Self {
            files: Vec::from_iter(
                Some(path.to_owned()).filter(|path| path.rsplit('/').next() != Some("-")),
            ),
            ..self
        }
    }

    fn into_entry(self, project: &Workspace) -> Entry {
        let hashes: Value = self
            .files
            .iter()
            .map(|path| (path, hash_of(project, path)))
            .collect();
        let mut fields = Map::new();
        fields.extend([
            ("seq".into(), Value::Null),
            ("gate".into(), self.gate.into()),
            ("ts".into(), now().into()),
        ]);
        fields.extend(self.ticket.map(|id| ("ticket".into(), id.into())));
        fields.extend(self.data.map(|data| ("data".into(), data)));
        fields.insert("files".into(), hashes);
        fields.extend(self.change.map(|digest| ("change".into(), digest.into())));
        Entry(fields)
    }
}

/// A file's hash, or `None` if it cannot be read.
pub fn hash_of(project: &Workspace, path: &str) -> Option<String> {
    let file = Some(project.root.join(path)).filter(|file| file.is_file())?;
    files::hash_into(&file, std::io::sink()).ok()
}

/// The segment that this clone appends to.
#[derive(Serialize, Deserialize)]
struct Lineage {
    segment: String,
    ulid: String,
    branch: String,
}

pub struct Ledger<'a> {
    project: &'a Workspace,
    folder: PathBuf,
    key: Option<Key>,
}

impl<'a> Ledger<'a> {
    pub fn of(project: &'a Workspace) -> Self {
        Self::in_folder(project, None)
    }

    pub fn in_folder(project: &'a Workspace, folder: Option<PathBuf>) -> Self {
        Self {
            project,
            folder: folder.unwrap_or_else(|| project.folder()),
            key: Key::from_environment(),
        }
    }

    fn path(&self, segment: &str) -> PathBuf {
        if segment == ROOT {
            self.folder.join("manifest.jsonl")
        } else {
            self.folder.join("manifest.d").join(segment)
        }
    }

    fn lock(&self, segment: &str) -> Result<FileLock> {
        FileLock::take(&self.path(segment).with_added_extension("lock"))
    }

    /// A text that changes whenever the ledger, or the key to it, does. It is empty if there is no ledger.
    pub fn stamp(&self) -> String {
        let segments = self.path("").read_dir().into_iter().flatten().flatten();
        let mut stamps = Vec::new();
        for file in segments.map(|entry| entry.path()).chain([self.path(ROOT)]) {
            let stamp =
                |metadata: std::fs::Metadata| (metadata.len(), platform::last_change(&metadata));
            stamps.extend(file.metadata().map(stamp));
        }
        if stamps.is_empty() {
            return String::new();
        }
        text::sha256(format!(
            "{stamps:?} {:?}",
            self.key.as_ref().map(|key| key.sign(""))
        ))
    }

    pub fn read(&self) -> Result<Segments> {
        let open =
            |path: &Path| File::at(path).map_err(|error| error.within(self.project.show(path)));
        let mut folder = BTreeMap::new();
        for (name, is_plain) in files::names(&self.path(""))? {
            let file = is_plain
                .then(|| open(&self.path("").join(&name)))
                .transpose()?;
            folder.insert(name, file);
        }
        let root = open(&self.path(ROOT))?;
        Ok(Segments { root, folder })
    }

    pub fn scrutiny(&self, allows_unsigned_start: bool) -> Scrutiny<'_> {
        Scrutiny {
            key: self.key.as_ref(),
            allows_unsigned_start,
        }
    }

    pub fn verify(&self, allows_unsigned_start: bool) -> Result<Verification> {
        Ok(self.read()?.verify(self.scrutiny(allows_unsigned_start)))
    }

    /// The entries of a sound ledger that are to be kept, oldest first.
    pub fn entries(&self, is_kept: impl Fn(&Entry) -> bool) -> Result<Vec<Entry>> {
        let mut numbers = 0..;
        self.newest_by(|entry| numbers.next().filter(|_| is_kept(entry)))
    }

    /// For each key, the newest entry of a sound ledger that has it. The oldest of them comes first.
    pub fn newest_by<K: Ord>(
        &self,
        mut key_of: impl FnMut(&Entry) -> Option<K>,
    ) -> Result<Vec<Entry>> {
        let (mut newest, mut number) = (BTreeMap::<K, (_, Entry)>::new(), 0);
        self.sound(&self.read()?, |segment, entry| {
            let Some(key) = key_of(entry) else { return };
            number += 1;
            // The root comes first, and the segments by their entries' times.
            let time = (segment != ROOT).then(|| entry.text("ts").map(String::from));
            let age = (time, number);
            if newest.get(&key).is_none_or(|(other, _)| *other < age) {
                newest.insert(key, (age, entry.clone()));
            }
        })?;
        let by_age: BTreeMap<_, Entry> = newest.into_values().collect();
        Ok(by_age.into_values().collect())
    }

    fn sound(&self, segments: &Segments, visit: impl FnMut(&str, &Entry)) -> Result<Verification> {
        let verification = segments.verify_each(self.scrutiny(true), visit);
        match verification.broken {
            None => Ok(verification),
            Some(_) => Err(Error::new(verification).hint(
                "restore it from git, or run `adlc gate-manifest repair-chain --reason TEXT`",
            )),
        }
    }

    /// Verifies the ledger, and appends to it. Returns the entry as it was stored.
    pub fn append(&self, draft: Draft) -> Result<Entry> {
        let _lock = self.lock(ROOT)?;
        let mut segments = self.read()?;
        let segment = if segments.is_segmented() {
            self.open_segment(&segments)?
        } else {
            ROOT.into()
        };
        let _segment_lock = if segment != ROOT {
            Some(self.lock(&segment)?)
        } else {
            None
        };
        if segment != ROOT {
            segments = self.read()?;
        }
        let mut chains = self.sound(&segments, |_, _| {})?.chains;
        let mut chain = chains.remove(&segment).unwrap_or_default();
        let mut entry = draft.into_entry(self.project);
        if segment != ROOT && chain.count() == 0 {
            let seq = chains[ROOT].count();
            let hash = chains[ROOT].hash(seq);
            let anchor = hash.map(|hash| json!({"segment": ROOT, "seq": seq, "lineHash": hash}));
            entry.0.extend([
                ("anchor".into(), anchor.into()),
                ("branch".into(), self.branch().into()),
            ]);
            entry
                .0
                .extend(self.key.as_ref().map(|_| ("sigVersion".into(), 2.into())));
        }
        if self.key.is_none() && chain.ends_signed() {
            log::warn!(
                "{} is not set, so this entry is unsigned in a signed ledger",
                key::VARIABLE
            );
        }
        let line = chain.extend(entry, self.key.as_ref());
        files::append_line(&self.path(&segment), segments.file(&segment).open()?, &line)?;
        Ok(chain.last.expect("it was just added"))
    }

    fn branch(&self) -> String {
        Git(self.project)
            .text(&["symbolic-ref", "--short", "--quiet", "HEAD"])
            .unwrap_or_else(|_| "HEAD".into())
    }

    /// The name of this branch's segment, which may not exist yet.
    fn open_segment(&self, segments: &Segments) -> Result<String> {
        if self.key.is_none()
            && segments
                .marker()
                .is_ok_and(|marker| marker.is_some_and(|marker| marker.needs_key()))
        {
            bail!(
                "this ledger takes signed entries only, and {} is not set",
                key::VARIABLE
            );
        }
        let branch = self.branch();
        let is_ours = |segment: &str| {
            let first = segments
                .file(segment)
                .lines()
                .next()
                .and_then(|line| line.entry);
            first.is_some_and(|entry| entry.text("branch") == Some(&branch))
        };
        let open: Option<Lineage> = serde_json::from_slice(&segments.file(LINEAGE).bytes()?).ok();
        if let Some(open) = open.filter(|open| open.branch == branch && is_ours(&open.segment)) {
            return Ok(open.segment);
        }
        let newest = segments
            .files()
            .into_iter()
            .skip(1)
            .map(|(name, _)| name.to_owned())
            .rfind(|name| is_ours(name));
        let segment = newest.unwrap_or_else(|| {
            format!("{}-{}.jsonl", slug(&branch, 40, "segment"), text::new_id())
        });
        let lineage = Lineage {
            ulid: segments::ulid_of(&segment).unwrap_or_default().into(),
            segment,
            branch,
        };
        files::replace(&self.path(LINEAGE), files::pretty(&lineage))?;
        Ok(lineage.segment)
    }
}
