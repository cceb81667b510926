//! Gives each agent one command file for each of its skills, and clears away the rest of ours.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adlc_adapter_api::{CommandRequest, CommandSupport, File, Mode, Skill};
use rayon::prelude::*;

use super::catalog::Catalog;
use super::lock::Lock;
use super::manifest::Commands;
use super::plan::{Existing, Plan};
use super::{Context, Unmanaged, former, standalone, unmanaged};
use crate::bundle::skill::SkillFile;
use crate::error::{Error, Result};
use crate::marker::{Marker, Owner};
use crate::registry::Agent;
use crate::site::{SKILLS, Site};
use crate::source::without_credentials;

/// The files of one commands folder, by name.
pub type Listing = BTreeMap<String, Existing>;

pub fn list(folder: &Path) -> Result<Listing> {
    let names: Vec<_> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    let read = |name: String| Existing::at(&folder.join(&name)).transpose().map(|existing| Ok((name, existing?)));
    names.into_par_iter().filter_map(read).collect()
}

/// The folders in which the agent reads commands, or once did.
pub fn own_folders(site: &Site, agent: &Agent) -> Vec<PathBuf> {
    let places = agent.commands.iter().flat_map(|commands| commands.former_folders.iter().chain([&commands.folder]));
    places.filter_map(|place| site.locate(place, agent)).collect()
}

pub(super) fn has_ours(site: &Site, agent: &Agent) -> bool {
    let mut files =
        own_folders(site, agent).into_iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    files.any(|file| matches!(Existing::at(&file.path()), Ok(Some(existing)) if existing.owner != Owner::User))
}

/// One command that an agent should have.
struct Order<'a> {
    folder: PathBuf,
    name: &'a str,
    file: &'a SkillFile,
    skill_folder: String,
    marker: Marker,
    /// The agent does not list the skill, so a wrapper would point at nothing.
    is_hidden: bool,
    stands_alone: bool,
}

