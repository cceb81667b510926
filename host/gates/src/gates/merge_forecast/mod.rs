//! Forecasts which tickets would collide if they were built at once.

mod footprint;

use std::collections::BTreeSet;
use std::fmt;

use adlc_base::{Result, text};
use adlc_lifecycle::{Access, Draft, Evidence, Git};
use fixedbitset::FixedBitSet;
use serde::Serialize;
use serde_json::json;

use self::footprint::{Footprint, History, Neighbours};
use crate::context::Context;
use crate::gate::{Gate, Report, fraction, positive};
use crate::shipping;

/// With more tickets than this, the pairs that have nothing to do with one another are not listed.
const MOST_PAIRED: usize = 100;
/// Past this many, pairs are only counted.
const MOST_LISTED: usize = 10_000;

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
    /// The open tickets that were left out, as the main branch has their work.
    merged: BTreeSet<String>,
    pairs: Vec<Pair>,
    /// The pairs in conflict that there was no room to list.
    unlisted_conflicts: usize,
    waves: Vec<Vec<String>>,
    merge_order: Vec<String>,
    certified_width: usize,
    backpressure_width: Option<usize>,
    recommended_width: usize,
    gate_failures: Vec<String>,
    #[serde(skip)]
    store_hash: String,
}

impl Gate for MergeForecast {
    type Report = Forecast;
    const ACCESS: Access = Access::Checks;

    fn run(&self, context: &Context) -> Result<Forecast> {
        let (project, merged) = (
            &context.project,
            shipping::merged(Git(&context.project), &context.store()?),
        );
        let backlog = context.backlog_without(&merged)?;
        let (tickets, graph) = (&backlog.tickets, backlog.graph()?);
        let files: BTreeSet<String> = project.files("").into_iter().collect();
        let footprints = Footprint::all(project, tickets, &files);
        let history = History::new(match Git(project).commit("HEAD") {
            Ok(_) => Git(project).history(self.co_change_limit)?,
            Err(_) => Vec::new(),
        });

        let (descendants, neighbours) = (graph.descendants(), Neighbours::among(&footprints));
        let (mut pairs, mut gate_failures, mut unlisted_conflicts) = (Vec::new(), Vec::new(), 0);
        let mut conflicts = vec![FixedBitSet::with_capacity(tickets.len()); tickets.len()];
        let others = |a: usize| match tickets.len() {
            ..=MOST_PAIRED => (a + 1..tickets.len()).collect(),
            _ => neighbours.of(&footprints[a], &history).split_off(&(a + 1)),
        };
        for (a, b) in (0..tickets.len()).flat_map(|a| others(a).into_iter().map(move |b| (a, b))) {
            if descendants[a].contains(b) || descendants[b].contains(a) {
                continue;
            }
            let (score, signal) = footprints[a].against(&footprints[b], &history);
            let verdict = match signal {
                "scope-overlap" | "rail-clash" => "VETO",
                _ if score >= self.conflict_threshold && score > 0.0 => "SEQUENCE",
                _ => "PARALLEL",
            };
            let [first, second] = [a, b].map(|index| tickets[index].id());
            if verdict == "VETO"
                && graph.waves[a] == graph.waves[b]
                && gate_failures.len() < MOST_LISTED
            {
                let clash = if signal == "rail-clash" {
                    "share a wave, and one freezes what the other would change"
                } else {
                    "overlap in scope and share a wave"
                };
                gate_failures.push(format!(
                    "{first} and {second} {clash}: narrow one, or put one `--before` the other"
                ));
            }
            let is_conflict = verdict != "PARALLEL";
            conflicts[a].set(b, is_conflict);
            conflicts[b].set(a, is_conflict);
            if pairs.len() == MOST_LISTED {
                unlisted_conflicts += usize::from(is_conflict);
            } else if is_conflict || tickets.len() <= MOST_PAIRED {
                pairs.push(Pair {
                    a: first.into(),
                    b: second.into(),
                    score,
                    signal,
                    verdict,
                });
            }
        }

        let mut waves = vec![Vec::new(); graph.waves.iter().max().map_or(1, |last| last + 1)];
        graph
            .waves
            .iter()
            .enumerate()
            .for_each(|(index, wave)| waves[*wave].push(index));
        let certified_width = independent_count(waves[0].clone(), &conflicts);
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
        let ids = |wave: &Vec<usize>| {
            wave.iter()
                .map(|&index| tickets[index].id().into())
                .collect()
        };
        let waves: Vec<Vec<String>> = waves.iter().map(ids).collect();
        Ok(Forecast {
            merged,
            pairs,
            unlisted_conflicts,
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
fn independent_count(mut tickets: Vec<usize>, conflicts: &[FixedBitSet]) -> usize {
    let (all, mut taken): (FixedBitSet, FixedBitSet) = (
        tickets.iter().copied().collect(),
        FixedBitSet::with_capacity(conflicts.len()),
    );
    tickets.sort_by_cached_key(|&ticket| conflicts[ticket].intersection_count(&all));
    for ticket in tickets {
        taken.set(ticket, taken.is_disjoint(&conflicts[ticket]));
    }
    taken.count_ones(..)
}

impl Report for Forecast {
    fn passed(&self) -> bool {
        self.gate_failures.is_empty()
    }

    fn evidence(&self) -> Vec<Draft> {
        let data = json!({"backlogHash": self.store_hash, "waves": self.waves, "merged": self.merged, "certifiedWidth": self.certified_width});
        vec![Draft::new(Evidence::MergeForecast.kind(), data)]
    }
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.merged.is_empty() {
            writeln!(
                f,
                "Merged, and so left out: {}",
                text::excerpt(&text::list(&self.merged), 400)
            )?;
        }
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
        if self.unlisted_conflicts > 0 {
            writeln!(
                f,
                "And {} more pairs are in conflict.",
                self.unlisted_conflicts
            )?;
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
