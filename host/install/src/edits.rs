//! Brings a folder of ours up to date that the user has changed, and keeps what they did.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adlc_adapter_api::File;
use adlc_base::transaction::{Before, Change};
use adlc_base::tree::Contents;
use adlc_base::{Result, Tree, Workspace, files, text};

use crate::git;
use crate::goal::Context;
use crate::merge::{self, Merge};
use crate::originals::{self, Originals};
use crate::plan::{Conflict, FileChange, Plan};
use crate::slots::Reason;
use crate::slots::tree::{Content, TreeSlot};
use crate::state::State;

/// A folder that is to hold a source's files.
pub(crate) struct Update<'a> {
    pub context: Context<'a>,
    pub source: &'a str,
    pub slot: &'a TreeSlot,
    pub incoming: &'a Arc<Tree>,
    pub hash: &'a str,
    pub originals: &'a Originals,
    /// The originals have files that were never put here.
    pub is_selection: bool,
}

pub(crate) enum Outcome {
    /// It is replaced whole.
    Replaced,
    /// It stays, and will hold this, which is the source's but for the user's edits.
    Merged(Arc<Tree>),
    /// The user's work is in the way.
    Kept,
}

/// Takes the files out of `found` that are the user's and nobody else's business: a `.env`, and what git ignores.
pub fn take_private(
    workspace: &Workspace,
    folder: &Path,
    found: &mut Contents,
    known: &[&Contents],
) -> Contents {
    let is_added = |path: &PathBuf| known.iter().all(|contents| !contents.contains_key(path));
    let is_plainly_private = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name == ".env" || name.starts_with(".env.") || files::is_litter(&name)
    };
    let unsure: Vec<PathBuf> = found
        .keys()
        .filter(|path| is_added(path) && !is_plainly_private(path))
        .map(|path| folder.join(path))
        .collect();
    let ignored = git::ignored(workspace, unsure.iter().map(PathBuf::as_path));
    found
        .extract_if(.., |path, _| {
            is_added(path) && (is_plainly_private(path) || ignored.contains(&folder.join(path)))
        })
        .collect()
}

impl Update<'_> {
    /// `added` are the files that agents need beside the source's, in a folder that is replaced.
    pub fn settle(&self, added: Vec<File>, plan: &mut Plan) -> Result<Outcome> {
        let Context {
            workspace, goal, ..
        } = self.context;
        if let Some(tree) = self.slot.edited()
            && let (Ok(found), Ok(theirs)) = (tree.contents(), self.incoming.contents())
            && let Some(outcome) = self.merge(found, theirs, plan)?
        {
            return Ok(outcome);
        }
        if plan.settle(
            workspace,
            self.slot.slot(),
            Change::Tree(self.incoming.clone(), added),
            goal.force,
        ) {
            self.note_changes(self.incoming, plan);
            return Ok(Outcome::Replaced);
        }
        plan.behind.insert(self.source.into());
        Ok(Outcome::Kept)
    }

    /// `None` leaves it to the folder as a whole.
    fn merge(&self, found: Contents, theirs: Contents, plan: &mut Plan) -> Result<Option<Outcome>> {
        let Self {
            context: Context {
                workspace, goal, ..
            },
            slot,
            ..
        } = *self;
        let originals = slot.ours.iter().filter_map(|hash| {
            if hash == self.hash {
                Some(&theirs)
            } else {
                self.originals.get(hash)
            }
        });
        let original = originals.min_by_key(|original| merge::distance(original, &found));
        let mut ours = found.clone();
        let known: Vec<&Contents> = original.into_iter().chain([&theirs]).collect();
        let private = take_private(workspace, &slot.path, &mut ours, &known);
        let is_untouched = || {
            Tree::from(ours.clone())
                .hash()
                .is_ok_and(|hash| slot.ours.contains(&hash))
        };
        let mut base = match original {
            Some(original) => original.clone(),
            None if goal.force || is_untouched() => ours.clone(),
            None => return Ok(None),
        };
        // A file that git ignores is missing from every clone, and nobody has deleted it.
        let missing: Vec<PathBuf> = base
            .keys()
            .filter(|path| !ours.contains_key(*path))
            .map(|path| slot.path.join(path))
            .collect();
        let lost = if self.is_selection {
            missing.into_iter().collect()
        } else {
            git::ignored(workspace, missing.iter().map(PathBuf::as_path))
        };
        base.retain(|path, _| !lost.contains(&slot.path.join(path)));

        let mut merge = Merge::of(&base, &ours, &theirs);
        let show = |path: &PathBuf| workspace.show(&slot.path.join(path));
        let place = |(path, line): &(PathBuf, Option<usize>)| {
            line.map_or(show(path), |line| format!("{}:{line}", show(path)))
        };
        let conflict = Conflict {
            path: workspace.show(&slot.path),
            reason: Reason::Edited,
            files: merge.edited.iter().map(show).collect(),
            conflicts: merge.conflicts.iter().map(place).collect(),
        };
        if goal.force {
            merge = Merge::of(&ours, &ours, &theirs);
            if private.is_empty() {
                return Ok(None);
            }
        }
        if !merge.conflicts.is_empty() {
            plan.behind.insert(self.source.into());
            plan.kept.push(conflict);
            return Ok(Some(Outcome::Kept));
        }
        let is_changed = write(&slot.path, &ours, &merge.contents, plan)?;
        if !conflict.files.is_empty() {
            match (goal.force, is_changed) {
                (true, _) => plan.overwritten.push(Conflict {
                    conflicts: Vec::new(),
                    ..conflict
                }),
                (false, true) => plan.merged.push(conflict),
                (false, false) => plan.kept.push(conflict),
            }
        }
        merge.contents.extend(private);
        let merged = Arc::new(Tree::from(merge.contents));
        self.note_changes(&merged, plan);
        Ok(Some(Outcome::Merged(merged)))
    }

    /// Notes how a folder that was there changes. A new one goes by its name.
    fn note_changes(&self, new: &Tree, plan: &mut Plan) {
        let Content::Folder { tree: old, .. } = &self.slot.content else {
            return;
        };
        if self.slot.is_copy {
            return;
        }
        let [before, after] = [old, new].map(|tree| BTreeSet::from_iter(tree.paths()));
        for path in old.differences(new) {
            let change = match (before.contains(path), after.contains(path)) {
                (false, _) => "added",
                (true, true) => "changed",
                (true, false) => "removed",
            };
            let path = self.context.workspace.show(&self.slot.path.join(path));
            plan.files
                .entry(self.source.into())
                .or_default()
                .push(FileChange { path, change });
        }
    }
}

