//! The limits on the `adlc_gate` tool while rails are enforced.

use adlc_lifecycle::Access;
use adlc_lifecycle::access::{LEDGER, Word};

use crate::denial::{Denial, Doubt};
use crate::judge::Judge;
use crate::rails::Reach;
use crate::session::Session;

/// Checks a gate's name and arguments. Any argument may be a path that the gate writes.
pub fn check(session: &Session, words: &[String], judge: &Judge) -> Result<(), Denial> {
    let root = &session.project.root;
    let line: Vec<Word> = words
        .iter()
        .map(|word| Some(word.trim().to_owned()))
        .collect();
    let places = |length: usize| match (session.access_of)(&line[..length]) {
        Access::Reads | Access::Checks => Some(&[][..]),
        Access::Writes(places) => Some(places),
        Access::Runs | Access::ChangesGuard | Access::Reserved(_) => None,
    };
    let Some(own) = places(line.len()) else {
        let lengths: Vec<usize> = (1..line.len()).collect();
        let culprit = &words[lengths.partition_point(|length| places(*length).is_some())];
        return judge.doubt(
            root,
            Doubt::Unbounded(culprit.split('=').next().unwrap_or_default().trim().into()),
        );
    };
    for place in own {
        judge.check(
            &root.join(place),
            if LEDGER.contains(place) {
                Reach::Inside
            } else {
                Reach::Tree
            },
        )?;
    }
    for argument in line.iter().skip(1).flatten() {
        let value = if argument.starts_with('-') {
            argument.split_once('=').unwrap_or_default().1
        } else {
            argument
        };
        for path in value
            .split(',')
            .map(str::trim)
            .chain([value])
            .filter(|path| !path.is_empty())
        {
            judge.check(&root.join(path), Reach::Tree)?;
        }
    }
    Ok(())
}
