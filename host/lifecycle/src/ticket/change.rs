//! The changes that can be made to a store, and the rules that they must keep.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use adlc_base::files::{self, FileLock};
use adlc_base::{Error, Result, Workspace, limits, text};
use serde_json::{Value, json};

use super::journal::{self, Journal};
use super::{FLAT, Layout, Location, SHARDED, Store, TIERS, Ticket, active_id, flat, shards};
use crate::glob::Glob;
use crate::ledger::Draft;
use crate::stamps::{now, slug};

pub const ARCHIVE: &str = ".adlc/ticket-archive";
const LONGEST_ID: usize = 24;
const ARCHIVE_FIELD: &str = "_adlcArchive";
/// Every release changes these, so no ticket may freeze them.
pub const MANIFESTS: [&str; 3] = ["package.json", "plugin.json", "marketplace.json"];

pub fn archived(project: &Workspace) -> Result<Vec<Ticket>> {
    let folder = files::list(&project.root.join(ARCHIVE), &limits::TICKETS)?;
    let tickets = if folder.is_empty() {
        Ok(Vec::new())
    } else {
        shards::ARCHIVE.tickets(&folder)
    };
    tickets.map_err(|error| error.within(ARCHIVE).refused())
}

/// A store that is open for one change. Nothing is written until [`Change::commit`].
pub struct Editor<'a> {
    project: &'a Workspace,
    location: Location,
    pub store: Store,
    is_authorized: bool,
    lock: Option<FileLock>,
}

pub struct Change<'a> {
    editor: Editor<'a>,
    pub operation: &'static str,
    pub before: Option<Ticket>,
    pub after: Option<Ticket>,
    pub store_hashes: [String; 2],
    pub journal: Journal,
}

impl<'a> Editor<'a> {
    pub fn open(
        project: &'a Workspace,
        given: Option<&Path>,
        writes: bool,
        is_authorized: bool,
    ) -> Result<Self> {
        let lock = if writes {
            Some(journal::lock(project)?)
        } else {
            None
        };
        if writes {
            journal::check_settled(project)
        } else {
            journal::await_others(project)
        }?;
        let location = Location::of(project, given);
        let store = Store::load_settled(project, &location)?.unwrap_or_default();
        Ok(Self {
            project,
            location,
            store,
            is_authorized,
            lock,
        })
    }

    /// A short id that says what `title` does, and that neither a ticket has nor `is_taken` holds for.
    pub fn free_id(
        &self,
        prefix: &str,
        title: &str,
        is_taken: impl Fn(&str) -> bool,
    ) -> Result<String> {
        let mut name = slug(
            title,
            LONGEST_ID + 1,
            &format!("change-{:.6}", text::sha256(title)),
        );
        if name.len() > LONGEST_ID {
            name.truncate(name.rfind('-').unwrap_or(LONGEST_ID));
        }
        let archived = archived(self.project)?;
        let is_free = |id: &String| {
            self.store.ticket(id).is_none()
                && archived.iter().all(|ticket| ticket.id() != id)
                && !is_taken(id)
        };
        let numbered = (2..).map(|number| format!("{prefix}{name}-{number}"));
        Ok([format!("{prefix}{name}")]
            .into_iter()
            .chain(numbered)
            .find(is_free)
            .expect("the numbers never end"))
    }

