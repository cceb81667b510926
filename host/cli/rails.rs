//! `adlc rails`: shows, restores and accepts the frozen files that have changed.

use std::path::{Path, PathBuf};

use adlc_base::{Error, Result, Workspace, err, limits, text};
use adlc_lifecycle::access::Reserved;
use adlc_lifecycle::watch::{Difference, Moment, Snapshot};
use adlc_lifecycle::{Access, AccessOf, Line};
use serde_json::json;

use super::verdict::Verdict;
use super::{builtin, preview};
use crate::ui::{self, sayln};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
    /// Report in JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Name the rails that are not as they were frozen, and exit 2 if there is one
    Status(Paths),
    /// Show how they differ
    Diff(Paths),
    /// Give them their frozen bytes, and save what they hold
    Restore(Paths),
    /// Take them as they are for frozen; only a person may
    Accept(Paths),
}

#[derive(clap::Args)]
struct Paths {
    /// Files or folders [default: all]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn access(line: &Line) -> Access {
    match line.verb {
        Some("" | "status" | "diff") => Access::Reads,
        Some("restore") => Access::Runs,
        Some(_) => Access::Reserved(Reserved::RailChange),
        None => Access::ChangesGuard,
    }
}

/// Has the snapshot follow a ticket that has just been started or stopped.
pub fn follow_pointer(project: &Workspace, access_of: AccessOf) -> Result<()> {
    if Snapshot::exists(project) {
        Snapshot::open(project)?.release(ui::is_interactive())?;
    }
    if !Snapshot::exists(project)
        && let Ok(Some(mut snapshot)) =
            builtin::outside_hooks(project.clone(), None, access_of).rails()
    {
        snapshot.save()?;
    }
    Ok(())
}

pub fn run(Args { verb, json }: &Args, access_of: AccessOf) -> Result<Verdict> {
    let project = Workspace::here()?;
    let session = builtin::outside_hooks(project.clone(), None, access_of);
    let mut snapshot = session.rails()?.ok_or_else(|| {
        Error::new("no rails are enforced here").hint("run `adlc ticket start ID --enforce`")
    })?;
    snapshot.look(Moment::ByHand)?;
    let (Verb::Status(typed) | Verb::Diff(typed) | Verb::Restore(typed) | Verb::Accept(typed)) =
        verb;
    let changed = choose(&project, &snapshot, &typed.paths)?;
    let paths: Vec<&str> = changed.iter().map(|rail| rail.path.as_str()).collect();
    let ticket = snapshot
        .terms()
        .map(|terms| terms.ticket.clone())
        .unwrap_or_default();
    let frozen = snapshot.files().filter(|(_, is_rail)| *is_rail).count();
    let mut report = json!({"ticket": ticket, "frozen": frozen, "changed": changed});
    let mut lines = Vec::new();
    match verb {
        _ if changed.is_empty() => lines.push(format!(
            "As frozen: {} of ticket {ticket}",
            text::count(frozen, "file")
        )),
        Verb::Status(_) => lines.extend(
            changed
                .iter()
                .map(|rail| format!("{:8} {}", rail.state, rail.path)),
        ),
        Verb::Diff(_) => {
            let patch: String = changed.iter().map(|rail| diff(&project, rail)).collect();
            if !json {
                ui::verbatim(&patch);
            }
            report["diff"] = patch.into();
        }
        Verb::Restore(_) => {
            let saved = snapshot.restore(&paths)?.map(|saved| project.show(&saved));
            lines.extend(paths.iter().map(|path| format!("restored {path}")));
            lines.extend(
                saved
                    .iter()
                    .map(|saved| format!("What was there is saved in {saved}")),
            );
            report["saved"] = saved.into();
        }
        Verb::Accept(_) => {
            snapshot.accept(&paths)?;
            lines.extend(paths.iter().map(|path| format!("accepted {path}")));
        }
    }
    if *json {
        ui::json(&report);
    } else {
        lines.iter().for_each(|line| sayln!("{line}"));
    }
    let has_failed = matches!(verb, Verb::Status(_)) && !changed.is_empty();
    if has_failed {
        ui::note(
            "hint: `adlc rails restore` puts them back, and a person's `adlc rails accept` keeps them",
        );
    }
    Ok(Verdict::of_check(!has_failed))
}

/// The changed rails at or below the `typed` paths, or all.
fn choose(project: &Workspace, snapshot: &Snapshot, typed: &[PathBuf]) -> Result<Vec<Difference>> {
    let mut changed = snapshot.differences();
    let mut chosen = Vec::new();
    for path in typed {
        let shown = project.show_typed(path)?;
        let mut known = snapshot
            .files()
            .map(|(file, _)| file)
            .chain(changed.iter().map(|rail| Path::new(&rail.path)));
        if !known.any(|file| file.starts_with(&shown)) {
            return Err(err!("{} is not frozen", path.display())
                .hint("`adlc rails status` names what has changed"));
        }
        chosen.push(shown);
    }
    changed.retain(|rail| {
        typed.is_empty()
            || chosen
                .iter()
                .any(|path| Path::new(&rail.path).starts_with(path))
    });
    Ok(changed)
}

fn diff(project: &Workspace, rail: &Difference) -> String {
    let read = |file: Option<&Path>| match file {
        Some(file) => text::read(file, &limits::CONFIG_FILE)
            .ok()
            .map(Option::unwrap_or_default),
        None => Some(String::new()),
    };
    match (
        read(rail.frozen.as_deref()),
        read(Some(&project.root.join(&rail.path))),
    ) {
        (Some(old), Some(new)) if old != new => preview::unified(&rail.path, &old, &new),
        _ => format!(
            "{}: {}, in another way than lines of text can show\n",
            rail.path, rail.state
        ),
    }
}
