//! Runs the checks that a ticket owes, and records what they find.

use adlc_base::{Error, Result};
use adlc_lifecycle::Glob;
use adlc_lifecycle::proof::{Check, Outcome, Proof, Status};
use serde::Serialize;

use super::{rails, spec, tests};
use crate::context::Host;
use crate::model::{self, Live, Model, Pause};
use crate::mutation::{Budget, Mutation, Source};
use crate::prosecution::Judgement;
use crate::testing::side::Role;
use crate::testing::{Place, Suite};
use crate::{pins, syntax};

/// The fewest mutants that CI tries, whatever a record says was tried.
const FEWEST_REPLAYED: usize = 10;

pub struct Checker<'a> {
    pub host: &'a dyn Host,
    pub model: &'a model::Options,
    pub skip: &'a [Check],
}

/// How one check was dealt with.
#[derive(Serialize)]
pub struct Line {
    pub check: Check,
    /// Whether it ran now.
    pub ran: bool,
    /// Why it did not, if its record is not reason enough.
    pub reason: Option<String>,
    /// It was to run, and could not.
    #[serde(skip)]
    pub error: Option<Error>,
    /// The end of what a failing command printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Checker<'_> {
    pub fn run(&self, proof: &mut Proof) -> Result<Vec<Line>> {
        let earlier = Proof::tickets_in(&proof.work)?
            .into_iter()
            .filter(|ticket| ticket.is_completed() && ticket.id() != proof.ticket.id());
        let also: Vec<Glob> = earlier.flat_map(|ticket| ticket.scope()).collect();
        self.run_in(proof, &Place::from(proof.work.project), &also)
    }

    /// A proof with no file is CI's, which takes only a review from its record. `also` is scope besides the ticket's.
    pub(super) fn run_in(
        &self,
        proof: &mut Proof,
        place: &Place,
        also: &[Glob],
    ) -> Result<Vec<Line>> {
        let is_replay = proof.file.is_none();
        let (mut lines, mut obstacle) = (Vec::new(), None);
        for check in proof.required() {
            let mut line = Line {
                check,
                ran: false,
                reason: None,
                error: None,
                output: String::new(),
            };
            let is_known = match (check, proof.status(check)) {
                (Check::Review, _) if is_replay => true,
                (Check::Rails | Check::Scope | Check::Spec, _)
                | (_, Status::Owed | Status::Stale) => false,
                (_, Status::Passed) | (Check::Mutation, _) => !is_replay,
                (Check::Review, _) => !Judgement::has_broken_off(proof),
                // What failed may have been the machine.
                (Check::Lint | Check::Tests, Status::Failed) => false,
            };
            if is_replay && check == Check::Review {
                let source = match proof.status(check) {
                    Status::Passed | Status::Failed => "taken from its record",
                    Status::Owed | Status::Stale => "no review of this change is recorded",
                };
                line.reason = Some(format!("{source}, and CI asks no model"));
            } else if is_known {
                line.reason = Some("unchanged".into());
            } else if self.skip.contains(&check) {
                line.reason = Some("skipped".into());
            } else if let Some(first) = obstacle.filter(|_| check >= Check::Mutation) {
                line.reason = Some(format!("waits for {first}"));
            } else {
                match self.observe(check, proof, place, also) {
                    Ok(output) => (line.ran, line.output) = (true, output),
                    Err(error) => {
                        adlc_base::process::check_interrupt()?;
                        (line.reason, line.error) = (
                            Some(format!("could not run: {}", error.in_full())),
                            Some(error),
                        );
                    }
                }
            }
            // A record from before says nothing if this run was to replace it.
            if !line.ran
                && (is_replay && check != Check::Review
                    || line.error.is_some() && check < Check::Lint)
            {
                proof.log.forget(check);
            }
            if check < Check::Mutation
                && !self.skip.contains(&check)
                && proof.status(check) != Status::Passed
            {
                obstacle.get_or_insert(check);
            }
            lines.push(line);
        }
        Ok(lines)
    }

    /// Returns what there is to show of a command's output.
    fn observe(
        &self,
        check: Check,
        proof: &mut Proof,
        place: &Place,
        also: &[Glob],
    ) -> Result<String> {
        let outcome = match check {
            Check::Rails => rails::rails(proof)?,
            Check::Scope => rails::scope(proof, also)?,
            Check::Spec => spec::spec(proof)?,
            Check::Lint => tests::lint(proof, place)?,
            Check::Tests => tests::tests(proof, place)?,
            Check::Mutation => mutation(proof, place)?,
            Check::Review => {
                let model = Model::Live(Live::new(self.model, proof.work.project, self.host));
                let mut judgement = Judgement::of(proof, &model).map_err(|pause| match pause {
                    Pause::Error(error) => error,
                    Pause::Prompts(_) => Error::new("there is no model to ask"),
                })?;
                return judgement.record(proof).map(|()| String::new());
            }
        };
        let output = outcome.output.clone();
        proof.observe(check, outcome).map(|()| output)
    }
}

fn mutation(proof: &Proof, place: &Place) -> Result<Outcome> {
    let (work, side) = (&proof.work, pins::side_of(proof)?);
    let is_source = |path: &str| {
        !syntax::is_test(path)
            && !path.starts_with('.')
            && side
                .parts
                .get(path)
                .is_none_or(|part| part.role == Role::Inline)
    };
    let mut budget = Budget::of(&proof.settings);
    // On a quicker machine, CI would else find survivors that the author was never shown.
    if let (None, Some(tried)) = (
        &proof.file,
        proof
            .log
            .outcome(Check::Mutation)
            .and_then(|outcome| outcome.memory["tried"].as_u64()),
    ) {
        budget.most = FEWEST_REPLAYED.max(tried as usize);
    }
    let (suite, sources) = (
        Suite::of(&proof.settings, work.project)?,
        Source::all_in(work, is_source),
    );
    Ok(Mutation {
        work,
        side: &side,
        place,
        suite: &suite,
        sources: &sources,
        budget,
        is_fresh: false,
    }
    .run()?
    .outcome())
}