pub(super) fn plan(context: Context, catalog: &Catalog, lock: &Lock, plan: &mut Plan) -> Result<()> {
    let Context { state, site, goal } = context;
    let mut listings = BTreeMap::new();
    for folder in folders_to_scan(context)? {
        listings.insert(folder.clone(), list(&folder)?);
    }
    let strangers =
        if goal.unmanaged == Unmanaged::Generate { read_strangers(context, lock, catalog, plan)? } else { Vec::new() };
    let is_managed =
        |skill: &str| lock.source_of_callable(skill).is_some_and(|name| goal.manifest.sources.contains_key(name));
    let known: BTreeSet<&str> = (catalog.skills.keys().chain(&catalog.leaving).map(String::as_str))
        .chain(strangers.iter().map(|stranger| stranger.name.as_str()))
        .collect();
    for (name, existing) in listings.values_mut().flatten() {
        former::complete_marker(name, &mut existing.owner, &known);
    }

    // An agent that is not covered still has a say in a folder that it shares with one that is.
    let mut wanted: BTreeMap<PathBuf, BTreeMap<String, File>> = BTreeMap::new();
    for id in goal.agents.union(&goal.manifest.agents()).filter(|id| !context.is_skills_only(id)) {
        let Some((agent, support)) = state.registry.get(id).and_then(|agent| Some((agent, agent.commands.as_ref()?)))
        else {
            continue;
        };
        let mut orders = managed_orders(context, agent, support, catalog, plan)?;
        orders.extend(plugin_orders(context, agent, support, catalog)?);
        orders.extend(stranger_orders(context, agent, support, &strangers, &listings)?);
        orders.retain(|order| listings.contains_key(&order.folder));
        let files: Vec<File> = orders.par_iter().map(|order| render(agent, support, order)).collect::<Result<_>>()?;
        for (order, file) in orders.iter().zip(files) {
            let files = wanted.entry(order.folder.clone()).or_default();
            if goal.agents.contains(id) {
                let outcome = plan.outcome(id);
                outcome.commands.push(support.call.replace("{name}", former::command_name(&file.name)));
                outcome.commands_folder.get_or_insert_with(|| site.show(&order.folder));
            }
            if !files.contains_key(&file.name) {
                files.insert(file.name.clone(), File::new(order.name, file.text));
            } else if files[&file.name].name != order.name {
                plan.warnings.push(format!(
                    "`{}` gets no command on {id}, as `{}` has its name",
                    order.name, files[&file.name].name
                ));
            }
        }
    }

    let unreadable: BTreeSet<&str> =
        strangers.iter().filter(|stranger| stranger.file.is_none()).map(|stranger| stranger.name.as_str()).collect();
    let is_ours_to_decide = |marker: &Marker| match (marker.skill.as_deref(), goal.unmanaged) {
        (Some(skill), _) if catalog.decides_command(skill) => true,
        (_, Unmanaged::Leave) => false,
        (_, Unmanaged::Clear) | (None, _) => true,
        (Some(skill), Unmanaged::Generate) => !is_managed(skill) && !unreadable.contains(skill),
    };
    for (folder, mut listing) in listings {
        for (name, File { name: skill, text, .. }) in wanted.remove(&folder).unwrap_or_default() {
            let existing = listing.remove(&name);
            match existing.as_ref().map(|existing| &existing.owner) {
                _ if goal.removes_only => {}
                Some(Owner::Adlc(marker @ Marker { skill: Some(other), .. })) if !is_ours_to_decide(marker) => {
                    plan.warnings.push(format!(
                        "`{skill}` gets no command in {}, as `{other}` has its name",
                        site.show(&folder)
                    ));
                }
                _ => _ = plan.generated(site, folder.join(name), existing, Some(text), goal.force),
            }
        }
        for (name, existing) in listing {
            if matches!(&existing.owner, Owner::Adlc(marker) | Owner::Edited(marker) if is_ours_to_decide(marker)) {
                plan.generated(site, folder.join(name), Some(existing), None, goal.force);
            }
        }
        plan.prune.extend(goal.removes_only.then_some(folder));
    }
    Ok(())
}

fn folders_to_scan(context: Context) -> Result<BTreeSet<PathBuf>> {
    let Context { state, site, goal } = context;
    let mut folders = Vec::new();
    for agent in context.covered() {
        let locked = state
            .claims()
            .flat_map(|lock| lock.sources.values())
            .filter_map(|source| source.commands_dirs.get(&agent.id));
        let named = goal.manifest.sources.values().filter_map(|source| source.commands_dir(&agent.id));
        let dirs = locked.chain(&goal.commands_dir).map(String::as_str).chain(named);
        folders.extend(dirs.map(|dir| site.expand(dir)).collect::<Result<Vec<_>>>()?);
        folders.extend(own_folders(site, agent));
    }
    folders.iter().map(|folder| site.resolve(folder)).collect()
}

fn folder_for(
    Context { site, goal, .. }: Context,
    agent: &Agent,
    support: &CommandSupport,
    named: Option<&str>,
) -> Result<Option<PathBuf>> {
    let given = goal.commands_dir.as_deref().filter(|_| agent.needs_commands_folder());
    let folder =
        named.or(given).map(|dir| site.expand(dir)).transpose()?.or_else(|| site.locate(&support.folder, agent));
    Ok(folder.and_then(|folder| site.resolve(&folder).ok()))
}

