//! The layouts in which repositories keep what they offer, one module for each.

pub mod claude;
mod claude_hooks;
pub mod claude_names;
pub(crate) mod skills;

use std::path::{Path, PathBuf};

use adlc_base::Result;

use crate::package::Package;
use crate::source::Checkout;

/// A source, and how much of it to read.
pub struct Reading<'a> {
    pub checkout: &'a Checkout,
    /// The name for a skill at the source's root that does not name itself.
    pub stem: &'a str,
    /// The folders below the source's own that hold a skill.
    pub skill_folders: Vec<PathBuf>,
    pub full_depth: bool,
    pub events: bool,
}

pub trait Dialect {
    /// The folders in which this dialect's files say that skills are.
    fn skill_containers(&self, _base: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Adds what the source has in this dialect to what the dialects before it have found.
    fn read(&self, reading: &Reading, package: &mut Package) -> Result<()>;
}
