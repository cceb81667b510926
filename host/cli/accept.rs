//! `adlc accept`: a person closes a ticket on its branch.

use adlc_base::{Error, Result, Workspace, text};
use adlc_lifecycle::access::Reserved;
use adlc_lifecycle::proof::{Fact, Proof, page};
use adlc_lifecycle::ticket::change::Editor;
use adlc_lifecycle::ticket::{self, Pointer};
use adlc_lifecycle::{Access, AccessOf, Git, Line};
use serde_json::json;

use super::change::{self, Options};
use super::rails;
use super::verdict::Verdict;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    options: Options,
}

pub fn access(_: &Line) -> Access {
    Access::Reserved(Reserved::Acceptance)
}

pub fn run(Args { yes, options }: &Args, access_of: AccessOf) -> Result<Verdict> {
    let project = &Workspace::here()?;
    let mut proof = options.proof(project)?;
    let owed = proof.owed();
    let asks = !proof.is_accepted() && !yes && ui::is_interactive();
    if asks || !owed.is_empty() {
        page::render(&proof).lines().for_each(ui::show);
    }
    if !owed.is_empty() {
        let owed = text::list(
            owed.iter()
                .map(|(check, status)| format!("{check} ({status})")),
        );
        let mut cause = format!("ticket {} still owes {owed}", proof.ticket.id());
        if let Some(file) = work_among(&Git(project).uncommitted()?, &proof) {
            cause += &format!("; {file} is not committed, and counts as part of the change");
        }
        return Err(Error::refusal(cause).hint(proof.next().1));
    }
    if asks && !ui::confirm("Accept this change?")? {
        return Ok(Verdict::Failed);
    }
    if !proof.is_accepted() {
        proof.record(Fact::Accept {
            change: proof.work.digest().into(),
            decision: change::decision(project, ""),
        })?;
        let closing = Editor::open(project, None, true, true)?.complete(proof.ticket.id())?;
        closing.commit()?;
        proof.ticket = closing.ticket().expect("it was completed").clone();
    }
    if ticket::active_id(project)?.as_deref() == Some(proof.ticket.id()) {
        Pointer::clear(project)?;
    }
    rails::follow_pointer(project, access_of)?;
    let commit = commit(&proof);
    let page = page::render(&proof);
    if options.json {
        change::report(
            &proof,
            true,
            json!({"title": proof.ticket.title(), "text": page, "committed": commit.is_ok()}),
        );
    } else {
        ui::print(page.trim_end());
    }
    match commit {
        Ok(()) => ui::note("\nAccepted. Push this branch, and open a pull request with that text."),
        Err(cause) => ui::note(format_args!(
            "\nAccepted, but not committed: {cause}. Commit all of it, push, and open a pull request with that text."
        )),
    }
    Ok(Verdict::Done)
}

/// The first of `files` that is part of the change, and not adlc's.
fn work_among<'f>(files: &'f [String], proof: &Proof) -> Option<&'f String> {
    files
        .iter()
        .find(|file| proof.work.edits.contains_key(*file) && !file.starts_with(".adlc/"))
}

/// Commits the closed ticket and its evidence. The work itself is its author's to commit.
fn commit(proof: &Proof) -> Result<()> {
    let git = Git(proof.work.project);
    let files = git.uncommitted()?;
    if let Some(file) = work_among(&files, proof) {
        return Err(Error::new(format_args!("{file} is uncommitted too")));
    }
    if files.iter().any(|file| file.starts_with(".adlc/")) {
        git.bytes(&["add", "--all", "--", ".adlc"])?;
        git.bytes(&[
            "commit",
            "--quiet",
            "--message",
            &format!("Accept {}", proof.ticket.id()),
            "--",
            ".adlc",
        ])?;
    }
    Ok(())
}