fn managed_orders<'c>(
    context: Context,
    agent: &Agent,
    support: &CommandSupport,
    catalog: &'c Catalog,
    plan: &mut Plan,
) -> Result<Vec<Order<'c>>> {
    let mut folders = BTreeMap::new();
    let (mut orders, mut is_withheld) = (Vec::new(), false);
    let base = context.site.show(&context.site.root.join(SKILLS));
    for (name, installed) in
        catalog.skills.iter().filter(|(_, installed)| installed.agents.contains(&agent.id.as_str()))
    {
        let source = installed.source;
        let named = source.commands_dir(&agent.id);
        let folder = match folders.entry(named) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(folder_for(context, agent, support, named)?),
        };
        match (source.commands(), &*folder) {
            (Commands::Never, _) => {}
            (Commands::Auto, _) if support.unwanted_because.is_some() && named.is_none() => is_withheld = true,
            (_, None) if agent.needs_commands_folder() && !context.goal.removes_only => {
                return Err(Error::new(format!("the agent `{}` has no commands folder of its own", agent.id))
                    .hint("name one with `--commands-dir DIR`, or pass `--commands never`"));
            }
            (_, None) => {}
            (_, Some(folder)) => {
                let (address, prefix) = (installed.address.clone(), source.prefix.clone());
                let marker = Marker { source: address, skill: Some(name.clone()), prefix, mode: source.mode };
                let (folder, skill_folder) = (folder.clone(), format!("{base}/{name}"));
                orders.push(Order {
                    folder,
                    name,
                    file: &installed.file,
                    skill_folder,
                    marker,
                    is_hidden: false,
                    stands_alone: false,
                });
            }
        }
    }
    if let Some(reason) = support
        .unwanted_because
        .as_ref()
        .filter(|_| is_withheld && context.goal.agents.contains(&agent.id) && !context.goal.removes_only)
    {
        let has_folder = context.site.locate(&support.folder, agent).is_some();
        let way = if has_folder { "writes them anyway" } else { "writes them with `-g`" };
        plan.outcome(&agent.id).notes.push(format!("No commands: {reason}. `--commands always` {way}."));
    }
    Ok(orders)
}

fn plugin_orders<'c>(
    context: Context,
    agent: &Agent,
    support: &CommandSupport,
    catalog: &'c Catalog,
) -> Result<Vec<Order<'c>>> {
    let mut orders = Vec::new();
    for (name, command) in catalog.commands.iter().filter(|(_, command)| command.is_for(context, agent)) {
        let own_skills = standalone::skills_folder(context, agent);
        let sees_skill = || command.skill_takers(context).into_iter().any(|(_, folder)| Some(folder) == own_skills);
        let is_wanted = match command.source.commands() {
            Commands::Always => true,
            Commands::Auto => {
                command.has_command_on(context, agent) && !(support.unwanted_only_beside_skill && sees_skill())
            }
            Commands::Never => false,
        };
        if is_wanted && let Some(folder) = folder_for(context, agent, support, command.source.commands_dir(&agent.id))?
        {
            let marker = Marker { prefix: command.source.prefix.clone(), ..command.marker(name) };
            let (file, skill_folder) = (&command.file, command.root.clone());
            orders.push(Order { folder, name, file, skill_folder, marker, is_hidden: true, stands_alone: true });
        }
    }
    Ok(orders)
}

/// A skill that no source accounts for.
struct Stranger {
    name: String,
    folder: PathBuf,
    file: Option<SkillFile>,
}

fn read_strangers(context: Context, lock: &Lock, catalog: &Catalog, plan: &mut Plan) -> Result<Vec<Stranger>> {
    let Context { site, goal, .. } = context;
    let mut folders: BTreeSet<PathBuf> =
        context.covered().filter_map(|agent| site.locate(&agent.skills, agent)).collect();
    folders.insert(site.root.join(SKILLS));
    let mut strangers = Vec::new();
    for (name, folder) in folders.iter().flat_map(|folder| unmanaged::skills_in(folder)) {
        if catalog.decides(&name)
            || lock.source_of(&name).is_some_and(|source| goal.manifest.sources.contains_key(source))
        {
            continue;
        }
        let file = site.resolve(&folder.join("SKILL.md")).and_then(|_| SkillFile::read(&folder));
        let warn =
            |error: &Error| plan.warnings.push(format!("{}/SKILL.md: {error}; it gets no command", site.show(&folder)));
        strangers.push(Stranger { file: file.inspect_err(warn).ok(), name, folder });
    }
    Ok(strangers)
}

