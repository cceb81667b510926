//! `adlc.toml` and `adlc.lock`.

mod allow;
pub mod base;
pub mod layers;
pub mod lock;
pub mod manifest;
pub mod merged;
mod toml_file;
