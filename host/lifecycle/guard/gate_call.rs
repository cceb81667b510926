//! The limits on the `adlc_gate` tool while rails are enforced.

use serde_json::{Map, Value};

use super::rails::{Rails, Reach};
use crate::lifecycle::{Project, ledger};

/// These change nothing, whatever is frozen.
const HARMLESS: [&str; 6] = ["spec-lint", "parallax", "coldstart", "merge-forecast", "model-router", "flail-detector"];
/// These write only where an argument says, or to a place of their own.
const BOUNDED: [&str; 12] = [
    "lesson-lint",
    "ticket-prune",
    "rails-guard-ci",
    "preflight",
    "premortem",
    "rails-guard",
    "build-gate",
    "gate-manifest",
    "lesson-foundry",
    "rejection-mining",
    "skill-rot",
    "model-ratchet",
];
const WRITING_FLAGS: [&str; 5] = ["--write", "--record", "--append", "--apply", "--fix"];

/// `None` if the arguments are not a list of texts.
fn parts(call: &Map<String, Value>) -> Option<(&str, Vec<&str>)> {
    let arguments = match call.get("args") {
        None | Some(Value::Null) => Vec::new(),
        Some(list) => list.as_array()?.iter().map(Value::as_str).collect::<Option<_>>()?,
    };
    Some((call.get("gate")?.as_str()?.trim(), arguments))
}

pub fn needs_no_rails(call: &Map<String, Value>) -> bool {
    parts(call).is_some_and(|(gate, arguments)| HARMLESS.contains(&gate) && arguments.is_empty())
}

pub fn check(call: &Map<String, Value>, rails: &Rails, project: &Project) -> Result<(), String> {
    let refuse =
        |why: &str| Err(rails.unverifiable(why, "Run it as an `adlc` command in the shell, or ask the user to."));
    let Some((gate, arguments)) = parts(call) else {
        return Err(rails.unverifiable("this call is malformed", "Give `gate` as text, and `args` as a list of texts."));
    };
    if !HARMLESS.contains(&gate) && !BOUNDED.contains(&gate) {
        return refuse(&format!("`{gate}` is not among the gates whose writes are known beforehand"));
    }
    let mut paths = Vec::new();
    for argument in arguments.iter().map(|argument| argument.trim()) {
        let (flag, value) = match argument.starts_with('-') {
            true => argument.split_once('=').unwrap_or((argument, "")),
            false => ("", argument),
        };
        if WRITING_FLAGS.contains(&flag) || flag.ends_with("cmd") {
            return refuse(&format!("`{flag}` lets the gate write or run a command"));
        }
        paths.extend(value.split(',').map(str::trim).chain([value]).filter(|path| !path.is_empty()));
    }
    let has = |word: &str| arguments.iter().any(|argument| argument.starts_with(word));
    let reads_ledger = arguments.first().is_some_and(|verb| ["verify", "show", "attest"].contains(verb));
    if has("--record-verdict")
        || ["coldstart", "build-gate"].contains(&gate)
        || gate == "gate-manifest" && !reads_ledger
    {
        [ledger::FILE, ledger::SEGMENTS]
            .iter()
            .try_for_each(|file| rails.check(&project.root.join(file), Reach::Inside))?;
    }
    if gate == "preflight" {
        paths.push(".adlc/tmp/preflight-test");
        paths.extend(has("--worktrees").then_some(".worktrees/preflight-test"));
    }
    paths.iter().try_for_each(|path| rails.check(&project.root.join(path), Reach::Tree))
}
