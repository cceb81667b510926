//! `adlc hook`: what an agent's hook entries run. It answers in that agent's protocol.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use adlc_adapter_api::{Envelope, Event, Scope};
use serde_json::{Map, Value};

use crate::error::Result;
use crate::hook::Call;
use crate::registry::search::Named;
use crate::{limits, platform, registry, text, ui};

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

impl Args {
    /// Reads exactly the command lines that adlc writes into entries. Any other is for clap.
    pub fn from_entry(arguments: impl Iterator<Item = OsString>) -> Option<Self> {
        let words: Vec<String> = arguments.map(|word| word.into_string().ok()).collect::<Option<_>>()?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let ["hook", agent, event, flags @ ..] = &words[..] else { return None };
        let (global, part) = match flags {
            [] => (false, "1"),
            ["--global"] => (true, "1"),
            ["--part", part] => (false, *part),
            ["--global", "--part", part] => (true, *part),
            _ => return None,
        };
        let agent = Some(*agent).filter(|agent| !agent.starts_with('-'))?.to_owned();
        Some(Self { agent, event: event.parse().ok()?, global, part: part.parse().ok()? })
    }
}

/// Whatever keeps the handlers from running is a warning: on some agents, any other exit status
/// than 0 would block every prompt and tool.
pub fn run(args: &Args, libraries: &Named) -> Result<ExitCode> {
    platform::exit_on_crash_with(0);
    let envelope = answer(args, libraries).unwrap_or_else(|error| {
        ui::warn(format_args!(
            "adlc ran no {} hooks: {error}{}",
            args.event,
            error.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default()
        ));
        Envelope::silent()
    });
    ui::answer(&envelope.stdout, &envelope.stderr);
    Ok(ExitCode::from(envelope.status))
}

fn answer(args: &Args, libraries: &Named) -> Result<Envelope> {
    let payload = read_payload().map_err(|error| error.within("the payload"))?;
    let agent = registry::load_one(&args.agent, libraries)?;
    let scope = if args.global { Scope::User } else { Scope::Project };
    Call { agent: &agent, event: args.event, scope, part: args.part.get() }.dispatch(Value::Object(payload))
}

fn read_payload() -> Result<Map<String, Value>> {
    let stdin = io::stdin().lock();
    let bytes = if stdin.is_terminal() { Vec::new() } else { text::read_limited(stdin, 4096, &limits::HOOK_PAYLOAD)? };
    let json = text::decode(&bytes)?;
    if json.trim().is_empty() { Ok(Map::new()) } else { text::parse_json(&json) }
}
