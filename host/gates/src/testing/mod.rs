//! Runs a project's tests, and reads the result of each.

pub mod detect;
mod results;
mod runner;
pub mod scratch;
pub mod side;
mod suite;

pub use self::results::{Case, Results, mentions};
pub use self::runner::Focus;
pub use self::suite::{Place, Run, Suite, timeout};
