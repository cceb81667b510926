//! Works out which skills the goal's sources should have installed, and locks them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::lock::{Lock, Locked, Selection};
use super::manifest::{ALL, Source};
use super::plan::Plan;
use super::{Context, plugins};
use crate::bundle::tree::{Bounds, Tree};
use crate::bundle::{Bundle, Offer, events};
use crate::error::{self, Error, Result};
use crate::limits;
use crate::site::{LOCK, MANIFEST, SKILLS, Site};

/// A skill that should be there.
pub struct Wanted<'a> {
    pub source_name: &'a str,
    pub source: &'a Source,
    pub agents: Vec<&'a str>,
    pub hash: String,
    /// Its content, if the source was fetched.
    pub incoming: Option<(&'a Offer, Arc<Tree>)>,
}

#[derive(Default)]
pub struct Selected<'a> {
    pub skills: BTreeMap<String, Wanted<'a>>,
    /// The files of the fetched plugins, by source.
    pub plugins: BTreeMap<&'a str, Tree>,
}

pub(super) fn select<'a>(context: Context<'a>, lock: &mut Lock, plan: &mut Plan) -> Result<Selected<'a>> {
    let Context { state, site, goal } = context;
    lock.sources.retain(|name, _| !goal.sources.contains(name));
    let mut selected = Selected::default();
    for (name, source) in goal.manifest.sources.iter().filter(|(name, _)| goal.sources.contains(*name)) {
        let previous = state.lock.sources.get(name);
        let mut locked = previous.cloned().unwrap_or_default();
        let mut incoming = BTreeMap::new();
        match goal.fetched.get(name) {
            Some(bundle) => {
                let (plugin, files) = plugins::take_from(site, name, source, bundle, plan)?.unzip();
                locked.plugin = plugin;
                selected.plugins.extend(files.map(|files| (name.as_str(), files)));
                incoming = take_from(context, name, source, bundle, &mut locked, plan)?;
                locked.selection = Selection::of(source);
                if let Some(previous) = previous.filter(|_| goal.pinned.contains(name)) {
                    hold_to(previous, name, source, &mut locked, site)?;
                }
            }
            None if previous.is_none() => continue,
            // With no fetch a command can only narrow the selection, which the lock can follow.
            None if state
                .manifest
                .sources
                .get(name)
                .is_some_and(|before| Selection::of(before) == locked.selection) =>
            {
                locked.selection = Selection::of(source);
            }
            None => {}
        }
        for prompts in locked.plugin.iter_mut().flat_map(|plugin| [&mut plugin.commands, &mut plugin.subagents]) {
            prompts.retain(|name, _| !source.agents_for(name).is_empty());
        }
        locked.skills.retain(|skill, _| !source.agents_for(skill).is_empty());
        locked.events.retain(|handler| locked.skills.contains_key(&handler.skill));
        locked.agents = source.agents.iter().cloned().collect();
        locked.copy = source.copies();
        let dirs =
            source.agents.iter().filter_map(|agent| Some((agent.clone(), source.commands_dir(agent)?.to_owned())));
        locked.commands_dirs = dirs.collect();
        // A run that was killed between the manifest and the lock has left what it knew as pending.
        if let Some(pending) = state.pending.as_ref().and_then(|pending| pending.sources.get(name))
            && *pending == (Locked { selection: Selection::of(source), ..locked.clone() })
        {
            locked.selection = Selection::of(source);
        }

        refuse_clashes(name, &locked, lock)?;
        for (skill, hash) in &locked.skills {
            let (agents, incoming) = (source.agents_for(skill), incoming.remove(skill.as_str()));
            let wanted = Wanted { source_name: name, source, agents, hash: hash.clone(), incoming };
            selected.skills.insert(skill.clone(), wanted);
        }
        lock.sources.insert(name.clone(), locked);
    }
    Ok(selected)
}