    pub fn create(self, mut fields: Value) -> Result<Change<'a>> {
        if let Some(fields) = fields
            .as_object_mut()
            .filter(|fields| !fields.contains_key("id"))
        {
            let title = fields
                .get("title")
                .and_then(Value::as_str)
                .unwrap_or_default();
            let id = self.free_id("T-", title, |_| false)?;
            fields.shift_insert(0, "id".into(), id.into());
        }
        let ticket = Ticket::new(fields)?;
        let id = ticket.id();
        if id != id.trim() || id.contains(char::is_control) {
            return Err(Error::refusal(
                "an id may have no control characters, and no spaces at its ends",
            ));
        }
        if self.store.ticket(id).is_some() {
            return Err(Error::refusal(format!("ticket {id} already exists"))
                .hint("use `adlc ticket update`"));
        }
        if archived(self.project)?
            .iter()
            .any(|archived| archived.id() == id)
        {
            return Err(
                Error::refusal(format!("the id {id} is taken by an archived ticket"))
                    .hint("choose another, or use `adlc ticket restore`"),
            );
        }
        self.check_additions(None, &ticket)?;
        self.change("create", None, Some(ticket))
    }

    pub fn update(self, id: &str, mut fields: Value, expected: Option<&str>) -> Result<Change<'a>> {
        let before = self.store.require_ticket(id)?;
        let id = &*before.id().to_owned();
        if expected.is_some_and(|expected| expected != before.hash()) {
            return Err(Error::refusal(format!(
                "ticket {id} has changed since it was read: its hash is {}",
                before.hash()
            ))
            .hint("read it again with `adlc ticket show`, or overwrite it with `--force`"));
        }
        if let Some(fields) = fields
            .as_object_mut()
            .filter(|fields| !fields.contains_key("id"))
        {
            fields.shift_insert(0, "id".into(), id.into());
        }
        let after = Ticket::new(fields)?;
        if after.id() != id {
            return Err(Error::refusal(format!(
                "an update cannot change the id {id} to {}",
                after.id()
            )));
        }
        self.check_additions(Some(&before), &after)?;
        let loosening = loosening(&before, &after);
        loosening
            .as_deref()
            .map_or(Ok(()), |what| self.authorize(what))?;
        let change = self.change("update", Some(before), Some(after))?;
        Ok(if loosening.is_some() {
            change.logged()
        } else {
            change
        })
    }

    pub fn complete(self, id: &str) -> Result<Change<'a>> {
        let before = self.store.require_ticket(id)?;
        if before.is_completed() {
            return self.change("complete", Some(before.clone()), Some(before));
        }
        let after = before.with("completed", Some(true.into()));
        Ok(self.change("complete", Some(before), Some(after))?.logged())
    }

    pub fn discard(self, id: &str) -> Result<Change<'a>> {
        let ticket = self.removable(id)?;
        self.change("discard", Some(ticket), None)
    }

    pub fn archive(self, id: &str, reason: &str) -> Result<Change<'a>> {
        let ticket = self.removable(id)?;
        let id = &ticket.id().to_owned();
        self.authorize("archive a ticket")?;
        if archived(self.project)?
            .iter()
            .any(|archived| archived.id() == id)
        {
            return Err(Error::refusal(format!(
                "the archive has a ticket {id} already"
            )));
        }
        let (project, kept) = (self.project, with_archive_note(&ticket, reason));
        let mut change = self.change("archive", Some(ticket), None)?;
        put_shard(
            &mut change.journal,
            project,
            &project.root.join(ARCHIVE),
            shards::ARCHIVE,
            id,
            Some(&kept),
        )?;
        // The copy is made before the original goes.
        change.journal.edits.rotate_left(1);
        Ok(change.logged())
    }

    /// Archives many tickets as one change, or in a flat store completes them. Each comes with its reason, and after
    /// those that it waits for. Also says why each stays that has to.
    pub fn retire(
        self,
        tickets: &[(&str, String)],
    ) -> Result<(Change<'a>, BTreeMap<String, String>)> {
        let (project, path, is_flat) = (
            self.project,
            self.location.path.clone(),
            self.location.layout == Layout::Flat,
        );
        let (mut journal, mut kept, mut gone) = (Journal::new(), BTreeMap::new(), BTreeSet::new());
        let archived: BTreeSet<String> = archived(project)?
            .iter()
            .map(|ticket| ticket.id().into())
            .collect();
        let mut earlier: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for ticket in self.store.tickets.iter().filter(|_| !is_flat) {
            ticket
                .precedes()
                .for_each(|id| earlier.entry(id).or_default().push(ticket.id()));
        }
        let mut left = self.store.tickets.clone();
        for (id, reason) in tickets {
            let ticket = self.store.require_ticket(id)?;
            if let Some(other) = earlier
                .get(id)
                .into_iter()
                .flatten()
                .find(|other| !gone.contains(**other))
            {
                kept.insert(
                    id.to_string(),
                    format!("ticket {other} has an edge to {id}"),
                );
            } else if !is_flat && archived.contains(*id) {
                kept.insert(
                    id.to_string(),
                    format!("the archive has a ticket {id} already"),
                );
            } else {
                gone.insert(*id);
                if !is_flat {
                    put_shard(
                        &mut journal,
                        project,
                        &project.root.join(ARCHIVE),
                        shards::ARCHIVE,
                        id,
                        Some(&with_archive_note(&ticket, reason)),
                    )?;
                    put_shard(&mut journal, project, &path, shards::STORE, id, None)?;
                }
            }
        }
        if is_flat {
            let done = left.iter_mut().filter(|ticket| gone.contains(ticket.id()));
            let done = done.map(|ticket| {
                *ticket = ticket.with("completed", Some(true.into()));
                (ticket.id().to_owned(), Some(ticket.clone()))
            });
            put_flat(&mut journal, project, &path, done)?;
        } else {
            left.retain(|ticket| !gone.contains(ticket.id()));
        }
        let only = gone
            .first()
            .filter(|_| gone.len() == 1)
            .and_then(|id| self.store.ticket(id).cloned());
        let store_hashes = [self.store.hash(), Store::new(left)?.hash()];
        let mut change = Change {
            editor: self,
            operation: if is_flat { "complete" } else { "archive" },
            before: only,
            after: None,
            store_hashes,
            journal,
        }
        .logged();
        if let Some(Draft {
            data: Some(data), ..
        }) = &mut change.journal.evidence
        {
            data["tickets"] = json!(gone);
        }
        Ok((change, kept))
    }

    pub fn restore(self, id: &str) -> Result<Change<'a>> {
        let project = self.project;
        let ticket = archived(project)?
            .into_iter()
            .find(|ticket| ticket.id() == id);
        let ticket =
            ticket.ok_or_else(|| Error::refusal(format!("the archive has no ticket {id}")))?;
        self.authorize("restore a ticket")?;
        let mut change = self.change("restore", None, Some(ticket.with(ARCHIVE_FIELD, None)))?;
        put_shard(
            &mut change.journal,
            project,
            &project.root.join(ARCHIVE),
            shards::ARCHIVE,
            id,
            None,
        )?;
        Ok(change.logged())
    }

    /// Moves the tickets from the flat store to the sharded one.
    pub fn migrate(self) -> Result<Change<'a>> {
        let (project, mut journal) = (self.project, Journal::new());
        if self.location.path != project.root.join(FLAT) || !self.location.exists() {
            return Err(Error::refusal(format!("there is no {FLAT} to migrate")));
        }
        let file: Value =
            files::read_json(&self.location.path, &limits::TICKETS)?.unwrap_or_default();
        if let Some(key) = file
            .as_object()
            .into_iter()
            .flat_map(|file| file.keys())
            .find(|key| *key != "tickets")
        {
            return Err(Error::refusal(format!(
                "{FLAT} has a field `{key}`, for which a sharded store has no place"
            ))
            .hint("move it elsewhere first"));
        }
        let folder = project.root.join(SHARDED);
        journal.put(
            project,
            &folder.join(shards::MARKER),
            Some(shards::STORE.marker().as_bytes()),
        )?;
        for ticket in &self.store.tickets {
            journal.put(
                project,
                &folder.join(shards::file_name(ticket.id())),
                Some(files::pretty(ticket).as_bytes()),
            )?;
        }
        journal.put(project, &self.location.path, None)?;
        let store_hashes = [self.store.hash(), self.store.hash()];
        Ok(Change {
            editor: self,
            operation: "migrate",
            before: None,
            after: None,
            store_hashes,
            journal,
        }
        .logged())
    }

    fn authorize(&self, what: &str) -> Result<()> {
        let refusal = || {
            Error::refusal(format!("this would {what}")).hint("if that is meant, add `--authorize`")
        };
        self.is_authorized.then_some(()).ok_or_else(refusal)
    }

    fn removable(&self, id: &str) -> Result<Ticket> {
        let ticket = self.store.require_ticket(id)?;
        let id = ticket.id();
        if let Some(earlier) = self
            .store
            .tickets
            .iter()
            .find(|other| other.precedes().any(|to| to == id))
        {
            return Err(
                Error::refusal(format!("ticket {} has an edge to {id}", earlier.id()))
                    .hint("take that edge out first"),
            );
        }
        if active_id(self.project).is_ok_and(|active| active.as_deref() == Some(id)) {
            return Err(Error::refusal(format!("{id} is the active ticket"))
                .hint("run `adlc ticket stop` first"));
        }
        Ok(ticket)
    }

    /// Rules for what is written now, which a stored ticket may be older than.
    fn check_additions(&self, before: Option<&Ticket>, after: &Ticket) -> Result<()> {
        let budget = after.get("budget");
        let is_budget = budget.is_null()
            || budget.as_f64().is_some_and(|tokens| tokens > 0.0)
            || TIERS.iter().any(|tier| budget == tier);
        if !is_budget && before.is_none_or(|before| before.get("budget") != budget) {
            return Err(Error::refusal(format!(
                "`budget` must be a number above 0, or one of {}",
                TIERS.join(", ")
            )));
        }
        let old_rails = before.map(Ticket::rails).unwrap_or_default();
        for rail in after
            .rails()
            .iter()
            .filter(|rail| !old_rails.contains(rail))
        {
            if rail.as_str().split('/').any(|segment| segment == "..")
                || rail.as_str().contains('\\')
            {
                return Err(
                    Error::refusal(format!("the rail `{rail}` would match nothing"))
                        .hint("spell it from the project's root, with `/` between folders"),
                );
            }
            let mut paths = MANIFESTS
                .map(String::from)
                .into_iter()
                .chain([rail.to_string()])
                .chain(self.project.files(rail.stem()));
            if let Some(manifest) = paths.find(|path| is_manifest(path) && rail.matches(path)) {
                return Err(Error::refusal(format!(
                    "the rail `{rail}` covers {manifest}, which every release changes"
                ))
                .hint("freeze the tests or sources beside it instead"));
            }
        }
        Ok(())
    }

    fn change(
        self,
        operation: &'static str,
        before: Option<Ticket>,
        after: Option<Ticket>,
    ) -> Result<Change<'a>> {
        let id = before
            .as_ref()
            .or(after.as_ref())
            .map(Ticket::id)
            .unwrap_or_default();
        let others = self
            .store
            .tickets
            .iter()
            .filter(|ticket| Some(*ticket) != before.as_ref());
        let store_hashes = [
            self.store.hash(),
            Store::new(others.chain(&after).cloned().collect())?.hash(),
        ];
        let (mut journal, path) = (Journal::new(), &self.location.path);
        match self.location.layout {
            _ if before == after => {}
            Layout::Sharded => put_shard(
                &mut journal,
                self.project,
                path,
                shards::STORE,
                id,
                after.as_ref(),
            )?,
            Layout::Flat => put_flat(
                &mut journal,
                self.project,
                path,
                [(id.to_owned(), after.clone())],
            )?,
        }
        Ok(Change {
            editor: self,
            operation,
            before,
            after,
            store_hashes,
            journal,
        })
    }
}

