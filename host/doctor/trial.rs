//! Runs each entry as the agent would, with a sample payload, and judges what comes back.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

use adlc_adapter_api::{Envelope, Event, HookCall, HookEntry, Reply, Sample, ToolCall};
use serde_json::{Value, json};

use super::chart::{Chart, Check};
use super::handlers::Prospects;
use super::{Patient, Scripts};
use crate::bundle::matcher;
use crate::error::{Error, Result};
use crate::hook::entry;
use crate::process::{End, Job};
use crate::{limits, text};

/// With no script to wait for, an entry answers in milliseconds.
const DRY_TIMEOUT: Duration = Duration::from_secs(20);

pub fn check(patient: Patient, entries: &[HookEntry], prospects: &Prospects, chart: &mut Chart) -> Result<()> {
    let mut tried = 0;
    for parts in entries.chunk_by(|a, b| a.event == b.event).filter(|parts| !prospects.broken.contains(&parts[0].event))
    {
        let event = parts[0].event;
        for call in samples(patient, event)? {
            let replies: Result<Vec<Reply>> = parts.iter().map(|entry| run(patient, entry, &call, &[])).collect();
            let is_whole = parts.len() == patient.table.map_or(1, |table| table.parts(&patient.agent.id, event));
            let verdict = replies.and_then(|replies| {
                let owes_text = is_whole
                    && prospects.with_text.contains(&event)
                    && patient.agent.event(event).is_some_and(|support| support.context);
                if owes_text && replies.iter().all(|reply| *reply == Reply::Nothing) {
                    return Err(Error::new("it gave none of its skills' text"));
                }
                Ok(())
            });
            if let Err(error) = verdict {
                let mend = error.hint.clone().unwrap_or_else(|| replay(&parts[0], &call));
                chart.fail(Check::Hooks, error.within(format_args!("the {event} entry")).hint(mend));
            }
        }
        tried += parts.len();
    }
    if tried > 0 && !chart.has_findings(Check::Hooks) {
        let scripts = if patient.scripts == Scripts::Run { "with their scripts" } else { "without their scripts" };
        chart.pass(Check::Hooks, format!("{} answered a sample well, {scripts}", text::count(tried, "command line")));
    }
    Ok(())
}

fn replay(entry: &HookEntry, call: &HookCall) -> String {
    format!("to see why, run `adlc {}` with this on stdin: {}", entry.arguments.join(" "), call.payload)
}

/// One call of the event, and for a tool event as many more as it takes to meet the matchers.
fn samples(patient: Patient, event: Event) -> Result<Vec<HookCall>> {
    let Patient { site, agent, .. } = patient;
    let bare = Sample::new(event, site.root.display().to_string());
    let make = |sample: &Sample| agent.sample_call(sample);
    if !event.has_tool() {
        return Ok(vec![make(&bare)?]);
    }
    let file = site.root.join("adlc-doctor-sample.txt").display().to_string();
    let mut unmet: Vec<_> = patient.rows().map(|row| &row.handler).filter(|handler| handler.event == event).collect();
    let mut calls = Vec::new();
    for (name, args) in [
        ("write", json!({"filePath": file, "content": "sample\n"})),
        ("edit", json!({"filePath": file, "oldString": "sample", "newString": "example"})),
        ("bash", json!({"command": "true"})),
        ("read", json!({"filePath": file})),
    ] {
        let call = make(&bare.clone().with_tool(ToolCall::new(name, args)))?;
        let occurrence = agent.read_event(&call)?.unwrap_or_default();
        let before = unmet.len();
        unmet.retain(|handler| !matcher::admits(handler, &occurrence).unwrap_or(false));
        if calls.is_empty() || unmet.len() < before {
            calls.push(call);
        }
    }
    Ok(calls)
}

