//! Freezes a change's tests, and runs the checks that it owes.

pub mod ci;
pub mod freeze;
mod helpers;
mod rails;
mod red;
mod run;
pub mod spec;
mod tests;

pub use self::run::{Checker, Line};
