//! One file with all tickets. People edit it, so a change leaves the other tickets' bytes alone.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Ticket;
use crate::error::Result;
use crate::lifecycle::files;
use crate::text;

pub const EMPTY: &str = "{\n  \"tickets\": []\n}\n";

#[derive(Deserialize)]
#[serde(expecting = r#"an object with a list of "tickets""#)]
struct File<List> {
    tickets: List,
}

pub fn tickets(json: &str) -> Result<Vec<Ticket>> {
    text::parse_json::<File<Vec<Value>>>(json)?.tickets.into_iter().map(Ticket::new).collect()
}

/// `json` with `ticket` in place of the one called `id`, or at the end. With none, that one is left out.
pub fn put(json: &str, id: &str, ticket: Option<&Ticket>) -> Result<String> {
    let place = tickets(json)?.iter().position(|ticket| ticket.id() == id);
    let list = serde_json::from_str::<File<&RawValue>>(json).expect("it has parsed").tickets.get();
    let items: Vec<&RawValue> = serde_json::from_str(list).expect("it has parsed");
    let inside = &list[1..list.len() - 1];
    let (lead, trail) = match (items.is_empty(), json.contains("\r\n")) {
        (true, false) => ("\n    ", "\n  "),
        (true, true) => ("\r\n    ", "\r\n  "),
        _ => (&inside[..inside.len() - inside.trim_start().len()], &inside[inside.trim_end().len()..]),
    };
    let spelled = ticket.map(|ticket| match lead.contains('\n') {
        true => files::pretty(ticket).trim_end().replace('\n', lead),
        false => serde_json::json!(ticket).to_string(),
    });
    let offset = |part: &str| part.as_ptr().addr() - json.as_ptr().addr();
    let start = |index: usize| offset(items[index].get());
    let end = |index: usize| start(index) + items[index].get().len();
    let whole = offset(inside)..offset(inside) + inside.len();
    let (range, new) = match (place, spelled) {
        (None, None) => return Ok(json.into()),
        (None, Some(new)) if items.is_empty() => (whole, format!("{lead}{new}{trail}")),
        (None, Some(new)) => (end(items.len() - 1)..end(items.len() - 1), format!(",{lead}{new}")),
        (Some(index), Some(new)) => (start(index)..end(index), new),
        (Some(_), None) if items.len() == 1 => (whole, String::new()),
        (Some(0), None) => (start(0)..start(1), String::new()),
        (Some(index), None) => (end(index - 1)..end(index), String::new()),
    };
    Ok([&json[..range.start], &new, &json[range.end..]].concat())
}
