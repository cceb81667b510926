//! Forecasts which tickets would collide if they were built at once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use adlc_base::{Result, Workspace, text};
use adlc_lifecycle::{Access, Draft, Evidence, Git, Glob, Ticket};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::gate::{Gate, Report, fraction, positive};
use crate::syntax::imports;

/// A commit of more files is a sweep, and says nothing of which belong together.
const LARGEST_COMMIT: usize = 50;

/// Forecast which open tickets collide, and how many can be built at once
#[derive(clap::Args)]
pub struct MergeForecast {
    /// How many you mean to build at once
    #[arg(long, value_name = "N")]
    width: Option<std::num::NonZeroUsize>,
    /// The minutes that a build takes
    #[arg(long, value_name = "X", requires = "merge_min", value_parser = positive)]
    build_min: Option<f64>,
    /// The minutes that a merge takes
    #[arg(long, value_name = "Y", requires = "build_min", value_parser = positive)]
    merge_min: Option<f64>,
    /// How many commits of history to read
    #[arg(long, value_name = "N", default_value = "500")]
    co_change_limit: usize,
    /// From this score on, a pair is built in sequence
    #[arg(long, value_name = "SCORE", default_value = "0.5", value_parser = fraction)]
    conflict_threshold: f64,
}

#[derive(Serialize)]
struct Pair {
    a: String,
    b: String,
    score: f64,
    signal: &'static str,
    verdict: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forecast {
    pairs: Vec<Pair>,
    waves: Vec<Vec<String>>,
    merge_order: Vec<String>,
    certified_width: usize,
    backpressure_width: Option<usize>,
    recommended_width: usize,
    gate_failures: Vec<String>,
    #[serde(skip)]
    store_hash: String,
}

/// What one ticket would touch.
struct Footprint<'f> {
    scope: Vec<Glob>,
    files: BTreeSet<&'f str>,
    imports: BTreeSet<&'f str>,
    /// Places where only one name may stand, each with the names that the ticket has there.
    slots: BTreeMap<String, BTreeSet<String>>,
}

impl Gate for MergeForecast {
    type Report = Forecast;
    const ACCESS: Access = Access::Checks;

    fn run(&self, context: &Context) -> Result<Forecast> {
        let (project, backlog) = (&context.project, context.backlog()?);
        let (tickets, graph) = (&backlog.tickets, backlog.graph()?);
        let files: BTreeSet<String> = project.files("").into_iter().collect();
        let footprints: Vec<Footprint> = tickets
            .par_iter()
            .map(|ticket| Footprint::of(project, ticket, &files))
            .collect();
        let history = History::new(match Git(project).commit("HEAD") {
            Ok(_) => Git(project).history(self.co_change_limit)?,
            Err(_) => Vec::new(),
        });

        let descendants = graph.descendants();
        let (mut pairs, mut conflicts, mut gate_failures) =
            (Vec::new(), BTreeSet::new(), Vec::new());
        for (a, b) in (0..tickets.len()).flat_map(|a| (a + 1..tickets.len()).map(move |b| (a, b))) {
            if descendants[a].contains(&b) || descendants[b].contains(&a) {
                continue;
            }
            let (score, signal) = footprints[a].against(&footprints[b], &history);
            let verdict = match signal {
                "scope-overlap" => "VETO",
                _ if score >= self.conflict_threshold && score > 0.0 => "SEQUENCE",
                _ => "PARALLEL",
            };
            let [first, second] = [a, b].map(|index| tickets[index].id().to_owned());
            if verdict == "VETO" && graph.waves[a] == graph.waves[b] {
                gate_failures.push(format!("{first} and {second} overlap in scope and share a wave: narrow one, or put one `--before` the other"));
            }
            if verdict != "PARALLEL" {
                conflicts.extend([(a, b), (b, a)]);
            }
            pairs.push(Pair {
                a: first,
                b: second,
                score,
                signal,
                verdict,
            });
        }

        let wave = |number| {
            (0..tickets.len())
                .filter(|&index| graph.waves[index] == number)
                .collect::<Vec<_>>()
        };
        let certified_width = independent_count(wave(0), &conflicts);
        let width = self.width.map(usize::from);
        if let Some(width) = width.filter(|width| *width > certified_width) {
            gate_failures.push(format!(
                "a width of {width} is over the certified {certified_width}"
            ));
        }
        let backpressure_width = self
            .build_min
            .zip(self.merge_min)
            .map(|(build, merge)| ((build / merge).round() as usize).max(1));
        let waves = (0..).map(wave).take_while(|wave| !wave.is_empty());
        let waves: Vec<Vec<String>> = waves
            .map(|wave| {
                wave.iter()
                    .map(|&index| tickets[index].id().into())
                    .collect()
            })
            .collect();
        Ok(Forecast {
            pairs,
            merge_order: waves.concat(),
            waves,
            certified_width,
            backpressure_width,
            recommended_width: width
                .into_iter()
                .chain(backpressure_width)
                .fold(certified_width, usize::min),
            gate_failures,
            store_hash: backlog.hash(),
        })
    }
}

