//! `adlc add --link` and `remove --link`: has a checkout stand in for a source, for one user.

use std::collections::BTreeSet;

use adlc_base::{Result, err, text};
use adlc_bundle::source::{Pin, SourceSpec};
use adlc_install::{Goal, Source, State};

use super::options::{self, Target, Writing};
use super::verdict::Verdict;
use super::{names, planning, write};

/// Links `typed` to the source `name`, or else to the one whose content it has. If there is none, it is a new personal source.
pub fn add(
    state: &State,
    typed: &str,
    name: Option<&str>,
    target: &Target,
    writing: &Writing,
) -> Result<Verdict> {
    let workspace = &state.workspace;
    let origin = SourceSpec::parse(typed, workspace)?.origin;
    if origin.reference.is_some()
        || !origin
            .folder(workspace)
            .is_some_and(|folder| folder.is_dir())
    {
        return Err(
            err!("{typed} is not a folder").hint("clone the source, and name that checkout")
        );
    }
    let link = Some(origin.address.clone());
    let mut goal = Goal::as_recorded(state, BTreeSet::new());
    let name = match name {
        Some(name) => Some(names::source_behind(state, name)?.to_owned()),
        None => source_of_checkout(state, &origin.address)?,
    };
    let name = name.unwrap_or_else(|| {
        origin.free_name(workspace, |name| !names::sources(state).contains(name))
    });
    if !goal.manifest.sources.contains_key(&name) {
        let agents = match (target.named(state)?, options::usual_agents(state)) {
            (named, _) if !named.is_empty() => named,
            (_, usual) if !usual.is_empty() => usual,
            _ => options::pick_agents(state, writing)?,
        };
        let source = Source {
            source: origin.address.clone(),
            agents,
            is_personal: true,
            ..Source::default()
        };
        goal.manifest.sources.insert(name.clone(), source);
    }
    let source = goal.manifest.sources.entry(name.clone()).or_default();
    if !source.is_personal && state.team_lock.source(&name).is_none() {
        return Err(err!("`{name}` is not installed yet").hint("first run `adlc sync`"));
    }
    source.link = link;
    goal.agents.extend(source.agents.clone());
    goal.sources.clear();
    goal.force = writing.force;
    goal.receive(state, &name, goal.fetch(state, &name, &Pin::default())?)?;
    write::carry_out(state, &goal, writing, |_| {
        format!(
            "Linked `{name}` to {}, for you alone; `adlc remove --link {name}` ends that",
            origin.address
        )
    })
}

/// The source of which the checkout offers the most.
fn source_of_checkout(state: &State, checkout: &str) -> Result<Option<String>> {
    let mut scores = Vec::new();
    for (name, source) in &state.manifest.sources {
        let linked = Source {
            link: Some(checkout.into()),
            ..source.clone()
        };
        if let (Some(locked), Ok(bundle)) = (
            state.lock.source(name),
            linked.fetch(&state.workspace, &Pin::default(), None),
        ) {
            let shared = locked
                .artefacts()
                .filter(|(kind, own)| bundle.package.get(*kind, own).is_some());
            scores.push((shared.count(), name));
        }
    }
    let best = scores.iter().map(|(score, _)| *score).max().unwrap_or(0);
    scores.retain(|(score, _)| *score == best && best > 0);
    if let [(_, first), _, ..] = scores[..] {
        let names = text::list(scores.iter().map(|(_, name)| name));
        return Err(err!("{checkout} could stand for {names}").hint(format!(
            "name one: `adlc add {first} --link {}`",
            text::quoted(checkout)
        )));
    }
    Ok(scores.pop().map(|(_, name)| name.clone()))
}

/// Goes back to the locked version of the sources that are `typed`, or of all that are linked.
pub fn remove(mut state: State, typed: &[String], writing: &Writing) -> Result<Verdict> {
    let linked = state
        .manifest
        .sources
        .iter()
        .filter(|(_, source)| source.link.is_some());
    let mut chosen: Vec<String> = linked.map(|(name, _)| name.clone()).collect();
    if !typed.is_empty() {
        let named: Vec<&str> = typed
            .iter()
            .map(|name| names::source_behind(&state, name))
            .collect::<Result<_>>()?;
        chosen.retain(|name| named.contains(&name.as_str()));
    }
    chosen.iter().for_each(|name| state.unlink(name));
    let mut goal = Goal::as_recorded(&state, BTreeSet::new());
    goal.cover_all(&state);
    // A source that is nothing but its checkout goes with the link.
    goal.manifest.sources.retain(|name, source| {
        let link = source.link.take_if(|_| chosen.contains(name));
        !source.is_personal || link.as_ref() != Some(&source.source)
    });
    (goal.force, goal.is_routine) = (writing.force, true);
    let plan = planning::fetch_and_plan(&state, &mut goal, false)?;
    write::apply_and_report(&state, &goal, &plan, writing, |_| match chosen[..] {
        [] => "Nothing is linked".into(),
        _ => format!("Unlinked {}", text::list(&chosen)),
    })
}
