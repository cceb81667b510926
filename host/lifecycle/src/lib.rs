//! The lifecycle's state: tickets that freeze files, the ledger of evidence, phases and handoffs.
//!
//! All of it is kept in the project's `.adlc/`.

pub mod access;
pub mod canonical;
pub mod changes;
pub mod config;
pub mod evidence;
pub mod findings;
pub mod git;
pub mod glob;
pub mod handoff;
pub mod ledger;
pub mod packet;
pub mod phase;
pub mod prompts;
pub mod proof;
pub mod stamps;
pub mod suppression;
pub mod ticket;
pub mod watch;

pub use self::access::{Access, AccessOf, Line};
pub use self::config::Config;
pub use self::evidence::Evidence;
pub use self::git::Git;
pub use self::glob::Glob;
pub use self::ledger::{Draft, Ledger};
pub use self::phase::{Phase, Progress};
pub use self::ticket::{Store, Ticket};