/// The size of a set of `tickets` without a conflict, found by taking the least troubled first.
fn independent_count(mut tickets: Vec<usize>, conflicts: &BTreeSet<(usize, usize)>) -> usize {
    let all = tickets.clone();
    tickets.sort_by_cached_key(|&ticket| {
        all.iter()
            .filter(|&&other| conflicts.contains(&(ticket, other)))
            .count()
    });
    let mut taken: Vec<usize> = Vec::new();
    for ticket in tickets {
        if taken
            .iter()
            .all(|&other| !conflicts.contains(&(ticket, other)))
        {
            taken.push(ticket);
        }
    }
    taken.len()
}

impl<'f> Footprint<'f> {
    fn of(project: &Workspace, ticket: &Ticket, all: &'f BTreeSet<String>) -> Self {
        let scope = ticket.scope();
        let files: BTreeSet<&str> = all
            .iter()
            .map(String::as_str)
            .filter(|file| scope.iter().any(|glob| glob.matches(file)))
            .collect();
        let mut slots: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (slot, name) in scope
            .iter()
            .map(Glob::as_str)
            .chain(files.iter().copied())
            .flat_map(slots_of)
        {
            slots.entry(slot).or_default().insert(name);
        }
        Self {
            imports: files
                .iter()
                .flat_map(|file| imports::of(project, file, all))
                .collect(),
            scope,
            files,
            slots,
        }
    }

    fn against(&self, other: &Self, history: &History) -> (f64, &'static str) {
        let overlaps = |ours: &Glob| other.scope.iter().any(|theirs| ours.may_overlap(theirs));
        let collides = |(slot, names): (&String, &BTreeSet<String>)| {
            other.slots.get(slot).is_some_and(|theirs| theirs != names)
        };
        if self.scope.iter().any(overlaps) || !self.files.is_disjoint(&other.files) {
            (1.0, "scope-overlap")
        } else if self.slots.iter().any(collides) {
            (0.8, "namespace-collision")
        } else if !self.imports.is_disjoint(&other.files) || !other.imports.is_disjoint(&self.files)
        {
            (0.6, "import-radius")
        } else {
            let score = history.coupling(&self.files, &other.files) / 2.0;
            (score, if score > 0.0 { "co-change" } else { "none" })
        }
    }
}

/// A router allows one `[param]` folder in a parent, and a migration's number must be its own.
fn slots_of(path: &str) -> Vec<(String, String)> {
    let segments: Vec<&str> = path.split('/').collect();
    let slot = |index: usize| {
        let (parents, name) = (&segments[..index], segments[index]);
        let is_below = |folders: [&str; 2]| parents.iter().any(|parent| folders.contains(parent));
        let number = &name[..name
            .find(|c: char| !c.is_ascii_digit())
            .unwrap_or(name.len())];
        let (key, name) = match name.split_inclusive(']').next() {
            Some(parameter) if name.starts_with('[') && is_below(["app", "pages"]) => {
                ("[]", parameter)
            }
            _ if !number.is_empty() && is_below(["migrations", "drizzle"]) => (number, name),
            _ => return None,
        };
        Some((format!("{}/{key}", parents.join("/")), name.to_owned()))
    };
    (0..segments.len()).filter_map(slot).collect()
}

struct History {
    commits: Vec<Vec<String>>,
    /// For each file, the commits that changed it.
    of_file: HashMap<String, Vec<usize>>,
}

impl History {
    fn new(mut commits: Vec<Vec<String>>) -> Self {
        commits.retain(|files| files.len() <= LARGEST_COMMIT);
        let mut of_file: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, files) in commits.iter().enumerate() {
            for file in files.iter() {
                of_file.entry(file.clone()).or_default().push(index);
            }
        }
        Self { commits, of_file }
    }

    /// For the closest pair of files, the share of the rarer one's commits that changed both.
    fn coupling(&self, ours: &BTreeSet<&str>, theirs: &BTreeSet<&str>) -> f64 {
        let closest = |commits: &Vec<usize>| {
            let mut shared: HashMap<&str, usize> = HashMap::new();
            let partners = commits
                .iter()
                .flat_map(|&commit| &self.commits[commit])
                .filter(|file| theirs.contains(file.as_str()));
            partners.for_each(|file| *shared.entry(file).or_default() += 1);
            shared
                .into_iter()
                .map(|(file, count)| {
                    count as f64 / commits.len().min(self.of_file[file].len()) as f64
                })
                .fold(0.0, f64::max)
        };
        ours.iter()
            .filter_map(|file| self.of_file.get(*file))
            .map(closest)
            .fold(0.0, f64::max)
    }
}

impl Report for Forecast {
    fn passed(&self) -> bool {
        self.gate_failures.is_empty()
    }

    fn evidence(&self) -> Vec<Draft> {
        let data = json!({"backlogHash": self.store_hash, "waves": self.waves, "certifiedWidth": self.certified_width});
        vec![Draft::new(Evidence::MergeForecast.kind(), data)]
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (wave, number) in self.waves.iter().zip(1..) {
            writeln!(f, "Wave {number}: {}", wave.join(", "))?;
        }
        for Pair {
            a,
            b,
            score,
            signal,
            verdict,
        } in self.pairs.iter().filter(|pair| pair.verdict != "PARALLEL")
        {
            writeln!(f, "{verdict}: {a} and {b}, by {signal} ({score:.2})")?;
        }
        for failure in &self.gate_failures {
            writeln!(f, "{failure}")?;
        }
        write!(
            f,
            "{}: build up to {} at once.",
            self.verdict(),
            text::count(self.recommended_width, "ticket")
        )
    }
}
