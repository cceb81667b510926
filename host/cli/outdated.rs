//! `adlc outdated`: which sources have something newer. It changes nothing.

use std::collections::BTreeSet;

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::{Result, Workspace, text};
use adlc_bundle::source::refs::{self, Refs};
use adlc_bundle::source::{Origin, Pin};
use adlc_install::changes::SourceChange;
use adlc_install::fetching::side_by_side;
use adlc_install::records::base::{Base, Version};
use adlc_install::{Goal, State};
use adlc_lifecycle::{Access, Line};
use serde::Serialize;
use serde_json::json;

use super::report::BASE;
use super::verdict::Verdict;
use super::{names, sync};
use crate::ui::{self, sayln};

#[derive(clap::Args)]
pub struct Args {
    /// Sources, or skills that stand for their sources [default: all, and the base]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Use your own folders instead of the project's
    #[arg(short, long)]
    global: bool,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Row {
    name: String,
    source: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    /// A release, or else a commit or a digest.
    locked: Option<String>,
    /// What `update` would move to, if that is something else.
    wanted: Option<String>,
    /// A newer release than its ref allows.
    latest: Option<String>,
    outdated: bool,
}

pub fn access(_: &Line) -> Access {
    Access::Checks
}

pub fn run(args: &Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let state = State::open(
        Workspace::find(args.global)?,
        Registry::load(libraries)?,
        false,
    )?;
    if state.layers.text.is_none() && state.manifest.is_empty() {
        return Err(sync::no_manifest(&state));
    }
    let mut chosen: Vec<Option<&str>> = args
        .names
        .iter()
        .map(|name| names::source_behind(&state, name).map(Some))
        .collect::<Result<_>>()?;
    if chosen.is_empty() {
        chosen.extend(state.layers.base.as_ref().map(|_| None));
        chosen.extend(
            state
                .manifest
                .sources
                .keys()
                .map(|name| Some(name.as_str())),
        );
    }
    let found = side_by_side(&chosen, |name| match (name, &state.layers.base) {
        (Some(name), _) => {
            of_source(&state, name).map_err(|error| error.within(format_args!("source `{name}`")))
        }
        (None, base) => base
            .as_ref()
            .map_or(Ok(Row::default()), |base| of_base(&state, base)),
    });
    let (mut rows, mut failures) = (Vec::new(), Vec::new());
    for result in found {
        match result {
            Ok(row) => rows.push(Row {
                outdated: row.wanted.is_some() || row.latest.is_some(),
                ..row
            }),
            Err(error) => failures.push(error),
        }
    }
    let outdated: Vec<&Row> = rows.iter().filter(|row| row.outdated).collect();
    if args.json {
        let failures: Vec<_> = failures
            .iter()
            .map(|error| json!({"message": error.message, "hint": error.hint}))
            .collect();
        ui::json(&json!({"outdated": !outdated.is_empty(), "sources": rows, "failures": failures}));
    } else if !outdated.is_empty() {
        print(&outdated, state.workspace.flag());
    } else if failures.is_empty() {
        sayln!("Up to date: {}", text::count(rows.len(), "source"));
    }
    failures.iter().for_each(ui::error);
    Ok(match (outdated.is_empty(), failures.is_empty()) {
        (false, _) => Verdict::Failed,
        (true, false) => Verdict::Incomplete,
        (true, true) => Verdict::Done,
    })
}

fn print(rows: &[&Row], flag: &str) {
    let cell = |version: &Option<String>| match version
        .as_deref()
        .map(|version| version.trim_start_matches("sha256:"))
    {
        Some(id) if id.len() >= 40 => format!("{id:.7}"),
        other => other.unwrap_or("-").into(),
    };
    let cells = rows.iter().map(|row| {
        [
            row.name.clone(),
            cell(&row.reference),
            cell(&row.locked),
            cell(&row.wanted),
            cell(&row.latest),
        ]
    });
    ui::listing(["SOURCE", "REF", "LOCKED", "WANTED", "LATEST"], cells);
    if rows.iter().any(|row| row.wanted.is_some()) {
        ui::note(format_args!(
            "hint: `adlc update{flag}` moves to what is wanted"
        ));
    }
    for row in rows {
        if let Some(latest) = &row.latest {
            let is_range = row.reference.as_deref().is_some_and(refs::is_range);
            let reference = if is_range {
                format!("^{}", latest.trim_start_matches('v'))
            } else {
                latest.clone()
            };
            let [name, reference] = [&row.name, &reference].map(|word| text::quoted(word));
            ui::note(format_args!(
                "hint: `adlc update {name}{flag} --ref {reference}` takes the latest"
            ));
        }
    }
}

fn of_source(state: &State, name: &str) -> Result<Row> {
    let source = &state.manifest.sources[name];
    let origin = source.spec()?.origin;
    state.layers.check_allowed(&origin, &state.workspace)?;
    let lock = if source.is_personal {
        &state.lock
    } else {
        &state.team_lock
    };
    let locked = lock.source(name).filter(|locked| locked.origin() == origin);
    let mut row = Row::of(
        name,
        &origin,
        &locked.map(|locked| locked.pin()).unwrap_or_default(),
        &state.workspace,
    )?;
    // Only its content shows whether a folder, a download or a plugin that is kept elsewhere has changed.
    if row.wanted.is_none()
        && source.link.is_none()
        && locked.is_none_or(|locked| locked.commit.is_none() || locked.entry.is_some())
    {
        let mut goal = Goal::as_recorded(state, BTreeSet::new());
        goal.sources.clear();
        goal.receive(state, name, goal.fetch(state, name, &Pin::default())?)?;
        let plan = adlc_install::plan(state, &goal)?;
        let entry =
            |lock: &adlc_install::Lock| lock.source(name).and_then(|locked| locked.entry.clone());
        let changes = SourceChange::all(&state.lock, &plan, &goal.sources);
        if changes.iter().any(|change| !change.is_empty())
            || entry(&plan.lock) != entry(&state.lock)
        {
            row.wanted = Some("changed".into());
        }
    }
    Ok(row)
}

fn of_base(state: &State, base: &Base) -> Result<Row> {
    let mut row = Row::of(BASE, &base.origin(), &base.pin(), &state.workspace)?;
    if row.wanted.is_none()
        && (base.commit.is_none() || base.extends.is_some())
        && Base::read(&state.workspace, base.origin(), None, Version::Newest)? != *base
    {
        row.wanted = Some("changed".into());
    }
    Ok(row)
}

impl Row {
    /// What a repository's refs alone can say.
    fn of(name: &str, origin: &Origin, pin: &Pin, workspace: &Workspace) -> Result<Self> {
        let reference = origin.reference.as_deref();
        let release = pin
            .tag
            .as_deref()
            .or(reference.filter(|tag| refs::version(tag).is_some()));
        let mut row = Self {
            name: name.into(),
            source: origin.address.clone(),
            reference: origin.reference.clone(),
            locked: release
                .map(String::from)
                .or(pin.commit.clone())
                .or(pin.digest.clone()),
            ..Self::default()
        };
        if reference.is_some() && reference == pin.commit.as_deref() {
            return Ok(row);
        }
        if let Some(refs) = origin.refs(workspace)? {
            row.compare(&refs, pin)?;
        }
        Ok(row)
    }

    fn compare(&mut self, refs: &Refs, pin: &Pin) -> Result<()> {
        let reference = self.reference.as_deref().unwrap_or("HEAD");
        let followed = if refs::is_range(reference) {
            refs.highest(reference)?
        } else {
            reference
        };
        match refs.commit(followed) {
            Some(commit) if Some(commit) == pin.commit.as_ref() => {}
            Some(_) if followed != reference && self.locked.as_deref() != Some(followed) => {
                self.wanted = Some(followed.into())
            }
            Some(commit) => self.wanted = Some(commit.clone()),
            None if pin
                .commit
                .as_ref()
                .is_some_and(|commit| commit.starts_with(reference)) => {}
            None => {
                return Err(adlc_base::err!("it has no `{reference}` any more")
                    .hint(format!("run `adlc update {} --ref REF`", self.name)));
            }
        }
        if let (Some(own), Ok(latest)) = (refs::version(followed), refs.highest("*")) {
            self.latest = (refs::version(latest) > Some(own)).then(|| latest.into());
        }
        Ok(())
    }
}
