//! Works out which skills the goal's sources should have installed, and locks them.

use std::collections::BTreeMap;
use std::sync::Arc;

use adlc_base::tree::Bounds;
use adlc_base::{Error, LOCK, MANIFEST, Result, SKILLS, Tree, err, error, limits};
use adlc_bundle::package::Offer;
use adlc_bundle::source::{Origin, Pin};
use adlc_bundle::{Bundle, Kind, LeftOut, events};
use rayon::prelude::*;

use crate::goal::Context;
use crate::kinds::plugin_files;
use crate::plan::Plan;
use crate::records::lock::{Lock, Locked, Selection};
use crate::records::manifest::{ALL, Source};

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

pub(super) fn select<'a>(context: Context<'a>, plan: &mut Plan) -> Result<Selected<'a>> {
    let Context {
        state,
        workspace,
        goal,
    } = context;
    plan.lock
        .sources
        .retain(|name, _| !goal.sources.contains(name));
    let mut selected = Selected::default();
    let mut sources = Vec::from_iter(
        goal.manifest
            .sources
            .iter()
            .filter(|(name, _)| goal.sources.contains(*name)),
    );
    // The team's come first, and so keep their names.
    sources.sort_by_key(|(_, source)| source.is_personal);
    for (name, source) in sources {
        let previous = state.lock.source(name);
        let mut locked = previous.cloned().unwrap_or_default();
        let mut incoming = BTreeMap::new();
        match goal.fetched.get(name) {
            Some(bundle) => {
                let is_as_locked = previous.is_some()
                    && goal.pinned.contains(name)
                    && locked.selection == Selection::of(source);
                let files =
                    plugin_files::take(context, name, bundle, is_as_locked, &mut locked, plan)?;
                selected
                    .plugins
                    .extend(files.map(|files| (name.as_str(), files)));
                incoming = take_from(context, name, source, bundle, &mut locked, plan)?;
                locked.selection = Selection::of(source);
                if let Some(previous) = previous
                    && goal.pinned.contains(name)
                {
                    hold_to(previous, name, source, &mut locked, context)?;
                } else {
                    locked.followed = source.link.is_none() && source.is_followed(workspace);
                }
                for (skill, hash) in previous.iter().flat_map(|previous| &previous.skills) {
                    if goal.held.contains(skill)
                        && locked.skills.insert(skill.clone(), hash.clone()).as_ref() != Some(hash)
                    {
                        incoming.remove(skill.as_str());
                    }
                }
                if let Some(entry) = locked.entry.as_ref().filter(|_| source.link.is_none()) {
                    let origin = Origin {
                        address: entry.source.clone(),
                        ..Origin::default()
                    };
                    state
                        .layers
                        .check_allowed(&origin, workspace)
                        .map_err(|error| error.within(format_args!("the plugin `{name}`")))?;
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
        let is_selected = |name: &String| !source.agents_for(name).is_empty();
        if let Some(plugin) = &mut locked.plugin {
            for kind in Kind::PROMPTS {
                plugin.prompts_mut(kind).retain(|name, _| is_selected(name));
            }
        }
        locked.servers.retain(|name, _| is_selected(name));
        locked.skills.retain(|skill, _| is_selected(skill));
        locked
            .events
            .retain(|handler| locked.skills.contains_key(&handler.skill));
        locked.agents = source.agents.iter().cloned().collect();
        (locked.copy, locked.personal) = (source.copies(), source.is_personal);
        if source.is_personal && previous.is_some() {
            give_way(name, &mut locked, plan);
        }
        let dirs = source
            .agents
            .iter()
            .filter_map(|agent| Some((agent.clone(), source.commands_dir(agent)?.to_owned())));
        locked.commands_dirs = dirs.collect();
        // A run that was killed between the manifest and the lock has left what it knew as pending.
        if let Some(pending) = state
            .pending
            .as_ref()
            .and_then(|pending| pending.sources.get(name))
            && *pending
                == (Locked {
                    selection: Selection::of(source),
                    ..locked.clone()
                })
        {
            locked.selection = Selection::of(source);
        }

        refuse_clashes(name, &locked, &plan.lock)?;
        for (skill, hash) in &locked.skills {
            let (agents, incoming) = (source.agents_for(skill), incoming.remove(skill.as_str()));
            let wanted = Wanted {
                source_name: name,
                source,
                agents,
                hash: hash.clone(),
                incoming,
            };
            selected.skills.insert(skill.clone(), wanted);
        }
        plan.lock.sources.insert(name.clone(), locked);
    }
    Ok(selected)
}

/// Takes from a personal source what the team has come to have under the same name.
fn give_way(name: &str, locked: &mut Locked, plan: &mut Plan) {
    for (kind, own) in Vec::from_iter(locked.artefacts().map(|(kind, own)| (kind, own.to_owned())))
    {
        let Some(other) = plan.lock.source_of(kind.rivals(), &own) else {
            continue;
        };
        plan.warnings.push(format!(
            "the {} `{own}` now comes from `{other}`, and no longer from your `{name}`",
            kind.word()
        ));
        match (kind, &mut locked.plugin) {
            (Kind::Skill, _) => _ = locked.skills.remove(&own),
            (Kind::Server, _) => _ = locked.servers.remove(&own),
            (_, plugin) => plugin
                .iter_mut()
                .for_each(|plugin| _ = plugin.prompts_mut(kind).remove(&own)),
        }
    }
    locked
        .events
        .retain(|handler| locked.skills.contains_key(&handler.skill));
}

fn refuse_clashes(name: &str, locked: &Locked, lock: &Lock) -> Result<()> {
    let mut clashes: Vec<(&str, &str)> = Vec::new();
    for (kind, own) in locked.artefacts() {
        let is_shared = |other: &&str| {
            kind == Kind::Server && lock.sources[*other].servers[own] == locked.servers[own]
        };
        if let Some(other) = lock
            .source_of(kind.rivals(), own)
            .filter(|other| !is_shared(other))
        {
            clashes.push((own, other));
        }
    }
    let Some((first, other)) = clashes.first() else {
        return Ok(());
    };
    let kind = Kind::ALL
        .iter()
        .find(|kind| locked.has(**kind, first))
        .map_or("skill", |kind| kind.word());
    let flags: String = clashes
        .iter()
        .map(|(skill, _)| format!(" --exclude {skill}"))
        .collect();
    Err(err!(
        "the sources `{other}` ({}) and `{name}` ({}) both have a {kind} named `{first}`",
        lock.sources[*other].source,
        locked.source
    )
    .hint(format!(
        "add `{name}` with{flags}, pick its skills with --skill, or first run `adlc remove {first}`"
    )))
}

/// Checks a source that was fetched as locked against the lock, which it may extend only as far as
/// the manifest has come to ask for more.
fn hold_to(
    previous: &Locked,
    name: &str,
    source: &Source,
    locked: &mut Locked,
    Context {
        workspace, goal, ..
    }: Context,
) -> Result<()> {
    let is_reselected = previous.selection != locked.selection;
    let mismatch = |what: String, expected: &str, found: Option<&String>| {
        let place = locked
            .commit
            .as_ref()
            .map_or("its folder now".into(), |commit| {
                format!("commit {commit:.7}")
            });
        let found = found.map_or("does not have it".into(), |hash| format!("has {hash}"));
        let cause = match locked.commit {
            Some(_) => format!(
                "the lock was edited or the cache is damaged: restore {LOCK}, delete adlc's cache, or"
            ),
            None => "the folder has changed since it was locked:".into(),
        };
        err!(
            "source `{name}`: the hash of {what} does not match: {LOCK} has {expected}, and {place} {found}"
        )
        .hint(format!("{cause} run `adlc update {name}{}` to accept what the source has", workspace.flag()))
    };
    for (skill, hash) in previous
        .skills
        .iter()
        .filter(|(skill, _)| !source.agents_for(skill).is_empty())
    {
        let found = locked.skills.get(skill);
        if found != Some(hash) && (found.is_some() || !is_reselected) {
            return Err(mismatch(format!("the skill `{skill}`"), hash, found));
        }
    }
    if is_reselected {
        return Ok(());
    }
    let found = locked.plugin.as_ref().map(|plugin| &plugin.hash);
    if let Some(plugin) = previous
        .plugin
        .as_ref()
        .filter(|plugin| found != Some(&plugin.hash))
    {
        return Err(mismatch("its plugin".into(), &plugin.hash, found));
    }
    let is_unhashed = |skill: &String| goal.unhashed.contains(skill);
    locked.skills.retain(|skill, _| is_unhashed(skill));
    locked.skills.extend(previous.skills.clone());
    locked
        .events
        .retain(|handler| is_unhashed(&handler.skill) && !previous.events.contains(handler));
    locked.events.splice(..0, previous.events.clone());
    locked.plugin.clone_from(&previous.plugin);
    locked.digest.clone_from(&previous.digest);
    locked.renamed.clone_from(&previous.renamed);
    Ok(())
}

/// Locks what `source` selects from a fetched bundle, and returns those skills' content.
fn take_from<'a>(
    Context {
        state,
        workspace,
        goal,
    }: Context,
    name: &str,
    source: &Source,
    bundle: &'a Bundle,
    locked: &mut Locked,
    plan: &mut Plan,
) -> Result<BTreeMap<&'a str, (&'a Offer, Arc<Tree>)>> {
    let (package, offers) = (&bundle.package, bundle.package.skills());
    let origin = source.spec()?.origin;
    let about = |error: Error| error.within(&origin.address);
    let had_more = state
        .lock
        .source(name)
        .is_some_and(|locked| locked.artefacts().next().is_some());
    let canonical = workspace.skills()?;
    let is_selected = |skill: &str, offer: &Offer| {
        // A source that contains the project also contains what other sources installed there.
        let is_anothers = offer.folder == canonical.join(skill)
            && state
                .lock
                .source_of(&[Kind::Skill], skill)
                .is_some_and(|other| other != name);
        let is_hidden =
            offer.is_hidden() && !source.names(skill) && !locked.skills.contains_key(skill);
        !source.agents_for(skill).is_empty() && !is_anothers && !is_hidden
    };
    let selected: Vec<(&String, &Offer)> = offers
        .clone()
        .into_iter()
        .filter(|(skill, offer)| is_selected(skill, offer))
        .collect();

    let bounds = Bounds {
        source: &bundle.checkout.root,
        project: &workspace.root,
    };
    let list = |(skill, offer): &(&String, &Offer)| {
        // A skill that is already in its place is taken as it stands.
        if offer.folder == canonical.join(skill) {
            return Tree::installed(&offer.folder);
        }
        Tree::offered(&offer.folder, bounds, offer.file.repaired_text())
    };
    let trees: Vec<Result<Tree>> = selected.par_iter().map(list).collect();
    limits::SOURCE_BYTES
        .check(trees.iter().flatten().map(|tree| tree.bytes).sum::<u64>())
        .map_err(about)?;
    let hashed: Vec<Result<_>> = trees
        .into_par_iter()
        .map(|tree| tree.and_then(|mut tree| Ok((tree.hash()?, tree))))
        .collect();

    let previous = std::mem::take(&mut locked.skills);
    let mut failed: Vec<(&str, Error)> = (package.invalid.iter())
        .filter(|(skill, _)| !offers.contains_key(skill) && !source.agents_for(skill).is_empty())
        .map(|(skill, error)| (skill.as_str(), error.clone()))
        .collect();
    let mut incoming = BTreeMap::new();
    plan.warnings.extend(package.warnings.iter().cloned());
    for ((skill, offer), result) in selected.into_iter().zip(hashed) {
        match result {
            Ok((hash, tree)) => {
                plan.warnings.extend(
                    offer
                        .file
                        .warnings
                        .iter()
                        .map(|warning| format!("{}: {warning}", offer.shown)),
                );
                plan.warnings.extend(
                    tree.skipped
                        .iter()
                        .map(|cause| format!("skill `{skill}`: {cause}, and is left out")),
                );
                locked.skills.insert(skill.clone(), hash);
                incoming.insert(skill.as_str(), (offer, Arc::new(tree)));
            }
            Err(error) => failed.push((skill, error)),
        }
    }
    for (skill, error) in failed {
        // A skill that has become unreadable upstream is not one that has gone.
        locked.skills.extend(
            previous
                .get_key_value(skill)
                .map(|(skill, hash)| (skill.clone(), hash.clone())),
        );
        if goal.pinned.contains(name) && !previous.contains_key(skill) && !source.names(skill) {
            continue;
        }
        plan.left_out
            .push(LeftOut::new("skill", skill, &error).of(name));
        let hint = error
            .hint
            .clone()
            .unwrap_or_else(|| format!("fix it in the source, or pass `--exclude {skill}`"));
        plan.failures.push(
            error
                .within(format_args!("skill `{skill}` is left out"))
                .hint(hint),
        );
    }
    for skill in source
        .skills
        .iter()
        .flatten()
        .filter(|skill| *skill != ALL && !package.offers(skill))
    {
        let absence = about(err!("no skill `{skill}`, which {MANIFEST} asks for"));
        // Once upstream has dropped a skill that was installed, that is no mistake of the user's.
        if previous.contains_key(skill) || locked.selection == Selection::of(source) {
            plan.warnings.push(absence.message);
        } else {
            let nearest = error::nearest(skill, offers.keys().map(|name| name.as_str()));
            plan.failures.push(
                absence.hint(nearest.unwrap_or_else(|| format!("take it out of {MANIFEST}"))),
            );
        }
    }
    if locked.artefacts().next().is_none()
        && previous.is_empty()
        && locked.plugin.is_none()
        && !had_more
    {
        return Err(match plan.failures.pop() {
            Some(last) => {
                for failure in &plan.failures {
                    log::error!("{}", failure.in_full());
                }
                last
            }
            None => about(nothing_to_install(bundle)),
        });
    }

    for handler in package
        .handlers
        .iter()
        .filter(|handler| !locked.skills.contains_key(&handler.skill))
    {
        let state = if offers.contains_key(&handler.skill) {
            "is not selected"
        } else {
            "is not in the source"
        };
        let (event, skill) = (handler.event, &handler.skill);
        plan.warnings.push(format!(
            "{}: the skill `{skill}` {state}, so it gets no {event} hook",
            events::FILE
        ));
    }
    locked.events.clone_from(&package.handlers);
    let Pin {
        commit,
        tag,
        parts,
        digest,
        entry,
    } = bundle.checkout.pin.clone();
    (locked.commit, locked.digest, locked.entry) = (commit, digest, entry);
    (locked.tag, locked.parts) = (tag, parts);
    locked.renamed.clone_from(&package.renamed);
    locked.link.clone_from(&source.link);
    locked.plugin_name = origin.plugin;
    locked.source = origin.address;
    locked.reference = origin.reference;
    locked.path = origin.subpath;
    Ok(incoming)
}

/// Says what a source holds instead.
fn nothing_to_install(
    Bundle {
        package,
        marketplace,
        ..
    }: &Bundle,
) -> Error {
    if marketplace.entries.len() > 1 {
        return err!(
            "it is a marketplace of {} plugins",
            marketplace.entries.len()
        )
        .hint("name one with `--plugin NAME`; `--list` shows them");
    }
    if package.left_out.is_empty() {
        return Error::new("no skills to install, and nothing else that adlc knows").hint(format!(
            "a skill is a folder with a SKILL.md, such as skills/NAME or {SKILLS}/NAME"
        ));
    }
    let held: String = package
        .left_out
        .iter()
        .map(|part| format!("\n  {part}"))
        .collect();
    err!("nothing in it can be installed. It holds:{held}")
}
