//! When the agent goes idle, looks for a broken ledger and for risky work that nobody has reviewed.

use std::collections::BTreeSet;
use std::path::Path;

use adlc_base::{LOCK, WorkTree, Workspace, files, limits, text};
use adlc_lifecycle::evidence::PROSECUTION;
use adlc_lifecycle::handoff::SessionId;
use adlc_lifecycle::ledger::Entry;
use adlc_lifecycle::proof::log;
use adlc_lifecycle::{Evidence, Git, Ledger, ticket};
use serde::{Deserialize, Serialize};

use super::memory::Memory;

/// Each kind of risk, with the words of a path that suggest it.
const RISKS: [(&str, &str); 7] = [
    (
        "auth",
        "auth authn authz oauth login authentication authorization permissions acl rbac",
    ),
    ("guards", "guard guards sandbox policy policies"),
    ("secrets", "secret secrets credential credentials env pem"),
    ("deletion", "delete deletion destroy purge wipe"),
    ("migrations", "migration migrations migrate"),
    ("CI", "ci workflows circleci jenkinsfile dockerfile"),
    ("lockfiles", "lock lockb sum"),
];
const REVIEWS: [&str; 3] = ["adversarial-review", PROSECUTION, Evidence::Review.kind()];
const MOST_NAMED: usize = 5;
/// From about 1,500 files on, git takes too long to ask, and only the session's own edits are looked at.
const LARGE_INDEX: u64 = 128 << 10;

/// Each warning is given once in a session.
pub fn run(project: &Workspace, memory: &mut Memory) -> Vec<String> {
    let mut warnings = Vec::new();
    let Reviewed {
        is_reviewed, fault, ..
    } = Reviewed::of(project);
    warnings.extend(fault);
    // Such a ticket owes its review to `adlc check`.
    let has_log = || {
        ticket::active_id(project)
            .ok()
            .flatten()
            .is_some_and(|id| project.root.join(log::file(&id)).exists())
    };
    if !is_reviewed && !has_log() {
        let risky = changed_paths(project, memory)
            .into_iter()
            .filter_map(|path| Some(format!("{path} ({})", risk(&path)?)));
        let risky: Vec<String> = risky
            .take(MOST_NAMED)
            .map(|path| text::excerpt(&path, 200))
            .collect();
        if !risky.is_empty() {
            warnings.push(format!(
                "Risky paths have changed, and the ledger has no `adversarial-review`: {}.",
                risky.join(", ")
            ));
        }
    }
    warnings.retain(|warning| memory.is_news(warning.clone()));
    warnings
}

/// What the ledger came to, which holds until that or the active ticket changes.
#[derive(Serialize, Deserialize)]
struct Reviewed {
    of: (String, Option<String>),
    is_reviewed: bool,
    fault: Option<String>,
}

impl Reviewed {
    fn of(project: &Workspace) -> Self {
        let (ledger, file) = (
            Ledger::of(project),
            SessionId::unnamed().file(project, "audit.json"),
        );
        let active = ticket::active_id(project).ok().flatten();
        let stamp = ledger.stamp();
        let is_empty = stamp.is_empty();
        let of = (stamp, active);
        if let Ok(Some(known)) = files::read_json::<Self>(&file, &limits::RECORD)
            && known.of == of
        {
            return known;
        }
        let is_review = |entry: &Entry| {
            let tickets = entry.text("ticket").zip(of.1.as_deref());
            REVIEWS.contains(&entry.kind()) && tickets.is_none_or(|(its, active)| its == active)
        };
        let review = ledger.newest_by(|entry| is_review(entry).then_some(()));
        let reviewed = Self {
            is_reviewed: review.as_ref().is_ok_and(|review| !review.is_empty()),
            fault: review.err().map(|error| error.in_full()),
            of,
        };
        if !is_empty {
            _ = files::replace(&file, files::pretty(&reviewed));
        }
        reviewed
    }
}

fn changed_paths(project: &Workspace, memory: &mut Memory) -> BTreeSet<String> {
    let Some(tree) = WorkTree::around(&project.root) else {
        return BTreeSet::new();
    };
    let mut paths = BTreeSet::new();
    if tree
        .own
        .join("index")
        .metadata()
        .is_ok_and(|index| index.len() > LARGE_INDEX)
    {
        paths.extend(
            memory
                .notes
                .edits
                .iter()
                .filter(|path| Path::new(path).is_relative())
                .cloned(),
        );
    } else {
        let (git, mark) = (Git(project), tree.log_length());
        paths.extend(git.uncommitted().unwrap_or_default());
        if memory.notes.audited.replace(mark) != Some(mark)
            && let Ok(base) = git.merge_base(None)
        {
            paths.extend(
                git.fields(&["diff", "--name-only", "--relative", "-z", &base, "HEAD"])
                    .unwrap_or_default(),
            );
        }
    }
    paths.retain(|path| {
        path != LOCK && !path.starts_with(".adlc/") && !path.starts_with(".agents/")
    });
    paths
}

fn risk(path: &str) -> Option<&'static str> {
    let path = path.to_lowercase();
    let words: Vec<&str> = path.split(|c: char| !c.is_alphanumeric()).collect();
    RISKS
        .iter()
        .find(|(_, signs)| signs.split(' ').any(|sign| words.contains(&sign)))
        .map(|(kind, _)| *kind)
}
