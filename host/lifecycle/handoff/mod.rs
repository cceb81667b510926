//! Stops a session whose context has worn out, until a person hands its work to a new one.

use super::Project;
use super::config::Band;
use crate::error::Result;

/// How far a session has come.
#[derive(Debug, Clone, Copy, Default)]
pub struct Wear {
    pub calls: u64,
    pub is_compacted: bool,
}

impl Wear {
    /// Reads the count, and changes nothing. A session with no usable id has none.
    pub fn of(_project: &Project, _session: Option<&str>) -> Self {
        todo!()
    }

    /// The build gate's signal: the warning band, or a compaction.
    pub fn is_degraded(self, band: Band) -> bool {
        self.is_compacted || self.calls >= band.warn_calls
    }
}

pub fn note_compaction(_project: &Project, _session: Option<&str>) -> Result<()> {
    todo!()
}

/// Where a session stands at one tool call.
#[derive(Debug, Default)]
pub struct Standing {
    pub wear: Wear,
    /// For the model and the user, on the call at which a band is reached.
    pub warning: Option<String>,
    /// Why all but reads are refused, with the exact commands that recover.
    pub denial: Option<String>,
}

/// Counts one tool call, reads included, and writes the deny record if the band fires.
pub fn count_call(_project: &Project, _session: Option<&str>, _band: Band, _ticket: Option<&str>) -> Standing {
    todo!()
}

/// As [`count_call`], but counts and writes nothing.
pub fn standing(_project: &Project, _session: Option<&str>, _band: Band) -> Standing {
    todo!()
}

/// The folders and files whose loss no diff would show, from the project's root.
pub const PROTECTED: [&str; 2] = [".adlc/.deny-store", ".adlc/handoffs"];
