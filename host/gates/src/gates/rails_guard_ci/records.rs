//! What a branch may do to the tickets, the ledger and the config.

use adlc_base::{Result, err};
use adlc_lifecycle::Ticket;
use adlc_lifecycle::changes::Change;
use adlc_lifecycle::config::{self, ACKNOWLEDGEMENT};
use adlc_lifecycle::ledger::segments::{LINEAGE, MARKER, ROOT};
use adlc_lifecycle::ledger::{self, Key, Scrutiny, Segments};
use adlc_lifecycle::proof::Proof;
use adlc_lifecycle::ticket::{FLAT, Layout, SHARDED};
use serde_json::Value;

use super::snapshot::Snapshot;
use crate::gates::rails_guard::Violation;

const FIXED_OPTIONS: [&str; 5] = [
    "securityMode",
    "signedEvidenceRequired",
    "runnerBinarySha256",
    "signers",
    ACKNOWLEDGEMENT,
];
const GROWING_OPTIONS: [&str; 2] = ["revokedKeys", "securitySensitivePatterns"];

pub fn check_config(trusted: &Snapshot, before: &Snapshot, after: &Snapshot) -> Result<()> {
    if trusted
        .config
        .as_ref()
        .is_some_and(|config| config[ACKNOWLEDGEMENT] != true)
    {
        return Err(err!("the base's {} lacks `\"{ACKNOWLEDGEMENT}\": true`", config::FILE).hint(
            "add it on the base branch, to say that you know a ticket's rails hold only once it is merged there",
        ));
    }
    let old = match &before.config {
        Some(old) if after.config != trusted.config => old,
        _ => return Ok(()),
    };
    let new = after.config.as_ref().unwrap_or(&Value::Null);
    let has_lost = |key: &&str| {
        old[key].as_array().into_iter().flatten().any(|item| {
            !new[key]
                .as_array()
                .is_some_and(|items| items.contains(item))
        })
    };
    let is_longer = |key: &&str| {
        old[key]
            .as_f64()
            .is_some_and(|days| new[key].as_f64().is_none_or(|now| now > days))
    };
    let changed = FIXED_OPTIONS.into_iter().find(|key| old[key] != new[key]);
    match changed
        .or(GROWING_OPTIONS.into_iter().find(has_lost))
        .or(Some("maxBundleAgeDays").filter(is_longer))
    {
        Some(key) => Err(
            err!("this branch changes `{key}` in {} unsafely", config::FILE)
                .hint("an administrator must make that change on the base branch"),
        ),
        None => Ok(()),
    }
}

/// A move from the flat store to the sharded one, with its evidence and nothing else.
pub fn is_migration(before: &Snapshot, after: &Snapshot, changes: &[Change]) -> bool {
    let (Some((Layout::Flat, old)), Some((Layout::Sharded, new))) = (&before.store, &after.store)
    else {
        return false;
    };
    let hash = new.hash();
    let mut entries = after
        .ledger
        .files()
        .into_iter()
        .flat_map(|(_, file)| file.lines())
        .filter_map(|line| line.entry);
    let is_related = |path: &str| {
        path == ".gitignore"
            || path.starts_with(".adlc/ticket")
            || path.starts_with(".adlc/manifest.")
    };
    old.hash() == hash
        && entries
            .any(|entry| entry.kind() == "ticket-migrate" && entry.get("data")["storeHash"] == hash)
        && changes.iter().flat_map(Change::paths).all(is_related)
}

