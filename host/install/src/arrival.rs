//! Fits a fetched source into the workspace: names that another source has, and variables for its folders.

use adlc_base::Result;
use adlc_base::name::folder_name;
use adlc_bundle::dialect::{DATA_VARIABLE, ROOT_VARIABLE};
use adlc_bundle::spelling::Spellings;
use adlc_bundle::{Artefact, Bundle, Kind, LeftOut, Package, Server};
use adlc_hooks::plugin::folders;

use crate::goal::Goal;
use crate::records::lock::Locked;
use crate::records::manifest::Source;
use crate::state::State;

impl Goal {
    /// Adds the content of a source that the manifest has. If it is pinned, that must have been said first.
    pub fn receive(&mut self, state: &State, name: &str, mut bundle: Bundle) -> Result<()> {
        let previous = state.lock.source(name);
        let package = &mut bundle.package;
        if package.is_catalogue {
            leave_out_unnamed(&self.manifest.sources[name], package);
        }
        self.rename_clashes(state, name, previous, package);
        package.spellings = match previous.filter(|_| self.pinned.contains(name)) {
            // Other spellings would give the skills other hashes than the locked ones.
            Some(locked) => locked
                .plugin
                .iter()
                .map(|plugin| plugin.spellings.clone())
                .next()
                .unwrap_or_default(),
            None => self.spellings_in_use(state, name, package),
        };
        let variables = package.spellings.variables();
        for artefact in package
            .artefacts
            .values_mut()
            .filter(|_| !variables.is_empty())
        {
            if let Artefact::Skill(offer) = artefact {
                offer
                    .file
                    .respell(&variables)
                    .map_err(|error| error.within(&offer.shown))?;
            }
        }
        self.sources.insert(name.into());
        self.fetched.insert(name.into(), bundle);
        Ok(())
    }

    /// Puts the plugin's name before that of each artefact which an earlier source has. A name, once locked, stays.
    fn rename_clashes(
        &self,
        state: &State,
        name: &str,
        previous: Option<&Locked>,
        package: &mut Package,
    ) {
        let source = &self.manifest.sources[name];
        let prefix = folder_name(package.plugin.as_deref().unwrap_or(name)).replace('.', "-");
        for (kind, own) in Vec::from_iter(package.artefacts.keys().cloned()) {
            let new = folder_name(&format!("{prefix}-{own}"));
            let is_renamed = match previous {
                _ if kind
                    .rivals()
                    .iter()
                    .any(|kind| package.get(*kind, &new).is_some()) =>
                {
                    false
                }
                Some(locked) if locked.renamed.contains(&new) && locked.has(kind, &new) => true,
                Some(locked) if locked.has(kind, &own) => false,
                _ if source.exclude.contains(&new) => true,
                // Outside a plugin a skill's name is its author's last word, and a clash is for the user to settle.
                _ if kind == Kind::Skill && package.plugin.is_none() => false,
                _ if source.names(&own) || source.exclude.contains(&own) => false,
                _ => self.is_taken(state, name, kind, &own, package.get(kind, &own)),
            };
            if is_renamed && let Some(mut artefact) = package.artefacts.remove(&(kind, own.clone()))
            {
                if let Artefact::Skill(offer) = &mut artefact {
                    offer.file.rename(&new);
                }
                let is_it = |old: &str| old.contains(':') && kind != Kind::Server;
                for (old, spelled) in &mut package.spellings.0 {
                    if is_it(old) && *spelled == own {
                        spelled.clone_from(&new);
                    } else if kind == Kind::Server && *spelled == format!("mcp__{own}__") {
                        *spelled = format!("mcp__{new}__");
                    }
                }
                package.renamed.insert(new.clone());
                package.warnings.push(format!(
                    "another source has the name `{own}`, so this {} is `{new}`",
                    kind.word()
                ));
                package.artefacts.insert((kind, new), artefact);
            }
        }
    }

    /// Whether another source has the name. Two that have the very same server share it.
    fn is_taken(
        &self,
        state: &State,
        name: &str,
        kind: Kind,
        own: &str,
        artefact: Option<&Artefact>,
    ) -> bool {
        let is_same = |other: Option<&Server>| matches!((artefact, other), (Some(Artefact::Server(ours)), Some(other)) if ours == other && !ours.needs_files());
        let mut others = self
            .manifest
            .sources
            .iter()
            .filter(|(other, _)| *other != name);
        others.any(
            |(other, source)| match (self.fetched.get(other), state.lock.source(other)) {
                (Some(Bundle { package, .. }), _) => {
                    kind.rivals()
                        .iter()
                        .any(|kind| package.get(*kind, own).is_some())
                        && !source.agents_for(own).is_empty()
                        && !is_same(package.servers().get(&own.to_owned()).copied())
                }
                (None, Some(locked)) => {
                    kind.rivals().iter().any(|kind| locked.has(*kind, own))
                        && !is_same(locked.servers.get(own))
                }
                (None, None) => false,
            },
        )
    }

    /// The spellings that the selected artefacts have, with the paths that they come to here.
    fn spellings_in_use(&self, state: &State, name: &str, package: &Package) -> Spellings {
        let mut in_use = Spellings::default();
        if package.spellings.is_empty() {
            return in_use;
        }
        let root = format!("${{{ROOT_VARIABLE}}}");
        let (variables, mut others) = (package.spellings.variables(), package.spellings.clone());
        // A prompt has this one resolved in any case, as it had in every release.
        others.0.remove(&root);
        for ((_, own), artefact) in &package.artefacts {
            let found = match artefact {
                _ if self.manifest.sources[name].agents_for(own).is_empty() => continue,
                Artefact::Skill(offer) => variables.found_in(&offer.file.text()),
                Artefact::Prompt(prompt) => others.found_in(&prompt.text()),
                Artefact::Server(_) => continue,
            };
            in_use.0.extend(found.0);
        }
        let shown = |folder: String| state.workspace.show(&state.workspace.root.join(folder));
        for spelled in in_use.0.values_mut() {
            if *spelled == root {
                *spelled = shown(folders::kept(name));
            } else if *spelled == format!("${{{DATA_VARIABLE}}}") {
                *spelled = shown(folders::data(name));
            }
        }
        in_use
    }
}

fn leave_out_unnamed(source: &Source, package: &mut Package) {
    let is_unnamed =
        |(kind, own): &(Kind, String), _: &mut Artefact| *kind != Kind::Skill && !source.names(own);
    let reason = "it is outside the marketplace's plugins, and `--skill NAME` adds it";
    for ((kind, own), _) in package.artefacts.extract_if(.., is_unnamed) {
        package
            .left_out
            .push(LeftOut::new(kind.word(), own, reason));
    }
}
