//! What is at a path, and the store that keeps each such content under its hash.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use adlc_base::files::hash_into;
use adlc_base::transaction::Change;
use adlc_base::{Result, err, platform, text};
use serde::{Deserialize, Serialize};

/// A number that changes whenever its file or folder does, so that nothing else need be read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp(u64);

impl Stamp {
    const UNSURE: Self = Self(0);
    const MISSING: Self = Self(1);

    /// `now` is from before `metadata` was read.
    pub fn of(metadata: Option<&Metadata>, now: Duration) -> Self {
        let Some(metadata) = metadata else {
            return Self::MISSING;
        };
        let (time, identity) = platform::last_change(metadata);
        // A second change within one tick of the file system's clock would get the same time.
        let tick = Duration::from_millis(if time.subsec_nanos() == 0 { 2000 } else { 20 });
        if now.abs_diff(time) < tick {
            return Self::UNSURE;
        }
        let mix = |sum: u64, part: u64| {
            (sum ^ part)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29)
        };
        Self(
            [time.as_nanos() as u64, identity, metadata.len()]
                .into_iter()
                .fold(0, mix),
        )
    }

    pub fn proves_same(self, other: Self) -> bool {
        self == other && self != Self::UNSURE
    }
}

pub fn now() -> Duration {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    #[default]
    Nothing,
    /// Its hash and its mode.
    File(String, u32),
    Link(String),
    /// A pipe, a device, or a file that cannot be read.
    Other,
}

/// Of a mode, only what git records counts.
impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a, mode), Self::File(b, other)) => a == b && mode & 0o100 == other & 0o100,
            (Self::Link(a), Self::Link(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

pub struct Store(pub PathBuf);

impl Store {
    /// Says what is at `path`, and keeps a file's bytes. A folder is nothing, as its files count one by one.
    pub fn take(&self, path: &Path, metadata: Option<&Metadata>) -> Result<Content> {
        let Some(metadata) = metadata.filter(|metadata| !metadata.is_dir()) else {
            return Ok(Content::Nothing);
        };
        if metadata.is_symlink() {
            return Ok(path.read_link().map_or(Content::Other, |target| {
                Content::Link(text::slashed(&target))
            }));
        }
        if !metadata.is_file() {
            return Ok(Content::Other);
        }
        let Ok(mut hash) = hash_into(path, io::sink()) else {
            return Ok(Content::Other);
        };
        if !self.0.join(&hash).exists() {
            fs_err::create_dir_all(&self.0)?;
            let mut copy = tempfile::NamedTempFile::new_in(&self.0)?;
            hash = hash_into(path, &mut copy)?;
            copy.persist(self.0.join(&hash)).map_err(io::Error::from)?;
        }
        Ok(Content::File(hash, platform::mode(metadata)))
    }

    /// The file that has the bytes of `content`.
    pub fn file(&self, content: &Content) -> Option<PathBuf> {
        let Content::File(hash, _) = content else {
            return None;
        };
        Some(self.0.join(hash))
    }

    /// The change that gives a path `content`.
    pub fn change(&self, content: &Content) -> Result<Change> {
        Ok(match content {
            Content::File(hash, mode)
                if hash_into(&self.0.join(hash), io::sink()).is_ok_and(|found| found == *hash) =>
            {
                Change::Copy(self.0.join(hash), *mode)
            }
            Content::Link(target) => Change::Link {
                target: target.into(),
                fallback: Arc::default(),
            },
            Content::Nothing => Change::Remove,
            _ => return Err(err!("adlc has no sound copy of it")),
        })
    }
}
