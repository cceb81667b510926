//! Finds what would keep an agent from loading its skills or running its hooks. It writes nothing.
//!
//! Each check notes what it finds and the next goes on, so that one broken file hides little else.

pub mod chart;
mod config;
mod drift;
mod guard;
mod handlers;
mod mcp;
mod programs;
mod settings;
mod skills;
mod trial;

use std::collections::{BTreeMap, BTreeSet};

use adlc_adapter_api::{Feature, Finding, HookEntry, Scope, Severity};

use self::chart::{Chart, Check};
use crate::error::{Error, Result};
use crate::hook::entry;
use crate::hook::table::{Row, Table};
use crate::install::{self, Goal, State, user_guard};
use crate::registry::{Agent, Registry};
use crate::site::Site;

/// Whether trying an entry runs skills' scripts and plugins' commands.
#[derive(Clone, Copy, PartialEq)]
pub enum Scripts {
    Skip,
    Run,
}

#[derive(Default)]
pub struct Report {
    /// What concerns all agents alike.
    pub common: Chart,
    pub agents: BTreeMap<String, Chart>,
}

/// One agent in one site.
#[derive(Clone, Copy)]
struct Patient<'a> {
    site: &'a Site,
    agent: &'a Agent,
    table: Option<&'a Table>,
    scripts: Scripts,
}

impl Report {
    /// Checks the agents of `goal`.
    pub fn of(state: &State, mut goal: Goal, scripts: Scripts) -> Self {
        let mut report = Self::default();
        drift::check_records(state, &mut report.common);
        let ids = std::mem::take(&mut goal.agents);
        report.examine(&state.site, &state.registry, state.table.as_ref(), ids, scripts);
        for (id, chart) in &mut report.agents {
            let Some(agent) = state.registry.get(id) else { continue };
            let patient = Patient { site: &state.site, agent, table: state.table.as_ref(), scripts };
            skills::check(patient, state, chart);
            let has_lifecycle =
                state.manifest.sources.values().any(|source| source.is_lifecycle() && source.agents.contains(id));
            if has_lifecycle && !agent.has(Feature::Guard) {
                let message = format!("{} cannot be guarded: {}", agent.name, install::hooks::NO_GUARD);
                chart.note(Check::Guard, Finding::warning(message, "run `adlc init --ci`"));
            }
            // A plan for all agents would end at the first config that does not parse.
            goal.agents = BTreeSet::from([id.clone()]);
            match install::plan(state, &goal) {
                Ok(plan) => drift::check(patient, &plan, chart, &mut report.common),
                Err(error) => chart.fail(Check::Files, error),
            }
        }
        report
    }

    /// Checks what needs neither manifest nor lock, for the `named` agents or else those with handlers.
    pub fn without_records(
        site: &Site,
        registry: &Registry,
        cause: Error,
        mut named: BTreeSet<String>,
        scripts: Scripts,
    ) -> Self {
        let mut report = Self::default();
        report.common.fail(Check::Records, cause);
        let table = Table::read(&site.root).map_err(|error| report.common.fail(Check::Records, error)).ok().flatten();
        if named.is_empty() {
            named.extend(table.iter().flat_map(Table::agents).cloned());
        }
        report.examine(site, registry, table.as_ref(), named, scripts);
        report
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.agents.values().chain([&self.common]).map(|chart| chart.count(severity)).sum()
    }

    fn examine(
        &mut self,
        site: &Site,
        registry: &Registry,
        table: Option<&Table>,
        ids: BTreeSet<String>,
        scripts: Scripts,
    ) {
        let has_hooks = table.is_some_and(|table| ids.iter().any(|id| table.serves(id)));
        let finds_this_adlc =
            !has_hooks || attempt(&mut self.common, Check::Adlc, |chart| programs::check_adlc(chart).map(|()| true));
        for id in ids {
            let chart = match registry.require(&id) {
                Ok(agent) => Patient { site, agent, table, scripts }.examine(finds_this_adlc),
                Err(Error { message, hint, .. }) => {
                    let mut chart = Chart::default();
                    chart.note(Check::Agent, Finding::warning(message, hint.unwrap_or_default()));
                    chart
                }
            };
            self.agents.insert(id, chart);
        }
    }
}

