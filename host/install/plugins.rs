//! Keeps a copy of each source's plugin in the project, where its hooks find their files and from
//! which its commands and subagents are made.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Context;
use super::catalog::{Catalog, Standalone};
use super::lock::{Lock, Locked, LockedPlugin};
use super::manifest::Source;
use super::plan::{Before, Change, Plan, Reason};
use crate::bundle::Bundle;
use crate::bundle::events::Handler;
use crate::bundle::plugin::Prompt;
use crate::bundle::skill::SkillFile;
use crate::bundle::tree::{Bounds, Tree};
use crate::error::Result;
use crate::name::folder_name;
use crate::site::Site;

/// Not `.agents/plugins`, whose hooks some agents would run a second time.
const FOLDER: &str = ".agents/adlc-plugins";

/// Relative to the site's root.
pub fn folder(source: &str) -> String {
    format!("{FOLDER}/{}", Some(folder_name(source)).filter(|name| !name.is_empty()).as_deref().unwrap_or("source"))
}

/// What `source` selects from a fetched plugin, and the files to keep for that.
pub(super) fn take_from(
    site: &Site,
    name: &str,
    source: &Source,
    Bundle { plugin, checkout, .. }: &Bundle,
    plan: &mut Plan,
) -> Result<Option<(LockedPlugin, Tree)>> {
    let [commands, subagents] = [&plugin.commands, &plugin.subagents].map(|prompts| {
        prompts.iter().filter(|(name, _)| !source.agents_for(name).is_empty()).collect::<BTreeMap<_, _>>()
    });
    let mut hooks: Vec<Handler> =
        plugin.hooks.iter().map(|hook| Handler { skill: name.into(), ..hook.clone() }).collect();
    plan.dropped.extend(plugin.dropped.iter().map(|what| format!("{name}: {what}")));
    if !source.takes_all() && !std::mem::take(&mut hooks).is_empty() {
        plan.dropped.push(format!("{name}: its hooks, which come with the whole plugin only (`--skill '*'`)"));
    }
    let prompts: Vec<&Prompt> = commands.values().chain(subagents.values()).copied().collect();
    if hooks.is_empty() && prompts.is_empty() {
        return Ok(None);
    }
    let mut tree = plugin.files(Bounds { source: &checkout.root, project: &site.root }, &prompts, !hooks.is_empty())?;
    plan.warnings.extend(tree.skipped.iter().map(|cause| format!("the plugin `{name}`: {cause}, and is left out")));
    let [commands, subagents] = [commands, subagents]
        .map(|prompts| prompts.into_iter().map(|(name, prompt)| (name.clone(), prompt.path.clone())).collect());
    Ok(Some((LockedPlugin { hash: tree.hash()?, hooks, commands, subagents }, tree)))
}

pub(super) fn place<'a>(
    context: Context<'a>,
    mut incoming: BTreeMap<&str, Tree>,
    lock: &Lock,
    catalog: &mut Catalog<'a>,
    plan: &mut Plan,
) -> Result<()> {
    let Context { state, goal, .. } = context;
    for name in &goal.sources {
        let claims = state.claims().filter_map(|lock| lock.sources.get(name)?.plugin.as_ref());
        let claims: Vec<&LockedPlugin> = claims.collect();
        let locked = lock.sources.get(name).filter(|locked| locked.plugin.is_some());
        if locked.is_none() && claims.is_empty() {
            continue;
        }
        let is_kept = |kind: fn(&LockedPlugin) -> &BTreeMap<String, String>, prompt: &str| {
            lock.sources.values().flat_map(|locked| &locked.plugin).any(|plugin| kind(plugin).contains_key(prompt))
        };
        for claim in &claims {
            let commands = claim.commands.keys().filter(|name| !is_kept(|plugin| &plugin.commands, name));
            catalog.leaving_commands.extend(commands.cloned());
            let subagents = claim.subagents.keys().filter(|name| !is_kept(|plugin| &plugin.subagents, name));
            catalog.leaving_subagents.extend(subagents.cloned());
        }
        let ours = claims.iter().map(|claim| claim.hash.as_str()).collect();
        let wanted = locked.and_then(|locked| Some(locked.plugin.as_ref()?.hash.as_str()));
        let placed = keep(context, name, wanted, &ours, incoming.remove(name.as_str()), plan)?;
        if let (Some(locked), Some(source)) = (locked, goal.manifest.sources.get(name)) {
            read_prompts(context, name, source, locked, placed.is_some(), catalog, plan)?;
        }
        catalog.incoming_plugins.extend(placed.map(|tree| (name.clone(), tree)));
    }
    Ok(())
}

/// Makes the kept copy have the `wanted` hash, or go. Returns its files if the plan puts them there.
fn keep(
    Context { site, goal, .. }: Context,
    name: &str,
    wanted: Option<&str>,
    ours: &BTreeSet<&str>,
    incoming: Option<Tree>,
    plan: &mut Plan,
) -> Result<Option<Arc<Tree>>> {
    let path = site.resolve(&site.root.join(folder(name)))?;
    let found = path.exists().then(|| Tree::installed(&path).and_then(|mut tree| tree.hash()).unwrap_or_default());
    if found.as_deref() == wanted {
        return Ok(None);
    }
    let incoming = incoming.map(Arc::new);
    let change = match (&incoming, wanted) {
        (Some(tree), _) => Change::Skill(tree.clone(), Vec::new()),
        (None, None) => Change::Remove,
        (None, Some(_)) => {
            plan.astray(name, &path);
            return Ok(None);
        }
    };
    let reason = if ours.is_empty() { Reason::Unmanaged } else { Reason::Edited };
    if found.as_deref().is_some_and(|hash| !ours.contains(hash)) && !plan.overrule(site.show(&path), reason, goal.force)
    {
        plan.name_differences(site, &path, &change);
        return Ok(None);
    }
    plan.push(path, if found.is_some() { Before::Other } else { Before::Nothing }, change);
    Ok(incoming)
}

fn read_prompts<'a>(
    Context { site, goal, .. }: Context<'a>,
    name: &str,
    source: &'a Source,
    locked: &Locked,
    is_incoming: bool,
    catalog: &mut Catalog<'a>,
    plan: &mut Plan,
) -> Result<()> {
    let Some(plugin) = &locked.plugin else { return Ok(()) };
    let kept = site.root.join(folder(name));
    let root = site.show(&kept);
    let from = match goal.fetched.get(name).filter(|_| is_incoming) {
        Some(bundle) => bundle.plugin.folder.clone(),
        None => site.resolve(&kept)?,
    };
    for (paths, prompts) in [(&plugin.commands, &mut catalog.commands), (&plugin.subagents, &mut catalog.subagents)] {
        for (own_name, path) in paths {
            let standalone = Prompt::read(&from, path).and_then(|prompt| {
                let file = SkillFile::parse((prompt.skill_frontmatter(own_name) + &prompt.body_in(&root)).as_bytes())?;
                let (address, agents) = (locked.source.clone(), source.agents_for(own_name));
                Ok(Standalone { source, address, agents, root: root.clone(), prompt, file })
            });
            match standalone {
                Ok(standalone) => _ = prompts.insert(own_name.clone(), standalone),
                Err(_) if goal.removes_only => {}
                Err(error) => plan.warnings.push(format!("{root}/{error}; `adlc sync{}` restores it", site.flag())),
            }
        }
    }
    Ok(())
}
