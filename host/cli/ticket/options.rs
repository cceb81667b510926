//! The flags that every verb of `adlc ticket` takes.

use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every verb")]
pub struct Options {
    /// Make the change; without this, only its plan is printed
    #[arg(long, global = true)]
    pub write: bool,
    /// Allow dropping a rail, widening a scope, changing `completed`, archiving, restoring and starting out of turn
    #[arg(long, global = true)]
    pub authorize: bool,
    /// The ticket store, if it is not in .adlc
    #[arg(long, global = true, alias = "ticket-store", value_name = "PATH")]
    pub tickets: Option<PathBuf>,
    /// Report in JSON
    #[arg(long, global = true)]
    pub json: bool,
}
