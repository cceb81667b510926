//! When the agent goes idle, looks for a broken ledger and for risky work that nobody has reviewed.

use adlc_base::{Workspace, text};
use adlc_lifecycle::evidence::PROSECUTION;
use adlc_lifecycle::ledger::Entry;
use adlc_lifecycle::{Evidence, Git, Ledger};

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

/// Each warning is given once in a session.
pub fn run(project: &Workspace, memory: &mut Memory) -> Vec<String> {
    let mut warnings = Vec::new();
    let active = adlc_lifecycle::ticket::active_id(project).ok().flatten();
    let is_review = |entry: &Entry| {
        let tickets = entry.text("ticket").zip(active.as_deref());
        REVIEWS.contains(&entry.kind()) && tickets.is_none_or(|(its, active)| its == active)
    };
    let review = Ledger::of(project)
        .newest_by(|entry| is_review(entry).then_some(()))
        .map_err(|error| warnings.push(error.in_full()))
        .unwrap_or_default();
    if review.is_empty() {
        let risky = changed_paths(project)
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

fn changed_paths(project: &Workspace) -> std::collections::BTreeSet<String> {
    let git = Git(project);
    let committed = git
        .merge_base(None)
        .and_then(|base| git.fields(&["diff", "--name-only", "--relative", "-z", &base, "HEAD"]));
    let is_ours = |path: &String| {
        path == adlc_base::paths::LOCK || path.starts_with(".adlc/") || path.starts_with(".agents/")
    };
    git.uncommitted()
        .into_iter()
        .chain(committed)
        .flatten()
        .filter(|path| !is_ours(path))
        .collect()
}

fn risk(path: &str) -> Option<&'static str> {
    let path = path.to_lowercase();
    let words: Vec<&str> = path.split(|c: char| !c.is_alphanumeric()).collect();
    RISKS
        .iter()
        .find(|(_, signs)| signs.split(' ').any(|sign| words.contains(&sign)))
        .map(|(kind, _)| *kind)
}
