//! The command line: one module for each command.

mod adapters;
mod add;
mod agents;
mod diff;
mod doctor;
mod gate_manifest;
mod guard;
mod handoff;
mod help;
mod hook;
mod init;
mod lint;
mod list;
mod mcp;
mod names;
mod new;
mod offer;
mod options;
mod reference;
mod remove;
mod report;
mod run;
mod scaffold;
mod status;
mod sync;
mod ticket;
mod update;
mod upgrade;
mod user_guard;
mod write;

use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use clap::{FromArgMatches, Parser, Subcommand};

use crate::error::{Error, Result};
use crate::lifecycle::{gates, tools};
use crate::registry::search::Named;
use crate::ui::Volume;
use crate::{process, text, ui};

/// Installs skills, slash commands and hooks into coding agents, and runs a lifecycle inside them
#[derive(Parser)]
#[command(name = "adlc", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    libraries: Named,
    /// Print only warnings, errors and JSON
    #[arg(short, long, global = true, display_order = 900, conflicts_with = "verbose")]
    quiet: bool,
    /// Also print each program that is run and each file that is written
    #[arg(short, long, global = true, display_order = 900)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Install a source's skills, with their commands and hooks
    #[command(alias = "install")]
    Add(add::Args),
    /// Make the project match adlc.toml and adlc.lock
    Sync(sync::Args),
    /// Move sources to the newest commit of their refs
    Update(update::Args),
    /// Show the sources and skills that are here, and what they cost
    #[command(alias = "ls")]
    List(list::Args),
    /// Regenerate commands and hooks from the skills here, whoever installed them
    Upgrade(upgrade::Args),
    /// Take out commands and hooks, a source, a skill, or everything
    #[command(alias = "rm")]
    Remove(remove::Args),
    /// Show what each agent has, and whether hooks can find adlc
    Status(status::Args),
    /// Check that each agent will load its skills and run its hooks
    Doctor(doctor::Args),
    /// Check skills and their hooks before you publish them
    Lint(lint::Args),
    /// Write a new skill
    New(new::Args),
    /// List the agents that adlc knows
    Agents(agents::Args),
    /// List, make, check and install adapters
    #[command(subcommand)]
    Adapters(adapters::Command),
    /// Set up the lifecycle: tickets, rails and the guard that holds them
    Init(init::Args),
    /// Write, change and start tickets
    Ticket(ticket::Args),
    /// Say what evidence a phase still lacks
    Run(run::Args),
    /// Append to, verify and show the ledger of evidence
    GateManifest(gate_manifest::Args),
    /// Ask the guard about the tool call on standard input; exit 2 is a denial
    Guard(guard::Args),
    /// Hand a worn session's work to a new one
    Handoff(handoff::Args),
    #[command(flatten)]
    Gate(gates::Command),
    #[command(flatten)]
    Reference(reference::Command),
    /// Run the handlers of an event; agents call this
    Hook(hook::Args),
    /// Serve the tools `gate` and `prosecute` over MCP; agents call this
    Mcp,
    /// Run one call of those tools; `adlc mcp` and generated plugins call this
    #[command(hide = true)]
    Tool { name: String, call: String },
}

/// How a command that ran to its end went.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Verdict {
    Done,
    /// Some of the work could not be done.
    Incomplete,
    /// A check found something wrong.
    Failed,
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        Self::from(match verdict {
            Verdict::Done => 0,
            Verdict::Incomplete => 1,
            Verdict::Failed => 2,
        })
    }
}

impl Verdict {
    fn of_check(passed: bool) -> Self {
        if passed { Self::Done } else { Self::Failed }
    }

    fn of_refusal(error: Error) -> Result<Self> {
        if !error.is_refusal {
            return Err(error);
        }
        ui::error(&error);
        Ok(Self::Failed)
    }
}

pub fn run() -> Result<ExitCode> {
    // Building the whole parser would take longer than all else that a hook call does.
    if let Some(args) = hook::Args::from_entry(std::env::args_os().skip(1)) {
        return hook::run(&args, &Named::default());
    }
    if std::env::args_os().skip(1).eq(["guard"]) {
        return guard::run(&guard::Args::default()).map(ExitCode::from);
    }
    run_line(std::env::args_os().collect())
}

/// Runs a model's tool call as the command that it stands for.
fn run_tool(name: &str, call: &str) -> Result<ExitCode> {
    const LIMIT: Duration = Duration::from_secs(60 * 60);
    let words = tools::command_line(name, text::parse_json(call)?)?;
    std::thread::spawn(|| {
        std::thread::sleep(LIMIT);
        ui::warn("a tool call may take an hour at most");
        process::interrupt();
    });
    run_line(["adlc".into()].into_iter().chain(words.into_iter().map(OsString::from)).collect())
}

fn run_line(words: Vec<OsString>) -> Result<ExitCode> {
    if let Some(gate) = gates::NOT_BUILT.iter().find(|gate| words.get(1).is_some_and(|word| word == **gate)) {
        return Err(gates::not_built(gate));
    }
    let is_later_entry = hook::is_later_entry(&words);
    let parsed =
        help::command().try_get_matches_from(words).and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches));
    let Cli { command, libraries, quiet, verbose } = match parsed {
        Ok(cli) => cli,
        // Some agents block everything when a hook fails.
        Err(usage) if is_later_entry && usage.use_stderr() => {
            ui::warn(format_args!(
                "this hook may need a newer adlc: {}",
                usage.to_string().lines().next().unwrap_or_default()
            ));
            return Ok(ExitCode::SUCCESS);
        }
        Err(usage) => {
            _ = usage.print();
            // clap's own status for a usage error is 2, which here means that a check failed.
            return Ok(if usage.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS });
        }
    };
    ui::set_volume(if quiet {
        Volume::Quiet
    } else if verbose {
        Volume::Verbose
    } else {
        Volume::Usual
    });
    let verdict = match command {
        Command::Add(args) => add::run(args, &libraries),
        Command::Sync(args) => sync::run(args, &libraries),
        Command::Update(args) => update::run(args, &libraries),
        Command::List(args) => list::run(&args, &libraries),
        Command::Upgrade(args) => upgrade::run(args, &libraries),
        Command::Remove(args) => remove::run(args, &libraries),
        Command::Status(args) => status::run(&args, &libraries),
        Command::Doctor(args) => doctor::run(&args, &libraries),
        Command::Lint(args) => lint::run(&args),
        Command::New(args) => new::run(&args),
        Command::Agents(args) => agents::run(&args, &libraries),
        Command::Adapters(command) => adapters::run(command, &libraries),
        Command::Init(args) => init::run(args, &libraries),
        Command::Guard(args) => guard::run(&args),
        Command::Ticket(args) => ticket::run(args).or_else(Verdict::of_refusal),
        Command::Run(args) => run::run(&args),
        Command::GateManifest(args) => gate_manifest::run(args).or_else(Verdict::of_refusal),
        Command::Handoff(args) => handoff::run(args).or_else(Verdict::of_refusal),
        Command::Gate(gate) => gate.run(&libraries).map(Verdict::of_check),
        Command::Reference(command) => reference::run(command),
        Command::Mcp => mcp::run(&libraries),
        Command::Tool { name, call } => return run_tool(&name, &call),
        Command::Hook(args) => return hook::run(&args, &libraries),
    };
    verdict.map(ExitCode::from)
}
