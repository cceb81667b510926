//! Reads a source in every dialect.

use std::path::{Path, PathBuf};

use adlc_base::Result;

use crate::dialects::{Dialect, Reading, claude, skills};
use crate::discovery;
use crate::package::Package;
use crate::source::Checkout;

const DIALECTS: [&dyn Dialect; 2] = [&skills::Skills, &claude::Plugin];

/// A source on disk, and what it offers.
pub struct Bundle {
    pub checkout: Checkout,
    pub package: Package,
}

impl Bundle {
    pub fn read(checkout: Checkout, stem: &str, full_depth: bool, events: bool) -> Result<Self> {
        let skill_folders = skill_folders(&checkout.base, full_depth)?;
        let reading = Reading {
            checkout: &checkout,
            stem,
            skill_folders,
            full_depth,
            events,
        };
        let mut package = Package::default();
        for dialect in DIALECTS {
            dialect.read(&reading, &mut package)?;
        }
        Ok(Self { checkout, package })
    }
}

/// The folders below `base` that hold a SKILL.md. Of two skills with one name, the earlier wins.
pub fn skill_folders(base: &Path, full_depth: bool) -> Result<Vec<PathBuf>> {
    let named = DIALECTS
        .iter()
        .flat_map(|dialect| dialect.skill_containers(base));
    discovery::below(base, named.collect(), full_depth)
}
