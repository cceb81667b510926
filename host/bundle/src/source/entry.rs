//! Brings one plugin of a marketplace to disk.

use adlc_base::{Result, bail, limits};

use super::checkout::{Checkout, EntryPin, Pin};
use super::download::{self, NamedBy};
use super::git::{Fetched, Parts};
use super::origin::{Origin, clone_url};
use super::spec::SourceSpec;
use super::{archive, git, npm};
use crate::marketplace::Place;

impl Checkout {
    /// The plugin at `place`, which this source lists. One that is elsewhere is taken as far as `pin` says.
    pub(crate) fn enter(self, place: &Place, marketplace: &Origin, pin: &Pin) -> Result<Self> {
        let parent = marketplace.address.as_str();
        let locked = |source: &str| pin.entry.as_ref().filter(|entry| entry.source == source);
        let unpack = |url: &str, digest: Option<&str>, load: &dyn Fn() -> Result<Vec<u8>>| {
            let source = download::shown(url);
            let (root, digest) = archive::fetch(&source, digest, load)?;
            Ok::<_, adlc_base::Error>((
                root,
                None,
                EntryPin {
                    source,
                    digest: Some(digest),
                    ..EntryPin::default()
                },
            ))
        };
        let (root, subpath, entry) = match place {
            Place::Folder(folder) => {
                return Ok(Self {
                    base: folder.clone(),
                    ..self
                });
            }
            Place::Refused(reason) => bail!("{reason}"),
            Place::Git {
                url,
                revision,
                path,
            } => {
                let source = repository(url)?;
                download::check_reach(&source, parent)?;
                let Fetched {
                    folder,
                    commit,
                    parts,
                } = match locked(&source) {
                    Some(entry) => git::fetch(
                        &source,
                        entry.commit.as_deref(),
                        Parts::Exactly(&entry.parts),
                    )?,
                    None => {
                        let folder = path.as_deref().unwrap_or_default().trim_start_matches("./");
                        git::fetch(&source, revision.as_deref(), Parts::Near(folder))?
                    }
                };
                let entry = EntryPin {
                    source,
                    commit: Some(commit),
                    parts,
                    digest: None,
                };
                (folder, path.as_deref(), entry)
            }
            Place::Archive { url, sha256 } => {
                let locked =
                    locked(&download::shown(url)).and_then(|entry| entry.digest.as_deref());
                let load = || download::get(url, NamedBy::Source(parent), &limits::DOWNLOAD);
                unpack(url, sha256.as_deref().or(locked), &load)?
            }
            Place::Npm {
                package,
                version,
                registry,
            } => match &pin.entry {
                Some(EntryPin {
                    source,
                    digest: Some(digest),
                    ..
                }) => {
                    let lister = if registry.is_some() {
                        parent.into()
                    } else {
                        npm::users_registry()
                    };
                    unpack(source, Some(digest), &|| {
                        download::get(source, NamedBy::Source(&lister), &limits::DOWNLOAD)
                    })?
                }
                _ => {
                    let tarball = npm::Tarball::find(
                        package,
                        version.as_deref(),
                        registry.as_deref(),
                        parent,
                    )?;
                    unpack(&tarball.url, None, &|| tarball.download())?
                }
            },
        };
        let address = entry.source.clone();
        Self::at(
            root,
            subpath,
            &address,
            Pin {
                entry: Some(entry),
                ..self.pin
            },
        )
    }
}

/// What git is given for an entry's `url`, which is a repository with `.git` or without.
fn repository(url: &str) -> Result<String> {
    if url.starts_with("https://") || url.starts_with("http://") {
        return Ok(download::shown(url));
    }
    let origin = SourceSpec::stored(url)?.origin;
    if origin.is_local() {
        bail!("its `url` is a path, and should be a git URL");
    }
    Ok(clone_url(&origin.address))
}
