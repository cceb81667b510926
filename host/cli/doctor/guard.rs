//! Sends an agent's guard entry a write to a made-up rail, and one beside it.

use std::ffi::OsStr;

use adlc_adapter_api::{Event, Finding, HookEntry, Reply, Sample, ToolCall};
use adlc_base::{Error, Result, Workspace, err, files};
use adlc_lifecycle::ticket::{self, Active};
use adlc_lifecycle::{Config, config};
use serde_json::json;

use super::report::{AgentReport, Check};
use super::subject::AgentUnderTest;
use super::trial;

const RAIL: &str = "adlc-doctor-rail.txt";

pub fn check(
    subject: AgentUnderTest,
    entries: &[HookEntry],
    report: &mut AgentReport,
) -> Result<()> {
    let AgentUnderTest {
        workspace, agent, ..
    } = subject;
    let Some(entry) = entries
        .iter()
        .find(|entry| entry.event == Event::PreToolUse)
    else {
        return Ok(());
    };
    let project = Workspace::around(&workspace.root)
        .ok_or_else(|| Error::new("there is no .adlc here").hint("run `adlc init`"))?;
    let options = Config::load(&project)?;
    if options.guard.is_none() && agent.event(Event::PostToolUse).is_some() {
        let fix = format!(
            "put `\"guard\": \"outcome\"` in {} and run `adlc sync`, or `\"strict\"` to keep this",
            config::FILE
        );
        let fault =
            "the guard is strict: it denies what it cannot tell beforehand, and undoes nothing";
        report.note(Check::Guard, Finding::warning(fault, fix));
    }
    if options.advisory_hooks {
        let fix = format!(
            "unset {}, and take `advisoryHooks` out of {}",
            config::ADVISORY_VARIABLE,
            config::FILE
        );
        report.note(
            Check::Guard,
            Finding::warning("rails are advisory, so the guard only warns", fix),
        );
    }
    Active::find(&project).ticket?;

    // The pointer must agree with the made-up ticket, which therefore borrows its id.
    let id = ticket::active_id(&project)?.unwrap_or_else(|| "doctor".into());
    let scratch = tempfile::tempdir()?;
    let store = scratch.path().join("tickets.json");
    files::replace(
        &store,
        json!({"tickets": [{"id": id, "title": "A sample", "rails": [RAIL]}]}).to_string(),
    )?;
    let enforcing: [(&str, &OsStr); 4] = [
        ("ADLC_TICKET_STORE", store.as_ref()),
        ("ADLC_TICKET", id.as_ref()),
        (ticket::ENFORCEMENT_VARIABLE, "1".as_ref()),
        (config::ADVISORY_VARIABLE, "0".as_ref()),
    ];
    for (file, is_frozen, fault) in [
        (RAIL, true, "allowed a write to a rail"),
        (
            "adlc-doctor-sample.txt",
            false,
            "denied a write beside a rail",
        ),
    ] {
        let write = ToolCall::new(
            "write",
            json!({"filePath": project.root.join(file), "content": "sample\n"}),
        );
        let sample =
            Sample::new(Event::PreToolUse, workspace.root.display().to_string()).with_tool(write);
        let call = agent.sample_call(&sample)?;
        if agent
            .read_event(&call)
            .ok()
            .flatten()
            .is_none_or(|input| input.tool.is_none())
        {
            let fix = "ask the adapter's makers for a `sampler`";
            report.note(
                Check::Guard,
                Finding::warning(
                    "the guard was not tried: the adapter makes no sample that it can read",
                    fix,
                ),
            );
            return Ok(());
        }
        let subject = AgentUnderTest {
            scripts: super::subject::Scripts::Skip,
            ..subject
        };
        if matches!(
            trial::run(subject, entry, &call, &enforcing)?,
            Reply::Deny(_)
        ) != is_frozen
        {
            return Err(err!("the guard entry {fault}")
                .hint("run `adlc init`, or tell the adapter's makers"));
        }
    }
    report.pass(
        Check::Guard,
        "adlc denied a sample write to a rail, and allowed one beside it",
    );
    Ok(())
}
