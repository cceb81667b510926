//! The commit-time gate: holds a branch's commits to the rails of the base, which it cannot alter.

mod approval;
mod records;
mod snapshot;

use std::fmt;
use std::path::Path;

use adlc_base::process::variable;
use adlc_base::{Result, Workspace, text};
use adlc_lifecycle::changes::{Change, Later};
use adlc_lifecycle::proof::{Proof, Work};
use adlc_lifecycle::ticket::change;
use adlc_lifecycle::{Access, Draft, Git, Glob, Ticket, config};
use serde::Serialize;
use serde_json::{Value, json};

use self::snapshot::Snapshot;
use super::rails_guard::{Violation, broken_pins, suppressions};
use crate::context::Context;
use crate::gate::{Gate, Report};

const STORE_MARKER: &str = ".adlc/tickets/.store.json";
const TRUST_ROOTS: [&str; 4] = [
    config::FILE,
    ".adlc/admin.pub",
    STORE_MARKER,
    config::WORKFLOW,
];

/// Fail if this branch's commits change what the base has frozen
#[derive(clap::Args)]
pub struct RailsGuardCi {
    /// The trusted branch [default: $RAILS_BASE, origin/$BASE_REF or origin/main]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Another path that only a code owner may let change
    #[arg(long, value_name = "PATH")]
    trust_root: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    tool: &'static str,
    pub base: String,
    pub merge_base: String,
    rail_globs: Vec<Glob>,
    /// What the branch's own tickets have frozen.
    pinned: Vec<String>,
    passed: bool,
    pub violations: Vec<Violation>,
    /// What was allowed, and a reviewer should know of.
    pub notes: Vec<String>,
}

impl Gate for RailsGuardCi {
    type Report = Ruling;
    const ACCESS: Access = Access::Writes(&[]);

    fn run(&self, context: &Context) -> Result<Ruling> {
        Ok(rule(&context.project, self.base.as_deref(), &self.trust_root)?.1)
    }
}

/// Also says where the project is. `trust_roots` are those besides the usual ones.
pub fn rule(
    here: &Workspace,
    base: Option<&str>,
    trust_roots: &[String],
) -> Result<(Workspace, Ruling)> {
    let named = base.map(String::from).or(variable("RAILS_BASE"));
    let named = named
        .unwrap_or_else(|| format!("origin/{}", variable("BASE_REF").unwrap_or("main".into())));
    let base = Git(here).commit(&named)?;
    let project = project_at(&base)?;
    let git = Git(&project);
    let (merge_base, head) = (git.merge_base(Some(&base))?, git.commit("HEAD")?);
    // Rails come from the base's tip. The branch answers only for what it did since it forked.
    let trusted = Snapshot::at(git, &base).map_err(|error| error.within(&named))?;
    let before = Snapshot::at(git, &merge_base).map_err(|error| error.within("the merge base"))?;
    let after = Snapshot::at(git, &head).map_err(|error| error.within("HEAD"))?;
    let changes = git.changes(&merge_base, Later::Commit(&head))?;

    let open: Vec<&Ticket> = trusted
        .tickets()
        .iter()
        .filter(|ticket| !ticket.is_completed())
        .collect();
    let rail_globs = open.iter().flat_map(|ticket| ticket.rails()).collect();
    let mut ruling = Ruling {
        tool: "rails-guard-ci",
        base,
        merge_base,
        rail_globs,
        pinned: Vec::new(),
        passed: false,
        violations: Vec::new(),
        notes: Vec::new(),
    };
    let work = || Work::since(&project, ruling.merge_base.clone(), Some(head.clone()));
    let proofs = Proof::tickets_in(&work()?)?
        .into_iter()
        .map(|ticket| Proof::of(work()?, ticket));
    let proofs: Vec<Proof> = proofs.collect::<Result<_>>()?;
    if trusted.store.is_none() && trusted.config.is_none() {
        ruling.notes.push(format!(
            "{named} has no tickets and no config yet, so nothing is frozen"
        ));
        ruling
            .violations
            .extend(records::first_evidence(&before.ledger, &after.ledger));
    } else {
        records::check_config(&trusted, &before, &after)?;
        let is_migration = records::is_migration(&before, &after, &changes);
        if is_migration {
            ruling
                .notes
                .push("the ticket store is migrated, with every ticket intact".into());
        }
        ruling.violations.extend(records::tickets(
            &trusted,
            &before,
            &after,
            &proofs,
            is_migration,
        ));
        ruling.violations.extend(records::ledger(
            &trusted.ledger,
            &before.ledger,
            &after.ledger,
        ));
        ruling.check_rails(git, &changes, &open, &proofs, &trusted)?;
        if !ruling.rail_globs.is_empty() {
            ruling
                .violations
                .extend(suppressions(git, &changes, &open)?);
        }
        let roots = TRUST_ROOTS
            .into_iter()
            .chain(approval::CODEOWNERS)
            .filter(|root| !is_migration || *root != STORE_MARKER);
        ruling.check_trust_roots(
            &changes,
            &Glob::all(roots.chain(trust_roots.iter().map(String::as_str))),
            &trusted,
        );
    }
    // A later ticket may change what an accepted one had frozen.
    for (_, proof) in proofs
        .iter()
        .enumerate()
        .filter(|(index, proof)| index + 1 == proofs.len() || !proof.ticket.is_completed())
    {
        ruling.violations.extend(broken_pins(proof, "pin")?);
        ruling.pinned.extend(
            proof
                .log
                .freeze()
                .into_iter()
                .flat_map(|freeze| freeze.pins.keys().cloned()),
        );
    }
    let is_rail = |file: &String| ruling.rail_globs.iter().any(|rail| rail.matches(file));
    if let Some(file) = git.uncommitted()?.into_iter().find(is_rail) {
        log::warn!(
            "only commits are judged, and {file} is not committed; `adlc rails-guard` sees it"
        );
    }
    ruling.passed = ruling.violations.is_empty();
    Ok((project.clone(), ruling))
}

