//! Whether a change to an agent's settings bears on its hooks.
//!
//! An agent writes there itself during a call, as when the user allows a command for good.

use std::path::Path;

use adlc_base::{limits, text};
use serde_json::Value;

/// A key that has one of these in its name can run hooks, or switch them off.
const SIGNS: [&str; 3] = ["hook", "plugin", "env"];

/// `old` and `new` are files that hold two versions of the one at `path`, where it exists.
pub fn have_same_hooks(path: &str, old: Option<&Path>, new: Option<&Path>) -> bool {
    let read = |file: Option<&Path>| {
        let Some(file) = file else {
            return Some(Vec::new());
        };
        let text = text::read(file, &limits::CONFIG_FILE).ok()??;
        let settings = match path.rsplit('.').next()? {
            "json" | "jsonc" => text::parse_jsonc(&text).ok()?,
            "toml" => toml_edit::de::from_str(&text).ok()?,
            _ => return None,
        };
        let mut found = Vec::new();
        collect("", &settings, &mut found);
        found.sort_by(|a, b| a.0.cmp(&b.0));
        Some(found)
    };
    !has_sign(path) && read(old).is_some_and(|old| read(new) == Some(old))
}

fn has_sign(name: &str) -> bool {
    SIGNS.iter().any(|sign| name.to_lowercase().contains(sign))
}

fn collect(place: &str, settings: &Value, found: &mut Vec<(String, Value)>) {
    for (key, value) in settings.as_object().into_iter().flatten() {
        let place = format!("{place}/{key}");
        if has_sign(key) {
            found.push((place, value.clone()));
        } else {
            collect(&place, value, found);
        }
    }
}
