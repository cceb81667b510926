//! The dispatcher: turns one call from an agent into its handlers' answer.
//!
//! This runs on every prompt and tool call. It reads the table and the skills of this event, and
//! nothing else. Trouble with a handler is a warning, and the agent goes on.

mod held;
mod repeat;
pub mod watch;

use std::path::{Path, PathBuf};
use std::{env, thread};

use adlc_adapter_api::{Envelope, Event, EventSupport, HookCall, HookEvent, Reply, Scope};
use serde_json::Value;

use self::held::Held;
use crate::bundle::matcher;
use crate::bundle::skill::SkillFile;
use crate::error::{Error, Result};
use crate::hook::action::Action;
use crate::hook::parts;
use crate::hook::table::{Row, Table};
use crate::lifecycle::session::Advice;
use crate::registry::Agent;
use crate::{site, ui};

/// Set by `adlc doctor`, whose calls must leave no trace. With `dry`, no script is run.
pub const DOCTOR_VARIABLE: &str = "ADLC_DOCTOR";

/// Which entry was run.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub agent: &'a Agent,
    pub event: Event,
    pub scope: Scope,
    /// Counted from 1.
    pub part: usize,
}

impl Call<'_> {
    pub fn dispatch(self, payload: Value) -> Result<Envelope> {
        let Self { agent, event, .. } = self;
        let support = agent.event(event).ok_or_else(|| Error::new(format!("{} has no {event} event", agent.id)))?;
        let native = self.native(payload);
        let occurrence = agent.read_event(&native)?;
        let Some(occurrence) = occurrence.filter(|occurrence| !self.is_repeat(occurrence)) else {
            return Ok(Envelope::silent());
        };
        let is_held = support.carrier.is_some() && (!support.context || occurrence.is_unheard);
        let held = if is_held { self.held(&occurrence) } else { None };
        if event == Event::SessionStart
            && occurrence.is_unheard
            && held.as_ref().is_some_and(|held| !held.is_first_start())
        {
            return Ok(Envelope::silent());
        }
        let start = start_folder(&occurrence)?;
        let found = self.find_table(&start).inspect_err(|error| warn_of_failure(event, error)).ok().flatten();
        let found = found.as_ref().map(|(root, table)| (root.as_path(), table));

        let Advice { denial, mut context, notices } = self.advice(&start, found, &occurrence).unwrap_or_default();
        let mut reasons = Vec::from_iter(denial);
        if let Some((root, table)) = found.filter(|_| occurrence.interlude.is_none()) {
            let project = if self.scope == Scope::Project { root } else { &start };
            let actions = self.share(root, table, support, &occurrence);
            for reply in self.perform(actions, project, &native.payload, &occurrence) {
                match reply {
                    Reply::Context(text) => context.push(text),
                    Reply::Deny(reason) if support.blocks => reasons.push(reason),
                    Reply::Deny(reason) => {
                        ui::warn(format_args!("an adlc hook exited 2, but {event} cannot be blocked: {reason}"))
                    }
                    _ => {}
                }
            }
        }
        if let Some(held) = held {
            held.keep(std::mem::take(&mut context)).unwrap_or_else(|error| warn_of_failure(event, &error));
        } else if reasons.is_empty() && self.is_carrier() {
            let room = support.limit.map(|limit| limit.saturating_sub(context.concat().len()));
            let earlier = self.held(&occurrence).and_then(|held| held.take(room).ok());
            context.splice(..0, earlier.unwrap_or_default());
        }
        let reply = if !reasons.is_empty() {
            Reply::Deny(reasons.join(parts::SEPARATOR))
        } else if support.context && !context.is_empty() {
            Reply::Context(parts::fit(context.join(parts::SEPARATOR), support.limit))
        } else {
            Reply::Nothing
        };
        let envelope = agent.envelope_in(occurrence.variant.as_deref(), event, reply)?;
        Ok(with_notices(envelope, &notices, agent))
    }

    fn is_carrier(self) -> bool {
        self.agent.hooks.iter().flat_map(|hooks| &hooks.events).any(|other| other.carrier == Some(self.event))
    }

    fn held(self, occurrence: &HookEvent) -> Option<Held> {
        if env::var_os(DOCTOR_VARIABLE).is_some() {
            return None;
        }
        let session = format!("{} {:?} {}", self.agent.id, self.scope, occurrence.session.as_ref()?);
        Held::open(&session)
            .inspect_err(|error| ui::warn(format_args!("adlc could not keep a hook's text: {error}")))
            .ok()
    }

    /// Whether this is the entry that runs the project's lifecycle. Where an agent reads no
    /// project's hooks, the user's entry does. It runs none of the project's handlers, which nobody
    /// has been asked to trust.
    pub fn runs_lifecycle(self) -> bool {
        self.part == 1 && (self.scope == Scope::Project || self.agent.has_only_user_hooks())
    }

    fn native(self, payload: Value) -> HookCall {
        let mut native = HookCall::new(self.event, payload);
        native.env = crate::process::environment();
        native
    }

    /// Where the agent's environment says that the project is, for a call whose payload is of no use.
    pub fn project_folder(self) -> Option<PathBuf> {
        let occurrence = self.agent.read_event(&self.native(Value::Object(Default::default())));
        start_folder(&occurrence.ok()??).ok()
    }

    fn advice(self, start: &Path, found: Option<(&Path, &Table)>, occurrence: &HookEvent) -> Option<Advice> {
        if !self.runs_lifecycle() {
            return None;
        }
        let projects;
        let found = if self.scope == Scope::Project {
            found
        } else {
            projects = Self { scope: Scope::Project, ..self }.find_table(start).ok().flatten();
            projects.as_ref().map(|(root, table)| (root.as_path(), table))
        };
        let session = watch::session(self.agent, start, found, occurrence.session.as_deref())?;
        Some(match env::var_os(DOCTOR_VARIABLE) {
            Some(_) => session.rehearse(self.agent, self.event, occurrence),
            None => session.advise(self.agent, self.event, occurrence),
        })
    }

    fn is_repeat(self, occurrence: &HookEvent) -> bool {
        let counts = occurrence.may_repeat && env::var_os(DOCTOR_VARIABLE).is_none();
        let Some(session) = occurrence.session.as_ref().filter(|_| counts) else { return false };
        let entry = format!("{}-{}-{:?}-{}", self.agent.id, self.event, self.scope, self.part);
        // Twice is better than never, so a cache that cannot be written lets the event through.
        repeat::is_repeat(&entry, session).unwrap_or(false)
    }

    /// What this entry is to do of all that the event's handlers ask for.
    fn share(self, root: &Path, table: &Table, support: &EventSupport, occurrence: &HookEvent) -> Vec<Action> {
        let rows = table.rows_for(&self.agent.id).filter(|row| row.handler.event == self.event);
        let actions = rows.filter_map(|row| self.action(row, root, occurrence)).collect();

        // If a skill has grown since the entries were written, the last of them takes the excess.
        let shares = parts::divide(actions, support, table.lifecycle.contains_key(&self.agent.id))
            .into_iter()
            .skip(self.part - 1);
        let taken = match self.part.cmp(&table.parts(&self.agent.id, self.event)) {
            std::cmp::Ordering::Less => 1,
            std::cmp::Ordering::Equal => usize::MAX,
            std::cmp::Ordering::Greater => 0,
        };
        let mut actions: Vec<Action> = shares.take(taken).flatten().collect();
        if env::var_os(DOCTOR_VARIABLE).is_some_and(|mode| mode == "dry") {
            actions.retain(|action| matches!(action, Action::Body { .. }));
        }
        actions
    }

    /// Runs the scripts at once, and returns the replies in the handlers' order.
    fn perform(self, actions: Vec<Action>, project: &Path, payload: &Value, occurrence: &HookEvent) -> Vec<Reply> {
        let run = |action: &Action| {
            let (name, result) = match action {
                Action::Body { text, .. } => return Reply::Context(text.clone()),
                Action::Script(script) => (&script.skill, script.run(project, &self.script_input(payload, occurrence))),
                Action::Plugin(hook) => (&hook.source, hook.run(project, payload, occurrence)),
            };
            result.inspect_err(|error| warn(name, error)).unwrap_or(Reply::Nothing)
        };
        thread::scope(|scope| {
            let is_slow = |action: &Action| !matches!(action, Action::Body { .. });
            let threads: Vec<_> =
                actions.iter().map(|action| is_slow(action).then(|| scope.spawn(|| run(action)))).collect();
            let finish = |(action, thread): (_, Option<thread::ScopedJoinHandle<Reply>>)| match thread {
                Some(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                None => run(action),
            };
            actions.iter().zip(threads).map(finish).collect()
        })
    }

    /// A global entry reads the user's table only, and a project's entry never does.
    fn find_table(self, start: &Path) -> Result<Option<(PathBuf, Table)>> {
        let home = (self.scope == Scope::User).then(site::home).transpose()?;
        let folders = home.as_ref().map_or_else(|| start.ancestors().collect(), |home| vec![home.as_path()]);
        for folder in folders {
            match Table::read(folder)? {
                Some(table) if table.scope == self.scope && table.serves(&self.agent.id) => {
                    return Ok(Some((folder.to_owned(), table)));
                }
                // A work tree inside another, or a clone inside a project, is a project of its own.
                _ if folder.join(".git").exists() => break,
                _ => {}
            }
        }
        Ok(None)
    }

    fn action(self, row: &Row, root: &Path, occurrence: &HookEvent) -> Option<Action> {
        let load = || {
            if !matcher::admits(&row.handler, occurrence)? {
                return Ok((None, None));
            }
            let folder = row.skill_folder(root)?;
            if let hook @ Some(_) = Action::of_plugin(&row.handler, &folder) {
                return Ok((hook, None));
            }
            let skill = SkillFile::read(&folder).map_err(|error| error.within("its SKILL.md"))?;
            Ok(Action::of(&row.handler, &skill, &folder, None))
        };
        let (action, obstacle) = load().unwrap_or_else(|error| (None, Some(error)));
        // `add` has told of a missing script whose text stands in for it.
        if let Some(obstacle) = obstacle.filter(|_| action.is_none() && self.part == 1) {
            warn(&row.handler.skill, &obstacle);
        }
        action
    }

    /// The agent's payload, with the canonical fields added.
    fn script_input(self, payload: &Value, occurrence: &HookEvent) -> Vec<u8> {
        let mut fields = payload.as_object().cloned().unwrap_or_default();
        let mut set = |key: &str, value: Option<Value>| fields.extend(value.map(|value| (key.to_owned(), value)));
        set("event", Some(self.event.as_str().into()));
        set("agent", Some(self.agent.id.as_str().into()));
        set("prompt", occurrence.prompt.clone().map(Value::from));
        if self.event == Event::Stop {
            set("stop_hook_active", Some((occurrence.is_continued || payload["stop_hook_active"] == true).into()));
        }
        if let Some(tool) = &occurrence.tool {
            set("tool", Some(tool.canonical.first().unwrap_or(&tool.native).as_str().into()));
            set("args", Some(tool.args.clone()));
            set("result", tool.result.clone());
        }
        format!("{}\n", Value::Object(fields)).into_bytes()
    }
}

