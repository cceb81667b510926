//! Tells from git's history whether an open ticket's work has shipped.
//!
//! That a ticket's scope matches files proves nothing, since most work is on files that exist. So
//! this asks what has happened since the ticket was committed. The history is read once, for all tickets.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use adlc_base::Result;
use adlc_lifecycle::proof::board;
use adlc_lifecycle::ticket::{FLAT, SHARDED};
use adlc_lifecycle::{Git, Glob, Store, Ticket};
use regex_lite::Regex;

const DONE: [&str; 6] = [
    "done",
    "closed",
    "complete",
    "completed",
    "archived",
    "shipped",
];

pub enum Shipping {
    Shipped(String),
    Touched,
    Open,
}

struct Commit {
    id: String,
    message: String,
    files: Vec<String>,
}

/// Each is a position among the commits. A file from before them all has none.
#[derive(Default)]
struct Life {
    is_present: bool,
    created: Option<usize>,
    changed: Option<usize>,
}

#[derive(Default)]
pub struct History {
    /// From the first that has a ticket on, each after its parents.
    commits: Vec<Commit>,
    /// The position of the commit in which each ticket was written.
    births: HashMap<String, usize>,
    files: BTreeMap<String, Life>,
    /// The positions of the commits whose messages have each word.
    words: HashMap<String, Vec<usize>>,
}

/// The ids of the tickets that are open in `store`, and whose work the main branch has.
pub fn merged(git: Git, store: &Store) -> BTreeSet<String> {
    let completed: BTreeSet<String> = board::completed_on_main(git)
        .iter()
        .map(|ticket| ticket.id().into())
        .collect();
    let history = git
        .merge_base(None)
        .and_then(|base| History::at(git, &base))
        .unwrap_or_default();
    let open = store.tickets.iter().filter(|ticket| !ticket.is_completed());
    let merged = open.filter(|ticket| {
        completed.contains(ticket.id()) || matches!(history.of(ticket), Shipping::Shipped(_))
    });
    merged.map(|ticket| ticket.id().into()).collect()
}

fn is_part_of_word(c: char) -> bool {
    c.is_alphanumeric() || c == '-'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_part_of_word(c))
        .filter(|word| !word.is_empty())
}

impl History {
    pub fn at(git: Git, revision: &str) -> Result<Self> {
        let tip = git.commit(revision)?;
        let log = |more: &[&str]| {
            git.text(
                &[
                    &[
                        "log",
                        "--topo-order",
                        "--reverse",
                        "--no-renames",
                        "--no-show-signature",
                        "--relative",
                    ],
                    more,
                ]
                .concat(),
            )
        };
        let patches = log(&[
            "--format=%x01%H",
            "--patch",
            "--unified=0",
            "--text",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            &tip,
            "--",
            FLAT,
            SHARDED,
        ])?;
        let id_field = Regex::new(r#""id"\s*:\s*("(?:[^"\\]|\\.)*")"#).expect("it is valid");
        let (mut births, mut first) = (HashMap::<String, &str>::new(), None);
        for (commit, patch) in patches
            .split('\x01')
            .filter_map(|entry| entry.split_once('\n'))
        {
            first.get_or_insert(commit);
            for found in patch
                .lines()
                .filter(|line| line.starts_with('+'))
                .flat_map(|line| id_field.captures_iter(line))
            {
                births
                    .entry(serde_json::from_str(&found[1]).unwrap_or_default())
                    .or_insert(commit);
            }
        }
        let mut history = Self::default();
        let Some(first) = first else {
            return Ok(history);
        };
        for file in git.fields(&["ls-tree", "-r", "--name-only", "-z", &tip])? {
            history.files.insert(
                file,
                Life {
                    is_present: true,
                    ..Life::default()
                },
            );
        }
        for entry in log(&[
            "-z",
            "--format=%x01%H %B",
            "--name-status",
            &tip,
            "--not",
            &format!("{first}^@"),
            "--",
        ])?
        .split('\x01')
        {
            let mut fields = entry.split('\0');
            let Some((id, message)) = fields.next().and_then(|head| head.split_once(' ')) else {
                continue;
            };
            let (position, mut files) = (history.commits.len(), Vec::new());
            while let (Some(status), Some(file)) = (fields.next(), fields.next()) {
                let life = history.files.entry(file.into()).or_default();
                if life.changed.replace(position).is_none() && status.trim() == "A" {
                    life.created = Some(position);
                }
                files.push(file.to_owned());
            }
            words(message)
                .for_each(|word| history.words.entry(word.into()).or_default().push(position));
            history.commits.push(Commit {
                id: id.into(),
                message: message.into(),
                files,
            });
        }
        let positions: HashMap<&str, usize> = history
            .commits
            .iter()
            .map(|commit| commit.id.as_str())
            .zip(0..)
            .collect();
        history.births = births
            .into_iter()
            .filter_map(|(id, commit)| Some((id, *positions.get(commit)?)))
            .collect();
        Ok(history)
    }

    pub fn of(&self, ticket: &Ticket) -> Shipping {
        if let Some(status) = ticket.text("status") {
            let is_done = DONE.contains(&status.trim().to_lowercase().as_str());
            return if is_done {
                Shipping::Shipped(format!("its status is {status}"))
            } else {
                Shipping::Open
            };
        }
        let scope = ticket.scope();
        let Some(&birth) = self
            .births
            .get(ticket.id())
            .filter(|_| !ticket.is_completed() && !scope.is_empty())
        else {
            return Shipping::Open;
        };
        let has = |glob: &Glob, holds: &dyn Fn(&Life) -> bool| {
            let near = self
                .files
                .range(glob.stem().to_owned()..)
                .take_while(|(file, _)| file.starts_with(glob.stem()));
            near.into_iter()
                .any(|(file, life)| holds(life) && glob.matches(file))
        };
        if !scope.iter().all(|glob| {
            has(glob, &|life| life.is_present) && has(glob, &|life| life.changed > Some(birth))
        }) {
            return Shipping::Open;
        }
        if !scope.iter().any(|glob| {
            has(glob, &|life| {
                life.created <= Some(birth) && (life.is_present || life.changed > Some(birth))
            })
        }) {
            return Shipping::Shipped(
                "all that its scope names has been created since it was written".into(),
            );
        }
        let id = ticket.id();
        let candidates = words(id)
            .next()
            .and_then(|word| self.words.get(word))
            .into_iter()
            .flatten();
        let mut later = candidates
            .rev()
            .filter(|position| **position > birth)
            .map(|position| &self.commits[*position]);
        match later.find(|commit| {
            commit.names(id)
                && commit
                    .files
                    .iter()
                    .any(|file| scope.iter().any(|glob| glob.matches(file)))
        }) {
            Some(commit) => Shipping::Shipped(format!(
                "{:.7} names it, and all of its scope has changed",
                commit.id
            )),
            None => Shipping::Touched,
        }
    }
}

impl Commit {
    /// Whether a ticket's id is a word of its message.
    fn names(&self, id: &str) -> bool {
        self.message.match_indices(id).any(|(start, _)| {
            let (before, after) = (&self.message[..start], &self.message[start + id.len()..]);
            // A bare number may be any number.
            (id.contains(char::is_alphabetic) || before.ends_with('#'))
                && !before.ends_with(is_part_of_word)
                && !after.starts_with(is_part_of_word)
        })
    }
}
