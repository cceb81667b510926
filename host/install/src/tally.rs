//! Holds what the fetched sources offer against what each agent gets, so that nothing is dropped in silence.

use std::collections::HashSet;

use adlc_agents::Agent;
use adlc_bundle::{Kind, LeftOut};
use adlc_hooks::Table;

use crate::goal::Context;
use crate::plan::{NOT_PERSONAL, Plan};
use crate::records::lock::Locked;
use crate::records::manifest::{Commands, Source};
use crate::slots::Reason;

const HOOK: &str = "hook";
const IN_THE_WAY: &str = "something of yours has its place";

pub fn count(context: Context, table: &Table, plan: &mut Plan) {
    let counted = Kind::ALL.iter().map(|kind| kind.word()).chain([HOOK]);
    for kind in counted {
        let unusable = plan
            .left_out
            .iter()
            .filter(|part| part.kind == kind && part.agent.is_none())
            .count();
        if unusable > 0 {
            plan.offered.insert(kind, unusable);
        }
    }
    let kept = plan
        .kept
        .iter()
        .filter(|kept| kept.reason == Reason::Unmanaged);
    let in_the_way: HashSet<String> = kept.map(|kept| kept.path.clone()).collect();
    for name in context.goal.fetched.keys() {
        let (Some(source), Some(locked)) = (
            context.goal.manifest.sources.get(name),
            plan.lock.source(name).cloned(),
        ) else {
            continue;
        };
        // What an agent lacks of the lifecycle is for `init` to say.
        if locked.is_embedded() {
            continue;
        }
        let agents: Vec<&Agent> = context
            .covered()
            .filter(|agent| source.agents.contains(&agent.id))
            .collect();
        for (kind, own) in locked.artefacts() {
            *plan.offered.entry(kind.word()).or_default() += 1;
            for agent in &agents {
                let fault = match plan.fates.get(&(agent.id.clone(), kind, own.into())) {
                    Some(Ok(path)) if in_the_way.contains(&context.workspace.show(path)) => {
                        Some(IN_THE_WAY.into())
                    }
                    Some(Ok(_)) => None,
                    Some(Err(reason)) => Some(reason.clone()),
                    None => Some(why_not(context, source, agent, kind, own)),
                };
                note(plan, agent, name, kind.word(), own, fault);
            }
        }
        if source.has_events() {
            count_hooks(context, table, name, &locked, &agents, plan);
        }
    }
    let (left_out, losses) = (&plan.left_out, &mut plan.losses);
    let gone: HashSet<_> = left_out
        .iter()
        .map(|part| (part.kind, &part.name, &part.agent))
        .collect();
    losses.retain(|loss| !gone.contains(&(loss.kind, &loss.name, &loss.agent)));
}

fn note(
    plan: &mut Plan,
    agent: &Agent,
    source: &str,
    kind: &'static str,
    name: &str,
    fault: Option<String>,
) {
    match fault {
        None => *plan.outcome(&agent.id).installed.entry(kind).or_default() += 1,
        Some(reason) => plan
            .left_out
            .push(LeftOut::new(kind, name, reason).of(source).on(&agent.id)),
    }
}

/// Why an agent that no kind has spoken of does not get an artefact.
fn why_not(context: Context, source: &Source, agent: &Agent, kind: Kind, name: &str) -> String {
    let agents = if kind == Kind::Server {
        source.agents_for_server(name)
    } else {
        source.agents_for(name)
    };
    if !agents.contains(&agent.id.as_str()) {
        "it is excluded there".into()
    } else if context.is_skills_only(&agent.id) {
        "the agent gets only skills".into()
    } else if kind == Kind::Command && context.goal.manifest.commands(source) == Commands::Never {
        "`commands` is `never`".into()
    } else {
        agent.lacks(kind.word())
    }
}

fn count_hooks(
    context: Context,
    table: &Table,
    name: &str,
    locked: &Locked,
    agents: &[&Agent],
    plan: &mut Plan,
) {
    let plugin = locked.plugin.clone().unwrap_or_default();
    let has_own = |agent: &Agent, hook| {
        table
            .own
            .iter()
            .any(|row| row.source == name && row.hook == hook && row.agents.contains(&agent.id))
    };
    let no_way = |agent: &Agent| {
        if context.is_skills_only(&agent.id) {
            "the agent gets only skills"
        } else if context.goal.manifest.sources[name].is_private() {
            NOT_PERSONAL
        } else {
            "adlc has no way to hook that there"
        }
    };
    for handler in locked.events.iter().chain(&plugin.hooks) {
        *plan.offered.entry(HOOK).or_default() += 1;
        for agent in agents {
            let is_own = handler.manner.background
                && handler.manner.dialect.is_of(agent)
                && !context.is_skills_only(&agent.id);
            let runs = is_own || table.rows_for(&agent.id).any(|row| row.handler == *handler);
            note(
                plan,
                agent,
                name,
                HOOK,
                handler.event.as_str(),
                (!runs).then(|| no_way(agent).into()),
            );
            if runs && !is_own && handler.manner.background {
                let loss = LeftOut::new(
                    HOOK,
                    handler.event,
                    "its answer, as it runs in the background",
                );
                plan.losses.push(loss.of(name).on(&agent.id));
            }
        }
    }
    for hook in plugin.own_hooks.iter().filter(|hook| !hook.background) {
        *plan.offered.entry(HOOK).or_default() += 1;
        for agent in agents {
            let fault = match has_own(agent, hook.clone()) {
                true => None,
                false if hook.dialect.is_of(agent) => Some(no_way(agent).into()),
                false if hook.command.is_some() => {
                    Some(format!("only {} has that event", hook.dialect))
                }
                false => Some(format!(
                    "only {} runs a hook that is no command",
                    hook.dialect
                )),
            };
            note(plan, agent, name, HOOK, &hook.event, fault);
        }
    }
}
