//! A folder with one file for each ticket, so that branches which add tickets do not conflict.

use adlc_base::files::{self, Listing};
use adlc_base::{Error, Result, err, text};
use serde_json::{Value, json};

use super::Ticket;
use crate::stamps::slug;

pub const MARKER: &str = ".store.json";

/// The format that a folder's marker names.
#[derive(Clone, Copy)]
pub struct Format(&'static str);

pub const STORE: Format = Format("adlc-ticket-directory");
pub const ARCHIVE: Format = Format("adlc-ticket-archive");

pub fn file_name(id: &str) -> String {
    format!("{}--{}.json", slug(id, 48, "ticket"), text::sha256(id))
}

fn parse(bytes: Option<&[u8]>) -> Result<Value> {
    text::parse_json(&text::decode(bytes.ok_or_else(|| {
        Error::new("it is a link or a folder, not a plain file")
    })?)?)
}

/// The ticket in the file called `name`.
pub fn ticket(name: &str, bytes: Option<&[u8]>) -> Result<Ticket> {
    let read = || {
        if !name.ends_with(".json") {
            return Err(Error::new("it is a stray entry, not a ticket's file"));
        }
        let ticket = Ticket::new(parse(bytes)?)?;
        match file_name(ticket.id()) {
            due if due == name => Ok(ticket),
            due => Err(err!(
                "the file of ticket {} must be named {due}",
                ticket.id()
            )),
        }
    };
    read().map_err(|error| error.within(name))
}

impl Format {
    pub fn marker(self) -> String {
        files::pretty(&json!({"format": self.0, "version": 1}))
    }

    /// `entry` is `None` if the folder has no marker.
    pub fn check_marker(self, entry: Option<Option<&[u8]>>) -> Result<()> {
        let bytes = entry.ok_or_else(|| err!("{MARKER} is missing"))?;
        let marker = parse(bytes).map_err(|error| error.within(MARKER))?;
        match marker["version"].as_u64() {
            _ if marker["format"] != self.0 => {
                Err(err!("{MARKER} does not name the format {}", self.0))
            }
            Some(1) => Ok(()),
            Some(version @ 2..) => Err(Error::too_new(MARKER, version as u32)),
            _ => Err(err!("{MARKER} has no valid `version`")),
        }
    }

    pub fn tickets(self, folder: &Listing) -> Result<Vec<Ticket>> {
        self.check_marker(folder.get(MARKER).map(Option::as_deref))?;
        folder
            .iter()
            .filter(|(name, _)| *name != MARKER)
            .map(|(name, bytes)| ticket(name, bytes.as_deref()))
            .collect()
    }
}
