//! The lifecycle inside an agent's session: the guard on each tool call, and advice around it.
//!
//! Only the guard ever denies. Advice that fails is left out.

mod audit;
mod briefing;
mod commands;
mod edits;
mod memory;
mod rail_watch;

use std::path::{Path, PathBuf};

use adlc_adapter_api::{Event, SideEvent, HookEvent, ToolCall};

use self::memory::Memory;
use super::config::Config;
use super::gates::build_gate;
use super::guard::{self, Decision, Situation};
use super::handoff::{self, SessionId, Standing};
use super::ticket::{Active, Ticket};
use super::{Project, is_on};
use crate::error::Error;
use crate::hook::table::Table;
use crate::registry::Agent;

#[derive(Debug, Default)]
pub struct Advice {
    pub denial: Option<String>,
    /// For the model.
    pub context: Vec<String>,
    /// For the user.
    pub notices: Vec<String>,
}

impl Advice {
    /// For both.
    fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        for warning in warnings {
            self.context.push(format!("adlc: {warning}"));
            self.notices.push(warning);
        }
    }
}

pub struct Session {
    project: Project,
    id: Option<SessionId>,
    active: Active,
    config: Config,
    damage: Option<Error>,
    hook_files: Vec<String>,
}

impl Session {
    pub fn new(project: Project, id: Option<&str>, hook_files: Vec<String>) -> Self {
        let (config, damage) = match Config::load(&project) {
            Ok(config) => (config, None),
            Err(error) => (Config::default().overridden(), Some(error)),
        };
        let id = id.and_then(|id| SessionId::new(id).ok());
        Self { active: Active::find(&project), project, id, config, damage, hook_files }
    }

    /// For a question that comes through no agent's entry.
    pub fn outside_hooks(project: Project, id: Option<&str>) -> Self {
        let hook_files = Table::read(&project.root).ok().flatten().map(|table| table.guard_files());
        Self::new(project, id, hook_files.unwrap_or_default())
    }

    fn ticket_id(&self) -> Option<&str> {
        self.active.ticket().map(Ticket::id)
    }

    /// The ticket whose rails are in force.
    fn enforced(&self) -> Option<&Ticket> {
        self.active.ticket().filter(|_| self.active.is_enforced)
    }

    fn situation<'a>(&'a self, standing: &'a Standing, agent: Option<&Agent>) -> Situation<'a> {
        let Self { project, active, config, damage, hook_files, .. } = self;
        let reads_by_shell = agent.and_then(|agent| agent.hooks.as_ref()).is_some_and(|hooks| hooks.reads_by_shell);
        Situation { project, active, config, damage: damage.as_ref(), standing, hook_files, reads_by_shell }
    }

    pub fn standing(&self) -> Standing {
        handoff::standing(&self.project, self.id.as_ref(), self.ticket_id())
    }

    /// The guard's decision, once an override of the build gate has been recorded.
    pub fn decide(&self, call: &ToolCall, folder: &Path, standing: &Standing, agent: Option<&Agent>) -> Decision {
        let decision = self.situation(standing, agent).decide(call, folder);
        let (Some(denial), Some(ticket)) = (&decision.denial, self.enforced()) else { return decision };
        if !decision.is_by_build_gate || !is_on(build_gate::BYPASS_VARIABLE) {
            return decision;
        }
        match build_gate::record_bypass(&self.project, ticket, serde_json::json!({"depth": standing.wear.calls}), None)
        {
            Ok(()) => Decision { warning: decision.warning, ..Decision::default() },
            Err(error) => Decision { denial: Some(format!("{denial} {error}")), ..decision },
        }
    }

    /// What doctor's samples get: the rails alone, with nothing counted or stored.
    pub fn rehearse(&self, agent: &Agent, event: Event, occurrence: &HookEvent) -> Advice {
        let standing = Standing::default();
        let decide = |call| self.situation(&standing, Some(agent)).decide(call, &self.folder(occurrence));
        let call = occurrence.tool.as_ref().filter(|_| event == Event::PreToolUse);
        Advice { denial: call.and_then(|call| decide(call).denial), ..Advice::default() }
    }

