//! Puts each skill in `.agents/skills`, and a link or a copy in the folder of each agent that
//! does not read that one.
//!
//! A folder is ours to replace or delete only if a lock names it and its files still have the
//! locked hash.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adlc_adapter_api::{File, SkillRequest};
use rayon::prelude::*;

use super::catalog::{Catalog, Installed};
use super::lock::{Lock, Locked};
use super::plan::{Before, Change, Existing, Plan, Reason};
use super::selection::Wanted;
use super::{Context, unmanaged};
use crate::bundle::skill::SkillFile;
use crate::bundle::tree::Tree;
use crate::error::Result;
use crate::marker::Marker;
use crate::{limits, site, text};

pub(super) fn place<'a>(
    context: Context<'a>,
    wanted: BTreeMap<String, Wanted<'a>>,
    lock: &mut Lock,
    plan: &mut Plan,
) -> Result<Catalog<'a>> {
    let placer = Placer::new(context, &wanted)?;
    let claimed = placer.claims.iter().flat_map(|locked| locked.skills.keys());
    let leaving = claimed.filter(|skill| !wanted.contains_key(*skill) && lock.source_of(skill).is_none());
    let mut catalog = Catalog { leaving: leaving.cloned().collect(), ..Catalog::default() };

    let removals: Vec<Plan> = catalog.leaving.par_iter().map(|skill| placer.take_out(skill)).collect::<Result<_>>()?;
    let placed: Vec<Placed> =
        wanted.par_iter().map(|(skill, wanted)| placer.put_in(skill, wanted)).collect::<Result<_>>()?;
    removals.into_iter().for_each(|removal| plan.absorb(removal));

    let mut borrowed: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
    for ((skill, wanted), placed) in wanted.into_iter().zip(placed) {
        plan.absorb(placed.plan);
        borrowed.entry(wanted.source_name).or_default().extend(placed.borrowed);
        let Some(locked) = lock.sources.get_mut(wanted.source_name) else { continue };
        if placed.is_blocked {
            locked.skills.remove(&skill);
            locked.events.retain(|handler| handler.skill != skill);
        }
        let Some(file) = placed.file else { continue };
        for agent in wanted.agents.iter().filter(|agent| placer.covers(agent)) {
            plan.outcome(agent).skills.push(skill.clone());
        }
        let (source, address) = (wanted.source, locked.source.clone());
        catalog
            .skills
            .insert(skill, Installed { source, address, agents: wanted.agents, file, incoming: placed.incoming });
    }
    for (name, locked) in lock.sources.iter_mut().filter(|(name, _)| context.goal.sources.contains(*name)) {
        locked.borrowed = borrowed.remove(name.as_str()).unwrap_or_default();
    }
    placer.summarise(&catalog, plan);
    Ok(catalog)
}

struct Placer<'a> {
    context: Context<'a>,
    canonical: PathBuf,
    /// The skills folder of each agent concerned, with links followed.
    folders: BTreeMap<&'a str, PathBuf>,
    /// The other folders that those agents have links in, each with whether the agent still reads it.
    more_folders: Vec<(&'a str, PathBuf, bool)>,
    /// What the goal's sources had installed.
    claims: Vec<&'a Locked>,
}

#[derive(Default)]
struct Placed<'a> {
    plan: Plan,
    borrowed: Vec<String>,
    /// Somebody else's skill has the name, so this one is not installed.
    is_blocked: bool,
    file: Option<Cow<'a, SkillFile>>,
    incoming: Option<Arc<Tree>>,
}

/// One path at which a skill may stand, and what stands there.
struct Spot {
    path: PathBuf,
    shown: String,
    found: Found,
    /// The hashes with which we put the skill there. None, if we never did.
    ours: Vec<String>,
    was_borrowed: bool,
}

enum Found {
    Nothing,
    /// A link to the canonical copy.
    Link,
    /// What git makes of such a link when `core.symlinks` is off.
    LinkAsText,
    Folder {
        hash: String,
        tree: Tree,
        is_linked: bool,
    },
    Other,
}

impl Spot {
    fn is_claimed(&self) -> bool {
        !self.ours.is_empty()
    }

    fn holds(&self, wanted: &str) -> bool {
        matches!(&self.found, Found::Folder { hash, .. } if hash == wanted)
    }

    /// Whether replacing it loses nothing of the user's.
    fn is_expendable(&self) -> bool {
        match &self.found {
            Found::Nothing | Found::LinkAsText => true,
            Found::Link => self.is_claimed(),
            Found::Folder { hash, tree, is_linked } => {
                let is_command = || tree.paths().count() == 1 && unmanaged::is_unedited_command(&self.path);
                !is_linked && (self.ours.contains(hash) || tree.paths().next().is_none() || is_command())
            }
            Found::Other => false,
        }
    }

