//! Locks what a fetched source has besides skills, and works out which of its files must be kept for that.

use std::collections::BTreeSet;

use adlc_base::tree::Bounds;
use adlc_base::{Result, Tree, limits};
use adlc_bundle::dialect::ROOT_VARIABLE;
use adlc_bundle::{Bundle, Handler, Kind, LeftOut, Package, Prompt};
use adlc_hooks::plugin::folders;

use super::subagent;
use crate::goal::Context;
use crate::plan::Plan;
use crate::records::lock::{Locked, LockedPlugin};

/// Fills in `locked`, unless it `is_as_locked`: what an earlier release locked gets nothing new until it is updated.
pub fn take(
    context: Context,
    name: &str,
    bundle: &Bundle,
    is_as_locked: bool,
    locked: &mut Locked,
    plan: &mut Plan,
) -> Result<Option<Tree>> {
    let package = &bundle.package;
    let expected = locked.plugin.as_ref().map(|plugin| plugin.hash.clone());
    if !is_as_locked {
        select(context, name, package, locked, plan);
    }
    let needs_files = locked.servers.values().any(|server| server.needs_files());
    if !is_as_locked && !needs_files {
        locked
            .plugin
            .take_if(|plugin| *plugin == LockedPlugin::default());
    }
    let Some(plugin) = &mut locked.plugin else {
        return Ok(None);
    };
    let mut prompts = Vec::new();
    for kind in Kind::PROMPTS {
        let own = package.prompts(kind).into_values();
        prompts.extend(own.map(|prompt| {
            (
                kind,
                prompt,
                plugin
                    .prompts(kind)
                    .values()
                    .any(|path| *path == prompt.path),
            )
        }));
    }
    let selected = || prompts.iter().filter(|(.., is_selected)| *is_selected);
    // Nobody can tell which files a hook needs, so with a hook they are all kept.
    let needs_all = needs_files
        || !plugin.hooks.is_empty()
        || !plugin.own_hooks.is_empty()
        || plugin
            .spellings
            .0
            .values()
            .any(|path| path.ends_with(&folders::kept(name)))
        || selected().any(|(_, prompt, _)| prompt.body.contains(ROOT_VARIABLE));
    let files = |prompts: &mut dyn Iterator<Item = &(Kind, &Prompt, bool)>| {
        let mut paths = BTreeSet::new();
        for (kind, prompt, _) in prompts {
            paths.insert(prompt.path.clone());
            if *kind == Kind::Rule {
                paths.extend(prompt.imports(&package.folder));
            }
        }
        hashed(Tree::of_files(&package.folder, paths)?)
    };
    let all = || {
        let bounds = Bounds {
            source: &bundle.checkout.root,
            project: &context.workspace.root,
        };
        hashed(Tree::offered(&package.folder, bounds, None)?)
    };
    let (mut hash, mut tree) = if needs_all {
        all()?
    } else {
        files(&mut selected())?
    };
    // `remove` narrows a lock without fetching, so its hash may be that of more files.
    if is_as_locked && Some(&hash) != expected.as_ref() {
        let wider = [files(&mut prompts.iter())?, all()?]
            .into_iter()
            .find(|(hash, _)| Some(hash) == expected.as_ref());
        (hash, tree) = wider.unwrap_or((hash, tree));
    }
    plan.warnings.extend(
        tree.skipped
            .iter()
            .map(|cause| format!("the plugin `{name}`: {cause}, and is left out")),
    );
    plugin.hash = hash;
    Ok(Some(tree))
}

fn hashed(mut tree: Tree) -> Result<(String, Tree)> {
    limits::SOURCE_BYTES.check(tree.bytes)?;
    Ok((tree.hash()?, tree))
}

fn select(context: Context, name: &str, package: &Package, locked: &mut Locked, plan: &mut Plan) {
    let source = &context.goal.manifest.sources[name];
    let is_selected = |own: &String| !source.agents_for(own).is_empty();
    let mut plugin = LockedPlugin {
        spellings: package.spellings.clone(),
        ..LockedPlugin::default()
    };
    for kind in Kind::PROMPTS {
        for (own, prompt) in package
            .prompts(kind)
            .into_iter()
            .filter(|(own, _)| is_selected(own))
        {
            plugin
                .prompts_mut(kind)
                .insert(own.clone(), prompt.path.clone());
            if prompt.is_more_than_portable(kind) {
                plugin
                    .as_written
                    .insert(prompt.path.clone(), prompt.dialect);
            }
            // The lifecycle's reviewers are held by the guard, wherever they run.
            if kind == Kind::Subagent && source.embedded().is_none() && !plugin.strict_subagents {
                plugin.strict_subagents = context
                    .agents(&source.agents)
                    .iter()
                    .any(|agent| subagent::strictness_matters(prompt, agent));
            }
        }
    }
    let servers = package
        .servers()
        .into_iter()
        .filter(|(own, _)| is_selected(own));
    locked.servers = servers
        .map(|(own, server)| (own.clone(), server.clone()))
        .collect();
    if source.takes_all() {
        plugin.hooks = package
            .command_hooks
            .iter()
            .map(|hook| Handler {
                skill: name.into(),
                ..hook.clone()
            })
            .collect();
        plugin.own_hooks.clone_from(&package.own_hooks);
    } else {
        let waited_for = package
            .command_hooks
            .iter()
            .filter(|hook| !hook.manner.background);
        let events = waited_for
            .map(|hook| hook.event.as_str())
            .chain(package.own_hooks.iter().map(|hook| hook.event.as_str()));
        let reason = "hooks come with the whole plugin only (`--skill '*'`)";
        plan.left_out
            .extend(events.map(|event| LeftOut::new("hook", event, reason).of(name)));
    }
    locked.plugin = Some(plugin);
    let is_in_view = |part: &&LeftOut| {
        source.takes_all() && !source.exclude.contains(&part.name) || source.names(&part.name)
    };
    plan.left_out.extend(
        package
            .left_out
            .iter()
            .filter(is_in_view)
            .map(|part| part.clone().of(name)),
    );
    plan.losses.extend(
        package
            .losses
            .iter()
            .filter(is_in_view)
            .map(|part| part.clone().of(name)),
    );
}
