//! Hook entries and MCP servers in a JSON or TOML settings file that is also the user's.
//!
//! The file is spliced, never rewritten: comments, order, indentation, line ends and spellings
//! stay, and a teardown gives back the bytes that were there before the merge.

mod document;
mod hooks;
mod server_entry;
mod servers;
mod splice;
mod toml;
mod tree;

pub use self::hooks::Config;
pub use self::servers::Servers;
pub(super) use self::tree::{Node, parse_toml};
