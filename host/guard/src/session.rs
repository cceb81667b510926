//! All that bears on the guard's decisions, besides the call.

use std::path::PathBuf;

use adlc_base::{Error, Workspace};
use adlc_lifecycle::handoff::{self, HandoffStatus, SessionId};
use adlc_lifecycle::ticket::Active;
use adlc_lifecycle::{AccessOf, Config, Ticket};

pub struct Session {
    pub project: Workspace,
    pub(crate) id: Option<SessionId>,
    pub(crate) active: Active,
    pub(crate) config: Config,
    /// Damage to the config, which leaves the rail set unresolved.
    pub(crate) damage: Option<Error>,
    /// The files through which agents call the guard, from the project's root.
    pub(crate) hook_files: Vec<String>,
    pub(crate) access_of: AccessOf,
}

impl Session {
    pub fn new(
        project: Workspace,
        id: Option<&str>,
        hook_files: Vec<String>,
        access_of: AccessOf,
    ) -> Self {
        let (config, damage) = match Config::load(&project) {
            Ok(config) => (config, None),
            Err(error) => (Config::default().overridden(), Some(error)),
        };
        let id = id.and_then(|id| SessionId::new(id).ok());
        Self {
            active: Active::find(&project),
            project,
            id,
            config,
            damage,
            hook_files,
            access_of,
        }
    }

    pub fn status(&self) -> HandoffStatus {
        handoff::status(&self.project, self.id.as_ref(), self.ticket_id())
    }

    pub(crate) fn ticket_id(&self) -> Option<&str> {
        self.active.ticket().map(Ticket::id)
    }

    /// The ticket whose rails are in force.
    pub(crate) fn enforced(&self) -> Option<&Ticket> {
        if self.active.is_enforced {
            self.active.ticket()
        } else {
            None
        }
    }

    /// One of the files that advice keeps. Calls with no usable id share theirs.
    pub(crate) fn file(&self, extension: &str) -> PathBuf {
        self.id
            .clone()
            .unwrap_or_else(SessionId::unnamed)
            .file(&self.project, extension)
    }
}