impl<'a> Patient<'a> {
    fn examine(self, finds_this_adlc: bool) -> Chart {
        let mut chart = Chart::default();
        attempt(&mut chart, Check::Agent, |chart| programs::check_agent(self.agent, chart));
        if self.site.scope == Scope::Project && self.has_lifecycle() && self.agent.has_only_user_hooks() {
            attempt(&mut chart, Check::Guard, |chart| self.examine_user_guard(finds_this_adlc, chart));
        }
        let entries = self.table.map_or(Ok(Vec::new()), |table| entry::all(self.agent, table));
        let entries = attempt(&mut chart, Check::Config, |_| entries);
        if entries.is_empty() {
            return chart;
        }
        let file_of = |entry: &HookEntry| self.agent.hook_file(self.site, entry.event);
        let mut intact = Vec::new();
        for own in entries.chunk_by(|a, b| file_of(a) == file_of(b)) {
            intact.extend(attempt(&mut chart, Check::Config, |chart| config::check(self, own, chart)));
        }
        attempt(&mut chart, Check::Settings, |chart| settings::check(self, &entries, chart));
        let prospects = handlers::check(self, &mut chart);
        if finds_this_adlc {
            attempt(&mut chart, Check::Hooks, |chart| trial::check(self, &intact, &prospects, chart));
            if self.has_lifecycle() {
                attempt(&mut chart, Check::Guard, |chart| guard::check(self, &intact, chart));
                attempt(&mut chart, Check::Mcp, |chart| mcp::check(self, chart));
            }
        }
        chart
    }

    /// Checks the entries in the user's settings that stand in for the project's.
    fn examine_user_guard(self, finds_this_adlc: bool, chart: &mut Chart) -> Result<()> {
        let agent = self.agent;
        let site = Site::find(true)?;
        let Some(table) = Table::read(&site.root)?.filter(|_| user_guard::is_installed(agent)) else {
            let mend = format!("run `adlc init -a {} -y`", agent.id);
            chart.note(Check::Guard, Finding::warning(user_guard::absence(agent), mend));
            return Ok(());
        };
        let intact =
            config::check(Patient { site: &site, table: Some(&table), ..self }, &entry::all(agent, &table)?, chart)?;
        if finds_this_adlc { guard::check(self, &intact, chart) } else { Ok(()) }
    }

    fn has_lifecycle(self) -> bool {
        self.table.is_some_and(|table| table.lifecycle.contains_key(&self.agent.id))
    }

    fn rows(self) -> impl Iterator<Item = &'a Row> {
        self.table.into_iter().flat_map(move |table| table.rows_for(&self.agent.id))
    }

    /// The sites whose files the agent reads here: the user's, and then the project.
    fn scopes(self) -> impl Iterator<Item = Site> {
        let user = (self.site.scope == Scope::Project).then(|| Site::find(true).ok()).flatten();
        user.into_iter().chain([self.site.clone()])
    }
}

/// Runs a check. If it cannot go on, that is its finding.
fn attempt<T: Default>(chart: &mut Chart, check: Check, work: impl FnOnce(&mut Chart) -> Result<T>) -> T {
    work(chart).map_err(|error| chart.fail(check, error)).unwrap_or_default()
}

/// The mend for whatever the records can restore.
fn sync(site: &Site) -> String {
    format!("run `adlc sync{}`", site.flag())
}

fn some_of(names: &[String]) -> String {
    const NAMED: usize = 5;
    let more = names.get(NAMED..).filter(|rest| !rest.is_empty()).map(|rest| format!(" and {} more", rest.len()));
    names[..names.len().min(NAMED)].join(", ") + &more.unwrap_or_default()
}
