//! What every part of adlc stands on: errors, limits, text, processes, and where and how files are written.

pub mod advice;
pub mod error;
pub mod files;
pub mod limits;
pub mod marker;
pub mod name;
pub mod paths;
pub mod platform;
pub mod process;
pub mod progress;
pub mod text;
pub mod transaction;
pub mod tree;
pub mod workspace;
