//! `adlc mcp`: the team's MCP servers, and with no subcommand adlc's own.

mod edit;
mod launch;
mod list;
mod serve;

use std::process::ExitCode;

use adlc_agents::AdapterArgs;
use adlc_base::Result;
use adlc_lifecycle::{Access, Line};

use super::options;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Record a server in adlc.toml, and give it to each agent
    Add(edit::Add),
    /// Take servers out, a source's too
    #[command(alias = "rm")]
    Remove(edit::Remove),
    /// Show each server, and which agents have it
    #[command(alias = "ls")]
    List(list::Args),
    /// Start a server that names a folder; agents call this
    Run(launch::Args),
}

pub fn access(line: &Line) -> Access {
    match line.verb {
        Some("") => Access::Runs,
        Some("list") => Access::Reads,
        Some("add" | "remove") => options::access(line),
        // `run` starts any command at all.
        _ => Access::ChangesGuard,
    }
}

pub fn run(args: Args, libraries: &AdapterArgs) -> Result<ExitCode> {
    let verdict = match args.command {
        None => serve::run(libraries),
        Some(Command::Add(args)) => edit::add(args, libraries),
        Some(Command::Remove(args)) => edit::remove(&args, libraries),
        Some(Command::List(args)) => list::run(&args, libraries),
        Some(Command::Run(args)) => return launch::run(&args),
    };
    verdict.map(ExitCode::from)
}
