//! What a hook is made of: the table of handlers, the entries that agents run, and the handlers' actions.
//!
//! `install` writes the first two, and `dispatch` runs the last.

pub mod action;
pub mod entry;
pub mod parts;
pub mod plugin;
mod script;
pub mod table;
