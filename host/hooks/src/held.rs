//! Keeps the text of an event that cannot pass it to the model, until its carrier comes.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use adlc_base::{Result, paths, text};

use crate::script::SEPARATOR;

/// After this long, a session is taken to be over.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// One session's held texts. While this lives, no other hook call can have them, so a carrier
/// waits for the handlers of an event that the agent itself does not wait for.
pub struct Held {
    file: File,
    path: PathBuf,
    texts: Vec<String>,
}

impl Held {
    pub fn open(session: &str) -> Result<Self> {
        let folder = paths::cache()?.join("held");
        fs_err::create_dir_all(&folder)?;
        let path = folder.join(&text::sha256(session)[..16]);
        if !path.exists() {
            // Only the user can read a temporary file, and a script's output may be private.
            _ = tempfile::NamedTempFile::new_in(&folder)?.persist_noclobber(&path);
            for old in fs_err::read_dir(&folder)?.flatten() {
                if old
                    .metadata()
                    .and_then(|old| old.modified())
                    .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT_FOR))
                {
                    _ = fs_err::remove_file(old.path());
                }
            }
        }
        let mut file = File::options().read(true).write(true).open(&path)?;
        file.lock()?;
        let mut json = String::new();
        file.read_to_string(&mut json)?;
        Ok(Self {
            file,
            path,
            texts: serde_json::from_str(&json).unwrap_or_default(),
        })
    }

    /// True once in a session, for an agent that reports a start with every turn.
    pub fn is_first_start(&self) -> bool {
        File::create_new(self.path.with_extension("started")).is_ok()
    }

    /// Adds the texts that are not there already.
    pub fn keep(mut self, texts: Vec<String>) -> Result<()> {
        for text in texts {
            if !self.texts.contains(&text) {
                self.texts.push(text);
            }
        }
        self.save()
    }

    /// Takes out the oldest text, and as many more as fit in `room` bytes.
    pub fn take(mut self, room: Option<usize>) -> Result<Vec<String>> {
        let mut used = 0;
        let fitting = self.texts.iter().take_while(|text| {
            used += text.len() + SEPARATOR.len();
            room.is_none_or(|room| used <= room)
        });
        let count = fitting.count().max(1).min(self.texts.len());
        let taken: Vec<String> = self.texts.drain(..count).collect();
        if !taken.is_empty() {
            self.save()?;
        }
        Ok(taken)
    }

    fn save(&mut self) -> Result<()> {
        self.file.rewind()?;
        self.file.set_len(0)?;
        Ok(self.file.write_all(
            serde_json::Value::from(self.texts.clone())
                .to_string()
                .as_bytes(),
        )?)
    }
}
