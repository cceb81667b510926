//! The names that Claude Code's plugins use, and that their hooks and prompts expect.

use adlc_adapter_api::Event;

pub const ROOT_VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";
pub const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

pub(crate) const EVENTS: [(&str, Event); 6] = [
    ("SessionStart", Event::SessionStart),
    ("UserPromptSubmit", Event::UserPromptSubmit),
    ("PreToolUse", Event::PreToolUse),
    ("PostToolUse", Event::PostToolUse),
    ("SessionEnd", Event::SessionEnd),
    ("Stop", Event::Stop),
];

pub fn event_name(event: Event) -> &'static str {
    EVENTS
        .iter()
        .find(|(_, own)| *own == event)
        .map_or(event.as_str(), |(name, _)| name)
}

/// Pairs of the format's name for a tool and the canonical one. The first of a kind is the usual.
pub(crate) const TOOLS: [(&str, &str); 15] = [
    ("Read", "read"),
    ("Write", "write"),
    ("Edit", "edit"),
    ("MultiEdit", "edit"),
    ("NotebookEdit", "edit"),
    ("Bash", "bash"),
    ("Grep", "grep"),
    ("Glob", "glob"),
    ("LS", "list"),
    ("WebFetch", "webfetch"),
    ("WebSearch", "websearch"),
    ("Skill", "skill"),
    ("TodoWrite", "todowrite"),
    ("Agent", "task"),
    ("Task", "task"),
];

pub fn tool_name(canonical: &str) -> Option<&'static str> {
    TOOLS
        .iter()
        .find(|(_, own)| *own == canonical)
        .map(|(name, _)| *name)
}
