//! Carries out a plan: all of it, or as little as can be.
//!
//! Everything is first written to a stage, where a full disk harms nothing, and then renamed into
//! place, so no file or skill is ever half there. A rename that fails undoes the earlier ones. A
//! run that is killed leaves its lock behind as pending, from which the next run knows what is ours.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::plan::{Before, Change, Plan, Step};
use crate::error::{Error, Result};
use crate::site::{LOCK, MANIFEST, Site};
use crate::{platform, text};

const STAGE: &str = ".adlc-stage";

pub fn pending_lock(site: &Site) -> PathBuf {
    site.root.join(STAGE).join("pending.lock")
}

pub fn apply(site: &Site, plan: &Plan) -> Result<()> {
    let mut stages = Stages { folders: Vec::new() };
    let result = transact(site, plan, &mut stages);
    let keeps_claims = result.is_err() && pending_lock(site).exists();
    for stage in &stages.folders {
        _ = fs_err::remove_dir_all(if keeps_claims { stage } else { stage.parent().unwrap_or(stage) });
    }
    if result.is_ok() {
        discard_stage(site);
        prune(site, plan);
    }
    result
}

/// Clears away what an interrupted run left, once nothing remains to be claimed by it.
pub fn discard_stage(site: &Site) {
    _ = std::fs::remove_dir_all(site.root.join(STAGE));
}

/// One rename into place. All the steps below a folder that does not exist yet share one.
struct Move<'p> {
    target: PathBuf,
    staged: PathBuf,
    /// The step, if it is for `target` itself.
    step: Option<&'p Step>,
}

fn transact(site: &Site, plan: &Plan, stages: &mut Stages) -> Result<()> {
    if plan.steps.is_empty() {
        return Ok(());
    }
    let main_stage = stages.near(&site.root)?;
    let (moves, staged) = lay_out(plan, stages)?;
    let not_applied = |error: Error| error.hint("nothing was changed; mend the cause and run the command again");
    plan.steps.par_iter().zip(&staged).try_for_each(|(step, staged)| {
        stage(step, staged)
            .map_err(|error| not_applied(error.within(format_args!("could not write {}", site.show(&step.path)))))
    })?;
    for step in &plan.steps {
        if let Before::File(planned) = &step.before
            && std::fs::read(&step.path).ok().as_ref() != Some(planned)
        {
            return Err(not_applied(Error::new(format!("{} changed while adlc was running", site.show(&step.path)))));
        }
    }
    if let Some(lock) = &plan.lock_text {
        fs_err::write(main_stage.join("pending"), lock).map_err(|error| not_applied(error.into()))?;
        fs_err::rename(main_stage.join("pending"), pending_lock(site))?;
    }

    let mut done = Vec::new();
    let mut pruned = false;
    for one in &moves {
        // Without the records, a second run would not know which folders are left to prune.
        let is_record = one.target.file_name().is_some_and(|name| name == MANIFEST || name == LOCK);
        if is_record && !std::mem::replace(&mut pruned, true) {
            prune(site, plan);
        }
        if let Err(error) = commit(one, &mut done) {
            for (from, to) in done.iter().rev() {
                _ = std::fs::rename(to, from);
            }
            return Err(not_applied(Error::new(format!("could not change {}: {error}", site.show(&one.target)))));
        }
    }
    Ok(())
}

/// Returns the renames, and where each step is staged.
fn lay_out<'p>(plan: &'p Plan, stages: &mut Stages) -> Result<(Vec<Move<'p>>, Vec<PathBuf>)> {
    let (mut moves, mut staged) = (Vec::<Move>::new(), Vec::new());
    // For each folder: its stage if it exists, or else where it is being built.
    let mut homes: HashMap<&Path, (PathBuf, bool)> = HashMap::new();
    for step in &plan.steps {
        let (Some(parent), Some(name)) = (step.path.parent(), step.path.file_name()) else { continue };
        if !homes.contains_key(parent) {
            let home = match parent.ancestors().take_while(|folder| !folder.exists()).last() {
                None => (stages.near(parent)?, true),
                Some(top) => {
                    let index = moves.iter().position(|one| one.target == top).unwrap_or(moves.len());
                    if index == moves.len() {
                        let staged = stages.near(top.parent().unwrap_or(top))?.join(index.to_string());
                        moves.push(Move { target: top.to_owned(), staged, step: None });
                    }
                    let folder = moves[index].staged.join(parent.strip_prefix(top).unwrap_or(parent));
                    fs_err::create_dir_all(&folder)?;
                    (folder, false)
                }
            };
            homes.insert(parent, home);
        }
        staged.push(match &homes[parent] {
            (folder, false) => folder.join(name),
            (stage, true) => {
                let path = stage.join(moves.len().to_string());
                moves.push(Move { target: step.path.clone(), staged: path.clone(), step: Some(step) });
                path
            }
        });
    }
    Ok((moves, staged))
}

