//! Works out which skills the goal's sources should have installed, and locks them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::Context;
use super::lock::{Lock, Locked};
use super::manifest::Source;
use super::plan::Plan;
use crate::bundle::tree::{Bounds, Tree};
use crate::bundle::{Bundle, Offer, events};
use crate::error::{Error, Result};
use crate::limits;
use crate::site::SKILLS;

/// A skill that should be there.
pub struct Wanted<'a> {
    pub source_name: &'a str,
    pub source: &'a Source,
    pub agents: Vec<&'a str>,
    pub hash: String,
    /// Its content, if the source was fetched.
    pub incoming: Option<(&'a Offer, Arc<Tree>)>,
}

pub(super) fn select<'a>(
    context: Context<'a>,
    lock: &mut Lock,
    plan: &mut Plan,
) -> Result<BTreeMap<String, Wanted<'a>>> {
    let Context { state, goal, .. } = context;
    lock.sources.retain(|name, _| !goal.sources.contains(name));
    let mut wanted = BTreeMap::new();
    for (name, source) in goal.manifest.sources.iter().filter(|(name, _)| goal.sources.contains(*name)) {
        let previous = state.lock.sources.get(name);
        let mut locked = previous.cloned().unwrap_or_default();
        let mut incoming = BTreeMap::new();
        match goal.fetched.get(name) {
            Some(bundle) => incoming = take_from(context, name, source, bundle, &mut locked, plan)?,
            None if previous.is_none() => continue,
            None => {}
        }
        locked.skills.retain(|skill, _| !source.agents_for(skill).is_empty());
        locked.events.retain(|handler| locked.skills.contains_key(&handler.skill));
        locked.agents = source.agents.iter().cloned().collect();
        locked.copy = source.copies();
        let dirs =
            source.agents.iter().filter_map(|agent| Some((agent.clone(), source.commands_dir(agent)?.to_owned())));
        locked.commands_dirs = dirs.collect();

        let clashes: Vec<(&String, &str)> =
            locked.skills.keys().filter_map(|skill| Some((skill, lock.source_of(skill)?))).collect();
        if let Some((first, other)) = clashes.first() {
            let flags: String = clashes.iter().map(|(skill, _)| format!(" --exclude {skill}")).collect();
            return Err(Error::new(format!(
                "the sources `{other}` ({}) and `{name}` ({}) both have a skill named `{first}`",
                lock.sources[*other].source, locked.source
            ))
            .hint(format!(
                "add `{name}` with{flags}, pick its skills with --skill, or first run `adlc remove {first}`"
            )));
        }
        for (skill, hash) in &locked.skills {
            let (agents, incoming) = (source.agents_for(skill), incoming.remove(skill.as_str()));
            wanted.insert(skill.clone(), Wanted { source_name: name, source, agents, hash: hash.clone(), incoming });
        }
        lock.sources.insert(name.clone(), locked);
    }
    Ok(wanted)
}

/// Locks what `source` selects from a fetched bundle, and returns those skills' content.
fn take_from<'a>(
    Context { state, site, .. }: Context,
    name: &str,
    source: &Source,
    bundle: &'a Bundle,
    locked: &mut Locked,
    plan: &mut Plan,
) -> Result<BTreeMap<&'a str, (&'a Offer, Arc<Tree>)>> {
    let origin = source.spelling()?.origin;
    let about = |error: Error| error.within(&origin.address);
    let shows_internal =
        std::env::var("INSTALL_INTERNAL_SKILLS").is_ok_and(|flag| matches!(flag.as_str(), "1" | "true"));
    let canonical = site.skills()?;
    let is_selected = |skill: &str, offer: &Offer| {
        // A source that contains the project also contains what other sources installed there.
        let is_anothers =
            offer.folder == canonical.join(skill) && state.lock.source_of(skill).is_some_and(|other| other != name);
        let is_hidden =
            offer.file.internal && !shows_internal && !source.names(skill) && !locked.skills.contains_key(skill);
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
        let hint = error.hint.clone().unwrap_or_else(|| format!("mend it in the source, or pass `--exclude {skill}`"));
        plan.failures.push(error.within(format_args!("skill `{skill}` is left out")).hint(hint));
    }
    if locked.skills.is_empty() && previous.is_empty() {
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
