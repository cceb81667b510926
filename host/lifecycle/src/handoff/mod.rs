//! Stops a session whose context has worn out, until a person hands its work to a new one.

mod lock;
mod lockout;
mod records;
pub mod recovery;
mod session;
mod status;
mod usage;

pub use self::lock::Owner;
pub use self::lockout::Lockout;
pub use self::session::{DENY_STORE, FOLDER, NOTES, SessionId};
pub use self::status::{BYPASS_VARIABLE, HandoffStatus, count_call, record_bypass, status};
pub use self::usage::{SessionUsage, forget_old_sessions, note_compaction};
