//! The gates, which check each phase of the lifecycle, and the means that they share.

mod asking;
mod cluster;
mod context;
mod gate;
pub mod gates;
mod lessons;
pub mod model;
mod mutation;
mod prosecution;
mod syntax;
mod user_command;

pub use self::context::{Host, Origin};
