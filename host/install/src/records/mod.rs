//! `adlc.toml` and `adlc.lock`.

pub mod changes;
pub mod lock;
pub mod manifest;
mod toml_file;
