//! What the lifecycle says on each event of a session.

mod audit;
mod briefing;
mod commands;
mod edits;
mod memory;
mod rail_watch;

use std::path::PathBuf;

use adlc_adapter_api::{Action, Description, Event, HookEvent, SideEvent};
use adlc_base::Error;
use adlc_base::advice::Advice;
use adlc_lifecycle::handoff::{self, HandoffStatus};

use self::memory::Memory;
use crate::denial::Denial;
use crate::session::Session;

impl Session {
    /// What doctor's samples get: the rails alone, with nothing counted or stored.
    pub fn dry_run(&self, agent: &Description, event: Event, input: &HookEvent) -> Advice {
        let (Event::PreToolUse, Some(call)) = (event, &input.tool) else {
            return Advice::default();
        };
        let decision = self.judge(
            call,
            &self.folder(input),
            &HandoffStatus::default(),
            reads_by_shell(agent),
        );
        Advice {
            denial: decision.denial.map(|denial| denial.to_string()),
            ..Advice::default()
        }
    }

    pub fn advise(&self, agent: &Description, event: Event, input: &HookEvent) -> Advice {
        let mut advice = Advice::default();
        let mut memory = Memory::of(self);
        let prompt = input.prompt.as_deref().unwrap_or_default();
        match (input.interlude, event) {
            (None, Event::PreToolUse) | (Some(SideEvent::Permission), _) => {
                self.guard(agent, input, &mut advice)
            }
            (None, Event::SessionStart) if input.start.as_deref() != Some("compact") => {
                handoff::forget_old_sessions(&self.project);
                advice.notices.extend(briefing::status(self));
                advice
                    .context
                    .extend(memory.brief_once(event, briefing::rails(self)));
            }
            (None, Event::SessionStart) | (Some(SideEvent::Compaction), _) => {
                if let Some(id) = &self.id {
                    _ = handoff::note_compaction(&self.project, id);
                }
                advice.context.extend(briefing::rails(self));
            }
            (None, Event::UserPromptSubmit) => {
                advice
                    .context
                    .extend(memory.brief_once(event, briefing::rails(self)));
                advice.warn(commands::out_of_turn(&self.project, prompt));
                // Between turns, a change to a rail is the user's own.
                rail_watch::take_snapshot(self);
            }
            (None, Event::PostToolUse) => {
                let action = input
                    .tool
                    .as_ref()
                    .map_or(Action::Read, |call| call.action());
                if action != Action::Read {
                    advice.warn(rail_watch::changes(self));
                    advice.warn(edits::review(
                        self,
                        &action,
                        &self.folder(input),
                        &mut memory,
                    ));
                }
            }
            (None, Event::Stop) => advice
                .notices
                .extend(audit::run(&self.project, &mut memory)),
            (Some(SideEvent::Command), _) => {
                advice.warn(commands::out_of_turn(&self.project, prompt))
            }
            (Some(SideEvent::ToolDescription), _) => {
                advice.context.extend(briefing::tool_note(self))
            }
            (Some(SideEvent::Continuation), _) => {
                advice.denial = self
                    .build_gate(&self.status())
                    .map(|denial| denial.to_string());
                advice.notices.extend(advice.denial.clone());
            }
            _ => {}
        }
        if input.interlude.is_none() && event.has_tool() {
            let is_heard = advice.denial.is_none()
                && agent
                    .event(event)
                    .is_some_and(|support| support.reaches_model());
            memory.relay(&mut advice.context, is_heard);
        }
        memory.save();
        advice
    }

    fn guard(&self, agent: &Description, input: &HookEvent, advice: &mut Advice) {
        let Some(call) = &input.tool else {
            if self.active.is_enforced {
                let cause =
                    Error::new("the hook's payload names no tool").hint("run `adlc doctor`");
                advice.denial = Some(Denial::Unresolved(cause).to_string());
            }
            return;
        };
        let mut status = match input.interlude {
            _ if !self.active.location.exists() => return,
            None => handoff::count_call(
                &self.project,
                self.id.as_ref(),
                self.config.handoff.clone(),
                self.ticket_id(),
            ),
            Some(_) => self.status(),
        };
        advice.warn(status.warning.take());
        let decision = self.decide(call, &self.folder(input), &status, reads_by_shell(agent));
        advice.warn(decision.warning());
        advice.denial = decision
            .denial
            .map(|denial| format!("adlc refused this call. {denial}"));
        if advice.denial.is_none() && call.action() != Action::Read {
            rail_watch::ensure_snapshot(self);
        }
    }

    fn folder(&self, input: &HookEvent) -> PathBuf {
        self.project
            .root
            .join(input.cwd.as_deref().unwrap_or_default())
    }
}

fn reads_by_shell(agent: &Description) -> bool {
    agent
        .hooks
        .as_ref()
        .is_some_and(|hooks| hooks.reads_by_shell)
}
