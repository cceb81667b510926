//! The secret that signs ledger entries and handoffs.

use adlc_base::process::variable;
use adlc_base::{Result, err};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

pub const VARIABLE: &str = "ADLC_MANIFEST_KEY";

pub struct Key(String);

impl Key {
    pub fn from_environment() -> Option<Self> {
        variable(VARIABLE).map(Self)
    }

    pub fn require() -> Result<Self> {
        Self::from_environment().ok_or_else(|| {
            err!("this needs {VARIABLE}")
                .hint("export the team's key, or make one with `adlc gate-manifest generate-key --output FILE`")
        })
    }

    pub fn sign(&self, message: &str) -> String {
        hex::encode(self.digest(message).finalize().into_bytes())
    }

    pub fn has_signed(&self, message: &str, signature: &str) -> bool {
        hex::decode(signature)
            .is_ok_and(|signature| self.digest(message).verify_slice(&signature).is_ok())
    }

    fn digest(&self, message: &str) -> Hmac<Sha256> {
        Hmac::new_from_slice(self.0.as_bytes())
            .expect("a key may have any length")
            .chain_update(message)
    }
}
