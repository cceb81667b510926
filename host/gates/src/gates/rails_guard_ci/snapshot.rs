//! The lifecycle's records as one commit has them.

use adlc_base::files::{Listing, is_litter};
use adlc_base::{Error, Result, text};
use adlc_lifecycle::ledger::{self, File, Segments};
use adlc_lifecycle::ticket::{FLAT, Layout, SHARDED};
use adlc_lifecycle::{Git, Store, Ticket, config};
use serde_json::Value;

use super::approval::CODEOWNERS;

pub struct Snapshot {
    pub store: Option<(Layout, Store)>,
    pub has_two_stores: bool,
    pub config: Option<Value>,
    pub ledger: Segments,
    pub code_owners: String,
}

impl Snapshot {
    pub fn at(git: Git, commit: &str) -> Result<Self> {
        let paths = [FLAT, SHARDED, config::FILE, ledger::FILE, ledger::SEGMENTS];
        let files = git.files_at(commit, &[&paths[..], &CODEOWNERS].concat())?;
        let bytes = |path: &str| {
            let found = files.get(path).map(|bytes| {
                bytes
                    .clone()
                    .ok_or_else(|| Error::new("it is not a plain file"))
            });
            found.transpose().map_err(|error| error.within(path))
        };
        let text = |path: &str| {
            bytes(path)?
                .map(|bytes| text::decode(&bytes).map_err(|error| error.within(path)))
                .transpose()
        };
        let folder = |path: &str| -> Result<Listing> {
            bytes(path)?;
            let mut listing = Listing::new();
            for (name, bytes) in &files {
                if let Some(name) = name.strip_prefix(&format!("{path}/"))
                    && !is_litter(name)
                {
                    let is_nested = name.contains('/');
                    listing.insert(name.into(), if is_nested { None } else { bytes.clone() });
                }
            }
            Ok(listing)
        };
        let (flat, shards) = (text(FLAT)?, folder(SHARDED)?);
        let store = match &flat {
            Some(json) => Some((
                Layout::Flat,
                Store::of_file(json).map_err(|error| error.within(FLAT))?,
            )),
            None if shards.is_empty() => None,
            None => Some((
                Layout::Sharded,
                Store::of_folder(&shards).map_err(|error| error.within(SHARDED))?,
            )),
        };
        let config = text(config::FILE)?
            .map(|json| config::parse(&json).map_err(|error| error.within(config::FILE)));
        Ok(Self {
            store,
            has_two_stores: flat.is_some() && !shards.is_empty(),
            config: config.transpose()?,
            ledger: Segments {
                root: File::Bytes(bytes(ledger::FILE)?.unwrap_or_default()),
                folder: folder(ledger::SEGMENTS)?
                    .into_iter()
                    .map(|(name, bytes)| (name, bytes.map(File::Bytes)))
                    .collect(),
            },
            code_owners: CODEOWNERS
                .iter()
                .find_map(|path| text(path).ok()?)
                .unwrap_or_default(),
        })
    }

    pub fn tickets(&self) -> &[Ticket] {
        self.store.as_ref().map_or(&[], |(_, store)| &store.tickets)
    }

    pub fn ticket(&self, id: &str) -> Option<&Ticket> {
        self.store.as_ref()?.1.ticket(id)
    }
}
