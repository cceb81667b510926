//! One ticket, and what its fields must be.

use adlc_base::{Error, Result, error, text};
use serde::Serialize;
use serde_json::{Map, Value};

use super::paths::{FLAT, POINTER, SHARDED};
use crate::glob::Glob;
use crate::{canonical, ledger};

pub const SCHEMA: &str = include_str!("schema.json");
pub const TIERS: [&str; 3] = ["cheap", "mid", "frontier"];

/// A field that may be left out, what it must be otherwise, and the test for that.
type Rule = (&'static str, &'static str, fn(&Value) -> bool);

const OPTIONAL_FIELDS: [Rule; 9] = [
    ("body", "text", Value::is_string),
    ("scope", "a list of globs", |scope| {
        is_list_of(scope, Value::is_string)
    }),
    ("rails", "a list of globs", |rails| {
        is_list_of(rails, Value::is_string)
    }),
    ("edges", r#"a list of {"to": ID}"#, |edges| {
        is_list_of(edges, |edge| is_filled(&edge["to"]))
    }),
    ("duration", "a number above 0", |duration| {
        duration.as_f64().is_some_and(|duration| duration > 0.0)
    }),
    ("category", "text", Value::is_string),
    ("budget", "a number or a tier's name", |budget| {
        budget.is_number() || budget.is_string()
    }),
    ("completed", "true or false", Value::is_boolean),
    ("risk", "text", Value::is_string),
];

fn is_list_of(value: &Value, is_item: fn(&Value) -> bool) -> bool {
    value
        .as_array()
        .is_some_and(|items| items.iter().all(is_item))
}

fn is_filled(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.trim().is_empty())
}

/// A valid ticket, with every field that it was stored with.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Ticket(Map<String, Value>);

impl Ticket {
    pub fn new(value: Value) -> Result<Self> {
        let Value::Object(fields) = value else {
            return Err(Error::refusal("a ticket must be a JSON object"));
        };
        let ticket = Self(fields);
        if !is_filled(ticket.get("id")) {
            return Err(Error::refusal(
                "a ticket's `id` must be text, and not empty",
            ));
        }
        let fault = |field: &str, must: &str| {
            Error::refusal(format!("ticket {}: `{field}` must be {must}", ticket.id()))
        };
        if !is_filled(ticket.get("title")) {
            return Err(fault("title", "text, and not empty"));
        }
        let known = || OPTIONAL_FIELDS.iter().map(|(field, ..)| *field);
        for key in ticket.0.keys().filter(|key| {
            !["id", "title"].contains(&key.as_str()) && !known().any(|field| field == *key)
        }) {
            if let Some(slip) = error::misspelt(key, known()) {
                log::warn!("ticket {}: {slip}", ticket.id());
            }
        }
        let is_broken =
            |(field, _, holds): &&Rule| !ticket.get(field).is_null() && !holds(ticket.get(field));
        match OPTIONAL_FIELDS.iter().find(is_broken) {
            Some((field, must, _)) => Err(fault(field, must)),
            None => Ok(ticket),
        }
    }

    pub fn get(&self, field: &str) -> &Value {
        self.0.get(field).unwrap_or(&Value::Null)
    }

    /// A copy in which `field` is `value`, or with no value is left out.
    pub fn with(&self, field: &str, value: Option<Value>) -> Self {
        let mut fields = self.0.clone();
        match value {
            Some(value) => fields.insert(field.into(), value),
            None => fields.shift_remove(field),
        };
        Self(fields)
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.get(field).as_str()
    }

    pub fn id(&self) -> &str {
        self.text("id").unwrap_or_default()
    }

    pub fn title(&self) -> &str {
        self.text("title").unwrap_or_default()
    }

    pub fn rails(&self) -> Vec<Glob> {
        Glob::all(self.items("rails").filter_map(Value::as_str))
    }

    pub fn scope(&self) -> Vec<Glob> {
        Glob::all(self.items("scope").filter_map(Value::as_str))
    }

    /// The ids of the tickets that wait for this one.
    pub fn precedes(&self) -> impl Iterator<Item = &str> {
        self.items("edges").filter_map(|edge| edge["to"].as_str())
    }

    fn items(&self, field: &str) -> impl Iterator<Item = &Value> + use<'_> {
        self.get(field).as_array().into_iter().flatten()
    }

    /// A fix owes no spec and no plan.
    pub fn is_fix(&self) -> bool {
        matches!(self.text("category"), Some("fix" | "bugfix" | "bug"))
    }

    pub fn is_completed(&self) -> bool {
        *self.get("completed") == true
    }

    pub fn hash(&self) -> String {
        text::sha256(format!(
            "adlc:ticket:v1\0{}",
            canonical::sorted(&self.0.clone().into())
        ))
    }

    /// Why this ticket must be kept out of a worn session, if it must.
    pub fn high_risk(&self) -> Option<String> {
        if self
            .text("risk")
            .is_some_and(|risk| risk.eq_ignore_ascii_case("high"))
        {
            return Some("its `risk` is high".into());
        }
        if let Some(flag) = ["external", "mutatesIdentity"]
            .iter()
            .find(|flag| *self.get(flag) == true)
        {
            return Some(format!("it is marked `{flag}`"));
        }
        if let Some(category @ ("contract" | "architecture")) = self.text("category") {
            return Some(format!("its category is {category}"));
        }
        let records = [ledger::FILE, FLAT, POINTER, ".adlc/tickets/.store.json"];
        let reaches_records = |glob: &Glob| {
            records.iter().any(|path| glob.matches(path))
                || [SHARDED, ledger::SEGMENTS]
                    .iter()
                    .any(|folder| glob.as_str().starts_with(folder))
        };
        let glob = self
            .scope()
            .into_iter()
            .chain(self.rails())
            .find(reaches_records)?;
        Some(format!("`{glob}` takes in the lifecycle's own records"))
    }
}
