//! Checks that the agent is told of `adlc mcp`, and that it answers.

use std::process::Command;
use std::time::Duration;

use adlc_base::process::Job;
use adlc_base::{Error, Result, err, limits, text};
use adlc_lifecycle::prompts::tools;
use serde_json::json;

use super::report::{AgentReport, Check, sync};
use super::subject::AgentUnderTest;

pub fn check(
    AgentUnderTest {
        workspace, agent, ..
    }: AgentUnderTest,
    report: &mut AgentReport,
) -> Result<()> {
    let Some(path) = agent
        .mcp
        .as_ref()
        .and_then(|mcp| workspace.locate(&mcp.file, agent))
    else {
        return Ok(());
    };
    let shown = workspace.show(&path);
    let text = text::read(&path, &limits::CONFIG_FILE)
        .map_err(|error| error.within(&shown))?
        .unwrap_or_default();
    let wanted = agent.register_server(&shown, &text, true)?;
    if wanted.text != Some(text) {
        return Err(err!("{shown} lacks the MCP server `adlc`").hint(sync(workspace)));
    }
    if let Some(warning) = wanted.warnings.first() {
        return Err(
            err!("{shown}: {warning}").hint(format!("delete that entry and {}", sync(workspace)))
        );
    }

    // Unlike a hook's entry, this one looks nowhere but on PATH.
    let program = which::which("adlc").map_err(|_| {
        Error::new("`adlc` is not on PATH, so its MCP server will not start")
            .hint("add its folder to PATH")
    })?;
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "adlc-doctor", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    let mut command = Command::new(program);
    command.arg("mcp");
    let stdin = messages
        .map(|message| format!("{message}\n"))
        .concat()
        .into();
    let job = Job {
        stdin,
        ..Job::new(command, Duration::from_secs(20), limits::SCRIPT_OUTPUT.most)
    };
    let answer = String::from_utf8_lossy(&job.run()?.stdout).into_owned();
    if !tools::definitions()
        .iter()
        .all(|tool| answer.contains(&format!(r#""name":"{}""#, tool.name)))
    {
        return Err(
            Error::new("`adlc mcp` does not list its tools").hint("run it by hand to see why")
        );
    }
    report.pass(
        Check::Mcp,
        format!("{shown} names `adlc mcp`, which lists its tools"),
    );
    Ok(())
}
