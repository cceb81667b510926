//! The whole ledger: the root chain, and the branches' segments that are anchored in it.

use std::collections::BTreeMap;
use std::fmt;

use adlc_base::text;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::chain::{Break, Chain, Scrutiny};
use super::entry::Entry;
use super::file::{EMPTY, File};

pub const ROOT: &str = "root";
pub const MARKER: &str = ".store.json";
pub const LINEAGE: &str = ".lineage";

/// The files of a ledger, from the disk or from a commit.
#[derive(Clone)]
pub struct Segments {
    pub root: File,
    /// All that is in `manifest.d/`. `None` is an entry that is no plain file.
    pub folder: BTreeMap<String, Option<File>>,
}

#[derive(Deserialize)]
pub struct Marker {
    format: String,
    version: u32,
    #[serde(default)]
    auth: Option<Auth>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Auth {
    Keyed,
    Keyless,
}

impl Marker {
    pub fn needs_key(&self) -> bool {
        self.auth == Some(Auth::Keyed)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Anchor {
    segment: String,
    seq: usize,
    line_hash: String,
}

pub struct Verification {
    pub chains: BTreeMap<String, Chain>,
    pub broken: Option<Break>,
    had_key: bool,
}

impl Segments {
    pub fn segments(&self) -> impl Iterator<Item = (&str, Option<&File>)> {
        let is_exempt = |name: &str| name == MARKER || name == LINEAGE || name.ends_with(".lock");
        self.folder
            .iter()
            .map(|(name, file)| (name.as_str(), file.as_ref()))
            .filter(move |(name, _)| !is_exempt(name))
    }

    pub fn file(&self, segment: &str) -> &File {
        if segment == ROOT {
            &self.root
        } else {
            self.folder
                .get(segment)
                .and_then(Option::as_ref)
                .unwrap_or(&EMPTY)
        }
    }

    /// Every file with its name: the root, then the segments from the oldest.
    pub fn files(&self) -> Vec<(&str, &File)> {
        let mut files: Vec<_> = self
            .segments()
            .filter_map(|(name, file)| Some((name, file?)))
            .collect();
        files.sort_by_key(|(name, _)| ulid_of(name));
        files.insert(0, (ROOT, &self.root));
        files
    }

    /// Whether new entries belong in segments.
    pub fn is_segmented(&self) -> bool {
        let last = || self.root.lines().last().and_then(|line| line.entry);
        self.folder.contains_key(MARKER)
            || last().is_some_and(|entry| entry.kind() == "manifest-cutover")
    }

    pub fn marker(&self) -> Result<Option<Marker>, Break> {
        let parse = |file: &Option<File>| {
            let marker: Option<Marker> =
                text::parse_json(&text::decode(&file.as_ref()?.bytes().ok()?).ok()?).ok();
            marker.filter(|marker| marker.format == "adlc-manifest-segments" && marker.version == 1)
        };
        let unknown = || {
            Break::of_file(
                MARKER,
                "it is not a marker of format adlc-manifest-segments, version 1",
            )
        };
        self.folder
            .get(MARKER)
            .map(|file| parse(file).ok_or_else(unknown))
            .transpose()
    }

    pub fn verify(&self, scrutiny: Scrutiny) -> Verification {
        self.verify_each(scrutiny, |_, _| {})
    }

    /// Also shows each sound entry to `visit`, with the name of its file.
    pub fn verify_each(
        &self,
        scrutiny: Scrutiny,
        mut visit: impl FnMut(&str, &Entry),
    ) -> Verification {
        let verify = |(name, file): (&str, &File)| {
            let chain = Chain::verify(name, file, scrutiny, |entry| visit(name, entry));
            (name.to_owned(), chain)
        };
        let chains: BTreeMap<String, Chain> = self.files().into_iter().map(verify).collect();
        let broken = self.check(&chains).err();
        Verification {
            chains,
            broken,
            had_key: scrutiny.key.is_some(),
        }
    }

    fn check(&self, chains: &BTreeMap<String, Chain>) -> Result<(), Break> {
        let whole = |name: &str| chains[name].broken.clone().map_or(Ok(&chains[name]), Err);
        let at = |segment: &str, index: usize, reason: &str| Break {
            seq: Some(index as u64 + 1),
            line_no: self
                .file(segment)
                .lines()
                .nth(index)
                .map(|line| line.number),
            ..Break::of_file(segment, reason)
        };
        let root = whole(ROOT)?;
        let opens_anchored = root
            .first
            .iter()
            .any(|first| first.0.contains_key("anchor"));
        if let Some(index) = opens_anchored.then_some(0).or(root.late_anchor) {
            return Err(at(
                ROOT,
                index,
                "only a segment's first line may have an anchor",
            ));
        }
        self.marker()?;
        let mut parents = BTreeMap::new();
        for (name, file) in self.segments() {
            if file.is_none() || ulid_of(name).is_none() {
                return Err(Break::of_file(
                    name,
                    "it is a stray entry, not a file named <slug>-<ULID>.jsonl",
                ));
            }
            let chain = whole(name)?;
            let first = chain.first.as_ref();
            let first = first.ok_or(Break::of_file(name, "the segment is empty"))?;
            if let Some(index) = chain.late_anchor {
                return Err(at(
                    name,
                    index,
                    "only a segment's first line may have an anchor",
                ));
            }
            parents.insert(
                name,
                parent_of(first, chains).map_err(|reason| at(name, 0, reason))?,
            );
        }
        for &name in parents.keys() {
            let mut ancestry =
                std::iter::successors(Some(name), |name| parents.get(name).map(String::as_str));
            if ancestry.nth(parents.len() + 1).is_some() {
                return Err(at(name, 0, "its anchors form a cycle"));
            }
        }
        Ok(())
    }
}

fn parent_of(first: &Entry, chains: &BTreeMap<String, Chain>) -> Result<String, &'static str> {
    if first.is_signed() && !first.has_whole_signature() {
        return Err("a segment's first line must be signed as version 2, which covers its anchor");
    }
    match first
        .0
        .get("anchor")
        .ok_or("a segment's first line must have an anchor")?
    {
        Value::Null if chains[ROOT].count() == 0 => Ok(ROOT.into()),
        Value::Null => Err("its anchor is null, yet the root has entries"),
        anchor => {
            let anchor = Anchor::deserialize(anchor).map_err(|_| "its anchor is malformed")?;
            let hash = chains
                .get(&anchor.segment)
                .and_then(|chain| chain.hash(anchor.seq));
            match hash.ok_or("its anchor dangles: there is no such line")? {
                hash if hash == anchor.line_hash => Ok(anchor.segment),
                _ => Err("its anchor names a line that has another hash"),
            }
        }
    }
}

/// `None` if this is not a segment's name.
pub fn ulid_of(name: &str) -> Option<&str> {
    let (slug, ulid) = name.strip_suffix(".jsonl")?.rsplit_once('-')?;
    let is_slug = (1..=40).contains(&slug.len())
        && slug
            .bytes()
            .all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    (is_slug && ulid::Ulid::from_string(ulid).is_ok_and(|parsed| parsed.to_string() == ulid))
        .then_some(ulid)
}

impl Verification {
    fn count(&self) -> usize {
        self.chains.values().map(Chain::count).sum()
    }

