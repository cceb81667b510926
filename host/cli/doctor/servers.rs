//! Checks that this machine has the program and the variables of each MCP server. None is started.

use std::collections::BTreeSet;

use adlc_adapter_api::Finding;
use adlc_base::{process, text};
use adlc_bundle::server::{PROJECT, ROOT};
use adlc_hooks::plugin::folders;
use adlc_install::State;
use adlc_install::kinds::server::{self, Wanted};

use super::report::{AgentReport, Check};

pub fn check(state: &State, agents: &BTreeSet<String>, report: &mut AgentReport) {
    let mut ready = Vec::new();
    for (name, wanted) in server::wanted(&state.manifest, &state.lock) {
        if wanted.agents.is_disjoint(agents) {
            continue;
        }
        let mut findings = Vec::new();
        if let Err(cause) = wanted.server.check() {
            findings.push(Finding::error(
                format!("no agent gets the server `{name}`: {cause}"),
                "correct it in adlc.toml",
            ));
        }
        for program in missing_programs(state, &wanted) {
            let message = format!("the server `{name}` runs `{program}`, which was not found");
            findings.push(Finding::error(
                message,
                "install it, or add its folder to PATH",
            ));
        }
        // The agent may be started with another environment than this shell's.
        for variable in wanted
            .server
            .variables()
            .into_iter()
            .filter(|variable| process::variable(variable).is_none())
        {
            let message = format!("the server `{name}` needs `{variable}`, which is not set here");
            findings.push(Finding::warning(message, "set it where your agent starts"));
        }
        if findings.is_empty() {
            ready.push(name);
        }
        for finding in findings {
            report.note(Check::Servers, finding);
        }
    }
    if !ready.is_empty() {
        report.pass(
            Check::Servers,
            format!(
                "these servers have their programs and variables: {}",
                text::list(ready)
            ),
        );
    }
}

fn missing_programs(state: &State, Wanted { server, source, .. }: &Wanted) -> Vec<String> {
    let project = &state.workspace.root;
    let kept = project.join(folders::kept(source.as_deref().unwrap_or_default()));
    let fill = |value: &str| {
        value
            .replace(ROOT, &kept.to_string_lossy())
            .replace(PROJECT, &project.to_string_lossy())
    };
    let folder = project.join(fill(server.cwd.as_deref().unwrap_or_default()));
    let launcher = server.needs_launcher().then(|| "adlc".into());
    // Only the agent knows what a variable in the command comes to.
    let own = server
        .command
        .as_deref()
        .filter(|command| !command.contains("${"))
        .map(fill);
    let mut programs: Vec<String> = launcher.into_iter().chain(own).collect();
    programs.retain(|program| {
        which::which_in(program, std::env::var_os("PATH"), &folder).is_err()
            && !kept.join("bin").join(program).is_file()
    });
    programs
}
