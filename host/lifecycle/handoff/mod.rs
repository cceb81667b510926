//! Stops a session whose context has worn out, until a person hands its work to a new one.

mod lock;
mod records;
pub mod recovery;
mod wear;

use std::fmt;

pub use self::lock::Owner;
use self::records::{Denial, ResumeAuth, Status};
pub use self::wear::{Wear, forget_old_sessions, note_compaction};
use super::Project;
use super::config::Band;
use super::ledger::{Key, key};
use crate::error::{Error, Result};
use crate::text::quoted;

pub const DENY_STORE: &str = ".adlc/.deny-store";
pub const FOLDER: &str = ".adlc/handoffs";
const LONGEST_SESSION_ID: usize = 200;

/// A session's id that can be part of a file's name.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct SessionId(String);

impl SessionId {
    pub fn new(id: &str) -> Result<Self> {
        let is_usable = (1..=LONGEST_SESSION_ID).contains(&id.len())
            && id.trim() == id
            && !id.contains("..")
            && !id.contains(|c: char| c.is_control() || "/\\".contains(c));
        let unusable = || Error::new("a session id must not be empty, padded or very long, nor hold a slash or `..`");
        is_usable.then(|| Self(id.into())).ok_or_else(unusable)
    }

    pub fn unnamed() -> Self {
        Self("unnamed".into())
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where a session stands at one tool call.
#[derive(Debug, Default)]
pub struct Standing {
    pub wear: Wear,
    /// For the model and the user, on the call at which a band is reached.
    pub warning: Option<String>,
    /// Why all but reads are refused, with the exact commands that recover.
    pub denial: Option<String>,
}

/// Counts one tool call, reads included, and writes the deny record if the band fires.
pub fn count_call(project: &Project, session: Option<&SessionId>, band: Band, ticket: Option<&str>) -> Standing {
    let Some(id) = session else { return standing(project, None, ticket) };
    // A checkout that cannot be written to has no count, and nothing in it can be changed either.
    let wear = Wear::after_call(project, id).unwrap_or_default();
    let unwritten =
        band.deny_calls.filter(|most| wear.calls >= *most).and_then(|_| Denial::open(project, id, ticket).err());
    let denial = unwritten.map(|error| {
        format!(
            "D1: this session is worn out, and its handoff record cannot be written ({error}). Start a new session."
        )
    });
    let warning = (wear.calls == band.warn_calls || wear.calls == band.handoff_calls()).then(|| {
        let lockout =
            band.deny_calls.map(|most| format!(" From call {most} on, it can only read.")).unwrap_or_default();
        format!(
            "This session has made {} tool calls, and its context is wearing out. Finish the present step, write down \
             where the work stands, and hand off to a new session.{lockout}",
            wear.calls
        )
    });
    Standing { wear, warning, denial: denial.or_else(|| lockout(project, session, ticket)) }
}

/// As [`count_call`], but counts and writes nothing.
pub fn standing(project: &Project, session: Option<&SessionId>, ticket: Option<&str>) -> Standing {
    let wear = session.map(|id| Wear::of(project, id)).unwrap_or_default();
    Standing { wear, warning: None, denial: lockout(project, session, ticket) }
}

fn lockout(project: &Project, session: Option<&SessionId>, ticket: Option<&str>) -> Option<String> {
    check(project, session, ticket).err().map(|error| {
        let steps = error.hint.unwrap_or_else(|| "A person must mend that file, or delete it.".into());
        format!("{}. Only reading works until a handoff is done. Stop, and tell the user this:\n{steps}", error.message)
    })
}

fn check(project: &Project, session: Option<&SessionId>, ticket: Option<&str>) -> Result<()> {
    let listed = records::ever_denied(project).map_err(|error| error.within("D0"))?;
    let denials = Denial::all(project).map_err(|error| error.within("D3"))?;
    if listed.is_empty() && denials.as_ref().is_none_or(Vec::is_empty) {
        return Ok(());
    }
    let Some(denials) = denials else {
        return Err(Error::new(format!("D0: {DENY_STORE} lists sessions, but {FOLDER}/denies is gone"))
            .hint(format!("Restore that folder, or if no handoff is under way, delete {DENY_STORE}.")));
    };
    let Some(session) = session else {
        return Err(Error::new("D0: this call has no usable session id, and sessions have been stopped here")
            .hint(format!("`adlc guard` takes one as `--session ID`. If the agent sends none, and no handoff is under way, delete {DENY_STORE} and {FOLDER}/denies.")));
    };
    if let Some(own) = denials.iter().find(|denial| denial.session_id == session.0) {
        let steps = match own.status {
            Status::Open => recovery_steps(own, None, ticket),
            Status::Consumed => "Its work has been handed off. Go on in the new session.".into(),
        };
        return Err(Error::new(format!("D2: session {session} is worn out")).hint(steps));
    }
    if listed.contains(&session.0) {
        return Err(Error::new(format!("D1: session {session} is worn out, and its handoff record has vanished"))
            .hint("Go on in a new session."));
    }
    let (auth, key) = (ResumeAuth::read(project, session), Key::from_environment());
    let is_resumed = |denial: &Denial| auth.iter().zip(&key).any(|(auth, key)| auth.resumes(denial, session, key));
    let Some(open) = denials.iter().find(|denial| denial.status == Status::Open && !is_resumed(denial)) else {
        return Ok(());
    };
    let remark = if auth.is_some() && key.is_none() { " (resume_auth_unverifiable:no_manifest_key)" } else { "" };
    Err(Error::new(format!("D3: session {} wore out here, and nobody has resumed its work{remark}", open.session_id))
        .hint(recovery_steps(open, Some(session), ticket)))
}

fn recovery_steps(denial: &Denial, successor: Option<&SessionId>, ticket: Option<&str>) -> String {
    let old = flag("session", &denial.session_id);
    let ticket = flag("ticket", denial.ticket_id.as_deref().or(ticket).unwrap_or("none"));
    let bind = if denial.is_bound() { String::new() } else { format!("  adlc handoff write {old} {ticket} --write\n") };
    let (opening, new) = match successor {
        Some(id) => ("In", flag("session", &id.0)),
        None => ("Start a new session, which will be told its own id. In", "--session NEW".into()),
    };
    let old = flag("deny-session", &denial.session_id);
    format!(
        "{opening} your own terminal, with {} set, run:\n{bind}  adlc handoff resume {new} {old} --write",
        key::VARIABLE
    )
}

fn flag(name: &str, value: &str) -> String {
    format!("--{name}{}{}", if value.starts_with('-') { '=' } else { ' ' }, quoted(value))
}
