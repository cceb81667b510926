//! A source on disk, and what says which of its versions that is.

use std::path::PathBuf;

use adlc_base::{Result, bail, err, paths};
use serde::{Deserialize, Serialize};

pub struct Checkout {
    /// Nothing outside this folder is read.
    pub root: PathBuf,
    /// Where to look for skills: the root, or the subpath below it.
    pub base: PathBuf,
    pub pin: Pin,
}

/// One version of a source. A local folder has none, and the default asks for the newest.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pin {
    pub commit: Option<String>,
    /// The release that a range came to.
    pub tag: Option<String>,
    /// The submodules and large files that came with the commit.
    pub parts: Vec<String>,
    /// `sha256:` and the digest of an archive or an index.
    pub digest: Option<String>,
    pub entry: Option<EntryPin>,
}

/// One version of a plugin that a marketplace has elsewhere.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EntryPin {
    /// Its repository, or its archive.
    pub source: String,
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    pub digest: Option<String>,
}

impl Checkout {
    /// The folder `subpath` of the source that is at `root`, and is called `address`.
    pub(super) fn at(
        root: PathBuf,
        subpath: Option<&str>,
        address: &str,
        pin: Pin,
    ) -> Result<Self> {
        let subpath = subpath.unwrap_or_default();
        let base = paths::follow_links(&root.join(subpath))?;
        if !base.starts_with(&root) {
            bail!("the path `{subpath}` leads out of {address}");
        }
        if !base.is_dir() {
            return Err(
                err!("{address} has no folder `{subpath}`").hint("check the path and the ref")
            );
        }
        Ok(Self { root, base, pin })
    }
}