/// Runs an entry that is known to be adlc's own. The reply has its kind, and not its text.
pub fn run(patient: Patient, entry: &HookEntry, call: &HookCall, variables: &[(&str, &OsStr)]) -> Result<Reply> {
    let (mode, timeout) = match patient.scripts {
        Scripts::Skip => ("dry", DRY_TIMEOUT),
        Scripts::Run => ("scripts", Duration::from_secs(entry.timeout_seconds)),
    };
    let mut command = command(patient, entry);
    command.envs(&call.env).envs(variables.iter().copied()).env(crate::dispatch::DOCTOR_VARIABLE, mode);
    let stdin = call.payload.to_string().into_bytes();
    let job = Job { command, stdin, timeout, stdout_limit: limits::HOOK_PAYLOAD.most, own_group: true, watch: &|_| {} };
    let output = job.run()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let status = match output.end {
        End::Exited(status) => status,
        End::TimedOut => return Err(Error::new(format!("it did not answer within {} seconds", timeout.as_secs()))),
        End::Flooded => return Err(limits::HOOK_PAYLOAD.exceeded()),
    };
    // The dispatcher lets the agent go on whatever fails, and only warns.
    let warnings: Vec<&str> = stderr.lines().filter_map(|line| line.strip_prefix("warning: ")).collect();
    if !warnings.is_empty() {
        return Err(Error::new(warnings.join("; ")));
    }
    let variant = patient.agent.read_event(call)?.and_then(|occurrence| occurrence.variant);
    for reply in [Reply::Nothing, Reply::Context(BLANK.into()), Reply::Deny(BLANK.into())] {
        let form = patient.agent.envelope_in(variant.as_deref(), entry.event, reply.clone())?;
        if status.code() == Some(form.status.into()) && fills_in(&form, &stdout) {
            return Ok(reply);
        }
    }
    let said: String = format!("{stdout}{stderr}").trim().chars().take(200).collect();
    Err(Error::new(format!("{} would not understand its answer ({status}): {said}", patient.agent.name)))
}

/// A generated plugin starts `adlc` itself, and so does doctor where there is no POSIX shell.
fn command(Patient { agent, .. }: Patient, entry: &HookEntry) -> Command {
    let is_generated = agent.generates_hook_files();
    let (program, arguments) = match which::which("sh") {
        Ok(shell) if !is_generated => (shell, vec!["-c".into(), entry.shell.clone()]),
        _ => (entry::find_adlc().unwrap_or_else(|| "adlc".into()), entry.arguments.clone()),
    };
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

/// Stands for a reply's text in an envelope, and is the same in any quoting.
const BLANK: &str = "ADLCBLANK";

/// Whether `stdout` is that of `form`, with some text in the blank.
fn fills_in(form: &Envelope, stdout: &str) -> bool {
    let is_json = |text: &str| serde_json::from_str::<Value>(text).is_ok();
    match (form.stdout.split_once(BLANK), form.stdout.rsplit_once(BLANK)) {
        (Some((opening, _)), Some((_, closing))) => {
            stdout.starts_with(opening) && stdout.ends_with(closing) && (is_json(stdout) || !is_json(&form.stdout))
        }
        _ => stdout == form.stdout,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_must_fill_in_the_form() {
        for (form, stdout, fits) in [
            ("", "", true),
            ("", "Welcome\n", false),
            (r#"{"a":"ADLCBLANK"}"#, r#"{"a":"x\ny"}"#, true),
            (r#"{"a":"ADLCBLANK"}"#, "Welcome\n{\"a\":\"x\"}", false),
            (r#"{"a":"ADLCBLANK"}"#, r#"{"a":"x"y"}"#, false),
            (r#"{"a":"ADLCBLANK","b":"ADLCBLANK"}"#, r#"{"a":"x","b":"x"}"#, true),
            ("NOTE\nADLCBLANK", "NOTE\n{ any", true),
        ] {
            assert_eq!(fills_in(&Envelope::print(form), stdout), fits, "{form} {stdout}");
        }
    }
}
