//! What each check is given.

use adlc_adapter_api::Scope;
use adlc_agents::Agent;
use adlc_base::{Result, Workspace};
use adlc_hooks::nested::{self, Wiring};
use adlc_hooks::{Row, Table};

/// Whether trying an entry runs skills' scripts and plugins' commands.
#[derive(Clone, Copy, PartialEq)]
pub enum Scripts {
    Skip,
    Run,
}

/// One agent in one workspace.
#[derive(Clone, Copy)]
pub struct AgentUnderTest<'a> {
    pub workspace: &'a Workspace,
    pub agent: &'a Agent,
    pub table: Option<&'a Table>,
    pub scripts: Scripts,
}

impl<'a> AgentUnderTest<'a> {
    pub fn has_lifecycle(self) -> bool {
        self.table
            .is_some_and(|table| table.builtin.contains_key(&self.agent.id))
    }

    /// What the agent's config here must hold.
    pub fn wiring(self) -> Result<Wiring> {
        let none = Table::new(self.workspace.scope);
        Wiring::of(
            self.table.unwrap_or(&none),
            &nested::around(self.workspace, self.agent),
            self.agent,
        )
    }

    pub fn rows(self) -> impl Iterator<Item = &'a Row> {
        self.table
            .into_iter()
            .flat_map(move |table| table.rows_for(&self.agent.id))
    }

    /// The workspaces whose files the agent reads here: the user's, and then the project.
    pub fn scopes(self) -> impl Iterator<Item = Workspace> {
        let user = if self.workspace.scope == Scope::Project {
            Workspace::user().ok()
        } else {
            None
        };
        user.into_iter().chain([self.workspace.clone()])
    }
}
