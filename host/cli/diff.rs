//! `adlc diff`: the user's edits to installed files, as a patch for their source.

use adlc_agents::{AdapterArgs, Registry};
use adlc_base::name::folder_name;
use adlc_base::{Result, Workspace};
use adlc_bundle::Kind;
use adlc_install::{State, applied, patch};
use adlc_lifecycle::{Access, Line};
use serde_json::json;

use super::verdict::Verdict;
use super::{names, sync};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Sources or skills [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Use your own folders instead of the project's
    #[arg(short, long)]
    global: bool,
    /// Report in JSON
    #[arg(long)]
    json: bool,
}

pub fn access(_: &Line) -> Access {
    Access::Checks
}

pub fn run(args: &Args, libraries: &AdapterArgs) -> Result<Verdict> {
    let mut state = State::open(
        Workspace::find(args.global)?,
        Registry::load(libraries)?,
        false,
    )?;
    if state.manifest.is_empty() {
        return Err(sync::no_manifest(&state));
    }
    state.inherited.extend(applied::read(&state.workspace));
    // Each name's source, and the one skill that is meant of it.
    let mut chosen = Vec::new();
    for typed in &args.names {
        let is_skill = names::find_source(&state, typed).is_none()
            && state
                .lock
                .source_of(&[Kind::Skill], &folder_name(typed))
                .is_some();
        chosen.push((
            names::source_behind(&state, typed)?,
            is_skill.then(|| folder_name(typed)),
        ));
    }
    let mut patched = Vec::new();
    for (name, source) in &state.manifest.sources {
        let is_chosen = |skill: Option<&str>| {
            chosen.is_empty()
                || chosen
                    .iter()
                    .any(|(own, only)| own == name && (only.is_none() || only.as_deref() == skill))
        };
        let files = patch::of(&state, name, is_chosen)
            .map_err(|error| error.within(format_args!("source `{name}`")))?;
        if !files.is_empty() {
            patched.push((name, &source.source, files));
        }
    }

    if args.json {
        let sources = patched
            .iter()
            .map(|(name, source, files)| json!({"name": name, "source": source, "files": files}));
        ui::json(&json!({"sources": Vec::from_iter(sources)}));
        return Ok(Verdict::Done);
    }
    for (name, source, files) in &patched {
        // `git apply` passes over what comes before a file's header.
        ui::verbatim(&format!("# {name}: {source}\n"));
        for file in files {
            match &file.patch {
                Some(patch) => ui::verbatim(patch),
                None => ui::warn(format_args!("{} is not text, and is left out", file.path)),
            }
        }
    }
    match patched.len() {
        0 => ui::note("No edits"),
        1 => {}
        _ => ui::note("hint: these are for several sources; name one for a patch that applies"),
    }
    Ok(Verdict::Done)
}