pub fn is_manifest(path: &str) -> bool {
    MANIFESTS.contains(&path.rsplit('/').next().unwrap_or(path))
}

fn with_archive_note(ticket: &Ticket, reason: &str) -> Ticket {
    let note =
        json!({"version": 1, "archivedAt": now(), "reason": reason, "ticketHash": ticket.hash()});
    ticket.with(ARCHIVE_FIELD, Some(note))
}

/// Puts each ticket in the place of its id, or takes that one out.
fn put_flat(
    journal: &mut Journal,
    project: &Workspace,
    path: &Path,
    tickets: impl IntoIterator<Item = (String, Option<Ticket>)>,
) -> Result<()> {
    let bytes = text::read_bytes(path, &limits::TICKETS)?.unwrap_or(flat::EMPTY.into());
    let mark = if bytes.starts_with("\u{feff}".as_bytes()) {
        "\u{feff}"
    } else {
        ""
    };
    let mut json = text::decode(&bytes)?;
    for (id, ticket) in tickets {
        json = flat::put(&json, &id, ticket.as_ref())?;
    }
    journal.put(project, path, Some(format!("{mark}{json}").as_bytes()))
}

fn put_shard(
    journal: &mut Journal,
    project: &Workspace,
    folder: &Path,
    format: shards::Format,
    id: &str,
    ticket: Option<&Ticket>,
) -> Result<()> {
    let marker: PathBuf = folder.join(shards::MARKER);
    if !marker.exists() {
        journal.put(project, &marker, Some(format.marker().as_bytes()))?;
    }
    journal.put(
        project,
        &folder.join(shards::file_name(id)),
        ticket.map(files::pretty).as_deref().map(str::as_bytes),
    )
}