    fn reason(&self) -> Reason {
        if self.is_claimed() { Reason::Edited } else { Reason::Unmanaged }
    }

    /// Plans `change` unless the user's work is in the way, and says whether it did.
    fn change(&self, change: Change, Context { site, goal, .. }: Context, plan: &mut Plan) -> bool {
        let goes_ahead = self.is_expendable() || plan.overrule(self.shown.clone(), self.reason(), goal.force);
        if goes_ahead {
            let before = match self.found {
                Found::Nothing => Before::Nothing,
                Found::LinkAsText => Before::LinkAsText,
                _ => Before::Other,
            };
            plan.push(self.path.clone(), before, change);
        } else if self.is_claimed() {
            plan.name_differences(site, &self.path, &change);
        }
        goes_ahead
    }
}

impl<'a> Placer<'a> {
    fn new(context: Context<'a>, wanted: &BTreeMap<String, Wanted<'a>>) -> Result<Self> {
        let Context { state, site, goal } = context;
        let sources = state.claims().flat_map(|lock| &lock.sources);
        let claims: Vec<&Locked> =
            sources.filter(|(name, _)| goal.sources.contains(*name)).map(|(_, locked)| locked).collect();
        let mut ids: BTreeSet<&str> = wanted.values().flat_map(|wanted| wanted.agents.iter().copied()).collect();
        ids.extend(claims.iter().flat_map(|locked| &locked.agents).map(String::as_str));
        let (mut folders, mut more_folders) = (BTreeMap::new(), Vec::new());
        for agent in ids.into_iter().filter_map(|id| state.registry.get(id)) {
            if let Some(folder) = site.locate(&agent.skills, agent) {
                folders.insert(agent.id.as_str(), site.resolve(&folder)?);
            }
            for (places, is_read) in [(&agent.more_skills, true), (&agent.former_skills, false)] {
                for folder in places.iter().filter_map(|place| site.locate(place, agent)) {
                    more_folders.push((agent.id.as_str(), site.resolve(&folder)?, is_read));
                }
            }
        }
        Ok(Self { context, canonical: site.skills()?, folders, more_folders, claims })
    }

    fn covers(&self, agent: &str) -> bool {
        self.context.goal.agents.contains(agent) && self.folders.contains_key(agent)
    }

    /// The agents' own folders, each once, with whether a covered agent reads it.
    fn own_folders(&self) -> BTreeMap<&Path, bool> {
        let mut folders = BTreeMap::new();
        let more = self.more_folders.iter().map(|(agent, folder, _)| (agent, folder));
        for (agent, folder) in self.folders.iter().chain(more).filter(|(_, folder)| **folder != self.canonical) {
            *folders.entry(folder.as_path()).or_default() |= self.covers(agent);
        }
        folders
    }

    fn reads(&self, agent: &str, folder: &Path) -> bool {
        self.folders.get(agent).is_some_and(|own| own == folder)
            || self.more_folders.iter().any(|(id, own, is_read)| *id == agent && own == folder && *is_read)
    }

    fn has_links_in(&self, agent: &str, folder: &Path) -> bool {
        self.reads(agent, folder) || self.more_folders.iter().any(|(id, own, _)| *id == agent && own == folder)
    }

    fn link_target(&self, folder: &Path, skill: &str) -> PathBuf {
        let canonical = self.canonical.join(skill);
        pathdiff::diff_paths(&canonical, folder).unwrap_or(canonical)
    }

    fn inspect(&self, folder: &Path, skill: &str) -> Result<Spot> {
        let path = folder.join(skill);
        let shown = self.context.site.show(&path);
        let is_canonical = folder == self.canonical;
        let leads_home = || {
            let target = self.link_target(folder, skill);
            path.read_link().is_ok_and(|link| link == target)
                || site::follow_links(&path).is_ok_and(|real| real == self.canonical.join(skill))
        };
        let spells_link = || {
            let content = text::read(&path, &limits::FRONTMATTER).ok().flatten();
            content.is_some_and(|content| content == text::slashed(&self.link_target(folder, skill)))
        };
        let found = match text::if_present(path.symlink_metadata())? {
            None => Found::Nothing,
            Some(metadata) if metadata.is_symlink() && !is_canonical && leads_home() => Found::Link,
            Some(metadata) if metadata.is_file() && !is_canonical && spells_link() => Found::LinkAsText,
            // What cannot be read is not known to be ours.
            Some(metadata) => Tree::installed(&path)
                .and_then(|mut tree| Ok(Found::Folder { hash: tree.hash()?, tree, is_linked: metadata.is_symlink() }))
                .unwrap_or(Found::Other),
        };
        let was_borrowed = self.claims.iter().any(|locked| locked.borrowed.contains(&shown));
        let put_here = |locked: &&&Locked| {
            !locked.borrowed.contains(&shown)
                && (is_canonical || locked.agents.iter().any(|agent| self.has_links_in(agent, folder)))
        };
        let ours = self.claims.iter().filter(put_here).filter_map(|locked| locked.skills.get(skill).cloned()).collect();
        Ok(Spot { path, shown, found, ours, was_borrowed })
    }

