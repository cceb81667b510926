//! One file with all tickets. People edit it, so a change leaves the other tickets' bytes alone.

use std::borrow::Cow;

use adlc_base::{Result, files, text};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Graph, Ticket};

pub const EMPTY: &str = "{\n  \"tickets\": []\n}\n";

#[derive(Deserialize)]
#[serde(expecting = r#"an object with a list of "tickets""#)]
struct File<List> {
    tickets: List,
}

pub fn tickets(json: &str) -> Result<Vec<Ticket>> {
    text::parse_json::<File<Vec<Value>>>(json)?
        .tickets
        .into_iter()
        .map(Ticket::new)
        .collect()
}

/// Checks the store and builds only the ticket `id`, for the guard, which asks on every tool call.
/// With `None`, a full read must say what is wrong, or deal with what is unusual.
pub fn skim(json: &[u8], id: &str) -> Option<Ticket> {
    #[derive(Deserialize)]
    #[expect(dead_code, reason = "parsing a field checks its type")]
    struct Outline<'a> {
        id: &'a str,
        #[serde(borrow)]
        title: Cow<'a, str>,
        body: Option<&'a RawValue>,
        scope: Option<Vec<&'a str>>,
        rails: Option<Vec<&'a str>>,
        edges: Option<Vec<Edge<'a>>>,
        duration: Option<f64>,
        category: Option<&'a str>,
        budget: Option<Value>,
        completed: Option<bool>,
        risk: Option<&'a str>,
    }
    #[derive(Deserialize)]
    struct Edge<'a> {
        to: &'a str,
    }
    let json = str::from_utf8(json).ok()?;
    let outlines = serde_json::from_str::<File<Vec<Outline>>>(json)
        .ok()?
        .tickets;
    let is_sound = |outline: &Outline| {
        [outline.id, &outline.title]
            .iter()
            .all(|text| !text.trim().is_empty())
            && outline.body.is_none_or(|body| body.get().starts_with('"'))
            && outline.duration.is_none_or(|duration| duration > 0.0)
            && outline
                .budget
                .as_ref()
                .is_none_or(|budget| budget.is_number() || budget.is_string())
    };
    let mut nodes: Vec<_> = outlines
        .iter()
        .map(|outline| {
            (
                outline.id,
                outline.edges.iter().flatten().map(|edge| edge.to).collect(),
            )
        })
        .collect();
    nodes.sort_unstable();
    if Graph::new(&nodes).is_err() || !outlines.iter().all(is_sound) {
        return None;
    }
    let position = outlines.iter().position(|outline| outline.id == id)?;
    let whole = serde_json::from_str::<File<Vec<&RawValue>>>(json)
        .ok()?
        .tickets[position];
    Ticket::new(text::parse_json(whole.get()).ok()?).ok()
}

/// `json` with `ticket` in place of the one called `id`, or at the end. With none, that one is left out.
pub fn put(json: &str, id: &str, ticket: Option<&Ticket>) -> Result<String> {
    let place = tickets(json)?.iter().position(|ticket| ticket.id() == id);
    let list = serde_json::from_str::<File<&RawValue>>(json)
        .expect("it has parsed")
        .tickets
        .get();
    let items: Vec<&RawValue> = serde_json::from_str(list).expect("it has parsed");
    let inside = &list[1..list.len() - 1];
    let (lead, trail) = match (items.is_empty(), json.contains("\r\n")) {
        (true, false) => ("\n    ", "\n  "),
        (true, true) => ("\r\n    ", "\r\n  "),
        _ => (
            &inside[..inside.len() - inside.trim_start().len()],
            &inside[inside.trim_end().len()..],
        ),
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
        (None, Some(new)) => (
            end(items.len() - 1)..end(items.len() - 1),
            format!(",{lead}{new}"),
        ),
        (Some(index), Some(new)) => (start(index)..end(index), new),
        (Some(_), None) if items.len() == 1 => (whole, String::new()),
        (Some(0), None) => (start(0)..start(1), String::new()),
        (Some(index), None) => (end(index - 1)..end(index), String::new()),
    };
    Ok([&json[..range.start], &new, &json[range.end..]].concat())
}
