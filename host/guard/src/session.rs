//! All that bears on the guard's decisions, besides the call.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use adlc_base::{Error, WorkTree, Workspace, paths};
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
    twins: OnceCell<Vec<Twin>>,
}

/// The same project in another work tree.
pub(crate) struct Twin {
    pub top: PathBuf,
    pub project: Workspace,
    active: OnceCell<Active>,
}

impl Twin {
    pub fn active(&self) -> &Active {
        self.active.get_or_init(|| Active::find(&self.project))
    }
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
            twins: OnceCell::new(),
        }
    }

    pub(crate) fn twins(&self) -> &[Twin] {
        let twin = |(tree, project): (WorkTree, Workspace)| Twin {
            top: tree.top,
            project,
            active: OnceCell::new(),
        };
        self.twins
            .get_or_init(|| self.project.twins().into_iter().map(twin).collect())
    }

    /// The other work tree that holds `path`, unless this session's does. One may lie inside another.
    pub(crate) fn twin_holding(&self, path: &Path) -> Option<&Twin> {
        let around = self
            .twins()
            .iter()
            .filter(|twin| path.starts_with(&twin.top));
        let nearest = around.max_by_key(|twin| &twin.top)?;
        let is_ours = self.project.root.starts_with(&nearest.top)
            && paths::work_tree(&self.project.root).is_some_and(|top| path.starts_with(top));
        (!is_ours).then_some(nearest)
    }

    pub fn status(&self) -> HandoffStatus {
        handoff::status(&self.project, self.id.as_ref(), self.ticket_id())
    }

    pub(crate) fn ticket_id(&self) -> Option<&str> {
        self.active.ticket().map(Ticket::id)
    }

    /// The ticket whose rails are in force.
    pub(crate) fn enforced(&self) -> Option<&Ticket> {
        self.active.enforced()
    }

    /// One of the files that advice keeps. Calls with no usable id share theirs.
    pub(crate) fn file(&self, extension: &str) -> PathBuf {
        self.id
            .clone()
            .unwrap_or_else(SessionId::unnamed)
            .file(&self.project, extension)
    }
}