    fn take_out(&self, skill: &str) -> Result<Plan> {
        let mut plan = Plan::default();
        for folder in self.own_folders().into_keys().chain([self.canonical.as_path()]) {
            self.vacate(&self.inspect(folder, skill)?, &mut plan)?;
        }
        Ok(plan)
    }

    fn vacate(&self, spot: &Spot, plan: &mut Plan) -> Result<()> {
        let is_there = !matches!(spot.found, Found::Nothing);
        if spot.was_borrowed && matches!(spot.found, Found::Folder { .. }) {
            plan.warnings.push(format!("{} stays: it was there before adlc", spot.shown));
        }
        let goes = is_there && spot.is_claimed() && spot.change(Change::Remove, self.context, plan);
        if goes { Ok(()) } else { self.settle_added_files(spot, Vec::new(), plan) }
    }

    fn put_in(&self, skill: &str, wanted: &Wanted<'a>) -> Result<Placed<'a>> {
        let Context { goal, site, .. } = self.context;
        let mut placed = Placed::default();
        let home = self.inspect(&self.canonical, skill)?;
        let tree = match &wanted.incoming {
            Some((offer, tree)) if offer.folder != home.path && !home.holds(&wanted.hash) => {
                let added = self.added_files(skill, wanted, &offer.file, &self.canonical, tree, &mut placed.plan)?;
                let is_placed = home.change(Change::Skill(tree.clone(), added), self.context, &mut placed.plan);
                placed.is_blocked = !is_placed && !home.is_claimed() && !home.was_borrowed;
                placed.incoming = is_placed.then(|| tree.clone());
                Some(tree.clone())
            }
            Some((_, tree)) => Some(tree.clone()),
            None => None,
        };
        if placed.is_blocked {
            return Ok(placed);
        }
        if placed.incoming.is_none() && !home.holds(&wanted.hash) && !matches!(home.found, Found::Nothing) {
            placed.plan.edited_skills.insert(skill.to_owned());
        }
        if wanted.incoming.is_none() && !home.holds(&wanted.hash) && !goal.fetched.contains_key(wanted.source_name) {
            placed.plan.astray(wanted.source_name, &home.path);
        }
        let is_source = |spot: &Spot| wanted.incoming.as_ref().is_some_and(|(offer, _)| offer.folder == spot.path);
        let is_taken_over = |spot: &Spot| {
            goal.force && tree.is_some() && matches!(spot.found, Found::Folder { is_linked: false, .. } | Found::Link)
        };
        if placed.incoming.is_none() && (is_source(&home) || !home.is_claimed() && !is_taken_over(&home)) {
            placed.borrowed.push(home.shown.clone());
        }

        placed.file = match &wanted.incoming {
            Some((offer, _)) if placed.incoming.is_some() || home.holds(&wanted.hash) => {
                Some(Cow::Borrowed(&offer.file))
            }
            _ => match SkillFile::read(&home.path) {
                Ok(file) => Some(Cow::Owned(file)),
                Err(_) if goal.removes_only => None,
                Err(error) => {
                    let way_out = format!("`adlc sync{}` restores a missing skill", site.flag());
                    placed.plan.warnings.push(format!("{}/SKILL.md: {error}; {way_out}", home.shown));
                    None
                }
            },
        };
        if let (None, Some(file), Found::Folder { tree, .. }) = (&placed.incoming, &placed.file, &home.found) {
            let added = self.added_files(skill, wanted, file, &self.canonical, tree, &mut placed.plan)?;
            self.settle_added_files(&home, added, &mut placed.plan)?;
        }
        let on_disk = match &home.found {
            Found::Folder { tree: on_disk, .. } if tree.is_none() && !self.own_folders().is_empty() => {
                Some(Arc::new(on_disk.clone()))
            }
            _ => None,
        };

        for (folder, is_covered) in self.own_folders() {
            let spot = self.inspect(folder, skill)?;
            if !wanted.agents.iter().any(|agent| self.reads(agent, folder)) {
                self.vacate(&spot, &mut placed.plan)?;
                continue;
            }
            // The real files may be here, with the canonical path a link to them.
            let is_original = is_source(&spot)
                || matches!(home.found, Found::Folder { is_linked: true, .. })
                    && site::follow_links(&home.path)? == spot.path;
            let is_changed = match (tree.as_ref().or(on_disk.as_ref()), &placed.file) {
                (Some(tree), Some(file)) if is_covered && !goal.removes_only && !is_original => {
                    self.mirror(skill, wanted, file, tree, &spot, &mut placed.plan)?
                }
                _ => false,
            };
            let is_users = !spot.is_claimed() && !is_taken_over(&spot) && !matches!(spot.found, Found::Nothing);
            if !is_changed && (is_original || is_users) {
                placed.borrowed.push(spot.shown);
            }
        }
        Ok(placed)
    }

    /// Gives an agent's own folder the skill, and says whether that takes a change.
    fn mirror(
        &self,
        skill: &str,
        wanted: &Wanted,
        file: &SkillFile,
        tree: &Arc<Tree>,
        spot: &Spot,
        plan: &mut Plan,
    ) -> Result<bool> {
        let folder = spot.path.parent().unwrap_or(&spot.path);
        let copies = wanted.source.copies();
        // A copy where a link is wanted was made because links fail here, unless `--copy` made it.
        let copied_on_request = self.claims.iter().any(|locked| locked.copy && locked.skills.contains_key(skill));
        let is_right = match spot.found {
            Found::Link => !copies || !spot.is_claimed(),
            _ => spot.holds(&wanted.hash) && (copies || !copied_on_request || !spot.is_claimed()),
        };
        let added = if copies { self.added_files(skill, wanted, file, folder, tree, plan)? } else { Vec::new() };
        if is_right {
            self.settle_added_files(spot, added, plan)?;
            return Ok(false);
        }
        let link = || Change::Link { target: self.link_target(folder, skill), fallback: tree.clone() };
        let change = if copies { Change::Skill(tree.clone(), added) } else { link() };
        Ok(spot.change(change, self.context, plan))
    }

    /// The files that the agents which read `folder` need in the skill, and that it lacks.
    fn added_files(
        &self,
        skill: &str,
        wanted: &Wanted,
        file: &SkillFile,
        folder: &Path,
        tree: &Tree,
        plan: &mut Plan,
    ) -> Result<Vec<File>> {
        let agents = wanted.agents.iter().filter(|agent| folder == self.canonical || self.reads(agent, folder));
        let mut added: Vec<File> = Vec::new();
        for agent in
            agents.filter_map(|id| self.context.state.registry.get(id)).filter(|agent| agent.can("skill_files"))
        {
            let mut request = SkillRequest::default();
            request.skill = file.for_adapter(skill, self.context.site.show(&folder.join(skill)));
            request.marker = Marker { source: agent.id.clone(), ..Marker::default() }.to_string();
            for needed in agent.skill_files(&request)? {
                match tree.text(Path::new(&needed.name)) {
                    None if added.iter().all(|other| other.name != needed.name) => added.push(needed),
                    Some(own) if !needed.text.lines().skip(1).all(|line| own.contains(line.trim())) => {
                        let lines: Vec<&str> = needed.text.lines().skip(1).map(str::trim).collect();
                        let advice = format!("for {} it should say `{}`", agent.id, lines.join(" "));
                        plan.warnings
                            .push(format!("skill `{skill}` has its own {}, which is kept; {advice}", needed.name));
                    }
                    _ => {}
                }
            }
        }
        Ok(added)
    }

    /// Makes the generated files inside a skill that stays be exactly `added`.
    fn settle_added_files(&self, spot: &Spot, added: Vec<File>, plan: &mut Plan) -> Result<()> {
        let Found::Folder { tree, is_linked: false, .. } = &spot.found else { return Ok(()) };
        let mut files: BTreeMap<PathBuf, Option<String>> =
            tree.generated.iter().map(|path| (path.clone(), None)).collect();
        files.extend(added.into_iter().map(|file| (file.name.into(), Some(file.text))));
        for (name, wanted) in
            files.into_iter().filter(|(_, wanted)| wanted.is_none() || !self.context.goal.removes_only)
        {
            let path = self.context.site.resolve(&spot.path.join(name))?;
            let existing = Existing::at(&path)?;
            plan.generated(self.context.site, path, existing, wanted, false);
        }
        Ok(())
    }

    fn summarise(&self, catalog: &Catalog, plan: &mut Plan) {
        let site = self.context.site;
        for (agent, folder) in self.folders.iter().filter(|(agent, _)| self.covers(agent)) {
            plan.outcome(agent).skills_folder = Some(site.show(folder));
            if !self.context.goal.removes_only {
                continue;
            }
            plan.prune.insert(folder.clone());
            let is_shared = |installed: &Installed| {
                !installed.agents.contains(agent)
                    && (*folder == self.canonical || installed.agents.iter().any(|other| self.reads(other, folder)))
            };
            let visible = catalog.skills.values().filter(|installed| is_shared(installed)).count();
            if visible > 0 {
                let skills = text::count(visible, "skill");
                plan.outcome(agent)
                    .notes
                    .push(format!("It can still see {skills} in {}, which other agents use.", site.show(folder)));
            }
        }
    }
}
