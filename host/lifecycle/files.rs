//! Reads and writes the lifecycle's files, so that neither a kill nor a second writer loses anything.

use std::fs::File;
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::{site, text};

/// Opens a lock file whose holder also holds the system's lock on it, which ends with the holder.
const LOCK_OPENING: &str = "adlc ";
const FOREIGN_LOCK_RETRIES: usize = 400;
const FOREIGN_LOCK_PAUSE: Duration = Duration::from_millis(5);

/// Puts `bytes` at `path` in one step, making its folders and keeping its mode.
pub fn replace(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let path = site::follow_links(path)?;
    let mut staged = stage(&path, ".tmp")?;
    if let Some(metadata) = text::if_present(fs_err::metadata(&path))? {
        staged.as_file().set_permissions(metadata.permissions())?;
    }
    staged.write_all(bytes.as_ref())?;
    staged.as_file().sync_all()?;
    staged.persist(&path).map_err(|failure| Error::new(failure.error).within(path.display()))?;
    Ok(())
}

/// As a stored JSON file is laid out.
pub fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("records have string keys") + "\n"
}

/// A new file beside `path`, with the usual mode instead of a temporary file's.
fn stage(path: &Path, suffix: &str) -> Result<tempfile::NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    fs_err::create_dir_all(folder)?;
    let create = |path: &Path| File::create_new(path);
    Ok(tempfile::Builder::new().prefix(".adlc-").suffix(suffix).make_in(folder, create)?)
}

/// Whether a file of this name is one that a killed [`replace`] or [`Lock::take`] left behind.
pub fn is_litter(name: &str) -> bool {
    name.starts_with(".adlc-") && (name.ends_with(".tmp") || name.ends_with(".lock"))
}

/// A lock file, which the Node toolkit respects too. One whose holder was killed is taken over.
#[must_use]
pub struct Lock {
    path: PathBuf,
    _held: File,
}

impl Lock {
    pub fn take(path: &Path) -> Result<Self> {
        let mut staged = stage(path, ".lock")?;
        staged.as_file().lock()?;
        write!(staged, "{LOCK_OPENING}{}", ulid::Ulid::generate())?;
        let mut retries = 0;
        while retries < FOREIGN_LOCK_RETRIES {
            match staged.persist_noclobber(path) {
                Ok(file) => return Ok(Self { path: path.to_owned(), _held: file }),
                Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => staged = failure.file,
                Err(failure) => return Err(Error::new(failure.error).within(path.display())),
            }
            let Some(mut theirs) = text::if_present(File::open(path))? else { continue };
            let mut holder = String::new();
            if theirs.read_to_string(&mut holder).is_ok() && holder.starts_with(LOCK_OPENING) {
                theirs.lock()?;
                // A holder removes the file before it lets go, so this one's was killed.
                if std::fs::read_to_string(path).is_ok_and(|still| still == holder) {
                    return Ok(Self { path: path.to_owned(), _held: theirs });
                }
            } else {
                retries += 1;
                std::thread::sleep(FOREIGN_LOCK_PAUSE);
            }
        }
        Err(Error::new(format!("another program holds {}", path.display()))
            .hint("if none is running, delete that file"))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // If it stays, the next writer takes it over.
        _ = std::fs::remove_file(&self.path);
    }
}
