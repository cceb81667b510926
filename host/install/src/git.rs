//! Asks the project's own git. Nothing depends on an answer, since there may be no git and no repository.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use adlc_base::process::{End, Job};
use adlc_base::{Workspace, limits, paths};

const TIMEOUT: Duration = Duration::from_secs(60);

/// What git prints in the project's root, if it succeeds.
pub fn run(workspace: &Workspace, arguments: &[&str], input: String) -> Option<String> {
    paths::work_tree(&workspace.root)?;
    let mut command = Command::new("git");
    command.current_dir(&workspace.root).args(arguments);
    let job = Job {
        stdin: input.into(),
        ..Job::new(command, TIMEOUT, limits::DOCUMENT.most)
    };
    let output = job.run().ok()?;
    matches!(output.end, End::Exited(status) if status.success())
        .then(|| String::from_utf8_lossy(&output.stdout).into())
}

/// Those of `paths` that git ignores, and does not track.
pub fn ignored<'p>(
    workspace: &Workspace,
    paths: impl IntoIterator<Item = &'p Path>,
) -> BTreeSet<PathBuf> {
    let input: String = paths
        .into_iter()
        .map(|path| format!("./{}\0", workspace.show(path)))
        .collect();
    if input.is_empty() || workspace.scope != adlc_adapter_api::Scope::Project {
        return BTreeSet::new();
    }
    let output = run(workspace, &["check-ignore", "-z", "--stdin"], input).unwrap_or_default();
    output
        .split_terminator('\0')
        .map(|path| workspace.root.join(path.trim_start_matches("./")))
        .collect()
}