fn refuse_clashes(name: &str, locked: &Locked, lock: &Lock) -> Result<()> {
    let callables = locked.callables().filter_map(|own| Some((own, lock.source_of_callable(own)?)));
    let subagents = locked.subagents().filter_map(|own| Some((own, lock.source_of_subagent(own)?)));
    let clashes: Vec<(&str, &str)> = callables.chain(subagents).collect();
    let Some((first, other)) = clashes.first() else { return Ok(()) };
    let kind = if locked.skills.contains_key(*first) { "skill" } else { "command or subagent" };
    let flags: String = clashes.iter().map(|(skill, _)| format!(" --exclude {skill}")).collect();
    Err(Error::new(format!(
        "the sources `{other}` ({}) and `{name}` ({}) both have a {kind} named `{first}`",
        lock.sources[*other].source, locked.source
    ))
    .hint(format!("add `{name}` with{flags}, pick its skills with --skill, or first run `adlc remove {first}`")))
}

/// Checks a source that was fetched as locked against the lock, which it may extend only as far as
/// the manifest has come to ask for more.
fn hold_to(previous: &Locked, name: &str, source: &Source, locked: &mut Locked, site: &Site) -> Result<()> {
    let is_reselected = previous.selection != locked.selection;
    let mismatch = |what: String, expected: &str, found: Option<&String>| {
        let place = locked.commit.as_ref().map_or("its folder now".into(), |commit| format!("commit {commit:.7}"));
        let found = found.map_or("does not have it".into(), |hash| format!("has {hash}"));
        let cause = match locked.commit {
            Some(_) => format!("the lock was edited or the cache is damaged: restore {LOCK}, delete adlc's cache, or"),
            None => "the folder has changed since it was locked:".into(),
        };
        Error::new(format!(
            "source `{name}`: the hash of {what} does not match: {LOCK} has {expected}, and {place} {found}"
        ))
        .hint(format!("{cause} run `adlc update {name}{}` to accept what the source has", site.flag()))
    };
    for (skill, hash) in previous.skills.iter().filter(|(skill, _)| !source.agents_for(skill).is_empty()) {
        let found = locked.skills.get(skill);
        if found != Some(hash) && (found.is_some() || !is_reselected) {
            return Err(mismatch(format!("the skill `{skill}`"), hash, found));
        }
    }
    if is_reselected {
        return Ok(());
    }
    let found = locked.plugin.as_ref().map(|plugin| &plugin.hash);
    if let Some(plugin) = previous.plugin.as_ref().filter(|plugin| found != Some(&plugin.hash)) {
        return Err(mismatch("its plugin".into(), &plugin.hash, found));
    }
    locked.skills.clone_from(&previous.skills);
    locked.events.clone_from(&previous.events);
    locked.plugin.clone_from(&previous.plugin);
    Ok(())
}

