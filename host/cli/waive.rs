//! `adlc waive`: a person overrules a finding.

use adlc_base::{Error, Result, Workspace};
use adlc_lifecycle::access::Reserved;
use adlc_lifecycle::proof::{Fact, Problem, Proof, Work};
use adlc_lifecycle::{Access, AccessOf, Line, Store, ticket};
use serde_json::json;

use super::change::{self, Options};
use super::rails;
use super::verdict::Verdict;
use crate::ui::sayln;

#[derive(clap::Args)]
pub struct Args {
    /// The numbers that `adlc check` or `adlc prosecute` gave
    #[arg(value_name = "N", required = true)]
    numbers: Vec<u32>,
    /// Why; the pull request shows it
    #[arg(long, value_name = "TEXT", value_parser = change::reason)]
    reason: String,
    #[command(flatten)]
    options: Options,
}

pub fn access(_: &Line) -> Access {
    Access::Reserved(Reserved::Decision)
}

pub fn run(
    Args {
        numbers,
        reason,
        options,
    }: &Args,
    access_of: AccessOf,
) -> Result<Verdict> {
    let project = &Workspace::here()?;
    let id = options
        .ticket
        .clone()
        .map_or_else(|| ticket::active_id(project), |id| Ok(Some(id)))?;
    let ticket = id
        .map(|id| Store::require(project, None)?.require_ticket(&id))
        .transpose()?;
    let mut proof = Proof::of_any(Work::here(project, options.base.as_deref())?, ticket)?;
    let find = |number: &u32| {
        let found = proof
            .log
            .problems()
            .find(|problem| problem.number == Some(*number));
        found.cloned().ok_or_else(|| {
            Error::refusal(format!("there is no finding {number}"))
                .hint("`adlc check` gives a number to each that can be waived")
        })
    };
    let problems: Vec<Problem> = numbers.iter().map(find).collect::<Result<_>>()?;
    for problem in &problems {
        if !proof.log.is_waived(problem) {
            proof.record(Fact::Waive {
                problem: problem.clone(),
                decision: change::decision(project, reason),
            })?;
        }
        if !options.json {
            sayln!("Waived {problem}");
        }
    }
    rails::follow_pointer(project, access_of)?;
    if proof.is_tracked() || options.json {
        change::report(&proof, options.json, json!({"waived": problems}));
    }
    Ok(Verdict::Done)
}
