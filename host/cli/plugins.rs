//! Which plugins of a marketplace `add` is to take.

use adlc_base::{Error, Result};
use adlc_bundle::marketplace::{Marketplace, Place};
use adlc_bundle::{LeftOut, Package};

use super::offer::summary;
use crate::ui;

/// Those that are in the source itself, and those that are `named`. The others are left out.
pub fn all_here(
    marketplace: &Marketplace,
    named: &[String],
    left_out: &mut Vec<LeftOut>,
) -> Result<Vec<String>> {
    if marketplace.entries.is_empty() {
        let none = || Error::new("the source has no marketplace").hint("leave out `--plugin`");
        return Err(marketplace.faults.first().cloned().unwrap_or_else(none));
    }
    let mut names: Vec<String> = named.iter().filter(|name| *name != "*").cloned().collect();
    for entry in marketplace
        .entries
        .iter()
        .filter(|entry| !named.contains(&entry.name))
    {
        match &entry.place {
            Place::Folder(_) => names.push(entry.name.clone()),
            Place::Refused(cause) => left_out.push(LeftOut::new("plugin", &entry.name, cause)),
            _ => left_out.push(LeftOut::new(
                "plugin",
                &entry.name,
                "it is kept elsewhere, and is fetched only by name",
            )),
        }
    }
    Ok(names)
}

/// Lets the user tick plugins, where there is a choice.
pub fn pick(marketplace: &Marketplace) -> Result<Vec<String>> {
    let entries = &marketplace.entries;
    if entries.len() < 2 {
        return Ok(Vec::new());
    }
    let items: Vec<_> = entries
        .iter()
        .map(|entry| {
            (
                format!("{}  {}", entry.name, summary(&entry.description)),
                false,
            )
        })
        .collect();
    let ticked = ui::pick(
        "Install which plugins? With none, you pick among the skills",
        &items,
    )?;
    Ok(ticked
        .into_iter()
        .map(|index| entries[index].name.clone())
        .collect())
}

/// What a plugin holds that has nothing to install.
pub fn contents(name: &str, package: &Package) -> Vec<LeftOut> {
    let skills = package
        .invalid
        .iter()
        .map(|(skill, error)| LeftOut::new("skill", skill, error));
    let mut parts: Vec<LeftOut> = skills
        .chain(package.left_out.clone())
        .map(|part| part.of(name))
        .collect();
    if parts.is_empty() {
        parts.push(LeftOut::new(
            "plugin",
            name,
            "it holds nothing that adlc knows",
        ));
    }
    parts
}
