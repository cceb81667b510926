//! Keeps out of git what is one user's, and what the manifest says that each clone makes for itself.
//!
//! The patterns go into `.git/info/exclude`, which takes no change to a file of the team's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adlc_adapter_api::Scope;
use adlc_base::paths::{self, PERSONAL_LOCK, PERSONAL_MANIFEST, PERSONAL_TABLE};
use adlc_base::{Result, SKILLS, WorkTree, Workspace, files, text};
use adlc_bundle::Kind;
use adlc_hooks::plugin::folders;

use crate::git;
use crate::goal::Goal;
use crate::kinds::rule;
use crate::legacy::unmanaged;
use crate::plan::Plan;
use crate::records::lock::Lock;
use crate::records::manifest::Ignored;
use crate::slots::file;
use crate::state::State;

/// Brings git's lists up to date with a plan that has been applied.
pub fn update(state: &State, goal: &Goal, plan: &Plan) -> Result<()> {
    let workspace = &state.workspace;
    let Some(list) = List::of(workspace) else {
        return Ok(());
    };
    let setting = goal.manifest.gitignore.unwrap_or(Ignored::Nothing);
    let is_private = |name: &str| {
        goal.manifest
            .sources
            .get(name)
            .is_some_and(|source| source.is_private())
    };
    let has_private = workspace.root.join(PERSONAL_MANIFEST).exists();
    let was_linked = |name: &str| {
        state.claims().any(|lock| {
            lock.source(name)
                .is_some_and(|locked| locked.link.is_some())
        })
    };
    let (mut ignored, mut linked, mut unlinked) = (BTreeSet::new(), Vec::new(), Vec::new());
    if has_private
        || setting != Ignored::Nothing
        || plan.lock.sources.keys().any(|name| was_linked(name))
    {
        for (
            path,
            Owned {
                source,
                is_generated,
            },
        ) in owned(state, &plan.lock)
        {
            if plan
                .lock
                .source(&source)
                .is_some_and(|locked| locked.link.is_some())
            {
                linked.push(path.clone());
            } else if was_linked(&source) {
                unlinked.push(path.clone());
            }
            if is_private(&source)
                || setting == Ignored::All
                || setting == Ignored::Generated && is_generated
            {
                ignored.insert(path);
            }
        }
    }
    if has_private {
        let hook_files = state
            .registry
            .agents
            .iter()
            .filter_map(|agent| agent.personal_hook_file(workspace));
        ignored.extend(hook_files.filter(|file| file.exists()));
        ignored.extend(
            [PERSONAL_MANIFEST, PERSONAL_LOCK, PERSONAL_TABLE]
                .map(|name| workspace.root.join(name)),
        );
    }
    let is_changed = list.set(&ignored)?;
    if is_changed || !plan.steps().is_empty() {
        mark_tracked(workspace, &linked, "--skip-worktree");
        mark_tracked(workspace, &unlinked, "--no-skip-worktree");
    }
    if is_changed && !goal.is_frozen && setting != Ignored::Nothing {
        ignored.retain(|path| !linked.contains(path));
        let count = tracked(workspace, &Vec::from_iter(ignored)).len();
        if count > 0 {
            let exclude = text::quoted(&text::slashed(
                &pathdiff::diff_paths(&list.file, list.top).unwrap_or(list.file),
            ));
            log::warn!(
                "git still tracks {} that `gitignore` is for; at the top of the repository, run `git ls-files -ciz --exclude-from {exclude} | git update-index --force-remove -z --stdin`",
                text::count(count, "file")
            );
        }
    }
    Ok(())
}

/// Warns of the files of new skills that the project's own patterns would keep from every clone.
pub fn lost_in_clones(state: &State, goal: &Goal, plan: &Plan) -> Vec<String> {
    let workspace = &state.workspace;
    let is_shared = |skill: &str| {
        let source = plan
            .lock
            .source_of(&[Kind::Skill], skill)
            .and_then(|name| goal.manifest.sources.get(name));
        source.is_some_and(|source| !source.is_private())
            && goal.manifest.gitignore != Some(Ignored::All)
    };
    let mut files = BTreeMap::new();
    if !goal.is_frozen && paths::work_tree(&workspace.root).is_some() {
        for (skill, tree) in plan.incoming.iter().filter(|(skill, _)| is_shared(skill)) {
            let folder = workspace.root.join(SKILLS).join(skill);
            files.insert(
                skill,
                Vec::from_iter(tree.paths().map(|path| folder.join(path))),
            );
        }
    }
    // A skill of one file is ignored whole or not at all, and so is not worth starting git for.
    files.retain(|_, paths| paths.len() > 1);
    let ignored = git::ignored(workspace, files.values().flatten().map(PathBuf::as_path));
    let mut warnings = Vec::new();
    for (skill, paths) in files {
        let lost: Vec<&PathBuf> = paths
            .iter()
            .filter(|path| ignored.contains(*path))
            .collect();
        if let (Some(first), true) = (lost.first(), lost.len() < paths.len()) {
            let folder = text::quoted(&format!("{SKILLS}/{skill}"));
            warnings.push(format!(
                "git ignores {} of the skill `{skill}`, such as {}; a clone lacks that until `adlc sync`, unless you run `git add --force {folder}`",
                text::count(lost.len(), "file"),
                workspace.show(first)
            ));
        }
    }
    warnings
}

struct Owned {
    source: String,
    /// It is made from other files here, and is no copy of the source's.
    is_generated: bool,
}

