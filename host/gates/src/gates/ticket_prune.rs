//! Finds open tickets whose work has shipped.
//!
//! That a ticket's scope matches files proves nothing, since most work is on files that exist. So
//! this asks what has happened since the ticket was committed.

use std::fmt;

use adlc_base::error::Kind;
use adlc_base::{Result, text};
use adlc_lifecycle::ticket::change::Editor;
use adlc_lifecycle::ticket::{self, FLAT, Layout, Location, SHARDED};
use adlc_lifecycle::{Access, Draft, Git, Glob, Line, Ticket};
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::gate::{Gate, Report};

const DONE: [&str; 6] = [
    "done",
    "closed",
    "complete",
    "completed",
    "archived",
    "shipped",
];

/// Find open tickets whose work has shipped
#[derive(clap::Args)]
pub struct TicketPrune {
    /// Where shipped work is
    #[arg(long, value_name = "REF", default_value = "HEAD")]
    base_ref: String,
    /// Archive them, or in a flat store complete them, unless they have rails
    #[arg(long)]
    write: bool,
}

#[derive(Clone, Serialize)]
struct Noted {
    id: String,
    reason: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pruning {
    stale: Vec<Noted>,
    pruned: Vec<String>,
    /// Stale, and with rails, which only an administrator may end.
    needs_ceremony: Vec<Noted>,
    /// Stale, and the store refused to let them go.
    kept: Vec<Noted>,
    /// Their files have changed, which other work may have done.
    uncertain: Vec<Noted>,
}

enum Progress {
    Shipped(String),
    Touched,
    Open,
}

impl Gate for TicketPrune {
    type Report = Pruning;
    const ACCESS: Access = Access::Writes(&[]);

    fn access(line: &Line) -> Access {
        if line.may_write() {
            Access::ChangesGuard
        } else {
            Self::ACCESS
        }
    }

