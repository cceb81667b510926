//! `adlc hook`: what an agent's hook entries run. It answers in that agent's protocol.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use adlc_adapter_api::{Envelope, Event, Reply, Scope};
use adlc_agents::{AdapterArgs, registry};
use adlc_base::{Error, Result, limits, platform, text};
use adlc_gates::model;
use adlc_guard::Denial;
use adlc_hooks::dispatch::{self, Call};
use adlc_lifecycle::{Access, AccessOf, Line};
use serde_json::{Map, Value};

use super::builtin;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// The calling agent
    agent: String,
    /// The event; its payload is read from standard input
    event: Event,
    /// Run the user's handlers instead of the project's
    #[arg(short, long)]
    global: bool,
    /// Which entry this is, where an agent's cap on context takes several
    #[arg(long, default_value = "1", value_name = "N")]
    part: NonZeroUsize,
}

/// The exit status that most agents take for a refusal, for when the adapter cannot be asked.
const REFUSAL: u8 = 2;

impl Args {
    /// Reads exactly the command lines that adlc writes into entries. Any other is for clap.
    pub fn from_entry(arguments: impl Iterator<Item = OsString>) -> Option<Self> {
        let words: Vec<String> = arguments
            .map(|word| word.into_string().ok())
            .collect::<Option<_>>()?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let ["hook", agent, event, flags @ ..] = &words[..] else {
            return None;
        };
        let (global, part) = match flags {
            [] => (false, "1"),
            ["--global"] => (true, "1"),
            ["--part", part] => (false, *part),
            ["--global", "--part", part] => (true, *part),
            _ => return None,
        };
        let agent = Some(*agent)
            .filter(|agent| !agent.starts_with('-'))?
            .to_owned();
        Some(Self {
            agent,
            event: event.parse().ok()?,
            global,
            part: part.parse().ok()?,
        })
    }
}

/// Runs `hook AGENT own KEY`, the line of a plugin's hook that has an entry of its own. Any other line gives `None`.
pub fn run_own(arguments: impl Iterator<Item = OsString>) -> Option<ExitCode> {
    let words: Vec<OsString> = arguments.collect();
    let words: Vec<&str> = words
        .iter()
        .map(|word| word.to_str())
        .collect::<Option<_>>()?;
    let (agent, key, scope) = match words[..] {
        ["hook", agent, "own", key] => (agent, key, Scope::Project),
        ["hook", agent, "own", key, "--global"] => (agent, key, Scope::User),
        _ => return None,
    };
    if adlc_base::process::is_on(model::REVIEWER_VARIABLE) {
        return Some(ExitCode::SUCCESS);
    }
    let status = registry::load_one(agent, &AdapterArgs::default()).and_then(|agent| {
        Call {
            agent: &agent,
            event: Event::Stop,
            scope,
            part: 1,
        }
        .run_own(key)
    });
    Some(status.map_or_else(
        |error| {
            ui::warn(format_args!(
                "adlc did not run a plugin's hook: {}",
                error.in_full()
            ));
            ExitCode::SUCCESS
        },
        ExitCode::from,
    ))
}

/// Whether a line that does not parse may be an entry that a later release has written.
pub fn is_later_entry(words: &[OsString]) -> bool {
    words.len() > 3 && words[1] == "hook" && !io::stdin().is_terminal()
}

pub fn access(_: &Line) -> Access {
    Access::Runs
}

/// Whatever keeps the handlers from running is a warning: on some agents, any other exit status
/// than 0 would block every prompt and tool. Only a tool call under enforced rails is denied for it.
pub fn run(args: &Args, libraries: &AdapterArgs, access_of: AccessOf) -> Result<ExitCode> {
    let fails_closed = |folder: &Path| {
        args.event == Event::PreToolUse && builtin::fails_closed(&args.agent, folder)
    };
    let is_projects = !args.global && args.part.get() == 1;
    let payload = read_payload().map_err(|error| error.within("the payload"));
    if adlc_base::process::is_on(model::REVIEWER_VARIABLE) {
        return Ok(ExitCode::SUCCESS);
    }
    // Only a library's crash is caught, so a built-in adapter's calls are spared the look.
    let is_critical = (registry::file_for_hook(&args.agent)
        .is_some_and(|file| !adlc_agents::search::is_data(&file))
        || !libraries.files.is_empty())
        && is_projects
        && fails_closed(Path::new("."));
    platform::exit_on_crash_with(if is_critical { REFUSAL.into() } else { 0 });
    let agent = registry::load_one(&args.agent, libraries);
    let scope = if args.global {
        Scope::User
    } else {
        Scope::Project
    };
    let call = agent.as_ref().map(|agent| Call {
        agent,
        event: args.event,
        scope,
        part: args.part.get(),
    });

    let answer = Error::instead_of_panic(|| {
        call.map_err(Error::clone)?
            .dispatch(Value::Object(payload?), &|call, start, found, input| {
                builtin::hook(call, start, found, input, access_of)
            })
    });
    let envelope = answer.unwrap_or_else(|error| {
        let folder = call
            .ok()
            .and_then(Call::project_folder)
            .unwrap_or_else(|| ".".into());
        if !call.map_or(is_projects, Call::runs_builtin) || !fails_closed(&folder) {
            dispatch::warn_of_failure(args.event, &error);
            return Envelope::silent();
        }
        let reason = Denial::Unresolved(if error.hint.is_some() {
            error
        } else {
            error.hint("run `adlc doctor`")
        })
        .to_string();
        let own = call.ok().and_then(|call| {
            call.agent
                .envelope(args.event, Reply::Deny(reason.clone()))
                .ok()
        });
        own.unwrap_or_else(|| Envelope::fail(REFUSAL, &reason))
    });
    ui::answer(&envelope.stdout, &envelope.stderr);
    Ok(ExitCode::from(envelope.status))
}

fn read_payload() -> Result<Map<String, Value>> {
    let stdin = io::stdin().lock();
    let bytes = if stdin.is_terminal() {
        Vec::new()
    } else {
        text::read_limited(stdin, 4096, &limits::HOOK_PAYLOAD)?
    };
    let json = text::decode(&bytes)?;
    if json.trim().is_empty() {
        Ok(Map::new())
    } else {
        text::parse_json(&json)
    }
}
