//! `adlc approve`: a person approves a feature's spec.

use adlc_base::{Error, Result, Workspace, text};
use adlc_gates::checks::spec;
use adlc_lifecycle::access::Reserved;
use adlc_lifecycle::proof::Fact;
use adlc_lifecycle::{Access, AccessOf, Line};
use serde_json::json;

use super::change::{self, Options};
use super::rails;
use super::verdict::Verdict;
use crate::ui::{self, sayln};

#[derive(clap::Args)]
pub struct Args {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    options: Options,
}

pub fn access(_: &Line) -> Access {
    Access::Reserved(Reserved::Decision)
}

pub fn run(Args { yes, options }: &Args, access_of: AccessOf) -> Result<Verdict> {
    let project = &Workspace::here()?;
    change::track_evidence(project)?;
    let mut proof = options.proof(project)?;
    let faults = spec::faults(&proof)?;
    let Some(spec) = proof.spec()?.filter(|_| faults.is_empty()) else {
        return Err(Error::refusal(text::list(faults))
            .hint("each criterion must name the test or the command that checks it"));
    };
    if !yes && ui::is_interactive() {
        spec.text
            .iter()
            .flat_map(|text| text.lines())
            .for_each(ui::show);
        if !ui::confirm("Approve this spec?")? {
            return Ok(Verdict::Failed);
        }
    }
    if !proof.is_approved() {
        proof.record(Fact::Approve {
            spec: spec.hash,
            decision: change::decision(project, ""),
        })?;
    }
    rails::follow_pointer(project, access_of)?;
    if !options.json {
        sayln!("Approved {}", proof.spec_file());
    }
    change::report(&proof, options.json, json!({"spec": proof.spec_file()}));
    Ok(Verdict::Done)
}
