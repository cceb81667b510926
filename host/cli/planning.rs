//! The installer's plan, with the warnings that need the linter or the lifecycle.

use adlc_adapter_api::Feature;
use adlc_base::Result;
use adlc_install::{Goal, Plan, State};
use adlc_lifecycle::prompts;
use rayon::prelude::*;

pub fn plan(state: &State, goal: &Goal) -> Result<Plan> {
    let mut plan = adlc_install::plan(state, goal)?;
    let dangers = plan
        .incoming
        .par_iter()
        .flat_map_iter(|(name, tree)| adlc_lint::install_warnings(name, tree));
    plan.warnings.par_extend(dangers);
    if let Some(lifecycle) = plan.lock.source(prompts::NAME)
        && lifecycle.is_embedded()
        && goal.fetched.contains_key(prompts::NAME)
    {
        let is_unguarded = |id: &&str| {
            state
                .registry
                .get(id)
                .is_some_and(|agent| !agent.has(Feature::Guard))
        };
        let ids: Vec<&str> = lifecycle
            .agents
            .intersection(&goal.agents)
            .map(String::as_str)
            .filter(is_unguarded)
            .collect();
        if !ids.is_empty() {
            plan.warnings.push(cannot_be_guarded(&ids.join(", ")));
        }
    }
    Ok(plan)
}

pub fn cannot_be_guarded(agents: &str) -> String {
    format!(
        "{agents} cannot be guarded: no hook there can refuse a tool call, so it can change frozen files, and only \
         `adlc rails-guard-ci` will catch that"
    )
}
