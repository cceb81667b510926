//! What each agent gets of each kind of artefact.

pub(crate) mod command;
pub(crate) mod command_skill;
pub(crate) mod hook;
pub mod plugin;
mod scripts;
pub(crate) mod server;
pub(crate) mod skill;
pub(crate) mod subagent;
mod table;
