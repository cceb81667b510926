//! One file of the ledger: entries, each of which holds the hash of the line before it.

use adlc_base::text;
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Key;
use super::entry::Entry;
use super::file::{File, Line};

/// Where a ledger stops being trustworthy.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Break {
    pub seq: Option<u64>,
    pub line_no: Option<usize>,
    pub reason: String,
    pub segment: String,
}

impl Break {
    pub(super) fn of_file(segment: &str, reason: impl Into<String>) -> Self {
        Self {
            seq: None,
            line_no: None,
            reason: reason.into(),
            segment: segment.into(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Scrutiny<'a> {
    pub key: Option<&'a Key>,
    /// Lines before a chain's first signed one need no signature.
    pub allows_unsigned_start: bool,
}

/// What is to be known of one file's entries up to its first break.
#[derive(Default)]
pub struct Chain {
    pub first: Option<Entry>,
    pub last: Option<Entry>,
    /// Where the first anchor stands that is not in the first line.
    pub late_anchor: Option<usize>,
    pub has_unsigned: bool,
    pub broken: Option<Break>,
    hashes: Vec<[u8; 32]>,
}

impl Chain {
    /// Shows each sound entry to `visit`.
    pub fn verify(
        segment: &str,
        file: &File,
        scrutiny: Scrutiny,
        mut visit: impl FnMut(&Entry),
    ) -> Self {
        let mut chain = Self::default();
        let mut previous = Vec::new();
        for line in file.lines() {
            if let Some(reason) = chain.fault(&line, &previous, scrutiny) {
                let seq = line.entry.and_then(|entry| entry.get("seq").as_u64());
                chain.broken = Some(Break {
                    seq,
                    line_no: Some(line.number),
                    reason,
                    segment: segment.into(),
                });
                break;
            }
            if let Some(entry) = line.entry {
                visit(&entry);
                chain.push(entry, &line.bytes);
            }
            previous = line.bytes;
        }
        chain
    }

    fn push(&mut self, entry: Entry, line: &[u8]) {
        if self.first.is_none() {
            self.first = Some(entry.clone());
        } else if entry.0.contains_key("anchor") {
            self.late_anchor.get_or_insert(self.count());
        }
        self.has_unsigned |= !entry.is_signed();
        self.hashes.push(Sha256::digest(line).into());
        self.last = Some(entry);
    }

    pub fn count(&self) -> usize {
        self.hashes.len()
    }

    /// That of the line of the entry `seq`.
    pub fn hash(&self, seq: usize) -> Option<String> {
        self.hashes.get(seq.checked_sub(1)?).map(hex::encode)
    }

    pub fn ends_signed(&self) -> bool {
        self.last.as_ref().is_some_and(Entry::is_signed)
    }

    fn fault(&self, line: &Line, previous: &[u8], scrutiny: Scrutiny) -> Option<String> {
        let Some(entry) = &line.entry else {
            return Some(match line.bytes[..] {
                [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] => {
                    "an editor has put a byte-order mark before it".into()
                }
                [b'<' | b'=' | b'>', ..] => "it is a marker of a merge conflict".into(),
                _ => "it is malformed: not a JSON object".into(),
            });
        };
        let (seq, prev) = (self.count() + 1, Value::from(self.hash(self.count())));
        if entry.get("seq").as_f64() != Some(seq as f64) {
            return Some(format!("`seq` is {}, where {seq} is due", entry.get("seq")));
        }
        if entry.0.get("prev") != Some(&prev) {
            let has_gained_cr = previous
                .strip_suffix(b"\r")
                .is_some_and(|line| *entry.get("prev") == text::sha256(line));
            return Some(if has_gained_cr {
                "the line ends were changed to CRLF; mark the file `-text` in .gitattributes and check it out again"
                    .into()
            } else {
                "`prev` is not the hash of the line before".into()
            });
        }
        let key = scrutiny.key?;
        if entry.is_signed() {
            return (!entry.is_signed_by(key))
                .then(|| "its signature is invalid: the entry or the key differs".into());
        }
        let is_excused = scrutiny.allows_unsigned_start && !self.ends_signed();
        (!is_excused).then(|| "it is unsigned".into())
    }

    /// Gives `entry` the next place, signs it, and returns its line.
    pub fn extend(&mut self, mut entry: Entry, key: Option<&Key>) -> String {
        entry.0.insert("seq".into(), (self.count() + 1).into());
        entry
            .0
            .insert("prev".into(), self.hash(self.count()).into());
        if let Some(key) = key {
            entry.sign(key);
        }
        let line = serde_json::to_string(&entry).expect("entries have string keys");
        self.push(entry, line.as_bytes());
        line + "\n"
    }
}