/// How an update would give the builder more room, if it would.
fn loosening(before: &Ticket, after: &Ticket) -> Option<String> {
    let uncovered = |globs: Vec<Glob>, by: Vec<Glob>| {
        globs
            .into_iter()
            .find(|glob| !by.iter().any(|by| by.covers(glob)))
    };
    let dropped =
        uncovered(before.rails(), after.rails()).map(|rail| format!("drop the rail `{rail}`"));
    let widened =
        uncovered(after.scope(), before.scope()).map(|glob| format!("widen the scope to `{glob}`"));
    dropped
        .or(widened)
        .or((before.is_completed() != after.is_completed()).then(|| "change `completed`".into()))
}

impl Change<'_> {
    pub fn ticket(&self) -> Option<&Ticket> {
        self.after.as_ref().or(self.before.as_ref())
    }

    fn logged(mut self) -> Self {
        let data = json!({
            "operation": self.operation,
            "ticketHash": self.ticket().map(Ticket::hash),
            "storeHashBefore": self.store_hashes[0],
            "storeHash": self.store_hashes[1],
        });
        let draft = Draft::new(&format!("ticket-{}", self.operation), data)
            .for_ticket(self.ticket().map(Ticket::id));
        self.journal.evidence = Some(draft);
        self
    }

    /// Carries the change out if the store was opened for writing, and says whether it was.
    pub fn commit(&self) -> Result<bool> {
        if self.editor.lock.is_some() && !self.journal.edits.is_empty() {
            self.journal.commit(self.editor.project)?;
        }
        Ok(self.editor.lock.is_some())
    }
}
