//! Qwen Code's reviewer, switch and trust.

use adlc_adapter_api::kit::Agent;
use adlc_adapter_api::{Checkup, Finding, Headless, HeadlessRequest, Result, Scope};

use crate::gemini_cli;

const WRITERS: &str =
    "--exclude-tools=edit,write_file,notebook_edit,run_shell_command,monitor,agent,enter_worktree";

pub fn extend(agent: Agent) -> Agent {
    agent
        .reviewer(&["QWEN_CODE"], read_only)
        .diagnosis(|checkup| {
            let switch = checkup.switched_off("/disableAllHooks", true);
            switch.into_iter().chain(distrust(checkup)).collect()
        })
}

/// Plan mode alone yields to a project's own permissions, which safe mode leaves unread.
fn read_only(request: &HeadlessRequest) -> Result<Headless> {
    let launch = request.piped_to("qwen", &["--safe-mode", "--approval-mode=plan", WRITERS]);
    Ok(gemini_cli::without_mentions(launch))
}

fn distrust(checkup: &Checkup) -> Option<Finding> {
    let is_trusted = gemini_cli::asks_for_trust(checkup) != Some(true)
        || gemini_cli::trust_rule(checkup) == Some(true);
    if checkup.scope == Scope::User || is_trusted {
        return None;
    }
    Some(Finding::warning(
        "this folder is not trusted, and Qwen Code runs its hooks only in one that is",
        "start `qwen` in the project's root and trust the folder",
    ))
}
