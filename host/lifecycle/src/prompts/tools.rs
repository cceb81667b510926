//! How the lifecycle's two tools are described to a model.

use adlc_adapter_api::ToolDefinition;
use serde_json::json;

pub const GATE: &str = "gate";
pub const PROSECUTE: &str = "prosecute";

pub fn definitions() -> Vec<ToolDefinition> {
    let gate = json!({
        "gate": {"type": "string", "description": "Such as next, freeze, check, coldstart or spec-lint. An empty name lists them all"},
        "args": {"type": "array", "items": {"type": "string"}, "description": "Its arguments, a word each. `--help` lists them"},
    });
    let prosecute = json!({"base": {"type": "string", "description": "The ref to compare with. Empty means the main branch"}});
    vec![
        ToolDefinition::new(
            GATE,
            "Runs one gate of the adlc lifecycle, and returns its report and exit code: 0 passed, 2 failed, and 1 could \
             not run, which is never a pass. Gates that need a model get one without a key.",
            json!({"type": "object", "properties": gate, "required": ["gate"]}),
        ),
        ToolDefinition::new(
            PROSECUTE,
            "Has independent, read-only reviewers attack the commits of this branch until they find nothing new. Returns \
             SHIP or NO-SHIP with each finding, and records that. It takes minutes.",
            json!({"type": "object", "properties": prosecute}),
        ),
    ]
}