pub fn warn_of_failure(event: Event, error: &Error) {
    ui::warn(format_args!("adlc ran no {event} hooks: {}", error.in_full()));
}

fn warn(skill: &str, cause: &Error) {
    ui::warn(format_args!("the adlc hook `{skill}`: {cause}"));
}

fn start_folder(occurrence: &HookEvent) -> Result<PathBuf> {
    Ok(occurrence.project_folder.as_ref().map_or_else(env::current_dir, |folder| Ok(folder.into()))?)
}

/// Adds what the user is to be told: to the agent's answer if that has a place for it, and to its log.
fn with_notices(mut envelope: Envelope, notices: &[String], agent: &Agent) -> Envelope {
    if notices.is_empty() || envelope.status != 0 {
        return envelope;
    }
    let notice = format!("adlc: {}", notices.join(" "));
    let answer = if envelope.stdout.is_empty() { "{}" } else { &envelope.stdout };
    if let Some(key) = agent.hooks.as_ref().and_then(|hooks| hooks.notice_key.as_ref())
        && let Ok(mut fields) = serde_json::from_str::<serde_json::Map<_, _>>(answer)
    {
        fields.insert(key.clone(), notice.as_str().into());
        envelope.stdout = Value::Object(fields).to_string();
    }
    envelope.stderr += &format!("{notice}\n");
    envelope
}
