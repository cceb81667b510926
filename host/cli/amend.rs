//! `adlc amend`: a person freezes tests anew that have had to change.

use adlc_base::{Error, Result, Workspace};
use adlc_gates::checks::freeze::{Request, freeze};
use adlc_lifecycle::access::Reserved;
use adlc_lifecycle::{Access, AccessOf, Line};

use super::change::{self, Options};
use super::freeze::{Tests, report};
use super::rails;
use super::verdict::Verdict;

#[derive(clap::Args)]
pub struct Args {
    /// Why; the pull request shows it
    #[arg(long, value_name = "TEXT", value_parser = change::reason)]
    reason: String,
    #[command(flatten)]
    tests: Tests,
    #[command(flatten)]
    options: Options,
}

pub fn access(_: &Line) -> Access {
    Access::Reserved(Reserved::Decision)
}

pub fn run(
    Args {
        reason,
        tests,
        options,
    }: &Args,
    access_of: AccessOf,
) -> Result<Verdict> {
    let project = &Workspace::here()?;
    change::track_evidence(project)?;
    let mut proof = options.proof(project)?;
    let request = Request {
        amendment: Some(change::decision(project, reason)),
        ..tests.request(project)?
    };
    let unchanged = || {
        Error::refusal("nothing that is frozen has changed").hint("edit the test first; for the agent to do that, run `adlc ticket stop`, and amend afterwards")
    };
    let new = freeze(&proof, request)?.ok_or_else(unchanged)?;
    change::enforce(&mut proof, Some(new))?;
    rails::follow_pointer(project, access_of)?;
    report(&proof, options.json);
    Ok(Verdict::Done)
}