    pub fn advise(&self, agent: &Agent, event: Event, occurrence: &HookEvent) -> Advice {
        let mut advice = Advice::default();
        let mut memory = Memory::of(self);
        let prompt = occurrence.prompt.as_deref().unwrap_or_default();
        match (occurrence.interlude, event) {
            (None, Event::PreToolUse) | (Some(SideEvent::Permission), _) => self.guard(agent, occurrence, &mut advice),
            (None, Event::SessionStart) if occurrence.start.as_deref() != Some("compact") => {
                handoff::forget_old_sessions(&self.project);
                advice.notices.extend(briefing::status(self));
                advice.context.extend(memory.brief_once(event, briefing::rails(self)));
            }
            (None, Event::SessionStart) | (Some(SideEvent::Compaction), _) => {
                _ = self.id.as_ref().map(|id| handoff::note_compaction(&self.project, id));
                advice.context.extend(briefing::rails(self));
            }
            (None, Event::UserPromptSubmit) => {
                advice.context.extend(memory.brief_once(event, briefing::rails(self)));
                advice.warn(commands::check(self, agent, prompt));
                // Between turns, a change to a rail is the user's own.
                rail_watch::look_afresh(self);
            }
            (None, Event::PostToolUse) => {
                if let Some(call) = occurrence.tool.as_ref().filter(|call| !guard::only_reads(call)) {
                    advice.warn(rail_watch::changes(self));
                    advice.warn(edits::review(self, call, &self.folder(occurrence), &mut memory));
                }
            }
            (None, Event::Stop) => advice.notices.extend(audit::run(&self.project, &mut memory)),
            (Some(SideEvent::Command), _) => advice.warn(commands::check(self, agent, prompt)),
            (Some(SideEvent::ToolDescription), _) => advice.context.extend(briefing::tool_note(self)),
            (Some(SideEvent::Continuation), _) => {
                advice.denial = self.situation(&self.standing(), Some(agent)).build_gate();
                advice.notices.extend(advice.denial.clone());
            }
            _ => {}
        }
        if occurrence.interlude.is_none() && event.has_tool() {
            let is_heard = advice.denial.is_none() && agent.event(event).is_some_and(|support| support.reaches_model());
            memory.relay(&mut advice.context, is_heard);
        }
        memory.save();
        advice
    }

    fn guard(&self, agent: &Agent, occurrence: &HookEvent, advice: &mut Advice) {
        let Some(call) = &occurrence.tool else {
            let cause = Error::new("the hook's payload names no tool").hint("run `adlc doctor`");
            advice.denial = self.active.is_enforced.then(|| guard::unresolved(&cause));
            return;
        };
        let mut standing = match occurrence.interlude {
            _ if !self.active.location.exists() => return,
            None => handoff::count_call(&self.project, self.id.as_ref(), self.config.handoff, self.ticket_id()),
            Some(_) => self.standing(),
        };
        advice.warn(standing.warning.take());
        let decision = self.decide(call, &self.folder(occurrence), &standing, Some(agent));
        advice.warn(decision.warning);
        advice.denial = decision.denial.map(|reason| format!("adlc refused this call. {reason}"));
        if advice.denial.is_none() && !guard::only_reads(call) {
            rail_watch::look_once(self);
        }
    }

    fn folder(&self, occurrence: &HookEvent) -> PathBuf {
        self.project.root.join(occurrence.cwd.as_deref().unwrap_or_default())
    }

    /// One of the files that advice keeps. Calls with no usable id share theirs.
    fn file(&self, extension: &str) -> PathBuf {
        self.id.clone().unwrap_or_else(SessionId::unnamed).file(&self.project, extension)
    }
}
