//! What each agent gets of each kind of artefact.

pub(crate) mod command;
pub(crate) mod command_skill;
pub(crate) mod hook;
pub(crate) mod own_server;
pub(crate) mod plugin;
pub(crate) mod plugin_files;
pub mod reach;
pub(crate) mod rule;
mod rule_blocks;
mod rule_imports;
mod rule_readers;
mod scripts;
pub mod server;
mod server_list;
pub(crate) mod skill;
pub(crate) mod subagent;
mod table;
