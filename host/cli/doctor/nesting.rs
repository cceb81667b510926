//! Whether an agent that starts in a project inside another runs the hooks of both.

use adlc_adapter_api::{Finding, Nesting};
use adlc_hooks::nested;

use super::report::{AgentReport, Check};
use super::subject::AgentUnderTest;

pub fn check(subject: AgentUnderTest, report: &mut AgentReport) {
    let AgentUnderTest {
        workspace,
        agent,
        table,
        ..
    } = subject;
    let around = nested::around(workspace, agent);
    let Some(outer) = around.last().map(|found| found.root.display()) else {
        return;
    };
    match agent.nesting() {
        Nesting::Outer if table.is_some_and(|table| table.serves(&agent.id)) => {
            let message = format!(
                "{} loads only the hooks of {outer}, so this project's do not run",
                agent.name
            );
            report.note(
                Check::Config,
                Finding::error(
                    message,
                    format!("add the source in {outer} instead, or take this agent off it"),
                ),
            );
        }
        Nesting::Unknown => report.leave_unchecked(
            Check::Config,
            format!("whether it runs both these hooks and those of {outer}, each once"),
        ),
        _ => {}
    }
}