/// The branch may have added or deleted an `.adlc/`, so the base says where the project is.
fn project_at(base: &str) -> Result<Workspace> {
    let has_state = |project: &Workspace| {
        Git(project)
            .bytes(&["ls-tree", base, "--", ".adlc"])
            .is_ok_and(|found| !found.is_empty())
    };
    Workspace::nearest(Path::new("."), has_state).map_or_else(Workspace::here, Ok)
}

impl Ruling {
    fn check_rails(
        &mut self,
        git: Git,
        changes: &[Change],
        open: &[&Ticket],
        proofs: &[Proof],
        trusted: &Snapshot,
    ) -> Result<()> {
        let rails: Vec<(Glob, &str)> = open
            .iter()
            .flat_map(|ticket| ticket.rails().into_iter().map(|rail| (rail, ticket.id())))
            .collect();
        for change in changes {
            for path in change.paths() {
                let Some((rail, id)) = rails.iter().find(|(rail, _)| rail.matches(path)) else {
                    continue;
                };
                if change
                    .before
                    .as_ref()
                    .is_none_or(|before| before.path != path)
                {
                    self.notes.push(format!(
                        "{path} is added under the rail `{rail}` of ticket {id}"
                    ));
                } else if is_version_bump(git, change, path)? {
                    self.notes.push(format!(
                        "{path} is a rail of ticket {id}, and only its version has changed"
                    ));
                } else {
                    let mut message = format!(
                        "{}, and frozen by the rail `{rail}` of ticket {id}",
                        change.verb()
                    );
                    // An amendment is the branch's own word, so what the base has frozen takes an owner's too.
                    let freezes = proofs
                        .iter()
                        .filter(|proof| proof.ticket.id() == *id)
                        .flat_map(|proof| proof.log.freezes());
                    if freezes
                        .into_iter()
                        .any(|freeze| freeze.amendment.is_some() && freeze.pins.contains_key(path))
                    {
                        match approval::approver(path, &trusted.code_owners) {
                            Ok(owner) => {
                                self.notes.push(format!("{path} is a rail of ticket {id}, and {owner} has approved its amendment"));
                                continue;
                            }
                            Err(lack) => message += &format!("; it is amended, and {lack}"),
                        }
                    }
                    self.violations
                        .push(Violation::new("rail-edit", path, message));
                }
            }
        }
        Ok(())
    }

    fn check_trust_roots(&mut self, changes: &[Change], roots: &[Glob], trusted: &Snapshot) {
        for path in changes
            .iter()
            .flat_map(Change::paths)
            .filter(|path| roots.iter().any(|root| root.matches(path)))
        {
            match approval::approver(path, &trusted.code_owners) {
                Ok(owner) => self.notes.push(format!(
                    "{path} is a trust root, and {owner} has approved its change"
                )),
                Err(lack) => self.violations.push(Violation::new(
                    "trust-root",
                    path,
                    format!("is a trust root, and {lack}"),
                )),
            }
        }
    }
}

fn is_version_bump(git: Git, change: &Change, path: &str) -> Result<bool> {
    fn unversioned(json: &str) -> Option<String> {
        let mut manifest: Value = text::parse_json(json).ok()?;
        let plugins = (0..manifest["plugins"].as_array().map_or(0, Vec::len))
            .map(|index| format!("/plugins/{index}"));
        for holder in [String::new(), "/metadata".into()]
            .into_iter()
            .chain(plugins)
        {
            if let Some(version @ Value::String(_)) =
                manifest.pointer_mut(&format!("{holder}/version"))
            {
                *version = "".into();
            }
        }
        Some(manifest.to_string())
    }
    if !change::is_manifest(path) || change.verb() != "edited" {
        return Ok(false);
    }
    let rewrite = git.rewrites([change])?.pop();
    Ok(rewrite.is_some_and(|rewrite| {
        unversioned(&rewrite.before)
            .is_some_and(|before| Some(before) == unversioned(&rewrite.after))
    }))
}

impl Report for Ruling {
    fn passed(&self) -> bool {
        self.passed
    }

    fn evidence(&self) -> Vec<Draft> {
        let data = json!({"base": self.base, "mergeBase": self.merge_base});
        vec![Draft::new("rails-guard-ci", data)]
    }
}

impl fmt::Display for Ruling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for note in &self.notes {
            writeln!(f, "note: {note}")?;
        }
        for violation in &self.violations {
            writeln!(f, "{violation}")?;
        }
        match self.violations.len() {
            0 if self.rail_globs.is_empty() && self.pinned.is_empty() => write!(
                f,
                "Passed, though no file is frozen, on the base or on this branch."
            ),
            0 => {
                let frozen = self
                    .rail_globs
                    .iter()
                    .map(Glob::as_str)
                    .chain(self.pinned.iter().map(String::as_str));
                write!(
                    f,
                    "Passed. These are as they were frozen: {}.",
                    text::excerpt(&text::list(frozen), 400)
                )
            }
            count => write!(
                f,
                "Failed: {} since {:.7}.",
                text::count(count, "violation"),
                self.merge_base
            ),
        }
    }
}
