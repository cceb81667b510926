//! The checks that only read the change: `rails` and `scope`.

use adlc_base::{Result, text};
use adlc_lifecycle::proof::{Outcome, Problem, Proof};
use adlc_lifecycle::{Glob, glob, suppression, watch};

use super::helpers;
use crate::pins::{breaches, lost_records, side_of};
use crate::testing::Suite;
use crate::testing::side::Role;

pub fn rails(proof: &Proof) -> Result<Outcome> {
    let work = &proof.work;
    let mut problems = lost_records(proof)?;
    let Some(freeze) = proof.log.freeze() else {
        problems.push(Problem::new("no test is frozen: run `adlc freeze`"));
        return Ok(Outcome::new("nothing is frozen", problems));
    };
    let side = side_of(proof)?;
    problems.extend(breaches(
        freeze,
        &side,
        &Suite::of(&proof.settings, work.project)?.line,
    ));
    for (key, part) in side.changed().filter(|(key, part)| {
        part.role != Role::Config && part.edit.before.is_some() && !freeze.pins.contains_key(*key)
    }) {
        problems.push(Problem::new(format!(
            "{key} is a test that was {} after the freeze; if that is meant, `adlc freeze` adds it",
            part.edit.verb()
        )));
    }
    problems.extend(helpers::changed(work, freeze, &side));
    for rail in watch::unsettled(work.project)?
        .iter()
        .filter(|rail| !side.parts.contains_key(&rail.path))
    {
        problems.push(Problem::new(format!(
            "{} was {} under a rail; see `adlc rails status`",
            rail.path, rail.state
        )));
    }
    // A ticket that the branch has written cannot give itself leave.
    let permitted = Proof::ticket_at(work, &work.base, proof.ticket.id())?;
    for (path, edit) in work
        .edits
        .iter()
        .filter(|(path, edit)| suppression::may_have_marker(path, edit.texts()[1]))
    {
        for (number, line) in edit.added_lines() {
            for marker in suppression::markers(path, line, &Vec::from_iter(&permitted)) {
                problems.push(
                    Problem::new(format!(
                        "{path}:{number} adds `{marker}`, which switches a check off"
                    ))
                    .waivable(&format!("{path} {}", line.trim())),
                );
            }
        }
    }
    // The base's commands are trusted, and this could make them run something else. Fixtures cannot.
    for (key, part) in side.changed().filter(|(key, part)| {
        part.role == Role::Config && freeze.pins.get(*key).is_some_and(|pin| part.holds(pin))
    }) {
        let has_hooks = part.edit.added_lines().iter().any(|(_, line)| {
            ["def pytest_", "pytest_plugins", "collect_ignore"]
                .iter()
                .any(|sign| line.contains(sign))
        });
        let is_amended = proof
            .log
            .freezes()
            .zip(proof.log.freezes().skip(1))
            .any(|(earlier, later)| later.differences(earlier).contains(&key.as_str()));
        if (has_hooks || !part.path.ends_with("conftest.py")) && !is_amended {
            let problem = Problem::new(format!(
                "{} changes how the tests are run, which a person must allow",
                part.path
            ));
            problems.push(problem.waivable(&format!("{key} {}", part.edit.patch(0))));
        }
    }
    let summary = format!("{} frozen", text::count(freeze.pins.len(), "file"));
    let unfrozen = side.changed().filter(|(key, part)| {
        part.role != Role::Config && part.edit.before.is_none() && !freeze.pins.contains_key(*key)
    });
    let mut notes: Vec<String> = unfrozen
        .map(|(key, _)| format!("{key} was added after the freeze"))
        .collect();
    if !proof.log.foreign.is_empty() {
        notes.push(format!(
            "{} written by hand, and counts for nothing",
            text::count(proof.log.foreign.len(), "record")
        ));
    }
    Ok(Outcome {
        notes,
        ..Outcome::new(summary, problems)
    })
}

/// `also` is what other tickets on the same branch may change.
pub fn scope(proof: &Proof, also: &[Glob]) -> Result<Outcome> {
    let scope = proof.scope();
    if scope.is_empty() {
        return Ok(Outcome::new("the ticket names no scope", Vec::new()));
    }
    let side = side_of(proof)?;
    let mut problems = Vec::new();
    for (path, edit) in &proof.work.edits {
        let [before, after] = edit.texts();
        let is_ours = path.starts_with(".adlc/specs/")
            || path == ".gitignore"
                && after.strip_prefix(before).is_some_and(|added| {
                    added
                        .lines()
                        .all(|line| line.is_empty() || line.contains("adlc"))
                });
        if !is_ours
            && !side.parts.contains_key(path)
            && !scope.iter().chain(also).any(|glob| glob.matches(path))
        {
            problems.push(
                Problem::new(format!(
                    "{path} was {}, and is outside the ticket's scope",
                    edit.verb()
                ))
                .waivable(&format!("scope {path}")),
            );
        }
    }
    Ok(Outcome::new(glob::listed(&scope), problems))
}