/// The files and folders that are wholly adlc's.
fn owned(state: &State, lock: &Lock) -> BTreeMap<PathBuf, Owned> {
    let workspace = &state.workspace;
    let mut all = BTreeMap::new();
    let mut add = |path: PathBuf, source: &str, is_generated| {
        if let (Some(name), Ok(folder)) = (
            path.file_name(),
            workspace.resolve(&path.with_file_name("")),
        ) {
            all.entry(folder.join(name)).or_insert(Owned {
                source: source.into(),
                is_generated,
            });
        }
    };
    let mut with_markers = BTreeSet::from([(Kind::Rule, workspace.root.join(rule::TEXTS))]);
    for (name, locked) in &lock.sources {
        let mut skills = vec![workspace.root.join(SKILLS)];
        for agent in locked.agents.iter().filter_map(|id| state.registry.get(id)) {
            let locate = |place| workspace.locate(place, agent);
            skills.extend(
                [&agent.skills]
                    .into_iter()
                    .chain(&agent.more_skills)
                    .filter_map(locate),
            );
            let commands = agent.command_folders(workspace).into_iter();
            let named = locked
                .commands_dirs
                .values()
                .filter_map(|folder| workspace.expand(folder).ok());
            with_markers.extend(commands.chain(named).map(|folder| (Kind::Command, folder)));
            with_markers.extend(
                agent
                    .subagents
                    .iter()
                    .filter_map(locate)
                    .map(|folder| (Kind::Subagent, folder)),
            );
            with_markers.extend(
                agent
                    .rules
                    .iter()
                    .filter_map(|rules| locate(&rules.folder))
                    .map(|folder| (Kind::Rule, folder)),
            );
        }
        for (index, folder) in skills.iter().enumerate() {
            for path in locked.skills.keys().map(|skill| folder.join(skill)) {
                if path.symlink_metadata().is_ok()
                    && !locked.borrowed.contains(&workspace.show(&path))
                {
                    add(path, name, index > 0);
                }
            }
            for path in locked
                .names(Kind::Command)
                .iter()
                .map(|command| folder.join(command))
            {
                if unmanaged::is_command(&path) {
                    add(path, name, true);
                }
            }
        }
        for folder in
            [folders::kept(name), folders::data(name)].map(|folder| workspace.root.join(folder))
        {
            if folder.exists() {
                add(folder, name, false);
            }
        }
    }
    for (kind, folder) in with_markers {
        for (name, existing) in file::list(&folder).unwrap_or_default() {
            let artefact = existing
                .owner
                .marker()
                .and_then(|marker| marker.skill.as_deref());
            if let Some(source) =
                artefact.and_then(|artefact| lock.source_of(kind.rivals(), artefact))
            {
                add(folder.join(name), source, true);
            }
        }
    }
    all
}

/// The files at or below `paths` that git tracks.
fn tracked(workspace: &Workspace, paths: &[PathBuf]) -> Vec<String> {
    if paths.is_empty() {
        return Vec::new();
    }
    let paths: BTreeSet<&Path> = paths.iter().map(PathBuf::as_path).collect();
    let all = git::run(workspace, &["ls-files", "-z"], String::new()).unwrap_or_default();
    let is_below = |file: &&str| {
        workspace
            .root
            .join(file)
            .ancestors()
            .any(|path| paths.contains(path))
    };
    all.split_terminator('\0')
        .filter(is_below)
        .map(String::from)
        .collect()
}

/// No pattern hides a change to a tracked file, but a mark in the index does.
fn mark_tracked(workspace: &Workspace, paths: &[PathBuf], mark: &str) {
    let files: String = tracked(workspace, paths)
        .iter()
        .map(|file| format!("{file}\0"))
        .collect();
    if !files.is_empty()
        && git::run(workspace, &["update-index", mark, "-z", "--stdin"], files).is_none()
    {
        log::warn!("`git update-index {mark}` failed, so look at `git status` before you commit");
    }
}

/// One project's lines in its repository's list of what to ignore.
struct List {
    top: PathBuf,
    file: PathBuf,
    /// The comment before them. Work trees and nested projects share the file.
    opening: String,
}

impl List {
    const CLOSING: &str = "# end of adlc\n";

    fn of(workspace: &Workspace) -> Option<Self> {
        let tree =
            WorkTree::around(&workspace.root).filter(|_| workspace.scope == Scope::Project)?;
        let mut name = text::slashed(workspace.root.strip_prefix(&tree.top).ok()?);
        if tree.is_linked() {
            name += &format!(" in {}", tree.own.file_name()?.display());
        }
        Some(Self {
            top: tree.top,
            file: tree.common.join("info/exclude"),
            opening: format!("# adlc: /{}\n", name.replace('\n', " ")),
        })
    }

    /// Says whether that was a change.
    fn set(&self, paths: &BTreeSet<PathBuf>) -> Result<bool> {
        let old = text::if_present(fs_err::read_to_string(&self.file))?.unwrap_or_default();
        let (before, after) = match old.split_once(&self.opening) {
            Some((before, rest)) => (
                before,
                rest.split_once(Self::CLOSING)
                    .map_or(rest, |(_, after)| after),
            ),
            None => (old.as_str(), ""),
        };
        let mut block = String::new();
        if !paths.is_empty() {
            if !before.is_empty() && !before.ends_with('\n') {
                block.push('\n');
            }
            block += &self.opening;
            for path in paths {
                let path =
                    text::slashed(path.strip_prefix(&self.top).unwrap_or(path)).replace('\n', "?");
                block.push('/');
                block.extend(
                    path.chars()
                        .flat_map(|c| ["\\*[ ".contains(c).then_some('\\'), Some(c)])
                        .flatten(),
                );
                block.push('\n');
            }
            block += Self::CLOSING;
        }
        let new = [before, &block, after].concat();
        if new != old {
            files::replace(&self.file, &new)?;
        }
        Ok(new != old)
    }
}
