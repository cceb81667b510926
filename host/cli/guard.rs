//! `adlc guard`: asks the guard about one tool call.

use std::path::Path;

use adlc_adapter_api::ToolCall;
use adlc_base::{Error, Result, Workspace, limits, text};
use adlc_guard::{Caller, Decision, Denial};
use adlc_lifecycle::{Access, AccessOf, Line, ticket};
use serde::Deserialize;
use serde_json::{Value, json};

use super::builtin;
use super::verdict::Verdict;
use crate::ui;

#[derive(clap::Args, Default)]
pub struct Args {
    /// Judge the call as one of this session; it is not counted
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Deserialize)]
#[serde(expecting = r#"an object such as {"tool": "write", "args": {"filePath": "a.txt"}}"#)]
struct Question {
    tool: String,
    #[serde(default)]
    args: Value,
    #[serde(alias = "sessionID", alias = "session_id")]
    session: Option<String>,
}

pub fn access(_: &Line) -> Access {
    Access::Checks
}

pub fn run(args: &Args, access_of: AccessOf) -> Result<Verdict> {
    let folder = std::env::current_dir()?;
    let question = text::read_argument(Path::new("-"), &limits::HOOK_PAYLOAD)
        .and_then(|json| text::parse_json(&json));
    let Some(project) = Workspace::around(&folder) else {
        return Ok(report(args, None));
    };
    let decision = Error::instead_of_panic(|| {
        let Question {
            tool,
            args: given,
            session,
        } = question.map_err(|error| error.within("the call"))?;
        let session = builtin::outside_hooks(
            project.clone(),
            args.session.as_deref().or(session.as_deref()),
            access_of,
        );
        Ok(session.decide(
            &ToolCall::new(&tool, given),
            &folder,
            &session.status(),
            Caller::default(),
        ))
    });
    let decision = match decision {
        Err(cause) if ticket::is_enforcing(&project) => Decision::deny(Denial::Unresolved(cause)),
        decision => decision?,
    };
    Ok(report(args, Some(decision)))
}

/// With no decision, there is no lifecycle here, and nothing to say.
fn report(args: &Args, decision: Option<Decision>) -> Verdict {
    let speaks = decision.is_some();
    let decision = decision.unwrap_or_default();
    let warning = decision.warning();
    let denial = decision.denial.map(|denial| denial.to_string());
    warning.iter().for_each(ui::warn);
    if args.json {
        ui::json(
            &json!({"decision": if denial.is_some() { "deny" } else { "allow" }, "reason": denial, "warning": warning}),
        );
    } else if speaks {
        ui::say(
            denial
                .as_deref()
                .unwrap_or("Allowed: nothing stands against this call."),
        );
    }
    Verdict::of_check(denial.is_none())
}
