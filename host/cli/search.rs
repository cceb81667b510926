//! `adlc search`: looks through the marketplaces, indexes and sources that the user has named.

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{Error, MANIFEST, Result, Workspace, text};
use adlc_bundle::source::{Origin, Pin, SourceSpec};
use adlc_bundle::{Artefact, Bundle, Reading};
use adlc_install::State;
use adlc_install::fetching::side_by_side;
use adlc_lifecycle::{Access, Line};
use serde::Serialize;
use serde_json::json;

use super::verdict::Verdict;
use super::{looking, offer, report};
use crate::ui::{self, sayln};

/// How many results are printed for a person.
const SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Each must be in the name, the description or the keywords
    #[arg(required = true)]
    words: Vec<String>,
    /// Look in this source [default: the `marketplaces` and sources of the project, and your own]
    #[arg(long = "in", value_name = "SOURCE")]
    places: Vec<String>,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Hit {
    name: String,
    kind: &'static str,
    description: String,
    source: String,
    /// The command that installs it.
    add: String,
    /// How many of the words its name has.
    #[serde(skip)]
    score: usize,
}

pub fn access(_: &Line) -> Access {
    Access::Checks
}

pub fn run(args: &Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let state = looking::open(libraries)?;
    let workspace = &state.workspace;
    let mut places: Vec<SourceSpec> = args
        .places
        .iter()
        .map(|typed| SourceSpec::parse(typed, workspace))
        .collect::<Result<_>>()?;
    if places.is_empty() {
        let user = State::open(Workspace::user()?, Registry::load(libraries)?, false)?;
        for origin in named_in(&state).chain(named_in(&user)) {
            if places.iter().all(|place| place.origin != origin) {
                places.push(SourceSpec {
                    origin,
                    skill: None,
                    secret_url: None,
                });
            }
        }
    }
    if places.is_empty() {
        return Err(Error::new("there is nowhere to look").hint(format!(
            "pass `--in SOURCE`, or list `marketplaces` in {MANIFEST}"
        )));
    }

    let words: Vec<String> = args
        .words
        .iter()
        .flat_map(|words| words.split_whitespace())
        .map(str::to_lowercase)
        .collect();
    let reading = Reading {
        full_depth: false,
        events: false,
    };
    let found = side_by_side(
        &places,
        |SourceSpec {
             origin, secret_url, ..
         }| {
            let bundle = Bundle::fetch(
                origin,
                workspace,
                &Pin::default(),
                secret_url.as_deref(),
                reading,
            )?;
            Ok::<_, Error>(hits(origin, &bundle, &words))
        },
    );
    let (mut all, mut failures) = (Vec::new(), Vec::new());
    for result in found {
        match result {
            Ok(hits) => all.extend(hits),
            Err(error) => failures.push(error),
        }
    }
    all.sort_by_key(|hit| (std::cmp::Reverse(hit.score), hit.name.len()));

    if args.json {
        let failures: Vec<_> = failures
            .iter()
            .map(|error| json!({"message": error.message, "hint": error.hint}))
            .collect();
        ui::json(&json!({"results": all, "failures": failures}));
    } else {
        for hit in all.iter().take(SHOWN) {
            sayln!(
                "{} ({})  {}\n  {}",
                hit.name,
                hit.kind,
                offer::summary(&hit.description),
                hit.add
            );
        }
        let more = if all.len() > SHOWN {
            "; `--json` has them all"
        } else {
            ""
        };
        ui::note(format_args!(
            "{} in {}{more}",
            text::count(all.len(), "result"),
            text::count(places.len() - failures.len(), "place")
        ));
    }
    failures.iter().for_each(ui::error);
    Ok(if failures.is_empty() {
        Verdict::Done
    } else {
        Verdict::Incomplete
    })
}

fn named_in(state: &State) -> impl Iterator<Item = Origin> {
    let sources = state
        .manifest
        .sources
        .values()
        .filter(|source| source.embedded().is_none());
    let whole = sources.filter_map(|source| {
        Some(Origin {
            plugin: None,
            ..source.spec().ok()?.origin
        })
    });
    state.layers.marketplaces.iter().cloned().chain(whole)
}

fn hits(origin: &Origin, bundle: &Bundle, words: &[String]) -> Vec<Hit> {
    let mut hits = Vec::new();
    let mut consider = |name: &str, kind, description: &str, keywords: &str| {
        let text = format!("{name} {description} {keywords}").to_lowercase();
        if words.iter().all(|word| text.contains(word)) {
            let flag = if kind == "plugin" {
                "--plugin"
            } else {
                "--skill"
            };
            hits.push(Hit {
                name: name.into(),
                kind,
                description: description.into(),
                source: origin.address.clone(),
                add: format!(
                    "{} {flag}={}",
                    report::add_line(origin, ""),
                    text::quoted(name)
                ),
                score: words
                    .iter()
                    .filter(|word| name.to_lowercase().contains(*word))
                    .count(),
            });
        }
    };
    for entry in &bundle.marketplace.entries {
        consider(&entry.name, "plugin", &entry.description, &entry.keywords());
    }
    for ((kind, name), artefact) in &bundle.package.artefacts {
        match artefact {
            Artefact::Skill(offer) if offer.is_hidden() => {}
            Artefact::Skill(offer) => consider(name, kind.word(), &offer.file.description, ""),
            Artefact::Prompt(prompt) => consider(name, kind.word(), &prompt.description, ""),
            Artefact::Server(server) => consider(name, kind.word(), &server.summary(), ""),
        }
    }
    hits
}
