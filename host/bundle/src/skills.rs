//! Plain skills, and the `.events.json` that runs them on events.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use adlc_base::name::folder_name;
use adlc_base::{Error, Result, SKILL_FILE, limits, text, tree};
use rayon::prelude::*;

use crate::discovery;
use crate::events::{self, Handler};
use crate::kind::Kind;
use crate::left_out::LeftOut;
use crate::package::{Artefact, Offer, Package};
use crate::skill::SkillFile;
use crate::source::Checkout;

/// Reads the skill that the source is, or else those in the folders `below`. `stem` names one at the root.
pub fn read(
    checkout: &Checkout,
    stem: &str,
    below: &[PathBuf],
    full_depth: bool,
    package: &mut Package,
) {
    let read = |folder: &PathBuf| {
        let own_name = match folder.file_name() {
            Some(name) if *folder != checkout.root => folder_name(&name.to_string_lossy()),
            _ => folder_name(stem),
        };
        read_skill(folder.clone(), &own_name, &checkout.root).map_err(|error| (own_name, error))
    };
    let mut results = Vec::new();
    if discovery::is_skill(&checkout.base) {
        results.push(read(&checkout.base));
    }
    if full_depth || !matches!(results[..], [Ok(_)]) {
        results.par_extend(below.par_iter().map(read));
    } else if !below.is_empty() {
        let others = text::count(below.len(), "more skill");
        package.warnings.push(format!(
            "the source is one skill, with {others} inside it; `--full-depth` installs those too"
        ));
    }

    let mut skills = BTreeMap::<String, Offer>::new();
    for result in results {
        match result.map(|(name, offer)| (skills.entry(name), offer)) {
            Ok((Entry::Vacant(slot), offer)) => _ = slot.insert(offer),
            // Repositories often keep a copy of each skill for each agent.
            Ok((Entry::Occupied(first), offer)) if first.get().file.body == offer.file.body => {}
            Ok((Entry::Occupied(first), offer)) => {
                let reason = format!("{} has the same name", first.get().shown);
                package
                    .left_out
                    .push(LeftOut::new("skill", first.key(), reason).in_file(&offer.shown));
            }
            Err(failure) => package.invalid.push(failure),
        }
    }
    for (name, offer) in skills {
        package
            .artefacts
            .insert((Kind::Skill, name), Artefact::Skill(offer));
    }
}

fn read_skill(folder: PathBuf, own_name: &str, source: &Path) -> Result<(String, Offer)> {
    let path = folder.join(SKILL_FILE);
    let shown = text::slashed(path.strip_prefix(source).unwrap_or(&path));
    let contained = if path.is_symlink() {
        tree::inside(&path, source).map(drop)
    } else {
        Ok(())
    };
    let mut file = contained
        .and_then(|()| SkillFile::read(&folder))
        .map_err(|error| error.within(&shown))?;

    let declared = file
        .name
        .as_deref()
        .map(folder_name)
        .filter(|name| !name.is_empty());
    let name = declared.unwrap_or_else(|| own_name.to_owned());
    match &file.name {
        _ if name.is_empty() => {
            return Err(
                Error::new("neither its `name` nor its folder's can name a skill").within(shown),
            );
        }
        None => {
            file.warnings
                .push(format!("it has no `name`, so it is installed as `{name}`"));
            file.set_name(&name);
        }
        Some(declared) if declared.to_lowercase().replace(' ', "-") != name => {
            file.warnings.push(format!(
                "the name {declared:?} is not safe in a path, so it is installed as `{name}`"
            ));
        }
        Some(_) => {}
    }
    Ok((
        name,
        Offer {
            folder,
            shown,
            file,
        },
    ))
}

/// Reads `.events.json`. A subpath's own wins over the one at the repository's root.
pub fn read_handlers(checkout: &Checkout, warnings: &mut Vec<String>) -> Result<Vec<Handler>> {
    let candidates = [&checkout.base, &checkout.root].map(|folder| folder.join(events::FILE));
    let Some(path) = candidates
        .iter()
        .find(|path| path.symlink_metadata().is_ok())
    else {
        return Ok(Vec::new());
    };
    let json =
        tree::inside(path, &checkout.root).and_then(|path| text::read(&path, &limits::CONFIG_FILE));
    json.and_then(|json| events::parse(&json.unwrap_or_default(), warnings))
        .map_err(|cause| {
            Error::new(cause)
                .within(events::FILE)
                .hint("fix that file in the source, or pass `--no-events` to do without hooks")
        })
}
