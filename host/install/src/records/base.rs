//! The manifests that a project's extends. The lock has their text, so that reading them needs no fetch.

use std::iter;
use std::path::Path;

use adlc_base::{Error, LOCK, MANIFEST, Result, Workspace, bail, err, limits, paths, text};
use adlc_bundle::source::{Origin, Pin};
use serde::{Deserialize, Serialize};

use super::manifest::Manifest;
use super::toml_file;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Base {
    pub source: String,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub path: Option<String>,
    pub commit: Option<String>,
    pub tag: Option<String>,
    pub digest: Option<String>,
    pub text: String,
    pub extends: Option<Box<Base>>,
}

/// Which version of a locked base to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    /// The text that the lock has.
    Locked,
    /// The same, held against its commit.
    Verified,
    /// The text that its commit has.
    Pinned,
    Newest,
}

impl Base {
    /// Reads what the project's manifest `extends`, and all that this does in turn.
    pub fn read(
        workspace: &Workspace,
        extends: Origin,
        locked: Option<&Self>,
        version: Version,
    ) -> Result<Self> {
        let own = Origin {
            address: text::slashed(&workspace.records()),
            ..Origin::default()
        };
        let mut chain = Chain {
            workspace,
            version,
            seen: Vec::new(),
        };
        chain.enter(&own)?;
        chain.read(extends, locked)
    }

    /// It, and those that it extends.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        iter::successors(Some(self), |base| base.extends.as_deref())
    }

    pub fn origin(&self) -> Origin {
        Origin {
            address: self.source.clone(),
            reference: self.reference.clone(),
            subpath: self.path.clone(),
            plugin: None,
        }
    }

    pub fn pin(&self) -> Pin {
        Pin {
            commit: self.commit.clone(),
            tag: self.tag.clone(),
            digest: self.digest.clone(),
            ..Pin::default()
        }
    }

    pub fn shown(&self) -> String {
        format!("the base {}", self.source)
    }

    /// What a source that this base names is to the project. A relative path leads into the base itself.
    pub fn locate(&self, mut named: Origin) -> Result<Origin> {
        let (own, _) = split(self.origin());
        let version = self.commit.clone().or(self.digest.clone());
        if !named.address.starts_with('.') {
            if version.is_some() && named.address.starts_with(['/', '~']) {
                bail!("{} is a folder on its author's machine", named.address);
            }
            return Ok(named);
        }
        let inside = own.subpath.as_deref().unwrap_or(".");
        if version.is_none() {
            named.address = joined(&[&own.address, inside, &named.address]);
            return Ok(named);
        }
        let path = joined(&[
            ".",
            inside,
            &named.address,
            named.subpath.as_deref().unwrap_or("."),
        ]);
        if path.starts_with("..") {
            bail!("{} leads out of it", named.address);
        }
        Ok(Origin {
            address: own.address,
            reference: version,
            subpath: path.strip_prefix("./").map(String::from),
            plugin: named.plugin,
        })
    }

    fn fetch(origin: Origin, workspace: &Workspace, pin: &Pin) -> Result<Self> {
        let (folder, file) = split(origin.clone());
        let checkout = folder.fetch(workspace, pin, None)?;
        let missing = || {
            err!("it has no {file}")
                .hint("a base is a folder or a repository with a manifest in it")
        };
        let path = adlc_base::tree::inside(&checkout.base.join(&file), &checkout.root)
            .map_err(|_| missing())?;
        let text = text::read(&path, &limits::CONFIG_FILE)?.ok_or_else(missing)?;
        let Pin {
            commit,
            tag,
            digest,
            ..
        } = checkout.pin;
        Ok(Self {
            source: origin.address,
            reference: origin.reference,
            path: origin.subpath,
            commit,
            tag,
            digest,
            text: text::tidy(&text),
            extends: None,
        })
    }
}

struct Chain<'a> {
    workspace: &'a Workspace,
    version: Version,
    seen: Vec<(Origin, String)>,
}

impl Chain<'_> {
    fn read(&mut self, origin: Origin, locked: Option<&Base>) -> Result<Base> {
        self.enter(&origin)?;
        let shown = format!("the base {}", origin.address);
        let locked = locked.filter(|locked| locked.origin() == origin);
        let is_followed = split(origin.clone()).0.is_in_repository(self.workspace);
        let mut base = match locked {
            Some(locked) if self.version == Version::Pinned => {
                Base::fetch(origin, self.workspace, &locked.pin())
                    .map_err(|error| error.within(&shown))?
            }
            Some(locked) if self.version != Version::Newest && !is_followed => {
                self.verify(locked).map_err(|error| error.within(&shown))?;
                locked.clone()
            }
            _ => Base::fetch(origin, self.workspace, &Pin::default())
                .map_err(|error| error.within(&shown))?,
        };
        let manifest: Manifest = toml_file::parse_manifest(&shown, &base.text)?;
        base.extends = None;
        if let Some(next) = manifest.extends {
            let next = next
                .origin()
                .and_then(|next| base.locate(next))
                .map_err(|error| error.within(&shown))?;
            let locked = locked.and_then(|locked| locked.extends.as_deref());
            base.extends = Some(Box::new(self.read(next, locked)?));
        }
        Ok(base)
    }

    fn verify(&self, locked: &Base) -> Result<()> {
        if self.version != Version::Verified || locked.pin() == Pin::default() {
            return Ok(());
        }
        match Base::fetch(locked.origin(), self.workspace, &locked.pin()) {
            Ok(fetched) if fetched.text != locked.text => {
                Err(err!("its text in {LOCK} is not that of the locked version")
                    .hint("restore the lock, or run `adlc update`"))
            }
            Ok(_) => Ok(()),
            Err(error) => {
                log::warn!("{} is taken as {LOCK} has it: {error}", locked.shown());
                Ok(())
            }
        }
    }

    fn enter(&mut self, origin: &Origin) -> Result<()> {
        let (mut place, file) = split(origin.clone());
        if let Some(folder) = place
            .folder(self.workspace)
            .filter(|_| place.reference.is_none())
        {
            let folder = folder.join(place.subpath.take().unwrap_or_default());
            place.address = text::slashed(&paths::follow_links(&folder)?);
        }
        let place = (place, file);
        if self.seen.contains(&place) {
            return Err(err!("the manifest of {} extends itself", origin.address)
                .hint("take out one `extends` of that circle"));
        }
        limits::BASES
            .check(self.seen.len())
            .map_err(|error: Error| error.within("`extends`"))?;
        self.seen.push(place);
        Ok(())
    }
}

/// The folder of a base, and the name of its file there.
fn split(mut origin: Origin) -> (Origin, String) {
    let path = origin.subpath.as_mut().unwrap_or(&mut origin.address);
    if Path::new(path)
        .extension()
        .is_none_or(|ending| ending != "toml")
    {
        return (origin, MANIFEST.into());
    }
    let file = path.split_off(path.rfind('/').map_or(0, |slash| slash + 1));
    path.pop();
    origin.subpath.take_if(|path| path.is_empty());
    (origin, file)
}

/// The paths one below another, with `.` and `..` worked out as far as the first allows.
fn joined(paths: &[&str]) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in paths.iter().flat_map(|path| path.split('/')) {
        match (part, parts.last()) {
            ("" | ".", Some(_)) => {}
            ("..", Some(&".")) => parts = vec![".."],
            ("..", Some(last)) if !["..", "~", ""].contains(last) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