pub fn tickets(
    trusted: &Snapshot,
    before: &Snapshot,
    after: &Snapshot,
    proofs: &[Proof],
    is_migration: bool,
) -> Vec<Violation> {
    let Some((layout, _)) = &before.store else {
        return Vec::new();
    };
    let place = if *layout == Layout::Flat {
        FLAT
    } else {
        SHARDED
    };
    let whole = |message: &str| vec![Violation::new("ticket-store", place, message)];
    match &after.store {
        None => return whole("the ticket store is removed"),
        Some(_) if after.has_two_stores && !before.has_two_stores => {
            return whole("a second ticket store is added");
        }
        Some((now, _)) if now != layout && !is_migration => {
            return whole(
                "the store changes its format; commit only `adlc ticket store migrate --write` and its ledger entry",
            );
        }
        Some(_) => {}
    }
    let judge = |old: &Ticket| {
        let new = after.ticket(old.id());
        let completed = old
            .rails()
            .is_empty()
            .then(|| old.with("completed", Some(true.into())));
        let allowed = [Some(old), trusted.ticket(old.id())]
            .into_iter()
            .chain(completed.as_ref().map(Some));
        let is_allowed = allowed
            .into_iter()
            .any(|allowed| allowed.map(Ticket::hash) == new.map(Ticket::hash));
        let is_built = proofs
            .iter()
            .any(|proof| proof.ticket.id() == old.id() && is_progress(old, proof));
        let verb = if new.is_some() { "altered" } else { "removed" };
        (!is_allowed && !is_built).then(|| {
            Violation::new(
                "ticket-change",
                place,
                format!("ticket {} is {verb}, and a branch may only freeze its tests and `adlc accept` it", old.id()),
            )
        })
    };
    before
        .tickets()
        .iter()
        .filter(|old| after.ticket(old.id()) != Some(old))
        .filter_map(judge)
        .collect()
}

/// Whether a ticket differs from `old` only as `freeze` and `accept` leave it.
fn is_progress(old: &Ticket, proof: &Proof) -> bool {
    let new = &proof.ticket;
    let rest = |ticket: &Ticket| ticket.with("rails", None).with("completed", None).hash();
    rest(old) == rest(new)
        && old.rails().iter().all(|rail| new.rails().contains(rail))
        && (old.is_completed() == new.is_completed()
            || new.is_completed() && proof.log.acceptance().is_some())
}

fn shown(segment: &str) -> String {
    if segment == ROOT {
        ledger::FILE.into()
    } else {
        format!("{}/{segment}", ledger::SEGMENTS)
    }
}

/// Refuses a branch's own evidence while nothing is trusted yet.
pub fn first_evidence(before: &Segments, after: &Segments) -> Vec<Violation> {
    let grown = after
        .files()
        .into_iter()
        .filter(|(name, file)| file.lines().next().is_some() && *file != before.file(name));
    grown
        .map(|(name, _)| {
            Violation::new(
                "ledger",
                &shown(name),
                "brings entries before the base has a lifecycle",
            )
        })
        .collect()
}

pub fn ledger(trusted: &Segments, before: &Segments, after: &Segments) -> Vec<Violation> {
    let mut violations = Vec::new();
    let mut refuse = |segment: &str, message: &str| {
        violations.push(Violation::new("ledger", &shown(segment), message))
    };
    for (name, old) in before.files() {
        let mut new = after.file(name).lines();
        if !old
            .lines()
            .all(|line| new.next().is_some_and(|kept| kept.bytes == line.bytes))
        {
            refuse(
                name,
                "lines are rewritten or dropped, where they may only be added",
            );
        }
    }
    if (trusted.is_segmented() || before.is_segmented()) && before.root != after.root {
        refuse(ROOT, "is closed, as the ledger is segmented");
    }
    if before.folder.get(MARKER) != after.folder.get(MARKER) {
        refuse(MARKER, "the segment marker is altered");
    }
    if after.folder.contains_key(LINEAGE) {
        refuse(
            LINEAGE,
            "belongs to one checkout, and must not be committed",
        );
    }
    if (&before.root, &before.folder) != (&after.root, &after.folder) {
        let key = Key::from_environment();
        let broken = after
            .verify(Scrutiny {
                key: key.as_ref(),
                allows_unsigned_start: true,
            })
            .broken;
        if let Some(broken) = broken {
            refuse(&broken.segment, &format!("does not verify: {broken}"));
        }
    }
    violations
}
