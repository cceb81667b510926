//! One change on its way to a pull request, and what adlc has observed of it.
//!
//! A ticket's [`Log`] is committed with the change. Each record names its inputs by content, so it outlasts a rebase
//! and goes stale with an edit.

pub mod board;
pub mod log;
pub mod page;
mod record;
mod settings;
mod standing;
mod work;

pub use self::log::Log;
pub use self::record::{
    Check, Decision, Fact, Freeze, Outcome, Pin, Problem, Red, Severity, digest,
};
pub use self::settings::Settings;
pub use self::standing::{Actor, Proof, Stage, Status, Step};
pub use self::work::{Content, Edit, Work};
