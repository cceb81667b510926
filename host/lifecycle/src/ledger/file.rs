//! One file of the ledger, read a line at a time: parsed whole, it would take nine times its size.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use adlc_base::{Error, Result, limits, text};

use super::Entry;

#[derive(Clone, PartialEq)]
pub enum File {
    /// As a commit has it, or as it would be.
    Bytes(Vec<u8>),
    OnDisk(PathBuf),
}

pub(super) static EMPTY: File = File::Bytes(Vec::new());

pub struct Line {
    pub number: usize,
    pub bytes: Vec<u8>,
    /// `None` if it is no JSON object.
    pub entry: Option<Entry>,
}

impl File {
    /// One that is missing is empty. The caller names it in an error.
    pub fn at(path: &Path) -> Result<Self> {
        match text::if_present(path.metadata())? {
            None => Ok(EMPTY.clone()),
            Some(metadata) if !metadata.is_file() => Err(Error::new("not a regular file")),
            Some(metadata) => {
                limits::LEDGER.check(metadata.len())?;
                std::fs::File::open(path)?;
                Ok(Self::OnDisk(path.into()))
            }
        }
    }

    pub fn open(&self) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(match self {
            Self::Bytes(bytes) => Box::new(&bytes[..]),
            Self::OnDisk(path) => Box::new(BufReader::new(fs_err::File::open(path)?)),
        })
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The lines that are not blank. A failure to read ends them with one that is no entry.
    pub fn lines(&self) -> impl Iterator<Item = Line> + '_ {
        let mut pieces = Some(self.open().map(|reader| reader.split(b'\n')));
        let next = move || {
            let piece = match pieces.as_mut()? {
                Ok(pieces) => pieces.next()?.map_err(|error| error.to_string()),
                Err(error) => Err(error.to_string()),
            };
            pieces.take_if(|_| piece.is_err());
            Some(piece.unwrap_or_else(|error| {
                log::warn!("{error}");
                b"unreadable".into()
            }))
        };
        let numbered = (1..).zip(std::iter::from_fn(next));
        numbered
            .filter(|(_, bytes)| !bytes.trim_ascii().is_empty())
            .map(|(number, bytes)| Line {
                number,
                entry: serde_json::from_slice(&bytes).ok().map(Entry),
                bytes,
            })
    }
}
