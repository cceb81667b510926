//! Hostile review of a change, which remembers: what it has seen, and what it has found until that is gone.

mod brief;
mod diff;
mod finding;
mod hearing;
mod judgement;
pub mod lenses;

pub use self::judgement::Judgement;
