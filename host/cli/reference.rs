//! `adlc completions`, `man` and `schema`: what shells, pagers and editors need to know of adlc.

use std::path::PathBuf;

use adlc_base::Result;
use adlc_lifecycle::{Access, ticket};

use super::verdict::Verdict;
use crate::ui::{self, sayln};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man {
        /// Write a page for each command into this folder instead
        #[arg(long, value_name = "FOLDER")]
        out_dir: Option<PathBuf>,
    },
    /// Print the JSON Schema of a file that you write
    Schema { file: Format },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// adlc.toml
    #[value(alias = "adlc.toml")]
    Manifest,
    /// .events.json
    #[value(alias = ".events.json")]
    Events,
    /// A ticket
    Ticket,
    /// The TOML file that describes an agent
    Agent,
}

pub fn access(name: &str) -> Option<Access> {
    match name {
        "completions" | "schema" => Some(Access::Checks),
        "man" => Some(Access::Writes(&[])),
        _ => None,
    }
}

pub fn run(command: Command, mut root: clap::Command) -> Result<Verdict> {
    let mut text = Vec::new();
    match command {
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut root, "adlc", &mut text)
        }
        Command::Man { out_dir: None } => clap_mangen::Man::new(root).render(&mut text)?,
        Command::Man {
            out_dir: Some(folder),
        } => {
            fs_err::create_dir_all(&folder)?;
            clap_mangen::generate_to(root, &folder)?;
            sayln!("Wrote the manual pages to {}", folder.display());
        }
        Command::Schema {
            file: Format::Manifest,
        } => text.extend(include_bytes!("schemas/manifest.json")),
        Command::Schema {
            file: Format::Events,
        } => text.extend(include_bytes!("schemas/events.json")),
        Command::Schema {
            file: Format::Ticket,
        } => text.extend(ticket::SCHEMA.bytes()),
        Command::Schema {
            file: Format::Agent,
        } => text.extend(adlc_adapter_api::kit::SCHEMA.bytes()),
    }
    ui::answer(&String::from_utf8_lossy(&text), "");
    Ok(Verdict::Done)
}
