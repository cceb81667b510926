//! Why a tool call is refused, and how the model is told.

use std::fmt;

use adlc_base::{Error, text};
use adlc_lifecycle::access::Reserved;
use adlc_lifecycle::handoff::{DENY_STORE, FOLDER, Lockout};

const LONGEST_SHOWN: usize = 400;

#[derive(Debug, Clone)]
pub enum Denial {
    /// The call would change a frozen path.
    Rail(Breach),
    /// The call names no rail, and might still reach one.
    Unverifiable {
        ticket: String,
        rails: String,
        doubt: Doubt,
    },
    /// Rails are enforced, and it cannot be told which.
    Unresolved(Error),
    /// The session may only read until a handoff is done.
    Lockout(Lockout),
    /// The call would change the records of handoffs at this path, or may where there is none.
    Protected(Option<String>),
    Reserved(Reserved),
    /// A high-risk ticket would be built in a session that is over its limit.
    BuildGate {
        ticket: String,
        risk: String,
        usage: String,
        failed_override: Option<String>,
    },
}

#[derive(Debug, Clone)]
pub struct Breach {
    pub path: String,
    pub glob: String,
    pub ticket: String,
    /// The path is a folder above what the glob matches.
    pub is_above: bool,
    /// The rail is the ticket's, and not one of the guard's own files.
    pub is_the_tickets: bool,
    /// The program of unknown ways that was given the path.
    pub given_to: Option<String>,
}

/// Why it cannot be told what a call changes. Most hold a tool's name.
#[derive(Debug, Clone)]
pub enum Doubt {
    NoFile(String),
    Worktree(String),
    Opaque(String),
    UnknownTool(String),
    /// The shell analyser gave up, for this reason.
    Shell(String),
    ChangesGuard,
    MalformedGateCall,
    /// The gate, or the flag, that makes a call of the gate tool write or run anything.
    Unbounded(String),
}

impl Doubt {
    /// The cause, and what to do instead.
    fn explain(&self) -> (String, &'static str) {
        let in_shell = "Run it as an `adlc` command in the shell, or ask the user to.";
        match self {
            Self::NoFile(tool) => (
                format!("this `{tool}` call names no file"),
                "Name the file that it changes.",
            ),
            Self::Worktree(tool) => (
                format!("`{tool}` leads to a worktree, which a strict guard does not allow"),
                "Stay in this one.",
            ),
            Self::Opaque(tool) => (
                format!("what `{tool}` changes cannot be told from its call"),
                "Use another tool.",
            ),
            Self::UnknownTool(tool) => (
                format!("adlc does not know what the tool `{tool}` changes"),
                "Use another tool. If this one changes no file, the user can list it in ADLC_UNGATED_TOOLS.",
            ),
            Self::Shell(reason) => (
                format!("what this command changes cannot be told: {reason}"),
                "Spell out each path that it writes, or use the edit tools.",
            ),
            Self::ChangesGuard => (
                "this `adlc` command would change the tickets or the guard".into(),
                "Only a person may run it, in their own terminal.",
            ),
            Self::MalformedGateCall => (
                "this call is malformed".into(),
                "Give `gate` as text, and `args` as a list of texts.",
            ),
            Self::Unbounded(flag) if flag.starts_with('-') => (
                format!("`{flag}` lets the gate write or run a command"),
                in_shell,
            ),
            Self::Unbounded(gate) => (
                format!("`{gate}` is not among the gates whose writes are known beforehand"),
                in_shell,
            ),
        }
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let protected = |f: &mut fmt::Formatter<'_>, subject: &str| {
            write!(
                f,
                "{subject} the protected records of adlc's handoffs ({FOLDER}, {DENY_STORE}). Leave them: only a \
             person may change them, with `adlc handoff` in their own terminal."
            )
        };
        match self {
            Self::Rail(breach) => breach.fmt(f),
            Self::Unverifiable { ticket, rails, doubt } => {
                let (why, instead) = doubt.explain();
                let [ticket, rails, why] = [ticket, rails, &why].map(|text| text::excerpt(text, LONGEST_SHOWN));
                write!(f, "The rails of ticket {ticket} are enforced ({rails}), and {why}. {instead}")
            }
            Self::Unresolved(cause) => write!(
                f,
                "Rails are enforced, but cannot be checked: {}. Only reading works until then. Tell the user.",
                cause.in_full()
            ),
            Self::Lockout(lockout) => lockout.fmt(f),
            Self::Protected(Some(path)) => protected(f, &format!("`{path}` is or holds")),
            Self::Protected(None) => protected(f, "This command may change"),
            Self::Reserved(Reserved::HandoffRecovery) => protected(f, "This `adlc` command changes"),
            Self::Reserved(Reserved::Acceptance) => {
                f.write_str("Only a person may accept work, in their own terminal. Ask them to run `adlc accept`, and stop.")
            }
            Self::Reserved(Reserved::Decision) => {
                f.write_str("Only a person may approve, amend or waive, in their own terminal. Give them the command and your reason, and stop.")
            }
            Self::Reserved(Reserved::Evidence) => {
                f.write_str("Only adlc writes a ticket's evidence. Run `adlc check`.")
            }
            Self::Reserved(Reserved::RailChange) => {
                f.write_str("Only a person may accept a change to a rail, in their own terminal. Show them `adlc rails diff`.")
            }
            Self::Reserved(Reserved::ReviewVerdict) => f.write_str("Only a prosecution, or a person, records a verdict. Run `adlc prosecute`."),
            Self::BuildGate { ticket, risk, usage, failed_override } => {
                write!(
                    f,
                    "The build gate is closed: ticket {ticket} is high risk, as {risk}, and this session is worn, \
                     as {usage}. Write down where the work stands, and ask the user to go on in a new session."
                )?;
                if let Some(cause) = failed_override {
                    write!(f, " {cause}")?;
                }
                Ok(())
            }
        }
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [path, glob, id] =
            [&self.path, &self.glob, &self.ticket].map(|text| text::excerpt(text, LONGEST_SHOWN));
        let relation = if self.is_above {
            "holds files that are frozen"
        } else {
            "is frozen"
        };
        write!(f, "`{path}` {relation} by the rail `{glob}` ")?;
        if self.is_the_tickets {
            write!(
                f,
                "of ticket {id}. Leave it as it is, and make your work fit it instead."
            )?;
        } else {
            write!(
                f,
                "while ticket {id} is enforced. It is one of the guard's own files, so leave it."
            )?;
        }
        f.write_str(" If it has to change, stop and ask the user, who can edit it and run `adlc amend`, or lift the rails with `adlc ticket stop`.")?;
        if let Some(program) = &self.given_to {
            write!(
                f,
                " It was given to `{program}`, which may write it; to read it, use `cat` or `grep`."
            )?;
        }
        Ok(())
    }
}
