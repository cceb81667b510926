//! `adlc remove`: takes out commands and hooks, a source, a skill, or all that adlc put there.

use std::collections::BTreeSet;

use adlc_agents::AdapterArgs;
use adlc_base::name::folder_name;
use adlc_base::transaction::Change;
use adlc_base::{MANIFEST, Result, SKILLS, err, text};
use adlc_bundle::Kind;
use adlc_install::records::manifest::include;
use adlc_install::{Goal, State, Unmanaged};

pub use super::options::access;
use super::options::{Target, Writing};
use super::verdict::Verdict;
use super::{link, names, planning, user_guard, write};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Sources, skills or other components to take out [default: only commands and hooks, and skills stay]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// A skill to take out, even if a source has the same name
    #[arg(short, long = "skill", value_name = "NAME")]
    skills: Vec<String>,
    /// Take out everything that adlc put there
    #[arg(long, conflicts_with_all = ["names", "skills"])]
    all: bool,
    /// Only end the links of these sources to checkouts, or of all
    #[arg(long, conflicts_with_all = ["all", "skills"])]
    link: bool,
    /// A personal source is found without this, which mirrors `add --local`
    #[arg(long, hide = true, requires = "names")]
    local: bool,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    writing: Writing,
}

pub fn run(
    Args {
        mut names,
        skills,
        all,
        link,
        local: _,
        mut target,
        writing,
    }: Args,
    libraries: &AdapterArgs,
) -> Result<Verdict> {
    let state = target.open(libraries, Some(&writing))?;
    if link {
        return link::remove(state, &names, &writing);
    }
    if !all {
        names.extend(target.take_trailing_names(&state.registry));
    }
    let mut goal = Goal::as_recorded(&state, covered_agents(&state, &target)?);
    goal.removes_only = true;
    goal.commands_dir = target.stored_commands_dir(&state.workspace)?;
    goal.force = writing.force;

    if all {
        goal.unmanaged = Unmanaged::Clear;
        for name in state.manifest.mcp.keys() {
            goal.manifest.drop_server(name, &goal.agents);
        }
        for name in names::sources(&state).into_iter() {
            drop_source(&state, &mut goal, name);
        }
    } else if names.is_empty() && skills.is_empty() {
        goal.unmanaged = Unmanaged::Clear;
        goal.manifest.skills_only.extend(goal.agents.clone());
    } else {
        goal.sources.clear();
        for name in &names {
            let Some(source) = names::find_source(&state, name) else {
                if state.manifest.mcp.contains_key(name)
                    && state.lock.source_of(&[Kind::Skill], name).is_none()
                {
                    goal.manifest.drop_server(name, &goal.agents);
                } else {
                    drop_skill(&state, &mut goal, name)?;
                }
                continue;
            };
            let owner = state.lock.source_of(&[Kind::Skill], name);
            if owner.is_some_and(|owner| owner != source) {
                let locked = state.lock.source(source);
                let address = locked.map_or(source, |locked| &locked.source);
                let hint = format!("run `adlc remove --skill {name}` or `adlc remove {address}`");
                return Err(
                    err!("`{name}` names both a source and another source's skill").hint(hint),
                );
            }
            drop_source(&state, &mut goal, source);
        }
        for name in skills.iter() {
            drop_skill(&state, &mut goal, name)?;
        }
    }
    if all && let Some(usual) = &mut goal.manifest.usual_agents {
        usual.retain(|agent| !goal.agents.contains(agent));
    }
    goal.manifest.tidy();
    goal.manifest.keep_servers_agents(&state.manifest);
    // A source that has lost its last agent takes its skills along.
    goal.sources.extend(
        state
            .installed_sources()
            .into_iter()
            .filter(|name| !goal.manifest.sources.contains_key(name)),
    );
    let plan = planning::plan(&state, &goal)?;
    let verdict = write::apply_and_report(&state, &goal, &plan, &writing, |plan| {
        let removed = plan
            .steps()
            .iter()
            .filter(|step| matches!(step.change, Change::Remove))
            .count();
        match (removed, plan.steps().len() - removed) {
            (0, 0) => "Nothing to remove".into(),
            (_, edited) => {
                format!(
                    "Removed {}, and edited {}",
                    text::count(removed, "item"),
                    text::count(edited, "file")
                )
            }
        }
    })?;
    let switched_off = Vec::from_iter(
        goal.manifest
            .skills_only
            .difference(&state.manifest.skills_only)
            .map(String::as_str),
    );
    if !switched_off.is_empty() && !writing.dry_run {
        ui::warn(format_args!(
            "hooks, commands, subagents, rules and servers are now off for {}, and {MANIFEST} says so for the whole team; `adlc upgrade{} -a {}` undoes that",
            text::list(&switched_off),
            state.workspace.flag(),
            switched_off.join(",")
        ));
    }
    user_guard::withdraw(&state, &plan, &writing, libraries)?;
    Ok(verdict)
}

/// An agent whose adapter is missing keeps its record, since its files cannot be found to remove
/// them. Naming it with `-a` drops the record all the same.
fn covered_agents(state: &State, target: &Target) -> Result<BTreeSet<String>> {
    let recorded = state.manifest.agents();
    if !target.agents.is_empty() && target.agents.iter().all(|agent| recorded.contains(agent)) {
        return Ok(target.agents.iter().cloned().collect());
    }
    let mut agents = target.named_or_in_use(state)?;
    agents.retain(|id| {
        state
            .registry
            .require(id)
            .inspect_err(|error| ui::warn(adlc_install::missing_adapter(id, error)))
            .is_ok()
    });
    Ok(agents)
}

fn drop_source(state: &State, goal: &mut Goal, name: &str) {
    match goal.manifest.sources.get_mut(name) {
        Some(source) => source.agents.retain(|agent| !goal.agents.contains(agent)),
        // With no manifest to keep them by, the skills may go only when all their agents do.
        None if state
            .lock
            .source(name)
            .is_some_and(|locked| !locked.agents.is_subset(&goal.agents)) =>
        {
            return;
        }
        None => {}
    }
    goal.sources.insert(name.to_owned());
}

fn drop_skill(state: &State, goal: &mut Goal, typed: &str) -> Result<()> {
    let skill = folder_name(typed);
    let found = state
        .lock
        .source_of(Kind::ALL, &skill)
        .and_then(|name| Some((name, goal.manifest.sources.get_mut(name)?)));
    let Some((name, source)) = found else {
        if !skill.is_empty() && state.workspace.root.join(SKILLS).join(&skill).exists() {
            return Err(err!(
                "adlc.toml and adlc.lock do not account for the skill `{skill}`, so adlc does not delete it"
            )
            .hint("delete its folder yourself, and run `adlc upgrade` to clear its commands"));
        }
        return Err(names::unknown(state, typed));
    };
    if source
        .agents_for(&skill)
        .iter()
        .all(|agent| goal.agents.contains(*agent))
    {
        for selected in source.skills.iter_mut() {
            selected.retain(|other| *other != skill);
        }
        if source.takes_all() {
            include(&mut source.exclude, skill.clone());
        }
        for overrides in source.per_agent.values_mut() {
            overrides.exclude.retain(|other| *other != skill);
        }
        if source.skills.as_ref().is_some_and(Vec::is_empty) {
            source.agents.clear();
        }
    } else {
        for agent in source
            .agents
            .iter()
            .filter(|agent| goal.agents.contains(*agent))
        {
            include(
                &mut source.per_agent.entry(agent.clone()).or_default().exclude,
                skill.clone(),
            );
        }
    }
    goal.sources.insert(name.to_owned());
    Ok(())
}
