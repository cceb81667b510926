//! A file that adlc generates whole, and knows again by its marker.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adlc_base::transaction::Before;
use adlc_base::{Owner, Result, limits, marker, text};
use rayon::prelude::*;

use super::{Found, Reason, Slot};

/// What stands at the path of a generated file.
pub struct Existing {
    pub before: Before,
    pub owner: Owner,
}

impl Existing {
    /// Looks at `path`. Whatever cannot be read as text is the user's, and so is a link.
    pub fn at(path: &Path) -> Result<Self> {
        let before = match text::if_present(fs_err::symlink_metadata(path))? {
            None => Before::Nothing,
            Some(metadata) if !metadata.is_file() => Before::Other,
            Some(_) => match text::read_bytes(path, &limits::CONFIG_FILE) {
                Ok(Some(bytes)) => Before::File(bytes),
                _ => Before::Other,
            },
        };
        let mut existing = Self {
            before,
            owner: Owner::User,
        };
        existing.owner = existing.text().map_or(Owner::User, owner_of);
        Ok(existing)
    }

    pub fn text(&self) -> Option<&str> {
        match &self.before {
            Before::File(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// The slot at `path`, for a file that should hold `wanted`.
    pub fn slot(self, path: PathBuf, wanted: Option<&str>) -> Slot {
        let found = match (&self.owner, self.text().zip(wanted)) {
            _ if matches!(self.before, Before::Nothing) => Found::Absent,
            (_, Some((old, new))) if marker::same_text(old, new) => Found::AsWanted,
            (Owner::Adlc(_), _) => Found::Ours,
            (Owner::Edited(_), _) => Found::Users(Reason::Edited),
            (Owner::User, _) => Found::Users(Reason::Unmanaged),
        };
        Slot {
            path,
            before: self.before,
            found,
        }
    }
}

/// A merge's conflict between two versions of ours is ours to settle.
pub fn owner_of(text: &str) -> Owner {
    let owner = marker::owner(text);
    if !matches!(owner, Owner::Adlc(_))
        && let Some([ours @ Owner::Adlc(_), Owner::Adlc(_)]) =
            text::sides(text).map(|sides| sides.map(|side| marker::owner(&side)))
    {
        return ours;
    }
    owner
}

pub fn owner(path: &Path) -> Owner {
    Existing::at(path).map_or(Owner::User, |existing| existing.owner)
}

/// What each generated file should hold, or `None` if it should go.
pub type Files = BTreeMap<PathBuf, Option<String>>;

/// The files of one folder, by name.
pub type Listing = BTreeMap<String, Existing>;

pub fn list(folder: &Path) -> Result<Listing> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    let read = |name: String| Existing::at(&folder.join(&name)).map(|existing| (name, existing));
    names.into_par_iter().map(read).collect()
}

pub fn has_ours(folder: &Path) -> bool {
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| owner(&entry.path()) != Owner::User)
}