    /// Whether a key vouched for every entry.
    pub fn is_signed(&self) -> bool {
        self.had_key
            && self.broken.is_none()
            && self.count() > 0
            && !self.chains.values().any(|chain| chain.has_unsigned)
    }
}

impl fmt::Display for Break {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.segment.as_str() {
            ROOT => write!(f, "manifest.jsonl")?,
            segment => write!(f, "manifest.d/{segment}")?,
        }
        self.line_no
            .map_or(Ok(()), |line| write!(f, ", line {line}"))?;
        write!(f, ": {}", self.reason)
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.count();
        let noun = if count == 1 { "entry" } else { "entries" };
        match &self.broken {
            Some(broken) => write!(f, "the ledger is broken at {broken}"),
            None if self.is_signed() => {
                write!(f, "the ledger is valid: {count} {noun}, all signed")
            }
            None if self.had_key => write!(f, "the ledger is valid: {count} {noun}"),
            None => write!(
                f,
                "the ledger is valid: {count} {noun}; with no key, signatures were not checked"
            ),
        }
    }
}

impl Serialize for Verification {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let summary = serde_json::json!({
            "valid": self.broken.is_none(),
            "message": self.to_string(),
            "count": self.count(),
            "segments": self.chains.len() - 1,
            "signed": self.is_signed(),
            "break": self.broken,
        });
        summary.serialize(serializer)
    }
}
