//! `adlc import`: turns what a project has for one agent into a source in the project, and installs that.

mod draft;
mod survey;

use std::collections::BTreeSet;

use adlc_agents::{AdapterArgs, Agent};
use adlc_base::name::folder_name;
use adlc_base::{Error, Result, err, paths, text};
use adlc_bundle::source::Pin;
use adlc_install::records::manifest::{Commands, include};
use adlc_install::{Goal, Source, State};
use serde_json::json;

use self::draft::Draft;
use self::survey::{Fate, Item};
pub use super::options::access;
use super::options::{self, Target, Writing};
use super::verdict::Verdict;
use super::{planning, write};
use crate::ui::{self, sayln};

/// The stage of the moves, beside that of the install which follows them.
const STAGE: &str = ".adlc-stage-import";

#[derive(clap::Args)]
pub struct Args {
    /// The agent whose files to take [default: the one that has the most here]
    #[arg(long, value_name = "AGENT")]
    from: Option<String>,
    /// The agents that get it besides [default: those in use]
    #[arg(short, long = "agent", value_name = "AGENT", num_args = 1.., value_delimiter = ',')]
    agents: Vec<String>,
    /// The new source's folder
    #[arg(long, value_name = "DIR", default_value = "agent-setup")]
    into: String,
    #[command(flatten)]
    writing: Writing,
}

/// With `is_here`, the current folder is the project.
pub fn run(
    Args {
        from,
        agents,
        into,
        writing,
    }: Args,
    libraries: &AdapterArgs,
    is_here: bool,
) -> Result<Verdict> {
    let target = Target {
        agents,
        global: false,
        commands_dir: None,
    };
    let state = target.open_at(is_here, libraries, Some(&writing))?;
    let into = into.trim_start_matches("./").trim_end_matches('/');
    let name = folder_name(into.rsplit('/').next().unwrap_or(into));
    let folder = state.workspace.resolve(&state.workspace.root.join(into))?;
    let (agent, items) = choose(&state, from.as_deref())?;
    if !paths::stays_below(into)
        || name.is_empty()
        || folder.exists()
        || state.manifest.sources.contains_key(&name)
    {
        return Err(err!("`{into}` is taken, or is no folder in the project")
            .hint("name a new one with `--into DIR`"));
    }
    let draft = Draft::of(&state, agent, &name, items)?;
    let mut source = Source {
        source: format!("./{into}"),
        agents: options::usual_agents(&state),
        // The agent has called these skills without commands so far.
        commands: Some(Commands::Needed),
        ..Source::default()
    };
    for id in [agent.id.clone()].into_iter().chain(target.named(&state)?) {
        include(&mut source.agents, id);
    }
    let copied = draft
        .items
        .iter()
        .filter(|item| matches!(item.fate, Fate::Copied(_)));
    source
        .per_agent
        .entry(agent.id.clone())
        .or_default()
        .exclude = copied.map(|item| item.name.clone()).collect();

    if !writing.json {
        print_plan(
            &draft.items,
            into,
            &source.agents,
            if writing.may_ask() { ui::show } else { ui::say },
        );
    }
    if draft
        .items
        .iter()
        .all(|item| matches!(item.fate, Fate::Left(_)))
    {
        return Err(err!("nothing of {}'s can be imported as it is", agent.name));
    }
    let mut report = None;
    let mut verdict = Verdict::Done;
    if !writing.dry_run {
        if writing.may_ask() && !ui::confirm("Go ahead?")? {
            return Err(Error::new("nothing was written"));
        }
        let install = || {
            let mut goal = Goal::as_recorded(&state, BTreeSet::from_iter(source.agents.clone()));
            goal.manifest.sources.insert(name.clone(), source.clone());
            goal.manifest.skills_only.remove(&agent.id);
            goal.manifest.tidy();
            goal.receive(&state, &name, goal.fetch(&state, &name, &Pin::default())?)?;
            let headline =
                |_: &_| format!("\nImported into {into}; edit it there, and run `adlc sync`");
            let mut plan = planning::plan(&state, &goal)?;
            // These hooks and servers are the user's own, and need no consent.
            plan.scripts.clear();
            let result;
            (result, report) =
                ui::gather(|| write::apply_and_report(&state, &goal, &plan, &writing, headline));
            verdict = result?;
            Ok(())
        };
        let moves = draft.moves(&state, agent, folder)?;
        moves.apply_if(&state.workspace, &state.workspace.root.join(STAGE), install)?;
    }
    if writing.json {
        ui::json(
            &json!({"dry_run": writing.dry_run, "from": agent.id, "into": into, "agents": source.agents, "items": draft.items, "install": report}),
        );
    } else if writing.dry_run {
        sayln!("Dry run: nothing was changed.");
    } else if source.agents.len() == 1 {
        ui::note(format_args!(
            "hint: `adlc add {} -a AGENT` gives it to another agent",
            text::quoted(&source.source)
        ));
    }
    Ok(verdict)
}

/// The agent to import from, and what it has.
fn choose<'s>(state: &'s State, named: Option<&str>) -> Result<(&'s Agent, Vec<Item>)> {
    let surveys = match named {
        Some(name) => {
            let agent = state.registry.require(name)?;
            vec![(agent, survey::of(state, agent)?)]
        }
        None => state
            .registry
            .current()
            .filter_map(|agent| Some((agent, survey::of(state, agent).ok()?)))
            .collect(),
    };
    // Many agents read the same folders, and those with a format of their own are the likelier authors.
    let weight = |(agent, items): &(&Agent, Vec<Item>)| {
        (
            items.iter().filter(|item| item.fate == Fate::Moved).count(),
            agent.dialect.is_some(),
        )
    };
    let best = surveys
        .into_iter()
        .rev()
        .max_by_key(weight)
        .filter(|(_, items)| !items.is_empty());
    best.ok_or_else(|| {
        Error::new(
            "no hand-written skills, commands, subagents, rules, hooks or servers were found",
        )
        .hint("`adlc new NAME` writes a skill")
    })
}

fn print_plan(items: &[Item], into: &str, agents: &[String], show: fn(String)) {
    show(format!(
        "The plan: a source in {into}, for {}",
        text::list(agents)
    ));
    for Item {
        kind,
        name,
        from,
        to,
        fate,
        ..
    } in items
    {
        show(match fate {
            Fate::Moved => format!("  move  {kind} {name}: {from} to {into}/{to}"),
            Fate::Copied(reason) => format!("  copy  {kind} {name}: {from} stays too, as {reason}"),
            Fate::Left(reason) => format!("  leave {kind} {name}: {from} stays, as {reason}"),
        });
    }
}
