//! `adlc ticket store` and `adlc ticket doctor`: the store as a whole.

use std::path::PathBuf;

use adlc_base::{Error, Result, Workspace, err, files, text};
use adlc_lifecycle::ticket::journal::{self, Journal};
use adlc_lifecycle::ticket::{self, Layout, Location, Pointer, change};
use adlc_lifecycle::{Ledger, Store};
use serde_json::{Value, json};

use super::options::Options;
use crate::cli::verdict::Verdict;
use crate::ui;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Show the store's place, layout and hash
    Status,
    /// Turn tickets.json into one file for each ticket
    Migrate {
        /// Accepted for scripts; `--write` is consent enough
        #[arg(long, hide = true)]
        yes: bool,
    },
    /// Finish a change that was cut short
    Recover {
        /// Undo it instead
        #[arg(long)]
        rollback: bool,
        #[arg(long, hide = true, conflicts_with = "rollback")]
        complete: bool,
    },
    /// Print all tickets as one flat store
    Export {
        /// Write them to this new file instead
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

pub fn run(verb: Verb, project: &Workspace, options: &Options) -> Result<()> {
    let location = Location::of(project, options.tickets.as_deref());
    match verb {
        Verb::Status => {
            let (store, path) = (options.store(project)?, project.show(&location.path));
            let (count, hash) = (store.tickets.len(), store.hash());
            let archived = change::archived(project)?.len();
            let layout = if location.layout == Layout::Flat {
                "flat"
            } else {
                "sharded"
            };
            options.report(
                &json!({"path": path, "layout": layout, "tickets": count, "archived": archived, "storeHash": hash}),
                format_args!(
                    "{path} is a {layout} store of {}, and {archived} archived\nhash {hash}",
                    text::count(count, "ticket")
                ),
            );
        }
        Verb::Migrate { .. } => options.carry_out(&options.open(project)?.migrate()?)?,
        Verb::Recover { rollback, complete } => {
            let writes = options.write || complete;
            let _lock = if writes {
                Some(journal::lock(project)?)
            } else {
                None
            };
            let journals = Journal::left_behind(project, &location.path)?;
            if writes {
                let settle = if rollback {
                    Journal::undo
                } else {
                    Journal::finish
                };
                for journal in &journals {
                    settle(journal, project)?;
                }
            }
            let changes = text::count(journals.len(), "change");
            let words = match (writes, rollback) {
                _ if journals.is_empty() => "No change was cut short".into(),
                (true, true) => format!("Undid {changes}"),
                (true, false) => format!("Finished {changes}"),
                (false, _) => format!("Found {changes} cut short; add --write to recover"),
            };
            options.report(
                &json!({"journals": journals.len(), "written": writes, "rollback": rollback}),
                words,
            );
        }
        Verb::Export { output } => {
            let flat = json!({"tickets": options.store(project)?.tickets});
            match output {
                None => ui::json(&flat),
                Some(file) if file.symlink_metadata().is_ok() => {
                    return Err(Error::refusal(format!("{} exists", file.display()))
                        .hint("name a new file"));
                }
                Some(file) => {
                    files::replace(&file, files::pretty(&flat))?;
                    options.report(
                        &json!({"output": file}),
                        format_args!("Wrote {}", file.display()),
                    );
                }
            }
        }
    }
    Ok(())
}

pub fn doctor(project: &Workspace, options: &Options) -> Verdict {
    let store = options.store(project);
    let known = store.as_ref().ok();
    let count = |store: &Store| text::count(store.tickets.len(), "ticket");
    let ledger = Ledger::of(project).entries(|_| false);
    let checks = [
        ("store", store.as_ref().map(count).map_err(Error::clone)),
        ("archive", check_archive(project, known)),
        ("active ticket", check_active(project, known)),
        ("ledger", ledger.map(|_| "valid".into())),
    ];
    let is_sound = checks.iter().all(|(_, outcome)| outcome.is_ok());
    let rows = checks.map(|(name, outcome)| match outcome {
        Ok(detail) => (name, true, detail),
        Err(error) => (name, false, error.in_full()),
    });
    if options.json {
        let checks: Value = rows
            .iter()
            .map(|(name, ok, detail)| json!({"name": name, "ok": ok, "detail": detail}))
            .collect();
        ui::json(&json!({"ok": is_sound, "checks": checks}));
    } else {
        ui::table(&rows.map(|(name, ok, detail)| {
            [if ok { "ok" } else { "FAIL" }.into(), name.into(), detail]
        }));
    }
    Verdict::of_check(is_sound)
}

fn check_archive(project: &Workspace, store: Option<&Store>) -> Result<String> {
    let archived = change::archived(project)?;
    match archived
        .iter()
        .find(|ticket| store.is_some_and(|store| store.ticket(ticket.id()).is_some()))
    {
        Some(twice) => {
            Err(err!("{} is in the store too", twice.id()).hint("delete one of the two"))
        }
        None => Ok(text::count(archived.len(), "ticket")),
    }
}

fn check_active(project: &Workspace, store: Option<&Store>) -> Result<String> {
    let Some(id) = ticket::active_id(project)? else {
        return Ok("none".into());
    };
    let Some(store) = store else { return Ok(id) };
    let hash = store
        .require_ticket(&id)
        .map_err(|error| error.hint("run `adlc ticket stop`"))?
        .hash();
    let started_as = Pointer::read(project)?.and_then(|pointer| pointer.ticket_hash);
    Ok(if started_as.is_some_and(|then| then != hash) {
        format!("{id}, changed since it was started")
    } else {
        id
    })
}