/// Whether `found` differs from `original` by no more than a commit hook's trimming, or what git has ignored.
fn is_trimmed(found: &Contents, original: &Contents) -> bool {
    found
        .iter()
        .all(|(path, bytes)| merge::is_same(Some(bytes), original.get(path)))
}

/// Whether a skill's folder, which has another hash than the locked one, holds no edit all the same.
pub fn is_unedited(state: &State, folder: &Path, hash: &String) -> Result<bool> {
    let Some(original) = originals::find(state, &[hash]).remove(hash) else {
        return Ok(false);
    };
    let mut found = Tree::installed(folder)?.contents()?;
    take_private(&state.workspace, folder, &mut found, &[&original]);
    Ok(found.len() == original.len() && is_trimmed(&found, &original))
}

/// Takes out a folder that holds no edit, but for the private files in it. Says whether there are such.
pub(crate) fn take_out(
    Context {
        workspace, goal, ..
    }: Context,
    slot: &mut TreeSlot,
    originals: &Originals,
    plan: &mut Plan,
) -> Result<bool> {
    let Some(Ok(mut found)) = slot.edited().map(Tree::contents) else {
        return Ok(false);
    };
    let known = Vec::from_iter(slot.ours.iter().filter_map(|hash| originals.get(hash)));
    let private = take_private(workspace, &slot.path, &mut found, &known);
    let is_unedited = known.iter().any(|original| is_trimmed(&found, original));
    let Some(first) = private.keys().next() else {
        if let (true, Content::Folder { hash, .. }) = (is_unedited, &slot.content) {
            slot.ours.push(hash.clone());
        }
        return Ok(false);
    };
    if !is_unedited && !goal.force {
        return Ok(false);
    }
    let stays = workspace.show(&slot.path.join(first));
    plan.warnings.push(format!("{stays} stays: it is yours"));
    write(&slot.path, &found, &Contents::new(), plan)
}

/// Changes single files, so that all else in the folder stays as it is. Says whether there are any.
fn write(folder: &Path, old: &Contents, new: &Contents, plan: &mut Plan) -> Result<bool> {
    let mut paths = BTreeSet::from_iter(old.keys().chain(new.keys()));
    paths.retain(|path| old.get(*path) != new.get(*path));
    for inner in &paths {
        let path = folder.join(inner);
        let before = match text::if_present(fs_err::symlink_metadata(&path))? {
            None => Before::Nothing,
            Some(metadata) if metadata.is_file() => Before::File(fs_err::read(&path)?),
            Some(_) => Before::Other,
        };
        plan.transaction
            .push(path, before, Change::to(new.get(*inner).cloned()));
    }
    Ok(!paths.is_empty())
}
