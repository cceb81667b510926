//! Makes a workspace match its manifest.
//!
//! A command states a [`Goal`]. [`plan`] compares that with the disk and writes nothing: the `kinds`
//! render what each agent should have, and the `slots` say whose the files in its place are.

pub mod applied;
mod arrival;
pub mod catalog;
pub mod changes;
pub mod edits;
pub mod fetching;
mod git;
mod goal;
pub mod ignoring;
pub mod kinds;
pub mod legacy;
mod merge;
pub mod originals;
pub mod patch;
pub mod plan;
mod planner;
pub mod records;
mod selection;
pub mod slots;
mod state;
mod tally;
pub mod user_guard;

pub use self::goal::{Goal, Unmanaged};
pub use self::plan::Plan;
pub use self::planner::{missing_adapter, plan};
pub use self::records::lock::{Lock, Locked};
pub use self::records::manifest::Source;
pub use self::state::State;
