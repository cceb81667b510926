//! Checks a pull request's commits, and trusts no record that it can replay.
//!
//! Both the head and the base run in scratch copies, so that nothing but the change tells the two apart.

use adlc_base::{Result, Workspace, err};
use adlc_lifecycle::proof::{Proof, Settings, Work, log};
use adlc_lifecycle::{Git, Ticket, config};

use super::run::{Checker, Line};
use crate::gates::rails_guard_ci;
use crate::testing::Place;
use crate::testing::scratch::Scratch;

/// What holds of the branch as a whole.
#[derive(Default)]
pub struct Ruling {
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

impl Checker<'_> {
    /// `each` is given every ticket of the branch once it is checked.
    pub fn replay(
        &self,
        base: Option<&str>,
        mut each: impl FnMut(&Proof, Vec<Line>),
    ) -> Result<Ruling> {
        let (project, guard) = rails_guard_ci::rule(&Workspace::here()?, base, &[])?;
        let (git, head) = (Git(&project), Git(&project).commit("HEAD")?);
        if guard.merge_base == head {
            return Err(err!(
                "HEAD has no commit that the base lacks, so there is nothing to check"
            )
            .hint("check the pull request's head out, and name its base with `--base REF`"));
        }
        let settings = Settings::parse(git.read(&guard.base, config::FILE)?)
            .map_err(|error| error.within("on the base"))?;
        let work = Work::since(&project, guard.merge_base.clone(), Some(head.clone()))?;
        let mut tickets = Proof::tickets_in(&work)?;
        let nested = work
            .edits
            .keys()
            .find_map(|path| path.split_once("/.adlc/evidence/"));
        if let Some((folder, _)) = nested.filter(|_| !project.root.join(config::FILE).exists()) {
            return Err(
                err!("this branch's ticket is in {folder}, which is a project of its own")
                    .hint("run this in that folder"),
            );
        }
        // A ticket's own `rails` has these, where a person can waive them.
        let violations = guard.violations.iter().filter(|violation| {
            tickets.is_empty() || !["suppression", "pin"].contains(&violation.kind)
        });
        let mut ruling = Ruling {
            problems: violations.map(ToString::to_string).collect(),
            notes: guard.notes,
        };
        let range = format!("{}..{head}", work.base);
        let added = git.fields(&[
            "log",
            "-z",
            "--format=",
            "--name-only",
            "--relative",
            "--no-renames",
            "--diff-filter=A",
            "--no-show-signature",
            &range,
            "--",
            log::FOLDER,
        ])?;
        for file in added
            .iter()
            .map(|file| file.trim())
            .filter(|file| log::is_file(file) && !work.logs.iter().any(|kept| kept == file))
        {
            ruling.problems.push(format!(
                "{file} was committed on this branch, and then deleted"
            ));
        }
        let Some(last) = tickets.pop() else {
            let lines = if settings.require_ticket {
                &mut ruling.problems
            } else {
                &mut ruling.notes
            };
            lines.push(
                "this branch has no ticket, so no test was run and nothing is proved of it".into(),
            );
            return Ok(ruling);
        };
        // An accepted ticket that a later one builds on is judged as part of that one's change.
        let (mut accepted, mut open): (Vec<Ticket>, Vec<Ticket>) = Default::default();
        for ticket in tickets {
            let log = Proof::of(
                Work::since(&project, work.base.clone(), Some(head.clone()))?,
                ticket.clone(),
            )?
            .log;
            if ticket.is_completed() && log.acceptance().is_some() {
                accepted.push(ticket)
            } else {
                open.push(ticket)
            }
        }
        ruling.notes.extend(accepted.iter().map(|ticket| {
            format!(
                "ticket {} is checked as part of {}, which builds on it",
                ticket.id(),
                last.id()
            )
        }));
        let also: Vec<_> = accepted.iter().flat_map(Ticket::scope).collect();

        let scratch = Scratch::of(&Place::from(&project), &work, &head, "head")?;
        for ticket in open.into_iter().chain([last]) {
            let mut proof = Proof::of(
                Work::since(&scratch.place.project, work.base.clone(), None)?,
                ticket,
            )?;
            (proof.settings, proof.file) = (settings.clone(), None);
            let lines = self.run_in(&mut proof, &scratch.place, &also)?;
            let id = proof.ticket.id();
            if let Some(reason) = proof.log.freeze().and_then(|freeze| freeze.green.as_ref()) {
                ruling.notes.push(format!("no test of ticket {id} fails without its change, which its author calls a refactoring: {reason}"));
            }
            if !proof.ticket.is_completed() {
                ruling.notes.push(format!("nobody has accepted ticket {id}, so its tests would stay frozen on the base: run `adlc accept`"));
            } else if !proof.is_accepted() {
                ruling.problems.push(format!("ticket {id} is closed, and no person has accepted the change as it now is: run `adlc accept`"));
            }
            each(&proof, lines);
        }
        Ok(ruling)
    }
}
