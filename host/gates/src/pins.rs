//! Holds a change against what was frozen for it.

use adlc_base::Result;
use adlc_lifecycle::Git;
use adlc_lifecycle::proof::{Fact, Freeze, Log, Problem, Proof, log};

use crate::testing::side::{Role, TestSide};

/// What is frozen, and all else that tests the change.
pub fn side_of(proof: &Proof) -> Result<TestSide> {
    let freeze = proof.log.freeze();
    let pinned = freeze.iter().flat_map(|freeze| freeze.pins.keys());
    TestSide::of(
        &proof.work,
        pinned.map(String::as_str),
        freeze.map_or("", |freeze| &freeze.command),
    )
}

/// The pins that no longer hold, each with what has become of its file.
pub fn broken_pins<'f>(freeze: &'f Freeze, side: &TestSide) -> Vec<(&'f str, &'static str)> {
    let mut broken = Vec::new();
    for (key, pin) in &freeze.pins {
        match side.parts.get(key) {
            Some(part) if part.holds(pin) => {}
            None if pin.hash.is_none() || pin.hash == pin.base => {}
            Some(part) if part.edit.after.is_some() => broken.push((key.as_str(), "changed")),
            _ => broken.push((key.as_str(), "deleted")),
        }
    }
    broken
}

/// How the change departs from `freeze`, in ways that only a person can allow.
pub fn breaches(freeze: &Freeze, side: &TestSide, command: &str) -> Vec<Problem> {
    let is_config = |key: &str| {
        side.parts
            .get(key)
            .is_some_and(|part| part.role == Role::Config)
    };
    let unpinned = side
        .changed()
        .filter(|(key, _)| is_config(key) && !freeze.pins.contains_key(*key));
    let mut texts = Vec::new();
    for (key, verb) in broken_pins(freeze, side)
        .into_iter()
        .chain(unpinned.map(|(key, part)| (key.as_str(), part.edit.verb())))
    {
        texts.push(match is_config(key) {
            true => format!(
                "{} configures the test runner, and that was {verb} after the freeze",
                key.trim_end_matches("#runner")
            ),
            false => format!("{key} is frozen, and was {verb}"),
        });
    }
    if command != freeze.command {
        texts.push(format!(
            "the test command was `{}` at the freeze, and is now `{command}`",
            freeze.command
        ));
    }
    texts.into_iter().map(Problem::new).collect()
}

/// The ways in which the log itself may have been made to forget a freeze.
pub fn lost_records(proof: &Proof) -> Result<Vec<Problem>> {
    let (work, file) = (&proof.work, log::file(proof.ticket.id()));
    let range = format!("{}..{}", work.base, work.head.as_deref().unwrap_or("HEAD"));
    let history = Git(work.project).text(&[
        "log",
        "--format=",
        "--patch",
        "--text",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--no-show-signature",
        "--full-history",
        &range,
        "--",
        &file,
    ])?;
    let added: String = history
        .lines()
        .filter_map(|line| line.strip_prefix('+'))
        .flat_map(|line| [line, "\n"])
        .collect();
    let mut all = Log::parse(&added)?.records;
    all.extend(proof.log.records.iter().cloned());
    all.sort_by(|a, b| a.at.cmp(&b.at));
    all.dedup_by(|a, b| a.seal == b.seal);

    let (mut texts, mut last): (Vec<String>, Option<&Freeze>) = (Vec::new(), None);
    for record in &all {
        let Fact::Freeze(freeze) = &record.fact else {
            continue;
        };
        if proof
            .log
            .records
            .iter()
            .all(|kept| kept.seal != record.seal)
        {
            texts.push(format!(
                "{file} has lost a freeze that was committed earlier, or has it edited by hand"
            ));
        } else if freeze.amendment.is_some() {
            texts.clear();
        } else if let Some(last) = last {
            let loosened = freeze
                .differences(last)
                .into_iter()
                .filter(|key| last.pins.contains_key(*key) || !freeze.pins.contains_key(*key));
            texts.extend(
                loosened.map(|key| format!("{key} was frozen anew, and no person amended it")),
            );
        }
        last = Some(freeze);
    }
    Ok(texts.into_iter().map(Problem::new).collect())
}
