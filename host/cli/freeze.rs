//! `adlc freeze`: pins the tests that fail without the change.

use std::path::PathBuf;

use adlc_base::{Result, Workspace, err, text};
use adlc_gates::checks::freeze::{self, Request};
use adlc_lifecycle::proof::Proof;
use adlc_lifecycle::{Access, AccessOf, Line};
use serde_json::json;

use super::change::{self, Options};
use super::verdict::Verdict;
use crate::ui::sayln;

const MOST_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub tests: Tests,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args)]
pub struct Tests {
    /// Files or folders to pin besides the tests that have changed since the base
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// No test need fail first, as in a refactoring; the pull request shows why
    #[arg(long, value_name = "REASON", value_parser = change::reason)]
    green: Option<String>,
}

pub fn access(_: &Line) -> Access {
    Access::Runs
}

impl Tests {
    pub fn request(&self, project: &Workspace) -> Result<Request> {
        let mut files = Vec::new();
        for typed in &self.paths {
            let shown = project.show_typed(typed)?;
            let found = project
                .relative(&project.root.join(&shown))
                .filter(|_| !shown.is_empty())
                .map(|_| project.files(&shown))
                .unwrap_or_default();
            if found.is_empty() {
                return Err(err!(
                    "{} is no file of this project's, and no folder with any",
                    typed.display()
                ));
            }
            files.extend(found);
        }
        Ok(Request {
            files,
            green: self.green.clone(),
            amendment: None,
        })
    }
}

pub fn run(Args { tests, options }: &Args, access_of: AccessOf) -> Result<Verdict> {
    let project = &Workspace::here()?;
    change::track_evidence(project)?;
    let mut proof = options.proof(project)?;
    let freeze = freeze::freeze(&proof, tests.request(project)?)?;
    change::as_anyone(project, access_of, || change::enforce(&mut proof, freeze))?;
    report(&proof, options.json);
    Ok(Verdict::Done)
}

pub fn report(proof: &Proof, as_json: bool) {
    let Some(freeze) = proof.log.freeze() else {
        return;
    };
    let listed = |names: Vec<&String>| {
        let more =
            (names.len() > MOST_SHOWN).then(|| format!("and {} more", names.len() - MOST_SHOWN));
        names
            .iter()
            .take(MOST_SHOWN)
            .map(|name| text::excerpt(name, 200))
            .chain(more)
            .for_each(|name| sayln!("  {name}"));
    };
    if !as_json {
        match (&freeze.green, freeze.red.names().count()) {
            (Some(reason), _) => sayln!("The tests pass, and none need fail: {reason}"),
            (_, 0) => sayln!(
                "`{}` fails without the change. It names no test, so the proof is weaker.",
                freeze.command
            ),
            _ => sayln!("Failing without the change:"),
        }
        listed(freeze.red.described().iter().collect());
        sayln!("Frozen, with the command `{}`:", freeze.command);
        listed(freeze.pins.keys().collect());
    }
    change::report(
        proof,
        as_json,
        json!({"frozen": Vec::from_iter(freeze.pins.keys()), "command": freeze.command, "red": freeze.red, "green": freeze.green}),
    );
}
