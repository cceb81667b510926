//! A snapshot of the frozen files, against which each tool call is judged once it has run.
//!
//! A look costs one `stat` for each frozen file and for a bounded number of folders. Git is asked only once
//! something has changed.

mod blame;
mod by_hand;
mod content;
mod folders;
mod moves;
mod record;
mod restore;
mod settings;
mod snapshot;

pub use self::blame::{Findings, Moment};
pub use self::by_hand::{Difference, is_call_running, lawfully, unsettled};
pub use self::record::{Role, Terms};
pub use self::snapshot::Snapshot;
