//! Reads a source in every dialect.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use adlc_base::{Result, Workspace};

use crate::marketplace::Marketplace;
use crate::package::Package;
use crate::plugin::{self, Plugin};
use crate::source::{Checkout, Origin, Pin};
use crate::{discovery, skills};

/// A source on disk, and what it offers.
pub struct Bundle {
    pub checkout: Checkout,
    pub package: Package,
    /// What it lists, unless one of those plugins is what was read.
    pub marketplace: Arc<Marketplace>,
}

/// How much of a source to read.
#[derive(Clone, Copy)]
pub struct Reading {
    pub full_depth: bool,
    pub events: bool,
}

impl Bundle {
    /// Fetches the source as far as `pin` says, and reads it. `url` is as for [`Origin::fetch`].
    pub fn fetch(
        origin: &Origin,
        workspace: &Workspace,
        pin: &Pin,
        url: Option<&str>,
        reading: Reading,
    ) -> Result<Self> {
        let checkout = origin.fetch(workspace, pin, url)?;
        Self::read(checkout, origin, workspace, pin, reading)
            .map_err(|error| error.within(&origin.address))
    }

    fn read(
        mut checkout: Checkout,
        origin: &Origin,
        workspace: &Workspace,
        pin: &Pin,
        reading: Reading,
    ) -> Result<Self> {
        let mut marketplace = Marketplace::of(&checkout.base);
        let mut package = Package::default();
        let (plugin, folders) = match &origin.plugin {
            Some(name) => {
                let entry = std::mem::take(&mut marketplace).find(name)?.clone();
                checkout = checkout
                    .enter(&entry.place, origin, pin)
                    .map_err(|error| error.within(format_args!("the plugin `{name}`")))?;
                let plugin = Plugin::open(checkout.base.clone(), Some(&entry))?;
                let folders = plugin.skill_folders(reading.full_depth)?;
                (plugin, folders)
            }
            None => {
                package
                    .warnings
                    .extend(marketplace.faults.iter().map(|fault| fault.message.clone()));
                let plugin = Plugin::within(&checkout.base, &marketplace, &mut package)?;
                (plugin, skill_folders(&checkout.base, reading.full_depth)?)
            }
        };
        let stem = origin.stem(workspace);
        skills::read(&checkout, &stem, &folders, reading.full_depth, &mut package);
        if reading.events {
            package.handlers = skills::read_handlers(&checkout, &mut package.warnings)?;
        }
        plugin.read(&stem, workspace, reading.events, &mut package);
        Ok(Self {
            checkout,
            package,
            marketplace,
        })
    }
}

/// The folders below `base` that hold a SKILL.md. Of two skills with one name, the earlier wins.
pub fn skill_folders(base: &Path, full_depth: bool) -> Result<Vec<PathBuf>> {
    let mut folders = discovery::below(base, plugin::claude_skill_containers(base), full_depth)?;
    // These come last, so that they change nothing about the skills that were always found.
    if let Ok(plugin) = Plugin::open(base.to_owned(), None) {
        for folder in plugin.declared_skills()? {
            if folder != base && !folders.contains(&folder) {
                folders.push(folder);
            }
        }
    }
    Ok(folders)
}
