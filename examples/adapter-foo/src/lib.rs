//! A vendor's adapter for Foo, an imaginary agent whose hooks are like no built-in's.
//!
//! Foo reads `.foo/hooks.conf`, in which each line is `on EVENT within SECONDS run COMMAND`. It sends
//! `{"say": ...}` or `{"action": {"verb": ..., "with": ...}}` to a hook, shows its model what follows
//! a line `NOTE`, and takes exit status 3 for a refusal.

use adlc_adapter_api::kit::{Agent, Commands, Editor, Hazard, Hooks};
use adlc_adapter_api::serde_json::{Value, json};
use adlc_adapter_api::{
    Envelope, Error, Event, EventSupport, HookCall, HookEntry, HookEvent, MergeRequest, Merged,
    Place, Reply, Result, Sample, Teardown, TeardownRequest, ToolCall, Topic, export_adapter,
};

export_adapter!(
    Agent::new("foo", "Foo")
        .version(env!("CARGO_PKG_VERSION"))
        .home(["$FOO_HOME", "~/.foo"])
        .skills(".foo/skills", "skills")
        .commands(
            Commands::toml(Place::new(".foo/macros", "macros"))
                .call(":{name}")
                .hazards(&[Hazard::BangBrace])
        )
        .hooks(
            Hooks::new(Place::new(".foo/hooks.conf", "hooks.conf"), Lines)
                .on(Event::SessionStart.named("wake").with_context())
                .on(Event::UserPromptSubmit
                    .named("hear")
                    .with_context()
                    .blocking())
                .on(Event::PreToolUse.named("act").blocking())
                .tools(&[("scribble", "write"), ("spawn", "bash")])
                .reader(read)
                .sampler(sample)
                .replier(reply),
        )
        .note(Topic::Hooks.note("Restart Foo: it reads hooks.conf only when it starts."))
);

fn read(call: &HookCall) -> Option<HookEvent> {
    let mut occurrence = HookEvent::default();
    occurrence.prompt = call.text("say").map(String::from);
    let action = &call.payload["action"];
    occurrence.tool = action["verb"]
        .as_str()
        .map(|verb| ToolCall::new(verb, action["with"].clone()));
    Some(occurrence)
}

fn sample(sample: Sample) -> Value {
    json!({"action": sample.tool.map(|tool| json!({"verb": tool.native, "with": tool.args}))})
}

fn reply(_: &EventSupport, reply: &Reply) -> Envelope {
    match reply {
        Reply::Context(text) => Envelope::print(format!("NOTE\n{text}")),
        Reply::Deny(reason) => Envelope::fail(3, reason),
        _ => Envelope::silent(),
    }
}

/// Edits `hooks.conf` a line at a time, so that the user's lines keep their bytes.
struct Lines;

fn is_ours(line: &str) -> bool {
    line.starts_with("on ") && line.contains("exec adlc hook ")
}

impl Editor for Lines {
    fn merge(&self, request: &MergeRequest, events: &[EventSupport]) -> Result<Merged> {
        let is_wanted = |line: &str| request.entries.iter().any(|entry| entry.is_run_by(line));
        let mut text = without(&request.text, |line| is_ours(line) && !is_wanted(line));
        for entry in &request.entries {
            if !text.lines().any(|line| entry.is_run_by(line)) {
                let line = line_for(entry, events)?;
                // A file that ends without a line break still does afterwards.
                text += &if text.is_empty() || text.ends_with('\n') {
                    format!("{line}\n")
                } else {
                    format!("\n{line}")
                };
            }
        }
        Ok(Merged::new(text))
    }

    fn teardown(&self, TeardownRequest { text, .. }: &TeardownRequest) -> Result<Teardown> {
        let rest = without(text, is_ours);
        Ok(if rest.is_empty() {
            Teardown::delete()
        } else {
            Teardown::keep(rest)
        })
    }
}

fn line_for(entry: &HookEntry, events: &[EventSupport]) -> Result<String> {
    let support = events.iter().find(|support| support.event == entry.event);
    let native = &support
        .ok_or_else(|| Error::new("Foo has no such event"))?
        .native;
    Ok(format!(
        "on {native} within {} run {}",
        entry.timeout_seconds, entry.shell
    ))
}

fn without(text: &str, goes: impl Fn(&str) -> bool) -> String {
    text.split('\n')
        .filter(|line| !goes(line))
        .collect::<Vec<_>>()
        .join("\n")
}
