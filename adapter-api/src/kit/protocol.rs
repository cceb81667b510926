//! Payloads and envelopes that several agents have in common.

use serde_json::json;

use crate::{Envelope, Event, EventSupport, HookCall, Reply};

/// Whether this start resumes an earlier session. Where the agent restores that session's context
/// with its history, the call must be skipped, or the model gets the context twice.
pub fn resumes_session(call: &HookCall) -> bool {
    call.event == Event::SessionStart && call.text("source") == Some("resume")
}

/// Claude Code's envelope: context and a tool's denial go in `hookSpecificOutput`, which must name
/// the event, and any other refusal is a `block` decision.
pub fn hook_specific_output(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Nothing => Envelope::silent(),
        Reply::Context(text) => Envelope::print(json!({
            "hookSpecificOutput": {"hookEventName": support.native, "additionalContext": text}
        })),
        Reply::Deny(reason) if support.event == Event::PreToolUse => Envelope::print(json!({
            "hookSpecificOutput": {
                "hookEventName": support.native,
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }
        })),
        Reply::Deny(reason) => Envelope::print(json!({"decision": "block", "reason": reason})),
    }
}

/// Does as [`hook_specific_output`], but a tool call is refused by a `deny` decision.
pub fn deny_decision(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Deny(reason) if support.event == Event::PreToolUse => {
            Envelope::print(json!({"decision": "deny", "reason": reason}))
        }
        _ => hook_specific_output(support, reply),
    }
}

/// Does as [`hook_specific_output`], but everything is refused by a `block` decision.
pub fn block_decision(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Deny(reason) => Envelope::print(json!({"decision": "block", "reason": reason})),
        _ => hook_specific_output(support, reply),
    }
}

/// Does as [`hook_specific_output`], but everything is refused by exit status 2, with the reason on
/// standard error.
pub fn refusal_by_status(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Deny(_) => plain_text(support, reply),
        _ => hook_specific_output(support, reply),
    }
}

/// Context is a top-level `additionalContext`, and everything is refused by a `block` decision.
pub fn top_level_context(support: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Context(text) => Envelope::print(json!({"additionalContext": text})),
        _ => block_decision(support, reply),
    }
}

/// Context is plain standard output, and a refusal is exit status 2 with the reason on standard
/// error.
pub fn plain_text(_: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Nothing => Envelope::silent(),
        Reply::Context(text) => Envelope::print(text),
        Reply::Deny(reason) => Envelope::fail(2, reason),
    }
}
