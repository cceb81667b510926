//! Reads what a plugin's hook has answered. The dialects' fields do not clash, so all are looked for.

use adlc_adapter_api::{Event, Reply};
use adlc_base::text;
use adlc_bundle::{Dialect, Handler};
use serde_json::Value;

use crate::script::{self, Outcome};

/// What one handler has to say.
pub struct Answer {
    pub reply: Reply,
    /// The input with which the tool is to run instead.
    pub input: Option<Value>,
    /// Text for the user.
    pub notice: Option<String>,
    /// The hook's own output, where it asks for the user's approval and its own agent can get that.
    pub question: Option<String>,
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Self {
            reply,
            input: None,
            notice: None,
            question: None,
        }
    }
}

/// `args` are the tool's, as the hook was shown them.
pub fn read(outcome: Outcome, handler: &Handler, args: &Value) -> Answer {
    let event = handler.event;
    let stdout = match outcome {
        Outcome::Refused(reason) => return refusal(event, reason).into(),
        Outcome::Flooded(notice) => return Reply::Context(notice).into(),
        Outcome::Printed(stdout) => stdout,
    };
    let Ok(json @ Value::Object(_)) = text::parse_json(&stdout) else {
        let takes_plain_text = matches!(event, Event::SessionStart | Event::UserPromptSubmit)
            && !matches!(
                handler.manner.dialect,
                Dialect::Cursor | Dialect::Copilot | Dialect::Gemini
            );
        return if takes_plain_text && !stdout.is_empty() {
            Reply::Context(stdout)
        } else {
            Reply::Nothing
        }
        .into();
    };
    let find = |keys: &[&str]| {
        keys.iter().find_map(|key| {
            json["hookSpecificOutput"]
                .get(key)
                .or(json.get(key))
                .filter(|value| !value.is_null() && *value != "")
        })
    };
    let text = |keys: &[&str]| Some(find(keys)?.as_str()?.to_owned());

    let reason = text(&[
        "permissionDecisionReason",
        "reason",
        "stopReason",
        "agent_message",
        "agentMessage",
        "user_message",
        "userMessage",
    ]);
    let reason = reason.unwrap_or_else(|| script::bare_refusal(&handler.skill));
    let decision = text(&["permissionDecision", "decision", "permission"]);
    let reply = match (decision.as_deref(), text(&["followup_message"])) {
        (Some("deny" | "block"), _) => refusal(event, reason),
        (Some("ask"), _) => refusal(
            event,
            format!("A hook wants the user to approve this first, so ask them: {reason}"),
        ),
        (_, Some(message)) if event == Event::Stop => Reply::Deny(message),
        // On a stop, `continue: false` asks for just what is about to happen.
        _ if json["continue"] == false && event != Event::Stop => refusal(event, reason),
        _ => text(&["additionalContext", "additional_context"])
            .map_or(Reply::Nothing, Reply::Context),
    };
    // Gemini CLI's answer has only the arguments that change.
    let merged = || {
        let mut whole = args.as_object()?.clone();
        whole.extend(
            json["hookSpecificOutput"]["tool_input"]
                .as_object()?
                .clone(),
        );
        Some(whole.into())
    };
    let input = find(&["updatedInput", "updated_input", "modifiedArgs"])
        .cloned()
        .or_else(merged);
    let input = input
        .filter(|input: &Value| event == Event::PreToolUse && input.is_object() && input != args);
    let asks = decision.as_deref() == Some("ask")
        && event == Event::PreToolUse
        && input.is_none()
        && handler.manner.event_name.is_none();
    Answer {
        reply,
        input,
        notice: text(&["systemMessage"]),
        question: asks.then_some(stdout),
    }
}

/// After a tool there is nothing left to refuse, and the reason is for the model.
pub fn refusal(event: Event, reason: String) -> Reply {
    if event == Event::PostToolUse {
        Reply::Context(reason)
    } else {
        Reply::Deny(reason)
    }
}
