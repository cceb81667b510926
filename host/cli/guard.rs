//! `adlc guard`: asks the guard about one tool call.

use std::path::Path;

use adlc_adapter_api::ToolCall;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Verdict;
use crate::error::{Error, Result};
use crate::lifecycle::guard::{self, Decision};
use crate::lifecycle::session::Session;
use crate::lifecycle::{Project, ticket};
use crate::{limits, text, ui};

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

pub fn run(args: &Args) -> Result<Verdict> {
    let folder = std::env::current_dir()?;
    let question = text::read_argument(Path::new("-"), &limits::HOOK_PAYLOAD).and_then(|json| text::parse_json(&json));
    let Some(project) = Project::around(&folder) else { return Ok(report(args, None)) };
    let decision = Error::instead_of_panic(|| {
        let Question { tool, args: given, session } = question.map_err(|error| error.within("the call"))?;
        let session =
            Session::outside_hooks(project.clone(), args.session.as_ref().or(session.as_ref()).map(String::as_str));
        Ok(session.decide(&ToolCall::new(&tool, given), &folder, &session.standing(), None))
    });
    let decision = match decision {
        Err(cause) if ticket::is_enforcing(&project) => {
            Decision { denial: Some(guard::unresolved(&cause)), ..Decision::default() }
        }
        decision => decision?,
    };
    Ok(report(args, Some(decision)))
}

/// With no decision, there is no lifecycle here, and nothing to say.
fn report(args: &Args, decision: Option<Decision>) -> Verdict {
    let speaks = decision.is_some();
    let Decision { denial, warning, .. } = decision.unwrap_or_default();
    warning.iter().for_each(ui::warn);
    if args.json {
        ui::json(
            &json!({"decision": if denial.is_some() { "deny" } else { "allow" }, "reason": denial, "warning": warning}),
        );
    } else if speaks {
        ui::say(denial.as_deref().unwrap_or("Allowed: nothing stands against this call."));
    }
    Verdict::of_check(denial.is_none())
}