/// With no manifest to ask, a command's own marker says how to make it again.
fn stranger_orders<'s>(
    context: Context,
    agent: &Agent,
    support: &CommandSupport,
    strangers: &'s [Stranger],
    listings: &BTreeMap<PathBuf, Listing>,
) -> Result<Vec<Order<'s>>> {
    let site = context.site;
    let named = context.goal.manifest.sources.values().find_map(|source| source.commands_dir(&agent.id));
    let Some(folder) = folder_for(context, agent, support, named)?.filter(|_| !strangers.is_empty()) else {
        return Ok(Vec::new());
    };
    let searched =
        own_folders(site, agent).into_iter().filter_map(|folder| site.resolve(&folder).ok()).chain([folder.clone()]);
    let files = searched.filter_map(|folder| listings.get(&folder)).flat_map(BTreeMap::values);
    let markers: BTreeMap<&str, (&Marker, bool)> = files
        .filter_map(|existing| match &existing.owner {
            Owner::Adlc(marker) | Owner::Edited(marker) => {
                Some((marker.skill.as_deref()?, (marker, !former::wrote(existing))))
            }
            Owner::User => None,
        })
        .collect();
    let recorded = unmanaged::recorded_sources(site);
    let own = site.locate(&agent.skills, agent);
    let is_in = |stranger: &Stranger, folder: Option<&Path>| stranger.folder.parent() == folder;

    let mut orders: BTreeMap<&str, Order> = BTreeMap::new();
    for stranger in strangers {
        let is_listed = is_in(stranger, own.as_deref());
        let Some(file) = stranger.file.as_ref().filter(|_| is_listed || is_in(stranger, Some(&site.root.join(SKILLS))))
        else {
            continue;
        };
        let previous = markers.get(stranger.name.as_str());
        let was_asked_for = previous.is_some_and(|(marker, is_todays)| *is_todays || marker.prefix.is_some());
        if support.unwanted_because.is_some() && !was_asked_for {
            continue;
        }
        let mut marker = previous.map_or_else(Marker::default, |(marker, _)| (*marker).clone());
        marker.skill = Some(stranger.name.clone());
        marker.prefix.take_if(|prefix| super::manifest::check_prefix(prefix).is_err());
        if previous.is_none_or(|(_, is_todays)| !is_todays) {
            let source = Some(marker.source.as_str())
                .filter(|source| !source.is_empty())
                .or(recorded[&stranger.name]["source"].as_str());
            marker.source =
                without_credentials(source.filter(|source| !Path::new(source).is_absolute()).unwrap_or("local"));
        }
        let (folder, skill_folder) = (folder.clone(), site.show(&stranger.folder));
        let order =
            Order { folder, name: &stranger.name, file, skill_folder, marker, is_hidden: true, stands_alone: false };
        orders.entry(&stranger.name).or_insert(order).is_hidden &= !is_listed;
    }
    Ok(orders.into_values().collect())
}

fn render(agent: &Agent, support: &CommandSupport, order: &Order) -> Result<File> {
    let mut skill: Skill = order.file.for_adapter(order.name, order.skill_folder.clone());
    skill.stands_alone = order.stands_alone;
    let mut request = CommandRequest::default();
    request.mode = match order.marker.mode.unwrap_or(support.mode) {
        _ if order.stands_alone => Mode::Inline,
        Mode::Wrapper if skill.user_invoked => support.user_invoked_mode,
        Mode::Wrapper if order.is_hidden => Mode::Inline,
        mode => mode,
    };
    request.skill = skill;
    request.prefix.clone_from(&order.marker.prefix);
    request.source.clone_from(&order.marker.source);
    request.marker = order.marker.to_string();
    agent.command(&request)
}
