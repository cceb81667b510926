//! Pins a change's tests, once they have been seen to fail without it.

use std::collections::BTreeSet;

use adlc_base::{Error, Result, err, text};
use adlc_lifecycle::glob;
use adlc_lifecycle::proof::{Decision, Freeze, Proof};

use super::red::BaseRun;
use crate::pins;
use crate::syntax::Language;
use crate::testing::side::{Role, TestSide};
use crate::testing::{Case, Place, Suite};

#[derive(Default)]
pub struct Request {
    /// Files to pin whatever their names.
    pub files: Vec<String>,
    pub green: Option<String>,
    /// With one, what was pinned may change.
    pub amendment: Option<Decision>,
}

/// What is to be recorded. `None` if that is just what is frozen already.
pub fn freeze(
    proof: &Proof,
    Request {
        files,
        green,
        amendment,
    }: Request,
) -> Result<Option<Freeze>> {
    let (work, old) = (&proof.work, proof.log.freeze());
    let suite = Suite::of(&proof.settings, work.project)?;
    let railed = glob::files_matching(work.project, &proof.ticket.rails());
    let pinned = old.iter().flat_map(|old| old.pins.keys());
    let side = TestSide::of(
        work,
        files
            .iter()
            .chain(&railed)
            .chain(pinned)
            .map(String::as_str),
        &suite.line,
    )?;
    let mut new = Freeze {
        pins: side
            .parts
            .iter()
            .filter(|(_, part)| part.edit.hashes() != [None, None])
            .map(|(key, part)| (key.clone(), part.pin()))
            .collect(),
        command: suite.line.clone(),
        scope: proof.ticket.scope(),
        fix: proof.ticket.is_fix(),
        red: Default::default(),
        green: green.or(old.and_then(|old| old.green.clone())),
        amendment,
    };
    if new.amendment.is_none() {
        let breaches = pins::lost_records(proof)?.into_iter().chain(
            old.iter()
                .flat_map(|old| pins::breaches(old, &side, &suite.line)),
        );
        if let Some(breach) = breaches.into_iter().next() {
            return Err(Error::refusal(breach.text)
                .hint("put it back, or have a person run `adlc amend --reason TEXT`"));
        }
        if let Some(old) = old {
            if new.green != old.green {
                return Err(Error::refusal(
                    "the tests are frozen already, and `--green` would change what they must show",
                )
                .hint("a person can run `adlc amend --green REASON --reason TEXT`"));
            }
            new.pins
                .retain(|key, _| side.parts[key].role != Role::Config);
            new.pins.extend(old.pins.clone());
            (new.scope, new.fix) = (old.scope.clone(), old.fix);
        }
    }
    let is_mended = new.amendment.is_some() && !pins::lost_records(proof)?.is_empty();
    if old.is_some_and(|old| new.differences(old).is_empty()) && !is_mended {
        return Ok(None);
    }
    if new.green.is_none() && side.parts.values().all(|part| part.role == Role::Config) {
        return Err(Error::refusal(
            "no test has changed since the base, so there is nothing to freeze",
        )
        .hint("write one that fails, name its file, or for a refactoring pass `--green REASON`"));
    }

    let base = BaseRun::new(work, &Place::from(work.project), &side, &suite)?;
    let refuse = |error: Error| {
        log::info!("{}", base.output);
        Err(error.refused())
    };
    let is_garbled = |path: &str, source: &str| {
        Language::of(path).is_some_and(|language| language.parse(source).root_node().has_error())
    };
    if let Some((key, _)) = side
        .changed()
        .find(|(_, part)| base.results.is_broken && is_garbled(&part.path, part.edit.texts()[1]))
    {
        return refuse(err!("{key} does not parse, so its tests could never pass"));
    }
    if new.green.is_some() {
        if !base.has_passed {
            return refuse(
                err!("the tests fail on the base's code, so this is no refactoring")
                    .hint("leave `--green` out"),
            );
        }
        return Ok(Some(new));
    }
    new.red = base.red(&side);
    if new.red.is_empty() {
        let others: BTreeSet<&String> = base.results.named(Case::Failed).take(3).collect();
        let unrun = side.new_tests().into_iter().find(|(_, test)| {
            base.results.is_detailed && base.results.of_declared(&test.name) != Some(Case::Passed)
        });
        let why = match unrun {
            Some((part, test)) => format!("`{}` in {} did not run", test.name, part.path),
            None if others.is_empty() => "they all pass on the base's code".into(),
            None => format!("what fails is in other files ({})", text::list(others)),
        };
        return refuse(err!("none of the tests to be frozen fails: {why}").hint(
            "write one that fails without the change, or for a refactoring pass `--green REASON`",
        ));
    }
    // What has failed once stays owed, unless a person says otherwise.
    if let Some(old) = old.filter(|_| new.amendment.is_none()) {
        new.red.failed.extend(old.red.failed.clone());
        new.red.unloaded.extend(old.red.unloaded.clone());
    }
    Ok(Some(new))
}
