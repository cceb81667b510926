//! Notices an event that an agent sends several times in a row.

use std::io::{Read, Seek, Write};
use std::time::Duration;

use adlc_base::{Result, paths};

/// After this long, the same event of the same session is a new one: the session was resumed.
const WINDOW: Duration = Duration::from_secs(10);

/// Whether `key` is also the last one that was seen for `agent`, just now.
pub fn is_repeat(agent: &str, key: &str) -> Result<bool> {
    let folder = paths::cache()?.join("last-event");
    fs_err::create_dir_all(&folder)?;
    let mut file = fs_err::OpenOptions::new()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(folder.join(agent))?;
    file.lock()?;
    let mut last = String::new();
    file.read_to_string(&mut last)?;
    let is_recent = file
        .metadata()?
        .modified()?
        .elapsed()
        .is_ok_and(|age| age < WINDOW);
    file.rewind()?;
    file.set_len(0)?;
    file.write_all(key.as_bytes())?;
    Ok(is_recent && last == key)
}
