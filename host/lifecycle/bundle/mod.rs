//! The lifecycle's prompts. They are built into adlc, and installed like any plugin repository.

use std::path::PathBuf;

use super::files;
use crate::error::Result;
use crate::{site, text};

/// Its name in the manifest.
pub const NAME: &str = "lifecycle";
pub const ADDRESS: &str = "builtin:lifecycle";

macro_rules! embedded {
    ($($path:literal,)*) => {
        &[(".claude-plugin/plugin.json", r#"{"name": "lifecycle"}"#), $(($path, include_str!($path)),)*]
    };
}

const FILES: &[(&str, &str)] = embedded! {
    "skills/adlc/SKILL.md",
};

pub fn command(name: &str) -> Option<&'static str> {
    let path = format!("commands/{name}.md");
    FILES.iter().find(|(own, _)| *own == path).map(|(_, text)| *text)
}

/// Sets the files down in the cache, where they are read as any other source's are.
pub fn unpack() -> Result<PathBuf> {
    let hash = text::sha256(format!("{FILES:?}"));
    let folder = site::cache()?.join("builtin").join(&hash[..16]);
    for (path, text) in FILES {
        let path = folder.join(path);
        if !std::fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            files::replace(&path, text)?;
        }
    }
    Ok(fs_err::canonicalize(folder)?)
}
