//! Which ticket is being built, and whether its rails are enforced.

use adlc_base::process::{is_on, variable};
use adlc_base::{Error, Result, Workspace, err, files, limits, text};
use serde_json::{Value, json};

use super::{ENFORCED_NOTE, Inherited, Kept, Location, POINTER, Ticket};

pub const ENFORCEMENT_VARIABLE: &str = "ADLC_P4_ENFORCEMENT";

const REPAIR: &str = "a person must run `adlc ticket start ID` again, or `adlc ticket stop`";

pub struct Pointer {
    pub id: String,
    pub ticket_hash: Option<String>,
    pub enforces: bool,
    /// The ticket, if the pointer is that of the work tree in which this one was made.
    inherited: Option<Ticket>,
}

impl Pointer {
    pub fn read(project: &Workspace) -> Result<Option<Self>> {
        let path = project.root.join(POINTER);
        let pointer = files::read_json(&path, &limits::RECORD).and_then(|value| match value {
            None if path.is_symlink() => Err(Error::new("it is a link to nothing")),
            None => Ok(
                Inherited::of(project).and_then(|Inherited { pointer, ticket }| {
                    Some(Self {
                        inherited: Some(Ticket::new(ticket).ok()?),
                        ..Self::of(&pointer).ok()?
                    })
                }),
            ),
            Some(value) => Self::of(&value).map(Some),
        });
        pointer.map_err(|error| error.within(POINTER).hint(REPAIR))
    }

    fn of(value: &Value) -> Result<Self> {
        let aliases = ["id", "ticket", "ticketId"]
            .iter()
            .filter_map(|key| value.get(key));
        let mut ids: Vec<_> = aliases
            .chain(value.is_string().then_some(value))
            .map(Value::as_str)
            .collect();
        ids.dedup();
        let ([Some(id)], None | Some(Value::Bool(_))) = (&ids[..], value.get("enforce")) else {
            return Err(Error::new(
                r#"it must name one ticket, as in {"id": "T1", "enforce": true}"#,
            ));
        };
        if id.trim().is_empty() {
            return Err(Error::new("its id is empty"));
        }
        let ticket_hash = value["ticketHash"].as_str().map(String::from);
        Ok(Self {
            id: id.trim().into(),
            ticket_hash,
            enforces: value["enforce"] == true,
            inherited: None,
        })
    }

    pub fn write(project: &Workspace, ticket: &Ticket, enforces: bool) -> Result<()> {
        let mut pointer = json!({"id": ticket.id(), "ticketHash": ticket.hash()});
        if enforces {
            pointer["enforce"] = true.into();
        }
        make_way(project)?;
        files::replace(&project.root.join(POINTER), files::pretty(&pointer))?;
        files::put(&project.root.join(ENFORCED_NOTE), enforces.then_some(b""))
    }

    pub fn clear(project: &Workspace) -> Result<()> {
        make_way(project)?;
        [POINTER, ENFORCED_NOTE]
            .iter()
            .try_for_each(|file| files::put(&project.root.join(file), None))
    }
}

/// Settles all that hangs on the pointer as it is, before it changes.
fn make_way(project: &Workspace) -> Result<()> {
    Inherited::settle(project, false)?;
    Inherited::give_up(project)?;
    Kept::clear(project)
}

/// The ticket that `ADLC_TICKET` or the pointer names. It is an error if they disagree.
pub fn active_id(project: &Workspace) -> Result<Option<String>> {
    // The store of a new work tree lacks a ticket that was never committed, and then only the guard has it.
    let is_here = |pointer: &Pointer| {
        pointer.inherited.is_none()
            || Location::of(project, None)
                .read_one(project, &pointer.id)
                .is_ok_and(|ticket| ticket.is_some())
    };
    agreed_id(Pointer::read(project)?.filter(is_here))
}

fn agreed_id(pointer: Option<Pointer>) -> Result<Option<String>> {
    let named = variable("ADLC_TICKET")
        .map(|id| id.trim().to_owned())
        .filter(|id| !id.is_empty());
    match (named, pointer.map(|pointer| pointer.id)) {
        (Some(named), Some(pointed)) if named != pointed => Err(err!(
            "ADLC_TICKET names {named}, but {POINTER} names {pointed}"
        )
        .hint(format!(
            "a person must unset ADLC_TICKET, or run `adlc ticket start {}`",
            text::quoted(&named)
        ))),
        (named, pointed) => Ok(named.or(pointed)),
    }
}

/// The active ticket, as the guard needs it on every call.
pub struct Active {
    pub is_enforced: bool,
    pub location: Location,
    /// `None` if no ticket is named or there is no store. An error is an unresolved rail set, and
    /// names the cause and the repair.
    pub ticket: Result<Option<Ticket>>,
}

impl Active {
    pub fn find(project: &Workspace) -> Self {
        let pointer = Pointer::read(project);
        let is_enforced = enforces(project, &pointer);
        let location = Location::of(project, None);
        let inherited = pointer
            .as_ref()
            .ok()
            .and_then(|pointer| pointer.as_ref()?.inherited.clone());
        let has_store = location.exists();
        let read = |id: String| {
            let stored = if has_store {
                location.read_one(project, &id)?
            } else {
                None
            };
            let ticket = stored.or(inherited).or_else(|| Kept::read(project, &id));
            if ticket.is_none() && has_store {
                return Err(err!("the active ticket {id} is not in the store").hint(REPAIR));
            }
            Ok(ticket)
        };
        let ticket = match pointer.and_then(agreed_id) {
            Ok(Some(id)) => read(id),
            Err(error) if has_store => Err(error),
            _ => Ok(None),
        };
        Self {
            is_enforced,
            location,
            ticket,
        }
    }

    /// The ticket whose rails are in force.
    pub fn enforced(&self) -> Option<&Ticket> {
        self.ticket().filter(|_| self.is_enforced)
    }

    /// Whether there is a lifecycle here at all.
    pub fn exists(&self) -> bool {
        self.ticket().is_some() || self.location.exists()
    }

    pub fn ticket(&self) -> Option<&Ticket> {
        self.ticket.as_ref().ok()?.as_ref()
    }
}

pub fn is_enforcing(project: &Workspace) -> bool {
    enforces(project, &Pointer::read(project))
}

fn enforces(project: &Workspace, pointer: &Result<Option<Pointer>>) -> bool {
    is_on(ENFORCEMENT_VARIABLE)
        || match pointer {
            Ok(pointer) => pointer.as_ref().is_some_and(|pointer| pointer.enforces),
            Err(_) => may_have_enforced(project),
        }
}

fn may_have_enforced(project: &Workspace) -> bool {
    let remains = text::read_bytes(&project.root.join(POINTER), &limits::CONFIG_FILE)
        .ok()
        .flatten()
        .unwrap_or_default();
    project.root.join(ENFORCED_NOTE).exists()
        || String::from_utf8_lossy(&remains).contains("enforce")
}
