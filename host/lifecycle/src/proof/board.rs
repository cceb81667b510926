//! Where every ticket stands, in whichever work tree or branch it is under way.

use std::collections::BTreeMap;
use std::fmt;

use adlc_base::{Result, Workspace, text};
use serde::Serialize;

use super::log;
use super::standing::{Actor, Proof, Stage, Step};
use super::work::Work;
use crate::git::Git;
use crate::ticket::{self, FLAT, SHARDED, Store, Ticket};

/// How many branches are looked into, the newest first.
const MOST_BRANCHES: usize = 100;

#[derive(Serialize)]
pub struct Row {
    pub id: String,
    pub title: String,
    pub state: Stage,
    pub branch: Option<String>,
    /// The folder of another work tree.
    pub worktree: Option<String>,
    /// Whether it is under way in this one.
    pub here: bool,
    /// The tickets that it waits for.
    pub blockers: Vec<String>,
    pub next: Option<Step>,
}

impl Row {
    fn new(ticket: &Ticket, state: Stage, next: Option<Step>) -> Self {
        Self {
            id: ticket.id().into(),
            title: ticket.title().into(),
            state,
            branch: None,
            worktree: None,
            here: false,
            blockers: Vec::new(),
            next,
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", text::excerpt(&self.id, 80), self.state)?;
        match (&self.branch, &self.worktree) {
            (_, Some(folder)) => write!(f, ", in the worktree {folder}")?,
            (Some(branch), _) => write!(
                f,
                ", on {}branch {branch}",
                if self.here { "this " } else { "" }
            )?,
            _ => {}
        }
        if !self.blockers.is_empty() {
            write!(
                f,
                ", waiting for {}",
                text::excerpt(&text::list(&self.blockers), 200)
            )?;
        }
        self.next
            .iter()
            .try_for_each(|step| write!(f, ". Next: {step}"))
    }
}

/// The open tickets that must land before `id`.
pub fn blockers(store: &Store, id: &str) -> Vec<String> {
    let earlier = store
        .tickets
        .iter()
        .filter(|ticket| !ticket.is_completed() && ticket.precedes().any(|to| to == id));
    earlier.map(|ticket| ticket.id().into()).collect()
}

/// This work tree's come first, and the merged ones last. `namespaces` are the refs to look through.
pub fn rows(project: &Workspace, namespaces: &[&str]) -> Result<Vec<Row>> {
    let (git, store) = (Git(project), Store::require(project, None)?);
    let mut rows = BTreeMap::new();
    let merged = completed_on_main(git);
    for ticket in &merged {
        rows.insert(
            ticket.id().to_owned(),
            Row::new(ticket, Stage::Merged, None),
        );
    }
    let mut seen = Vec::new();
    for place in [project.clone()]
        .into_iter()
        .chain(project.twins().into_iter().map(|(_, twin)| twin))
    {
        let (here, branch) = (place.root == project.root, Git(&place).branch());
        let found = under_way(&place, None);
        for row in if here {
            found?
        } else {
            found.unwrap_or_default()
        } {
            let worktree = (!here).then(|| project.show(&place.root));
            rows.entry(row.id.clone()).or_insert(Row {
                branch: branch.clone(),
                worktree,
                here,
                ..row
            });
        }
        seen.extend(branch);
    }
    for (branch, commit) in git
        .unmerged(namespaces, MOST_BRANCHES)
        .into_iter()
        .filter(|(branch, _)| !seen.contains(branch))
    {
        for row in under_way(project, Some(commit)).unwrap_or_default() {
            rows.entry(row.id.clone()).or_insert(Row {
                branch: Some(branch.clone()),
                ..row
            });
        }
    }
    let mut waits: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for ticket in store.tickets.iter().filter(|ticket| !ticket.is_completed()) {
        if rows
            .get(ticket.id())
            .is_none_or(|row| row.state != Stage::Merged)
        {
            ticket
                .precedes()
                .for_each(|id| waits.entry(id).or_default().push(ticket.id().into()));
        }
    }
    for ticket in &store.tickets {
        let blockers = waits.remove(ticket.id()).unwrap_or_default();
        let start = Step::new(
            Actor::Anyone,
            format!("adlc start {}", text::quoted(ticket.id())),
        );
        let row = rows
            .entry(ticket.id().into())
            .or_insert_with(|| match ticket.is_completed() {
                true => Row::new(ticket, Stage::Accepted, None),
                false if blockers.is_empty() => Row::new(ticket, Stage::Open, Some(start)),
                false => Row::new(ticket, Stage::Blocked, None),
            });
        row.blockers = blockers;
    }
    let mut rows: Vec<Row> = rows.into_values().collect();
    rows.sort_by_key(|row| (!row.here, row.branch.is_none(), row.state == Stage::Merged));
    Ok(rows)
}

/// The tickets of a work tree, or of one of its repository's commits.
fn under_way(project: &Workspace, commit: Option<String>) -> Result<Vec<Row>> {
    let git = Git(project);
    let Ok(base) = git.fork_point(commit.as_deref().unwrap_or("HEAD")) else {
        return Ok(Vec::new());
    };
    // Most branches have no ticket, and need not be read.
    if let Some(commit) = &commit
        && git
            .bytes(&["diff", "--quiet", &base, commit, "--", log::FOLDER])
            .is_ok()
    {
        return Ok(Vec::new());
    }
    let work = || Work::since(project, base.clone(), commit.clone());
    let mut tickets = Proof::tickets_in(&work()?)?;
    if commit.is_none()
        && let Ok(Some(id)) = ticket::active_id(project)
        && tickets.iter().all(|ticket| ticket.id() != id)
    {
        tickets.extend(
            Store::require(project, None)?
                .ticket(&id)
                .filter(|ticket| !ticket.is_completed())
                .cloned(),
        );
    }
    let mut rows = Vec::new();
    for ticket in tickets {
        let proof = Proof::of(work()?, ticket)?;
        let (stage, step) = proof.next();
        rows.push(Row::new(&proof.ticket, stage, Some(step)));
    }
    Ok(rows)
}

pub fn completed_on_main(git: Git) -> Vec<Ticket> {
    let mut tickets = Vec::new();
    for branch in git.main_branches() {
        for (path, bytes) in git.files_at(&branch, &[SHARDED, FLAT]).unwrap_or_default() {
            let json = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
            if path == FLAT {
                tickets.extend(Store::of_file(&json).unwrap_or_default().tickets);
            } else {
                tickets.extend(text::parse_json(&json).and_then(Ticket::new));
            }
        }
    }
    tickets.retain(Ticket::is_completed);
    tickets
}
