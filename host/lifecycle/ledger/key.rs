//! The secret that signs ledger entries and handoffs.

use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha2::Sha256;

use super::Entry;
use crate::error::{Error, Result};
use crate::lifecycle::{canonical, variable};

pub const VARIABLE: &str = "ADLC_MANIFEST_KEY";

/// What a first-version signature covers, in its order.
const FIRST_VERSION_FIELDS: [&str; 7] = ["seq", "gate", "ts", "ticket", "data", "files", "prev"];

pub struct Key(String);

impl Key {
    pub fn from_environment() -> Option<Self> {
        variable(VARIABLE).map(Self)
    }

    pub fn require() -> Result<Self> {
        Self::from_environment().ok_or_else(|| {
            Error::new(format!("this needs {VARIABLE}"))
                .hint("export the team's key, or make one with `adlc gate-manifest generate-key --output FILE`")
        })
    }

    pub fn sign(&self, message: &str) -> String {
        hex::encode(self.digest(message).finalize().into_bytes())
    }

    pub fn has_signed(&self, message: &str, signature: &str) -> bool {
        hex::decode(signature).is_ok_and(|signature| self.digest(message).verify_slice(&signature).is_ok())
    }

    fn digest(&self, message: &str) -> Hmac<Sha256> {
        Hmac::new_from_slice(self.0.as_bytes()).expect("a key may have any length").chain_update(message)
    }

    pub(super) fn sign_entry(&self, entry: &mut Entry) {
        let signature = self.sign(&message(entry));
        entry.0.insert("sig".into(), signature.into());
    }

    pub(super) fn has_signed_entry(&self, entry: &Entry) -> bool {
        entry.text("sig").is_some_and(|signature| self.has_signed(&message(entry), signature))
    }
}

fn message(entry: &Entry) -> String {
    if entry.has_whole_signature() {
        let covered = entry.0.iter().filter(|(name, _)| !matches!(name.as_str(), "sig" | "segment"));
        return canonical::sorted(&covered.map(|(name, value)| (name, value.clone())).collect());
    }
    let covered = FIRST_VERSION_FIELDS.iter().filter_map(|&name| Some((name, entry.0.get(name)?.clone())));
    canonical::as_stored(&covered.collect::<Value>())
}
