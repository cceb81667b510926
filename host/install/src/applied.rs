//! Remembers, outside the project, the lock that was last applied to it.
//!
//! A team may keep installed skills out of git. After a pull they then have the hashes of a lock
//! that is gone, and without this record they would pass for the user's edits.

use std::path::PathBuf;

use adlc_base::{Result, Workspace, limits, paths, text};

use crate::plan::Plan;
use crate::records::lock::Lock;
use crate::{Goal, State};

fn path(workspace: &Workspace) -> Result<PathBuf> {
    Ok(paths::cache()?
        .join("applied")
        .join(&text::sha256(workspace.root.as_os_str().as_encoded_bytes())[..16]))
}

/// Like all of the cache, the record may be lost. Nothing is then replaced that should not be.
pub fn read(workspace: &Workspace) -> Option<Lock> {
    Lock::parse(
        "",
        &text::read(&path(workspace).ok()?, &limits::CONFIG_FILE).ok()??,
    )
    .ok()
}

pub fn remember(state: &State, goal: &Goal, plan: &Plan) -> Result<()> {
    let workspace = &state.workspace;
    let before = read(workspace).unwrap_or_default();
    let mut applied = before.clone();
    for name in &goal.sources {
        // What a conflict has held back is still of the version before, and a later merge starts from that.
        let earlier = before.source(name).or(state.lock.source(name));
        let locked = match earlier {
            _ if plan.missing_or_modified.contains_key(name) => before.source(name),
            Some(_) if plan.behind.contains(name) => earlier,
            _ => plan.lock.source(name),
        };
        applied.sources.remove(name);
        applied
            .sources
            .extend(locked.map(|locked| (name.clone(), locked.clone())));
    }
    applied.servers.clone_from(&plan.lock.servers);
    applied.set_version();
    let is_needed = adlc_base::paths::work_tree(&workspace.root).is_some()
        || !plan.behind.is_empty()
        || applied
            .sources
            .values()
            .any(|source| source.commit.is_some());
    let path = path(workspace)?;
    let text = if is_needed { applied.render()? } else { None };
    match text {
        Some(_) if applied == before => {}
        Some(text) => {
            fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
            fs_err::write(path, text)?;
        }
        None => _ = text::if_present(fs_err::remove_file(path))?,
    }
    Ok(())
}
