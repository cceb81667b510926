//! The ways in which a thing stands on disk, and the one decision on whether adlc may change it.
//!
//! | Shape | Holds | It is ours if |
//! |---|---|---|
//! | [`tree`] | A skill, a plugin's files, or a link to one | It has a hash that a lock names |
//! | [`file`] | A command, a subagent, a rule or a generated hook | Its marker's digest fits |
//! | [`entry`] | A hook or a server in a file of the user's | The adapter takes the hook out, or the lock has the server's digest |
//! | [`block`] | A rule in a file of the user's | Its opening line's digest fits |

use std::path::PathBuf;

use adlc_base::transaction::Before;
use serde::Serialize;

pub mod block;
pub mod entry;
pub mod file;
pub mod tree;

/// One path, and what stands there.
pub struct Slot {
    pub path: PathBuf,
    pub before: Before,
    pub found: Found,
}

/// Whose the thing in a slot is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Found {
    Absent,
    /// It is what is wanted there, whoever wrote it.
    AsWanted,
    /// Replacing it loses nothing of the user's.
    Ours,
    Users(Reason),
}

/// Why something is the user's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// adlc wrote it, and somebody has changed it.
    Edited,
    /// adlc did not write it.
    Unmanaged,
}

impl Reason {
    pub fn word(self) -> &'static str {
        match self {
            Self::Edited => "edited",
            Self::Unmanaged => "unmanaged",
        }
    }
}

/// What to do with a slot.
#[derive(Debug, PartialEq)]
pub enum Verb {
    Nothing,
    Change,
    Overwrite(Reason),
    Keep(Reason),
}

pub fn decide(found: Found, is_wanted: bool, force: bool) -> Verb {
    match found {
        Found::AsWanted => Verb::Nothing,
        Found::Absent | Found::Users(Reason::Unmanaged) if !is_wanted => Verb::Nothing,
        Found::Absent | Found::Ours => Verb::Change,
        Found::Users(reason) if force => Verb::Overwrite(reason),
        Found::Users(reason) => Verb::Keep(reason),
    }
}

#[cfg(test)]
mod tests {
    use super::Found::*;
    use super::Reason::*;
    use super::Verb::*;
    use super::decide;

    #[test]
    fn the_users_work_goes_only_by_force_and_a_strangers_file_is_never_deleted() {
        // Each row has the verbs for: wanted, wanted by force, unwanted, and unwanted by force.
        for (found, verbs) in [
            (Absent, [Change, Change, Nothing, Nothing]),
            (AsWanted, [Nothing, Nothing, Nothing, Nothing]),
            (Ours, [Change, Change, Change, Change]),
            (
                Users(Edited),
                [
                    Keep(Edited),
                    Overwrite(Edited),
                    Keep(Edited),
                    Overwrite(Edited),
                ],
            ),
            (
                Users(Unmanaged),
                [Keep(Unmanaged), Overwrite(Unmanaged), Nothing, Nothing],
            ),
        ] {
            let cases = [(true, false), (true, true), (false, false), (false, true)];
            assert_eq!(
                cases.map(|(is_wanted, force)| decide(found, is_wanted, force)),
                verbs,
                "{found:?}"
            );
        }
    }
}