/// Locks what `source` selects from a fetched bundle, and returns those skills' content.
fn take_from<'a>(
    Context { state, site, goal }: Context,
    name: &str,
    source: &Source,
    bundle: &'a Bundle,
    locked: &mut Locked,
    plan: &mut Plan,
) -> Result<BTreeMap<&'a str, (&'a Offer, Arc<Tree>)>> {
    let origin = source.spelling()?.origin;
    let about = |error: Error| error.within(&origin.address);
    let canonical = site.skills()?;
    let is_selected = |skill: &str, offer: &Offer| {
        // A source that contains the project also contains what other sources installed there.
        let is_anothers =
            offer.folder == canonical.join(skill) && state.lock.source_of(skill).is_some_and(|other| other != name);
        let is_hidden = offer.is_hidden() && !source.names(skill) && !locked.skills.contains_key(skill);
        !source.agents_for(skill).is_empty() && !is_anothers && !is_hidden
    };
    let selected: Vec<(&String, &Offer)> =
        bundle.skills.iter().filter(|(skill, offer)| is_selected(skill, offer)).collect();

    let bounds = Bounds { source: &bundle.checkout.root, project: &site.root };
    let list = |(skill, offer): &(&String, &Offer)| {
        // A skill that is already in its place is taken as it stands.
        if offer.folder == canonical.join(skill) {
            return Tree::installed(&offer.folder);
        }
        Tree::offered(&offer.folder, bounds, offer.file.mended_text())
    };
    let trees: Vec<Result<Tree>> = selected.par_iter().map(list).collect();
    limits::SOURCE_BYTES.check(trees.iter().flatten().map(|tree| tree.bytes).sum::<u64>()).map_err(about)?;
    let hashed: Vec<Result<_>> =
        trees.into_par_iter().map(|tree| tree.and_then(|mut tree| Ok((tree.hash()?, tree)))).collect();

    let previous = std::mem::take(&mut locked.skills);
    let mut failed: Vec<(&str, Error)> = (bundle.invalid.iter())
        .filter(|(skill, _)| !bundle.skills.contains_key(skill) && !source.agents_for(skill).is_empty())
        .map(|(skill, error)| (skill.as_str(), error.clone()))
        .collect();
    let mut incoming = BTreeMap::new();
    plan.warnings.extend(bundle.warnings.iter().cloned());
    for ((skill, offer), result) in selected.into_iter().zip(hashed) {
        match result {
            Ok((hash, tree)) => {
                plan.warnings.extend(offer.file.warnings.iter().map(|warning| format!("{}: {warning}", offer.shown)));
                plan.warnings
                    .extend(tree.skipped.iter().map(|cause| format!("skill `{skill}`: {cause}, and is left out")));
                locked.skills.insert(skill.clone(), hash);
                incoming.insert(skill.as_str(), (offer, Arc::new(tree)));
            }
            Err(error) => failed.push((skill, error)),
        }
    }
    for (skill, error) in failed {
        // A skill that has become unreadable upstream is not one that has gone.
        locked.skills.extend(previous.get_key_value(skill).map(|(skill, hash)| (skill.clone(), hash.clone())));
        if goal.pinned.contains(name) && !previous.contains_key(skill) && !source.names(skill) {
            continue;
        }
        let hint = error.hint.clone().unwrap_or_else(|| format!("mend it in the source, or pass `--exclude {skill}`"));
        plan.failures.push(error.within(format_args!("skill `{skill}` is left out")).hint(hint));
    }
    for skill in source.skills.iter().flatten().filter(|skill| *skill != ALL && !bundle.offers(skill)) {
        let absence = about(Error::new(format!("no skill `{skill}`, which {MANIFEST} asks for")));
        // Once upstream has dropped a skill that was installed, that is no mistake of the user's.
        if previous.contains_key(skill) || locked.selection == Selection::of(source) {
            plan.warnings.push(absence.message);
        } else {
            let nearest = error::nearest(skill, bundle.skills.keys().map(String::as_str));
            plan.failures.push(absence.hint(nearest.unwrap_or_else(|| format!("take it out of {MANIFEST}"))));
        }
    }
    if locked.skills.is_empty() && previous.is_empty() && locked.plugin.is_none() {
        let nothing = about(Error::new("no skills to install"));
        return Err(match plan.failures.pop() {
            Some(last) => {
                plan.failures.iter().for_each(crate::ui::error);
                last
            }
            None => nothing.hint(format!("a skill is a folder with a SKILL.md, such as skills/NAME or {SKILLS}/NAME")),
        });
    }

    for handler in bundle.handlers.iter().filter(|handler| !locked.skills.contains_key(&handler.skill)) {
        let state = if bundle.skills.contains_key(&handler.skill) { "is not selected" } else { "is not in the source" };
        let (event, skill) = (handler.event, &handler.skill);
        plan.warnings.push(format!("{}: the skill `{skill}` {state}, so it gets no {event} hook", events::FILE));
    }
    locked.events.clone_from(&bundle.handlers);
    locked.commit.clone_from(&bundle.checkout.commit);
    (locked.source, locked.reference, locked.path) = (origin.address, origin.reference, origin.subpath);
    Ok(incoming)
}
