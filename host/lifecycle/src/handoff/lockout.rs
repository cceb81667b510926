//! Why a session may only read, and what a person does about it.

use std::fmt;

use adlc_base::text::quoted;
use adlc_base::{Error, Workspace};

use super::records::{self, DenyRecord, ResumeAuth, Status};
use super::{DENY_STORE, FOLDER, SessionId};
use crate::ledger::{Key, key};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Code {
    /// It cannot be told which sessions are stopped, or which one this is.
    D0,
    /// This session is stopped, and has no record.
    D1,
    /// This session is stopped.
    D2,
    /// Another session is stopped, and its work has not been resumed.
    D3,
}

#[derive(Debug, Clone)]
pub struct Lockout {
    pub code: Code,
    pub cause: String,
    /// What a person does to recover. With none, a new session is the only way on.
    pub steps: Option<String>,
}

impl Code {
    fn because(self, cause: impl Into<String>, steps: impl Into<String>) -> Lockout {
        Lockout {
            code: self,
            cause: cause.into(),
            steps: Some(steps.into()),
        }
    }

    fn of_damage(self, error: Error) -> Lockout {
        self.because(
            error.message,
            error
                .hint
                .as_deref()
                .unwrap_or("A person must fix that file, or delete it."),
        )
    }
}

impl fmt::Display for Lockout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}. ", self.code, self.cause)?;
        match &self.steps {
            Some(steps) => write!(
                f,
                "Only reading works until a handoff is done. Stop, and tell the user this:\n{steps}"
            ),
            None => f.write_str("Start a new session."),
        }
    }
}

pub fn check(
    project: &Workspace,
    session: Option<&SessionId>,
    ticket: Option<&str>,
) -> Result<(), Lockout> {
    let listed = records::ever_denied(project).map_err(|error| Code::D0.of_damage(error))?;
    let denials = DenyRecord::all(project).map_err(|error| Code::D3.of_damage(error))?;
    if listed.is_empty() && denials.as_ref().is_none_or(Vec::is_empty) {
        return Ok(());
    }
    let Some(denials) = denials else {
        return Err(Code::D0.because(
            format!("{DENY_STORE} lists sessions, but {FOLDER}/denies is gone"),
            format!("Restore that folder, or if no handoff is under way, delete {DENY_STORE}."),
        ));
    };
    let Some(session) = session else {
        return Err(Code::D0.because("this call has no usable session id, and sessions have been stopped here",
            format!("`adlc guard` takes one as `--session ID`. If the agent sends none, and no handoff is under way, delete {DENY_STORE} and {FOLDER}/denies.")));
    };
    if let Some(own) = denials.iter().find(|denial| denial.session_id == session.0) {
        let steps = match own.status {
            Status::Open => recovery_steps(own, None, ticket),
            Status::Consumed => "Its work has been handed off. Go on in the new session.".into(),
        };
        return Err(Code::D2.because(format!("session {session} is worn out"), steps));
    }
    if listed.contains(&session.0) {
        let cause = format!("session {session} is worn out, and its handoff record has vanished");
        return Err(Code::D1.because(cause, "Go on in a new session."));
    }
    let auth = ResumeAuth::read(project, session);
    let key = Key::from_environment();
    let is_resumed = |denial: &DenyRecord| {
        auth.iter()
            .zip(&key)
            .any(|(auth, key)| auth.resumes(denial, session, key))
    };
    let Some(open) = denials
        .iter()
        .find(|denial| denial.status == Status::Open && !is_resumed(denial))
    else {
        return Ok(());
    };
    let remark = if auth.is_some() && key.is_none() {
        " (resume_auth_unverifiable:no_manifest_key)"
    } else {
        ""
    };
    let cause = format!(
        "session {} wore out here, and nobody has resumed its work{remark}",
        open.session_id
    );
    Err(Code::D3.because(cause, recovery_steps(open, Some(session), ticket)))
}

fn recovery_steps(
    denial: &DenyRecord,
    successor: Option<&SessionId>,
    ticket: Option<&str>,
) -> String {
    let old = flag("session", &denial.session_id);
    let ticket = flag(
        "ticket",
        denial.ticket_id.as_deref().or(ticket).unwrap_or("none"),
    );
    let bind = if denial.is_bound() {
        String::new()
    } else {
        format!("  adlc handoff write {old} {ticket} --write\n")
    };
    let (opening, new) = match successor {
        Some(id) => ("In", flag("session", &id.0)),
        None => (
            "Start a new session, which will be told its own id. In",
            "--session NEW".into(),
        ),
    };
    let old = flag("deny-session", &denial.session_id);
    format!(
        "{opening} your own terminal, with {} set, run:\n{bind}  adlc handoff resume {new} {old} --write",
        key::VARIABLE
    )
}

pub fn flag(name: &str, value: &str) -> String {
    format!(
        "--{name}{}{}",
        if value.starts_with('-') { '=' } else { ' ' },
        quoted(value)
    )
}
