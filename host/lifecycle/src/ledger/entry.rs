//! One entry of the ledger, and its signature.

use serde::Serialize;
use serde_json::{Map, Value};

use super::Key;
use crate::canonical;

/// What a first-version signature covers, in its order.
const FIRST_VERSION_FIELDS: [&str; 7] = ["seq", "gate", "ts", "ticket", "data", "files", "prev"];

#[derive(Debug, Clone, Serialize)]
pub struct Entry(pub Map<String, Value>);

impl Entry {
    pub fn get(&self, field: &str) -> &Value {
        self.0.get(field).unwrap_or(&Value::Null)
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.get(field).as_str()
    }

    pub fn kind(&self) -> &str {
        self.text("type").or(self.text("gate")).unwrap_or_default()
    }

    pub fn is_signed(&self) -> bool {
        !self.get("sig").is_null()
    }

    /// The second version of signature covers every field.
    pub(super) fn has_whole_signature(&self) -> bool {
        self.get("sigVersion").as_f64() == Some(2.0)
    }

    pub(super) fn sign(&mut self, key: &Key) {
        let signature = key.sign(&self.signed_text());
        self.0.insert("sig".into(), signature.into());
    }

    pub(super) fn is_signed_by(&self, key: &Key) -> bool {
        self.text("sig")
            .is_some_and(|signature| key.has_signed(&self.signed_text(), signature))
    }

    fn signed_text(&self) -> String {
        if self.has_whole_signature() {
            let covered = self
                .0
                .iter()
                .filter(|(name, _)| !matches!(name.as_str(), "sig" | "segment"));
            return canonical::sorted(
                &covered.map(|(name, value)| (name, value.clone())).collect(),
            );
        }
        let covered = FIRST_VERSION_FIELDS
            .iter()
            .filter_map(|&name| Some((name, self.0.get(name)?.clone())));
        canonical::as_stored(&covered.collect::<Value>())
    }
}
