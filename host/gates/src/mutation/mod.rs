//! Breaks a project's sources a little at a time, to see whether its tests notice.

mod known;
mod report;
mod source;
mod trial;
mod workbench;

pub use self::report::Trials;
pub use self::source::{Source, exact_text, shared_out};
pub use self::trial::{Budget, Mutation};
pub use self::workbench::{Workbench, recover};