fn stage(step: &Step, staged: &Path) -> Result<()> {
    match &step.change {
        Change::Write(text) => {
            let mut file = std::fs::File::create(staged)?;
            // The mode comes first, since settings may hold secrets.
            if let Before::File(_) = step.before {
                file.set_permissions(step.path.metadata()?.permissions())?;
            } else if text.starts_with("#!") {
                platform::make_executable(&file)?;
            }
            file.write_all(text.as_bytes())?;
            // What is generated can be made again after a power cut; the user's settings cannot.
            if matches!(step.before, Before::File(_)) && crate::marker::owner(text) == crate::marker::Owner::User {
                file.sync_all()?;
            }
        }
        Change::Skill(tree, added) => {
            tree.copy_to(staged)?;
            for file in added {
                let path = staged.join(&file.name);
                fs_err::create_dir_all(path.parent().unwrap_or(staged))?;
                fs_err::write(path, &file.text)?;
            }
        }
        Change::Link { target, fallback } => match platform::link_folder(target, staged) {
            Err(error) if error.kind() != std::io::ErrorKind::StorageFull => fallback.copy_to(staged)?,
            result => result?,
        },
        Change::Remove => {}
    }
    Ok(())
}

/// Notes each rename in `done`, so that it can be reversed.
fn commit(Move { target, staged, step }: &Move, done: &mut Vec<(PathBuf, PathBuf)>) -> std::io::Result<()> {
    let old = staged.with_extension("old");
    match step.map(|step| (&step.before, &step.change)) {
        // A file is replaced in one go, so that an agent never finds its settings missing.
        Some((Before::File(_), Change::Write(_))) => {
            let has_backup = std::fs::hard_link(target, &old).is_ok();
            std::fs::rename(staged, target)?;
            done.extend(has_backup.then(|| (target.clone(), old)));
            return Ok(());
        }
        Some((Before::File(_) | Before::LinkAsText | Before::Other, _)) => {
            std::fs::rename(target, &old)?;
            done.push((target.clone(), old));
        }
        _ => {}
    }
    if !step.is_some_and(|step| matches!(step.change, Change::Remove)) {
        std::fs::rename(staged, target)?;
        done.push((staged.clone(), target.clone()));
    }
    Ok(())
}

fn prune(site: &Site, plan: &Plan) {
    for folder in plan.prune.iter().rev() {
        for folder in
            folder.ancestors().take_while(|folder| !site.root.starts_with(folder) && !plan.spared.contains(*folder))
        {
            // Outside the site, only the named folder is known to be of our making.
            if text::if_present(std::fs::remove_dir(folder)).is_err() || !folder.starts_with(&site.root) {
                break;
            }
        }
    }
}

/// One work folder for each device, as a rename cannot cross from one to another.
struct Stages {
    folders: Vec<PathBuf>,
}

impl Stages {
    /// The stage for what goes into `folder`, which exists.
    fn near(&mut self, folder: &Path) -> Result<PathBuf> {
        let device = |path: &Path| fs_err::metadata(path).map(|metadata| platform::device(path, &metadata));
        for stage in &self.folders {
            if device(stage)? == device(folder)? {
                return Ok(stage.clone());
            }
        }
        let stage = folder.join(STAGE);
        if stage.is_symlink() {
            return Err(Error::new(format!("{} is a link, where adlc needs a folder of its own", stage.display()))
                .hint("delete it"));
        }
        let work = stage.join("work");
        text::if_present(fs_err::remove_dir_all(&work))?;
        self.folders.push(work.clone());
        fs_err::create_dir_all(&work)?;
        Ok(work)
    }
}
