//! Skills that another installer, or a person, put in a skills folder.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::bundle::skill::folder_name;
use crate::site::Site;
use crate::source::discovery::is_skill;
use crate::{limits, text};

/// The lock of `npx skills`, which adlc reads and never writes.
pub const SKILLS_LOCK: &str = "skills-lock.json";

/// The skills in `folder`, by the name that adlc would give them.
pub fn skills_in(folder: &Path) -> Vec<(String, PathBuf)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let named = entries.map(|entry| (folder_name(&entry.file_name().to_string_lossy()), entry.path()));
    let mut skills: Vec<_> = named.filter(|(name, path)| !name.is_empty() && is_skill(path)).collect();
    skills.sort();
    skills
}

/// Where `npx skills` says that each skill came from. It only fills in markers.
pub fn recorded_sources(site: &Site) -> Value {
    let json = text::read(&site.root.join(SKILLS_LOCK), &limits::CONFIG_FILE).ok().flatten();
    json.and_then(|json| text::parse_json::<Value>(&json).ok()?.get_mut("skills").map(Value::take)).unwrap_or_default()
}