    fn run(&self, context: &Context) -> Result<Pruning> {
        let (project, store) = (&context.project, context.store()?);
        let history = History::at(Git(project), &self.base_ref)?;
        let active = ticket::active_id(project)?;
        let given = context.shared.tickets.as_deref();
        let mut pruning = Pruning::default();
        // A ticket can go only after those whose edges point to it.
        for ticket in store
            .graph()?
            .order()
            .into_iter()
            .map(|index| &store.tickets[index])
        {
            let id = ticket.id();
            let noted = |reason: &str| Noted {
                id: id.into(),
                reason: reason.into(),
            };
            let reason = match history.progress(ticket)? {
                _ if ticket.is_completed() || active.as_deref() == Some(id) => continue,
                Progress::Open => continue,
                Progress::Touched => {
                    pruning.uncertain.push(noted(
                        "all of its scope has changed, but no commit names it",
                    ));
                    continue;
                }
                Progress::Shipped(reason) => reason,
            };
            pruning.stale.push(noted(&reason));
            if !ticket.rails().is_empty() {
                pruning.needs_ceremony.push(noted(&format!(
                    "on the base branch, run `adlc ticket complete {} --write --authorize`",
                    text::quoted(id)
                )));
            } else if self.write {
                let editor = Editor::open(project, given, true, true)?;
                let change = if Location::of(project, given).layout == Layout::Flat {
                    editor.complete(id)
                } else {
                    editor.archive(id, &reason)
                };
                match change.and_then(|change| change.commit()) {
                    Ok(_) => pruning.pruned.push(id.into()),
                    Err(error) if error.kind == Kind::Refusal => {
                        pruning.kept.push(noted(&error.message))
                    }
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(pruning)
    }
}

struct History<'a> {
    git: Git<'a>,
    tip: String,
    files: Vec<String>,
}

impl<'a> History<'a> {
    fn at(git: Git<'a>, revision: &str) -> Result<Self> {
        let tip = git.commit(revision)?;
        Ok(Self {
            files: git.fields(&["ls-tree", "-r", "--name-only", "-z", &tip])?,
            git,
            tip,
        })
    }

    fn progress(&self, ticket: &Ticket) -> Result<Progress> {
        if let Some(status) = ticket.text("status") {
            let is_done = DONE.contains(&status.trim().to_lowercase().as_str());
            return Ok(if is_done {
                Progress::Shipped(format!("its status is {status}"))
            } else {
                Progress::Open
            });
        }
        let scope = ticket.scope();
        let is_in = |glob: &Glob, files: &[String]| files.iter().any(|file| glob.matches(file));
        if ticket.is_completed()
            || scope.is_empty()
            || !scope.iter().all(|glob| is_in(glob, &self.files))
        {
            return Ok(Progress::Open);
        }
        let log = [
            "log",
            "--format=%H",
            "--no-show-signature",
            &format!("-S{}", json!(ticket.id())),
            &self.tip,
            "--",
            FLAT,
            SHARDED,
        ];
        let Some(birth) = self.git.text(&log)?.lines().last().map(String::from) else {
            return Ok(Progress::Open);
        };
        let changed = self.git.fields(&[
            "diff",
            "--name-only",
            "--relative",
            "-z",
            &birth,
            &self.tip,
            "--",
        ])?;
        if !scope.iter().all(|glob| is_in(glob, &changed)) {
            return Ok(Progress::Open);
        }
        let earlier = self
            .git
            .fields(&["ls-tree", "-r", "--name-only", "-z", &birth])?;
        if !scope.iter().any(|glob| is_in(glob, &earlier)) {
            return Ok(Progress::Shipped(
                "all that its scope names has been created since it was written".into(),
            ));
        }
        Ok(self
            .commit_naming(ticket, &scope, &birth)?
            .map_or(Progress::Touched, |commit| {
                Progress::Shipped(format!(
                    "{commit:.7} names it, and all of its scope has changed"
                ))
            }))
    }

    /// A commit since `birth` that changes the ticket's scope, and has its id as a word of its message.
    fn commit_naming(
        &self,
        ticket: &Ticket,
        scope: &[Glob],
        birth: &str,
    ) -> Result<Option<String>> {
        let commits = self.git.fields(&[
            "log",
            "-z",
            "--format=%H %B",
            "--no-show-signature",
            &format!("{birth}..{}", self.tip),
        ])?;
        let is_part_of_word = |c: char| c.is_alphanumeric() || c == '-';
        for (commit, message) in commits.iter().filter_map(|commit| commit.split_once(' ')) {
            let is_word = |(start, id): (usize, &str)| {
                // A bare number may be any number.
                (id.contains(char::is_alphabetic) || message[..start].ends_with('#'))
                    && !message[..start].ends_with(is_part_of_word)
                    && !message[start + id.len()..].starts_with(is_part_of_word)
            };
            if message.match_indices(ticket.id()).any(is_word)
                && self
                    .git
                    .files_of(commit)?
                    .iter()
                    .any(|file| scope.iter().any(|glob| glob.matches(file)))
            {
                return Ok(Some(commit.into()));
            }
        }
        Ok(None)
    }
}

impl Report for Pruning {
    fn passed(&self) -> bool {
        true
    }

    fn evidence(&self) -> Vec<Draft> {
        let data = json!({"stale": self.stale.len(), "pruned": self.pruned});
        vec![Draft::new("ticket-prune", data)]
    }
}

impl fmt::Display for Pruning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (label, list) in [
            ("shipped", &self.stale),
            ("has rails", &self.needs_ceremony),
            ("kept", &self.kept),
            ("check by hand", &self.uncertain),
        ] {
            for Noted { id, reason } in list.iter() {
                writeln!(f, "{id}: {label}: {reason}")?;
            }
        }
        let waiting =
            self.stale.len() - self.pruned.len() - self.needs_ceremony.len() - self.kept.len();
        let hint = if waiting > 0 {
            format!(" `--write` prunes {waiting}.")
        } else {
            String::new()
        };
        write!(
            f,
            "{} shipped, {} pruned.{hint}",
            text::count(self.stale.len(), "ticket"),
            self.pruned.len()
        )
    }
}
