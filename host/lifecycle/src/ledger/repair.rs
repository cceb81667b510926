//! Links a broken chain up again, as after a merge, and leaves a record that this was done.

use adlc_base::{Error, Result, files, text};
use serde::Serialize;
use serde_json::json;

use super::chain::Chain;
use super::file::File;
use super::segments::ROOT;
use super::{Draft, Ledger, key};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repair {
    pub segment: String,
    pub entries: usize,
    /// The numbers of lines that were no entries. The backup still has them.
    pub dropped_lines: Vec<usize>,
    pub attested_unsigned: usize,
    pub original_hash: String,
    pub backup: String,
}

impl Ledger<'_> {
    /// `None` if nothing is broken.
    pub fn repair(
        &self,
        reason: &str,
        attests_unsigned: bool,
        writes: bool,
    ) -> Result<Option<Repair>> {
        let _lock = if writes { Some(self.lock(ROOT)?) } else { None };
        let mut segments = self.read()?;
        let Some(broken) = segments.verify(self.scrutiny(!attests_unsigned)).broken else {
            return Ok(None);
        };
        let original = segments.file(&broken.segment).bytes()?;
        let original_hash = text::sha256(&original);
        let backup = self
            .folder
            .join(format!("manifest.pre-repair-{}.bak", &original_hash[..16]));
        let mut repair = Repair {
            segment: broken.segment.clone(),
            entries: 0,
            dropped_lines: Vec::new(),
            attested_unsigned: 0,
            original_hash,
            backup: self.project.show(&backup),
        };
        let (mut chain, mut file) = (Chain::default(), String::new());
        let decoded = text::decode(&original).map_or_else(|_| original.clone(), String::into_bytes);
        for line in File::Bytes(decoded).lines() {
            let Some(entry) = line.entry else {
                repair.dropped_lines.push(line.number);
                continue;
            };
            let refusal = |cause: &str| Error::refusal(format!("line {} {cause}", line.number));
            match (&self.key, entry.is_signed()) {
                (None, true) => {
                    return Err(refusal("is signed")
                        .hint(format!("set {} to sign it again", key::VARIABLE)));
                }
                (Some(key), true) if !entry.is_signed_by(key) => {
                    return Err(refusal(
                        "has an invalid signature, and a repair would vouch for it",
                    )
                    .hint("check the key, or take that line out"));
                }
                (Some(_), false) if !attests_unsigned => {
                    return Err(refusal("is unsigned")
                        .hint("read it, then vouch for it with `--attest-unsigned`"));
                }
                (Some(_), false) => repair.attested_unsigned += 1,
                _ => {}
            }
            file += &chain.extend(entry, self.key.as_ref());
            repair.entries += 1;
        }
        let mut data = json!(repair);
        data["reason"] = reason.into();
        file += &chain.extend(
            Draft::new("manifest-chain-repair", data).into_entry(self.project),
            self.key.as_ref(),
        );
        if broken.segment == ROOT {
            segments.root = File::Bytes(file.clone().into());
        } else {
            segments.folder.insert(
                broken.segment.clone(),
                Some(File::Bytes(file.clone().into())),
            );
        }
        if let Some(still) = segments.verify(self.scrutiny(true)).broken {
            return Err(
                Error::refusal(format!("linking the lines again would not fix {still}"))
                    .hint("restore the ledger from git"),
            );
        }
        if writes {
            files::replace(&backup, &original)?;
            files::replace(&self.path(&broken.segment), file)?;
        }
        Ok(Some(repair))
    }
}
